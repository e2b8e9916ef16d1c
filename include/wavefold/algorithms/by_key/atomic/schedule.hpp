// The atomic kernels and their launches: one kernel for the planned layout and, if asked for, one for any layout.
#pragma once

#include "wavefold/algorithms/by_key/atomic/kernel.hpp"
#include "wavefold/algorithms/by_key/kernel_set.hpp"

namespace wavefold::detail {

/// The piece with every axis reduced, the smallest step in memory first. Position = entry * `entry_step` + column.
inline iteration_space as_one_run(iteration_space piece, u64 entry_step = 0) {
  piece.accesses[piece.operand_count] = piece.offsets();
  piece.accesses[piece.operand_count].steps[0] = static_cast<i64>(entry_step);
  const strided_access& lead = piece.lead();
  if (piece.kept_rank() != 0 && (lead.steps[1] == 0 || !piece.lies_in_rows())) {
    for (u32 axis = 1; axis < piece.rank; ++axis) piece.swap(axis);
  }
  piece.reduced_rank = piece.rank;
  return piece;
}

inline void describe_loads(const iteration_space& run, access_pattern& out) {
  vector_finder(run, {.peels = run.rank == 1}).describe_operands(out);
  out.tiled = out.kept_rank == 0 && run.crosses_image();
}

class atomic_kernels final : public keyed_kernels {
 public:
  atomic_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : keyed_kernels(work, wanted, device),
        form_(kernels::form_of(work)),
        table_(*form_, 1U << work.layout.cell_bits, lowered.workgroup_size, device, work.layout.is_sparse) {
    // Slicing makes a workgroup loop several times as long.
    if (lowered.workgroup_size >= 128 && !device.cuts_long_loops && form_->has_reals()) slice_ = table_.slice(*form_);
    // The hybrid strategy allows a shuffle, which the kernel uses only to reconverge a subgroup.
    const bool has_subgroups = device.subgroup_shuffle && lowered.workgroup_size >= device.subgroup_size;
    if (wanted.strategy != strategy::shared_memory && has_subgroups && form_->has_reals())
      lowered.strategy = strategy::hybrid;
    specs_.push_back(specify(work, work.layout, device));
    if (work.general != nullptr) specs_.push_back(specify(work, work.any_layout(), device));
  }

 private:
  kernels::atomic_spec specify(const request& work, const access_pattern& layout,
                               const device_capabilities& device) const {
    kernels::atomic_spec spec{
        {lowered, device, work.op, work.operands, work.map}, rule, form_, table_, slice_, layout.kept_rank};
    spec.reduced_rank = u32{layout.kept_rank} + layout.reduced_rank;
    spec.dense_positions = layout.kept_rank == 0;
    spec.tiled = layout.tiled;

    u32 widest = 1;
    for (const kernels::operand_spec& o : work.operands)
      widest = std::max(widest, o.kind->is_stored ? bytes_of(o.type) : 1);
    const u32 items = kernels::power_within(lowered.load_bytes * lowered.loads_in_flight / widest, 1, most_items(spec));
    const u32 allowed = std::min<u32>(*std::ranges::max_element(layout.widths), spec.dense_positions ? items : 16);
    const bool any_wide =
        use_vectors(spec, layout, kernels::power_within(lowered.load_bytes / widest, 1, std::min(allowed, items)));
    spec.loads = std::min(items / spec.width, spec.tiled ? 8U : spec.reduced_rank > 1 || !any_wide ? 4U : 16U);
    return spec;
  }

  /// The most items in a batch. Each has its own branches and atomics, which cost registers and build time. Where runs
  /// of floats merge, eight items took 286 µs for 2^26 values through Vulkan on an H200, and four took 175 µs.
  u32 most_items(const kernels::atomic_spec& spec) const {
    u32 cost = !rule.has_bins() && !table_.is_cache ? 0 : 2;
    for (const kernels::total& t : form_->totals) cost += t.is_real() ? 4 * t.fragments() : table_.is_packed(t) ? 4 : 1;
    if (spec.merges_runs() && form_->has_reals()) cost = std::max(cost, 24U);
    const bool has_one_lane = lowered.workgroup_size == 1;
    return std::max((has_one_lane ? 16 : 96) / std::max(cost, 1U), 1U);
  }

