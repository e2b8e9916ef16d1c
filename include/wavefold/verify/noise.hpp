// Makes a function round as badly as a device may, so that the host can show which results hang on rounding.
#pragma once

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail {

/// Variants come in pairs that err in opposite directions. The odd ones also give 0 for the subnormals, infinities and
/// NaN that the APIs leave to the driver.
struct rounding_noise {
  static constexpr u32 variants = 4;
  u32 variant;

  ir::function operator()(const ir::function& exact) const {
    ir::builder b;
    ir::values parameters, copy;
    for (const ir::type t : exact.parameters) parameters.push_back(b.parameter(t));
    for (const ir::instruction& i : exact.code) {
      const auto at = [&](ir::id operand) {
        return operand == ir::no_id ? ir::value{} : ulps_of(i.op) != 0 ? as_operand(copy[operand]) : copy[operand];
      };
      const auto [x, y, z] = i.operands;
      const ir::value same = i.op == ir::opcode::parameter ? parameters[static_cast<std::size_t>(i.immediate)]
                                                           : b.emit(i.op, i.result, at(x), at(y), at(z), i.immediate);
      const bool is_loose = ulps_of(i.op) != 0 || i.op == ir::opcode::widen_half || i.op == ir::opcode::convert;
      copy.push_back(is_float(i.result) && is_loose ? disturbed(same, i.op) : same);
    }
    ir::values results;
    for (const ir::id result : exact.results) results.push_back(copy[result]);
    return b.finish(results);
  }

 private:
  /// A few times what Vulkan allows each operation.
  static u32 ulps_of(ir::opcode op) {
    using enum ir::opcode;
    if (op == exp || op == exp2 || op == log || op == log2) return 32;
    if (op == divide || op == sqrt) return 6;
    return op == add || op == subtract || op == multiply || op == fma ? 2 : 0;
  }

  /// A float that is made from bits, as when a step unpacks a temporary, may be subnormal before any arithmetic.
  ir::value as_operand(ir::value x) const {
    return is_float(x.type()) && variant % 2 == 1 ? select(ir::exponent_of(x) != 0, x, 0) : x;
  }

  ir::value disturbed(ir::value x, ir::opcode op) const {
    const ir::value hash = (ir::to_words({&x, 1})[0] + x.id) * (variant < 2 ? 0x9e3779b1U : 0x85ebca6bU);
    const ir::value up = (hash >> 31) == variant % 2;
    const ir::value exponent = ir::exponent_of(x);
    const ir::value is_normal = exponent != 0 && ir::is_finite(x);
    ir::value moved = from_bits(select(up, to_bits(x) + ulps_of(op), to_bits(x) - ulps_of(op)));
    // Near 1, a float logarithm is promised only to an absolute error.
    if ((op == ir::opcode::log || op == ir::opcode::log2) && x.type() == ir::type::float32)
      moved = select(up, moved + 0x1p-21, moved - 0x1p-21);
    return select(is_normal, moved, variant % 2 == 0 ? x : x.owner->real(x.type(), 0));
  }
};

}  // namespace wavefold::detail
