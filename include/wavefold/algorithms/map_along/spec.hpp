// What a kernel of `map_along` is specialised for, and how that follows from a request.
#pragma once

#include "wavefold/algorithms/family.hpp"
#include "wavefold/algorithms/map_along/pattern.hpp"
#include "wavefold/data/dependence.hpp"
#include "wavefold/kernels/strategies.hpp"

namespace wavefold::detail {

/// The most workgroups that share a row.
inline constexpr u64 most_row_splits = 4096;

/// Whether an operator combines slowly or has over 4 words of state. A row then gets fewer lanes, and fewer exchanges.
inline bool is_costly(const reducer& op) { return op.combines_slowly || state_words(op) > 4 || combines_at_length(op); }

struct along_spec : kernels::kernel_spec {
  std::shared_ptr<const row_program> rows = {};
  std::vector<scalar> results = {};
  bool in_columns = false;   ///< A vector, and neighbouring lanes, take neighbouring rows.
  bool is_ragged = false;    ///< A row may begin and end inside a vector.
  bool is_resident = false;  ///< A row is one tile, which stays in registers. Otherwise each pass reads it again.
  bool is_fold = false;      ///< It finishes rows whose splits an earlier launch has left in scratch.
  /// A workgroup loads and stores its rows as one run, and exchanges the elements through shared memory.
  bool is_packed = false;
  std::array<bool, max_operands> packed_operands = {};
  u32 team = 1;  ///< The lanes that share a row.
  u64 least_length = 1, most_length = 0;

  /// Workgroups may share a row where nothing is written after its reduction but the row's own outputs.
  bool splits() const { return !is_resident && rows->is_one_pass(); }
  u32 rows_per_lane() const { return in_columns ? width : 1; }
  u32 teams() const { return tuning.workgroup_size / team; }
  u32 rows_per_group() const { return teams() * rows_per_lane(); }
  /// How far apart a team's lanes are, and the run of lanes that they lie in.
  u32 spacing() const { return in_columns ? teams() : 1; }
  u32 span() const { return team * spacing(); }
  /// The elements of a row that its team takes in one load, and in one tile.
  u32 load_length() const { return team * (in_columns ? 1 : width); }
  u32 tile_length() const { return load_length() * loads; }
};

class along_specifier {
 public:
  along_specifier(const request& work, settings wanted, device_capabilities device)
      : work_(work), device_(device), state_words_(work.rows->most_state_words()) {
    // Teams need shuffles, and the built-in would reduce only whole workgroups.
    device_.workgroup_reduce = false;
    if (!device.subgroup_shuffle) wanted.strategy = strategy::shared_memory;
    wanted.single_launch = wanted.single_launch && device.single_launch && work.rows->is_one_pass();
    wanted.load_bytes = std::min(wanted.load_bytes, row_vector_bytes);
    bounds_ = kernels::lowered_for_scans(wanted, device_, *work.rows->stages[0].op, lanes_for(state_words_));
    const std::span<const ir::id> reduced = std::span(work.map->results).first(work.rows->first_output_part);
    reduced_operands_ = operands_behind(work.operands, *work.map, reduced);
    is_costly_ = std::ranges::any_of(work.rows->stages, [](const row_program::stage& s) { return is_costly(*s.op); });
    if (!work.rows->needs_final_pass) reduced_operands_ = ~0U;
  }

  along_spec specify() const {
    const access_pattern& layout = work_.layout;
    along_spec spec = common(layout);
    spec.in_columns = !layout.lies_in_rows;
    spec.is_ragged = layout.is_ragged;
    spec.most_length = u64{layout.length_class[0]} << layout.length_class[1];
    const u64 below = spec.most_length - (u64{1} << layout.length_class[1]) + 1;
    spec.least_length = layout.is_exact ? spec.most_length : below;
    if (layout.is_packed) {
      along_spec packed = spec;
      if (shape_packed(packed)) return packed;
    }
    choose_vectors(spec);
    spec.is_ragged = spec.is_ragged && spec.width > 1;
    spec.in_columns ? shape_columns(spec) : shape_rows(spec);
    return spec;
  }

  /// For any layout, and any length that the request's input has room for.
  along_spec specify_general() const {
    along_spec spec = common(access_pattern::general(work_.general_ranks[0], work_.general_ranks[1]));
    spec.wide_sinks.resize(spec.results.size());
    spec.most_length = std::min(work_.rows->longest_row, 2 * std::bit_floor(work_.input_bytes / work_.element_bytes));
    spec.tuning.workgroup_size = std::min(bounds_.workgroup_size, 256U);
    spec.team =
        work_.layout.length_class[1] > 9 ? spec.tuning.workgroup_size : std::min(spec.tuning.workgroup_size, 32U);
    shape_passes(spec, 4);
    return spec;
  }

