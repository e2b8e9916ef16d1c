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

#include "wavefold/core/trap_guard.hpp"
#include "wavefold/host/elements.hpp"
#include "wavefold/host/interpreter.hpp"
#include "wavefold/host/many_states.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/state.hpp"
#include "wavefold/host/thread_group.hpp"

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

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    const trap_guard masked;
    const elements data(c.in, c.groups);
    const u64 count = data.result_count();
    thread_group threads(threads_);
    threads.for_each(divide_up(count, max_lanes), data.size() + count, [&](u64 block) {
      const u64 first = block * max_lanes;
      std::vector<range> ranges;
      for (u64 i = first; i < std::min(count, first + max_lanes); ++i) ranges.push_back(data.range_of(i));
      const states found = reduce(data, ranges, threads);
      c.unfinished ? store_unfinished(found, c.outputs[0], first) : store(found, c.outputs, first);
    });
    return std::make_shared<finished>();
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    const trap_guard masked;
    deliver(*op_, first_state(in), unfinished, out);
  }

 private:
  static constexpr u32 batch_size = 8;
  static constexpr u64 max_sweep = 16 * batch_size;
  static constexpr std::size_t ways = 16;
  /// Laid out so, the parts that meet as the upper half is folded onto the lower are always neighbours, in order.
  static constexpr std::array<u64, ways> folding_order{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
  static constexpr std::size_t max_lanes = ways * ways;

  /// The states of some lanes: a row for each word, as in a frame.
  struct states {
    std::size_t lanes;
    std::vector<u64> words;

    void copy_lane(std::size_t to, const states& source, std::size_t from) {
      for (; to < words.size(); to += lanes, from += source.lanes) words[to] = source.words[from];
    }
  };

  static std::vector<u32> identity_words(const reducer& op) {
    ir::builder b;
    return known_words(to_words(op.identity(b)));
  }

  static ir::values state_parameters(ir::builder& b, const reducer& op) {
    const ir::values model = op.identity(b);
    return from_words(model, word_parameters(b, to_words(model).size()));
  }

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

  static ir::function trace_combine(const reducer& op) {
    ir::builder b;
    const ir::values first = state_parameters(b, op);
    return b.finish(to_words(op.combine(first, state_parameters(b, op))));
  }

  static ir::function trace_finish(const reducer& op) {
    ir::builder b;
    return b.finish(finished_words(op, state_parameters(b, op)));
  }

  states identities(std::size_t lanes) const {
    states out{lanes, {}};
    for (const u32 word : identity_) out.words.insert(out.words.end(), lanes, word);
    return out;
  }

  /// Runs the frame and takes its results as the next states.
  void run_into(frame& f, states& out) const {
    f.run();
    out.words.resize(identity_.size() * out.lanes);
    for (std::size_t w = 0; w < identity_.size(); ++w) std::copy_n(f.result(w), out.lanes, &out.words[w * out.lanes]);
  }

  std::vector<u32> first_state(const input& in) const {
    const grouping groups;
    const elements data(in, groups);
    thread_group threads(threads_);
    std::vector<u32> words;
    for (const u64 word : reduce(data, {data.range_of(0)}, threads).words) words.push_back(static_cast<u32>(word));
    return words;
  }

  states reduce(const elements& data, const std::vector<range>& ranges, thread_group& threads) const {
    std::vector<std::size_t> long_lanes;
    u64 long_size = 0;
    for (std::size_t lane = 0; lane < ranges.size(); ++lane) {
      if (ranges[lane].size() <= max_sweep) continue;
      long_lanes.push_back(lane);
      long_size += ranges[lane].size();
    }
    states out = sweep_short(data, ranges);
    threads.for_each(divide_up(long_lanes.size(), ways), long_size, [&](u64 block) {
      const auto first = static_cast<std::size_t>(block) * ways;
      const auto lanes = std::span(long_lanes).subspan(first, std::min(ways, long_lanes.size() - first));
      std::vector<range> parts;
      for (const u64 part : folding_order) {
        for (const std::size_t lane : lanes) parts.push_back(part_of(ranges[lane], part));
      }
      states folded = reduce(data, parts, threads);
      while (folded.lanes > lanes.size()) fold_halves(folded);
      for (std::size_t i = 0; i < lanes.size(); ++i) out.copy_lane(lanes[i], folded, i);
    });
    return out;
  }

  static range part_of(const range& r, u64 part) {
    const u64 size = round_up(divide_up(r.size(), ways), batch_size);
    return {r.kept, r.origin, std::min(r.begin + part * size, r.end), std::min(r.begin + (part + 1) * size, r.end)};
  }

  /// The long ranges are left at the identity.
  states sweep_short(const elements& data, std::vector<range> ranges) const {
    u64 longest = 0;
    for (range& r : ranges) {
      if (r.size() > max_sweep) r.end = r.begin;
      longest = std::max(longest, r.size());
    }
    states out = identities(ranges.size());
    if (longest == 0) return out;
    frame f(step_, out.lanes);
    u64* const counts = f.parameter(identity_.size());
    u64* const positions = f.parameter(identity_.size() + 1);
    u64* const fetched = f.parameter(identity_.size() + 2);
    for (u64 done = 0; done < longest; done += batch_size) {
      for (std::size_t lane = 0; lane < out.lanes; ++lane) {
        range& rest = ranges[lane];
        const range next{rest.kept, rest.origin, rest.begin, std::min(rest.begin + batch_size, rest.end)};
        counts[lane] = next.size();
        positions[lane] = next.begin;
        data.fetch(next, batch_size, fetched + lane, out.lanes);
        rest.begin = next.end;
      }
      std::copy(out.words.begin(), out.words.end(), f.parameter(0));
      run_into(f, out);
    }
    return out;
  }

  void fold_halves(states& s) const {
    s.lanes /= 2;
    frame f(combine_, s.lanes);
    for (std::size_t row = 0; row < 2 * identity_.size(); ++row) {
      std::copy_n(&s.words[row * s.lanes], s.lanes, f.parameter(row / 2 + row % 2 * identity_.size()));
    }
    run_into(f, s);
  }

  void store(const states& s, std::span<const array> outputs, u64 first) const {
    frame f(finish_, s.lanes);
    std::copy(s.words.begin(), s.words.end(), f.parameter(0));
    f.run();
    store_results(f, outputs, first, s.lanes);
  }

  void store_unfinished(const states& s, const array& output, u64 first) const {
    std::vector<u32> words(identity_.size());
    for (std::size_t lane = 0; lane < s.lanes; ++lane) {
      for (std::size_t w = 0; w < words.size(); ++w) words[w] = static_cast<u32>(s.words[w * s.lanes + lane]);
      store_state(words.data(), words.size(), output, first + lane);
    }
  }

  reducer_ptr op_;
  u32 threads_;
  std::vector<u32> identity_;
  program step_, combine_, finish_;
};

}  // namespace wavefold::detail::host
