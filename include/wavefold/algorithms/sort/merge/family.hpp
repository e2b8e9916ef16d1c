// The family of the merge sort (`spec.hpp`). It has the tuning rows of the sort on the chip, with which it begins.
#pragma once

#include "wavefold/algorithms/sort/merge/host.hpp"
#include "wavefold/algorithms/sort/merge/kernel.hpp"
#include "wavefold/algorithms/sort/on_chip/family.hpp"

namespace wavefold::detail {

class merge_kernels final : public kernel_set {
 public:
  merge_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : kernel_set(kernel_family::short_sort, kernels::without_combining(wanted, device)),
        spec_(specify(work, lowered, device)),
        on_chip_(spec_) {
    on_chip_.tuning.workgroup_size = std::min(spec_.lanes(), spec_.tile / kernels::bitonic_tile::most_held);
  }

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector all{kernels::merge_kernel(on_chip_).sort_tiles(), kernels::merge_kernel(spec_).merge_runs()};
    if (spec_.offset_type) all.push_back(kernels::merge_kernel(spec_).find_segments());
    return all;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    const u64 elements = space.outputs() * space.length(), tiles = divide_up(space.length(), spec_.tile);
    const auto side = static_cast<u32>(merge_table_words(space.length()));
    merge_arguments<u32> a{{},
                           static_cast<u32>(space.offsets().record + 1),
                           0,
                           side + static_cast<u32>(merge_side_words(elements, spec_.key_bits)),
                           side};
    const auto launch = [&](kernel which, u64 groups) {
      launch_writer writer(built[which], space, space.sinks(), target);
      if (spec_.offset_type) a.offsets = writer.bind(space.offsets());
      writer.launch(std::min(groups, target.policy.max_groups), a);
    };
    if (spec_.offset_type) launch(find_segments, divide_up(tiles, spec_.lanes()));
    launch(sort_tiles, space.outputs() * tiles);
    // A round that finds nothing to do ends sooner with few workgroups.
    const u64 tasks = space.outputs() * tiles * spec_.tile;
    const u64 lanes = std::max(target.policy.resident_lanes(spec_.lanes()), divide_up(32 * tasks, max_iterations));
    for (; u64{1} << a.run_bits < tiles; a.run_bits += static_cast<u32>(std::countr_zero(spec_.fan_in))) {
      std::swap(a.from, a.to);
      launch(merge_runs, divide_up(std::min(tasks, lanes), spec_.lanes()));
    }
    return true;
  }

  void check(kernel_check& checker) const override {
    checker.set_launch(2);
    compare(checker, "two rounds", (spec_.fan_in + 1) * spec_.tile + 77, false);
    compare(checker, "few keys", 2 * spec_.tile + 9, true);
  }

 private:
  enum kernel : std::size_t { sort_tiles, merge_runs, find_segments };

  /// A small input waits for its launches, and a large one for its searches.
  static merge_spec specify(const request& work, const settings& tuning, const device_capabilities& device) {
    constexpr u64 most_for_wide_rounds = 1 << 17;
    merge_spec spec{sort_spec::of(work, tuning, device)};
    spec.results.pop_back();
    if (work.layout.segmented) spec.offset_type = work.offset_type;
    spec.fan_in = work.input_bytes / work.element_bytes < most_for_wide_rounds ? 16 : 4;
    spec.tile = std::min(1U << work.layout.length_class[1],
                         longest_row_on_chip(spec.key_bits + (spec.offset_type ? most_position_bits : 0), device));
    return spec;
  }

  /// The segments leave out both ends of the row, and one of them has most of it.
  void compare(kernel_check& checker, std::string_view round, u64 length, bool few_keys) const {
    rows_to_sort made(checker, spec_, length, 2, few_keys);
    if (spec_.offset_type) {
      const u64 tile = spec_.tile;
      checker.add_offsets(made.data,
                          std::array<u64, 9>{2, 2, 3, 40, tile - 5, tile + 2, length - 6, length - 6, length - 2});
    }
    const auto sort = [&](const call& c, const launch_target& target) {
      std::vector outputs(c.outputs.begin(), c.outputs.end());
      const u64 size = size_of(c.in.extents);
      outputs.back() =
          private_array(checker.queue, scalar::uint32, merge_workspace_words(size, size, spec_.key_bits), {});
      return schedule(sort_space({c.in, c.groups, outputs}, 1), true, target);
    };
    checker.compare(round, made.data, made.shaped.room, strictness::bits, sort, made.shaped);
  }

  const merge_spec spec_;
  merge_spec on_chip_;  ///< The same, with no more lanes than a tile has work for.
};

class merge_family final : public family {
 public:
  constexpr merge_family() : family(kernel_family::short_sort) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return sort_space(c, 1); }
  /// A larger tile costs more stages, and pays only where it saves a large input's long segments a round.
  access_pattern pattern_of(const iteration_space& space) const override {
    constexpr u64 least_length = 1 << 21, least_mean = 128;
    access_pattern out = access_pattern::general(space.kept_rank(), space.reduced_rank);
    out.segmented = space.offsets().is_stored;
    const u64 mean = space.length() / static_cast<u64>(space.offsets().record + 1);
    out.length_class = {2, static_cast<std::uint8_t>(space.length() >= least_length && mean >= least_mean ? 12 : 10)};
    return out;
  }
  u32 other_bindings(const call& c) const override {
    return static_cast<u32>(c.outputs.size()) + (c.groups.offsets ? 1 : 0);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<merge_kernels>(work, wanted, device);
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  const family& searched() const override { return the<short_sort_family>; }
  tuning_case case_of(u64 elements) const override { return searched().case_of(elements); }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::merge_oracle>(in, work, rewrite);
  }
};

}  // namespace wavefold::detail
