// The launches of the private-table method. For each chunk of entries: fill the tables, and fold them level by level.
#pragma once

#include "wavefold/algorithms/by_key/private_table/kernel.hpp"
#include "wavefold/algorithms/by_key/state_table.hpp"

namespace wavefold::detail {

class private_table_kernels final : public state_table_kernels {
 public:
  static kernels::private_table_shape shape_for(const request& work) {
    return {1U << work.layout.cell_bits, state_words(*work.op)};
  }

  /// Entries must be single elements, not rows.
  static bool serves(const request& work, const settings& wanted, const device_capabilities& device) {
    return work.ranks()[0] == 0 && shape_for(work).fits(device) &&
           std::min(wanted.workgroup_size, device.max_workgroup_size) >= kernels::private_table_shape::lanes;
  }

  private_table_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : state_table_kernels(work, wanted, device),
        shape_(shape_for(work)),
        reader_{with_lanes(kernels::private_table_shape::lanes), device, work.op, work.operands, work.map} {}

 private:
  enum kernel : std::size_t { clear_table, fill_tables, fold_tables };
  static constexpr u64 run = kernels::private_table_shape::run, fan_in = kernels::private_table_shape::fan_in;

  std::vector<kernels::generated_kernel> generate_own() const override {
    return {kernels::clear_kernel(state_spec_).in_role("clear"),
            kernels::private_table_kernel(reader_, shape_, rule).generate(),
            kernels::table_fold_kernel(state_spec_).in_role("fold")};
  }

  std::vector<reader_facts> readers() const override { return {{reader_, 1, 0, run, false}}; }
  u64 most_cells(u64 /*scratch_words*/) const override { return shape_.cells; }

  u64 chunk_length(const table_block& block, const iteration_space& /*piece*/, u64 room) const override {
    return std::min(room / (block.reachable_keys() * state_words_), block.target.policy.max_groups) * run;
  }

  void add_chunk(const table_block& block, iteration_space chunk, u64 free) const override {
    const auto tables_at = static_cast<u32>(free);
    const u64 origin = chunk.positions().first, tables = divide_up(chunk.length(), run);
    launch_writer filler = writer(fill_tables, chunk, block.target);
    const kernels::private_table_arguments<u32> kept{key_arguments(block, filler), tables_at, static_cast<u32>(origin),
                                                     static_cast<u32>(origin >> 32)};
    filler.launch(tables, kept);
    kernels::table_fold_arguments<u32> level{tables_at, kept.keys.count, static_cast<u32>(tables), 1};
    do {
      const u64 left = divide_up(level.tables, fan_in);
      launch_on_states(fold_tables, block, groups_for(left * level.cells, 2 * fan_in, block), level);
      level.tables = static_cast<u32>(left);
      level.spacing *= fan_in;
    } while (level.tables > 1);
  }

  kernels::private_table_shape shape_;
  kernels::kernel_spec reader_;
};

}  // namespace wavefold::detail
