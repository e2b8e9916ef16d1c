// Many outputs whose elements interleave. Neighbouring invocations take neighbouring vectors of outputs, so that every
// load is coalesced. With t teams in a workgroup, a team's lanes are t invocations apart.
#pragma once

#include "wavefold/algorithms/reduce/team_finisher.hpp"

namespace wavefold::detail::kernels {

/// All the elements of `width` neighbouring outputs, with vectors across them: a batch for each output.
class column_source : source {
 public:
  column_source(context& k, const team& lanes, const values& kept) : source(k, kept), team_(lanes) {}

  value tiles() const { return team_.tiles_for(counted_length(), k_.spec.loads); }
  value is_interior(value tile) const { return ((tile + 1) * k_.spec.loads << team_.lane_bits) <= k_.g.length; }

  std::vector<batch> read(value tile, bool edge) const {
    std::vector<batch> columns(k_.spec.width);
    for (u32 load = 0; load < k_.spec.loads; ++load) {
      const value row = team_.vector(tile, k_.spec.loads, load);
      const values reduced = reduced_coordinates(edge ? ir::lesser(row, k_.g.length - 1) : row);
      const auto address = [&](std::size_t i, u32 j) {
        return address_at(i, reduced) + j * k_.g.operands[i].kept_steps[0];
      };
      std::vector<values> elements = fetch(address, [&](std::size_t i) { return address(i, 0) / vector_span(i); });
      for (u32 j = 0; j < k_.spec.width; ++j) {
        columns[j].push_back(
            {std::move(elements[j]), edge ? row < k_.g.length : k_.b.truth(true), position_of(row, reduced)});
      }
    }
    for (batch& items : columns) apply_map(items);
    return columns;
  }

 private:
  team team_;
};

inline void columns_kernel(reduction_context& k) {
  const team_arguments<value> a = k.declare_arguments<team_arguments>();
  const u32 width = k.spec.width;
  const value size = k.b.word(k.group.size());
  const value teams = size >> a.lane_bits;
  const team mine{k.group.index() / teams, a.lane_bits};
  const output_accumulator accumulator(k, width);
  const team_finisher finisher(k, a);
  const value split = k.group_id() % a.splits;
  const share rounds = share_of(a.rounds, k.group_id() / a.splits, ir::divide_up(k.g.outputs / width, teams));
  ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
    const value output = (round * teams + (k.group.index() & (teams - 1))) * width;
    const values kept = k.kept_coordinates(ir::lesser(output, k.g.outputs - width));
    const column_source columns(k, mine, kept);
    finisher.finish({mine, size, teams, round, split, output, kept},
                    accumulator.over(columns, share_of(a.tiles, split, columns.tiles())));
  });
}

}  // namespace wavefold::detail::kernels
