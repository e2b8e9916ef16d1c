// Schedules a reduction by key of any size. The results are cut into blocks that fit the table. For each block, the
// table is cleared, the input is added piece by piece in the order of its entries, and the cells are finished.
#pragma once

#include "wavefold/algorithms/by_key/key_finder.hpp"
#include "wavefold/algorithms/by_key/table.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// The axes of entries are reduced, the axes of columns are kept, and one more kept axis, the last, runs over the keys.
/// The `offsets()` access gives the key, and the `positions()` access gives the entry.
inline iteration_space keyed_space(const call& c) {
  iteration_space space = space_maker::reducing(c, c.groups.keys->source.has_value());
  space.keys = c.groups.keys.get();
  space.accesses[space.operand_count + 1].steps[space.rank] = 1;
  for (std::size_t i = 0; i < c.outputs.size(); ++i)
    space.accesses[space.first_sink() + i].steps[space.rank] = c.outputs[i].where.steps[0];
  space.extents[space.rank++] = space.keys->count;
  return space;
}

/// The results that the table holds at one time.
struct table_block {
  const keying& keys;
  u64 first_key, key_count, columns;
  const launch_target& target;
  /// Which of `readers()` to launch. Only a check asks for any but the first.
  std::size_t reader;
  u64 elements;                  ///< Of the input, for the block's columns.
  u32 pass = 0;                  ///< The current pass over the input.
  std::size_t first_launch = 0;  ///< The place in the target's commands of the first that adds to the table.

  u64 cells() const { return key_count * columns; }

  /// How many of the block's keys an element can have, given the key's type or the edges.
  u64 reachable_keys() const {
    const u64 highest = keys.rule.has_bins() ? keys.edges.where.size() - 2 : ir::highest_of(keys.rule.type);
    return first_key > highest ? 0 : std::min(key_count - 1, highest - first_key) + 1;
  }
};

class keyed_kernels : public kernel_set {
 public:
  /// What a check must know of a kernel that reads the input.
  struct reader_facts {
    const kernels::kernel_spec& spec;
    u32 entry_axes, column_axes;
    u64 tile;              ///< The elements that a workgroup takes at once.
    bool adds_exactly;     ///< The kernel's path depends on the exponents of floats.
    u64 sliced_cells = 0;  ///< If not 0, a number of cells at which widely spread exponents slice the table.
  };

  bool schedule(iteration_space space, bool finishes, const launch_target& target) const final {
    return schedule_with(0, std::move(space), finishes, target);
  }

  bool schedule_with(std::size_t reader, iteration_space space, bool finishes, const launch_target& target) const {
    if (space.outputs() == 0) return true;
    if (!finishes) space.accesses.back().record = state_words_ - 1;
    backend::command_list own;
    if (!schedule_block(reader, space, finishes, {target.policy, target.scratch, target.scratch_bytes, own}))
      return false;
    target.out.append(own);
    return true;
  }

  std::vector<kernels::generated_kernel> generate() const final {
    std::vector<kernels::generated_kernel> out = generate_own();
    for (const kernels::results_spec& spec : finishers_) {
      out.push_back(kernels::finish_kernel(spec, [&](ir::buffer scratch, ir::value cell, ir::value cells) {
                      return read_cell(scratch, cell, cells);
                    }).in_role("finish"));
    }
    return out;
  }

  void check(kernel_check& checker) const final { check_readers(checker); }
  /// Defined in `check.hpp`. A virtual function defined there would make GCC emit the whole class in every file.
  void check_readers(kernel_check& checker) const;

  const key_rule rule;

 protected:
  keyed_kernels(const request& work, const settings& wanted, const device_capabilities& device)
      : kernel_set(work.family->name, kernels::without_combining(wanted, device)),
        rule(rule_of(work)),
        state_words_(state_words(*work.op)) {
    kernels::results_spec finisher{{with_lanes(128), device, work.op, {}, {}}};
    finisher.kept_rank = work.ranks()[0] + 1;
    for (const auto fields = static_cast<u32>(work.results.size()); finisher.first_field < fields;) {
      finisher.field_count = std::min(fields - finisher.first_field, kernels::most_bindings(device) - 1);
      finishers_.push_back(finisher);
      finisher.first_field += finisher.field_count;
    }
  }

