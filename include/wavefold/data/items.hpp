// From the parts of an input's operands to the item that an operator sees.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// There may be no map. A guarded one may make the item invalid.
inline item through_map(const ir::function* map, item i) {
  if (map == nullptr) return i;
  i.parts = i.valid.owner->call(*map, i.parts);
  if (map->is_guarded) {
    i.valid = i.valid && i.parts.back();
    i.parts.pop_back();
  }
  return i;
}

}  // namespace wavefold::detail
