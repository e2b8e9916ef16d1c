// Sums and dots with no error but one last rounding. Integer addition is associative, so no order or split changes
// them.
#pragma once

#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail {

class exact_reducer final : public reducer {
 public:
  exact_reducer(std::vector<ir::type> factors, scalar to) : form_{std::move(factors)} {
    describe(form_.factors.size() == 1 ? "exact_sum" : "exact_dot", {to}, form_.factors.front(), form_.factors.back());
  }

  const exact_form* exact() const override { return &form_; }

  ir::values identity(ir::builder& b) const override { return ir::values(form_.total_words() + 1, b.word(0)); }

  ir::values lift(const batch& items) const override {
    ir::values state;
    for (const item& i : items) {
      const exact_term term = form_.term(i);
      const ir::values placed =
          fixed_point::shift_words(term.words, term.place, form_.highest_place(), form_.total_words());
      state = state.empty() ? placed : fixed_point::add(state, placed);
    }
    state.push_back(exact_form::flags(items));
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::values state = fixed_point::add(total_of(a), total_of(b));
    state.push_back(a.back() | b.back());
    return state;
  }

  ir::values finish(const ir::values& state) const override {
    return {exact_form::unless_flagged(state.back(),
                                       fixed_point::round(total_of(state), form_.unit(), ir::type_of(results[0])))};
  }

 private:
  static ir::values total_of(const ir::values& state) { return {state.begin(), state.end() - 1}; }

  exact_form form_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_exact(scalar_list from, scalar_list to) {
  std::vector<ir::type> factors;
  for (const scalar factor : from) factors.push_back(ir::type_of(factor));
  return make_reducer<exact_reducer>(std::move(factors), to[0]);
}

}  // namespace wavefold::detail
