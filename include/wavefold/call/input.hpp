// An input without its C++ types: operands of one shape, and the function that makes an element of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "wavefold/call/storage.hpp"
#include "wavefold/ir/kernel.hpp"
#include "wavefold/ops/operand.hpp"

namespace wavefold::detail {

/// A buffer's `where` locates its elements. An iota's element is its place, and a number's bits are `where.offset`.
struct operand : array {
  operand_kind kind = operand_kind::buffer;
};

struct input {
  std::shared_ptr<device_engine> device;
  shape extents;
  std::vector<operand> operands;  ///< Each stretched to `extents`.
  /// From the parts of the operands to the parts of an element. Null if they are the same.
  std::shared_ptr<const ir::function> map;
};

/// What a plan requires to stay the same from call to call.
inline void add_to_key(std::string& key, const input& in) {
  key += static_cast<char>(in.extents.rank());
  key += static_cast<char>(in.operands.size());
  for (const operand& o : in.operands)
    key += static_cast<char>(static_cast<int>(o.kind) << 4 | static_cast<int>(o.type));
  if (in.map) ir::add_to_key(key, *in.map);
}

}  // namespace wavefold::detail
