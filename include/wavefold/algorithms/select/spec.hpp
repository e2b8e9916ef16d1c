// What the kernels of a selection are specialised for, and how that follows from a request.
//
// An element becomes an entry: its key and then its position, as words, most significant first. No two entries are
// equal, and the least entry is the best. The picks are the k best entries of a top-k or bottom-k.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "wavefold/algorithms/select/held/spec.hpp"

namespace wavefold::detail {

struct select_spec : kernels::kernel_spec {
  rank_rule ranks = {};
  bool segmented = false;
  scalar offset_type = scalar::uint32;
  u32 position_words = 1;
  u32 digit_bits = 8;       ///< The bits that one pass of the radix search decides.
  u32 staged_entries = 0;   ///< The entries that the filter pass buffers in shared memory for each bracket.
  u32 shortlist_slots = 0;  ///< The lane minima that bound a shortlist, which leaves the picks sorted. 0 if unused.
  bool skips_most = false;  ///< It takes only the few segments that are too long for a smaller workgroup.

  static constexpr u32 least_slots = 32;
  u32 shortlist_room() const { return 2 * shortlist_slots; }
  u32 shortlist_words() const { return shortlist_room() * entry_words() + 2; }

  ranker order() const { return ranker(ranks); }
  u32 lanes() const { return tuning.workgroup_size; }
  u32 bins() const { return 1U << digit_bits; }
  u32 tile_elements() const { return lanes() * loads * width; }
  u32 key_words() const { return order().key_words(); }
  u32 entry_words() const { return key_words() + position_words; }
  /// The words of an entry that decide the answer. A quantile ignores the position, since equal keys give equal values.
  u32 ranked_words() const { return order().picks ? entry_words() : key_words(); }
  /// The searches of a long row: one for the last pick, or two for each quantile's neighbouring elements.
  u32 searches() const { return order().picks ? 1 : 2U * order().brackets; }

  /// A row's head in scratch holds its number of picks.
  u32 head_words() const { return order().picks ? 1 : 0; }
  /// A record is a pick's entry, or a quantile's two keys and the row's count of elements.
  u32 record_words() const { return order().picks ? entry_words() : 2 * key_words() + 2; }