 private:
  /// Short rows share a workgroup of this size.
  static constexpr u32 shared_workgroup = 128;
  /// Fewer neighbours would not read whole sectors of memory.
  static constexpr u32 least_row_team = 4, least_column_spacing = 8;
  /// The map is copied for each element of a tile, up to about this many instructions in all.
  static constexpr u32 tile_instructions = 16384;

  u32 lanes_for(u32 words_each) const { return std::min(1024U, (device_.shared_bytes / 4 - 1) / words_each); }

  along_spec common(const access_pattern& layout) const {
    along_spec spec{{bounds_, device_, nullptr, work_.operands, work_.map}, work_.rows, work_.results};
    spec.kept_rank = layout.kept_rank;
    spec.reduced_rank = layout.reduced_rank;
    return spec;
  }

  bool is_in_vectors(std::size_t i) const { return work_.operands[i].kind->is_stored && work_.layout.widths[i] != 0; }

  /// What the reductions read for each element.
  u32 bytes_held() const {
    u32 bytes = 0;
    for (std::size_t i = 0; i < work_.operands.size(); ++i)
      bytes += (reduced_operands_ >> i & 1) != 0 && is_in_vectors(i) ? bytes_of(work_.operands[i].type) : 0;
    return std::max(bytes, 2U);
  }

  u32 items_for_code() const { return std::max(tile_instructions / static_cast<u32>(work_.map->code.size()), 1U); }
  /// The elements for each lane that keep the tuned number of bytes in flight. Each lane pays for a costly exchange
  /// however few it holds, so it then takes as many as it would of one 16-bit operand, if its registers allow.
  u32 usual_items() const {
    const u32 bytes = bounds_.load_bytes * bounds_.loads_in_flight;
    const u32 wanted = is_costly_ && work_.layout.lies_in_rows ? std::min(bytes / 2, 256 / bytes_held()) : 0;
    return kernels::power_within(std::max(bytes / bytes_held(), wanted), 1, std::min(items_for_code(), 64U));
  }
  /// A GPU's workgroup has about 65,536 registers, and the elements may take half of them.
  u32 most_items(u32 lanes) const {
    return std::max(usual_items(), std::min((lanes > 512 ? 32U : 64U) / static_cast<u32>(divide_up(bytes_held(), 4)),
                                            items_for_code()));
  }

  /// A vector is `load_bytes` of the widest type.
  void choose_vectors(along_spec& spec) const {
    const access_pattern& layout = work_.layout;
    u32 widest = 1, allowed = 1;
    for (std::size_t i = 0; i < spec.operands.size(); ++i) {
      if (is_in_vectors(i)) widest = std::max(widest, bytes_of(spec.operands[i].type));
      if ((reduced_operands_ >> i & 1) != 0)
        allowed = std::max<u32>(allowed, layout.shifted[i] ? max_vector : layout.widths[i]);
    }
    for (std::size_t i = 0; i < spec.results.size(); ++i) {
      if (!spec.rows->is_row_output(i)) widest = std::max(widest, bytes_of(spec.results[i]));
    }
    u32 most = std::min({allowed, u32{layout.most_width}, items_for_code()});
    if (spec.in_columns)
      most = std::min({most, 32 / state_words_, lanes_for(state_words_) / std::min(bounds_.workgroup_size, 256U)});
    if (spec.in_columns && spec.most_length <= longest_private_column)
      most = std::min(most, most_items(shared_workgroup) / static_cast<u32>(spec.most_length));
    use_vectors(spec, layout, kernels::power_within(bounds_.load_bytes / widest, 1, most), spec.results);
    for (std::size_t i = 0; i < spec.operands.size() && spec.width > 1; ++i) {
      kernels::operand_spec& o = spec.operands[i];
      if (o.mode == kernels::load_mode::gathered && layout.shifted[i] && spec.width * bytes_of(o.type) >= 4)
        o.mode = kernels::load_mode::shifted;
    }
  }

