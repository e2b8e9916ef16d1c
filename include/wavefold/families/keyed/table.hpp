// The table in scratch that a reduction by key gathers into, with a cell for each result, and the kernel that turns
// cells into results. Cell key * columns + column belongs to one element of a key's row.
#pragma once

#include <functional>

#include "wavefold/families/reduction/family.hpp"

namespace wavefold::detail::kernels {

/// The word of scratch at which the table begins.
inline constexpr u32 table_at = ticket_bytes / 4;

template <class Binding>
struct scratch_bindings {
  Binding scratch;
};

template <class Word>
struct table_arguments {
  Word cells;
};

inline ir::buffer declare_scratch(context& k, ir::access use = ir::access::write) {
  return k.declare_bindings<scratch_bindings>({use}).scratch;
}

inline value lane_of(context& k) {
  return k.spec.tuning.workgroup_size == 1 ? k.b.word(0) : k.b.emit(ir::opcode::local_id, ir::type::int32);
}

inline void workgroup_barrier(context& k) {
  if (k.spec.tuning.workgroup_size > 1) k.b.emit(ir::opcode::barrier, ir::type::none);
}

/// Gives the old word. A CPU's workgroups have one invocation, which needs no locked instruction.
inline value shared_fetch_add(const context& k, value at, value word) {
  if (k.spec.tuning.workgroup_size > 1) return shared_atomic_add(at, word);
  const value old = shared_load(at);
  shared_store(at, old + word);
  return old;
}

/// Shares out so many tasks among all the invocations of a launch.
template <std::invocable<value> Task>
void for_each_task(context& k, value count, const Task& task) {
  const u32 lanes = k.spec.tuning.workgroup_size;
  ir::loop(k.group_id() * lanes + lane_of(k), count, k.group_count() * lanes, task);
}

/// The launch's positions count cells, or in its input the columns of cells.
inline value cell_at(const context& k, const values& kept) {
  return step_along(k.g.positions.base_low + k.g.positions.first, kept, k.g.positions.kept_steps);
}

/// The state in a cell, given the number of cells.
using cell_reader = std::function<values(ir::buffer scratch, value cell, value cells)>;

inline generated_kernel finish_kernel(const reduction_spec& spec, const cell_reader& read) {
  reduction_context k(spec);
  const value cells = k.declare_arguments<table_arguments>().cells;
  const ir::buffer scratch = declare_scratch(k, ir::access::read);
  for_each_task(k, k.g.outputs, [&](value output) {
    const values kept = k.kept_coordinates(output);
    k.deliver(kept, k.b.word(0), read(scratch, cell_at(k, kept), cells));
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
