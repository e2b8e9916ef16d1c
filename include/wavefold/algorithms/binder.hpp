// Fits an input to a kernel's bindings. Equal operands merge, and the views of one buffer share a binding. If that
// leaves too many, steps copy the smallest buffers into one temporary.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/sharing.hpp"

namespace wavefold::detail {

/// Each operand keeps its alignment, and so its wide loads.
inline void copy_together(step_list& steps, std::span<const binding_group> groups) {
  u64 size = 0, at = 0;
  for (const binding_group& g : groups) size += g.bytes.aligned().size();
  const array together = steps.temporary(scalar::uint8, size);
  for (const binding_group& g : groups) {
    const u64 move = at - g.bytes.aligned().first;
    const array from{g.owner().data, scalar::uint8, {g.bytes.first, g.bytes.size(), 1}};
    steps.assign({together.data, scalar::uint8, {g.bytes.first + move, g.bytes.size(), 1}}, input_of(from));
    for (operand* o : g.members) {
      o->data = together.data;
      o->where.offset = (o->where.offset * bytes_of(o->type) + move) / bytes_of(o->type);
    }
    at += g.bytes.aligned().size();
  }
}

inline void add_bound_steps(step_list& steps, const task& what, const call& c) {
  input in = operand_merger::merged(c.in, false);
  const call bound{in, c.groups, c.outputs, c.unfinished};
  const binding_sharer sharer(in.device->capabilities());
  sharer.share(in, false);
  while (steps.excess_bindings(what, bound) != 0) {
    const std::vector<binding_group> groups = sharer.share(in, true);
    const std::vector<binding_group> chosen = sharer.to_copy(groups, steps.excess_bindings(what, bound));
    if (chosen.empty()) break;
    copy_together(steps, chosen);
  }
  steps.add_as_it_is(what, bound);
}

WAVEFOLD_ENGINE_ENTRY const algorithm& input_binder() {
  static constexpr algorithm made{{}, add_bound_steps};
  return made;
}

}  // namespace wavefold::detail
