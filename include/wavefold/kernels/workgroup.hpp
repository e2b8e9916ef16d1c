// The three strategies: how the invocations of a workgroup, or of each team in it, combine their states.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "wavefold/kernels/strategies.hpp"

namespace wavefold::detail::kernels {

using states = std::vector<values>;

inline states current(const std::vector<ir::variables>& kept) {
  states now;
  for (const ir::variables& state : kept) now.push_back(state.get());
  return now;
}

/// Nothing here assumes lockstep, or a subgroup size that the driver was not made to use.
class workgroup {
 public:
  workgroup(ir::builder& b, const settings& tuning, const device_capabilities& device, const reducer& op)
      : b_(b),
        op_(op),
        tuning_(tuning),
        shuffles_(device.subgroup_shuffle),
        subgroup_builtin_(has_subgroup_builtin(device, &op)),
        workgroup_builtin_(tuning.strategy == strategy::workgroup && has_workgroup_builtin(device, &op)),
        index_(size() == 1 ? b.word(0) : b.emit(ir::opcode::local_id, ir::type::int32)),
        width_(b.word(1)) {
    if (tuning.strategy == strategy::shared_memory || workgroup_builtin_) return;
    if (device.pins_subgroup_size && size() >= device.subgroup_size) pinned_ = device.subgroup_size;
    width_ = pinned_ != 0 ? b.word(pinned_) : size() / b.emit(ir::opcode::subgroup_count, ir::type::int32);
    // The local id has no defined link to subgroups, so the index is made from their own numbering.
    index_ =
        b.emit(ir::opcode::subgroup_id, ir::type::int32) * width_ + b.emit(ir::opcode::subgroup_lane, ir::type::int32);
  }

  u32 size() const { return tuning_.workgroup_size; }
  value index() const { return index_; }
  /// What the kernel must declare: the subgroup size that it demands, or 0, and the shared memory used so far.
  u32 pinned_subgroup_size() const { return pinned_; }
  u32 shared_words() const { return shared_words_; }
  void reserve_shared(u32 words) { shared_words_ = std::max(shared_words_, words); }

  /// From now on, the other words of a combined state hold anything.
  void combine_only(std::vector<char> needed_words) { needed_words_ = std::move(needed_words); }

  void barrier(bool buffers_too = false) const {
    if (size() > 1) b_.emit(ir::opcode::barrier, ir::type::none, {}, {}, {}, buffers_too ? 1 : 0);
  }

  /// For aligned runs of that many lanes, which then share only what their own lanes wrote. All must reach it.
  void barrier_within(u32 lanes) const {
    lanes <= pinned_ ? void(b_.emit(ir::opcode::barrier, ir::type::none, {}, {}, {}, 2)) : barrier();
  }

  /// Invocation 0 gets the result; under the workgroup strategy all do. A barrier must come before the next use of
  /// shared memory.
  values reduce(const values& state) {
    if (tuning_.strategy == strategy::shared_memory) return trees({state}, b_.word(size()), b_.word(1), false)[0];
    if (workgroup_builtin_) return builtin(ir::opcode::workgroup_reduce, op_.builtin, state);
    if (tuning_.strategy == strategy::workgroup || pinned_ == size()) return subgroup_reduce(state, width_);
    const value width = shuffles_ ? ir::greater(width_ / tuning_.shuffle_divisor, 1) : width_;
    if (tuning_.order == hybrid_order::subgroup_first) return subgroups_first(state, width);
    return subgroup_reduce(trees({state}, b_.word(size()), width, false)[0], width);
  }

  /// Whether `reduce_teams` can take teams other than single invocations and the whole workgroup.
  static bool has_teams(const settings& tuning, const device_capabilities& device) {
    return tuning.strategy == strategy::shared_memory || device.subgroup_shuffle;
  }

  /// Combines, within each aligned run of `span` invocations, those that are a multiple of `spacing` apart. The first
  /// `spacing` of the run get the results, for each of several states. Calls may follow one another.
  states reduce_teams(const states& all, value span, value spacing) {
    if (tuning_.strategy == strategy::shared_memory) return trees(all, span, spacing, true);
    if (!shuffles_) {
      const std::vector<ir::variables> results(all.begin(), all.end());
      ir::when(spacing < span, [&] {
        for (std::size_t i = 0; i < all.size(); ++i) {
          results[i].set(reduce(all[i]));
          barrier();
        }
      });
      return current(results);
    }
    if (tuning_.strategy == strategy::workgroup || pinned_ == size()) return butterflies(all, span, spacing);
    return butterflies(trees(all, span, ir::greater(spacing, width_), true), ir::lesser(span, width_), spacing);
  }

  /// The same where every invocation needs its team's results. All of a team get the same bits. It needs `has_teams`,
  /// and at most a word of shared memory for each word of each invocation's states.
  states all_reduce_teams(const states& all, u32 span, u32 spacing) {
    if (span == spacing) return all;
    const value whole = b_.word(span), apart = b_.word(spacing);
    if (tuning_.strategy == strategy::shared_memory)
      return between_runs(trees(all, whole, apart, true), whole, span, spacing);
    if (tuning_.strategy == strategy::workgroup || span <= pinned_) return agreed(all, whole, apart);
    const value run = ir::lesser(whole, ir::greater(width_, apart));
    return between_runs(agreed(all, run, apart), run, span, spacing);
  }

