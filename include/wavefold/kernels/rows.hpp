// Many outputs, each from elements that lie together. A team of neighbouring invocations takes each row; its size, from
// one lane to the workgroup, is a launch argument. Rows too few to fill the device are split between workgroups.
#pragma once

#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

/// A workgroup cut into teams of neighbours.
struct row_teams {
  row_teams(context& k, value lane_bits)
      : lanes(k.b.word(1) << lane_bits),
        mine{k.group.index() & (lanes - 1), lane_bits},
        index(k.group.index() >> lane_bits),
        count(k.b.word(k.group.size()) >> lane_bits) {}

  value lanes;
  team mine;
  value index, count;
};

/// A team with no row left reads the last one again and writes nothing, so that all reach every barrier.
inline void rows_kernel(context& k) {
  const row_teams teams(k, k.g.lane_bits);
  const value split = k.group_id() % k.g.splits;
  const share rounds = share_of(k.g.rounds, k.group_id() / k.g.splits, ir::divide_up(k.g.outputs, teams.count));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const value output = round * teams.count + teams.index;
    const values kept = k.kept_coordinates(ir::lesser(output, k.g.outputs - 1));
    const row_source row(k, teams.mine, kept, k.b.word(0), k.g.length);
    const values mine = accumulate_from(k, 1, row, share_of(k.g.tiles, split, row.tiles()))[0];
    const values state = k.group.reduce_teams(mine, teams.lanes, k.b.word(1));
    ir::when(teams.mine.lane == 0 && output < k.g.outputs,
             [&] { k.deliver(kept, split, k.op.advance(state, k.origin())); });
  });
}

/// The same for rows of a few vectors, several at a time.
inline void short_rows_kernel(context& k) {
  const row_teams teams(k, k.g.lane_bits);
  const u32 in_flight = k.spec.rows_in_flight;
  const share rounds = share_of(k.g.rounds, k.group_id(), ir::divide_up(k.g.outputs, teams.count * in_flight));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const auto output = [&](u32 row) { return (round * in_flight + row) * teams.count + teams.index; };
    const auto kept = [&](u32 row) { return k.kept_coordinates(ir::lesser(output(row), k.g.outputs - 1)); };
    std::vector<row_source> rows;
    for (u32 row = 0; row < in_flight; ++row) rows.emplace_back(k, teams.mine, kept(row), k.b.word(0), k.g.length);
    const states mine = accumulate(k, in_flight, {k.b.word(0), rows[0].tiles(), k.b.word(1), true},
                                   [&](value tile, const accumulators& into) {
                                     std::vector<batch> batches;
                                     for (const row_source& row : rows) batches.push_back(row.read(tile, true)[0]);
                                     into.add(lift_all(k, batches));
                                   });
    for (u32 row = 0; row < in_flight; ++row) {
      const values state = k.group.reduce_narrow_teams(mine[row], teams.lanes);
      ir::when(teams.mine.lane == 0 && output(row) < k.g.outputs,
               [&] { k.deliver(kept(row), k.b.word(0), k.op.advance(state, k.origin())); });
    }
  });
}

}  // namespace wavefold::detail::kernels
