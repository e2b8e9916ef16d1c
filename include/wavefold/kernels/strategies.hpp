// The one place that decides whether a device can run a strategy.
#pragma once

#include "wavefold/kernels/spec.hpp"

namespace wavefold::detail::kernels {

/// Whether a built-in can combine the operator's states, to the same bits every run. No operator stands for a sum of
/// floats.
inline bool suits_builtins(const device_capabilities& device, const reducer* op, bool takes_int64) {
  if (op == nullptr) return device.repeats_float_builtins;
  ir::builder b;
  bool fits = op->builtin != ir::builtin::none;
  for (const value field : op->identity(b)) {
    fits = fits && (field.type() != ir::type::int64 || takes_int64);
    fits = fits && (!is_float(field.type()) || device.repeats_float_builtins);
  }
  return fits;
}

inline bool has_subgroup_builtin(const device_capabilities& device, const reducer* op) {
  return device.subgroup_reduce && suits_builtins(device, op, device.int64 && device.subgroup_reduce_64);
}

inline bool has_workgroup_builtin(const device_capabilities& device, const reducer* op) {
  return device.workgroup_reduce && suits_builtins(device, op, device.int64);
}

/// With no `workgroup_size`, the size is still free to be chosen.
inline bool can_run(strategy choice, const device_capabilities& device, const reducer* op, u32 workgroup_size = 0) {
  if (choice == strategy::automatic || choice == strategy::shared_memory) return true;
  const bool subgroups = device.subgroup_shuffle || has_subgroup_builtin(device, op);
  if (choice == strategy::hybrid) return subgroups;
  // Without the built-in, the workgroup must be one subgroup.
  return has_workgroup_builtin(device, op) ||
         (subgroups && (workgroup_size == 0 || workgroup_size == device.subgroup_size));
}

}  // namespace wavefold::detail::kernels