  /// The same for neighbours, where a team is known to be no wider than a pinned subgroup.
  states reduce_narrow_teams(const states& all, value span) {
    return pinned_ != 0 && shuffles_ ? butterflies(all, span, b_.word(1)) : reduce_teams(all, span, b_.word(1));
  }

  /// Whether this workgroup is the last of `arrivals` to take the ticket at a word of `scratch`. If so, it sees what
  /// the others wrote before they took it, and must set the word back to 0. Invocation 0 runs `before`, and then takes
  /// it.
  template <std::invocable Before>
  value arrives_last(ir::buffer scratch, value ticket, value arrivals, const Before& before) {
    const ir::variable is_last(b_.word(0));
    ir::when(index_ == 0, [&] {
      before();
      is_last.set(as_word(scratch.take_ticket(ticket) + 1 == arrivals));
    });
    return share_verdict(is_last.get()) != 0;
  }

  /// Gives everyone a word that is 0 in all but invocation 0, and makes what that one has acquired visible to them.
  value share_verdict(value word) {
    if (size() == 1) return word;
    if (tuning_.strategy != strategy::workgroup) {
      const value slot = b_.word(shared_words_);
      reserve_shared(shared_words_ + 1);
      ir::when(index_ == 0, [&] { ir::shared_store(slot, word); });
      barrier(true);
      return ir::shared_load(slot);
    }
    if (workgroup_builtin_ || subgroup_builtin_) {
      const ir::opcode scope = workgroup_builtin_ ? ir::opcode::workgroup_reduce : ir::opcode::subgroup_reduce;
      word = builtin(scope, ir::builtin::add, {word})[0];
    } else {
      word = halving({values{word}}, width_, b_.word(1), [](const values& mine, value offset) {
        return values{mine[0] | shuffle_xor(mine[0], offset)};
      })[0][0];
    }
    barrier(true);
    return word;
  }

  /// Every lane of each aligned run of `width` gets its result. Without shuffles, that is the whole subgroup.
  values subgroup_reduce(const values& state, value width) const {
    if (subgroup_builtin_ && width.id == width_.id) return builtin(ir::opcode::subgroup_reduce, op_.builtin, state);
    return butterflies({state}, width, b_.word(1))[0];
  }
  value subgroup_width() const { return width_; }

 private:
  /// Applies `step(state, offset)` to each state for offset = span / 2, span / 4, ... down to `last`. They share one
  /// loop, since PoCL's build time doubles with each further loop that has barriers or shuffles.
  template <std::invocable<const values&, value> Step>
  states halving(states all, value span, value last, const Step& step) const {
    if (span.known() && last.known() && (tuning_.unrolled_tree || span.known() <= last.known())) {
      for (auto offset = static_cast<u32>(*span.known() / 2); offset >= *last.known(); offset /= 2) {
        for (values& state : all) state = step(state, b_.word(offset));
      }
      return all;
    }
    const std::vector<ir::variables> carried(all.begin(), all.end());
    const ir::variable offset(span / 2);
    ir::loop_while(
        b_, [&] { return offset.get() >= last; },
        [&] {
          for (const ir::variables& state : carried) state.set(step(state.get(), offset.get()));
          offset.set(offset.get() / 2);
        });
    return current(carried);
  }

  /// At each level the upper half of those still in hands its states to the lower half. No slot is written twice, so
  /// one barrier a level is enough unless another tree follows.
  states trees(const states& all, value span, value last, bool another_follows) {
    if (size() == 1) return all;
    const value rank = index_ & (span - 1);
    return halving(all, span, last, [&](const values& mine, value offset) {
      const ir::variables next(mine);
      ir::when(rank - offset < offset, [&] { store(index_, size(), mine); });
      barrier();
      ir::when(rank < offset, [&] { next.set(op_.combine(mine, load(index_ + offset, size(), mine))); });
      if (another_follows) barrier();
      return next.get();
    });
  }

  static values shuffled(const values& state, value offset) {
    values words = ir::to_words(state);
    for (value& word : words) word = shuffle_xor(word, offset);
    return ir::from_words(state, words);
  }

  states butterflies(const states& all, value span, value last) const {
    return halving(all, span, last,
                   [&](const values& mine, value offset) { return op_.combine(mine, shuffled(mine, offset)); });
  }

  /// Both lanes of a pair put the lower one's state first, since rounding may depend on that.
  values combine_pair(const reducer& op, const values& mine, value offset) const {
    const values other = shuffled(mine, offset);
    if (op.builtin != ir::builtin::none && mine.size() == 1) return op.combine(mine, other);
    const value is_upper = (index_ & offset) != 0;
    return op.combine(select(is_upper, other, mine), select(is_upper, mine, other));
  }

  class shuffle_exchange final : public team_exchange {
   public:
    shuffle_exchange(const workgroup& group, value span, value last) : group_(group), span_(span), last_(last) {}

