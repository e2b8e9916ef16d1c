// The three strategies for a scan: how the invocations of a team combine their states in order.
//
// A team is cut into strips. Those are subgroups where the strategy uses them, and otherwise single invocations. The
// lanes of a strip exchange states directly, and the strips meet in shared memory or in the API's built-in.
#pragma once

#include <vector>

#include "wavefold/kernels/workgroup.hpp"

namespace wavefold::detail::kernels {

/// What a scan gives each invocation.
struct scanned {
  values before;  ///< The states of the invocations before it, combined.
  values total;   ///< Those of all. Everyone gets the same bits.
};

/// Teams are aligned runs of 2^lane_bits invocations, of a size that `workgroup::has_teams` allows. The whole workgroup
/// makes each call, and is done with shared memory when it returns.
class team_scan {
 public:
  team_scan(workgroup& group, const settings& tuning, const device_capabilities& device, const reducer& op,
            value lane_bits)
      : b_(*lane_bits.owner),
        group_(group),
        op_(op),
        tuning_(tuning),
        shuffles_(device.subgroup_shuffle),
        uses_builtin_(tuning.strategy == strategy::workgroup && has_workgroup_builtin(device, &op)),
        span_(b_.word(1) << lane_bits),
        strip_(shuffles_ ? ir::lesser(span_, group.subgroup_width()) : select(span_ == 1, 1, group.subgroup_width())) {}

  value span() const { return span_; }
  value rank() const { return group_.index() & (span_ - 1); }
  value strip_bits() const { return 31 - ir::unary(ir::opcode::leading_zeros, ir::type::int32, strip_); }

  /// Several scans at once, so that their steps overlap.
  std::vector<scanned> within_strips(const std::vector<values>& mine) const {
    if (strip_.known() == 1 || shuffles_) {
      return butterfly(mine, strip_, [](values words, value offset) {
        for (value& word : words) word = shuffle_xor(word, offset);
        return words;
      });
    }
    std::vector<scanned> out;
    out.reserve(mine.size());
    for (const values& state : mine) out.push_back(builtin(ir::opcode::subgroup_reduce, state));
    return out;
  }

  /// All the lanes of a strip give the same state.
  scanned across_strips(const values& state) const {
    if (uses_builtin_) return builtin(ir::opcode::workgroup_reduce, state);
    if (tuning_.strategy == strategy::shared_memory) return tree(state);
    if (tuning_.strategy == strategy::workgroup) return {op_.identity(b_), state};
    return unless_alone(state, strip_ < span_, [&] { return across_subgroups(state); });
  }

  /// Of one state from each invocation.
  scanned operator()(const values& state) const {
    const scanned in_strip = within_strips({state})[0];
    const scanned strips = across_strips(in_strip.total);
    return {op_.combine(strips.before, in_strip.before), strips.total};
  }

 private:
  /// At each level an invocation learns the total of the block beside its own, which comes before it or after.
  template <class Exchange>
  std::vector<scanned> butterfly(const std::vector<values>& mine, value span, const Exchange& exchange) const {
    std::vector<ir::variables> before, total;
    for (const values& state : mine) {
      before.emplace_back(op_.identity(b_));
      total.emplace_back(state);
    }
    doubling(span, [&](value offset) {
      const value is_upper = (group_.index() & offset) != 0;
      for (std::size_t i = 0; i < mine.size(); ++i) {
        const values own = total[i].get(), earlier = before[i].get();
        const values other = ir::from_words(own, exchange(ir::to_words(own), offset));
        before[i].set(select(is_upper, op_.combine(other, earlier), earlier));
        // A combine that commutes may still round otherwise the other way round. An addition or a maximum does not.
        const value swaps = op_.builtin == ir::builtin::none ? is_upper : b_.truth(false);
        const values lower = select(swaps, other, own);
        total[i].set(op_.combine(lower, select(swaps, own, other)));
      }
    });
    std::vector<scanned> out;
    out.reserve(mine.size());
    for (std::size_t i = 0; i < mine.size(); ++i) out.push_back({before[i].get(), total[i].get()});
    return out;
  }

  /// Calls `step` with 1, 2, 4, ... up to half the span.
  template <std::invocable<value> Step>
  void doubling(value span, const Step& step) const {
    if (span.known() && (tuning_.unrolled_tree || span.known() == 1)) {
      for (u32 offset = 1; offset < *span.known(); offset *= 2) step(b_.word(offset));
      return;
    }
    const ir::variable next(b_.word(1));
    ir::loop_while(
        b_, [&] { return next.get() < span; },
        [&] {
          step(next.get());
          next.set(next.get() * 2);
        });
  }

  scanned tree(const values& state) const {
    return butterfly({state}, span_, [&](const values& words, value offset) {
      store(group_.index(), group_.size(), words);
      group_.barrier();
      values others = load(group_.index() ^ offset, group_.size(), words.size());
      group_.barrier();
      return others;
    })[0];
  }

  /// Every invocation runs through the totals of its team's subgroups, which are few.
  scanned across_subgroups(const values& state) const {
    const value width = group_.subgroup_width();
    const auto slots = static_cast<u32>(group_.size() / width.known().value_or(1));
    const value own = group_.index() / width, count = span_ / width, first = own & ~(count - 1);
    const values words = ir::to_words(state);
    ir::when((group_.index() & (width - 1)) == 0, [&] { store(own, slots, words); });
    group_.barrier();
    const ir::variables before(op_.identity(b_)), total(op_.identity(b_));
    ir::loop(b_.word(0), count, 1, [&](value i) {
      const values so_far = total.get();
      before.set(select(first + i == own, so_far, before.get()));
      total.set(op_.combine(so_far, ir::from_words(state, load(first + i, slots, words.size()))));
    });
    group_.barrier();
    return {before.get(), total.get()};
  }

  scanned builtin(ir::opcode scope, const values& state) const {
    return unless_alone(state, span_ != 1, [&] {
      const auto kind = static_cast<u64>(op_.builtin);
      scanned out;
      for (const value field : state) {
        out.before.push_back(b_.emit(scope, field.type(), field, {}, {}, kind | ir::over_earlier_lanes));
        out.total.push_back(b_.emit(scope, field.type(), field, {}, {}, kind));
      }
      return out;
    });
  }

  template <std::invocable Scan>
  scanned unless_alone(const values& state, value has_company, const Scan& scan) const {
    const ir::variables before(op_.identity(b_)), total(state);
    ir::when(has_company, [&] {
      const scanned found = scan();
      before.set(found.before);
      total.set(found.total);
    });
    return {before.get(), total.get()};
  }

  /// Each word has a row of `slots`, so that neighbours use different banks.
  void store(value slot, u32 slots, const values& words) const {
    group_.reserve_shared(slots * static_cast<u32>(words.size()));
    for (u32 row = 0; row < words.size(); ++row) ir::shared_store(slot, words[row], row * slots);
  }

  static values load(value slot, u32 slots, std::size_t count) {
    values words;
    for (u32 row = 0; row < count; ++row) words.push_back(ir::shared_load(slot, row * slots));
    return words;
  }

  ir::builder& b_;
  workgroup& group_;
  const reducer& op_;
  settings tuning_;
  bool shuffles_, uses_builtin_;
  value span_, strip_;
};

}  // namespace wavefold::detail::kernels
