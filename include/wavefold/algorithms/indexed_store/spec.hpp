// The input of an indexed store, which writes entry i of its input to the row of its output that index i names.
//
// Its first operands say where each element goes, and its map gives the element. So a check can choose indices that
// never collide, whatever the map. The output has the input's shape, but for the number of rows.
#pragma once

#include "wavefold/algorithms/family.hpp"
#include "wavefold/data/compose.hpp"

namespace wavefold::detail {

/// The places of those operands: an unsigned index; and three numbers, which are the index of the output's first row,
/// its number of rows, and the step between them.
struct row_choice {
  enum : std::size_t { index, first_row, rows, step, operand_count };
};

/// No other operand has this kind, so merging operands never moves these.
inline constexpr number_kind first_row_operand{'F'}, row_count_operand{'R'}, row_step_operand{'S'};

inline i64 row_step_of(const layout& output) { return output.extents[0] > 1 ? output.steps[0] : 0; }

inline void aim_at(input& in, const layout& output, u64 first_row) {
  in.operands[row_choice::first_row].where.offset = first_row;
  in.operands[row_choice::rows].where.offset = output.extents[0];
  in.operands[row_choice::step].where.offset = static_cast<u32>(row_step_of(output));
}

/// `indices` is one operand that broadcasts with the values. The result must still be aimed at its output.
inline input with_row_choice(input indices, const input& values) {
  const operand index = indices.operands[0];
  const layout same = stretch({}, indices.extents);
  indices.operands.push_back({{nullptr, index.type, same}, &first_row_operand});
  indices.operands.push_back({{nullptr, index.type, same}, &row_count_operand});
  indices.operands.push_back({{nullptr, scalar::uint32, same}, &row_step_operand});
  const std::array members{indices, values};
  composer map(members);
  return map.with({map.parts.begin() + row_choice::operand_count, map.parts.end()});
}

/// Every entry has the output's first row for its sink, whose reach covers the other rows.
inline iteration_space indexed_store_space(const call& c) {
  array first_row = c.outputs[0];
  first_row.where.steps[0] = 0;
  iteration_space space = space_maker::elementwise({c.in, c.groups, {&first_row, 1}});
  const layout& table = c.outputs[0].where;
  space.accesses.back().record = static_cast<i64>(table.extents[0] - 1) * row_step_of(table);
  return space;
}

struct indexed_store_spec : kernels::kernel_spec {
  indexed_store_spec(const request& work, const settings& wanted, const device_capabilities& target)
      : kernel_spec{kernels::without_combining(wanted, target), target, nullptr, work.operands, work.map},
        result(work.results[0]) {
    tuning.load_bytes = 4;
    loads = tuning.loads_in_flight = std::min(tuning.loads_in_flight, 4U);
    kept_rank = std::max(work.ranks()[0], 1U);
    reduced_rank = 0;
  }

  u32 tile_elements() const { return tuning.workgroup_size * loads; }

  scalar result;
};

}  // namespace wavefold::detail
