// From an element's parts to the words that are stored for it.
#pragma once

#include <span>
#include <vector>

#include "wavefold/api/term.hpp"
#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail {

/// A half that has only been moved, or chosen beside a constant, is given back as it was loaded.
inline ir::value half_word(ir::value x) {
  const ir::instruction origin = (*x.owner)[x.id];
  const auto operand = [&](std::size_t i) { return ir::value{x.owner, origin.operands[i]}; };
  if (origin.op == ir::opcode::widen_half) return operand(0) >> 16 * origin.immediate & 0xffffU;
  if (origin.op == ir::opcode::select && operand(2).known())
    return select(operand(0), half_word(operand(1)), ir::half_bits(operand(2)));
  return ir::half_bits(x);
}

/// The words of each component. The parts have those types already, so a 16-bit float needs no rounding, and one that
/// has only been moved keeps its bits, whatever NaN it is.
inline std::vector<ir::values> stored_words(std::span<const ir::value> parts, scalar_list types) {
  std::vector<ir::values> out;
  for (const scalar type : types) {
    const ir::value x = parts[0];
    if (type == scalar::half) {
      out.push_back({half_word(x)});
    } else if (type == scalar::bfloat16) {
      out.push_back({to_bits(x) >> 16});
    } else {
      out.push_back(ir::encode(parts.first(ir::parts_of(type)), type));
    }
    parts = parts.subspan(ir::parts_of(type));
  }
  return out;
}

}  // namespace wavefold::detail
