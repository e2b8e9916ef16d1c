// How a selection uses scratch and workgroups: the rows in a batch, the size of a sample, and the
// tasks of a long row. All are launch arguments, and none changes an answer.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "wavefold/algorithms/select/context.hpp"
#include "wavefold/algorithms/select/sampling.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

/// Thresholds that the check lowers, so that a small input takes every code path.
struct select_bounds {
  /// Up to this length, one workgroup for each row is fastest, however few the rows.
  u64 short_row = 16384;
  u64 one_group_row = ~u64{0};     ///< A longer row is shared, however large workgroups are.
  u64 one_group_search = 1 << 22;  ///< The longest row that one workgroup may search if the bracket misses.
  u64 list_words = ~u64{0};
  u64 short_segment =
      ~u64{0};  ///< A longer one is left to the kernel for long segments, if that is used. 0 turns it off.
};

/// 512 rows fill a GPU by themselves, and up to 8 × `short_row` elements a row stays cached between digit passes.
inline bool are_short(const iteration_space& space, const select_bounds& bounds = {}) {
  return space.length() <= bounds.short_row ||
         (!space.segmented && space.outputs() >= 512 && space.length() <= 8 * bounds.short_row);
}

class select_shape {
 public:
  /// `whole_rows` is null if the plan lacks that kernel. `has_slots` says whether it has the kernels for long rows.
  /// `long_segments` takes the place of those if it is not null, and can take the longest segment.
  select_shape(const select_spec& any, const select_spec* whole_rows, bool has_slots, const select_spec* long_segments,
               const iteration_space& space, const launch_target& target, const select_bounds& bounds)
      : position_bits(static_cast<u32>(std::bit_width(std::max<u64>(space.length(), 1) - 1))),
        any_(any),
        whole_rows_(whole_rows),
        policy_(target.policy),
        bounds_(bounds),
        ranks_(*space.ranks),
        length_(space.length()),
        words_(target.scratch_bytes / 4 - kernels::select_header_words),
        slot_words_(kernels::slot_layout::words(any)) {
    records = std::min<u64>(ranks_.count, any.order().picks ? std::max<u64>(length_, 1) : rank_rule::most_brackets);
    row_words_ = any.head_words() + records * any.record_words();
    longest_whole = whole_rows == nullptr ? 0 : longest_for_one_workgroup(*whole_rows);
    is_long = whole_rows == nullptr || length_ > longest_whole || !(are_short(space, bounds) || fits_one_workgroup());
    has_long_segments = long_segments != nullptr && length_ <= longest_for_one_workgroup(*long_segments);
    if (has_long_segments) is_long = false;
    batch = long_batch = std::max<u64>(words_ / row_words_, 1);
    if (has_slots) space.segmented ? share_among_segments() : share_among_rows();
    if (is_long && (!space.segmented || length_ > longest_whole)) batch = long_batch;
    if (whole_rows != nullptr) batch = std::min(batch, rows_for_each_group(*whole_rows) * policy_.max_groups);
    if (has_long_segments) batch = std::min(batch, rows_for_each_group(*long_segments) * policy_.max_groups);
    if (space.segmented && is_long)
      longest_whole = std::min(longest_whole, std::max(bounds.short_row, length_ / slots_));
  }

  /// Lays out scratch for a batch.
  kernels::select_arguments<u32> arguments_for(u64 rows, bool has_long_rows) const {
    kernels::select_arguments<u32> a{};
    a.length_low = static_cast<u32>(length_);
    a.length_high = static_cast<u32>(length_ >> 32);
    a.position_bits = position_bits;
    a.longest_whole = has_long_rows ? static_cast<u32>(longest_whole) : ~0U;
    a.most_length =
        has_long_segments && !has_long_rows ? static_cast<u32>(std::min(longest_whole, bounds_.short_segment)) : ~0U;
    a.heads_at = kernels::select_header_words;
    a.records_at = a.heads_at + static_cast<u32>(rows * any_.head_words());
    if (!has_long_rows) return a;
    a.slots = static_cast<u32>(any_.segmented ? std::min(rows, slots_) : rows);
    a.slot_words = static_cast<u32>(slot_words_);
    a.slots_at = a.heads_at + static_cast<u32>(rows * row_words_);
    a.lists_at = a.slots_at + a.slots * a.slot_words;
    const u64 spare = words_ + a.heads_at - a.lists_at;
    a.list_words = static_cast<u32>(
        std::min(any_.segmented ? spare : std::min(spare / rows, 2 * list_words(samples_)), bounds_.list_words));
    a.samples = static_cast<u32>(samples_);
    a.part_bits = part_bits_;
    return a;
  }

