// What the private-table and sorted methods share: a table in scratch that holds the operator's own states.
#pragma once

#include "wavefold/algorithms/by_key/kernel_set.hpp"
#include "wavefold/algorithms/by_key/sorted/kernel.hpp"

namespace wavefold::detail {

/// Kernel 0 of a derived class must be `clear_kernel`.
class state_table_kernels : public keyed_kernels {
 protected:
  state_table_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : keyed_kernels(work, wanted, device),
        state_spec_{with_lanes(state_words_ > 16 ? 128 : 256), device, work.op, {}, {}, true} {
    lowered.workgroup_size = std::min(lowered.workgroup_size, 256U);
    lowered.load_bytes = 16;
    lowered.loads_in_flight = std::min(lowered.loads_in_flight, 4U);
    lowered.traversal = traversal::striped;
  }

  u64 groups_for(u64 tasks, u64 iterations_each, const table_block& block) const {
    return keyed_kernels::groups_for(tasks, state_spec_.tuning.workgroup_size, iterations_each, block.target.policy);
  }

  /// Launches a kernel that reads no operand and needs no geometry.
  template <template <class> class Arguments>
  void launch_on_states(std::size_t kernel, const table_block& block, u64 groups,
                        const Arguments<u32>& arguments) const {
    writer(kernel, {.extents = {block.cells()}, .rank = 1, .accesses = {{}, {}}}, block.target)
        .launch(groups, arguments);
  }

  const kernels::kernel_spec state_spec_;  ///< For kernels that read states and no operand.

 private:
  /// The most entries of `piece` that one chunk takes, given `room` words of scratch after the table.
  virtual u64 chunk_length(const table_block& block, const iteration_space& piece, u64 room) const = 0;
  /// Scratch is unused from word `free` on.
  virtual void add_chunk(const table_block& block, iteration_space chunk, u64 free) const = 0;

  bool add(const table_block& block, const iteration_space& piece) const final {
    const u64 free = kernels::table_at + block.cells() * state_words_;
    const u64 each = chunk_length(block, piece, block.target.scratch_bytes / 4 - free);
    for (u64 first = 0; first < piece.length(); first += each)
      add_chunk(block, piece.cut(0, first, std::min(first + each, piece.length())), free);
    return true;
  }

  ir::values read_cell(ir::buffer scratch, ir::value cell, ir::value /*cells*/) const final {
    return kernels::load_state(scratch, kernels::table_at + cell * state_words_, *state_spec_.op);
  }

  void clear(const table_block& block) const final {
    launch_on_states(0, block, groups_for(block.cells(), 1, block),
                     kernels::table_arguments<u32>{static_cast<u32>(block.cells())});
  }
};

}  // namespace wavefold::detail