  /// Sets the smallest team up to `most_team` whose lanes have the usual loads, and whether a row then fits one tile.
  void shape_tile(along_spec& spec, u64 vectors, u32 least_team, u32 most_team, u32 most_lanes) const {
    const u64 usual = std::max(usual_items() / spec.width, 1U);
    const u64 wanted =
        std::max(std::bit_ceil(divide_up(vectors, usual)), std::min<u64>(std::bit_floor(vectors), least_team));
    spec.team = static_cast<u32>(std::min<u64>(wanted, most_team));
    const u64 loads = divide_up(vectors, spec.team);
    spec.is_resident = loads == 1 || loads * spec.width <= most_items(most_lanes);
    spec.loads = static_cast<u32>(loads);
  }

  void shape_rows(along_spec& spec) const {
    const u32 most = bounds_.workgroup_size;
    const u64 vectors = std::max<u64>(spec.most_length / spec.width, 1);
    const u32 least_team = spec.is_ragged                  ? spec.width
                           : is_costly_ && spec.width >= 4 ? (vectors > 2 ? 2 : 1)
                                                           : least_row_team;
    // A row that is read only once gains nothing from a workgroup that is large enough to hold it.
    const u32 most_team = spec.rows->is_one_pass() ? std::min(most, 256U) : most;
    shape_tile(spec, vectors, least_team, most_team, most_team);
    const u32 fewer = spec.team / 2, more_loads = static_cast<u32>(divide_up(vectors, std::max(fewer, 1U)));
    // Each lane pays for an exchange, and for a ragged row's ends, however few elements it holds.
    const bool has_spare_places =
        (is_costly_ && spec.loads * spec.width < usual_items()) || (spec.is_ragged && vectors % spec.team != 0);
    if (has_spare_places && fewer >= std::max(least_team, least_row_team) &&
        more_loads * spec.width <= most_items(fewer))
      spec.team = fewer, spec.loads = more_loads;
    if (spec.splits()) spec.team = most_team;
    spec.tuning.workgroup_size = std::max(spec.team, std::min(most, std::max(shared_workgroup, device_.subgroup_size)));
    if (!spec.is_resident) shape_passes(spec, std::max(usual_items() / spec.width, spec.splits() ? 2U : 1U));
  }

  /// False if the rows of a workgroup do not fit.
  bool shape_packed(along_spec& spec) const {
    constexpr u32 longest_share = 32;
    const u32 most = bounds_.workgroup_size;
    spec.is_packed = true;
    spec.packed_operands = work_.layout.transposed;
    spec.wide_sinks.resize(spec.results.size());
    spec.team = static_cast<u32>(std::bit_ceil(divide_up(spec.most_length, std::min(most_items(most), longest_share))));
    spec.loads = static_cast<u32>(divide_up(spec.most_length, spec.team));
    spec.is_resident = true;
    const u32 lanes = spec.tuning.workgroup_size =
        std::min(most, std::max({spec.team, shared_workgroup, device_.subgroup_size}));
    return lanes >= std::max(spec.team, 2U) && 4 * lanes * spec.loads <= device_.shared_bytes;
  }

  void shape_columns(along_spec& spec) const {
    const u32 most = kernels::power_within(lanes_for(state_words_ * spec.width), 1, bounds_.workgroup_size);
    const bool is_private = spec.most_length <= longest_private_column;
    shape_tile(spec, spec.most_length, 1, is_private ? 1 : std::max(most / least_column_spacing, 1U),
               is_private ? 1 : most);
    spec.tuning.workgroup_size =
        std::min(most, std::max({spec.team * least_column_spacing, 256U, device_.subgroup_size}));
    if (spec.is_resident) return;
    spec.tuning.workgroup_size = std::min(most, 256U);
    spec.team = std::max(spec.tuning.workgroup_size / least_column_spacing, 1U);
    shape_passes(spec, std::max(usual_items() / spec.width, 4U));
  }

  /// More loads keep a lane within `max_tiles_per_lane` where the workgroup is tiny.
  static void shape_passes(along_spec& spec, u32 loads) {
    const u64 tiles = kernels::max_tiles_per_lane * (spec.splits() ? most_row_splits : 1);
    spec.loads = static_cast<u32>(std::max<u64>(loads, divide_up(spec.most_length, tiles * spec.load_length())));
    spec.least_length = spec.is_ragged ? 2 * spec.width : 1;
  }

  const request& work_;
  device_capabilities device_;
  u32 state_words_;
  settings bounds_;
  bool is_costly_;
  u32 reduced_operands_;  ///< A bit for each that is read before the last exchange.
};

}  // namespace wavefold::detail
