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
    memo known("fused rows");
    known.add_source(given_.map.get());
    known.add(operands_varying_along(given_, in.row_axes));
    for (std::size_t i = 0; i < in.operands.size(); ++i) {
      if (makes_stages && is_stage(i)) take_stage(i, known);
      known.add(in.operands[i].kind->parts(in.operands[i].type));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].where.extents != in.extents) row_outputs_ |= 1U << i;
      outputs[i].where = stretch(outputs[i].where, in.extents);
      known.add(outputs[i].type);
    }
    known.add(row_outputs_);
    in.along = nullptr;
    const auto is_gathered = [](const operand& o) { return o.moved.shift != nullptr; };
    const std::shared_ptr<const fused> made =
        known.recall(std::ranges::any_of(in.operands, is_gathered) ? nullptr : in.device, [&] { return fuse(); });
    in.map = {made, &made->map};
    program = made->program;
  }

  input in;
  std::vector<array> outputs;  ///< All in the input's shape.
  row_program program;

 private:
  /// Larger states, and the code of more stages, would take too many registers.
  static constexpr u32 most_state_words = 16;
  static constexpr std::size_t most_stages = 8;

  struct fused {
    row_program program;
    ir::expression map;

    std::size_t size() const { return map.size(); }
  };

  std::size_t first_part_of(std::size_t index) const {
    std::size_t parts = 0;
    for (const operand& o : std::span(given_.operands).first(index)) parts += o.kind->parts(o.type);
    return parts;
  }

  /// Whether an operand is the first result of a reduction of the very rows of this input, whose own operands stand
  /// just before it, as `row_function` left them.
  bool is_stage(std::size_t index) const {
    const operand& first = given_.operands[index];
    if (!is_deferred(first) || first.data->field != 0 || stages_.size() == most_stages) return false;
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

  const job& job_of(std::size_t index) const { return *given_.operands[index].data->source; }

  void take_stage(std::size_t index, memo& known) {
    const job& work = job_of(index);
    stages_.push_back(index);
    known.add(index);
    known.add(work.in.operands.size());
    known.add(std::string_view(work.op->key));
    known.add_source(work.in.map.get());
    last_stage_operands_ = 0;
    for (std::size_t i = index; i < index + work.outputs.size(); ++i) {
      in.operands[i] = {{nullptr, in.operands[i].type, stretch({}, in.extents)}, &supplied_operand};
      last_stage_operands_ |= 1U << i;
    }
  }

  fused fuse() const {
    ir::builder b;
    ir::values parts, results;
    add_parameters(b, given_.operands, parts);
    row_program made{.stages = {}, .row_outputs = row_outputs_, .key = {}};
    for (const std::size_t index : stages_) {
      const job& work = job_of(index);
      const ir::function& map = *work.in.map->whole();
      ir::values reduced = b.call(map, std::span(parts).subspan(first_part_of(index - work.in.operands.size())));
      if (!map.is_guarded) reduced.push_back(b.truth(true));
      made.stages.push_back({work.op, static_cast<u32>(results.size()), static_cast<u32>(reduced.size() - 1)});
      made.key += text(work.op->key.size(), ':', work.op->key, reduced.size());
      made.is_indexed = made.is_indexed || work.op->indexed;
      results.insert(results.end(), reduced.begin(), reduced.end());
    }
    made.first_output_part = static_cast<u32>(results.size());
    for (const ir::value part : output_results(b, parts)) results.push_back(part);
    ir::function map = b.finish(results);
    const std::vector<ir::id> written = written_results(map, made, types_of(outputs), false);
    made.needs_final_pass =
        written.size() > 1 && (operands_behind(in.operands, map, written) & last_stage_operands_) != 0;
    made.key += {static_cast<char>(made.needs_final_pass)};
    ir::add_to_key(made.key, row_outputs_);
    return {std::move(made), ir::expression(std::move(map))};
  }

  /// The outputs' parts, whether the row counts, and whether the element does.
  ir::values output_results(ir::builder& b, const ir::values& parameters) const {
    const ir::function& map = *given_.map->whole();
    const std::size_t parts = map.results.size() - (map.is_guarded ? 1 : 0);
    ir::values all = b.call(map.is_guarded && row_outputs_ != 0 ? with_row_conditions(map) : map, parameters);
    const ir::value counts = map.is_guarded ? all[parts] : b.truth(true);
    ir::value row_counts = b.truth(true);
    for (std::size_t i = parts + 1; i < all.size(); ++i) row_counts = row_counts && all[i];
    all.resize(parts);
    all.insert(all.end(), {row_counts, counts});
    return all;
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

  const input& given_;
  std::vector<std::size_t> stages_;  ///< The first operand of each one's results.
  u32 last_stage_operands_ = 0, row_outputs_ = 0;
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
