// The host device's reductions. `plan.hpp` does the same work plainly, as the oracle of the check and of this file.
//
// Lanes run along a long range, or across up to 256 ranges that are short or side by side. They sweep at most 32
// batches, and sweeps are folded pairwise. That tree depends on shapes and layouts alone, so threads never change a
// result.
#pragma once

#include <vector>

#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/many_states.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/vector_sweep.hpp"

namespace wavefold::detail::host {

/// It serves any grouping, and any input with the key of the one that it was made for.
class vector_plan final : public plan_base {
 public:
  /// Lanes along a range take its elements in turns, which an ordered operator forbids.
  static bool serves(const reducer& op) { return !op.ordered; }

  vector_plan(const input& in, reducer_ptr op, u32 threads = hardware_threads())
      : op_(std::move(op)), threads_(threads), code_(in, *op_) {}

  void run(const call& c) const override {
    const elements data(c.in, c.groups);
    const output_channels outputs(c.outputs);
    const u64 count = data.result_count();
    if (count == 0) return;
    job work{input_channel::all_of(c.in, c.groups), thread_group(threads_)};
    const u64 shortest_along = !c.groups.offsets && lie_side_by_side(work.channels) ? ~u64{0} : long_range(count);
    const u64 share = round_up(count_for_share(count, data.size() + count), most_lanes);
    work.threads.for_each(divide_up(count, share), data.size() + count, [&](u64 index) {
      sweeper own(code_, work.channels, most_lanes);
      vector_frame finish(code_.finish, most_lanes);
      std::vector<range> ranges;
      for (u64 first = index * share; first < std::min(count, (index + 1) * share); first += most_lanes) {
        ranges.resize(static_cast<std::size_t>(std::min<u64>(most_lanes, count - first)));
        for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i] = data.range_of(first + i);
        const row_block states = reduce_each(work, own, ranges, shortest_along);
        if (c.unfinished) {
          store_unfinished(states, ranges.size(), c.outputs[0], first);
          continue;
        }
        for (std::size_t i = 0; i < code_.fields.size(); ++i) finish.bind(i, states[i]);
        finish.run(ranges.size());
        outputs.write(finish, first, ranges.size());
      }
    });
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    const trap_guard masked;
    deliver(*op_, first_state(in), unfinished, out);
  }

 private:
  static constexpr u64 batches_in_sweep = 32;
  static constexpr u64 most_parts = 64;

  struct job {
    std::vector<input_channel> channels;
    thread_group threads;
  };

  /// From this length on, a range pays for folding its lanes. That takes as long for each instruction as reading 32
  /// elements across ranges does, if there are enough ranges to fill the lanes.
  u64 long_range(u64 ranges) const {
    return std::max<u64>(most_lanes, ranges < 32 ? 0 : 32 * code_.combine.step_count());
  }

  /// Whether neighbouring results take neighbouring elements, as columns do.
  static bool lie_side_by_side(const std::vector<input_channel>& channels) {
    for (const input_channel& c : channels) {
      if (c.reduced.step() != 0) return c.reduced.step() != 1 && c.kept.step() == 1 && c.kept.length() >= lane_multiple;
    }
    return false;
  }

  /// How many of `count` pieces of work, which read the given elements in all, a thread should take at once.
  static u64 count_for_share(u64 count, u64 elements) {
    return std::max<u64>(count / std::max<u64>(elements / thread_group::elements_per_thread, 1), 1);
  }

  std::vector<u32> first_state(const input& in) const {
    const grouping groups;
    job work{input_channel::all_of(in, groups), thread_group(threads_)};
    const lane_plan lanes(elements(in, groups).range_of(0), code_.depth);
    sweeper own(code_, work.channels, lanes.lanes);
    return words_in(reduce_along(work, own, lanes), 0);
  }

  void store_unfinished(const row_block& states, std::size_t lanes, const array& output, u64 first) const {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::vector<u32> words = words_in(states, lane);
      store_state(words.data(), words.size(), output, first + lane);
    }
  }

  std::vector<u32> words_in(const row_block& state, std::size_t lane) const {
    std::vector<u32> words;
    for (std::size_t i = 0; i < code_.fields.size(); ++i) {
      const u64 bits = read_lane(state[i], lane, code_.fields[i].type);
      words.push_back(static_cast<u32>(bits));
      if (ir::words_of(code_.fields[i].type) == 2) words.push_back(static_cast<u32>(bits >> 32));
    }
    return words;
  }

  /// A lane for each range, with its state.
  row_block reduce_each(job& work, sweeper& own, std::vector<range>& ranges, u64 shortest_along) const {
    std::vector<std::pair<std::size_t, range>> long_ones;
    u64 long_size = 0;
    for (std::size_t lane = 0; lane < ranges.size(); ++lane) {
      if (ranges[lane].size() < shortest_along) continue;
      long_size += long_ones.emplace_back(lane, ranges[lane]).second.size();
      ranges[lane].end = 0;
    }
    const lane_plan across(ranges, work.channels);
    row_block states = reduce(work, own, across, 0, across.steps);
    const u64 share = count_for_share(long_ones.size(), long_size);
    work.threads.for_each(divide_up(long_ones.size(), share), long_size, [&](u64 index) {
      sweeper helper(code_, work.channels, most_lanes);
      for (u64 i = index * share; i < std::min<u64>(long_ones.size(), (index + 1) * share); ++i) {
        const auto& [lane, r] = long_ones[static_cast<std::size_t>(i)];
        helper.copy(states, lane, reduce_along(work, helper, {r, code_.depth}), 0, 1);
      }
    });
    return states;
  }

  /// The range's state, in the first lane.
  row_block reduce_along(job& work, sweeper& own, const lane_plan& plan) const {
    row_block states = reduce(work, own, plan, 0, plan.steps);
    for (std::size_t half = plan.lanes / 2; half > 0; half /= 2) own.combine(states, states, half, half);
    return states;
  }

  /// Each lane's state over some of the steps.
  row_block reduce(job& work, sweeper& own, const lane_plan& plan, u64 begin, u64 end) const {
    const u64 sweep = batches_in_sweep * code_.depth;
    if (end - begin <= sweep) return own.sweep(plan, begin, end);
    const u64 size = round_up(divide_up(end - begin, most_parts), sweep);
    std::vector<row_block> parts(static_cast<std::size_t>(divide_up(end - begin, size)));
    work.threads.for_each(parts.size(), (end - begin) * plan.lanes, [&](u64 i) {
      sweeper helper(code_, work.channels, plan.lanes);
      parts[static_cast<std::size_t>(i)] =
          reduce(work, helper, plan, begin + i * size, std::min(end, begin + (i + 1) * size));
    });
    for (std::size_t apart = 1; apart < parts.size(); apart *= 2) {
      for (std::size_t i = 0; i + apart < parts.size(); i += 2 * apart)
        own.combine(parts[i], parts[i + apart], 0, plan.lanes);
    }
    return std::move(parts[0]);
  }

  reducer_ptr op_;
  u32 threads_;
  vector_operator code_;
};

}  // namespace wavefold::detail::host
