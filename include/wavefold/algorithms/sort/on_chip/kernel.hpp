// Sorts rows that fit shared memory, by a bitonic network. With its position appended every key is distinct, so the
// result is stable. A lane takes 16 keys through four stages between visits to shared memory.
#pragma once

#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/sorting_network.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct on_chip_arguments {
  sharing<Word> tiles;
};

/// The words that hold one word of each key of a tile. One in 17 is padding, against conflicts between banks.
constexpr u32 padded_words(u32 tile) { return tile + tile / 16; }

class on_chip_kernel : context {
 public:
  explicit on_chip_kernel(const sort_spec& what)
      : context(what, what.results.size()),
        own_(what),
        a_(declare_arguments<on_chip_arguments>()),
        lane_(lane_of(*this)),
        held_(std::min(what.row_length, 16U)),
        held_bits_(static_cast<u32>(std::countr_zero(held_))) {}

  generated_kernel generate() {
    const u32 rows = own_.tile / own_.row_length;
    const share mine = share_of(a_.tiles, group_id(), ir::divide_up(g.outputs, rows));
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      for_each_chunk([&](value chunk) { sort_chunk(tile * rows, chunk); });
      for (u32 bits = held_bits_ + 1; 1U << bits <= own_.row_length; ++bits) {
        for (u32 top = bits; top != 0; top -= std::min(top, held_bits_))
          for_each_chunk([&](value chunk) { merge_chunk(chunk, top, top == bits); });
      }
      for_each_chunk([&](value chunk) { write_chunk(tile * rows, chunk); });
    });
    return finish(0, own_.key_words() * padded_words(own_.tile));
  }

 private:
  u32 chunks() const { return own_.tile / held_; }

  template <std::invocable<value> Visit>
  void for_each_chunk(const Visit& visit) {
    chunks() == own_.lanes() ? visit(lane_) : ir::loop(lane_, chunks(), own_.lanes(), visit);
    workgroup_barrier(*this);
  }

  /// The key at `first + further`, where that sum carries no bit.
  values load(value first, u32 further, u32 words) const {
    values key;
    for (u32 word = 0; word < words; ++word)
      key.push_back(shared_load(first + first / 16, padded_words(further) + word * padded_words(own_.tile)));
    return key;
  }
  void store(value first, u32 further, const values& key) const {
    for (u32 word = 0; word < key.size(); ++word)
      shared_store(first + first / 16, key[word], padded_words(further) + word * padded_words(own_.tile));
  }

  /// Any elements will do for a chunk, so neighbouring lanes read neighbouring ones. Padding has the greatest key.
  void sort_chunk(value first_row, value chunk) {
    const u32 each = own_.row_length / held_;
    const sorted_row row(*this, own_, ir::lesser(first_row + chunk / each, g.outputs - 1));
    std::vector<values> keys;
    for (u32 j = 0; j < held_; ++j) {
      const value position = j * each + chunk % each;
      values key = row.at(ir::lesser(position, g.length - 1)).key;
      key[0] = (key[0] & ~0U << chip_position_bits) | position;
      keys.push_back(select(position < g.length, key, values(key.size(), b.word(~0U))));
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
    for (u32 j = 0; j < held_; ++j) keys.push_back(load(first_for(j), j << low, own_.key_words()));
    for (u32 bit = 1U << (top - low - 1); bit != 0; bit /= 2) {
      const u32 apart = mirrors && 2 * bit == held_ ? held_ - 1 : bit;
      for (u32 j = 0; j < held_; ++j) {
        if ((j & bit) == 0) put_in_order(keys[j], keys[j ^ apart]);
      }
    }
    for (u32 j = 0; j < held_; ++j) store(first_for(j), j << low, keys[j]);
  }

  /// Each element is read again from where its key came, which is still in the cache.
  void write_chunk(value first_row, value chunk) {
    const auto place_of = [&](u32 j) { return j * chunks() + chunk; };
    const auto row_of = [&](u32 j) {
      return sorted_row(*this, own_, ir::lesser(first_row + place_of(j) / own_.row_length, g.outputs - 1));
    };
    std::vector<sorted_row::record> records;
    for (u32 j = 0; j < held_; ++j) {
      const value position = load(place_of(j), 0, 1)[0] & ((1U << chip_position_bits) - 1);
      records.push_back(row_of(j).at(ir::lesser(position, g.length - 1)));
    }
    for (u32 j = 0; j < held_; ++j) {
      const value position = place_of(j) % own_.row_length;
      ir::when(first_row + place_of(j) / own_.row_length < g.outputs && position < g.length,
               [&] { row_of(j).write(position, records[j]); });
    }
  }

  const sort_spec& own_;
  const on_chip_arguments<value> a_;
  const value lane_;
  const u32 held_, held_bits_;  ///< A chunk is the keys that a lane holds at once.
};

}  // namespace wavefold::detail::kernels
