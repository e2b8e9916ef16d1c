// A stable radix sort of keys and the indices of their entries. Each workgroup owns one run of the entries. A pass is
// two launches, one to count each run's digits and one to move its entries, so that no workgroup waits for another.
#pragma once

#include "wavefold/algorithms/by_key/key_finder.hpp"
#include "wavefold/algorithms/by_key/table.hpp"
#include "wavefold/ir/bits.hpp"

namespace wavefold::detail::kernels {

struct sort_shape {
  static constexpr u32 items = 8;  ///< For each lane, in a tile.
  /// Digits are counted for each workgroup, and for each of at most 32 supergroups of 32 consecutive workgroups.
  static constexpr u32 supergroup = 32;
  static constexpr u32 most_groups = supergroup * supergroup;

  u32 lanes;

  /// The largest workgroup, up to `most`, whose tiles fit shared memory.
  static sort_shape within(u32 most, const device_capabilities& device) {
    sort_shape out{most};
    while (out.lanes > 1 && (out.lanes < 4 || 4 * out.shared_words() > device.shared_bytes)) out.lanes /= 2;
    return out;
  }

  u32 digits() const { return lanes == 1 ? 64 : std::min(lanes, 64U); }
  u32 digit_bits() const { return static_cast<u32>(std::countr_zero(digits())); }
  u32 tile() const { return lanes * items; }
  u32 shared_words() const { return lanes == 1 ? digits() : 4 * tile() + 2 * lanes + 2 * digits() + 1; }
};

/// Each field that ends in `_at` is the index of a word of scratch.
template <class Word>
struct sort_arguments {
  Word length, run;  ///< Entries in all, and for each workgroup.
  /// The first pass makes the indices, drops the entries with no key, and leaves the number of the rest at `live_at`.
  Word is_first, live_at;
  Word shift;
  Word keys_at, indices_at, sorted_keys_at, sorted_indices_at;
  Word supergroup_counts_at, group_counts_at;
};

class sort_kernel : context {
 public:
  explicit sort_kernel(const kernel_spec& what)
      : context(what, 0),
        shape_{what.tuning.workgroup_size},
        digits_(shape_.digits()),
        a_(declare_arguments<sort_arguments>()),
        scratch_(bind(ir::access::write)),
        lane_(lane_of(*this)),
        begin_(group_id() * a_.run) {
    const ir::variable live(a_.length);
    ir::when(a_.is_first == 0, [&] { live.set(scratch_.load(a_.live_at)); });
    end_ = ir::lesser(begin_ + a_.run, live.get());
  }

  /// Neighbouring lanes count in different copies, so that the atomics of sorted keys do not collide on one word.
  generated_kernel count() {
    const u32 copies = std::min(shape_.lanes, 16U);
    ir::loop(lane_, digits_ * copies, shape_.lanes, [&](value at) { shared_store(at, b.word(0)); });
    workgroup_barrier(*this);
    ir::loop(begin_ + lane_ * sort_shape::items, end_, shape_.tile(), [&](value first) {
      const values keys = load_run(scratch_, (a_.keys_at + first) / sort_shape::items, sort_shape::items);
      for (u32 i = 0; i < keys.size(); ++i) {
        ir::when(first + i < end_ && keys[i] != no_key,
                 [&] { shared_fetch_add(*this, digit_of(keys[i]) * copies + lane_ % copies, b.word(1)); });
      }
    });
    workgroup_barrier(*this);
    ir::loop(lane_, digits_, shape_.lanes, [&](value digit) {
      value total = b.word(0);
      for (u32 copy = 0; copy < copies; ++copy) total = total + shared_load(digit * copies + (lane_ + copy) % copies);
      scratch_.store(a_.group_counts_at + group_id() * digits_ + digit, total);
      scratch_.atomic_add(a_.supergroup_counts_at + group_id() / sort_shape::supergroup * digits_ + digit, total);
    });
    return finish(0, digits_ * copies);
  }

  generated_kernel move() {
    shape_.lanes == 1 ? move_one_by_one() : move_tiles();
    return finish(0, shape_.shared_words());
  }

