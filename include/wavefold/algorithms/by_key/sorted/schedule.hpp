// The launches of the sorted method. For each chunk of entries: list the keys, sort, and reduce level by level.
#pragma once

#include "wavefold/algorithms/by_key/state_table.hpp"

namespace wavefold::detail {

class sorted_kernels final : public state_table_kernels {
 public:
  /// The words of the sort's digit counts, for the most digits (64), workgroups and passes (5).
  static constexpr u64 count_words =
      u64{64} * (kernels::sort_shape::most_groups + 5 * kernels::sort_shape::supergroup + 1);

  sorted_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : state_table_kernels(work, wanted, device),
        sort_(kernels::sort_shape::within(lowered.workgroup_size, device)),
        reader_{state_spec_.tuning, device, work.op, work.operands, work.map} {
    reader_.kept_rank = work.ranks()[0];
    // Registers and build times grow with the batch times the state.
    reader_.loads = kernels::power_within(64 / state_words_, 1, std::min(2 * lowered.loads_in_flight, 8U));
  }

 private:
  enum kernel : std::size_t { clear_table, reduce_entries, reduce_states, list_keys, count_digits, move_entries };

  /// Allocates `words` of scratch at or after word `free`, aligned for the widest load and for a binding.
  static u32 allocate(u64& free, u64 words) {
    const u64 at = round_up(free, backend::binding_alignment / 4);
    free = at + words;
    return static_cast<u32>(at);
  }

  std::vector<kernels::generated_kernel> generate_own() const override {
    kernels::kernel_spec of_states = state_spec_;
    of_states.kept_rank = reader_.kept_rank;
    of_states.loads = reader_.loads;
    const kernels::kernel_spec sorter{with_lanes(sort_.lanes), reader_.device, nullptr, {}, {}};
    return {kernels::clear_kernel(state_spec_).in_role("clear"),
            kernels::sorted_reduce_kernel(reader_).generate(),
            kernels::sorted_reduce_kernel(of_states).generate().in_role("fold"),
            kernels::list_kernel(reader_, rule).in_role("list"),
            kernels::sort_kernel(sorter).count().in_role("count"),
            kernels::sort_kernel(sorter).move().in_role("move")};
  }

  std::vector<reader_facts> readers() const override {
    // The sort's tiles count entries, and the check's rows have up to three elements on each axis.
    return {{reader_, 1, reader_.kept_rank, u64{sort_.tile()} * (reader_.kept_rank == 0 ? 1 : 3), false}};
  }

  /// The table gets at most half of the scratch that the digit counts leave.
  u64 most_cells(u64 scratch_words) const override { return (scratch_words - count_words) / 2 / state_words_; }

  u64 chunk_length(const table_block& /*block*/, const iteration_space& piece, u64 room) const override {
    constexpr u64 lane_tile = kernels::lane_tile_length, padding = 2048;
    room -= count_words + padding;
    // An entry takes two keys and two indices, and each level of states is `lane_tile` times shorter than the last.
    const u64 states = piece.outputs() * state_words_ + 1;
    const u64 most = std::max<u64>(room / (4 * lane_tile + states + states / (lane_tile - 1) + 1), 1) * lane_tile;
    return round_up(divide_up(piece.length(), divide_up(piece.length(), most)), lane_tile);
  }

  void add_chunk(const table_block& block, iteration_space chunk, u64 free) const override {
    const u64 origin = chunk.positions().first;
    chunk.accesses[chunk.operand_count] = chunk.offsets();
    const kernels::sort_arguments<u32> sorted = sort(block, chunk, free);
    kernels::sorted_reduce_arguments<u32> level{.length = sorted.length,
                                                .live_at = sorted.live_at,
                                                .keys_at = sorted.keys_at,
                                                .items_at = sorted.indices_at,
                                                .next_keys_at = 0,
                                                .next_states_at = 0,
                                                .table_columns = static_cast<u32>(block.columns),
                                                .origin_low = static_cast<u32>(origin),
                                                .origin_high = static_cast<u32>(origin >> 32)};
    for (kernel which = reduce_entries; level.length != 0; which = reduce_states) {
      const u64 lane_tiles = divide_up(level.length, kernels::lane_tile_length);
      level.next_keys_at = allocate(free, lane_tiles - 1);
      level.next_states_at = allocate(free, (lane_tiles - 1) * chunk.outputs() * state_words_);
      writer(which, chunk, block.target)
          .launch(groups_for(lane_tiles * chunk.outputs(), 2 * kernels::lane_tile_length, block), level);
      level.keys_at = level.next_keys_at;
      level.items_at = level.next_states_at;
      level.length = static_cast<u32>(lane_tiles - 1);
      // Later levels read states, and bind no operand.
      chunk.accesses.erase(chunk.accesses.begin(), chunk.accesses.begin() + chunk.operand_count);
      chunk.operand_count = 0;
      chunk.extents[0] = level.length;
    }
  }

  /// Returns the arguments of one more pass, so `keys_at` and `indices_at` locate the sorted entries.
  kernels::sort_arguments<u32> sort(const table_block& block, const iteration_space& chunk, u64& free) const {
    using kernels::sort_shape;
    const launch_target& target = block.target;
    const u64 length = chunk.length();
    const u64 tiles = divide_up(length, sort_.tile());
    const u64 least_groups = divide_up(tiles * 2 * sort_shape::items, max_iterations);
    const u64 groups = std::min<u64>(std::max(target.policy.busy_groups(), least_groups), sort_shape::most_groups);
    const u64 bits = std::max<u64>(static_cast<u64>(std::bit_width(block.reachable_keys() - 1)), 1);
    const u64 passes = divide_up(bits, sort_.digit_bits());
    const u32 supergroup_words = sort_shape::supergroup * sort_.digits();
    kernels::sort_arguments<u32> pass{.length = static_cast<u32>(length),
                                      .run = static_cast<u32>(divide_up(tiles, groups) * sort_.tile()),
                                      .is_first = 1,
                                      .live_at = allocate(free, 1),
                                      .shift = 0,
                                      .keys_at = allocate(free, length),
                                      .indices_at = allocate(free, length),
                                      .sorted_keys_at = allocate(free, length),
                                      .sorted_indices_at = allocate(free, length),
                                      .supergroup_counts_at = allocate(free, passes * supergroup_words),
                                      .group_counts_at = allocate(free, u64{sort_shape::most_groups} * sort_.digits())};
    target.out.add_zeroing({target.scratch, 4 * u64{pass.supergroup_counts_at}, 4 * passes * supergroup_words});

    launch_writer lister = writer(list_keys, chunk, target);
    const kernels::list_arguments<u32> listed{key_arguments(block, lister), pass.keys_at};
    lister.launch(groups_for(divide_up(length, kernels::listed_together), 1, block), listed);

    const iteration_space entries{.extents = {length}, .rank = 1, .reduced_rank = 1, .accesses = {{}, {}}};
    for (; pass.shift < bits; pass.shift += sort_.digit_bits()) {
      for (const kernel step : {count_digits, move_entries})
        writer(step, entries, target).launch(divide_up(length, pass.run), pass);
      std::swap(pass.keys_at, pass.sorted_keys_at);
      std::swap(pass.indices_at, pass.sorted_indices_at);
      pass.is_first = 0;
      pass.supergroup_counts_at += supergroup_words;
    }
    return pass;
  }

  kernels::sort_shape sort_;
  kernels::kernel_spec reader_;
};

}  // namespace wavefold::detail
