// What a plan requires of its input to stay the same from call to call, as bytes that can be compared.
#pragma once

#include <string>

#include "wavefold/data/deferred.hpp"
#include "wavefold/data/row_program.hpp"
#include "wavefold/ir/expression.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

inline void add_to_key(std::string& key, const input& in) {
  key += static_cast<char>(in.extents.rank());
  key += static_cast<char>(in.operands.size());
  for (const operand& o : in.operands) {
    key += {o.kind->key, static_cast<char>(o.type), o.moved.shift ? 'g' : ' ', static_cast<char>(o.shares_back)};
    if (o.moved.shift) ir::add_to_key(key, *o.moved.shift);
    if (!is_deferred(o) || o.data->field != 0) continue;
    // The operands of an `across` are among this input's own.
    const job& source = *o.data->source;
    key += source.op ? source.op->key : "";
    ir::add_to_key(key, source.groups.reduced_axes);
    if (source.in.map) ir::add_to_key(key, *source.in.map->whole());
  }
  if (in.map) ir::add_to_key(key, *in.map->whole());
}

/// What a kernel takes from the grouping of a `map_along` or a sort.
inline std::string key_of_program(const grouping& groups) {
  if (groups.rows) return groups.rows->key;
  return groups.order ? text(groups.order->descending, groups.order->gives_components,
                             groups.order->index_type.has_value(), groups.order->spreads_floats, groups.order->key_bits)
                      : "";
}

}  // namespace wavefold::detail