  u64 groups_for_whole_rows(const select_spec& spec, u64 rows) const {
    // The settings count workgroups of their own size.
    const u64 busy = policy_.busy_groups() * any_.lanes() / spec.lanes();
    return std::min({rows, std::max(busy, divide_up(rows, rows_for_each_group(spec.skips_most ? spec : *whole_rows_))),
                     policy_.max_groups});
  }

  /// The tasks for each of `rows` long rows. The filter gets enough that a task's entries mostly fit shared memory.
  u64 parts_for(const select_spec& spec, u64 rows, u64 length, bool filters) const {
    const u64 tiles = divide_up(length, spec.tile_elements()) + 1;
    u64 parts = std::min(divide_up(policy_.busy_groups(), rows), divide_up(tiles, policy_.tiles_per_lane));
    // A list of picks is short, so most tasks of the other passes would find nothing to do.
    if (!filters && any_.order().picks && any_.lanes() >= 128) parts = divide_up(parts, 4);
    if (filters)
      parts =
          std::max(parts, 2 * listed(samples_) / std::max<u64>(spec.staged_entries, 1) / divide_up(length_, length));
    // The launch for one piece of a row also reads the whole row's lists and sample.
    const u64 most_read = std::max(tiles, filters ? 0 : std::min(length_, words_) / spec.lanes());
    return std::max(std::min(parts, tiles), divide_up(most_read, most_tiles_in_task));
  }

  /// The workgroups for a launch of at most `tasks` tasks of at most `tiles` tiles each.
  u64 groups_for_tasks(u64 tasks, u64 tiles) const {
    const u64 needed = any_.device.cuts_long_loops ? divide_up(tasks, tasks_for_each_group(tiles)) : 1;
    return std::min({tasks, std::max(policy_.busy_groups(), needed), policy_.max_groups});
  }
  /// Whether one workgroup finds every digit of the last pick, in one launch instead of about a dozen.
  bool searches_in_one_group() const {
    return any_.order().picks && !any_.segmented && !any_.device.cuts_long_loops &&
           length_ <= std::min(bounds_.one_group_search, policy_.max_work / 8) &&
           listed(samples_) <= one_group_entries * any_.lanes();
  }
  u64 segment_parts() const { return divide_up(length_, u64{1} << part_bits_); }

  const u32 position_bits;
  u64 records;        ///< The records that a row has at once.
  u64 longest_whole;  ///< The longest row that one workgroup may take.
  bool is_long;       ///< Some rows may need a slot, even if the input is in one piece.
  bool has_long_segments =
      false;       ///< In one piece, a second launch takes the segments that are too long for the first.
  u64 batch;       ///< Rows that share scratch at once.
  u64 long_batch;  ///< The rows in a batch if each may need a slot.

 private:
  static constexpr u64 most_tiles_in_task = 1024;
  static constexpr u64 one_group_entries = 128;  ///< Listed entries for each lane.

  /// A digit pass's loop iterations, other than over entries.
  static u64 pass_iterations(const select_spec& spec) {
    return 3 * spec.bins() / spec.lanes() + spec.lanes() / 4 + spec.shortlist_slots + 24;
  }

  /// On a driver that cuts long loops.
  u64 tasks_for_each_group(u64 tiles) const {
    const u64 each = any_.searches() * (tiles + pass_iterations(any_)) + any_.staged_entries / any_.lanes();
    return std::max<u64>(max_iterations / each, 1);
  }

  bool fits_one_workgroup() const {
    return !any_.segmented &&
           length_ <= std::min<u64>(whole_rows_->lanes() * most_for_a_lane(any_.order()), bounds_.one_group_row);
  }

  u64 passes_for_whole_row(const select_spec& spec) const {
    if (!any_.order().picks) return records * (spec.passes(0) + 1);
    return spec.passes(position_bits) + (spec.shortlist_slots != 0 ? 3 : 1);
  }

