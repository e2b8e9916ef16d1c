// The one place that decides whether a device can run a strategy, and in what size of workgroup.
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

/// The settings within what their strategy allows, for a workgroup of at most `most_lanes`.
inline settings lowered_for(const settings& wanted, const device_capabilities& device, const reducer& op,
                            u32 most_lanes) {
  const bool uses_builtin = wanted.strategy == strategy::workgroup && has_workgroup_builtin(device, &op);
  const bool uses_subgroups = wanted.strategy != strategy::shared_memory && !uses_builtin;
  const bool pinned = uses_subgroups && device.pins_subgroup_size;
  u32 most = std::min(most_lanes, device.max_workgroup_size);
  if (wanted.strategy == strategy::workgroup && uses_subgroups) most = std::min(most, device.subgroup_size);
  if (pinned) most = std::min(most, std::min(most, device.max_pinned_subgroups) * device.subgroup_size);
  return within_bounds(wanted, pinned ? device.subgroup_size : 1, most);
}

/// The same for a workgroup that scans the states. Where the device cannot run the strategy, it uses shared memory.
inline settings lowered_for_scans(settings wanted, const device_capabilities& device, const reducer& op,
                                  u32 most_lanes) {
  if (!can_run(wanted.strategy, device, &op)) wanted.strategy = strategy::shared_memory;
  // These change nothing in a scan, so they are given one value.
  wanted.order = hybrid_order::subgroup_first;
  wanted.shuffle_divisor = 1;
  return lowered_for(wanted, device, op, most_lanes);
}

/// A state of more than 16 words needs too many registers for an unrolled tree or a workgroup of over 128.
constexpr bool is_large_state(u32 words) { return words > 16; }
constexpr u32 most_lanes_for_state(u32 words) { return is_large_state(words) ? 128 : 1024; }

}  // namespace wavefold::detail::kernels
