// The one place that decides whether a device can run a strategy.
#pragma once

#include "wavefold/kernels/spec.hpp"

namespace wavefold::detail::kernels {

/// Whether the device's built-in subgroup reduction can combine the operator's states.
inline bool has_subgroup_builtin(const device_capabilities& device, const reducer& op) {
  ir::builder b;
  bool fits = device.subgroup_reduce && op.builtin != ir::builtin::none;
  for (const value field : op.identity(b)) {
    fits = fits && (field.type() != ir::type::int64 || (device.int64 && device.subgroup_reduce_64));
  }
  return fits;
}

inline bool has_workgroup_builtin(const device_capabilities& device, const reducer& op) {
  ir::builder b;
  bool fits = device.workgroup_reduce && op.builtin != ir::builtin::none;
  for (const value field : op.identity(b)) fits = fits && (field.type() != ir::type::int64 || device.int64);
  return fits;
}

/// With no operator it answers for a sum of floats. With no `workgroup_size`, the size is still free to be chosen.
inline bool can_run(strategy choice, const device_capabilities& device, const reducer* op, u32 workgroup_size = 0) {
  if (choice == strategy::automatic || choice == strategy::shared_memory) return true;
  const bool subgroups =
      device.subgroup_shuffle || (op != nullptr ? has_subgroup_builtin(device, *op) : device.subgroup_reduce);
  if (choice == strategy::hybrid) return subgroups;
  // Without the built-in, the workgroup must be one subgroup.
  return (op != nullptr ? has_workgroup_builtin(device, *op) : device.workgroup_reduce) ||
         (subgroups && (workgroup_size == 0 || workgroup_size == device.subgroup_size));
}

}  // namespace wavefold::detail::kernels
