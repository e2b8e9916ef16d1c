// The family of the bucket sort (`spec.hpp`). It has the tuning rows of the radix passes, on which it falls back.
#pragma once

#include "wavefold/algorithms/sort/buckets/finish_kernel.hpp"
#include "wavefold/algorithms/sort/buckets/host.hpp"
#include "wavefold/algorithms/sort/buckets/sample_kernels.hpp"
#include "wavefold/algorithms/sort/buckets/spread_kernel.hpp"
#include "wavefold/algorithms/sort/radix/family.hpp"

namespace wavefold::detail {

class bucket_kernels final : public kernel_set {
 public:
  bucket_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : kernel_set(kernel_family::sort, {}), spec_(specify(work, wanted, device)) {
    lowered = spec_.tuning;
  }

  std::vector<kernels::generated_kernel> generate() const override {
    if (spec_.capacity == 0) return {kernels::sample_kernel(spec_).find_range()};
    bucket_spec finishing = spec_;
    finishing.tuning.workgroup_size =
        std::min(spec_.lanes(), std::bit_ceil(spec_.capacity * (spec_.words() + 1) / finishing_words));
    return {kernels::sample_kernel(spec_).find_range(),
            kernels::sample_kernel(spec_).count_cells(),
            kernels::sample_kernel(spec_).rank_cells(),
            kernels::spread_kernel(spec_, false).generate(),
            kernels::spread_kernel(spec_, true).generate(),
            kernels::bucket_finish_kernel(finishing).find_starts(),
            kernels::bucket_finish_kernel(finishing).sort_buckets()};
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    const u64 length = space.length();
    const bucket_arguments<u32> a = arguments_for(length);
    const u64 bytes = round_up(4 * (u64{bucket_scratch::bucket_counts} + 2 * a.buckets), 64);
    target.out.add_zeroing({target.scratch, ticket_bytes, bytes - ticket_bytes});
    const u64 resident =
        target.policy.compute_units * std::min<u64>(target.policy.groups_per_unit, 2048 / spec_.lanes());
    const u64 least = divide_up(length, u64{spec_.tile()} * (spec_.device.cuts_long_loops ? 16 : 256)),
              most = std::min(std::max(2 * resident, least), target.policy.max_groups);
    const u64 each_bucket = std::min<u64>(a.buckets, target.policy.max_groups);
    const std::array<u64, 7> groups{1, std::min(resident / 2 + 1, most), 1, most, most, regions_of(a), each_bucket};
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
            if (is_floating(type)) return benign_bits(type, random);
            return o == 0 && spec_.order->spreads_floats ? ordered_sample(type, random) : random;
          });
      t.device_groups = t.host_groups = {.yields = yield::mapped};
      std::vector<array> outputs = checker.poisoned(checker.queue, length);
      const std::size_t own = spec_.results.size();
      outputs[own] = private_array(checker.queue, scalar::uint32, spec_.words() * region_room(length), {});
      outputs[own + 1] = private_array(checker.queue, scalar::uint32, spec_.words() * bucket_room(length), {});
      outputs[own + 2].where = layout::dense(1);
      schedule(sort_space({t.on_device, t.device_groups, outputs}, bucket_sort_extras), true, checker.target());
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
  /// The words that a lane holds while it sorts a bucket: its records, and one more for each.
  static constexpr u32 finishing_words = 32;

  static bucket_spec specify(const request& work, settings wanted, const device_capabilities& device) {
    constexpr u32 most_capacity = 4096;
    wanted.loads_in_flight = 4;
    const u32 words = device.shared_bytes / 4;
    // Through Vulkan, 512 lanes of 12 keys take so many registers that an H100's compute unit holds one workgroup.
    const u32 most_lanes = bucket_spec::most_ways / (record_words(*work.order) == 1 ? 2 : 1);
    bucket_spec spec{counting_spec(work, wanted, device, std::min(words / 16, most_lanes)),
                     work.order,
                     {work.results.begin(), work.results.end() - bucket_sort_extras}};
    const u32 room = words - std::min(words - 2, spec.collective_words() + most_capacity / 32);
    spec.capacity =
        std::min({most_capacity, 16 * spec.lanes(), std::bit_floor((room - 2) * 2 / (2 * spec.words() + 1))});
    spec.bins = spec.capacity / 2;
    const u32 tile = std::bit_floor(room - std::min(room, kernels::spread_kernel::table_words));
    // These leave a lane within 64 registers.
    spec.loads = std::clamp(tile / spec.lanes(), 1U, spec.words() == 1 ? 12U : 8U);
    const bool has_room = spec.capacity >= bucket_spec::least_capacity && tile >= spec.lanes();
    const u64 longest = 2 * std::bit_floor(work.input_bytes / work.element_bytes);
    if (!has_room || bucket_room(longest) / spec.capacity > bucket_spec::most_ways * bucket_spec::most_ways)
      spec.capacity = 0;
    return spec;
  }

  /// The ordered bits of a float from 1 to 2, for an unsigned key.
  static u64 ordered_sample(scalar type, u64 random) {
    const ir::type real = bytes_of(type) == 8 ? ir::type::float64 : ir::type::float32;
    return ir::sign_bit(real) | u64{ir::exponent_bias(real)} << ir::fraction_bits(real) |
           random % (u64{1} << ir::fraction_bits(real));
  }

  static u32 regions_of(const bucket_arguments<u32>& a) { return ((a.buckets - 1) >> a.bucket_bits) + 1; }

  bucket_arguments<u32> arguments_for(u64 length) const {
    constexpr u64 most_samples = 1 << 20;
    const auto buckets = static_cast<u32>(spec_.capacity == 0 ? 1 : bucket_room(length) / spec_.capacity);
    bucket_arguments<u32> a{
        static_cast<u32>(std::clamp<u64>(length / 65536, 1, std::max<u64>(32, length / most_samples))), buckets,
        static_cast<u32>(std::bit_width(buckets - 1) + 1) / 2, 0};
    // Whole regions share the buckets evenly.
    a.buckets = a.buckets >> a.bucket_bits << a.bucket_bits;
    a.region_capacity = static_cast<u32>(region_room(length)) / regions_of(a);
    return a;
  }

  bucket_spec spec_;
};

class bucket_family final : public family {
 public:
  constexpr bucket_family() : family(kernel_family::sort) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override {
    return sort_space(c, bucket_sort_extras);
  }
  access_pattern pattern_of(const iteration_space& /*space*/) const override {
    return access_pattern::with_ranks(0, 1);
  }
  u32 other_bindings(const call& c) const override { return static_cast<u32>(c.outputs.size()) + 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<bucket_kernels>(work, wanted, device);
  }
  u64 scratch_bytes(const request& /*work*/) const override { return 3 * mebibyte; }

  const family& searched() const override { return the<radix_family>; }
  tuning_case case_of(u64 elements) const override { return searched().case_of(elements); }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::bucket_oracle>(in, work, rewrite);
  }
};

}  // namespace wavefold::detail