  /// The most digit passes that a search takes.
  u32 passes(u32 position_bits) const {
    const auto digits_in = [&](u32 bits) {
      return static_cast<u32>(bits / 32 * divide_up(32, digit_bits) + divide_up(bits % 32, digit_bits));
    };
    return digits_in(order().key_bits()) + digits_in(position_bits);
  }
};

/// The kernels put up to this many picks in order, by counting, in quadratic time. They leave more in any order.
inline constexpr u32 most_ordered_picks = 255;
/// The most picks of one row that scratch holds.
inline constexpr u64 most_picks = (u64{1} << 21) - 1;

inline bool suits_a_shortlist(const rank_rule& order) {
  return order.picks && order.count_bits <= std::bit_width(most_ordered_picks);
}

/// One workgroup takes a row if each lane gets at most this many elements, since sharing a row takes 9 to 20 launches.
/// The limit is higher with a shortlist, which reads the row only twice, unless it must load single elements.
inline u32 most_for_a_lane(const rank_rule& order, bool has_vectors = true) {
  if (!has_vectors) return 16;
  return suits_a_shortlist(order) ? 256 : 64U / order.brackets;
}

/// Where the axis of the ranks lies in a selection's results, if they have one.
inline std::size_t axis_of_ranks(const call& c) {
  const grouping& groups = c.groups;
  std::size_t ranked = groups.offsets || groups.keys ? 1 : 0;
  for (std::size_t axis = 0; axis < groups.last_reduced(c.in.extents); ++axis)
    ranked += !groups.reduces(axis) || groups.keeps_axes ? 1 : 0;
  return ranked;
}

/// The sinks omit the axis of the ranks, and keep its step in their `record`. Positions number the elements in the
/// order of the walk, which for a quantile is the order in memory.
inline iteration_space selection_space(const call& c) {
  const grouping& groups = c.groups;
  const bool is_kept = groups.keeps_axes && groups.last_reduced(c.in.extents) < c.in.extents.rank();
  const std::size_t ranked = axis_of_ranks(c);

  std::vector<array> rows(c.outputs.begin(), c.outputs.end());
  for (array& output : rows) {
    const layout all = std::exchange(output.where, {output.where.offset, {}, {}});
    for (std::size_t axis = 0; axis < all.extents.rank(); ++axis) {
      if (axis == ranked && groups.ranks->has_axis && !is_kept) continue;
      output.where.extents.push_back(all.extents[axis]);
      output.where.steps.push_back(all.steps[axis]);
    }
  }
  iteration_space space = space_maker::reducing({c.in, groups, rows}, groups.ranks->rule.picks);
  space.ranks = groups.ranks.get();
  for (u32 axis = 0; axis < space.reduced_rank; ++axis)
    space.accesses[space.operand_count].steps[axis] = static_cast<i64>(space.product(0, axis));
  for (std::size_t i = 0; i < rows.size() && groups.ranks->has_axis; ++i)
    space.accesses[space.first_sink() + i].record = c.outputs[i].where.steps[ranked];
  return space;
}

inline constexpr u32 most_entry_bits = 19;

/// Sets `entry_bits` to log2 of the mean row length, clamped to the range in which the length changes the kernels.
inline access_pattern selection_pattern(const iteration_space& space) {
  access_pattern out = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
  vector_finder(space, {.peels = space.reduced_rank == 1}).describe_operands(out);
  const u64 usual = space.length() / (space.segmented ? std::max<u64>(space.extents[space.rank - 1], 1) : 1);
  out.entry_bits =
      static_cast<std::uint8_t>(std::countr_zero(std::bit_ceil(std::clamp<u64>(usual, 128, 1U << most_entry_bits))));
  out.segmented = space.segmented;
  out.ranks = space.ranks->rule;
  describe_held_rows(space, out);
  return out;
}

/// The scratch that is set aside for segments' slots, each of which has 256 bins for each search.
inline u64 slot_scratch_bytes(const rank_rule& order) {
  const u64 slot_bytes = 256 + (order.picks ? 1U : 2U * order.brackets) * 2112;
  return order.slot_bits == 0 ? 0 : std::min(round_up(slot_bytes << order.slot_bits, mebibyte), 64 * mebibyte);
}

/// 1 MiB + min(input, 12 MiB) + min(3% of the input, 80 MiB) + min(32 k bytes, 32 MiB), for k picks rounded up to a
/// power of two. Slots take the place of part of the 3%, so it stays below the 128 MiB that any device can bind.
inline u64 selection_scratch_bytes(const request& work) {
  const u64 picks = u64{1} << std::min<u32>(work.layout.ranks.count_bits, 32);
  const u64 for_slots = slot_scratch_bytes(work.layout.ranks);
  const u64 for_input =
      std::min(work.input_bytes, 12 * mebibyte) + std::min(work.input_bytes / 34, 80 * mebibyte - for_slots);
  const u64 for_picks = std::min(32 * picks, 16 * (most_picks + 1));
  return mebibyte + round_down(for_input + for_picks, mebibyte) + for_slots;
}

/// A plan's kernels. Those that its layout does not need are absent.
struct select_specs {
  struct readers {
    std::optional<select_spec> whole_rows, filter;
  };
  std::optional<held_rows_spec> held_rows;  ///< If it has only this, it has no `results` either.
  readers preferred, general;
  std::optional<select_spec> passes, control, long_segments;
  select_spec results;
  settings lowered;  ///< Before any workgroup is widened, so that halving this workgroup size shrinks every kernel.

  bool searches() const { return preferred.whole_rows || preferred.filter; }

  /// In the order in which they are built. That of `held_rows` comes last.
  std::vector<const select_spec*> all() const {
    std::vector<const select_spec*> out;
    for (const auto* spec : {&preferred.whole_rows, &preferred.filter, &general.whole_rows, &general.filter, &passes,
                             &control, &long_segments}) {
      if (*spec) out.push_back(&**spec);
    }
    out.push_back(&results);
    return out;
  }
};

class select_specifier {
 public:
  select_specifier(const request& work, const settings& wanted, const device_capabilities& device)
      : work_(work), segmented_(work.layout.segmented), shared_words_(std::min(device.shared_bytes, 32768U) / 4) {
    device_ = device;
    // The kernels both add counts and compare keys, and must use one strategy for both.
    device_.workgroup_reduce = kernels::has_workgroup_builtin(device, work.op.get());
    tuning_ = kernels::lowered_for_scans(wanted, device_, *work.op, most_lanes());
    tuning_.single_launch = false;
  }

  select_specs specify(bool rows_are_short) const {
    const bool is_general = work_.general != nullptr;
    const access_pattern any = work_.any_layout();
    select_specs out{
        held_rows_specifier(work_, tuning_, device_).specify(), {}, {}, {}, {}, {}, without_input(any), tuning_};
    if (out.held_rows && !is_general) {
      out.lowered = out.held_rows->tuning;
      return out;
    }
    const bool fits_one =
        !segmented_ && usual_length() <= widened().workgroup_size * most_for_a_lane(order(), has_vectors());
    const bool is_shared = !rows_are_short && !fits_one;
    const settings whole = !rows_are_short && fits_one ? widened() : tuning_;
    if (!is_shared || segmented_) out.preferred.whole_rows = for_whole_rows(work_.layout, whole);
    if (rows_are_short) out.lowered = out.preferred.whole_rows->tuning;
    if (is_shared) out.preferred.filter = for_long_rows(work_.layout);
    if (is_general) out.general = {for_whole_rows(any, whole), for_long_rows(any)};
    if (is_general || is_shared) {
      out.passes = for_long_rows(any);
      out.control = without_input(any);
      if (widened().workgroup_size <= out.control->bins() / 2) out.control->tuning = widened();
    }
    if (is_shared && device_.cuts_long_loops && order().slot_bits >= 10) out.long_segments = for_long_segments(any);
    return out;
  }

