// An input without its C++ types: operands of one shape, and the function that makes an element of them.
#pragma once

#include <memory>
#include <vector>

#include "wavefold/core/layout.hpp"
#include "wavefold/core/scalar.hpp"

namespace wavefold::detail {

namespace ir {
class expression;
struct function;
}  // namespace ir
struct algorithm;
class device_engine;
class operand_kind;
struct storage;

/// A view without its C++ type.
struct array {
  std::shared_ptr<storage> data;
  scalar type = scalar::uint8;
  layout where;
};

/// How a gather moves the places of an operand's elements.
struct indirection {
  /// From the parts of as many operands as it has parameters for, just before this one, to the distance as an int32.
  /// A far gather's is an int64, and steps fetch its elements before any kernel sees it (`algorithms/binder.hpp`).
  std::shared_ptr<const ir::function> shift;
  u64 below = 0, above = 0;  ///< The furthest that it moves them, either way.
  u64 strides = 0;           ///< Every distance is a multiple of this one's lowest bit.
};

/// `where` gives each element a place, and the kind (`data/operand_kinds.hpp`) makes an element of a place.
struct operand : array {
  const operand_kind* kind = nullptr;
  indirection moved = {};        ///< Its `shift` is null unless it is gathered.
  std::uint8_t shares_back = 0;  ///< If not 0, it uses the binding of the operand that many places before it.
  u64 margin = 0;  ///< The elements past each of its own that those which share its binding read, if they move with it.
};

/// The most distinct views, iotas and numbers that one input may combine.
inline constexpr std::size_t max_operands = 32;

struct input {
  std::shared_ptr<device_engine> device;
  shape extents;
  std::vector<operand> operands;  ///< Each stretched to `extents`.
  /// From the parts of the operands to the parts of an element. Null if they are the same. It is guarded if some
  /// elements may not count.
  std::shared_ptr<const ir::expression> map;
  /// What fits the operands to a kernel's bindings (`algorithms/binder.hpp`). It is set where inputs are joined, so a
  /// file that joins none does not compile it.
  const algorithm* binder = nullptr;
  /// What assigns an input that comes from `map_along` (`algorithms/map_along/`), and a bit for each axis of its rows.
  const algorithm* along = nullptr;
  u32 row_axes = 0;
};

}  // namespace wavefold::detail
