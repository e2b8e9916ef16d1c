// Spreads records by their estimated rank: from the input into regions, or from each region into its buckets. Shared
// atomics group a tile's records, and one atomic for each group claims its room.
#pragma once

#include "wavefold/algorithms/sort/buckets/context.hpp"

namespace wavefold::detail::kernels {

class spread_kernel : bucket_context {
 public:
  /// The shared memory that it needs beside a word for each record of a tile.
  static constexpr u32 table_words = bucket_spec::cells + 2 * bucket_spec::most_ways + 24;

  spread_kernel(const bucket_spec& what, bool from_regions) : bucket_context(what), from_regions_(from_regions) {}

  /// A workgroup stops at the first overflow that it sees.
  generated_kernel generate() {
    const key_scale scale = sampled_scale();
    ir::loop(lane, bucket_spec::cells + 1, lanes,
             [&](value cell) { shared_store(cell, scratch.load(cell + u32{bucket_scratch::cell_ranks}), ranks_at()); });
    ir::when(lane == 0, [&] {
      shared_store(b.word(0), from_regions_ ? scratch.load(b.word(bucket_scratch::declined)) : b.word(0), stop_at());
    });
    group.barrier();
    const value each = ir::divide_up(from_regions_ ? a.region_capacity : g.length, own.tile());
    const value regions = from_regions_ ? ((a.buckets - 1) >> a.bucket_bits) + 1 : b.word(1);
    const ir::variable tile(group_id());
    const auto take_tile = [&] {
      const value region = tile.get() / each, first = tile.get() % each * own.tile();
      const value length = from_regions_ ? scratch.load(region + u32{bucket_scratch::region_counts}) : g.length;
      ir::when(first < length, [&] { spread(scale, region, first, length); });
      tile.set(tile.get() + group_count());
    };
    ir::loop_while(
        b, [&] { return tile.get() < regions * each && shared_load(b.word(stop_at())) == 0; }, take_tile);
    return finish_as(from_regions_ ? "to_buckets" : "to_regions", table_words + own.tile());
  }

 private:
  // The records past a tile's end form one more group, and have one more place.
  u32 ranks_at() const { return own_shared(); }
  u32 counts_at() const { return ranks_at() + bucket_spec::cells + 1; }
  u32 offsets_at() const { return counts_at() + bucket_spec::most_ways * 33 / 32 + 1; }
  value count_of(value way) const { return spaced(way, bucket_spec::most_ways / lanes); }
  u32 stop_at() const { return offsets_at() + bucket_spec::most_ways + 1; }
  u32 words_at() const { return stop_at() + 1; }

  value way_of(value scaled, value region) const {
    constexpr u32 cell_width = 0x80000000U / bucket_spec::cells;
    const value cell = scaled / cell_width, begin = shared_load(cell, ranks_at()),
                end = shared_load(cell, ranks_at() + 1);
    const value bucket = (begin + multiply_high(end - begin, scaled * (2 * bucket_spec::cells))) >> 12;
    if (!from_regions_) return bucket >> a.bucket_bits;
    // Should this kernel round otherwise than the last, the order still holds.
    const value first = region << a.bucket_bits;
    return ir::lesser(ir::greater(bucket, first) - first, (a.bucket_bits.owner->word(1) << a.bucket_bits) - 1);
  }

  void stop() {
    decline();
    scratch.atomic_or(b.word(bucket_scratch::declined + (from_regions_ ? 1 : 0)), b.word(1));
    shared_atomic_max(b.word(stop_at()), b.word(1));
  }

  void spread(const key_scale& scale, value region, value first, value length) {
    const auto record = [&](u32 i) {
      const value index = ir::lesser(first + i * lanes + lane, length - 1);
      return from_regions_ ? record_in(extra::regions, region * a.region_capacity + index) : record_at(index);
    };
    std::vector<values> records;
    for (u32 i = 0; i < spec.loads; ++i) records.push_back(record(i));
    clear_shared(counts_at(), offsets_at() - counts_at());
    group.barrier();
    values places;  // At first, the index of a record's count above its rank in its group.
    value has_nan = b.truth(false);
    for (u32 i = 0; i < spec.loads; ++i) {
      const value key = key_in(records[i]);
      if (own.order->spreads_floats && !from_regions_) has_nan = has_nan || is_nan(from_ordered_bits(key));
      const value at =
          count_of(select(first + i * lanes + lane < length, way_of(scale(key), region), bucket_spec::most_ways));
      places.push_back(at << 16 | shared_atomic_add(at + counts_at(), b.word(1)));
    }
    ir::when(has_nan, [&] { stop(); });
    group.barrier();
    const value count = scan_shared(counts_at(), bucket_spec::most_ways, [&](value way, value members, value before) {
      ir::when(members != 0,
               [&] { shared_store(way, claim((region << a.bucket_bits) + way, members) - before, offsets_at()); });
    });
    for (u32 i = 0; i < spec.loads; ++i) {
      const value place = (places[i] & 0xffffU) + shared_load(places[i] >> 16, counts_at());
      places[i] = select(first + i * lanes + lane < length, place, own.tile());
    }
    const value written = select(shared_load(b.word(stop_at())) == 0, count, 0);
    for (u32 word = 0; word < own.words(); ++word) {
      if (word != 0) group.barrier();
      for (u32 i = 0; i < spec.loads; ++i) shared_store(places[i], records[i][word], words_at());
      group.barrier();
      for (u32 i = 0; i < spec.loads; ++i) records[i][word] = shared_load(lane, words_at() + i * lanes);
    }
    // Finding a record's way again costs less than passing it through shared memory.
    for (u32 i = 0; i < spec.loads; ++i) {
      ir::when(i * lanes + lane < written, [&] {
        const value offset = shared_load(way_of(scale(key_in(records[i])), region), offsets_at());
        store_record(from_regions_ ? extra::buckets : extra::regions, offset + i * lanes + lane, records[i]);
      });
    }
    group.barrier();
  }

  /// Where in a region or a bucket that many more records go.
  value claim(value which, value members) {
    const value capacity = from_regions_ ? b.word(own.capacity) : a.region_capacity;
    const value earlier = scratch.atomic_add(
        which + (from_regions_ ? u32{bucket_scratch::bucket_counts} : u32{bucket_scratch::region_counts}), members);
    ir::when(earlier + members > capacity, [&] { stop(); });
    return which * capacity + earlier;
  }

  const bool from_regions_;
};

}  // namespace wavefold::detail::kernels
