// Scans on the host by interpreting the operator. The rows are laid end to end, and each of them, or each segment,
// restarts one long scan.
//
// A block is 256 lanes of up to 32 elements each. The lanes go in lock step, and their totals and the blocks' are
// scanned by doubling. So the tree depends on the size alone, and a term passes through about 70 roundings.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/algorithms/scan/rows.hpp"
#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/ops/restarting.hpp"

namespace wavefold::detail::host {

class scan_plan final : public plan_base {
 public:
  scan_plan(kernel_family family, const input& in, const reducer_ptr& op, const rewrite& change)
      : plan_base(family),
        op_(op),
        identity_(identity_words(op_)),
        step_(trace_step(in, false), change),
        finishing_step_(trace_step(in, true), change),
        combine_(trace_combine(op_), change) {}

  void run(const call& c) const override {
    const scanned_rows all(c);
    const u64 blocks = divide_up(all.data.size(), block_size);
    thread_group threads(hardware_threads());
    const lane_states identities(identity_, lanes);
    lane_states starts(identity_, static_cast<std::size_t>(blocks));
    threads.for_each(blocks - std::min<u64>(blocks, 1), all.data.size(), [&](u64 block) {
      lane_states totals = scan_block(all, block, identities, false);
      scan(totals, lanes);
      starts.copy(static_cast<std::size_t>(block) + 1, totals, lanes - 1);
    });
    scan(starts, static_cast<std::size_t>(blocks));
    threads.for_each(blocks, all.data.size(), [&](u64 block) {
      lane_states before = identities;
      before.copy(0, starts, static_cast<std::size_t>(block));
      before.copy(1, scan_block(all, block, identities, false), 0, lanes - 1);
      scan(before, lanes);
      scan_block(all, block, std::move(before), true);
    });
  }

 private:
  static constexpr std::size_t lanes = 256;
  static constexpr u64 block_size = 32 * lanes;

  /// After the state, a step takes these and then what `elements::fetch` gives.
  enum parameter : std::size_t { is_counted, is_head, is_exclusive, position, fetched };

  /// The step gives the words of the element's results if it `finishes`, and then the next state.
  ir::function trace_step(const input& in, bool finishes) const {
    ir::builder b;
    const ir::values before = state_parameters(b, op_);
    const ir::values flags = word_parameters(b, position);
    const ir::value place = b.parameter(ir::type::int64), head = flags[is_head] != 0;
    item given = fetched_items(b, in, 1)[0];
    given.valid = given.valid && flags[is_counted] != 0;
    const ir::values own = op_.advance(restarting_reducer::marked(op_.lift({given}), head, b.word(0)), place);
    const ir::values after = op_.combine(before, own);
    ir::values out;
    if (finishes)
      out = finished_words(op_, select(flags[is_exclusive] != 0, select(head, op_.identity(b), before), after));
    for (const ir::value word : to_words(after)) out.push_back(word);
    return b.finish(out);
  }

  /// Inclusively, in place. Each level works down from the top, so that it reads only the level before.
  void scan(lane_states& all, std::size_t size) const {
    frame f(combine_, lanes);
    for (std::size_t apart = 1; apart < size; apart *= 2) {
      for (std::size_t end = size, count = 0; end > apart; end -= count) {
        count = std::min(lanes, end - apart);
        all.combine(f, end - count - apart, end - count, end - count, count);
      }
    }
  }

  /// Takes each lane's state through its elements of a block.
  lane_states scan_block(const scanned_rows& all, u64 block, lane_states running, bool finishes) const {
    const std::size_t words = identity_.size();
    const u64 first = block * block_size, end = std::min(first + block_size, all.data.size());
    const u64 depth = divide_up(end - first, lanes);
    std::size_t result_words = 0;
    for (const array& output : all.outputs) result_words += finishes ? words_of(output.type) : 0;
    frame f(finishes ? finishing_step_ : step_, lanes);
    std::fill_n(f.parameter(words + is_exclusive), lanes, all.exclusive ? 1 : 0);
    for (u64 step = 0; step < depth; ++step) {
      const auto busy = static_cast<std::size_t>(divide_up(end - first - step, depth));
      for (std::size_t lane = 0; lane < busy; ++lane) {
        const u64 index = first + lane * depth + step, at = index % all.length;
        f.parameter(words + is_counted)[lane] = all.is_counted(at) ? 1 : 0;
        f.parameter(words + is_head)[lane] = all.is_head(at) ? 1 : 0;
        f.parameter(words + position)[lane] = at;
        all.data.fetch({index / all.length, 0, at, at + 1}, 1, f.parameter(words + fetched) + lane, lanes);
      }
      running.give(f, 0, 0, lanes);
      f.run();
      running.take(f, result_words, 0, busy);
      if (finishes) store_results(f, all.outputs, first + step, busy, nullptr, depth);
    }
    return running;
  }

  const restarting_reducer op_;
  std::vector<u32> identity_;
  program step_, finishing_step_, combine_;
};

}  // namespace wavefold::detail::host