 private:
  struct digit_counts {
    value total, earlier;  ///< A digit's count in all workgroups, and in the earlier workgroups.
  };

  value digit_of(value key) const { return key >> a_.shift & (digits_ - 1); }

  digit_counts counts_of(value digit) {
    constexpr u32 supergroup = sort_shape::supergroup, together = 8;
    const value mine = group_id() / supergroup, place = group_id() % supergroup;
    const ir::variables sums({b.word(0), b.word(0)});
    ir::loop(b.word(0), supergroup, together, [&](value first) {
      values next = sums.get();
      for (u32 i = 0; i < together; ++i) {
        const value of_supergroup = scratch_.load(a_.supergroup_counts_at + (first + i) * digits_ + digit);
        const value group = mine * supergroup + ir::lesser(first + i, place);
        const value of_group = scratch_.load(a_.group_counts_at + group * digits_ + digit);
        next[0] = next[0] + of_supergroup;
        next[1] = next[1] + select(first + i < mine, of_supergroup, 0) + select(first + i < place, of_group, 0);
      }
      sums.set(next);
    });
    const values both = sums.get();
    return {both[0], both[1]};
  }

  void record_live(value count) {
    ir::when(a_.is_first != 0 && group_id() == 0, [&] { scratch_.store(a_.live_at, count); });
  }

  void move_one_by_one() {
    const ir::variable start(b.word(0));
    ir::loop(b.word(0), digits_, 1, [&](value digit) {
      const digit_counts counts = counts_of(digit);
      shared_store(digit, start.get() + counts.earlier);
      start.set(start.get() + counts.total);
    });
    record_live(start.get());
    ir::loop(begin_, end_, 1, [&](value at) {
      const value key = scratch_.load(a_.keys_at + at);
      ir::when(key != no_key,
               [&] { put(shared_fetch_add(*this, digit_of(key), b.word(1)), key, indices_at({at})[0]); });
    });
  }

  values indices_at(const values& places) {
    const ir::variables indices(places);
    ir::when(a_.is_first == 0, [&] {
      values loaded;
      for (const value at : places) loaded.push_back(scratch_.load(a_.indices_at + at));
      indices.set(loaded);
    });
    return indices.get();
  }

  void put(value at, value key, value index) const {
    scratch_.store(a_.sorted_keys_at + at, key);
    scratch_.store(a_.sorted_indices_at + at, index);
  }

  // The layout of shared memory. Every 32 entries of a tile have a match mask for each digit, and an entry's rank is a
  // count of mask bits. A lane counts one digit in one part of the tile. The sorted tile then overwrites the counts.
  u32 mask_words() const { return shape_.tile() / 32 * digits_; }
  u32 counts_at() const { return 2 * shape_.tile(); }
  u32 part_counts_at() const { return 4 * shape_.tile(); }
  u32 part_starts_at() const { return part_counts_at() + shape_.lanes; }
  u32 totals_at() const { return part_starts_at() + shape_.lanes; }
  u32 shifts_at() const { return totals_at() + digits_; }
  u32 tile_count_at() const { return shifts_at() + digits_; }
  u32 parts() const { return shape_.lanes / digits_; }
  u32 words_in_part() const { return mask_words() / shape_.lanes; }

  void clear_masks() {
    for (u32 i = 0; i < words_in_part(); ++i) shared_store(lane_, b.word(0), i * shape_.lanes);
  }

  /// The exclusive prefix sum of the digits' totals, for the digit whose number is this lane's.
  value total_of_lower_digits() {
    value sum = b.word(0);
    for (u32 digit = 0; digit + 1 < digits_; ++digit)
      sum = sum + select(digit < lane_, shared_load(b.word(0), totals_at() + digit), 0);
    return sum;
  }

  void move_tiles() {
    const ir::variable next(b.word(0));  // The next place in the output for this lane's digit.
    clear_masks();
    ir::when(lane_ < digits_, [&] {
      const digit_counts counts = counts_of(lane_);
      shared_store(lane_, counts.total, totals_at());
      next.set(counts.earlier);
    });
    workgroup_barrier(*this);
    ir::when(lane_ < digits_, [&] {
      const value start = total_of_lower_digits();
      next.set(next.get() + start);
      ir::when(lane_ == digits_ - 1, [&] { record_live(start + shared_load(lane_, totals_at())); });
    });
    ir::loop(begin_, end_, shape_.tile(), [&](value first) { move_tile(first, next); });
  }

