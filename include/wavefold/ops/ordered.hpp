// Operators whose states must meet in order.
#pragma once

#include "wavefold/api/ordered.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class ordered_reducer final : public adapter {
 public:
  explicit ordered_reducer(reducer_ptr wrapped) : adapter("ordered", std::move(wrapped)) { ordered = true; }
};

/// The state is whether there was an element, and then its words.
class end_reducer final : public reducer {
 public:
  end_reducer(scalar type, bool is_last) : is_last_(is_last) {
    describe(is_last ? "last" : "first", {type}, type);
    ordered = true;
  }

  ir::values identity(ir::builder& b) const override { return ir::values(1 + ir::to_words(zero(b)).size(), b.word(0)); }

  ir::values lift(const batch& items) const override {
    batch states = items;
    for (item& i : states) {
      i.parts = ir::to_words(i.parts);
      i.parts.insert(i.parts.begin(), i.valid.owner->word(1));
    }
    return combine_items(*this, states);
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    return is_last_ ? select(b[0] != 0, b, a) : select(a[0] != 0, a, b);
  }
  ir::values finish(const ir::values& state) const override {
    return ir::from_words(zero(*state[0].owner), std::span(state).subspan(1));
  }

 private:
  ir::values zero(ir::builder& b) const {
    return ir::values(ir::parts_of(results[0]), b.constant(ir::type_of(results[0]), 0));
  }

  bool is_last_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_ordered(const reducer_ptr& inner) {
  return make_reducer<ordered_reducer>(inner);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_first(scalar_list from, scalar_list /*to*/) {
  return make_reducer<end_reducer>(from[0], false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_last(scalar_list from, scalar_list /*to*/) {
  return make_reducer<end_reducer>(from[0], true);
}

}  // namespace wavefold::detail
