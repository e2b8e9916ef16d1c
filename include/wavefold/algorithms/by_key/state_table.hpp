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
        bare_{with_lanes(words_of_state() > 16 ? 128 : 256), device, work.op, {}, {}, true} {
    lowered.workgroup_size = std::min(lowered.workgroup_size, 256U);
    lowered.load_bytes = 16;
    lowered.loads_in_flight = std::min(lowered.loads_in_flight, 4U);
    lowered.traversal = traversal::striped;
  }

  const kernels::kernel_spec& bare() const { return bare_; }

  u64 groups_for(u64 tasks, u64 iterations_each, const table_block& block) const {
    return keyed_kernels::groups_for(tasks, bare_.tuning.workgroup_size, iterations_each, block.target.policy);
  }

  /// Launches a kernel that reads no operand and needs no geometry.
  template <template <class> class Arguments>
  void launch_bare(std::size_t kernel, const table_block& block, u64 groups, const Arguments<u32>& arguments) const {
    writer(kernel, {.extents = {block.cells()}, .rank = 1, .accesses = {{}, {}}}, block.target)
        .launch(groups, arguments);
  }

 private:
  ir::values read_cell(ir::buffer scratch, ir::value cell, ir::value /*cells*/) const final {
    return kernels::load_state(scratch, kernels::table_at + cell * words_of_state(), *bare_.op);
  }

  void clear(const table_block& block) const final {
    launch_bare(0, block, groups_for(block.cells(), 1, block),
                kernels::table_arguments<u32>{static_cast<u32>(block.cells())});
  }

  kernels::kernel_spec bare_;
};

}  // namespace wavefold::detail
