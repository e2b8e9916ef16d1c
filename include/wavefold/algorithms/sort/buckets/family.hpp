// The family of the bucket sort (`spec.hpp`). It has the tuning rows of the radix passes, on which it falls back.
#pragma once

#include "wavefold/algorithms/sort/buckets/finish_kernel.hpp"
#include "wavefold/algorithms/sort/buckets/host.hpp"
#include "wavefold/algorithms/sort/buckets/sample_kernels.hpp"
#include "wavefold/algorithms/sort/buckets/spread_kernel.hpp"
#include "wavefold/algorithms/sort/radix/family.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// The extras have sizes of their own, which their accesses reach as one record each.
inline iteration_space bucket_space(const call& c) {
  iteration_space space = sort_space({c.in, c.groups, c.outputs.first(c.outputs.size() - bucket_sort_extras)});
  for (const array& extra : c.outputs.last(bucket_sort_extras))
    space.accesses.emplace_back(strided_access::of(extra)).record = static_cast<i64>(extra.where.size() - 1);
  return space;
}

class bucket_kernels final : public kernel_set {
 public:
  bucket_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : kernel_set(kernel_family::sort, {}), spec_(specify(work, wanted, device)) {
    lowered = spec_.tuning;
  }

  std::vector<kernels::generated_kernel> generate() const override {
    if (spec_.capacity == 0) return {kernels::sample_kernel(spec_).find_range()};
    return {kernels::sample_kernel(spec_).find_range(),     kernels::sample_kernel(spec_).count_cells(),
            kernels::sample_kernel(spec_).rank_cells(),     kernels::spread_kernel(spec_, false).generate(),
            kernels::spread_kernel(spec_, true).generate(), kernels::bucket_finish_kernel(spec_).generate()};
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    const u64 length = space.length();
    const bucket_arguments<u32> a = arguments_for(length);
    const u64 bytes = round_up(4 * (u64{bucket_scratch::bucket_counts} + (u64{regions_of(a)} << a.bucket_bits)), 64);
    target.out.add_zeroing({target.scratch, ticket_bytes, bytes - ticket_bytes});
    const u64 resident =
        target.policy.compute_units * std::min<u64>(target.policy.groups_per_unit, 2048 / spec_.lanes());
    const u64 least = divide_up(length, u64{spec_.tile()} * (spec_.device.cuts_long_loops ? 16 : 256)),
              most = std::min(std::max(2 * resident, least), target.policy.max_groups);
    const std::array<u64, 6> groups{1, std::min(resident / 2 + 1, most), 1, most, most, most};
    for (std::size_t i = 0; i < built.size(); ++i)
      launch_writer(built[i], space, space.sinks(), target).bind_scratch(bytes).launch(groups[i], a);
    return true;
  }

  /// Random keys must be sorted, and equal ones declined.
  void check(kernel_check& checker) const override {
    checker.set_launch(2);
    const u64 length = 24 * std::max(spec_.capacity, bucket_spec::least_capacity) + 77;
    for (const bool are_equal : {false, true}) {
      const bool declines = are_equal || spec_.capacity == 0;
      kernel_check::mirrored_input t =
          checker.make(spec_, {layout::dense(length), length}, [&](std::size_t o, scalar type, u64 i) {
            const u64 random = are_equal && o == 0 ? 1
                               : o == 0            ? scrambled(checker.random(o, i) % length)
                                                   : checker.random(o, i);
            return is_floating(type) ? benign_bits(type, random) : random;
          });
      t.device_groups = t.host_groups = {.yields = yield::mapped};
      std::vector<array> outputs = checker.poisoned(checker.queue, length);
      const std::size_t own = spec_.results.size();
      outputs[own] = private_array(checker.queue, scalar::uint32, spec_.words() * region_room(length), {});
      outputs[own + 1] = private_array(checker.queue, scalar::uint32, spec_.words() * bucket_room(length), {});
      outputs[own + 2].where = layout::dense(1);
      schedule(bucket_space({t.on_device, t.device_groups, outputs}), true, checker.target());
      checker.judge("buckets", t.on_host, std::span(outputs).first(declines ? 0 : own), strictness::bits,
                    [&](const plan_engine& plan) {
                      std::vector<array> expected = checker.poisoned(checker.reference_device, length);
                      expected.resize(declines ? 0 : own);
                      if (!declines) plan.enqueue({t.on_host, t.host_groups, expected});
                      return kernel_check::fields_in(expected);
                    });
      u32 declined = 1;
      outputs[own + 2].data->read(checker.queue, 0, std::as_writable_bytes(std::span(&declined, 1)));
      if (declined != (declines ? length : 0)) checker.note_fault("buckets", "whether it declined");
    }
  }

