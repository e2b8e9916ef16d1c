// log(sum(exp(x))) in one pass, with the largest number so far taken out of the exponentials.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The state is a shift and the sum of exp(x - shift). The shift is always finite, so that infinities and NaNs reach
/// only the sum, where plain arithmetic does the right thing with them.
class logsumexp_reducer final : public reducer {
 public:
  logsumexp_reducer(scalar from, scalar to) : from_(from), real_(to) { describe("logsumexp", {to}, from, to); }

  ir::values identity(ir::builder& b) const override {
    return {b.real(ir::type_of(real_), -largest()), b.real(ir::type_of(real_), 0)};
  }

  ir::values lift(const batch& items) const override {
    const auto x = [&](const item& i) { return ir::cast(i.parts[0], from_, real_); };
    const ir::value greatest = fold_items(items, ir::greater, -largest(), x);
    const ir::value shift =
        select(is_finite(greatest), greatest,
               select(is_negative(greatest), greatest.owner->real(greatest.type(), -largest()), largest()));
    return {shift, sum_of(items, [&](const item& i) { return exp(x(i) - shift); })};
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::value a_leads = b[0] < a[0];
    const ir::values high = select(a_leads, a, b);
    const ir::values low = select(a_leads, b, a);
    return {high[0], high[1] + low[1] * exp(low[0] - high[0])};
  }

  ir::values finish(const ir::values& state) const override {
    return {state[0] + logarithm(ir::opcode::log, state[1])};
  }

 private:
  static ir::value exp(ir::value x) { return exponential(ir::opcode::exp, x); }
  double largest() const { return real_ == scalar::float32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023; }

  scalar from_, real_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_logsumexp(scalar_list from, scalar_list to) {
  return make_reducer<logsumexp_reducer>(from[0], to[0]);
}

}  // namespace wavefold::detail
