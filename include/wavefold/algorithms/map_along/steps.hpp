// Assigns a `map_along`: with one kernel where that is faster, and otherwise in its general form.
#pragma once

#include "wavefold/algorithms/map_along/family.hpp"
#include "wavefold/algorithms/relayout.hpp"
#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/overlap.hpp"

namespace wavefold::detail {

class fused_call {
 public:
  fused_call(const task& what, const call& c) : what_(what), device_(c.in.device->capabilities()), fused_(c, true) {
    const bool is_cpu = c.in.device->info().kind == device_kind::cpu;
    const u64 lanes = std::min({what.options.settings ? what.options.settings->workgroup_size
                                : is_cpu              ? 1
                                                      : 32,
                                device_.max_workgroup_size, 32U});
    row_program& program = fused_.program;
    program.longest_row = std::min(
        std::max<u64>(lanes, 1) * longest_for_a_lane * (program.is_one_pass() ? most_row_splits : 1), device_.max_work);
    ir::add_to_key(program.key, program.longest_row);
  }

  /// False if it adds no kernel for the call.
  bool add_to(step_list& steps) && {
    if (fused_.program.stages.empty() || overwrites_a_row_operand()) return false;
    const input in = steps.computed(std::move(fused_.in), what_.options);
    const grouping groups{.reduced_axes = in.row_axes,
                          .yields = yield::mapped,
                          .rows = std::make_shared<const row_program>(std::move(fused_.program))};
    const task whole{algorithm_of<map_along_family>(), nullptr, what_.options};
    const call c{in, groups, fused_.outputs};
    if (steps.excess_bindings(whole, c) != 0) return false;
    const iteration_space space = row_space(c);
    if (space.length() > groups.rows->longest_row || !keeps_rows_whole(space) || !is_faster(space, *groups.rows))
      return false;
    const u32 crossed = crossed_outputs(space, *groups.rows);
    if (crossed == 0) {
      steps.add(whole, c);
      return true;
    }
    if (is_masked(*in.map)) return false;

    const layout along_input = dense_in_order(in.extents, nesting_of(in));
    std::vector<array> written = fused_.outputs;
    for (std::size_t i = 0; i < written.size(); ++i) {
      if ((crossed >> i & 1) != 0)
        written[i] = {steps.temporary(written[i].type, in.extents).data, written[i].type, along_input};
    }
    if (!keeps_rows_whole(row_space({in, groups, written}))) return false;
    steps.add(whole, {in, groups, written});
    for (std::size_t i = 0; i < written.size(); ++i) {
      if ((crossed >> i & 1) != 0) steps.assign(fused_.outputs[i], input_of(written[i]));
    }
    return true;
  }

 private:
  /// That is 16 elements in each of `max_tiles_per_lane` tiles.
  static constexpr u64 longest_for_a_lane = 16384;
  /// A large GPU holds a row or a column of this length in one workgroup's registers.
  static constexpr u64 resident_row = 32768, resident_column = 1024;
  /// Up to this many elements, one launch is faster than several however poorly it fills the device.
  static constexpr u64 small_input = 65536;

  /// Lanes would race with the one that writes the row's own output.
  bool overwrites_a_row_operand() const {
    for (std::size_t i = 0; i < fused_.outputs.size(); ++i) {
      const auto overlaps = [&](const operand& o) { return may_overlap(fused_.outputs[i], o); };
      if (fused_.program.is_row_output(i) && std::ranges::any_of(fused_.in.operands, overlaps)) return true;
    }
    return false;
  }

  /// What passes a binding is cut along the axis on which it reaches furthest, which must not be that of the rows.
  bool keeps_rows_whole(const iteration_space& space) const {
    return std::ranges::all_of(space.accesses, [&](const strided_access& access) {
      if (fits(space, access, device_.max_binding_bytes)) return true;
      u64 reach = 64;
      for (u32 axis = 0; axis < space.reduced_rank; ++axis)
        reach += (space.extents[axis] - 1) * magnitude(access.steps[axis]);
      const u64 bytes = std::max(access.element_bytes, 2U);
      return access.moved == nullptr &&
             (access.parts == nullptr || (space.span_of(access).last + 1) * bytes <= access.part_bytes) &&
             reach * bytes <= std::min<u64>(device_.max_binding_bytes, u64{1} << 31) / 8;
    });
  }

  /// A bit for each output that lies across the input. It is written to a temporary, which is then turned in tiles.
  static u32 crossed_outputs(const iteration_space& space, const row_program& program) {
    if (space.product(0, space.rank) <= small_input || space.kept_rank() == 0) return 0;
    u32 found = 0;
    for (std::size_t i = 0; i < space.sinks().size(); ++i) {
      const std::array<i64, max_axes>& steps = space.sinks()[i].steps;
      const bool in_rows = magnitude(steps[0]) <= magnitude(steps[space.reduced_rank]);
      if (!program.is_row_output(i) && in_rows != space.lies_in_rows()) found |= 1U << i;
    }
    return found;
  }

  /// Whether some elements may be left unwritten.
  static bool is_masked(const ir::expression& map) {
    const ir::function& whole = *map.whole();
    const ir::instruction& guard = whole.code[whole.results.back()];
    return guard.op != ir::opcode::constant || guard.immediate == 0;
  }

  /// That of the operand which is broadcast least.
  static std::array<u64, max_rank> nesting_of(const input& in) {
    const auto repeats = [](const operand& o) {
      u64 product = o.kind->is_stored ? 1 : size_of(o.where.extents);
      for (std::size_t axis = 0; axis < o.where.steps.rank(); ++axis)
        product *= o.kind->is_stored && o.where.steps[axis] == 0 ? o.where.extents[axis] : 1;
      return product;
    };
    const layout& lead = std::ranges::min_element(in.operands, {}, repeats)->where;
    std::array<u64, max_rank> out{};
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) out[axis] = ~magnitude(lead.steps[axis]);
    return out;
  }

  /// The general form splits a few long rows between workgroups.
  bool is_faster(const iteration_space& space, const row_program& program) const {
    if (space.product(0, space.rank) <= small_input) return true;
    const bool in_rows = space.lies_in_rows();
    if (program.is_one_pass() || space.length() <= (in_rows ? resident_row : resident_column)) return true;
    return in_rows && space.outputs() >= u64{2} * device_.compute_units;
  }

  const task& what_;
  const device_capabilities& device_;
  row_fusion fused_;
};

inline void add_row_steps(step_list& steps, const task& what, const call& c) {
  if (!steps.is_host() && c.in.row_axes != 0 && size_of(c.in.extents) != 0 && fused_call(what, c).add_to(steps)) return;
  // All is reduced before anything is written, since the outputs may be the operands.
  input in = steps.computed(c.in, what.options);
  in.along = nullptr;
  if (std::ranges::all_of(c.outputs, [&](const array& output) { return output.where.extents == in.extents; }))
    return steps.add(what, {in, c.groups, c.outputs});
  const row_fusion sorted_out({in, c.groups, c.outputs}, false);
  for (const bool of_rows : {false, true}) {
    const plain_assignment part(sorted_out.in, sorted_out.program, sorted_out.outputs, in.row_axes, of_rows);
    if (!part.outputs.empty()) steps.add(what, {part.in, c.groups, part.outputs});
  }
}

}  // namespace wavefold::detail
