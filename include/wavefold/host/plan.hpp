// Reduces on the host by interpreting the operator. It runs the same `ir` of the operator and the map as the kernels
// do, but none of their loading, trees, emitters or drivers, so it can judge those.
//
// Up to 256 ranges go in lock step, one to a lane. A long range is split 16 ways, again and again, and its parts are
// folded pairwise. That tree depends on the range's length alone, so neither threads nor neighbours change a result,
// and a term passes through fewer than 80 additions at any length.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/many_states.hpp"
#include "wavefold/host/plan_base.hpp"

namespace wavefold::detail::host {

/// It serves any grouping, and any input with the key of the one that it was made for.
class plan final : public plan_base {
 public:
  plan(const input& in, reducer_ptr op, u32 threads = hardware_threads(), const rewrite& change = {})
      : op_(std::move(op)),
        threads_(threads),
        identity_(identity_words(*op_)),
        step_(trace_step(in, *op_), change),
        combine_(trace_combine(*op_), change),
        finish_(trace_finish(*op_), change) {}

  void run(const call& c) const override {
    const elements data(c.in, c.groups);
    const u64 count = data.result_count();
    thread_group threads(threads_);
    threads.for_each(divide_up(count, max_lanes), data.size() + count, [&](u64 block) {
      const u64 first = block * max_lanes;
      std::vector<range> ranges;
      for (u64 i = first; i < std::min(count, first + max_lanes); ++i) ranges.push_back(data.range_of(i));
      const lane_states found = reduce(data, ranges, threads);
      for (std::size_t lane = 0; lane < ranges.size() && c.unfinished; ++lane)
        store_state(found.words_at(lane).data(), identity_.size(), c.outputs[0], first + lane);
      if (c.unfinished) return;
      frame f(finish_, ranges.size());
      found.give(f, 0, 0, ranges.size());
      f.run();
      store_results(f, c.outputs, first, ranges.size());
    });
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    const trap_guard masked;
    const elements data(in, {});
    thread_group threads(threads_);
    deliver(*op_, reduce(data, {data.range_of(0)}, threads).words_at(0), unfinished, out);
  }

 private:
  static constexpr u32 batch_size = 8;
  static constexpr u64 longest_short = 16 * batch_size;
  static constexpr std::size_t ways = 16;
  /// Laid out so, the parts that meet as the upper half is folded onto the lower are always neighbours, in order.
  static constexpr std::array<u64, ways> folding_order{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  static constexpr std::size_t max_lanes = ways * ways;

  /// Takes a state, a count of items, the first one's position, and what `elements::fetch` gives.
  static ir::function trace_step(const input& in, const reducer& op) {
    ir::builder b;
    const ir::values state = state_parameters(b, op);
    const ir::value count = b.parameter(ir::type::int32);
    const ir::value position = b.parameter(ir::type::int64);
    batch items = fetched_items(b, in, batch_size);
    for (item& i : items) i.valid = i.valid && i.position < count;
    return b.finish(to_words(select(count == 0, state, op.combine(state, op.advance(op.lift(items), position)))));
  }

  lane_states reduce(const elements& data, const std::vector<range>& ranges, thread_group& threads) const {
    std::vector<std::size_t> long_lanes;
    u64 long_size = 0;
    for (std::size_t lane = 0; lane < ranges.size(); ++lane) {
      if (ranges[lane].size() <= longest_short) continue;
      long_lanes.push_back(lane);
      long_size += ranges[lane].size();
    }
    lane_states out = reduce_short(data, ranges);
    threads.for_each(divide_up(long_lanes.size(), ways), long_size, [&](u64 block) {
      const auto first = static_cast<std::size_t>(block) * ways;
      const auto lanes = std::span(long_lanes).subspan(first, std::min(ways, long_lanes.size() - first));
      std::vector<range> parts;
      for (const u64 part : folding_order) {
        for (const std::size_t lane : lanes) parts.push_back(part_of(ranges[lane], part));
      }
      lane_states folded = reduce(data, parts, threads);
      for (std::size_t half = parts.size() / 2; half >= lanes.size(); half /= 2) {
        frame f(combine_, half);
        folded.combine(f, 0, half, 0, half);
      }
      for (std::size_t i = 0; i < lanes.size(); ++i) out.copy(lanes[i], folded, i);
    });
    return out;
  }

  static range part_of(const range& r, u64 part) {
    const u64 size = round_up(divide_up(r.size(), ways), batch_size);
    return {r.kept, r.origin, std::min(r.begin + part * size, r.end), std::min(r.begin + (part + 1) * size, r.end)};
  }

  /// The long ranges are left at the identity.
  lane_states reduce_short(const elements& data, std::vector<range> ranges) const {
    u64 longest = 0;
    for (range& r : ranges) {
      if (r.size() > longest_short) r.end = r.begin;
      longest = std::max(longest, r.size());
    }
    const std::size_t lanes = ranges.size();
    lane_states out(identity_, lanes);
    if (longest == 0) return out;
    frame f(step_, lanes);
    u64* const counts = f.parameter(identity_.size());
    u64* const positions = f.parameter(identity_.size() + 1);
    u64* const fetched = f.parameter(identity_.size() + 2);
    for (u64 done = 0; done < longest; done += batch_size) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        range& rest = ranges[lane];
        const range next{rest.kept, rest.origin, rest.begin, std::min(rest.begin + batch_size, rest.end)};
        counts[lane] = next.size();
        positions[lane] = next.begin;
        data.fetch(next, batch_size, fetched + lane, lanes);
        rest.begin = next.end;
      }
      out.give(f, 0, 0, lanes);
      f.run();
      out.take(f, 0, 0, lanes);
    }
    return out;
  }

  reducer_ptr op_;
  u32 threads_;
  std::vector<u32> identity_;
  program step_, combine_, finish_;
};

}  // namespace wavefold::detail::host
