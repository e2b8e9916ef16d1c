// An operator and a strategy as functions that a user's own kernel calls. Every lane gets the same bits from them, and
// each is done with shared memory when it returns.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "wavefold/ir/lower.hpp"
#include "wavefold/kernels/team_scan.hpp"

namespace wavefold::detail::kernels {

struct callable_spec {
  reducer_ptr op;
  std::vector<ir::type> parts;  ///< Of an element.
  settings tuning;
  device_capabilities device;  ///< It offers subgroups only if they can be pinned and fill the workgroup.

  /// Without shuffles, this is the number of neighbouring invocations that exchange their words through shared memory
  /// instead.
  u32 subgroup_size() const {
    return device.subgroup_shuffle ? device.subgroup_size : std::min(tuning.workgroup_size, 32U);
  }
};

/// Builds one function.
class callable {
 public:
  explicit callable(const callable_spec& spec)
      : spec_(spec),
        op_(*spec.op),
        group_(b_, spec.tuning, spec.device, op_),
        lanes_(b_, for_lanes(spec), spec.device, op_) {}

  values identity() { return op_.identity(b_); }
  values lane() const { return {lanes_.index()}; }

  /// These two take their values as the function's next parameters.
  values given_state() {
    values state = identity();
    for (value& field : state) field = b_.parameter(field.type());
    return state;
  }

  values given_element() {
    values parts;
    for (const ir::type t : spec_.parts) parts.push_back(b_.parameter(t));
    const values state = op_.lift({{parts, b_.truth(true), b_.word(0)}});
    return op_.indexed ? op_.advance(state, zero_extend(b_.parameter(ir::type::int32))) : state;
  }

  values added() {
    const values state = given_state();
    return op_.combine(state, given_element());
  }

  values shuffled(ir::type t) {
    const value x = b_.parameter(t);
    return exchange({x}, b_.parameter(ir::type::int32) & (spec_.subgroup_size() - 1));
  }

  values subgroup_total(const values& state) {
    return op_.finish(op_.ordered ? in_order(state, spec_.subgroup_size()).total : across_subgroup(state));
  }
  values total(const values& state) {
    return op_.finish(op_.ordered ? in_order(state, group_.size()).total : across_workgroup(state));
  }
  values exclusive_scan(const values& state) { return op_.finish(in_order(state, group_.size()).before); }
  values inclusive_scan(const values& state) {
    return op_.finish(op_.combine(in_order(state, group_.size()).before, state));
  }

  ir::function finish(const values& results) const { return ir::lower(b_.finish(results), spec_.device); }
  u32 shared_words() const { return std::max(group_.shared_words(), lanes_.shared_words()); }

 private:
  static settings for_lanes(const callable_spec& spec) {
    settings chosen = spec.tuning;
    chosen.strategy = spec.device.subgroup_shuffle ? strategy::hybrid : strategy::shared_memory;
    return chosen;
  }

  /// In the order of `lane`, which the built-in follows only where that is the local id.
  scanned in_order(const values& state, u32 span) {
    const value lane_bits = b_.word(static_cast<u32>(std::countr_zero(span)));
    if (spec_.tuning.strategy == strategy::workgroup && !spec_.device.subgroup_shuffle &&
        has_workgroup_builtin(spec_.device, &op_))
      return team_scan(group_, spec_.tuning, spec_.device, op_, lane_bits)(state);
    return team_scan(lanes_, for_lanes(spec_), spec_.device, op_, lane_bits)(state);
  }

  values exchange(const values& mine, value mask) {
    values words = ir::to_words(mine);
    if (spec_.device.subgroup_shuffle) {
      for (value& word : words) word = shuffle_xor(word, mask);
      return ir::from_words(mine, words);
    }
    const value lane = lanes_.index();
    for (std::size_t row = 0; row < words.size(); ++row) ir::shared_store(lane + row * group_.size(), words[row]);
    return collect(mine, lane ^ mask, group_.size());
  }

  /// Once everyone has stored, reads the words of a state that lie `stride` apart.
  values collect(const values& model, value first, u32 stride, u32 floor = 0) {
    values words = ir::to_words(model);
    group_.reserve_shared(floor + stride * static_cast<u32>(words.size()));
    group_.barrier();
    for (std::size_t row = 0; row < words.size(); ++row) words[row] = ir::shared_load(first + row * stride);
    group_.barrier();
    return ir::from_words(model, words);
  }

  /// A combine that commutes may still round otherwise the other way round, so partners agree on an order.
  values across_subgroup(values state) {
    if (spec_.device.subgroup_shuffle && op_.builtin != ir::builtin::none) {
      return lanes_.subgroup_reduce(state, lanes_.subgroup_width());
    }
    for (u32 offset = spec_.subgroup_size() / 2; offset != 0; offset /= 2) {
      const values other = exchange(state, b_.word(offset));
      const value lower = (lanes_.index() & offset) == 0;
      const values first = select(lower, state, other);
      state = op_.combine(first, select(lower, other, state));
    }
    return state;
  }

  values across_workgroup(const values& state) {
    const strategy way = spec_.tuning.strategy;
    const bool plain = op_.builtin != ir::builtin::none;
    if (way == strategy::workgroup && plain) return group_.reduce(state);
    if (way != strategy::shared_memory && !plain && group_.size() == spec_.subgroup_size())
      return across_subgroup(state);
    values reduced = group_.reduce(state);
    if (way == strategy::hybrid && plain && spec_.tuning.order == hybrid_order::subgroup_first) {
      group_.barrier();  // Every subgroup has made the same last reduction.
      return reduced;
    }
    const u32 free = group_.shared_words();
    ir::when(group_.index() == 0, [&] {
      u32 slot = free;
      for (const value word : ir::to_words(reduced)) ir::shared_store(b_.word(slot++), word);
    });
    return collect(reduced, b_.word(free), 1, free);
  }

  const callable_spec& spec_;
  const reducer& op_;
  ir::builder b_;
  workgroup group_;
  workgroup lanes_;  ///< Numbers the invocations by their subgroups, whatever the strategy.
};

}  // namespace wavefold::detail::kernels
