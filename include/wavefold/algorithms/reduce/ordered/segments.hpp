// The family that reduces segments by an operator that need not commute.
#pragma once

#include "wavefold/algorithms/reduce/ordered/family.hpp"
#include "wavefold/algorithms/reduce/ordered/segments_kernel.hpp"

namespace wavefold::detail {

class ordered_segments_family final : public ordered_family {
 public:
  constexpr ordered_segments_family() : ordered_family(kernel_family::ordered_segments, 2) {}

  tuning_case case_of(u64 elements) const override { return tuning_case::of_segments(elements, yield::total); }
  bool folds_itself(const reduction_spec& /*spec*/) const override { return true; }
  void write_kernel(kernels::reduction_context& k) const override { kernels::ordered_segments_kernel(k).write(); }

  void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const override {
    const reduction_spec& spec = scheduler.specs.all[kernel];
    const launch_target& target = scheduler.target;
    const iteration_space& space = piece.space;
    const u64 length = space.length(), segments = space.extents[space.rank - 1], columns = space.outputs() / segments;
    // With blocks of about sqrt(length), a segment's head and tail take as long as its blocks' states.
    const u64 most_blocks = scheduler.room_states(piece.free) / columns;
    const u64 block = std::bit_ceil(
        std::max({least_block, u64{1} << (std::bit_width(length) + 1) / 2, length / (most_blocks + 1) + 1}));
    const u64 blocks = length / block;
    const pass first(spec, target.policy, columns, blocks, block, block);
    const pass second(spec, target.policy, columns, segments, length / segments,
                      std::min(length, 2 * block) + blocks * spec.loads * spec.width);

    parts_needed parts{length > 1 ? divide_up(length * columns, target.policy.max_work) : 1};
    if (second.iterations > max_iterations || first.groups > target.policy.max_groups) parts.reduced = max_parts;
    parts.kept = std::max(divide_up(space.outputs(), target.policy.max_work),
                          divide_up(second.groups, target.policy.max_groups));
    if (parts.any()) return scheduler.cut(piece, parts);

    launch_writer writer = scheduler.writer(kernel, space, piece.finishes);
    const kernels::segment_addressing<u32> addressing = kernels::segment_bindings::bind(writer, space);
    for (const pass* each : {&first, &second}) {
      if (each->tasks == 0) continue;
      writer.launch(each->groups, kernels::ordered_segment_arguments<u32>{
                                      .segments = addressing,
                                      .block_bits = static_cast<u32>(std::countr_zero(block)),
                                      .states_at = static_cast<u32>(piece.free),
                                      .over_blocks = each == &first ? 1U : 0U,
                                      .lane_bits = static_cast<u32>(std::countr_zero(each->lanes)),
                                      .tasks = static_cast<u32>(each->tasks),
                                      .rounds = target.policy.share(each->rounds, each->groups)});
    }
  }

  void check(reduction_check& checker) const override {
    checker.make_offsets = mixed_offsets;
    checker.check_shape(5 * least_block + 77, 2, 16);
    checker.make_offsets = [](u64 length, u64 seed) {
      return std::vector<u64>{seed % 7, length / 5, length / 5, length};
    };
    checker.check_shape(checker.tile() + 5 * least_block, 2, 16);
  }

 private:
  static constexpr u64 least_block = 1024;

  /// One launch over `ranges` ranges in each column, of `usual` elements on average and `longest` at most.
  struct pass {
    pass(const reduction_spec& spec, const launch_policy& policy, u64 columns, u64 ranges, u64 usual, u64 longest)
        : tasks(columns * ranges) {
      const u64 size = spec.tuning.workgroup_size, items = u64{spec.loads} * spec.width;
      const u64 wanted = fills_sectors(columns, 1) ? 1 : usual / items / policy.tiles_per_lane;
      lanes = std::min(size, std::bit_ceil(std::max(wanted, divide_up(longest / items, max_iterations / 2))));
      if (lanes > 1 && !kernels::workgroup::has_teams(spec.tuning, spec.device)) lanes = size;
      iterations = longest / items / lanes + 16 + lanes;
      rounds = divide_up(tasks, size / lanes);
      const u64 most_rounds = spec.device.cuts_long_loops ? 3 * max_iterations / iterations : max_iterations;
      groups = std::min(rounds, std::max(policy.busy_groups(), divide_up(rounds, std::max<u64>(most_rounds, 1))));
    }

    u64 tasks, lanes = 1, rounds = 0, groups = 0;
    u64 iterations = 0;  ///< A lane's loop iterations for the longest range.
  };

  /// Mostly short or empty segments, and then one that spans several blocks.
  static std::vector<u64> mixed_offsets(u64 length, u64 seed) {
    std::vector<u64> bounds{0};
    while (bounds.size() < 300)
      bounds.push_back(std::min(bounds.back() + scrambled(seed + bounds.size()) % 13, length));
    bounds.push_back(length);
    return bounds;
  }
};

}  // namespace wavefold::detail
