// Lifts a batch into an exact sum. Moving a term to its place in a state of 12 to 135 words costs far more than adding
// it, and the terms of a batch nearly always lie at two neighbouring places. So those are added first, and moved once.
#pragma once

#include "wavefold/ir/statements.hpp"
#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail::kernels {

/// The sum of the terms at `top` and at the place below it, counted from that one.
inline ir::values sum_of_two_places(const std::vector<exact_term>& terms, ir::value top) {
  const ir::value zero = top.owner->word(0);
  const auto add = [](const ir::values& a, const ir::values& b) {
    if (a.size() > 2) return fixed_point::add(a, b);
    const ir::value sum = join(a[0], a[1]) + join(b[0], b[1]);
    return ir::values{low(sum), high(sum)};
  };
  const ir::values nothing(terms[0].words.size(), zero);
  ir::values upper = nothing, lower = nothing;
  for (const exact_term& term : terms) {
    upper = select(term.place == top, add(upper, term.words), upper);
    lower = select(term.place == top, lower, add(lower, term.words));
  }
  lower.push_back(fixed_point::sign_of(lower));
  upper.insert(upper.begin(), zero);
  return fixed_point::add(lower, upper);
}

/// A batch has at most 128 items, whose sum fits the words of one term.
inline ir::values lift_exactly(const reducer& op, const batch& items) {
  if (items.size() < 4) return op.lift(items);
  const exact_form& form = *op.exact();
  ir::builder& b = *items[0].valid.owner;
  std::vector<exact_term> terms;
  ir::value top = b.word(1), bottom = b.word(form.highest_place());
  for (const item& i : items) {
    const exact_term& term = terms.emplace_back(form.term(i));
    top = greater(top, term.place);
    bottom = select(term.nonzero, lesser(bottom, term.place), bottom);
  }
  const ir::variables state(op.identity(b));
  const auto together = [&] {
    ir::values placed =
        fixed_point::shift_words(sum_of_two_places(terms, top), top - 1, form.highest_place(), form.total_words());
    placed.push_back(b.word(0));
    state.set(placed);
  };
  ir::when(bottom + 1 >= top && !form.has_flags(items), together, [&] { state.set(op.lift(items)); });
  return state.get();
}

}  // namespace wavefold::detail::kernels
