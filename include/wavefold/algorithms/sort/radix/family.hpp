// The family of radix passes, which sort rows of any length a digit at a time.
#pragma once

#include "wavefold/algorithms/sort/family.hpp"
#include "wavefold/algorithms/sort/radix/count_kernel.hpp"
#include "wavefold/algorithms/sort/radix/move_kernel.hpp"
#include "wavefold/kernels/strategies.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// The settings of a workgroup that scans counts, as both the radix passes and the bucket sort do.
inline kernels::kernel_spec counting_spec(const request& work, settings wanted, device_capabilities device,
                                          u32 most_lanes) {
  const reducer_ptr counter = op::sum_as<u32>.bind<u32>().op;
  device.workgroup_reduce = false;
  wanted.single_launch = false;
  wanted.load_bytes = 16;
  if (!device.subgroup_shuffle || most_lanes == 1) wanted.strategy = strategy::shared_memory;
  return {kernels::lowered_for_scans(wanted, device, *counter, most_lanes), device, counter, work.operands, work.map};
}

class radix_kernels final : public sort_kernels<radix_spec> {
 public:
  radix_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : sort_kernels(kernel_family::sort, specify(work, wanted, device)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    return {kernels::radix_count_kernel(spec_).count_runs(), kernels::radix_count_kernel(spec_).add_batches(),
            kernels::radix_move_kernel(spec_).generate()};
  }

  void check(kernel_check& checker) const override {
    checker.set_launch(spec_.kept_rank == 0 ? 2 : 6);
    compare(checker, "runs of several tiles", 4 * spec_.tile + 77, 3, false);
    compare(checker, "few digits", spec_.tile + 9, 2, true);
    checker.set_launch(std::min<u64>(kernels::most_runs, 256));
    compare(checker, "batches of runs", (kernels::runs_in_a_batch + 1) * spec_.tile + 5, 1, false);
  }

 private:
  enum kernel : std::size_t { count, add_batches, move };

  /// The most lanes for which shared memory and registers suffice, and with whole sectors if they can be had.
  static radix_spec specify(const request& work, settings wanted, const device_capabilities& device) {
    constexpr u32 least_lanes = 64, most_tile = 4096, sector = 8, most_leftover_words = 24;
    const u64 cached_bytes = u64{device.compute_units} << 16;  // The cache completes the sectors of such an input.
    if (wanted.strategy == strategy::workgroup) wanted.strategy = strategy::hybrid;
    // NVIDIA's Vulkan driver 580 misplaces elements in a workgroup of one subgroup. So there are 64 lanes or more,
    // or 1.
    wanted.workgroup_size = std::max(wanted.workgroup_size, least_lanes);
    u32 widest = 1, words = 0;
    for (const scalar type : work.results)
      widest = std::max(widest, host::words_of(type)), words += host::words_of(type);
    const auto with = [&](u32 most_lanes) {
      radix_spec spec{sort_spec::of(work, counting_spec(work, wanted, device, most_lanes))};
      spec.loads = kernels::power_within(std::min(32 / widest, most_tile / spec.lanes()), 1,
                                         std::min(4 * spec.tuning.loads_in_flight, 16U));
      spec.tile = spec.lanes() * spec.loads;
      if (u64{work.element_bytes} << work.layout.entry_bits > cached_bytes && spec.lanes() >= digit_count &&
          words * sector * digit_count <= most_leftover_words * spec.lanes())
        spec.sector = sector;
      return spec;
    };
    for (u32 lanes = std::min(2 * digit_count, device.max_workgroup_size); lanes >= least_lanes; lanes /= 2) {
      radix_spec spec = with(lanes);
      if (4 * spec.shared_words() <= device.shared_bytes) return spec;
    }
    return with(1);
  }

  kernels::radix_arguments<u32> arguments_for(const iteration_space& space, const launch_policy& policy) const {
    const u64 tiles = divide_up(space.length(), spec_.tile);
    const u64 iterations = spec_.lanes() == 1 ? spec_.tile : 3 * digit_count / spec_.lanes() + 24;
    const u64 wanted = std::max(policy.busy_groups() / space.outputs(), divide_up(tiles * iterations, max_iterations));
    const u64 runs = divide_up(tiles, divide_up(tiles, std::min<u64>({wanted, kernels::most_runs, policy.max_groups})));
    const u64 batches = runs > kernels::runs_in_a_batch ? divide_up(runs, kernels::runs_in_a_batch) : 0;
    return {static_cast<u32>(runs), static_cast<u32>(batches), ticket_bytes / 4};
  }

  static u64 bytes_for_a_row(const kernels::radix_arguments<u32>& a) {
    return u64{4} * digit_count * (a.runs + a.batches);
  }

  u64 most_rows(const iteration_space& space, const launch_target& target) const override {
    const kernels::radix_arguments<u32> a = arguments_for(space, target.policy);
    return std::min((target.scratch_bytes - ticket_bytes) / bytes_for_a_row(a), target.policy.max_groups / a.runs);
  }

  void launch(const iteration_space& space, const launch_target& target) const override {
    const kernels::radix_arguments<u32> a = arguments_for(space, target.policy);
    for (const kernel which : {count, add_batches, move}) {
      const u64 groups = space.outputs() * (which == add_batches ? a.batches : a.runs);
      if (groups == 0) continue;
      launch_writer(built[which], space, which == move ? space.sinks() : std::span<const strided_access>(), target)
          .bind_scratch(ticket_bytes + space.outputs() * bytes_for_a_row(a))
          .launch(groups, a);
    }
  }
};

class radix_family final : public sort_family {
 public:
  constexpr radix_family() : sort_family(kernel_family::sort) {}

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = access_pattern::general(space.kept_rank(), space.reduced_rank);
    out.entry_bits = static_cast<std::uint8_t>(std::bit_width(space.product(0, space.rank) / 2));
    return out;
  }
  u32 other_bindings(const call& c) const override { return static_cast<u32>(c.outputs.size()) + 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<radix_kernels>(work, wanted, device);
  }
  /// 1 KiB for each run.
  u64 scratch_bytes(const request& work) const override { return mebibyte + scratch_for_input(work.input_bytes, 16); }

  tuning_case case_of(u64 elements) const override {
    tuning_case out{.extents = elements / 2, .yields = yield::mapped, .complete = key_by_bits<digit_bits>};
    out.entry_bits = 26;
    return out;
  }
};

}  // namespace wavefold::detail