 private:
  static bucket_spec specify(const request& work, settings wanted, device_capabilities device) {
    constexpr u32 most_tile = 4096;
    const reducer_ptr counter = op::sum_as<u32>.bind<u32>().op;
    device.workgroup_reduce = false;
    wanted.single_launch = false;
    wanted.load_bytes = 16;
    wanted.loads_in_flight = 4;
    if (!device.subgroup_shuffle) wanted.strategy = strategy::shared_memory;
    const u32 words = device.shared_bytes / 4;
    bucket_spec spec{
        {kernels::lowered_for_scans(wanted, device, *counter, std::min(words / 16, bucket_spec::most_ways)), device,
         counter, work.operands, nullptr},
        work.order,
        {work.results.begin(), work.results.end() - bucket_sort_extras}};
    const u32 room = words - std::min(words - 2, spec.collective_words() + most_tile / 32),
              most = std::min(most_tile, 16 * spec.lanes());
    spec.capacity = std::min(most, std::bit_floor((room - 2) * 2 / (2 * spec.words() + 1)));
    spec.bins = (spec.words() + 1) * spec.capacity + 2 <= room ? spec.capacity : spec.capacity / 2;
    const u32 tile = std::bit_floor((room - std::min(room, kernels::spread_kernel::table_words)) / 2);
    spec.loads = std::max(std::min({tile, most, 32 / spec.words() * spec.lanes()}) / spec.lanes(), 1U);
    const bool has_room = spec.capacity >= bucket_spec::least_capacity && tile >= spec.lanes();
    const u64 longest = 2 * std::bit_floor(work.input_bytes / work.element_bytes);
    if (!has_room || bucket_room(longest) / spec.capacity > bucket_spec::most_ways * bucket_spec::most_ways)
      spec.capacity = 0;
    return spec;
  }

  static u32 regions_of(const bucket_arguments<u32>& a) { return ((a.buckets - 1) >> a.bucket_bits) + 1; }

  bucket_arguments<u32> arguments_for(u64 length) const {
    constexpr u64 most_samples = 1 << 20;
    const auto buckets = static_cast<u32>(spec_.capacity == 0 ? 1 : bucket_room(length) / spec_.capacity);
    bucket_arguments<u32> a{
        static_cast<u32>(std::clamp<u64>(length / 65536, 1, std::max<u64>(32, length / most_samples))),
        buckets,
        static_cast<u32>(std::bit_width(buckets - 1)) / 2,
        0,
        static_cast<u32>(region_room(length)),
        static_cast<u32>(bucket_room(length))};
    // Whole regions share the buckets evenly.
    a.buckets = a.buckets >> a.bucket_bits << a.bucket_bits;
    a.region_capacity = a.region_plane / regions_of(a);
    return a;
  }

  bucket_spec spec_;
};

class bucket_family final : public family {
 public:
  constexpr bucket_family() : family(kernel_family::sort) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return bucket_space(c); }
  access_pattern pattern_of(const iteration_space& /*space*/) const override {
    return access_pattern::with_ranks(0, 1);
  }
  u32 other_bindings(const call& c) const override { return static_cast<u32>(c.outputs.size()) + 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<bucket_kernels>(work, wanted, device);
  }
  u64 scratch_bytes(const request& /*work*/) const override { return 2 * mebibyte; }

  const family& searched() const override { return the<radix_family>; }
  tuning_case case_of(u64 elements) const override { return searched().case_of(elements); }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::bucket_oracle>(in, work, rewrite);
  }
};

}  // namespace wavefold::detail
