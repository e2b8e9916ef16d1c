// Small parts for kernels that work through scratch and shared memory, an invocation at a time.
#pragma once

#include "wavefold/kernels/context.hpp"

namespace wavefold::detail::kernels {

inline value lane_of(context& k) {
  return k.spec.tuning.workgroup_size == 1 ? k.b.word(0) : k.b.emit(ir::opcode::local_id, ir::type::int32);
}

inline void workgroup_barrier(context& k, bool buffers_too = false) {
  if (k.spec.tuning.workgroup_size > 1) k.b.emit(ir::opcode::barrier, ir::type::none, {}, {}, {}, buffers_too ? 1 : 0);
}

/// Gives the old word. A CPU's workgroups have one invocation, which needs no locked instruction.
inline value shared_fetch_add(const context& k, value at, value word) {
  if (k.spec.tuning.workgroup_size > 1) return shared_atomic_add(at, word);
  const value old = shared_load(at);
  shared_store(at, old + word);
  return old;
}

/// Whether `lane + further` is below a count of under 2^31. Written as that sum, each `further` of an unrolled tile
/// would be moved out of the loop over tiles, and hold a register throughout.
inline value is_below(value lane, u32 further, value count) {
  return less_signed(lane.owner->word(further), count - lane);
}

/// Shares out the tasks among all the invocations of a launch.
template <std::invocable<value> Task>
void for_each_task(context& k, value count, const Task& task) {
  const u32 lanes = k.spec.tuning.workgroup_size;
  ir::loop(k.group_id() * lanes + lane_of(k), count, k.group_count() * lanes, task);
}

}  // namespace wavefold::detail::kernels
