// What a plan requires of its input to stay the same from call to call, as bytes that can be compared.
#pragma once

#include <string>

#include "wavefold/api/input.hpp"
#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail {

inline void add_to_key(std::string& key, const input& in) {
  key += static_cast<char>(in.extents.rank());
  key += static_cast<char>(in.operands.size());
  for (const operand& o : in.operands)
    key += static_cast<char>(static_cast<int>(o.kind) << 4 | static_cast<int>(o.type));
  if (in.map) ir::add_to_key(key, *in.map);
}

}  // namespace wavefold::detail
