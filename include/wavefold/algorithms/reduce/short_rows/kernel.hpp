// Many outputs, each from a row of a few vectors. One row cannot fill the memory pipeline, so a team takes several at
// once. A misaligned row would be nearly all head and tail, so only aligned rows get vector loads.
#pragma once

#include "wavefold/algorithms/reduce/rows/kernel.hpp"

namespace wavefold::detail::kernels {

inline void short_rows_kernel(reduction_context& k) {
  const team_arguments<value> a = k.declare_arguments<team_arguments>();
  const row_teams teams(k, a.lane_bits);
  const u32 in_flight = k.reduction.outputs_in_flight;
  const share rounds = share_of(a.rounds, k.group_id(), ir::divide_up(k.g.outputs, teams.count * in_flight));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const auto output = [&](u32 row) { return (round * in_flight + row) * teams.count + teams.index; };
    const auto kept = [&](u32 row) { return k.kept_coordinates(ir::lesser(output(row), k.g.outputs - 1)); };
    std::vector<row_source> rows;
    for (u32 row = 0; row < in_flight; ++row)
      rows.emplace_back(k, teams.mine, kept(row), k.b.word(0), k.g.length, false);
    const states mine = accumulate(k, *k.spec.op, in_flight, {k.b.word(0), rows[0].tiles(), k.b.word(1), true},
                                   [&](value tile, const accumulators& into) {
                                     std::vector<batch> batches;
                                     for (const row_source& row : rows) batches.push_back(row.read(tile, true)[0]);
                                     into.add(lift_all(k, batches));
                                   });
    const states totals = k.group.reduce_narrow_teams(mine, teams.lanes);
    for (u32 row = 0; row < in_flight; ++row) {
      ir::when(teams.mine.lane == 0 && output(row) < k.g.outputs,
               [&] { k.deliver(kept(row), k.b.word(0), k.op.advance(totals[row], k.origin())); });
    }
  });
}

}  // namespace wavefold::detail::kernels
