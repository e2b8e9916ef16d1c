// Selects from rows that a team holds as bit planes. Each lane transposes up to 32 keys, so that one word has the same
// bit of them all. A radix select then decides a bit with one population count, whatever the keys are.
#pragma once

#include "wavefold/algorithms/select/held/context.hpp"
#include "wavefold/ir/bits.hpp"

namespace wavefold::detail::kernels {

/// Afterwards, bit j of word i is what bit i of word j was.
inline void transpose_bits(std::span<value, 32> words) {
  for (u32 apart = 16, lower = 0xffff; apart != 0; apart /= 2, lower ^= lower << apart) {
    for (u32 i = 0; i < 32; ++i) {
      if ((i & apart) != 0) continue;
      const value first = words[i], second = words[i + apart];
      words[i] = (first & lower) | (second << apart & ~lower);
      words[i + apart] = (first >> apart & lower) | (second & ~lower);
    }
  }
}

class bit_planes_kernel : held_rows_context {
 public:
  explicit bit_planes_kernel(const held_rows_spec& what)
      : held_rows_context(what),
        bits_(order.key_bits()),
        group_(b, what.tuning, what.device, adding_),
        team_(group_.index() / what.team),
        lane_(group_.index() % what.team) {}

  generated_kernel generate() {
    for_each_tile(g.length, [&](value first) {
      const value index = group_.index();
      own.through_shared ? slice(first, index % own.tile_rows(), index / own.tile_rows()) : slice(first, team_, lane_);
      if (own.through_shared) group_.barrier();
      order.picks ? pick(first + team_) : find_quantiles(first + team_);
      if (own.through_shared || order.picks) group_.barrier();
    });
    return finish(group_.pinned_subgroup_size(), own.shared_words()).in_role("planes");
  }

 private:
  /// The masks have a bit for each of a lane's elements.
  struct search {
    search(value counted, value wanted_rank, value zero_key)
        : candidates(counted), passed(counted.owner->word(0)), rank(wanted_rank), key(zero_key) {}

    ir::variable candidates, passed;  ///< Those that have the bits found so far, and those that come before them.
    ir::variable rank;                ///< Among the team's candidates.
    ir::variable key;                 ///< The bits found so far, at its low end.
  };

  batch items_of(value row, value lane) {
    const team lanes{lane, b.word(static_cast<u32>(std::countr_zero(own.team)))};
    return row_source(*this, lanes, kept_coordinates(ir::lesser(row, g.outputs - 1)), b.word(0), g.length)
        .read(b.word(0), true)[0];
  }

  value slot_of(value team, value lane) const {
    const value index = team * own.team + lane;
    return index + index / 32 + own.planes_at();
  }
  value plane(value which) const { return shared_load(slot_of(team_, lane_) + which * own.plane_pitch()); }

  /// Stores the planes of one lane of a team, the keys' most significant first.
  void slice(value first_row, value team, value lane) {
    std::vector<std::array<value, 32>> words(order.key_words());
    for (std::array<value, 32>& each : words) each.fill(b.word(0));
    value counted = b.word(0);
    for (u32 j = 0; const item& i : items_of(first_row + team, lane)) {
      const values key = words_from_top(order.key_for(i.parts[0]));
      for (u32 word = 0; word < key.size(); ++word) words[word][j] = key[word];
      counted = counted | as_word(i.valid) << j++;
    }
    for (std::array<value, 32>& each : words) transpose_bits(each);

    const auto store = [&](u32 which, value word) {
      shared_store(slot_of(team, lane), word, which * own.plane_pitch());
    };
    const u64 nan = is_floating(order.type) ? *order.nan_key(b).known() >> order.spare_bits() : 0;
    value are_nan = counted;
    for (u32 bit = 0; bit < bits_; ++bit) {
      const value word = words[bit / 32][31 - bit % 32];
      are_nan = are_nan & ((nan >> (bits_ - 1 - bit) & 1) != 0 ? word : ~word);
      store(bit, word);
    }
    store(bits_, counted);
    if (!order.picks) store(bits_ + 1, is_floating(order.type) ? are_nan : b.word(0));
  }

  /// The set bits of each of one or two masks, over the team. The two counts share a word on their way.
  values team_counts(const values& masks) {
    value packed = b.word(0);
    for (u32 i = 0; i < masks.size(); ++i) packed = packed + (ir::popcount(masks[i], scalar::uint32) << 16 * i);
    packed = group_.all_reduce_teams({{packed}}, own.team, 1)[0][0];
    return masks.size() == 1 ? values{packed} : values{packed & 0xffff, packed >> 16};
  }

  /// Decides one bit. A search for a rank past the last takes every 1, and so passes or keeps all its candidates.
  void narrow(std::span<const search> searches, value ones) {
    values zeros;
    for (const search& s : searches) zeros.push_back(s.candidates.get() & ~ones);
    const values counts = team_counts(zeros);
    for (u32 i = 0; const search& s : searches) {
      const value rest = s.rank.get() - counts[i], is_zero = shift_signed(rest, 31);
      s.candidates.set(s.candidates.get() & (ones ^ is_zero));
      s.passed.set(s.passed.get() | (zeros[i++] & ~is_zero));
      s.rank.set(ir::lesser(s.rank.get(), rest));
      const value bit = is_zero + 1;
      s.key.set(s.key.get() * 2 + (order.key_words() == 1 ? bit : zero_extend(bit)));
    }
  }

