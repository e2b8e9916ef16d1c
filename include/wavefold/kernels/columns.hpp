// Many outputs whose elements interleave. Neighbouring invocations take neighbouring vectors of outputs, so that every
// load is coalesced, and a team is the invocations a whole row of the workgroup apart.
#pragma once

#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

inline void columns_kernel(context& k) {
  const u32 width = k.spec.width;
  const value size = k.b.word(k.group.size());
  const value teams = size >> k.g.lane_bits;
  const team mine{k.group.index() / teams, k.g.lane_bits};
  const value split = k.group_id() % k.g.splits;
  const share rounds = share_of(k.g.rounds, k.group_id() / k.g.splits, ir::divide_up(k.g.outputs / width, teams));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const value output = (round * teams + (k.group.index() & (teams - 1))) * width;
    values kept = k.kept_coordinates(ir::lesser(output, k.g.outputs - width));
    const column_source columns(k, mine, kept);
    states totals = accumulate_from(k, width, columns, share_of(k.g.tiles, split, columns.tiles()));
    for (values& total : totals) total = k.group.reduce_teams(total, size, teams);
    ir::when(mine.lane == 0 && output < k.g.outputs, [&] {
      for (const values& total : totals) {
        k.deliver(kept, split, k.op.advance(total, k.origin()));
        kept[0] = kept[0] + 1;
      }
    });
  });
}

}  // namespace wavefold::detail::kernels
