// Searches on the host: every step of the search is an assignment, which moves the counts of a block of queries.
#pragma once

#include "wavefold/algorithms/search/spec.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/data/merge.hpp"

namespace wavefold::detail::host {

class search_plan final : public plan_base {
 public:
  /// The check's oracle has a rewrite, which may be empty, and interprets plainly. The host device uses vectors.
  search_plan(const input& in, scalar result, const std::optional<rewrite>& of_oracle)
      : plan_base(kernel_family::search), probe_(probe_among(in.operands)) {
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
    const auto first = static_cast<u32>(std::bit_floor(std::max<u64>(c.in.operands[probe_ + 1].where.offset, 1)));
    const u32 index = first - 1;
    device memory;
    const array indices = private_array(memory, scalar::uint32, c.in.extents, std::as_bytes(std::span(&index, 1)));
    for (u32 step = first; step != 0; step /= 2) {
      input stepping = with_indices(c.in, indices, step);
      stepping.map = maps_[step == 1 ? 1 : 0];
      steps_[step == 1 ? 1 : 0]->enqueue(
          {stepping, grouping::elementwise(), step == 1 ? c.outputs : std::span(&indices, 1)});
    }
  }

 private:
  input with_indices(input in, const array& indices, u32 step) const {
    in.operands[probe_] = stored(indices);
    in.operands.push_back({{nullptr, scalar::uint32, stretch({step, {}, {}}, in.extents)}, &number_operand});
    return in;
  }

  std::size_t probe_;
  std::array<std::shared_ptr<const ir::expression>, 2> maps_;  ///< For the steps before the last, and for that.
  std::array<std::shared_ptr<const plan_engine>, 2> steps_;
};

}  // namespace wavefold::detail::host
