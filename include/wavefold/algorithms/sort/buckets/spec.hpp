// A sort of one long row in three passes, whatever the width of its keys.
//
// A sample gives an estimate of each key's rank. Two passes spread the records by that estimate, in any order, into
// regions and then into buckets that fit the chip, and the third sorts each bucket there. A record carries its position
// if ties matter, so the result is stable. If a region or a bucket overflows, or there is a NaN, the sort declines and
// the radix passes run: the sample decides the time, and never the answer.
//
// The input's operands are the key and then the values. The outputs are the key if it is wanted, the values, and any
// index; then room for the regions and for the buckets; and last a count, which is the length if it declined, else 0.
#pragma once

#include "wavefold/algorithms/sort/records.hpp"
#include "wavefold/algorithms/sort/spec.hpp"

namespace wavefold::detail {

inline constexpr u32 most_record_words = 4;
inline constexpr std::size_t bucket_sort_extras = 3;

/// The words of a record: the key's, the position if there is more to it than a key, and the values'.
inline u32 record_words(const ordering& order) {
  u32 words = order.types.size() > 1 || order.index_type ? 1 : 0;
  for (const scalar type : order.types) words += (bytes_of(type) + 3) / 4;
  return words;
}

/// The room for records, each of whose words lie together. Regions are at most 5/6 full on average, and buckets 5/7.
constexpr u64 region_room(u64 length) { return length + length / 5 + 8192; }
constexpr u64 bucket_room(u64 length) { return length + length * 2 / 5 + 8192; }

struct bucket_spec : kernels::kernel_spec {
  /// The most regions, and the most buckets in each.
  static constexpr u32 most_ways = 512;
  /// The sample is counted in this many cells, within which ranks are interpolated.
  static constexpr u32 cells = 1024;
  /// Smaller buckets would overflow by chance.
  static constexpr u32 least_capacity = 1024;

  u32 lanes() const { return tuning.workgroup_size; }
  scalar key_type() const { return order->types[0]; }
  u32 key_words() const { return bytes_of(key_type()) / 4; }
  u32 words() const { return record_words(*order); }
  bool has_position() const { return words() > key_words(); }
  u32 tile() const { return lanes() * loads; }
  /// The shared memory that finding the bounds of the workgroup's keys takes.
  u32 collective_words() const {
    const bool has_subgroups = tuning.strategy != strategy::shared_memory && device.pins_subgroup_size;
    return 2 * key_words() * std::max(lanes() / (has_subgroups ? device.subgroup_size : 1), 1U);
  }

  std::shared_ptr<const ordering> order = {};
  std::vector<scalar> results = {};  ///< Without the extras.
  u32 capacity = 0;                  ///< Of a bucket. With 0 it always declines.
  u32 bins = 0;                      ///< Into which a bucket's keys are counted on the chip.
};

/// Scratch, in words. It begins as 0.
struct bucket_scratch {
  enum : u32 {
    range = ticket_bytes / 4,  ///< The least and the greatest key that the cells cover.
    declined = range + 4,      ///< A word for each of the two spreading passes.
    crowding = range + 6,      ///< The sum of the sizes of the buckets' largest bins, where those are large.
    cell_counts = range + 64,
    cell_ranks = cell_counts + bucket_spec::cells,  ///< Where each cell begins, in 2^-12 of a bucket; and the end.
    region_counts = cell_ranks + bucket_spec::cells + 64,
    bucket_counts = region_counts + bucket_spec::most_ways  ///< And after them, where each bucket begins in the result.
  };
};

template <class Word>
struct bucket_arguments {
  Word sample_step;
  Word buckets, bucket_bits;  ///< A region has 2 to that power buckets.
  Word region_capacity;
};

}  // namespace wavefold::detail
