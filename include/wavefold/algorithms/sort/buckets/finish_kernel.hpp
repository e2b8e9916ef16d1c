// Sorts each bucket on the chip. Its keys are counted into about as many bins, and each record then finds its place
// among the few of its bin.
#pragma once

#include "wavefold/algorithms/sort/buckets/context.hpp"

namespace wavefold::detail::kernels {

class bucket_finish_kernel : bucket_context {
 public:
  explicit bucket_finish_kernel(const bucket_spec& what) : bucket_context(what), each_(what.capacity / what.lanes()) {}

  /// A bin takes time in proportion to the square of its size. A workgroup may meet one full bin, and otherwise bins of
  /// up to 48; past that the radix passes are faster, and it declines.
  generated_kernel generate() {
    constexpr u32 usual_bin = 48;
    const u32 full_bin = spec.device.cuts_long_loops ? bucket_spec::least_capacity : own.capacity;
    const values declined = load_words(scratch, b.word(bucket_scratch::declined), 2);
    const ir::variable bucket(select((declined[0] | declined[1]) == 0, group_id(), a.buckets)),
        allowance(b.word(full_bin));
    const auto take_bucket = [&] {
      const value which = bucket.get(), count = scratch.load(which + u32{bucket_scratch::bucket_counts});
      bucket.set(which + group_count());
      ir::when(count != 0, [&] {
        const value start = records_before(which);
        const key_scale scale = place_in_bins(which, count);
        const value largest = shared_load(b.word(largest_at())), allowed = allowance.get() + usual_bin;
        allowance.set(ir::lesser(allowed - largest, full_bin));
        const auto give_up = [&] {
          ir::when(lane == 0, [&] { decline(); });
          bucket.set(a.buckets);
        };
        ir::when(largest > allowed, give_up,
                 [&] { ir::loop(lane, count, lanes, [&](value slot) { deliver(scale, slot, start); }); });
        group.barrier();
      });
    };
    ir::loop_while(
        b, [&] { return bucket.get() < a.buckets; }, take_bucket);
    return finish_as("buckets", word_at(own.words()) - own_shared());
  }

 private:
  u32 bins_at() const { return own_shared(); }
  u32 largest_at() const { return bins_at() + own.bins + own.bins / 32 + 1; }
  value place_of(value bin) const { return spaced(bin, own.bins / lanes); }
  u32 word_at(u32 word) const { return largest_at() + 1 + word * own.capacity; }

  value bin_of(const key_scale& scale, value key) const { return scale(key) / (0x80000000U / own.bins); }

  /// Those of the earlier regions, and of this region's earlier buckets.
  value records_before(value bucket) {
    const value region = bucket >> a.bucket_bits, first = region << a.bucket_bits;
    const ir::variable sum(b.word(0));
    const auto add = [&](value from, value count) {
      ir::loop(lane, count, lanes, [&](value i) { sum.set(sum.get() + scratch.load(from + i)); });
    };
    add(b.word(bucket_scratch::region_counts), region);
    add(first + u32{bucket_scratch::bucket_counts}, bucket - first);
    return group.all_reduce_teams({{sum.get()}}, lanes, 1)[0][0];
  }

  /// Leaves the records in shared memory bin by bin, with where each bin begins and the size of the largest.
  key_scale place_in_bins(value bucket, value count) {
    std::vector<values> records;
    values keys, bins, places;
    for (u32 i = 0; i < each_; ++i) {
      records.push_back(record_in(extra::buckets, bucket * own.capacity + ir::lesser(i * lanes + lane, count - 1)));
      keys.push_back(key_in(records[i]));
    }
    clear_shared(bins_at(), word_at(0) - bins_at());
    const key_scale scale = scale_between(bounds_of(keys));
    group.barrier();
    for (u32 i = 0; i < each_; ++i) {
      const ir::variable place(b.word(0));
      bins.push_back(place_of(bin_of(scale, keys[i])));
      ir::when(i * lanes + lane < count, [&] { place.set(shared_atomic_add(bins[i] + bins_at(), b.word(1))); });
      places.push_back(place.get());
    }
    const value most = fold_halves(places, ir::greater);
    ir::when(most > 8, [&] { shared_atomic_max(b.word(largest_at()), most); });
    group.barrier();
    scan_shared(bins_at(), own.bins, [](value /*bin*/, value /*members*/, value /*before*/) {});
    ir::when(lane == 0, [&] { shared_store(place_of(b.word(own.bins)), count, bins_at()); });
    for (u32 i = 0; i < each_; ++i) {
      ir::when(i * lanes + lane < count, [&] {
        const value slot = places[i] + shared_load(bins[i], bins_at());
        for (u32 word = 0; word < own.words(); ++word) shared_store(slot, records[i][word], word_at(word));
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
  void deliver(const key_scale& scale, value slot, value start) {
    const values mine = record_on_chip(slot);
    const value key = key_in(mine), bin = bin_of(scale, key), first = shared_load(place_of(bin), bins_at());
    const ir::variable place(start + first);
    ir::loop(first, shared_load(place_of(bin + 1), bins_at()), 1, [&](value other_slot) {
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
