// A hash table of the keys of a sample of an input's entries. An entry whose key is in it need not be sorted.
//
// Each slot holds the position of its owner: the earliest sampled entry that hashes to it. Any other entry is a hit if
// it has its slot's owner's bits, and otherwise a miss. The misses and the owners hold every key, so they are sorted,
// and each hit takes its owner's label. The sample and the hash so decide the time, and never the answer.
#pragma once

#include <optional>

#include "wavefold/algorithms/by_key/algorithm.hpp"
#include "wavefold/algorithms/compact/algorithm.hpp"
#include "wavefold/algorithms/indexed_store/algorithm.hpp"

namespace wavefold::detail {

class key_dictionary {
 public:
  /// Positions have 32 bits. A look-up reads the input three times over, which must stay within `max_operands`, and
  /// it binds the table, the misses, their count and scratch.
  static bool serves(const input& in) {
    const auto is_plain = [](const operand& o) { return !is_deferred(o) && !o.moved.shift && !o.kind->is_image(); };
    return in.extents[0] >= least_stride && in.extents[0] < nobody && in.operands.size() <= 8 &&
           kernels::binding_count(in.operands) + 4 <= kernels::most_bindings(in.device->capabilities()) &&
           std::ranges::all_of(in.operands, is_plain);
  }

  key_dictionary(input keys, const options& options)
      : in_(std::move(keys)),
        options_(options),
        length_(in_.extents[0]),
        samples_(std::min(length_ / least_stride, most_samples)),
        owners_(allocate_array(in_.device, word, 2 * std::bit_ceil(samples_))) {}

  /// The misses in their order, and then the owners. Nothing if those would be over half of the entries.
  std::optional<input> keys_to_sort() {
    elect_owners();
    const array elected = allocate_array(in_.device, word, samples_);
    const input owners = input_of(owners_);
    composer occupied({&owners, 1});
    occupied.require(occupied.parts[0] != nobody);
    owner_count_ = compact_into(elected, occupied.with(occupied.parts));
    // If over 60% of the sample's keys differ, about a third of the entries or more would be misses.
    if (owner_count_ > samples_ * 6 / 10) return std::nullopt;

    positions_ = allocate_array(in_.device, word, length_ / 2 + owner_count_);
    miss_count_ = compact_into(positions_, misses());
    if (miss_count_ > length_ / 2) return std::nullopt;
    assign_once(of_owners(positions_), sliced(input_of(elected), 0, owner_count_, 1));
    return keys_at(part_of(positions_, 0, miss_count_ + owner_count_));
  }

  /// Every entry's label, from those of `keys_to_sort`. The slots then hold labels.
  array labels_from(const array& sorted_labels) const {
    const array slots = allocate_array(in_.device, word, owner_count_);
    array labels = allocate_array(in_.device, word, length_);
    assign_once(slots, slot_of(keys_at(of_owners(positions_))));
    store_at(owners_, slots, of_owners(sorted_labels));
    assign_once(labels, filled(gathered(input_of(owners_), slot_of(in_), word), number_input(word, nobody)));
    store_at(labels, part_of(positions_, 0, miss_count_), part_of(sorted_labels, 0, miss_count_));
    return labels;
  }

 private:
  static constexpr scalar word = scalar::uint32;
  /// In an empty slot, where it is the least of no positions. It is also the label of an entry that does not count.
  static constexpr u32 nobody = ~0U;
  /// With twice as many slots as this, the table stays in the cache of a large GPU.
  static constexpr u64 most_samples = 1 << 21;
  static constexpr u64 least_stride = 16;

  static ir::value hash_of(const ir::values& words) {
    ir::value hash = words[0].owner->word(0);
    for (const ir::value next : words) {
      hash = (hash ^ next) * 0x9e3779b1U;
      hash = hash ^ hash >> 15;
    }
    hash = hash * 0x85ebca6bU;
    return hash ^ hash >> 16;
  }

  static array part_of(const array& all, u64 first, u64 count) {
    return {all.data, all.type, sliced(all.where, first, count, 1)};
  }
  array of_owners(const array& sorted) const { return part_of(sorted, miss_count_, owner_count_); }

  input keys_at(const array& positions) const { return zero_filled(gathered(in_, input_of(positions), word)); }

  input slot_of(const input& keys) const {
    const std::array members{keys, number_input(word, owners_.where.size() - 1)};
    composer map(members);
    const ir::values words = ir::to_words(std::span(map.parts).first(map.parts.size() - 1));
    return map.with({hash_of(words) & map.parts.back()});
  }

  /// One entry from each stride is sampled, at a place that varies, since keys may repeat with the stride's period.
  void elect_owners() const {
    const std::array members{iota_input(in_.device, word, samples_), number_input(word, length_ / samples_)};
    composer map(members);
    const ir::value sample = map.parts[0], stride = map.parts[1], hash = hash_of({sample});
    const input sampled = map.with({sample * stride + (hash - hash / stride * stride)});
    const keying_ptr slots = keying_of(slot_of(gathered(in_, sampled, word)), word, owners_.where.size());
    const job least = job_by_keys(sampled, slots, make_min({&word, 1}, {}));
    enqueue_once({least.algorithm, least.op, options_}, {least.in, least.groups, {&owners_, 1}});
  }

  /// The positions of the misses. Zeros, and NaNs, are one key though their bits differ, and that key takes the bits of
  /// its first entry. So those up to and including their owner are misses too.
  input misses() const {
    const input owner = zero_filled(gathered(input_of(owners_), slot_of(in_), word));
    const std::array members{in_, with_guard_as_part(gathered(in_, owner, word)), owner,
                             iota_input(in_.device, word, length_)};
    composer map(members);
    const std::size_t count = (map.parts.size() - 3) / 2;
    const std::span<const ir::value> own(map.parts.data(), count), owners(&map.parts[count + 1], count);
    const ir::value position = map.parts.back(), is_later = position > map.parts[2 * count + 1];
    ir::value hits = map.parts[count];
    const ir::values left = ir::to_words(own), right = ir::to_words(owners);
    for (std::size_t i = 0; i < left.size(); ++i) hits = hits && left[i] == right[i];
    for (const ir::value part : own) {
      if (is_float(part.type())) hits = hits && (is_later || (is_nonzero(part) && !is_nan(part)));
    }
    map.require(!hits);
    return map.with({position});
  }

  /// It writes what fits, and gives how many count.
  u64 compact_into(const array& output, const input& positions) const {
    return counted_into({output}, {compaction(), make_kept_counter({&word, 1}), positions, {.yields = yield::packed}},
                        options_);
  }

  void store_at(const array& table, const array& indices, const array& values) const {
    static constexpr algorithm storing{{}, [](step_list& steps, const task& what, const call& c) {
                                         add_indexed_store(steps, what.options, c.outputs[0], c.in.operands[0],
                                                           input_of(c.in.operands[1]));
                                       }};
    enqueue_once({storing, nullptr, options_},
                 {zipped({input_of(indices), input_of(values)}), grouping::elementwise(), {&table, 1}});
  }

  const input in_;
  const options options_;
  const u64 length_, samples_;
  const array owners_;
  array positions_;  ///< Of the misses, and then of the owners.
  u64 miss_count_ = 0, owner_count_ = 0;
};

}  // namespace wavefold::detail
