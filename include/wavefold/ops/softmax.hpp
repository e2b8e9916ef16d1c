// The two numbers that a softmax needs of its row, in one pass (Milakov and Gimelshein's online normaliser).
#pragma once

#include <numbers>

#include "wavefold/api/along.hpp"
#include "wavefold/ops/precision.hpp"

namespace wavefold::detail {

/// The state is the greatest number, or the lowest finite one if that is more, and the sum of exp(x - that).
class exp_sum_reducer final : public reducer {
 public:
  exp_sum_reducer(scalar from, scalar to) : from_(from), real_(ir::type_of(to)) {
    describe("exp_sum", {to, to}, from, to);
  }

  ir::values identity(ir::builder& b) const override {
    return {b.constant(real_, minus_infinity() - 1), b.real(real_, 0)};
  }

  /// A NaN may be lost to the maximum, and then shows in the sum.
  ir::values lift(const batch& items) const override {
    ir::values numbers;
    for (const item& i : items)
      numbers.push_back(replace_if(!i.valid, minus_infinity(), ir::cast(i.parts[0], from_, results[0])));
    const ir::value top = greater(identity(*numbers[0].owner)[0], fold_halves(numbers, ir::greater));
    for (ir::value& x : numbers) x = relative_exponential(x, top);
    return {top, sum_pairwise(numbers)};
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::values high = select(a[0] < b[0], b, a), low = select(a[0] < b[0], a, b);
    return {high[0], fma(low[1], relative_exponential(low[0], high[0]), high[1])};
  }

  ir::values combine_team(const ir::values& own, const team_exchange& team) const override {
    const ir::value top = team.greatest(own[0]);
    return {top, team.sums({own[1] * relative_exponential(own[0], top)})[0]};
  }

  ir::values finish(const ir::values& state) const override {
    return {state[0], nan_if(!is_finite(state[0]) || !is_nonzero(state[1]), state[1])};
  }

 private:
  u64 minus_infinity() const { return ir::sign_bit(real_) | ir::infinity_bits(real_); }

  /// The product's rounding costs digits only in terms that are too small to matter.
  static ir::value relative_exponential(ir::value x, ir::value top) {
    return exponential(ir::opcode::exp2, (x - top) * std::numbers::log2e);
  }

  scalar from_;
  ir::type real_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_exp_sum(scalar_list from, scalar_list to) {
  return make_reducer<exp_sum_reducer>(from[0], to[0]);
}

}  // namespace wavefold::detail
