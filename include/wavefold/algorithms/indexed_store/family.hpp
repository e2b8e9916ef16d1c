// The family that writes entries to the rows that their indices name.
#pragma once

#include "wavefold/algorithms/indexed_store/host.hpp"
#include "wavefold/algorithms/indexed_store/kernel.hpp"
#include "wavefold/schedule/cutting.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

class indexed_store_kernels final : public kernel_set {
 public:
  explicit indexed_store_kernels(indexed_store_spec spec)
      : kernel_set(kernel_family::indexed_store, spec.tuning), spec_(std::move(spec)) {}

  std::vector<kernels::generated_kernel> generate() const override { return {kernels::indexed_store_kernel(spec_)}; }

  /// The steps see to it that the output fits a binding, so only the input is cut.
  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    const launch_policy& policy = target.policy;
    const auto tiles_of = [&](const iteration_space& piece) {
      return divide_up(piece.outputs(), spec_.tile_elements());
    };
    const auto further_cut = [&](const iteration_space& piece) {
      const u64 parts = std::max(divide_up(piece.outputs(), policy.max_work),
                                 divide_up(tiles_of(piece), policy.max_groups * max_iterations));
      return cut_evenly(piece, parts, policy);
    };
    return for_each_piece(space, policy, further_cut, [&](const iteration_space& piece) {
      const u64 tiles = tiles_of(piece);
      // Workgroups that all run at once pass over the entries together, and so complete cache lines together.
      const u64 together =
          divide_up(policy.resident_lanes(spec_.tuning.workgroup_size) / 2, spec_.tuning.workgroup_size);
      const u64 wanted = policy.traversal == traversal::striped ? together : policy.busy_groups();
      const u64 groups = std::max(divide_up(tiles, max_iterations), std::min(tiles, wanted));
      launch_writer(built[0], piece, piece.sinks(), target)
          .launch(groups, kernels::indexed_store_arguments<u32>{policy.share(tiles, groups)});
      return true;
    });
  }

  /// Every element has an index of its own, and some lie on each side of the output.
  void check(kernel_check& checker) const override {
    constexpr u64 rows_outside = 5;
    checker.set_launch(2);
    const u64 length = 2 * spec_.tile_elements() + 4 * rows_outside + 1;
    shape extents = row_extents(1, spec_.kept_rank, divide_up(length, 1U << (spec_.kept_rank - 1)), 1);
    if (spec_.kept_rank > 1) extents[spec_.kept_rank - 1] = 2;
    synthetic_layout shaped = synthetic_layout::with_gaps(extents, 0, 1, 0);
    kernel_check::mirrored_input t = checker.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      return is_floating(type) ? benign_bits(type, checker.random(o, i)) : checker.random(o, i) % 6;
    });
    const u64 last = shaped.where.span().last;
    const std::vector<std::byte> falling =
        made_up(spec_.operands[row_choice::index].type, last + 1, [&](u64 i) { return last - i; });
    extents[0] = last + 1 - 2 * rows_outside;
    for (input* in : {&t.on_device, &t.on_host}) {
      aim_at(*in, layout::dense(extents), rows_outside);
      if (const std::shared_ptr<storage>& indices = in->operands[row_choice::index].data)
        indices->write(in == &t.on_host ? checker.reference_device : checker.queue, indices->start, falling);
    }
    t.device_groups = t.host_groups = grouping::elementwise();
    checker.compare("an indexed store", t, extents, strictness::rounding,
                    [&](const call& c, const launch_target& to) { return schedule(indexed_store_space(c), true, to); });
  }

 private:
  indexed_store_spec spec_;
};

class indexed_store_family final : public family {
 public:
  constexpr indexed_store_family() : family(kernel_family::indexed_store) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return indexed_store_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override {
    return access_pattern::general(space.rank, 0);
  }
  u32 other_bindings(const call& /*c*/) const override { return 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<indexed_store_kernels>(indexed_store_spec(work, wanted, device));
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  tuning_case case_of(u64 elements) const override {
    return {.extents = {elements / 256, 256}, .reduced_axes = 0, .complete = keep_rows_in_place};
  }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::indexed_store_plan>(in, work.results[0], rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::vector_indexed_store_plan>(in, work.results[0]);
  }

 private:
  static void keep_rows_in_place(input& in, grouping& /*groups*/) {
    in = with_row_choice(iota_input(nullptr, scalar::uint32, {in.extents[0], 1}), in);
    aim_at(in, layout::dense(in.extents), 0);
  }
};

}  // namespace wavefold::detail
