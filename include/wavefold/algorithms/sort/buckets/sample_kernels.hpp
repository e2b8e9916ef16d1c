// Estimates ranks from two samples: a small one gives the range of the keys, and a large one how they fill it.
#pragma once

#include "wavefold/algorithms/sort/buckets/context.hpp"

namespace wavefold::detail::kernels {

class sample_kernel : bucket_context {
 public:
  explicit sample_kernel(const bucket_spec& what) : bucket_context(what) {}

  /// One workgroup. It widens the range by a quarter on each side, for the tails that it has missed.
  generated_kernel find_range() {
    constexpr u32 each = 16;
    const value step = ir::greater(g.length / (each * lanes), 1);
    values keys;
    for (u32 i = 0; i < each; ++i) keys.push_back(sampled_key(i * lanes + lane, step));
    const value is_hopeless = own.capacity == 0 ? b.truth(true) : are_repeated(keys);
    values bounds = bounds_of(keys);
    if (own.order->spreads_floats) {
      const value least = from_ordered_bits(bounds[0]), greatest = from_ordered_bits(bounds[1]);
      bounds = {ordered_bits(least - (greatest - least) * 0.25), ordered_bits(greatest + (greatest - least) * 0.25)};
    } else {
      const value more = (bounds[1] - bounds[0]) / 4;
      bounds = {bounds[0] - ir::lesser(more, bounds[0]), bounds[1] + ir::lesser(more, ~bounds[1])};
    }
    ir::when(lane == 0, [&] {
      store_words(scratch, b.word(bucket_scratch::range), ir::to_words(bounds));
      scratch.store(b.word(bucket_scratch::declined), as_word(is_hopeless));
      memory_of(extra::declined_length).store(start_of(extra::declined_length), select(is_hopeless, g.length, 0));
    });
    return finish_as("range", own.capacity);
  }

  generated_kernel count_cells() {
    constexpr u32 together = 4;
    const key_scale scale = sampled_scale();
    const value samples = g.length / a.sample_step;
    clear_shared(own_shared(), bucket_spec::cells);
    group.barrier();
    ir::loop(group_id() * lanes * together + lane, samples, group_count() * lanes * together, [&](value first) {
      values keys;
      for (u32 i = 0; i < together; ++i) keys.push_back(sampled_key(first + i * lanes, a.sample_step));
      for (u32 i = 0; i < together; ++i)
        shared_atomic_add(own_shared() + scale(keys[i]) / (0x80000000U / bucket_spec::cells),
                          as_word(first + i * lanes < samples));
    });
    group.barrier();
    ir::loop(lane, bucket_spec::cells, lanes, [&](value cell) {
      scratch.atomic_add(cell + u32{bucket_scratch::cell_counts}, shared_load(cell, own_shared()));
    });
    return finish_as("sample", bucket_spec::cells);
  }

  /// One workgroup. Where the keys begin or end, they fill only part of a cell, as densely as its neighbour. So a cell
  /// is given room for the greatest count of the three, and four standard deviations more.
  generated_kernel rank_cells() {
    const u32 each = bucket_spec::cells / lanes;
    const auto real = [](value whole) { return ir::unary(ir::opcode::to_float, ir::type::float32, whole); };
    const auto whole = [](value x) { return ir::unary(ir::opcode::to_integer, ir::type::int32, x); };
    ir::loop(lane, bucket_spec::cells, lanes, [&](value cell) {
      const auto count_at = [&](value c) { return scratch.load(c + u32{bucket_scratch::cell_counts}); };
      const value count = ir::greater(
          count_at(cell),
          ir::greater(count_at(ir::greater(cell, 1) - 1), count_at(ir::lesser(cell + 1, bucket_spec::cells - 1))));
      shared_store(spaced(cell, each), count + whole(4 * sqrt(real(count))) + 2, own_shared());
    });
    group.barrier();
    const value total =
        scan_shared(own_shared(), bucket_spec::cells, [](value /*cell*/, value /*count*/, value /*before*/) {});
    const value end = (a.buckets << 12) - 1, factor = real(end) / real(total);
    ir::loop(lane, bucket_spec::cells + 1, lanes, [&](value cell) {
      const value rank =
          ir::lesser(whole(real(shared_load(spaced(cell % bucket_spec::cells, each), own_shared())) * factor), end);
      scratch.store(cell + u32{bucket_scratch::cell_ranks}, select(cell < bucket_spec::cells, rank, end));
    });
    return finish_as("ranks", 2 * bucket_spec::cells);
  }

 private:
  /// Whether a key typically has enough copies to fill a bucket, which is then sure to overflow. Half of the sample
  /// takes slots of a hash table, and those of the other half that meet an equal key there are counted.
  value are_repeated(const values& keys) {
    constexpr u32 least_met = 16;
    const auto slot_of = [&](value key) { return multiply_high(hash_of(key), own.capacity); };
    const u32 half = static_cast<u32>(keys.size() / 2);
    clear_shared(own_shared(), own.capacity);
    group.barrier();
    for (u32 i = 0; i < 2 * half; i += 2)
      shared_atomic_max(slot_of(keys[i]) + own_shared(), hash_of(keys[i]) << 12 | 1);
    group.barrier();
    value met = b.word(0);
    for (u32 i = 1; i < 2 * half; i += 2)
      met = met + as_word(shared_load(slot_of(keys[i]), own_shared()) == (hash_of(keys[i]) << 12 | 1));
    met = group.all_reduce_teams({{met}}, lanes, 1)[0][0];
    // Of s keys against s, about s^2 copies / length meet.
    const auto real = [](value whole) { return ir::unary(ir::opcode::to_float, ir::type::float32, whole); };
    const double pairs = static_cast<double>(half * lanes) * (half * lanes);
    return met >= least_met && real(met) * real(g.length) > pairs * own.capacity / 2;
  }

  static value hash_of(value key) {
    value hash = key.owner->word(0);
    for (const value word : ir::to_words(values{key})) {
      hash = (hash ^ word) * 0x9e3779b1U;
      hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    }
    return hash;
  }

  /// Four neighbours, which cost one access, from each stretch of 4 `step`s. No period in the keys follows their
  /// places.
  value sampled_key(value index, value step) const {
    const value stretch = index / 4, first = 4 * (stretch * step + multiply_high(stretch * 0x9e3779b1U, step));
    return key_in(record_at(ir::lesser(first + index % 4, g.length - 1)));
  }
};

}  // namespace wavefold::detail::kernels
