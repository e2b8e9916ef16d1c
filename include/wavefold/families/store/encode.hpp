// From an element's parts to the words that are stored for it.
#pragma once

#include <span>
#include <vector>

#include "wavefold/api/term.hpp"
#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail {

/// The words of each component. The parts have those types already, so a 16-bit float needs no rounding, and one that
/// has only been moved keeps its bits, whatever NaN it is.
inline std::vector<ir::values> stored_words(std::span<const ir::value> parts, scalar_list types) {
  std::vector<ir::values> out;
  for (const scalar type : types) {
    const ir::value x = parts[0];
    const ir::instruction origin = (*x.owner)[x.id];
    if (type == scalar::half && origin.op == ir::opcode::widen_half) {
      out.push_back({ir::value{x.owner, origin.operands[0]} >> 16 * origin.immediate & 0xffffU});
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
