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
      shared_store(b.word(0), scratch.atomic_or(b.word(bucket_scratch::declined), b.word(0)), stop_at());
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
  // The records past a tile's end form one more group.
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

  /// A record's way stays in the upper half of its `place`, which saves a register for each.
  void spread(const key_scale& scale, value region, value first, value length) {
    const value start = region * a.region_capacity, own_first = start + first + lane, count = length - first;
    std::vector<values> records;
    for (u32 i = 0; i < spec.loads; ++i) {
      const value index = ir::lesser(own_first + i * lanes, start + length - 1);
      records.push_back(from_regions_ ? record_in(extra::regions, index) : record_at(index));
    }
    clear_shared(counts_at(), offsets_at() - counts_at());
    group.barrier();
    values places;
    value has_nan = b.truth(false);
    for (u32 i = 0; i < spec.loads; ++i) {
      const value key = key_in(records[i]);
      if (own.order->spreads_floats && !from_regions_) has_nan = has_nan || is_nan(from_ordered_bits(key));
      const value way = select(is_below(lane, i * lanes, count), way_of(scale(key), region), bucket_spec::most_ways);
      places.push_back((way << 16) + shared_atomic_add(count_of(way) + counts_at(), b.word(1)));
    }
    ir::when(has_nan, [&] { stop(); });
    group.barrier();
    ir::when(lane == 0, [&] { shared_store(count_of(b.word(bucket_spec::most_ways)), count, counts_at()); });
    scan_shared(counts_at(), bucket_spec::most_ways, [&](value way, value members, value before) {
      ir::when(members != 0,
               [&] { shared_store(way, claim((region << a.bucket_bits) + way, members) - before, offsets_at()); });
    });
    for (value& place : places) place = place + shared_load(count_of(place >> 16), counts_at());
    const value written = select(shared_load(b.word(stop_at())) == 0, count, 0);
    for (u32 word = 0; word < own.words(); ++word) {
      const values staged = stage(places, [&](u32 i) { return records[i][word]; });
      for (u32 i = 0; i < spec.loads; ++i) records[i][word] = staged[i];
    }
    const values targets =
        stage(places, [&](u32 i) { return (places[i] & 0xffffU) + shared_load(places[i] >> 16, offsets_at()); });
    for (u32 i = 0; i < spec.loads; ++i) {
      ir::when(is_below(lane, i * lanes, written),
               [&] { store_record(from_regions_ ? extra::buckets : extra::regions, targets[i], records[i]); });
    }
  }

  /// Passes a word of each record through its place, and gives those of neighbouring places to neighbouring lanes.
  template <std::invocable<u32> WordOf>
  values stage(const values& places, const WordOf& word_of) {
    for (u32 i = 0; i < spec.loads; ++i) shared_store(places[i] & 0xffffU, word_of(i), words_at());
    group.barrier();
    values staged;
    for (u32 i = 0; i < spec.loads; ++i) staged.push_back(shared_load(lane, words_at() + i * lanes));
    group.barrier();
    return staged;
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
