// An input without its C++ types: operands of one shape, and the function that makes an element of them.
#pragma once

#include <memory>
#include <vector>

#include "wavefold/core/layout.hpp"
#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

namespace ir {
class expression;
}
class device_engine;
class operand_kind;
struct storage;

/// A view without its C++ type.
struct array {
  std::shared_ptr<storage> data;
  scalar type = scalar::uint8;
  layout where;
};

/// `where` gives each element a place, and the kind (`data/operand_kinds.hpp`) makes an element of a place.
struct operand : array {
  const operand_kind* kind = nullptr;
};

/// The most buffers, iotas and numbers that one input may combine.
inline constexpr std::size_t max_operands = 32;

struct input {
  std::shared_ptr<device_engine> device;
  shape extents;
  std::vector<operand> operands;  ///< Each stretched to `extents`.
  /// From the parts of the operands to the parts of an element. Null if they are the same.
  std::shared_ptr<const ir::expression> map;
};

}  // namespace wavefold::detail
