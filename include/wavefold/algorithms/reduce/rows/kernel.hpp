// Many outputs, each from contiguous elements. A team of neighbouring invocations takes each row; its size, from one
// lane to the workgroup, is a launch argument. Rows too few to fill the device are split between workgroups.
#pragma once

#include "wavefold/algorithms/reduce/team_finisher.hpp"

namespace wavefold::detail::kernels {

/// A workgroup cut into teams. The lanes of `spacing` neighbouring teams interleave.
struct row_teams {
  row_teams(reduction_context& k, value lane_bits) : row_teams(k, lane_bits, k.b.word(0)) {}
  row_teams(reduction_context& k, value lane_bits, value spacing_bits)
      : lanes(k.b.word(1) << lane_bits),
        spacing(k.b.word(1) << spacing_bits),
        mine{k.group.index() >> spacing_bits & (lanes - 1), lane_bits},
        index(k.group.index() >> (spacing_bits + lane_bits) << spacing_bits | (k.group.index() & (spacing - 1))),
        count(k.b.word(k.group.size()) >> lane_bits) {}

  value lanes, spacing;
  team mine;
  value index, count;
};

/// A team with no row left rereads the last row and writes nothing, so that all invocations reach every barrier.
inline void rows_kernel(reduction_context& k) {
  const team_arguments<value> a = k.declare_arguments<team_arguments>();
  const row_teams teams(k, a.lane_bits);
  const output_accumulator accumulator(k, 1);
  const team_finisher finisher(k, a);
  const value split = k.group_id() % a.splits;
  const share rounds = share_of(a.rounds, k.group_id() / a.splits, ir::divide_up(k.g.outputs, teams.count));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const value output = round * teams.count + teams.index;
    const values kept = k.kept_coordinates(ir::lesser(output, k.g.outputs - 1));
    const row_source row(k, teams.mine, kept, k.b.word(0), k.g.length);
    finisher.finish({teams.mine, teams.lanes, k.b.word(1), round, split, output, kept},
                    accumulator.over(row, share_of(a.tiles, split, row.counted_tiles())));
  });
}

}  // namespace wavefold::detail::kernels
