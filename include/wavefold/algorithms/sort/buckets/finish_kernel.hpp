// Sorts each bucket on the chip. Its keys are counted into about as many bins, and each record then finds its place
// among the few of its bin.
#pragma once

#include "wavefold/algorithms/sort/buckets/context.hpp"

namespace wavefold::detail::kernels {

class bucket_finish_kernel : bucket_context {
 public:
  explicit bucket_finish_kernel(const bucket_spec& what) : bucket_context(what), each_(what.capacity / what.lanes()) {}

  /// A workgroup for each region finds where its buckets begin in the result.
  generated_kernel find_starts() {
    const u32 each = bucket_spec::most_ways / lanes;
    const value ways = b.word(1) << a.bucket_bits,
                first = (group_id() << a.bucket_bits) + u32{bucket_scratch::bucket_counts};
    const ir::variable earlier(b.word(0));
    ir::loop(lane, group_id(), lanes, [&](value region) {
      earlier.set(earlier.get() + scratch.load(region + u32{bucket_scratch::region_counts}));
    });
    const value start = group.all_reduce_teams({{earlier.get()}}, lanes, 1)[0][0];
    ir::loop(lane, bucket_spec::most_ways, lanes, [&](value way) {
      shared_store(spaced(way, each), select(way < ways, scratch.load(first + way % ways), 0), own_shared());
    });
    group.barrier();
    scan_shared(own_shared(), bucket_spec::most_ways, [&](value way, value /*count*/, value before) {
      ir::when(way < ways, [&] { scratch.store(first + a.buckets + way, start + before); });
    });
    return finish_as("starts", bucket_spec::most_ways * 33 / 32);
  }

  generated_kernel sort_buckets() {
    const values declined = load_words(scratch, b.word(bucket_scratch::declined), 2);
    ir::loop(
        select((declined[0] | declined[1]) == 0, group_id(), a.buckets), a.buckets, group_count(), [&](value bucket) {
          const values sizes = load_words(scratch, bucket + u32{bucket_scratch::bucket_counts}, 2, a.buckets);
          const value count = sizes[0], start = sizes[1];
          ir::when(count != 0, [&] {
            const key_scale scale = place_in_bins(bucket, count);
            // Equal keys that carry nothing need no order.
            const value is_sorted = own.has_position() ? b.truth(false) : scale.tells_apart(own.bins);
            ir::when(
                is_too_crowded(select(is_sorted, 0, shared_load(b.word(largest_at())))), [&] { decline(); },
                [&] { ir::loop(lane, count, lanes, [&](value slot) { deliver(scale, slot, start, is_sorted); }); });
            group.barrier();
          });
        });
    return finish_as("buckets", word_at(own.words()) - own_shared());
  }

 private:
  u32 bins_at() const { return own_shared(); }
  u32 largest_at() const { return bins_at() + own.bins + own.bins / 32 + 1; }
  value place_of(value bin) const { return spaced(bin, own.bins / lanes); }
  u32 word_at(u32 word) const { return largest_at() + 1 + word * own.capacity; }

  value bin_of(const key_scale& scale, const values& record) const {
    const value fraction = own.has_position() ? record[own.key_words()] * (~0U / g.length) : record[0].owner->word(0);
    return scale.within(key_in(record), fraction) / (0x80000000U / own.bins);
  }

  /// A bucket takes time in proportion to its largest bin. Past an allowance that all share, the radix passes are
  /// faster.
  value is_too_crowded(value largest) {
    constexpr u32 usual_bin = 48;
    const ir::variable spent(b.word(0));
    ir::when(largest > usual_bin,
             [&] { spent.set(scratch.atomic_add(b.word(bucket_scratch::crowding), select(lane == 0, largest, 0))); });
    return spent.get() > a.buckets * (usual_bin / 2) + 2 * own.capacity ||
           (b.truth(spec.device.cuts_long_loops) && largest > bucket_spec::least_capacity);
  }