  std::vector<kernels::generated_kernel> generate_own() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.size());
    for (const kernels::atomic_spec& spec : specs_) out.push_back(kernels::atomic_kernel(spec).generate());
    return out;
  }

  std::vector<reader_facts> readers() const override {
    std::vector<reader_facts> out;
    out.reserve(specs_.size());
    for (const kernels::atomic_spec& spec : specs_)
      out.push_back({spec, spec.reduced_rank - spec.column_axes, spec.column_axes, spec.tile_elements(),
                     form_->has_reals(), slice_ ? table_.slots : 0});
    return out;
  }

  u32 passes() const override { return form_->passes(); }

  u64 most_cells(u64 scratch_words) const override {
    const u64 fitting = (scratch_words - form_->totals.size()) / std::max(form_->words(), 1U);
    return table_.is_cache ? fitting : std::min<u64>(fitting, table_.slots);
  }

  ir::values read_cell(ir::buffer scratch, ir::value cell, ir::value cells) const override {
    const kernels::scratch_table table(scratch, cells);
    ir::values down_shifts;
    for (u32 i = 0; i < form_->totals.size() && table_.is_cache; ++i)
      down_shifts.push_back(table.down_shift(*form_, i));
    return form_->state(*cell.owner, table.load(cell, form_->words()), down_shifts);
  }

  u64 table_words(const table_block& block) const {
    return std::max<u64>(block.cells() * form_->words() + form_->totals.size(), 1);
  }

  /// Whether the block is small enough for one workgroup, which then clears the table too and saves a command.
  bool is_brief(const table_block& block) const {
    const u64 most = 2 * block.target.policy.tiles_for_a_launch * lowered.workgroup_size;
    return block.elements - 1 < most && block.reachable_keys() != 0 && table_words(block) <= most / 2 && !slice_;
  }

  void clear(const table_block& block) const override {
    if (!is_brief(block)) block.target.out.add_zeroing({block.target.scratch, ticket_bytes, 4 * table_words(block)});
  }

  /// Whether a kernel gives the right answer on the run, at any size.
  static bool serves(const kernels::atomic_spec& spec, const iteration_space& run) {
    access_pattern layout;
    describe_loads(run, layout);
    return (spec.width == 1 ? run.rank <= spec.reduced_rank : run.rank == spec.reduced_rank) &&
           keeps_vectors(spec, layout);
  }

  /// The most tiles for a workgroup. A driver that cuts long loops short also counts the carry and search loops.
  u64 most_tiles(const kernels::atomic_spec& spec) const {
    if (!spec.device.cuts_long_loops) return max_iterations;
    return std::max<u64>(max_iterations / (32 + u64{8} * spec.loads * spec.width * form_->totals.size()), 1);
  }

  u64 entry_step(const table_block& block) const { return specs_[0].op->indexed ? block.columns : 0; }

  static u64 tiles_of(const kernels::atomic_spec& spec, const iteration_space& run) {
    return spec.tiled ? kernels::tile_shape(spec).count(run.extents[0], run.product(1, run.rank))
                      : divide_up(run.length() + spec.width - 1, spec.tile_elements());
  }

  std::optional<axis_cut> cut_for(const table_block& block, const iteration_space& piece) const override {
    if (std::optional<axis_cut> usual = keyed_kernels::cut_for(block, piece)) return usual;
    const launch_policy& policy = block.target.policy;
    // Positions have 31 bits.
    if (const u64 parts = divide_up(piece.extents[0] * entry_step(block), u64{1} << 31); parts > 1)
      return cut_evenly(piece, 0, 1, parts, policy);
    const iteration_space run = as_one_run(piece);
    u64 groups = 0;
    for (const kernels::atomic_spec& spec : specs_)
      groups = std::max(groups, divide_up(tiles_of(spec, run), most_tiles(spec)));
    return cut_evenly(piece, divide_up(groups, policy.max_groups), policy);
  }

  bool add(const table_block& block, const iteration_space& piece) const override {
    const iteration_space run = as_one_run(piece, entry_step(block));
    const std::size_t kernel = serves(specs_[block.reader], run) ? block.reader : 1;
    if (kernel == specs_.size()) return false;
    const launch_policy& policy = block.target.policy;
    const u64 tiles = tiles_of(specs_[kernel], run), least = divide_up(tiles, most_tiles(specs_[kernel]));
    // Clearing and flushing a workgroup's table must not cost more than reading its share of the input.
    const u64 useful = std::min(tiles, divide_up(run.length(), table_.words));
    const u64 slices = slice_ ? divide_up(block.cells(), slice_->slots) : 1;
    const u64 groups = is_brief(block) ? 1 : std::max({least, slices, std::min(useful, policy.busy_groups())});
    const bool is_first = block.target.out.commands.size() == block.first_launch;
    launch_writer into = writer(kernel, run, block.target);
    const kernels::atomic_arguments<u32> arguments{
        key_arguments(block, into),
        static_cast<u32>(block.cells()),
        static_cast<u32>(block.columns),
        policy.share(tiles, groups),
        is_first ? 1U : 0U,
        static_cast<u32>(is_first && is_brief(block) ? table_words(block) : 0),
        static_cast<u32>(piece.positions().first),
        block.pass};
    into.launch(groups, arguments);
    return true;
  }

  std::shared_ptr<const kernels::atomic_form> form_;
  kernels::shared_table table_;
  std::optional<kernels::shared_table> slice_;
  std::vector<kernels::atomic_spec> specs_;
};

}  // namespace wavefold::detail
