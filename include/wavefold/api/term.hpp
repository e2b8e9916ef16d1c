// A lambda's numbers, what can be done to them, and the lambda itself, all without their C++ types.
#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "wavefold/core/attributes.hpp"
#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

namespace ir {
class recording;
}

using scalar_list = std::span<const scalar>;

struct any_term {
  scalar type = scalar::boolean;
  ir::recording* owner = nullptr;  ///< Null for a constant.
  u64 content = 0;                 ///< The operation that gives it, or a constant's bits as `ir` holds them.
};

// clang-format off
enum class primitive : std::uint8_t {
  convert, negate, add, subtract, multiply, divide, remainder,
  bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, less, less_equal, select, minimum, maximum,
  absolute, copysign, fma, floor, sqrt, exp, exp2, log, log2,
  is_nan, is_infinite, is_finite, is_negative,
};
// clang-format on

/// Converts the arguments to `operand`, but for a condition or a shift count, and records the primitive where they were
/// recorded. If all are constants it is folded instead, so plain numbers get the same answers as traced ones.
WAVEFOLD_ENGINE_ENTRY any_term apply_primitive(primitive which, scalar result, scalar operand,
                                               std::initializer_list<any_term> arguments);

/// Each longer function has an entry of its own, so that a file compiles only those that it calls. They record or fold
/// as `apply_primitive` does.
WAVEFOLD_ENGINE_ENTRY any_term apply_rsqrt(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_round(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_rint(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_log1p(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_expm1(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_tanh(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_erf(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_sin(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_cos(scalar operand, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_pow(scalar operand, const any_term& x, const any_term& y);
WAVEFOLD_ENGINE_ENTRY any_term apply_atan2(scalar operand, const any_term& y, const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_modulus(scalar operand, const any_term& re, const any_term& im);
/// The parts of (a + b i) / (c + d i).
WAVEFOLD_ENGINE_ENTRY std::array<any_term, 2> apply_complex_divide(scalar operand, const any_term& a, const any_term& b,
                                                                   const any_term& c, const any_term& d);
WAVEFOLD_ENGINE_ENTRY any_term apply_popcount(const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_countl_zero(const any_term& x);
WAVEFOLD_ENGINE_ENTRY any_term apply_bit_cast(scalar result, const any_term& x);

/// It refers to a lambda that outlives it. A complex parameter or result is two terms.
struct any_lambda {
  scalar_list parameters, results;
  const void* target = nullptr;
  void (*call)(const void* target, const any_term* from, any_term* to) = nullptr;
};

}  // namespace wavefold::detail