    values sums(const values& own) const override {
      return levels(own, [](values mine, value offset) {
        for (value& term : mine) term = term + shuffled({term}, offset)[0];
        return mine;
      });
    }
    value greatest(value own) const override {
      return levels({own}, [](const values& mine, value offset) {
        return values{ir::greater(mine[0], shuffled(mine, offset)[0])};
      })[0];
    }
    values combined(const reducer& op, const values& own) const override {
      return levels(own, [&](const values& mine, value offset) { return group_.combine_pair(op, mine, offset); });
    }

   private:
    values levels(const values& own, const std::function<values(const values&, value)>& step) const {
      return group_.halving({own}, span_, last_, step)[0];
    }

    const workgroup& group_;
    value span_, last_;
  };

  /// Butterflies after which all lanes of a team have the same bits. An operator's own way takes several trees, so it
  /// is used only where those are unrolled and have more than one level.
  states agreed(states all, value span, value last) const {
    if (!tuning_.unrolled_tree || !span.known() || !last.known() || *span.known() <= 2 * *last.known())
      return halving(all, span, last,
                     [&](const values& mine, value offset) { return combine_pair(op_, mine, offset); });
    for (values& state : all) state = op_.combine_team(state, shuffle_exchange(*this, span, last));
    return all;
  }

  /// Completes `all_reduce_teams` through shared memory, once the first `spacing` invocations of each aligned `run`
  /// hold its states. A run that is not a whole team is a subgroup, whose lanes share out the team's runs.
  states between_runs(states all, value run, u32 span, u32 spacing) {
    const auto slots = static_cast<u32>(size() / run.known().value_or(spacing) * spacing);
    const value column = index_ % spacing, runs = span / run, sharers = ir::lesser(runs, run / spacing);
    const auto slot_of = [&](value which, std::size_t state) {
      return which * spacing + column + state * slots * state_words(op_);
    };
    ir::when(index_ % run < spacing, [&] {
      for (std::size_t i = 0; i < all.size(); ++i) store(slot_of(index_ / run, i), slots, all[i]);
    });
    reserve_shared(static_cast<u32>(all.size()) * slots * state_words(op_));
    barrier();
    const value first = index_ / span * runs, own = first + index_ / spacing % sharers;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const ir::variables total(load(slot_of(own, i), slots, all[i]));
      ir::when(sharers < runs, [&] {
        ir::loop(own + sharers, first + runs, sharers,
                 [&](value next) { total.set(op_.combine(total.get(), load(slot_of(next, i), slots, all[i]))); });
      });
      all[i] = total.get();
    }
    barrier();
    return agreed(all, sharers * spacing, b_.word(spacing));
  }

  /// Every subgroup does the second reduction: PoCL 7 miscompiles one that only the first enters.
  values subgroups_first(const values& state, value width) {
    const auto slots = static_cast<u32>(size() / width.known().value_or(1));
    const value lane = index_ & (width - 1);
    const values partial = subgroup_reduce(state, width);
    ir::when(lane == 0, [&] { store(index_ / width, slots, partial); });
    barrier();
    const ir::variables total(op_.identity(b_));
    if (width.known() >= slots) {
      ir::when(lane < slots, [&] { total.set(load(lane, slots, state)); });
    } else {
      ir::loop(lane, size() / width, width,
               [&](value slot) { total.set(op_.combine(total.get(), load(slot, slots, state))); });
    }
    return subgroup_reduce(total.get(), width);
  }

  values builtin(ir::opcode scope, ir::builtin kind, values state) const {
    for (value& field : state) field = b_.emit(scope, field.type(), field, {}, {}, static_cast<u64>(kind));
    return state;
  }

  /// Each word of the state has a row of `slots`, so that neighbours use different banks.
  void store(value slot, u32 slots, const values& state) {
    const values words = ir::to_words(state);
    reserve_shared(slots * static_cast<u32>(words.size()));
    for (std::size_t word = 0; word < words.size(); ++word) {
      if (needed_words_.empty() || needed_words_[word] != 0) ir::shared_store(slot + word * slots, words[word]);
    }
  }

  static values load(value slot, u32 slots, const values& model) {
    values words = ir::to_words(model);
    for (std::size_t word = 0; word < words.size(); ++word) words[word] = ir::shared_load(slot + word * slots);
    return ir::from_words(model, words);
  }

  ir::builder& b_;
  const reducer& op_;
  settings tuning_;
  bool shuffles_, subgroup_builtin_, workgroup_builtin_;
  value index_, width_;
  u32 pinned_ = 0;
  u32 shared_words_ = 0;
  std::vector<char> needed_words_;  ///< Empty if all are.
};

/// If a team must be one lane or the whole workgroup, the workgroup is faster once over an eighth of it has work.
inline u64 allowed_team(const kernel_spec& spec, u64 lanes) {
  const u64 size = spec.tuning.workgroup_size;
  if (workgroup::has_teams(spec.tuning, spec.device)) return std::min(lanes, size);
  return lanes > std::max<u64>(size / 8, 1) ? size : 1;
}

}  // namespace wavefold::detail::kernels
