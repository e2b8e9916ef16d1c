// Turns the assignment of a `map_along` into one function and a `row_program`. The deferred reductions along its rows
// become stages, and their operands are then supplied by the kernel.
#pragma once

#include "wavefold/data/deferred.hpp"
#include "wavefold/data/dependence.hpp"
#include "wavefold/data/merge.hpp"
#include "wavefold/data/row_program.hpp"

namespace wavefold::detail {

class row_fusion {
 public:
  /// Unless it `makes_stages`, it only sorts out the outputs.
  row_fusion(const call& c, bool makes_stages) : in(c.in), outputs(c.outputs.begin(), c.outputs.end()), given_(c.in) {
    add_parameters(b_, in.operands, parts_);
    for (std::size_t i = 0; i < in.operands.size() && makes_stages; ++i) {
      if (is_stage(i)) add_stage(i);
    }
    add_outputs();
    in.map = std::make_shared<const ir::expression>(b_.finish(results_));
    in.along = nullptr;
    if (!program.stages.empty()) program.needs_final_pass = depends_on_last_stage();
    program.key += {static_cast<char>(program.needs_final_pass)};
    ir::add_to_key(program.key, program.row_outputs);
  }

  input in;
  std::vector<array> outputs;  ///< All in the input's shape.
  row_program program;

 private:
  /// Larger states, and the code of more stages, would take too many registers.
  static constexpr u32 most_state_words = 16;
  static constexpr std::size_t most_stages = 8;

  std::size_t first_part_of(std::size_t index) const {
    std::size_t parts = 0;
    for (const operand& o : std::span(given_.operands).first(index)) parts += o.kind->parts(o.type);
    return parts;
  }

  /// Whether an operand is the first result of a reduction of the very rows of this input, whose own operands stand
  /// just before it, as `row_tracer` left them.
  bool is_stage(std::size_t index) const {
    const operand& first = given_.operands[index];
    if (!is_deferred(first) || first.data->field != 0 || program.stages.size() == most_stages) return false;
    const job& work = *first.data->source;
    const std::size_t before = work.in.operands.size(), fields = work.outputs.size();
    if (!work.op || !work.groups.keeps_axes || work.groups.reduced_axes != in.row_axes ||
        work.in.extents != in.extents || before > index || index + fields > in.operands.size())
      return false;
    if (work.op->ordered || work.op->exact() != nullptr || state_words(*work.op) > most_state_words) return false;
    const auto is_same = [](const operand& a, const operand& b) {
      return are_alike(a, b) && a.moved.shift == b.moved.shift;
    };
    if (!std::ranges::equal(work.in.operands, std::span(given_.operands).subspan(index - before, before), is_same))
      return false;
    for (std::size_t i = 0; i < fields; ++i) {
      const operand& o = given_.operands[index + i];
      const array whole{o.data, o.type, stretch(work.outputs[i].where, in.extents)};
      if (!is_deferred(o) || o.data->source != first.data->source || o.data->field != i || !is_same(o, stored(whole)))
        return false;
    }
    return !moves_a_gather(index, fields);
  }

  /// Such a gather may be fetched by an earlier step, which needs the results in memory.
  bool moves_a_gather(std::size_t index, std::size_t count) const {
    for (std::size_t i = index + count; i < in.operands.size(); ++i) {
      const ir::function* shift = shift_in(given_.operands[i]);
      if (shift != nullptr && first_part_of(i) - shift->parameters.size() < first_part_of(index + count)) return true;
    }
    return false;
  }

  void add_stage(std::size_t index) {
    const job& work = *given_.operands[index].data->source;
    const ir::function& map = *work.in.map->whole();
    const std::size_t first = first_part_of(index - work.in.operands.size());
    ir::values parts = b_.call(map, std::span(parts_).subspan(first));
    if (!map.is_guarded) parts.push_back(b_.truth(true));
    program.stages.push_back({work.op, static_cast<u32>(results_.size()), static_cast<u32>(parts.size() - 1)});
    program.key += text(work.op->key.size(), ':', work.op->key, parts.size());
    program.is_indexed = program.is_indexed || work.op->indexed;
    results_.insert(results_.end(), parts.begin(), parts.end());
    last_stage_operands_ = 0;
    for (std::size_t i = index; i < index + work.outputs.size(); ++i) {
      in.operands[i] = {{nullptr, in.operands[i].type, stretch({}, in.extents)}, &supplied_operand};
      last_stage_operands_ |= 1U << i;
    }
  }

  void add_outputs() {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].where.extents == in.extents) continue;
      program.row_outputs |= 1U << i;
      outputs[i].where = stretch(outputs[i].where, in.extents);
    }
    const ir::function& map = *given_.map->whole();
    const std::size_t parts = map.results.size() - (map.is_guarded ? 1 : 0);
    const ir::values all =
        map.is_guarded && program.row_outputs != 0 ? b_.call(with_row_conditions(map), parts_) : b_.call(map, parts_);
    ir::value row_counts = b_.truth(true);
    for (std::size_t i = parts + 1; i < all.size(); ++i) row_counts = row_counts && all[i];
    program.first_output_part = static_cast<u32>(results_.size());
    results_.insert(results_.end(), all.begin(), all.begin() + static_cast<std::ptrdiff_t>(parts));
    results_.insert(results_.end(), {row_counts, map.is_guarded ? all[parts] : b_.truth(true)});
  }

  /// Appends to the map's results those conditions of its guard that are the same all along a row.
  ir::function with_row_conditions(ir::function map) const {
    const u32 varying = operands_varying_along(given_, in.row_axes);
    std::vector<char> is_condition(map.code.size());
    is_condition[map.results.back()] = 1;
    for (auto at = static_cast<ir::id>(map.code.size()); at-- > 0;) {
      const ir::instruction& i = map.code[at];
      if (is_condition[at] == 0) continue;
      if (i.op == ir::opcode::bit_and) {
        is_condition[i.operands[0]] = is_condition[i.operands[1]] = 1;
      } else if ((operands_behind(given_.operands, map, {&at, 1}) & varying) == 0) {
        map.results.push_back(at);
      }
    }
    return map;
  }

  bool depends_on_last_stage() const {
    const ir::function& map = *in.map->whole();
    const std::vector<ir::id> written = written_results(map, program, types_of(outputs), false);
    return written.size() > 1 && (operands_behind(in.operands, map, written) & last_stage_operands_) != 0;
  }

  const input& given_;
  ir::builder b_;
  ir::values parts_, results_;
  u32 last_stage_operands_ = 0;
};

/// The plain assignment of one kind of a row program's outputs, once no operand is supplied any more.
struct plain_assignment {
  plain_assignment(const input& whole, const row_program& program, std::span<const array> all, u32 axes, bool of_rows)
      : in(whole) {
    const ir::function& map = *whole.map->whole();
    in.map = std::make_shared<const ir::expression>(
        with_results(map, written_results(map, program, types_of(all), of_rows), true));
    if (of_rows) in.extents = grouping{axes, {}, true}.result_shape(in.extents);
    for (operand& o : in.operands) o.where.extents = in.extents;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (program.is_row_output(i) == of_rows) outputs.emplace_back(all[i]).where.extents = in.extents;
    }
    in = without_unused_operands(in);
  }

  input in;
  std::vector<array> outputs;
};

}  // namespace wavefold::detail
