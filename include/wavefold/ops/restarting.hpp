// Makes a scan by any operator begin afresh at some elements, the heads. That is one plain scan by this operator.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The state is the inner one since the last head, and a mark that is 0 if there was none. Under an indexed operator
/// the mark is that head's position plus 1, and the result counts from there.
class restarting_reducer final : public adapter {
 public:
  explicit restarting_reducer(reducer_ptr wrapped) : adapter("restarting", std::move(wrapped)) {
    builtin = ir::builtin::none;
    ordered = true;
  }

  /// The state of a single item, which may be a head though it is not valid.
  static ir::values marked(ir::values state, ir::value is_head, ir::value position) {
    const bool wide = state.back().type() == ir::type::int64;
    state.back() = wide ? zero_extend(select(is_head, position + 1, 0)) : as_word(is_head);
    return state;
  }

  ir::values identity(ir::builder& b) const override { return unmarked(inner->identity(b)); }
  ir::values lift(const batch& items) const override { return unmarked(inner->lift(items)); }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    return select(b.back() != 0, b, with_mark(inner->combine(inside(a), inside(b)), a.back()));
  }
  ir::values advance(const ir::values& state, ir::value count) const override {
    if (!indexed) return state;
    return with_mark(inner->advance(inside(state), count), select(state.back() != 0, state.back() + count, 0));
  }
  ir::values finish(const ir::values& state) const override {
    return inner->finish(indexed ? inner->advance(inside(state), 1 - state.back()) : inside(state));
  }

 private:
  static ir::values inside(const ir::values& state) { return {state.begin(), state.end() - 1}; }
  static ir::values with_mark(ir::values state, ir::value mark) {
    state.push_back(mark);
    return state;
  }
  ir::values unmarked(const ir::values& state) const {
    return with_mark(state, state[0].owner->constant(indexed ? ir::type::int64 : ir::type::int32, 0));
  }
};

}  // namespace wavefold::detail
