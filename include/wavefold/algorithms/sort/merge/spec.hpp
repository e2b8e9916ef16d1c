// A merge sort, for rows too short to fill a device with radix passes, and for segments of any lengths.
//
// One launch sorts each tile on the chip, segment by segment, and delivers the segments that lie within one tile. Each
// later launch is a round, which merges several sorted runs of a segment into one: an element's place is its rank in
// its own run, plus its rank in each of the others. A segment is delivered by the round that leaves it one run.
//
// The input is as in `sort/spec.hpp`. One more output is the workspace. It has the most tiles that any segment spans,
// then a `tile_entry` for each tile, and then two sides, between which the rounds move each key with its position.
#pragma once

#include "wavefold/algorithms/sort/on_chip/bitonic.hpp"
#include "wavefold/algorithms/sort/records.hpp"

namespace wavefold::detail {

/// The segments of a tile's first and last elements. Where that is in none, its bounds are both the tile's edge.
struct tile_entry {
  /// `passed` counts the offsets that are not after the element.
  enum : u32 { head_passed, head_begin, head_end, tail_passed, tail_begin, tail_end, words };
};

struct merge_spec : sort_spec {
  static constexpr u32 least_tile = 256;

  /// On the chip, where an element's segment begins in the tile stands above its key.
  u32 label_bits() const { return offset_type ? static_cast<u32>(std::countr_zero(tile)) : 0; }

  std::optional<scalar> offset_type = {};  ///< Of segments.
  u32 fan_in = 0;                          ///< The runs that a round merges into one.
};

template <class Word>
struct merge_arguments {
  kernels::addressing<Word> offsets;
  Word offset_count;
  Word run_bits;  ///< A run has 2 to that power tiles.
  Word from, to;  ///< Where the sides begin. Each has a plane for each word of the key, and one for the positions.
};

constexpr u64 merge_table_words(u64 length) {
  return 1 + tile_entry::words * divide_up(length, merge_spec::least_tile);
}
constexpr u64 merge_side_words(u64 elements, u32 key_bits) { return elements * (divide_up(key_bits, 32) + 1); }
constexpr u64 merge_workspace_words(u64 length, u64 elements, u32 key_bits) {
  return merge_table_words(length) + 2 * merge_side_words(elements, key_bits);
}

/// The key's bits, with one that puts the records last that do not count.
inline u32 ordered_bits_of(const sort_records& records) {
  return records.key_bits() + (is_guarded(records.in) ? 1 : 0);
}

/// Whether the device can merge these records, with `label_bits` more on the chip.
inline bool can_merge(const sort_records& records, u32 label_bits) {
  const device_capabilities& device = records.in.device->capabilities();
  const u64 size = size_of(records.in.extents);
  const byte_range workspace{0, 4 * merge_workspace_words(size, size, ordered_bits_of(records))};
  return records.in.device->info().backend != "host" &&
         longest_row_on_chip(ordered_bits_of(records) + label_bits, device) >= merge_spec::least_tile &&
         workspace.fits(round_down(device.max_allocation_bytes, backend::binding_alignment),
                        std::min(device.max_binding_bytes, u64{1} << 33));
}

/// Segments that are long on average take few radix passes for their numbers, and many rounds.
inline bool merges_segments(const sort_records& records, const array& offsets) {
  constexpr u64 longest_mean = 4096, least_for_radix = 1 << 18;
  const u64 length = records.in.extents[0], count = offsets.where.size();
  const byte_range bytes = byte_range::of(offsets.where.span(), bytes_of(offsets.type));
  return (length < least_for_radix || length / count < longest_mean) && offsets.where.steps[0] == 1 &&
         count >> 31 == 0 &&
         bytes.fits(offsets.data->part_bytes, records.in.device->capabilities().max_binding_bytes) &&
         can_merge(records, most_position_bits);
}

}  // namespace wavefold::detail