 private:
  /// The filter pass marks a lane's elements in 16 bits, and more loads in flight would only lengthen the code.
  static constexpr u32 most_items = 16;
  static constexpr u32 most_staged_entries = 2048;

  const rank_rule& order() const { return work_.layout.ranks; }
  u32 usual_length() const { return 1U << work_.layout.entry_bits; }
  u32 most_lanes() const { return std::min(shared_words_ / 8, 1024U); }

  bool has_vectors() const { return std::ranges::count(work_.layout.widths, 1) == 0; }

  /// Quadruples a workgroup of 128 lanes or more, for launches in which it has a compute unit to itself.
  settings widened() const {
    settings wide = tuning_;
    wide.workgroup_size *= tuning_.workgroup_size >= 128 ? 4 : 1;
    return kernels::lowered_for_scans(wide, device_, *work_.op, most_lanes());
  }

  /// The workgroup is sized for 32 elements and 8 bins a lane: the top 8 of rows of 256 is bound by instructions, and
  /// twice the lanes took 40% longer. A shortlist needs two lanes for each pick.
  select_spec for_whole_rows(const access_pattern& layout, settings tuning) const {
    const u32 usual = usual_length();
    const u32 slots = suits_a_shortlist(order()) ? std::max(2U << order().count_bits, select_spec::least_slots) : 0;
    const u32 wanted = std::max({usual / 32, device_.subgroup_size, 32U, slots <= usual / 4 ? slots : 0});
    const u32 lanes = tuning.workgroup_size = std::min(tuning.workgroup_size, wanted);
    select_spec spec = reading(layout, tuning, std::max(8 * lanes, 256U), usual / lanes);
    spec.shortlist_slots = slots;
    if (slots > lanes || spec.shortlist_words() > shared_words_) spec.shortlist_slots = 0;
    return spec;
  }

  /// Where a driver cuts long loops, slots need workgroups for the worst case, in which every segment spans the input.
  /// With many segments it is far cheaper to give each long one a workgroup whose tiles make that few iterations.
  select_spec for_long_segments(const access_pattern& layout) const {
    const u64 lanes = work_.input_bytes / work_.element_bytes * order().brackets * ranker(order()).key_words() / 16384;
    settings wide = tuning_;
    wide.workgroup_size =
        static_cast<u32>(std::bit_floor(std::clamp<u64>(lanes, tuning_.workgroup_size, 16 * tuning_.workgroup_size)));
    select_spec spec = reading(layout, kernels::lowered_for_scans(wide, device_, *work_.op, most_lanes()), 2048, 1);
    spec.loads = most_items;
    spec.skips_most = true;
    return spec;
  }

  /// Each search keeps its bins in scratch, so segments that may need very many searches get fewer bins.
  select_spec for_long_rows(const access_pattern& layout) const {
    constexpr u32 long_segment = 1 << 17;
    const bool may_be_many = segmented_ && (order().slot_bits != 0 || usual_length() < long_segment);
    select_spec spec = reading(layout, tuning_, may_be_many ? 256 : 2048, most_items);
    const u32 spare_words = shared_words_ - 32;
    spec.staged_entries = std::min(spare_words / (spec.order().brackets * spec.ranked_words()), most_staged_entries);
    return spec;
  }

  select_spec without_input(const access_pattern& layout) const {
    select_spec spec = for_long_rows(layout);
    spec.operands = {};
    spec.map = nullptr;
    return spec;
  }

  select_spec reading(const access_pattern& layout, const settings& tuning, u32 bins, u32 items) const {
    select_spec spec{{tuning, device_, work_.op, work_.operands, work_.map}, order(), segmented_, work_.offset_type};
    spec.kept_rank = layout.kept_rank;
    spec.reduced_rank = layout.reduced_rank;
    spec.position_words = work_.input_bytes / work_.element_bytes >> 32 != 0 ? 2 : 1;
    const u32 most_bins = std::min({2048U, shared_words_ / 2, device_.cuts_long_loops ? 64 * spec.lanes() : ~0U});
    spec.digit_bits = static_cast<u32>(std::countr_zero(kernels::power_within(bins, spec.lanes(), most_bins)));

    items = kernels::power_within(tuning.load_bytes * tuning.loads_in_flight / work_.element_bytes, 1,
                                  std::min(items, most_items));
    use_vectors(spec, layout, kernels::power_within(tuning.load_bytes / work_.element_bytes, 1, items));
    spec.loads = std::min(items / spec.width, 4U);
    return spec;
  }

  const request& work_;
  const bool segmented_;
  const u32 shared_words_;
  device_capabilities device_;
  settings tuning_;
};

}  // namespace wavefold::detail
