// An input without its C++ types: operands of one shape, and the function that makes an element of them.
#pragma once

#include <memory>
#include <vector>

#include "wavefold/api/operand.hpp"
#include "wavefold/core/layout.hpp"
#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

namespace ir {
struct function;
}
class device_engine;
struct storage;

/// A view without its C++ type.
struct array {
  std::shared_ptr<storage> data;
  scalar type = scalar::uint8;
  layout where;
};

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

}  // namespace wavefold::detail
