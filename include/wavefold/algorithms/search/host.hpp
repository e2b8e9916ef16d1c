// Searches on the host: every step of the search is an assignment, which moves the counts of a block of queries.
#pragma once

#include "wavefold/algorithms/search/spec.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/merge.hpp"
#include "wavefold/data/slicing.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class search_plan final : public plan_base {
 public:
  /// The check's oracle has a rewrite, which may be empty, and interprets plainly. The host device uses vectors.
  search_plan(const input& in, scalar result, const std::optional<rewrite>& of_oracle, bool queries_rise = false)
      : plan_base(kernel_family::search), probe_(probe_among(in.operands)), queries_rise_(queries_rise) {
    input stepping = with_indices(in, {nullptr, scalar::uint32, layout::dense(in.extents)}, 0);
    for (const bool is_last : {false, true}) {
      ir::builder b;
      ir::values parts;
      add_parameters(b, stepping.operands, parts);
      std::size_t at = 0;
      for (const operand& o : std::span(in.operands).first(probe_)) at += o.kind->parts(o.type);
      // The index is the count so far and the step, less 1.
      const ir::value index = parts[at], step = parts.back(), passes = b.call(*in.map->whole(), parts)[0];
      const ir::value next = is_last ? ir::cast(index + as_word(passes), scalar::uint32, result)
                                     : select(passes, index + step / 2, index - step / 2);
      stepping.map = maps_[is_last ? 1 : 0] = std::make_shared<const ir::expression>(b.finish({&next, 1}));
      const std::array type{is_last ? result : scalar::uint32};
      steps_[is_last ? 1 : 0] =
          !of_oracle ? make_shared_opaque<vector_store_plan>(stepping, type)
                     : std::shared_ptr<const plan_engine>(make_shared_opaque<store_plan>(stepping, type, *of_oracle));
    }
  }

  void run(const call& c) const override {
    device memory;
    const u64 length = c.in.operands[probe_ + 1].where.offset;
    const array indices = private_array(memory, scalar::uint32, c.in.extents, {});
    if (!queries_rise_ || c.in.extents.rank() != 1 || c.in.extents[0] < 4 * stretch_length)
      return search(c.in, indices, start(indices, length, [](u64 /*query*/) { return 0U; }), c.outputs[0]);

    // The first query of each stretch is searched for in the whole table, and bounds the results of the others.
    const u64 stretches = divide_up(c.in.extents[0], stretch_length);
    const array bounds = private_array(memory, c.outputs[0].type, stretches, {});
    run({sliced(c.in, 0, stretches, stretch_length), c.groups, {&bounds, 1}});
    const auto bound = [&](u64 i) { return static_cast<u32>(i < stretches ? bound_at(bounds, i, length) : length); };
    std::vector<u32> firsts{bound(0)};
    u32 widest = 0;
    while (firsts.size() <= stretches) {
      firsts.push_back(std::max(bound(firsts.size()), firsts.back()));
      widest = std::max(widest, firsts.back() - firsts.end()[-2]);
    }
    const auto least = [&](u64 query) { return firsts[static_cast<std::size_t>(query / stretch_length)]; };
    search(c.in, indices, start(indices, widest, least), c.outputs[0]);
  }

 private:
  static constexpr u64 stretch_length = 16;

  /// Sets the first index to try for results from `least(query)` up to `range` more, and gives the first step.
  template <std::invocable<u64> Least>
  static u32 start(const array& indices, u64 range, const Least& least) {
    const auto step = static_cast<u32>(std::bit_floor(std::max<u64>(range, 1)));
    for (u64 query = 0, end = indices.where.size(); query < end; ++query)
      set_lane<u32>(address_of(*indices.data, 0), static_cast<std::size_t>(query), least(query) + step - 1);
    return step;
  }

  void search(const input& in, const array& indices, u32 first_step, const array& output) const {
    for (u32 step = first_step; step != 0; step /= 2) {
      input stepping = with_indices(in, indices, step);
      stepping.map = maps_[step == 1 ? 1 : 0];
      steps_[step == 1 ? 1 : 0]->enqueue({stepping, grouping::elementwise(), {step == 1 ? &output : &indices, 1}});
    }
  }

  input with_indices(input in, const array& indices, u32 step) const {
    in.operands[probe_] = stored(indices);
    in.operands.push_back({{nullptr, scalar::uint32, stretch({step, {}, {}}, in.extents)}, &number_operand});
    return in;
  }

  std::size_t probe_;
  bool queries_rise_;
  std::array<std::shared_ptr<const ir::expression>, 2> maps_;  ///< For the steps before the last, and for that.
  std::array<std::shared_ptr<const plan_engine>, 2> steps_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