  /// Settings for a kernel whose only parameter is its workgroup size, which is at most `most`.
  settings with_lanes(u32 most) const { return {strategy::shared_memory, std::min(lowered.workgroup_size, most)}; }

  /// Enough workgroups to keep the device busy, and for no invocation to pass `max_iterations`.
  static u64 groups_for(u64 tasks, u64 lanes, u64 iterations_each, const launch_policy& policy) {
    const u64 useful = divide_up(tasks, lanes);
    const u64 least = divide_up(useful * iterations_each, max_iterations);
    return std::min(
        {useful, std::max(least, std::max<u64>(1024 / lanes / 4, 1) * policy.busy_groups()), policy.max_groups});
  }

  /// Binds the input's operands, the sinks and then the scratch.
  launch_writer writer(std::size_t kernel, const iteration_space& space, const launch_target& target,
                       std::span<const strided_access> sinks = {}, bool finishes = true) const {
    launch_writer out(built[kernel], space, sinks, target, finishes);
    out.bind_scratch();
    return out;
  }

  /// Also binds the edges, if there are any.
  static kernels::key_arguments<u32> key_arguments(const table_block& block, launch_writer& into) {
    kernels::key_arguments<u32> out{static_cast<u32>(block.first_key), static_cast<u32>(block.first_key >> 32),
                                    static_cast<u32>(block.reachable_keys())};
    if (!block.keys.rule.has_bins()) return out;
    const layout& where = block.keys.edges.where;
    strided_access edges = strided_access::of(block.keys.edges);
    edges.record = where.steps[0] * static_cast<i64>(where.size() - 1);
    if (!fits({}, edges, std::max(block.target.policy.max_binding_bytes, device_capabilities{}.max_binding_bytes)))
      fail(errc::too_large, "the ", where.size(), " edges of the bins cannot fit one binding; use wf::search_sorted");
    out.first_edge = into.bind(edges).first;
    out.edge_step = static_cast<u32>(where.steps[0]);
    out.bins = static_cast<u32>(where.size() - 1);
    out.guess = block.keys.guess;
    return out;
  }

  /// How to cut a piece that fits its bindings but is too much work for one launch. None if no cut is needed.
  virtual std::optional<axis_cut> cut_for(const table_block& block, const iteration_space& piece) const {
    const launch_policy& policy = block.target.policy;
    return cut_evenly(piece, divide_up(piece.product(0, piece.rank), policy.max_work), policy);
  }

  const u32 state_words_;

 private:
  /// Strips of columns are a multiple of this wide, to keep vectors and sectors of memory whole.
  static constexpr u64 strip_columns = 16;

  /// Every kernel except the finishers, which come last in `built`.
  virtual std::vector<kernels::generated_kernel> generate_own() const = 0;
  virtual std::vector<reader_facts> readers() const = 0;
  virtual u32 passes() const { return 1; }
  virtual u64 most_cells(u64 scratch_words) const = 0;
  virtual void clear(const table_block& block) const = 0;
  /// Adds a piece to the table, or returns false if no kernel can take it. The piece fits its bindings and has no axis
  /// of keys, and its `offsets()` access gives the column within the block.
  virtual bool add(const table_block& block, const iteration_space& piece) const = 0;
  virtual ir::values read_cell(ir::buffer scratch, ir::value cell, ir::value cells) const = 0;

  /// A check may have replaced the user's input by a plain buffer of another type, whose elements are then the keys.
  static key_rule rule_of(const request& work) {
    const key_rule given = work.layout.keys;
    return work.map || work.operands[0].type == given.type ? given : key_rule{.type = work.operands[0].type};
  }

