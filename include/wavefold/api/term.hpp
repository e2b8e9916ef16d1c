// A lambda's numbers, what can be done to them, and the lambda itself, all without their C++ types.
#pragma once

#include <initializer_list>
#include <span>

#include "wavefold/core/attributes.hpp"
#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

namespace ir {
class builder;
}

using scalar_list = std::span<const scalar>;

struct any_term {
  scalar type = scalar::boolean;
  ir::builder* owner = nullptr;  ///< Null for a constant.
  u64 content = 0;               ///< The instruction that gives it, or a constant's bits as `ir` holds them.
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

/// It refers to a lambda that outlives it. A complex parameter or result is two terms.
struct any_lambda {
  scalar_list parameters, results;
  const void* target = nullptr;
  void (*call)(const void* target, const any_term* from, any_term* to) = nullptr;
};

}  // namespace wavefold::detail
