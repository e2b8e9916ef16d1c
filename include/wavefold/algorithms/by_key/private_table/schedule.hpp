// The launches of the private-table method. For each chunk of entries: fill the tables, and fold them level by level.
#pragma once

#include "wavefold/algorithms/by_key/kernel_set.hpp"
#include "wavefold/algorithms/by_key/private_table/kernel.hpp"

namespace wavefold::detail {

/// The settings size only the kernels that clear and fold. The one that reads the input always has 32 lanes.
class private_table_kernels final : public keyed_kernels {
 public:
  private_table_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : keyed_kernels(work, wanted, device),
        shape_{1U << work.layout.cell_bits, state_words_},
        of_states_{with_lanes(256), device, work.op, {}, {}, true},
        reader_{
            {strategy::shared_memory, kernels::private_table_shape::lanes}, device, work.op, work.operands, work.map} {
    lowered.workgroup_size = std::min(lowered.workgroup_size, 256U);
    lowered.load_bytes = 16;
    lowered.loads_in_flight = 1;
    lowered.traversal = traversal::striped;
  }

 private:
  enum kernel : std::size_t { clear_table, fill_tables, fold_tables };
  static constexpr u64 run = kernels::private_table_shape::run, fan_in = kernels::private_table_shape::fan_in;

  std::vector<kernels::generated_kernel> generate_own() const override {
    return {kernels::clear_kernel(of_states_).in_role("clear"),
            kernels::private_table_kernel(reader_, shape_, rule).generate(),
            kernels::table_fold_kernel(of_states_).in_role("fold")};
  }

  std::vector<reader_facts> readers() const override { return {{reader_, 1, 0, run, false}}; }
  u64 most_cells(u64 /*scratch_words*/) const override { return shape_.cells; }

  ir::values read_cell(ir::buffer scratch, ir::value cell, ir::value /*cells*/) const override {
    return kernels::load_state(scratch, kernels::table_at + cell * state_words_, *of_states_.op);
  }

  void clear(const table_block& block) const override {
    launch_on_states(clear_table, block, block.cells(), 1,
                     kernels::table_arguments<u32>{static_cast<u32>(block.cells())});
  }

  /// A chunk has as many runs as scratch has room for private tables.
  bool add(const table_block& block, const iteration_space& piece) const override {
    const u64 tables_at = kernels::table_at + block.cells() * state_words_;
    const u64 tables = (block.target.scratch_bytes / 4 - tables_at) / (block.reachable_keys() * state_words_);
    const u64 each = std::min(tables, block.target.policy.max_groups) * run;
    for (u64 first = 0; first < piece.length(); first += each)
      add_chunk(block, piece.cut(0, first, std::min(first + each, piece.length())), static_cast<u32>(tables_at));
    return true;
  }

  void add_chunk(const table_block& block, const iteration_space& chunk, u32 tables_at) const {
    const u64 origin = chunk.positions().first, tables = divide_up(chunk.length(), run);
    launch_writer filler = writer(fill_tables, chunk, block.target);
    const kernels::private_table_arguments<u32> kept{key_arguments(block, filler), tables_at, static_cast<u32>(origin),
                                                     static_cast<u32>(origin >> 32)};
    filler.launch(tables, kept);
    kernels::table_fold_arguments<u32> level{tables_at, kept.keys.count, static_cast<u32>(tables), 1};
    do {
      const u64 left = divide_up(level.tables, fan_in);
      launch_on_states(fold_tables, block, left * level.cells, 2 * fan_in, level);
      level.tables = static_cast<u32>(left);
      level.spacing *= fan_in;
    } while (level.tables > 1);
  }

  /// Launches a kernel that reads no operand and needs no geometry.
  template <template <class> class Arguments>
  void launch_on_states(kernel which, const table_block& block, u64 tasks, u64 iterations_each,
                        const Arguments<u32>& arguments) const {
    writer(which, {.extents = {block.cells()}, .rank = 1, .accesses = {{}, {}}}, block.target)
        .launch(groups_for(tasks, of_states_.tuning.workgroup_size, iterations_each, block.target.policy), arguments);
  }

  kernels::private_table_shape shape_;
  kernels::kernel_spec of_states_, reader_;
};

}  // namespace wavefold::detail