  bool schedule_block(std::size_t reader, const iteration_space& space, bool finishes,
                      const launch_target& target) const {
    if (const u64 most = most_cells(target.scratch_bytes / 4 - kernels::table_at); space.outputs() > most) {
      const auto [axis, each] = block_cut(space, most);
      for (u64 first = 0; first < space.extents[axis]; first += each) {
        const u64 end = std::min(first + each, space.extents[axis]);
        if (!schedule_block(reader, space.cut(axis, first, end), finishes, target)) return false;
      }
      return true;
    }
    const u64 keys = space.extents[space.rank - 1];
    table_block block{*space.keys, space.offsets().first,           keys, space.outputs() / keys, target,
                      reader,      space.product(0, space.rank - 1)};
    strided_access cells;
    for (u32 axis = space.reduced_rank; axis < space.rank; ++axis)
      cells.steps[axis] = static_cast<i64>(space.product(space.reduced_rank, axis));

    clear(block);
    block.first_launch = target.out.commands.size();
    iteration_space entries = space;
    entries.accesses.resize(space.first_sink());
    entries.accesses.back() = cells;
    --entries.rank;
    const auto further_cut = [&](const iteration_space& piece) { return cut_for(block, piece); };
    const auto add_piece = [&](const iteration_space& piece) { return add(block, piece); };
    for (; block.pass < passes() && space.length() != 0 && block.reachable_keys() != 0; ++block.pass) {
      if (!for_each_piece(entries, target.policy, further_cut, add_piece)) return false;
    }
    for_each_piece(results_of(space, cells), target.policy,
                   [&](const iteration_space& piece) { finish(block, piece, finishes); });
    return true;
  }

  /// The axis to cut and the length of a block along it. Columns are cut before keys, because a block of keys reads the
  /// whole input again, and a block of columns only its own part.
  static std::pair<u32, u64> block_cut(const iteration_space& space, u64 most) {
    u32 axis = space.rank - 1;
    const u64 keys = space.extents[axis];
    const bool cuts_columns = space.outputs() / keys > strip_columns || keys == 1;
    for (axis -= cuts_columns ? 1 : 0; space.extents[axis] == 1;) --axis;
    const u64 each = most / (space.outputs() / space.extents[axis]);
    if (!cuts_columns || axis != space.reduced_rank) return {axis, std::max<u64>(each, 1)};
    return {axis, std::max(round_down(each, strip_columns), std::min(strip_columns, most))};
  }

  /// The kept axes and the sinks alone, with the cells as positions.
  static iteration_space results_of(const iteration_space& space, const strided_access& cells) {
    iteration_space out{.rank = space.kept_rank(), .accesses = {cells, {}}};
    out.accesses.insert(out.accesses.end(), space.accesses.begin() + space.first_sink(), space.accesses.end());
    std::copy_n(space.extents.begin() + space.reduced_rank, out.rank, out.extents.begin());
    for (strided_access& access : out.accesses)
      std::rotate(access.steps.begin(), access.steps.begin() + space.reduced_rank, access.steps.end());
    return out;
  }

  void finish(const table_block& block, const iteration_space& results, bool finishes) const {
    for (std::size_t i = 0; i < (finishes ? finishers_.size() : 1); ++i) {
      const kernels::results_spec& spec = finishers_[i];
      // Unfinished states are written through the first sink alone, but every sink must be bound.
      std::vector<strided_access> sinks;
      for (u32 field = 0; field < spec.field_count; ++field)
        sinks.push_back(results.accesses[results.first_sink() + (finishes ? spec.first_field + field : 0)]);
      writer(built.size() - finishers_.size() + i, results, block.target, sinks, finishes)
          .launch(groups_for(results.outputs(), spec.tuning.workgroup_size, 1, block.target.policy),
                  kernels::table_arguments<u32>{static_cast<u32>(block.cells())});
    }
  }

  std::vector<kernels::results_spec> finishers_;
};

}  // namespace wavefold::detail
