// The family that searches a sorted table.
#pragma once

#include "wavefold/algorithms/search/host.hpp"
#include "wavefold/algorithms/search/kernel.hpp"
#include "wavefold/algorithms/search/question.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

class search_kernels final : public kernel_set {
 public:
  explicit search_kernels(search_spec spec) : kernel_set(kernel_family::search, spec.tuning), spec_(std::move(spec)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    return {kernels::search_kernel(spec_).generate()};
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    if (space.outputs() == 0) return true;
    const launch_policy& policy = target.policy;
    const auto tiles_of = [&](const iteration_space& piece) {
      return divide_up(piece.outputs(), spec_.tile_queries());
    };
    const auto least_groups = [&](const iteration_space& piece) {
      return divide_up(tiles_of(piece), max_iterations / (spec_.queries_rise ? 64 * spec_.loads : 32));
    };
    const auto further_cut = [&](const iteration_space& piece) {
      const u64 work = piece.outputs() * (spec_.queries_rise ? 1 : 16);
      return cut_evenly(piece,
                        std::min(piece.outputs(), std::max(divide_up(work, policy.max_work),
                                                           divide_up(least_groups(piece), policy.max_groups))),
                        policy);
    };
    return for_each_piece(space, policy, further_cut, [&](const iteration_space& piece) {
      // Each workgroup fills a cache of its own, so there are no more than can run at once.
      const u64 lanes = spec_.tuning.workgroup_size;
      const u64 busy = spec_.cached_levels != 0
                           ? std::min(policy.resident_lanes(lanes) / lanes, most_for_the_table(piece, policy))
                           : policy.busy_groups();
      const u64 groups = std::max(least_groups(piece), std::min(tiles_of(piece), busy));
      launch_writer(built[0], piece, piece.sinks(), target)
          .launch(groups, kernels::search_arguments<u32>{policy.share(tiles_of(piece), groups)});
      return true;
    });
  }

  /// The host tries the same elements, so a table need not be sorted unless the queries rise.
  void check(kernel_check& checker) const override {
    checker.set_launch(2);
    const std::size_t probe = spec_.probe();
    for (const u64 length : {u64{gather_margin - 3}, u64{6}}) {
      const u64 queries = std::max<u64>(2 * spec_.tile_queries() + 5, length);
      const shape extents = row_extents(0, spec_.kept_rank, 1, queries);
      synthetic_layout shaped = synthetic_layout::with_gaps(extents, extents.rank() - 1, 1, 0);
      kernel_check::mirrored_input t = checker.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
        if (spec_.queries_rise) return i / 3 * 7;
        return is_floating(type) ? benign_bits(type, checker.random(o, i)) : checker.random(o, i) % 6;
      });
      for (input* in : {&t.on_device, &t.on_host}) {
        in->operands[probe + 1].where.offset = length;
        for (std::size_t i = 0; i < in->operands.size(); ++i) {
          operand& o = in->operands[i];
          if (o.kind == &entry_step_operand) o.where.offset = 1;
          if (spec_.is_cached(i)) o.where = stretch({}, extents);
        }
      }
      t.device_groups = t.host_groups = grouping::elementwise();
      const auto search = [&](const call& c, const launch_target& target) {
        return schedule(space_maker::elementwise(c), true, target);
      };
      checker.compare("a search", t, shaped.room, strictness::rounding, search, shaped);
    }
  }

 private:
  /// See `specify_search`. A table that the first-level cache holds needs no such care.
  u64 most_for_the_table(const iteration_space& space, const launch_policy& policy) const {
    constexpr u64 cached_bytes = 128 << 10, lanes_for_a_unit = 1024;
    const strided_access& table = space.accesses[space.operand_count - 1];
    const reach places = space.span_of(table);
    return (places.last - places.first) * table.element_bytes <= cached_bytes
               ? policy.max_groups
               : policy.compute_units * divide_up(lanes_for_a_unit, spec_.tuning.workgroup_size);
  }

  search_spec spec_;
};

template <bool QueriesRise>
class search_family final : public family {
 public:
  constexpr search_family() : family(kernel_family::search) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return space_maker::elementwise(c); }
  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = access_pattern::general(space.rank, 0);
    out.queries_rise = QueriesRise;
    return out;
  }
  u32 other_bindings(const call& /*c*/) const override { return 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<search_kernels>(specify_search(work, wanted, device));
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  const family& searched() const override { return the<search_family<false>>; }
  tuning_case case_of(u64 elements) const override {
    return {.extents = elements / 16, .reduced_axes = 0, .result = scalar::uint64, .complete = search_itself};
  }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::search_plan>(in, work.results[0], rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::search_plan>(in, work.results[0], std::nullopt, QueriesRise);
  }

 private:
  /// Elements in no order still spread the searches over the table.
  static void search_itself(input& in, grouping& /*groups*/) {
    const std::array types{in.operands[0].type};
    in = search_question(in, in, types, types, false);
  }
};

}  // namespace wavefold::detail