  void move_tile(value first, const ir::variable& next) {
    values entries, places, keys;
    for (u32 i = 0; i < sort_shape::items; ++i) {
      entries.push_back(lane_ + i * shape_.lanes);
      places.push_back(ir::lesser(first + entries[i], end_ - 1));
      keys.push_back(select(first + entries[i] < end_, scratch_.load(a_.keys_at + places[i]), no_key));
    }
    const values indices = indices_at(places);
    const auto word_of = [&](u32 i) { return entries[i] / 32 * digits_ + digit_of(keys[i]); };
    const auto bit_of = [&](u32 i) { return b.word(1) << entries[i] % 32; };
    for (u32 i = 0; i < keys.size(); ++i)
      ir::when(keys[i] != no_key, [&] { shared_atomic_add(word_of(i), bit_of(i)); });
    workgroup_barrier(*this);
    count_mask_bits();
    workgroup_barrier(*this);
    place_digits(next);
    workgroup_barrier(*this);
    values ranks;
    for (u32 i = 0; i < keys.size(); ++i) {
      const value part = entries[i] / (32 * words_in_part());
      ranks.push_back(shared_load(part * digits_ + digit_of(keys[i]), part_starts_at()) +
                      shared_load(word_of(i), counts_at()) +
                      ir::popcount(shared_load(word_of(i)) & (bit_of(i) - 1), scalar::uint32));
    }
    workgroup_barrier(*this);
    clear_masks();
    for (u32 i = 0; i < keys.size(); ++i) {
      ir::when(keys[i] != no_key, [&] {
        shared_store(ranks[i], keys[i], counts_at());
        shared_store(ranks[i], indices[i], counts_at() + shape_.tile());
      });
    }
    workgroup_barrier(*this);
    // From the sorted tile, neighbouring lanes write neighbouring words.
    const value count = shared_load(b.word(0), tile_count_at());
    for (const value rank : entries) {
      ir::when(rank < count, [&] {
        const value key = shared_load(rank, counts_at());
        put(shared_load(digit_of(key), shifts_at()) + rank, key, shared_load(rank, counts_at() + shape_.tile()));
      });
    }
  }

  void count_mask_bits() {
    const value first = lane_ / digits_ * (words_in_part() * digits_) + lane_ % digits_;
    value count = b.word(0);
    for (u32 i = 0; i < words_in_part(); ++i) {
      shared_store(first, count, counts_at() + i * digits_);
      count = count + ir::popcount(shared_load(first, i * digits_), scalar::uint32);
    }
    shared_store(lane_, count, part_counts_at());
  }

  /// Finds where each part of each digit begins in the sorted tile, and how far a digit then moves to the output.
  void place_digits(const ir::variable& next) {
    ir::when(lane_ < digits_, [&] {
      value total = b.word(0);
      for (u32 part = 0; part < parts(); ++part) total = total + shared_load(lane_, part_counts_at() + part * digits_);
      shared_store(lane_, total, totals_at());
    });
    workgroup_barrier(*this);
    ir::when(lane_ < digits_, [&] {
      const value start = total_of_lower_digits();
      value end = start;
      for (u32 part = 0; part < parts(); ++part) {
        shared_store(lane_, end, part_starts_at() + part * digits_);
        end = end + shared_load(lane_, part_counts_at() + part * digits_);
      }
      shared_store(lane_, next.get() - start, shifts_at());
      next.set(next.get() + (end - start));
      ir::when(lane_ == digits_ - 1, [&] { shared_store(b.word(0), end, tile_count_at()); });
    });
  }

  const sort_shape shape_;
  const u32 digits_;
  const sort_arguments<value> a_;
  const ir::buffer scratch_;
  const value lane_, begin_;
  value end_;
};

}  // namespace wavefold::detail::kernels
