// What a plan requires of its input to stay the same from call to call, as bytes that can be compared.
#pragma once

#include <string>

#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/ir/expression.hpp"

namespace wavefold::detail {

inline void add_to_key(std::string& key, const input& in) {
  key += static_cast<char>(in.extents.rank());
  key += static_cast<char>(in.operands.size());
  for (const operand& o : in.operands) {
    key += {o.kind->key, static_cast<char>(o.type), o.moved.shift ? 'g' : ' ', static_cast<char>(o.shares_back)};
    if (o.moved.shift) ir::add_to_key(key, *o.moved.shift);
  }
  if (in.map) ir::add_to_key(key, *in.map->whole());
}

}  // namespace wavefold::detail
