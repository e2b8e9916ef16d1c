// Which operands an input's components depend on.
#pragma once

#include <algorithm>

#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/storage.hpp"
#include "wavefold/ir/dependence.hpp"
#include "wavefold/ir/expression.hpp"

namespace wavefold::detail {

inline const ir::function* shift_in(const operand& o) { return o.moved.shift.get(); }

/// A bit for each operand that some values of a map depend on, if only through the place of a gathered one. It takes
/// operands or their specs.
template <std::ranges::random_access_range Operands>
u32 operands_behind(const Operands& operands, const ir::function& map, std::span<const ir::id> results) {
  std::vector<char> is_used = ir::parameters_behind(map, results);
  u32 found = 0;
  for (std::size_t i = operands.size(), end = is_used.size(); i-- > 0;) {
    const std::size_t first = end - operands[i].kind->parts(operands[i].type);
    for (; end > first; --end) found |= is_used[end - 1] != 0 ? 1U << i : 0;
    const ir::function* shift = shift_in(operands[i]);
    if ((found >> i & 1) == 0 || shift == nullptr) continue;
    const std::vector<char> moves = ir::parameters_behind(*shift, shift->results);
    for (std::size_t part = 0; part < moves.size(); ++part) {
      if (moves[part] != 0) is_used[first - moves.size() + part] = 1;
    }
  }
  return found;
}

/// A bit for each operand whose elements may differ along any of the axes.
inline u32 operands_varying_along(const input& in, u32 axes) {
  u32 found = 0;
  for (std::size_t i = 0; i < in.operands.size(); ++i) {
    const operand& o = in.operands[i];
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
      // An empty buffer may have any steps, and has no element to stand for a row.
      const bool is_empty = o.data && o.data->parts.empty() && !o.data->source;
      if ((axes >> axis & 1) != 0 && in.extents[axis] != 1 && (o.where.steps[axis] != 0 || is_empty)) found |= 1U << i;
    }
  }
  return found;
}

/// The same input, in which the operands that nothing depends on read nothing and take no binding. They keep their
/// places, since a gather finds its indices by those.
inline input without_unused_operands(input in) {
  const ir::function& map = *in.map->whole();
  const u32 used = operands_behind(in.operands, map, map.results);
  for (std::size_t i = 0; i < in.operands.size(); ++i) {
    operand& o = in.operands[i];
    if ((used >> i & 1) != 0) continue;
    const layout nowhere = stretch({}, in.extents);
    o = o.kind->is_image() ? operand{{o.data, o.type, nowhere}, o.kind}
                           : operand{{nullptr, o.type, nowhere}, &unused_operand};
  }
  return in;
}

}  // namespace wavefold::detail