  u64 longest_for_one_workgroup(const select_spec& spec) const {
    const u64 most_work = policy_.max_work / 4;
    if (!any_.device.cuts_long_loops) return most_work;
    const u64 each_pass = max_iterations / passes_for_whole_row(spec), fixed = pass_iterations(spec);
    return std::min(most_work, (std::max(each_pass, fixed + 1) - fixed) * spec.tile_elements());
  }

  u64 rows_for_each_group(const select_spec& spec) const {
    if (!any_.device.cuts_long_loops) return max_iterations;
    const u64 tiles = std::min(length_, longest_for_one_workgroup(spec)) / spec.tile_elements() + 2;
    return std::max<u64>(max_iterations / (passes_for_whole_row(spec) * (tiles + pass_iterations(spec))), 1);
  }

  /// The entries that the widest bracket is expected to hold.
  u64 listed(u64 samples) const {
    const auto drawn = static_cast<double>(samples), length = static_cast<double>(std::max<u64>(length_, 1));
    const auto reach = [](double variance) {
      return kernels::bracket_deviations * std::sqrt(variance) + kernels::bracket_slack + kernels::narrow_bucket + 2;
    };
    const double picked = static_cast<double>(records) * drawn / length;
    double widest = any_.order().picks ? picked + reach(picked) : 0;
    for (const double q : ranks_.fractions) widest = std::max(widest, 2 * reach(q * (1 - q) * drawn));
    return static_cast<u64>(std::min(widest / drawn, 1.0) * length);
  }

  /// The words of a row's lists, with a margin for sampling error and for ties in the tiles at a bracket's two ends.
  u64 list_words(u64 samples) const {
    const u64 entries = listed(samples) + listed(samples) / (any_.order().picks ? 1 : 4) + 8 * any_.tile_elements();
    return std::max(std::min(entries, length_) * any_.order().brackets * any_.ranked_words(),
                    samples * any_.entry_words());
  }

  /// One workgroup searches the sample, while many search the list. So the sample grows only if the list would not fit.
  void choose_samples(u64 room) {
    const u32 bits = any_.order().picks ? position_bits / 2 : std::max(2 * position_bits / 3, 2U) - 2;
    const u64 most =
        std::min<u64>(room / any_.entry_words(), any_.lanes() * (any_.device.cuts_long_loops ? 1024 : 4096));
    samples_ = std::bit_floor(std::clamp<u64>(u64{1} << bits, 1, most));
    while (list_words(samples_) > room && list_words(2 * samples_) < list_words(samples_) - list_words(samples_) / 8 &&
           2 * samples_ <= most) {
      samples_ *= 2;
    }
  }

  void share_among_rows() {
    choose_samples(words_ - row_words_ - slot_words_);
    long_batch = std::clamp<u64>(words_ / (row_words_ + slot_words_ + list_words(samples_)), 1, most_slots());
  }

  /// The host does not know the lengths. Of the scratch that is not set aside for slots, a third is for records, a
  /// sixth for more slots, and the rest for lists.
  void share_among_segments() {
    const u64 set_aside = slot_scratch_bytes(any_.ranks) / 4;
    // The check has less scratch.
    const u64 rest = words_ - (words_ >= set_aside + mebibyte / 8 ? set_aside : 0);
    choose_samples(rest / 2);
    part_bits_ = static_cast<u32>(std::countr_zero(std::min(4 * bounds_.short_row, most_tiles_in_task * any_.lanes())));
    // Overlapping segments may each be as long as the input.
    const u64 most_tasks = !any_.device.cuts_long_loops
                               ? u64{1} << 30
                               : policy_.max_groups * tasks_for_each_group((u64{1} << part_bits_) / any_.lanes() + 1);
    slots_ = std::clamp<u64>(
        std::min((words_ - rest + rest / 6) / slot_words_, most_tasks / std::max<u64>(segment_parts(), 1)), 1,
        most_slots());
    batch = std::max<u64>(rest / (is_long ? 3 : 2) / row_words_, 1);
    long_batch = std::min(batch, slots_);
  }

  u64 most_slots() const {
    return std::min<u64>(policy_.max_groups / any_.searches(), std::max(8192U, 256 * any_.lanes()));
  }

  const select_spec& any_;
  const select_spec* whole_rows_;
  const launch_policy& policy_;
  const select_bounds& bounds_;
  const ranking& ranks_;
  const u64 length_, words_, slot_words_;
  u64 row_words_ = 0, samples_ = 1, slots_ = 1;
  u32 part_bits_ = 0;
};

}  // namespace wavefold::detail