  void narrow_by_keys(std::span<const search> searches) {
    ir::loop(b.word(0), bits_, 1, [&](value bit) { narrow(searches, plane(bit)); });
  }
  value key_of(const search& s) const { return s.key.get() << order.spare_bits(); }

  void find_quantiles(value row) {
    const value counted = plane(b.word(bits_));
    const values counts = team_counts({counted, plane(b.word(bits_ + 1))});
    const value count = spec.map && spec.map->is_guarded ? counts[0] : g.length;
    values ranks, lower(order.brackets, order.zero_key(b));
    for (u32 i = 0; i < order.brackets; ++i) ranks.push_back(low(place_of(i, count).rank));
    const ir::variables lowers(lower), uppers(lower);
    ir::loop(b.word(0), a.wanted, 1, [&](value which) {
      value rank = ranks[0];
      for (u32 i = 1; i < order.brackets; ++i) rank = select(which == i, ranks[i], rank);
      const std::array both{search(counted, rank, order.zero_key(b)), search(counted, rank + 1, order.zero_key(b))};
      narrow_by_keys(both);
      lowers.set(with_one(lowers.get(), which, key_of(both[0])));
      uppers.set(with_one(uppers.get(), which, key_of(both[1])));
    });
    for (u32 i = 0; i < order.brackets; ++i) {
      ir::when(lane_ == 0 && row < g.outputs && b.word(i) < a.wanted, [&] {
        const value key =
            is_floating(order.type) ? select(counts[1] != 0, order.nan_key(b), lowers.get()[i]) : lowers.get()[i];
        write_quantile(row, i, count, key, [&] { return uppers.get()[i]; });
      });
    }
  }

  static values with_one(values all, value which, value replacement) {
    for (u32 i = 0; i < all.size(); ++i) all[i] = select(which == i, replacement, all[i]);
    return all;
  }

  /// The place in the tile of one of this lane's elements, less that of its first.
  value place_in_tile(value element) const {
    return element / own.width * (own.team * own.width) + element % own.width;
  }

  /// The planes of the elements' places, the least significant first: those of a vector, of the lane, and of the load.
  values place_planes() {
    values planes{b.word(0xaaaaaaaa), b.word(0xcccccccc), b.word(0xf0f0f0f0), b.word(0xff00ff00), b.word(0xffff0000)};
    for (u32 bit = own.team / 2; bit != 0; bit /= 2)
      planes.insert(planes.begin() + std::countr_zero(own.width), 0 - as_word((lane_ & bit) != 0));
    return planes;
  }

  /// Ties go by place. The picks' positions are listed, their keys are read again, and each counts those before it.
  void pick(value row) {
    const search last(plane(b.word(bits_)), a.wanted - 1, order.zero_key(b));
    narrow_by_keys({&last, 1});
    const values places = place_planes();
    ir::loop(b.word(0), places.size(), 1, [&](value turn) {
      value ones = places.back();
      for (u32 i = 1; i < places.size(); ++i) ones = select(turn == i, places[places.size() - 1 - i], ones);
      narrow({&last, 1}, ones);
    });
    const value count = list(row, last.passed.get() | last.candidates.get());
    ir::loop(lane_, count, own.team, [&](value slot) {
      const values key = words_from_top(element_at(row, listed(slot).back())[0]);
      for (u32 word = 0; word < key.size(); ++word) shared_store(entry_at(slot), key[word], word);
    });
    group_.barrier();
    ir::loop(lane_, select(row < g.outputs, a.wanted, 0), own.team, [&](value slot) {
      const value is_found = slot < count;
      const values mine =
          select(is_found, listed(select(is_found, slot, 0)), values(order.key_words() + 1, b.word(~0U)));
      const ir::variable rank(select(is_found, 0, slot));
      ir::loop(b.word(0), select(is_found, count, 0), 1,
               [&](value other) { rank.set(rank.get() + as_word(precedes(listed(other), mine))); });
      write_pick(row, rank.get(), key_in(mine, order.key_words()), mine.back());
    });
  }

  /// Lists the positions of the team's picks in any order, and gives their number.
  value list(value row, value picks) {
    const value counter = team_ + own.lanes(), first = items_of(row, lane_)[0].position;
    ir::when(lane_ == 0, [&] { shared_store(counter, b.word(0)); });
    group_.barrier();
    const ir::variable left(picks), slot(shared_atomic_add(counter, ir::popcount(picks, scalar::uint32)));
    ir::loop_while(
        b, [&] { return left.get() != 0; },
        [&] {
          const value element = 31 - leading_zeros(left.get());
          shared_store(entry_at(slot.get()), first + place_in_tile(element), order.key_words());
          left.set(left.get() ^ b.word(1) << element);
          slot.set(slot.get() + 1);
        });
    group_.barrier();
    return shared_load(counter);
  }

  value entry_at(value slot) const {
    return own.planes_at() + team_ * own.list_pitch() + slot * (order.key_words() + 1);
  }
  values listed(value slot) const {
    values words(order.key_words() + 1);
    for (u32 word = 0; word < words.size(); ++word) words[word] = shared_load(entry_at(slot), word);
    return words;
  }

  const u32 bits_;
  const sum_reducer adding_ = word_sum();
  workgroup group_;
  const value team_, lane_;
};

}  // namespace wavefold::detail::kernels
