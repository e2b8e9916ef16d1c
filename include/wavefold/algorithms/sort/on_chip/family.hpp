// The family that sorts whole rows in shared memory, in one launch.
#pragma once

#include "wavefold/algorithms/sort/family.hpp"
#include "wavefold/algorithms/sort/on_chip/kernel.hpp"

namespace wavefold::detail {

class on_chip_kernels final : public sort_kernels<on_chip_spec> {
 public:
  on_chip_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : sort_kernels(kernel_family::short_sort, specify(work, wanted, device)) {
    // A search that timed short rows must not leave the long ones their narrower workgroup.
    lowered.workgroup_size = kernels::without_combining(wanted, device).workgroup_size;
  }

  std::vector<kernels::generated_kernel> generate() const override { return {kernels::on_chip_kernel(spec_)}; }

  void check(kernel_check& checker) const override {
    checker.set_launch(2);
    compare(checker, "the longest rows", spec_.row_length, 2 * rows_in_a_tile() + 1, false);
    compare(checker, "few keys", spec_.row_length / 2 + 1, 2, true);
  }

 private:
  static on_chip_spec specify(const request& work, const settings& wanted, const device_capabilities& device) {
    on_chip_spec spec{sort_spec::of(work, kernels::without_combining(wanted, device), device)};
    spec.row_length = 1U << work.layout.length_class[1];
    const u32 held = std::min(spec.row_length, kernels::bitonic_tile::most_held);
    spec.tile = std::max(spec.row_length,
                         std::min(held * std::min(spec.lanes(), 128U), longest_row_on_chip(spec.key_bits, device)));
    spec.tuning.workgroup_size = std::min(spec.lanes(), spec.tile / held);
    spec.tuning.loads_in_flight = 1;
    spec.tuning.load_bytes = 4;
    spec.tuning = kernels::within_bounds(spec.tuning, 1, spec.lanes());
    return spec;
  }

  u64 rows_in_a_tile() const { return spec_.tile / spec_.row_length; }
  /// A tile takes at most 24 visits to shared memory.
  u64 most_tiles_for_a_group() const {
    return std::max<u64>(max_iterations / 24 / divide_up(spec_.tile, 16 * spec_.lanes()), 1);
  }

  u64 most_rows(const iteration_space& /*space*/, const launch_target& target) const override {
    return target.policy.max_groups * most_tiles_for_a_group() * rows_in_a_tile();
  }

  void launch(const iteration_space& space, const launch_target& target) const override {
    const u64 tiles = divide_up(space.outputs(), rows_in_a_tile());
    const u64 groups =
        std::max(divide_up(tiles, most_tiles_for_a_group()), std::min(tiles, target.policy.busy_groups()));
    launch_writer(built[0], space, space.sinks(), target)
        .launch(groups, kernels::on_chip_arguments<u32>{target.policy.share(tiles, groups)});
  }
};

class short_sort_family final : public sort_family {
 public:
  constexpr short_sort_family() : sort_family(kernel_family::short_sort) {}

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = access_pattern::general(space.kept_rank(), space.reduced_rank);
    out.length_class = {1, static_cast<std::uint8_t>(std::bit_width(std::max<u64>(space.length(), 2) - 1))};
    return out;
  }
  u32 other_bindings(const call& c) const override { return static_cast<u32>(c.outputs.size()); }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<on_chip_kernels>(work, wanted, device);
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  /// Rows that any device's shared memory holds.
  tuning_case case_of(u64 elements) const override {
    return {.extents = {std::max<u64>(elements / 1024, 2), 1024},
            .reduced_axes = 0b10,
            .yields = yield::mapped,
            .complete = key_by_bits<32>};
  }
};

}  // namespace wavefold::detail
