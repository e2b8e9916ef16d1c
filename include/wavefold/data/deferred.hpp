// Operands that do not exist yet. Each stands for an output of a job, which runs as an earlier step of any call that
// reads it (`algorithms/step_list.hpp`). Until then it is sliced, broadcast and gathered from as a buffer is.
#pragma once

#include "wavefold/api/engine.hpp"
#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

inline bool is_deferred(const operand& o) { return o.data && o.data->source; }

/// An input with a component for each of the job's outputs, which have these types.
inline input deferred(job work, scalar_list types) {
  input out{work.in.device, work.groups.result_shape(work.in.extents), {}, nullptr};
  for (const scalar type : types) work.outputs.push_back({nullptr, type, layout::dense(out.extents)});
  const auto source = std::make_shared<const job>(std::move(work));
  const u64 part_bytes = round_down(out.device->capabilities().max_allocation_bytes, backend::binding_alignment);
  for (u32 field = 0; field < types.size(); ++field) {
    operand& o = out.operands.emplace_back(stored(source->outputs[field]));
    o.data = std::make_shared<storage>(storage{out.device, {}, part_bytes, 0, source, field});
  }
  return out;
}

}  // namespace wavefold::detail
