// The entries through which a lambda reaches each of the longer functions.
#pragma once

#include "wavefold/ir/bits.hpp"
#include "wavefold/ir/power.hpp"
#include "wavefold/ir/tracer.hpp"
#include "wavefold/ir/transcendental.hpp"
#include "wavefold/ir/trigonometry.hpp"

namespace wavefold::detail {
namespace ir {

inline any_term record_real(value (*function)(value), scalar operand, const any_term& x) {
  return record(operand, {x}, [&](builder& b) { return function(value_of(b, x, operand)); });
}

inline any_term record_count(value (*function)(value, scalar), const any_term& x) {
  return record(scalar::int32, {x}, [&](builder& b) { return function(value_of(b, x, x.type), x.type); });
}

}  // namespace ir

WAVEFOLD_ENGINE_ENTRY any_term apply_rsqrt(scalar operand, const any_term& x) {
  return ir::record_real(ir::rsqrt, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_round(scalar operand, const any_term& x) {
  return ir::record_real(ir::round, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_log1p(scalar operand, const any_term& x) {
  return ir::record_real(ir::log1p, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_expm1(scalar operand, const any_term& x) {
  return ir::record_real(ir::expm1, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_tanh(scalar operand, const any_term& x) {
  return ir::record_real(ir::tanh, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_erf(scalar operand, const any_term& x) {
  return ir::record_real(ir::erf, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_sin(scalar operand, const any_term& x) {
  return ir::record_real(ir::sin, operand, x);
}
WAVEFOLD_ENGINE_ENTRY any_term apply_cos(scalar operand, const any_term& x) {
  return ir::record_real(ir::cos, operand, x);
}

WAVEFOLD_ENGINE_ENTRY any_term apply_pow(scalar operand, const any_term& x, const any_term& y) {
  return ir::record(operand, {x, y}, [&](ir::builder& b) {
    const ir::value base = ir::value_of(b, x, operand);
    return ir::pow(base, ir::value_of(b, y, operand));
  });
}

WAVEFOLD_ENGINE_ENTRY any_term apply_popcount(const any_term& x) { return ir::record_count(ir::popcount, x); }
WAVEFOLD_ENGINE_ENTRY any_term apply_countl_zero(const any_term& x) { return ir::record_count(ir::countl_zero, x); }

WAVEFOLD_ENGINE_ENTRY any_term apply_bit_cast(scalar result, const any_term& x) {
  return ir::record(result, {x},
                    [&](ir::builder& b) { return ir::bit_cast(ir::value_of(b, x, x.type), x.type, result); });
}

}  // namespace wavefold::detail
