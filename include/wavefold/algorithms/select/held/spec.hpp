// What the kernels for held rows are specialised for. Such a row is read once, and stays on the chip: in the registers
// of one lane, or in the bit planes of a team.
#pragma once

#include <optional>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/algorithms/select/ranker.hpp"
#include "wavefold/kernels/strategies.hpp"
#include "wavefold/ops/sum.hpp"
#include "wavefold/schedule/held_rows.hpp"

namespace wavefold::detail {

inline sum_reducer word_sum() { return {scalar::uint32, scalar::uint32}; }

struct held_rows_spec : kernels::kernel_spec {
  rank_rule ranks = {};
  u32 length = 0;  ///< That of a lane's row, or the most of a team's.
  u32 team = 1;    ///< If 1, `loads` counts the rows of a lane, and otherwise its vectors.
  /// Neighbouring lanes load neighbouring elements, and then hand them to the lanes whose rows they are.
  bool through_shared = false;
  u64 resident_lanes = 0;  ///< Launched on each compute unit.

  u32 lanes() const { return tuning.workgroup_size; }
  u32 tile_rows() const { return team == 1 ? lanes() * loads : lanes() / team; }
  ranker order() const { return ranker(ranks); }

  /// Of a lane's row in shared memory. It is odd, so that the rows begin in different banks.
  u32 row_pitch() const { return length | 1; }
  /// A key, and under a mask whether it counts.
  u32 element_words() const { return order().key_words() + (map && map->is_guarded ? 1 : 0); }

  /// A team's shared memory: a word for each lane's exchanges, a counter for each team, and then the planes. Those are
  /// the keys' bits, whether each counts, and whether it is a NaN's. The lists of picks later take their place.
  u32 planes_at() const { return lanes() + tile_rows(); }
  u32 plane_pitch() const { return lanes() + lanes() / 32; }
  u32 list_pitch() const { return std::min(1U << ranks.count_bits, length) * (order().key_words() + 1) | 1; }

  u32 shared_words() const {
    if (team == 1) return through_shared ? tile_rows() * row_pitch() * element_words() : 0;
    return planes_at() +
           std::max((order().key_bits() + 2) * plane_pitch(), ranks.picks ? tile_rows() * list_pitch() : 0);
  }

  /// Bounds an invocation's loop iterations for one tile.
  u64 iterations(u64 count) const {
    if (team == 1) return (count + 1) * loads;
    const u64 search = u64{order().key_bits() + 16} * (2 + static_cast<u32>(std::bit_width(team)));
    return ranks.picks ? search + 32 + (count + 2) * divide_up(count, team) : ranks.brackets * search;
  }
};

inline bool suits_held_rows(const iteration_space& space) {
  return !space.segmented && space.length() != 0 && space.outputs() != 0 && space.ranks->count != 0 &&
         can_hold_rows(*space.ranks, space.length(), space.lies_in_rows());
}

/// Whether a team's vectors of `width` may begin before its row does.
inline bool is_skewed(const iteration_space& space, const access_pattern& peeled, u32 width) {
  access_pattern whole;
  vector_finder(space, {}).describe_operands(whole);
  bool found = false;
  for (u32 i = 0; i < space.operand_count; ++i)
    found = found || whole.widths[i] < std::min<u32>(peeled.widths[i], width);
  return found;
}

/// Adds to a pattern whose vectors are described. A team's length class is 24 or 32 elements for each of its lanes.
inline void describe_held_rows(const iteration_space& space, access_pattern& out) {
  if (!suits_held_rows(space)) return;
  out.lies_in_rows = space.lies_in_rows();
  if (space.length() <= longest_register_row) {
    out.longest_row = static_cast<std::uint8_t>(space.length());
    out.widths.fill(1);
    out.fields = {};
    return;
  }
  out.most_width =
      static_cast<std::uint8_t>(out.lies_in_rows ? 16 / std::clamp(space.lead().element_bytes, 2U, 16U) : 1);
  const u64 places = space.length() + (is_skewed(space, out, out.most_width) ? out.most_width - 1U : 0);
  const u64 team = std::bit_ceil(divide_up(places, 32));
  out.length_class = {static_cast<std::uint8_t>(places <= 24 * team ? 24 : 32),
                      static_cast<std::uint8_t>(std::countr_zero(team))};
}

class held_rows_specifier {
 public:
  held_rows_specifier(const request& work, const settings& tuning, const device_capabilities& device)
      : work_(work), spec_{{tuning, device, work.op, work.operands, work.map}, work.layout.ranks} {
    spec_.kept_rank = work.layout.kept_rank;
    spec_.reduced_rank = work.layout.reduced_rank;
    spec_.resident_lanes = u64{4} * tuning.workgroup_size * tuning.groups_per_unit;
  }

  /// None if the rows are too long for the settings or the device.
  std::optional<held_rows_spec> specify() && {
    if (kernels::binding_count(work_.operands) + work_.results.size() > kernels::most_bindings(spec_.device)) return {};
    if (work_.layout.longest_row != 0) return for_lanes();
    return work_.layout.length_class[0] != 0 ? for_teams() : std::nullopt;
  }

 private:
  static constexpr u32 usual_lanes = 128;

  /// Rows of up to 16 bytes are loaded directly, since a subgroup's loads then share their cache lines.
  held_rows_spec for_lanes() {
    constexpr u32 direct_row_bytes = 16, loads_in_flight = 12;
    const u32 room = std::min(spec_.device.shared_bytes, 32768U) / 4;
    spec_.length = work_.layout.longest_row;
    u32& lanes = spec_.tuning.workgroup_size = std::min(spec_.lanes(), usual_lanes);
    // A CPU gains nothing by the exchange. A search may give a GPU either traversal.
    const bool coalesces =
        spec_.tuning.traversal == traversal::striped || (lanes >= 32 && !spec_.device.cuts_long_loops);
    spec_.through_shared =
        coalesces && work_.layout.lies_in_rows && spec_.length * work_.element_bytes > direct_row_bytes;
    while (spec_.shared_words() > room && lanes > 32) lanes /= 2;
    if (spec_.shared_words() > room) spec_.through_shared = false;
    if (!spec_.through_shared) spec_.loads = std::clamp(loads_in_flight / spec_.length, 1U, 4U);
    return spec_;
  }

  /// Where rows interleave, a workgroup takes enough of them to read whole sectors of memory.
  std::optional<held_rows_spec> for_teams() {
    constexpr u32 least_neighbours = 8;
    const access_pattern& layout = work_.layout;
    spec_.team = 1U << layout.length_class[1];
    spec_.length = layout.length_class[0] * spec_.team;
    spec_.through_shared = !layout.lies_in_rows;
    use_vectors(spec_, layout, layout.most_width);
    spec_.loads = layout.length_class[0] / spec_.width;

    spec_.device.workgroup_reduce = false;
    settings wanted = spec_.tuning;
    if (!spec_.device.subgroup_shuffle) wanted.strategy = strategy::shared_memory;
    u32 lanes = std::max(spec_.team * (spec_.through_shared ? least_neighbours : 1), usual_lanes);
    for (; lanes >= spec_.team; lanes /= 2) {
      spec_.tuning = kernels::lowered_for_scans(wanted, spec_.device, word_sum(), lanes);
      if (spec_.lanes() >= spec_.team && 4 * spec_.shared_words() <= spec_.device.shared_bytes) return spec_;
    }
    return {};
  }

  const request& work_;
  held_rows_spec spec_;
};

}  // namespace wavefold::detail
