// Selects from rows of up to 32 elements. Each invocation holds whole rows' keys in registers.
#pragma once

#include "wavefold/algorithms/select/held/context.hpp"
#include "wavefold/kernels/sorting_network.hpp"

namespace wavefold::detail::kernels {

class register_rows_kernel : held_rows_context {
 public:
  explicit register_rows_kernel(const held_rows_spec& what)
      : held_rows_context(what), lanes_(what.lanes()), lane_(lane_of(*this)) {}

  generated_kernel generate() {
    for_each_tile(b.word(own.length), [&](value first) {
      std::vector<keyed_row> rows;
      for (u32 i = 0; i < own.loads; ++i)
        rows.push_back(own.through_shared ? exchange(first) : read(first + i * lanes_ + lane_));
      for (u32 i = 0; i < own.loads; ++i) {
        const value row = first + i * lanes_ + lane_;
        ir::when(row < g.outputs, [&] { order.picks ? pick(rows[i], row) : find_quantiles(rows[i], row); });
      }
    });
    return finish(0, own.shared_words()).in_role("registers");
  }

 private:
  struct keyed_row {
    values keys, counts;

    void add(const values& element) {
      keys.push_back(element[0]);
      counts.push_back(element[1]);
    }
  };

  keyed_row read(value row) {
    keyed_row out;
    for (u32 j = 0; j < own.length; ++j) out.add(element_at(row, b.word(j)));
    return out;
  }

  /// Neighbouring lanes load neighbouring elements, and each then takes its row from shared memory.
  keyed_row exchange(value first_row) {
    std::vector<values> loaded;
    for (u32 j = 0; j < own.length; ++j)
      loaded.push_back(element_at(first_row + (lane_ + j * lanes_) / own.length, (lane_ + j * lanes_) % own.length));
    const u32 plane = lanes_ * own.row_pitch();
    for (u32 j = 0; j < own.length; ++j) {
      const value index = lane_ + j * lanes_, slot = index + index / own.length * (own.row_pitch() - own.length);
      const values words = ir::to_words(loaded[j]);
      for (u32 word = 0; word < own.element_words(); ++word) ir::shared_store(slot, words[word], word * plane);
    }
    workgroup_barrier(*this);
    keyed_row out;
    for (u32 j = 0; j < own.length; ++j) {
      values words(order.key_words() + 1, b.word(1));
      for (u32 word = 0; word < own.element_words(); ++word)
        words[word] = ir::shared_load(lane_ * own.row_pitch(), word * plane + j);
      out.add(ir::from_words(loaded[0], words));
    }
    workgroup_barrier(*this);
    return out;
  }

  /// Each round takes the best of the elements that are left, at four instructions an element.
  void pick(const keyed_row& from, value row) {
    value counted = b.word(0);
    for (u32 j = 0; j < own.length; ++j) counted = counted | as_word(from.counts[j]) << j;
    const ir::variable left(counted);
    ir::loop(b.word(0), a.wanted, 1, [&](value rank) {
      const value candidates = left.get();
      value best = ~order.zero_key(b), position = b.word(~0U);
      for (u32 j = own.length; j-- > 0;) {
        const value leads = (candidates & 1U << j) != 0 && from.keys[j] <= best;
        best = select(leads, from.keys[j], best);
        position = select(leads, j, position);
      }
      left.set(candidates & ~(b.word(1) << (position & 31)));
      write_pick(row, rank, best, position);
    });
  }

  /// Each bit of the index halves the keys. An index past the end gives any of them.
  static value key_at(values keys, value index) {
    for (u32 bit = 1; keys.size() > 1; bit *= 2) {
      values kept;
      for (std::size_t i = 0; i < keys.size(); i += 2)
        kept.push_back(select((index & bit) != 0, keys[std::min(i + 1, keys.size() - 1)], keys[i]));
      keys = kept;
    }
    return keys[0];
  }

  void find_quantiles(keyed_row from, value row) {
    value count = b.word(0);
    for (const value counts : from.counts) count = count + as_word(counts);
    sort_by_network(from.keys);
    for (u32 i = 0; i < order.brackets; ++i) {
      const value rank = low(place_of(i, count).rank);
      const value lower = select(order.is_nan_key(from.keys[0]), from.keys[0], key_at(from.keys, rank));
      ir::when(b.word(i) < a.wanted,
               [&] { write_quantile(row, i, count, lower, [&] { return key_at(from.keys, rank + 1); }); });
    }
  }

  const u32 lanes_;
  const value lane_;
};

}  // namespace wavefold::detail::kernels
