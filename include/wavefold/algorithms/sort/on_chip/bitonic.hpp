// Sorts the rows of a tile in shared memory, by a bitonic network. With its position appended every key is distinct, so
// the result is stable. A lane takes 16 keys through four stages between visits to shared memory.
#pragma once

#include "wavefold/algorithms/sort/bit_string.hpp"
#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/sorting_network.hpp"

namespace wavefold::detail {

inline constexpr u32 most_position_bits = 12;

/// The longest row that a device's shared memory holds, if keys have that many bits beside their positions. Keys of
/// over four words would not fit a lane's registers.
inline u32 longest_row_on_chip(u32 key_bits, const device_capabilities& device) {
  const u32 words = (key_bits + most_position_bits + 31) / 32;
  return words > 4 ? 0 : std::min(1U << most_position_bits, std::bit_floor(device.shared_bytes / 4 / words * 16 / 17));
}

namespace kernels {

class bitonic_tile {
 public:
  static constexpr u32 most_held = 16;

  /// The length of a row is a power of two.
  bitonic_tile(context& k, u32 tile, u32 row_length, u32 key_bits)
      : k_(k),
        lane_(lane_of(k)),
        tile_(tile),
        row_length_(row_length),
        key_bits_(key_bits),
        position_bits_(static_cast<u32>(std::countr_zero(row_length))),
        words_((position_bits_ + key_bits + 31) / 32),
        held_(std::min(row_length, most_held)),
        held_bits_(static_cast<u32>(std::countr_zero(held_))) {}

  u32 shared_words() const { return words_ * padded(tile_); }

  /// `keys_at(row, positions)` gives the words of some keys of one row. Those from `length` on are padding.
  template <std::invocable<value, const values&> KeysAt>
  void sort(value length, const KeysAt& keys_at) {
    for_each_chunk([&](value chunk) { sort_chunk(chunk, length, keys_at); });
    for (u32 bits = held_bits_ + 1; bits <= position_bits_; ++bits) {
      for (u32 top = bits; top != 0; top -= std::min(top, held_bits_))
        for_each_chunk([&](value chunk) { merge_chunk(chunk, top, top == bits); });
    }
  }

  struct entry {
    value place;     ///< In the sorted tile.
    value position;  ///< In its row, before the sort. That of padding is at least the length.
    values key;
  };

  /// Gives each lane several entries at a time. Neighbouring lanes get neighbouring ones.
  template <std::invocable<const std::vector<entry>&> Visit>
  void read(const Visit& visit) {
    for_each_chunk([&](value chunk) {
      std::vector<entry> entries;
      for (u32 j = 0; j < held_; ++j) {
        const value place = j * chunks() + chunk;
        const bit_string whole{load(place, 0)};
        entries.push_back({place, whole.words[0] & (row_length_ - 1), whole.slice(position_bits_, key_bits_)});
      }
      visit(entries);
    });
  }

 private:
  /// One word in 17 is padding, against conflicts between banks.
  static u32 padded(u32 words) { return words + words / 16; }

  u32 chunks() const { return tile_ / held_; }

  template <std::invocable<value> Visit>
  void for_each_chunk(const Visit& visit) {
    const u32 lanes = k_.spec.tuning.workgroup_size;
    chunks() == lanes ? visit(lane_) : ir::loop(lane_, chunks(), lanes, visit);
    workgroup_barrier(k_);
  }

  /// The key at `first + further`, where that sum carries no bit.
  values load(value first, u32 further) const {
    values key;
    for (u32 word = 0; word < words_; ++word)
      key.push_back(shared_load(first + first / 16, padded(further) + word * padded(tile_)));
    return key;
  }
  void store(value first, u32 further, const values& key) const {
    for (u32 word = 0; word < words_; ++word)
      shared_store(first + first / 16, key[word], padded(further) + word * padded(tile_));
  }

  /// Any elements will do for a chunk, so neighbouring lanes read neighbouring ones. Padding has the greatest key.
  template <class KeysAt>
  void sort_chunk(value chunk, value length, const KeysAt& keys_at) {
    const u32 each = row_length_ / held_;
    values positions;
    for (u32 j = 0; j < held_; ++j) positions.push_back(ir::lesser(j * each + chunk % each, length - 1));
    std::vector<values> keys = keys_at(chunk / each, positions);
    for (u32 j = 0; j < held_; ++j) {
      const value position = j * each + chunk % each;
      bit_string whole;
      whole.append(position, position_bits_);
      whole.append(keys[j], key_bits_);
      keys[j] = select(position < length, whole.words, values(words_, k_.b.word(~0U)));
    }
    sort_by_network(keys);
    for (u32 j = 0; j < held_; ++j) store(chunk * held_, j, keys[j]);
  }

  /// The stages for up to four bits of the index, below `top`. A merge begins by comparing each key with its mirror
  /// image, so that every comparison puts the lesser key first.
  void merge_chunk(value chunk, u32 top, bool mirrors) {
    const u32 low = top - std::min(top, held_bits_), below = (1U << low) - 1;
    const value first = (chunk >> low << (low + held_bits_)) | (chunk & below);
    const auto first_for = [&](u32 j) { return mirrors && j >= held_ / 2 ? first ^ below : first; };
    std::vector<values> keys;
    for (u32 j = 0; j < held_; ++j) keys.push_back(load(first_for(j), j << low));
    for (u32 bit = 1U << (top - low - 1); bit != 0; bit /= 2) {
      const u32 apart = mirrors && 2 * bit == held_ ? held_ - 1 : bit;
      for (u32 j = 0; j < held_; ++j) {
        if ((j & bit) == 0) put_in_order(keys[j], keys[j ^ apart]);
      }
    }
    for (u32 j = 0; j < held_; ++j) store(first_for(j), j << low, keys[j]);
  }

  context& k_;
  const value lane_;
  const u32 tile_, row_length_, key_bits_, position_bits_;
  const u32 words_;             ///< Of a key with its position.
  const u32 held_, held_bits_;  ///< A chunk is the keys that a lane holds at once.
};

}  // namespace kernels
}  // namespace wavefold::detail