  /// Leaves the records in shared memory bin by bin, with where each bin begins and the size of the largest.
  key_scale place_in_bins(value bucket, value count) {
    const value first = bucket * own.capacity, own_first = first + lane;
    std::vector<values> records;
    values keys;
    for (u32 i = 0; i < each_; ++i) {
      records.push_back(record_in(extra::buckets, ir::lesser(own_first + i * lanes, first + count - 1)));
      keys.push_back(key_in(records[i]));
    }
    clear_shared(bins_at(), word_at(0) - bins_at());
    const key_scale scale = scale_between(bounds_of(keys));
    group.barrier();
    values places;  // A record's rank in its bin, above the bin.
    for (u32 i = 0; i < each_; ++i) {
      const value bin = place_of(bin_of(scale, records[i]));
      const ir::variable place(b.word(0));
      ir::when(is_below(lane, i * lanes, count),
               [&] { place.set((shared_atomic_add(bin + bins_at(), b.word(1)) << 16) + bin); });
      places.push_back(place.get());
    }
    const value most = fold_halves(places, ir::greater) >> 16;
    ir::when(most > 8, [&] { shared_atomic_max(b.word(largest_at()), most); });
    group.barrier();
    ir::when(lane == 0, [&] { shared_store(place_of(b.word(own.bins)), count, bins_at()); });
    scan_shared(bins_at(), own.bins, [](value /*bin*/, value /*members*/, value /*before*/) {});
    for (value& place : places) place = (place >> 16) + shared_load(place & 0xffffU, bins_at());
    for (u32 i = 0; i < each_; ++i) {
      ir::when(is_below(lane, i * lanes, count), [&] {
        for (u32 word = 0; word < own.words(); ++word) shared_store(places[i], records[i][word], word_at(word));
      });
    }
    group.barrier();
    return scale;
  }

  values record_on_chip(value slot) const {
    values words;
    for (u32 word = 0; word < own.words(); ++word) words.push_back(shared_load(slot, word_at(word)));
    return words;
  }

  /// Without a position, equal keys cannot be told apart, and their slots decide.
  void deliver(const key_scale& scale, value slot, value start, value is_sorted) {
    const values mine = record_on_chip(slot);
    const value key = key_in(mine), bin = bin_of(scale, mine), first = shared_load(place_of(bin), bins_at());
    const ir::variable place(start + select(is_sorted, slot, first));
    ir::loop(first, select(is_sorted, 0, shared_load(place_of(bin + 1), bins_at())), 1, [&](value other_slot) {
      const values other = record_on_chip(other_slot);
      const value is_earlier = own.has_position() ? other[own.key_words()] < mine[own.key_words()] : other_slot < slot;
      place.set(place.get() + as_word(key_in(other) < key || (key_in(other) == key && is_earlier)));
    });
    const std::vector<values> fields = outputs_of(mine);
    for (std::size_t i = 0; i < fields.size(); ++i)
      store_element(sinks[i], g.sinks[i].first + place.get() * g.sinks[i].reduced_steps[0], fields[i],
                    bytes_of(own.results[i]));
  }

  std::vector<values> outputs_of(const values& record) {
    const ordering& order = *own.order;
    const value key = order.descending ? ~key_in(record) : key_in(record);
    std::vector<values> fields;
    if (order.gives_components)
      fields.push_back(ir::to_words(
          values{is_floating(own.key_type()) ? from_ordered_bits(key) : key + ir::lowest_of(own.key_type())}));
    auto next = record.begin() + own.key_words() + (own.has_position() ? 1 : 0);
    for (const scalar type : std::span(order.types).subspan(1)) {
      fields.emplace_back(next, next + (bytes_of(type) + 3) / 4);
      next += std::ssize(fields.back());
    }
    if (order.index_type)
      fields.push_back(ir::to_words(values{ir::cast(record[own.key_words()], scalar::uint32, *order.index_type)}));
    return fields;
  }

  const u32 each_;  ///< The records that a lane loads.
};

}  // namespace wavefold::detail::kernels
