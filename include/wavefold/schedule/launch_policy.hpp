// What decides a launch's shape but not its kernel, so that a check or a search can change it without a build.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "wavefold/kernels/geometry.hpp"

namespace wavefold::detail {

/// Bounds an invocation's loop iterations, with room below the 65535 at which lavapipe stops.
inline constexpr u64 max_iterations = 16384;

/// Scratch starts with the tickets of single launches, which are 0 before and after every call. The rest is a stack.
inline constexpr u64 ticket_bytes = 8 * backend::binding_alignment;

inline constexpr std::size_t max_commands = std::size_t{1} << 18;
inline constexpr u64 mebibyte = u64{1} << 20;

struct launch_policy {
  launch_policy(const settings& s, const device_capabilities& device)
      : compute_units(device.compute_units),
        groups_per_unit(s.groups_per_unit),
        tiles_per_lane(s.tiles_per_lane),
        traversal(s.traversal),
        max_groups(device.max_groups),
        max_binding_bytes(device.max_binding_bytes),
        max_work(device.max_work) {}

  /// The workgroups that keep the device busy.
  u64 busy_groups() const { return std::min(compute_units * groups_per_unit, max_groups); }

  /// The invocations that the device runs at once. No GPU's compute unit holds more than 2048.
  u64 resident_lanes(u64 workgroup) const { return std::min(busy_groups() * workgroup, compute_units * 2048); }

  kernels::sharing<u32> share(u64 total, u64 sharers) const {
    const auto each = static_cast<u32>(divide_up(total, sharers));
    if (traversal == traversal::contiguous) return {each, 1, each};
    return {1, static_cast<u32>(sharers), static_cast<u32>(total)};
  }

  u64 compute_units, groups_per_unit, tiles_per_lane;
  u64 tiles_for_a_launch = 16;  ///< The tiles that a lane reads in the time of one launch.
  u64 tickets = ticket_bytes / 4;
  wavefold::traversal traversal;
  u64 max_groups, max_binding_bytes;
  u64 max_work;  ///< The elements of one launch. It bounds its time, and keeps its indices within 31 bits.
};

/// Refuses a layout that cannot be cut to fit the device, or only into more than `max_commands` launches.
[[noreturn]] inline void refuse_to_cut(const launch_policy& policy) {
  fail(errc::too_large, "this layout cannot be split to fit the device's allocations, and its bindings of ",
       policy.max_binding_bytes, " bytes, in at most ", max_commands, " launches; take it in parts");
}

inline void require_few_launches(std::size_t count, const launch_policy& policy) {
  if (count > max_commands) refuse_to_cut(policy);
}

/// 1 MiB, and 1 / `divisor` of the input more, up to 16 MiB in all.
constexpr u64 scratch_for_input(u64 input_bytes, u64 divisor) {
  return mebibyte + std::min(round_down(std::bit_floor(input_bytes) / divisor, mebibyte), 15 * mebibyte);
}

/// Where a call's launches go.
struct launch_target {
  const launch_policy& policy;
  const std::shared_ptr<backend::memory>& scratch;
  /// A plan keeps to its own size of scratch, however large the memory is, so that it always adds in the same order.
  u64 scratch_bytes;
  backend::command_list& out;
};

}  // namespace wavefold::detail
