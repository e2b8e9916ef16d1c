// The part of the language with effects: variables, branches, loops and memory.
#pragma once

#include <concepts>

#include "wavefold/ir/arithmetic.hpp"

namespace wavefold::detail::ir {

class variable {
 public:
  explicit variable(value initial) : slot_(unary(opcode::variable, initial.type(), initial)) {}
  value get() const { return unary(opcode::read, slot_.type(), slot_); }
  void set(value next) const { slot_.owner->emit(opcode::write, type::none, slot_, next); }

 private:
  value slot_;
};

/// Several variables that change together, such as an operator's state.
class variables {
 public:
  explicit variables(const values& initial) {
    for (const value field : initial) fields_.emplace_back(field);
  }
  values get() const {
    values now;
    for (const variable& field : fields_) now.push_back(field.get());
    return now;
  }
  void set(const values& next) const {
    for (std::size_t i = 0; i < fields_.size(); ++i) fields_[i].set(next[i]);
  }

 private:
  std::vector<variable> fields_;
};

/// A branch on a constant leaves no trace: only the side taken is built.
template <std::invocable Then, std::invocable Else>
void when(value condition, const Then& then, const Else& otherwise) {
  const std::optional<u64> known = condition.known();
  if (!known) condition.owner->emit(opcode::if_begin, type::none, condition);
  if (known != u64{0}) then();
  if (!known) condition.owner->emit(opcode::if_else, type::none);
  if (known != u64{1}) otherwise();
  if (!known) condition.owner->emit(opcode::if_end, type::none);
}

template <std::invocable Then>
void when(value condition, const Then& then) {
  const std::optional<u64> known = condition.known();
  if (!known) condition.owner->emit(opcode::if_begin, type::none, condition);
  if (known != u64{0}) then();
  if (!known) condition.owner->emit(opcode::if_end, type::none);
}

template <std::invocable Condition, std::invocable Body>
void loop_while(builder& b, const Condition& condition, const Body& body) {
  b.emit(opcode::loop_begin, type::none);
  b.emit(opcode::loop_while, type::none, condition());
  body();
  b.emit(opcode::loop_end, type::none);
}

/// for (i = first; i < end; i += step) body(i)
template <std::invocable<value> Body>
void loop(value first, const value_or_literal& end, const value_or_literal& step, const Body& body) {
  const variable index(first);
  first.owner->emit(opcode::loop_begin, type::none);
  const value i = index.get();
  first.owner->emit(opcode::loop_while, type::none, i < end);
  body(i);
  index.set(i + step);
  first.owner->emit(opcode::loop_end, type::none);
}

/// One of a kernel's bindings. The opcodes say what each index counts.
struct buffer {
  u32 slot = 0;

  values load(value index, u32 words) const {
    return words_in(emit(opcode::load, type::none, index, {}, words), words);
  }
  values fetch(value column, value row) const { return words_in(emit(opcode::fetch, type::none, column, row, 4), 4); }
  value load(value index) const { return load(index, 1)[0]; }
  value load_narrow(value index, u32 bytes) const { return emit(opcode::load_narrow, type::int32, index, {}, bytes); }
  void store(value index, std::span<const value> run) const {
    emit(opcode::store, type::none, index, bundled(run), run.size());
  }
  void store(value index, value word) const { store(index, {&word, 1}); }
  void store_narrow(value index, value word, u32 bytes) const {
    emit(opcode::store_narrow, type::none, index, word, bytes);
  }
  value atomic_add(value index, value word) const { return emit(opcode::atomic_add, type::int32, index, word); }
  value atomic_or(value index, value bits) const { return emit(opcode::atomic_or, type::int32, index, bits); }
  value atomic_max(value index, value word) const { return emit(opcode::atomic_max, type::int32, index, word); }
  value atomic_load(value index) const { return emit(opcode::atomic_load, type::int32, index); }
  value take_ticket(value index) const { return emit(opcode::take_ticket, type::int32, index); }

 private:
  static values words_in(value run, u32 count) {
    values out;
    for (u32 i = 0; i < count; ++i) out.push_back(run.owner->emit(opcode::extract, type::int32, run, {}, {}, i));
    return out;
  }

  static value bundled(std::span<const value> run) {
    if (run.size() == 1) return run[0];
    const value first = bundled(run.first(run.size() / 2));
    return first.owner->emit(opcode::bundle, type::none, first, bundled(run.last(run.size() / 2)), {}, run.size());
  }

  value emit(opcode op, type result, value a, value b = {}, u64 immediate = 0) const {
    return a.owner->emit(op, result, a, b, {}, immediate, slot);
  }
};

inline value shared_load(value index, u32 further = 0) {
  return index.owner->emit(opcode::shared_load, type::int32, index, {}, {}, further);
}
inline void shared_store(value index, value word, u32 further = 0) {
  index.owner->emit(opcode::shared_store, type::none, index, word, {}, further);
}
inline value shared_atomic_add(value index, value word) {
  return index.owner->emit(opcode::shared_atomic_add, type::int32, index, word);
}
inline value shared_atomic_max(value index, value word) {
  return index.owner->emit(opcode::shared_atomic_max, type::int32, index, word);
}

inline value shuffle_xor(value word, value mask) {
  return word.owner->emit(opcode::shuffle_xor, type::int32, word, mask);
}

/// Binary search: the first index from `first` up to `end` for which `holds` is false, or `end`.
template <std::invocable<value> Holds>
value partition_point(value first, value end, const Holds& holds) {
  const variable low(first), high(end);
  const auto halve = [&] {
    const value middle = (low.get() + high.get()) / 2, goes_on = holds(middle);
    low.set(select(goes_on, middle + 1, low.get()));
    high.set(select(goes_on, high.get(), middle));
  };
  loop_while(
      *first.owner, [&] { return low.get() < high.get(); }, halve);
  return low.get();
}

}  // namespace wavefold::detail::ir
