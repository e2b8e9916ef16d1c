// The filter pass, the one full read of long rows: it counts the entries before each bracket, and lists those in it.
//
// Positions are compared once for each tile, so an element costs only key comparisons. Every entry counted as before a
// bracket still precedes every listed entry, and a list stays short however many keys are equal.
#pragma once

#include "wavefold/algorithms/select/long_row.hpp"

namespace wavefold::detail::kernels {

class filter_kernel : select_context {
 public:
  explicit filter_kernel(const select_spec& what) : select_context(what) {
    group.reserve_shared(stage_at(order.brackets));
  }

  generated_kernel generate() {
    long_row::for_each_task(*this, [&](const long_row& r, value part) {
      ir::loop(lane, counter_words, own.lanes(), [&](value word) { shared_store(word, b.word(0)); });
      group.barrier();
      filter(r, part);
      group.barrier();
      ir::when(lane == 0, [&] { report(r); });
      group.barrier();
      for (u32 bracket = 0; bracket < order.brackets; ++bracket) flush(r, bracket);
      group.barrier();
    });
    return finished();
  }

 private:
  // Shared memory holds these counters for each bracket, then the row's counters, then each bracket's staging buffer.
  static constexpr u32 staged = 0, refused = 1, before = 2, listed_at = 3, bracket_words = 4;
  static constexpr u32 counted = rank_rule::most_brackets * bracket_words, has_nan = counted + 1,
                       counter_words = counted + 2;

  value counter(u32 bracket, u32 word) { return b.word(bracket * bracket_words + word); }
  u32 stage_at(u32 bracket) const { return counter_words + bracket * own.ranked_words() * own.staged_entries; }

  /// Marks the lane's entries that pass `test` in one word: a bit mask in the low half, and the count in the high half.
  /// So an element costs one addition for each bound.
  template <std::invocable<const entry&> Test>
  value marks_of(const std::vector<entry>& entries, const Test& test) {
    value marks = b.word(0);
    for (u32 i = 0; i < entries.size(); ++i)
      marks = select(entries[i].valid && test(entries[i]), marks + (one_more | 1U << i), marks);
    return marks;
  }
  static constexpr u32 one_more = 1U << 16;

  /// A bound within one tile: it takes the keys below `key`, or all keys if `takes_all`.
  struct cutoff {
    value key, takes_all;
  };

  cutoff cutoff_for(const values& limit, const values& position, bool includes_it) const {
    const values place(limit.begin() + own.key_words(), limit.end());
    const value key = key_in(limit, own.key_words());
    const value takes_ties = includes_it ? !precedes(place, position) : precedes(position, place);
    return {select(takes_ties, key + 1, key), takes_ties && ~key == 0};
  }

  void filter(const long_row& r, value part) {
    std::vector<values> limits;
    for (u32 search = 0; search < own.searches(); ++search)
      limits.push_back(load_words(scratch, r.search_at(b.word(search)) + slot_layout::prefix, own.entry_words()));
    std::vector<ir::variable> earlier;
    for (u32 bracket = 0; bracket < order.brackets; ++bracket) earlier.emplace_back(b.word(0));
    const ir::variable valid(b.word(0)), least(~order.zero_key(b));

    const ranked_row source = r.source();
    const share tiles = r.tiles_of(source, part);
    ir::loop(tiles.first, tiles.end, tiles.step, [&](value tile) {
      const values position = source.tile_position(tile);
      source.read(tile, [&](const std::vector<entry>& entries) {
        const value all = marks_of(entries, [&](const entry& /*e*/) { return b.truth(true); });
        valid.set(valid.get() + all / one_more);
        for (const entry& e : entries) least.set(select(e.valid, lesser(least.get(), key_of(e)), least.get()));
        const auto marks_before = [&](const cutoff& end) {
          return select(end.takes_all, all, marks_of(entries, [&](const entry& e) { return key_of(e) < end.key; }));
        };
        for (u32 bracket = 0; bracket < order.brackets; ++bracket) {
          const value lower = order.picks ? b.word(0) : marks_before(cutoff_for(limits[2 * bracket], position, false));
          const value upper = marks_before(cutoff_for(limits[order.picks ? 0 : 2 * bracket + 1], position, true));
          earlier[bracket].set(earlier[bracket].get() + lower / one_more);
          ir::when(upper > lower, [&] { keep(r, bracket, entries, upper - lower); });
        }
      });
    });

    shared_fetch_add(*this, b.word(counted), valid.get());
    if (order.picks) return;
    ir::when(order.is_nan_key(least.get()), [&] { shared_fetch_add(*this, b.word(has_nan), b.word(1)); });
    for (u32 bracket = 0; bracket < order.brackets; ++bracket)
      shared_fetch_add(*this, counter(bracket, before), earlier[bracket].get());
  }

  value key_of(const entry& e) const { return key_in(e.words, own.key_words()); }

  /// Calls `use(number, words)` on each marked entry. The loop visits only marked entries, since a subgroup has few.
  template <std::invocable<value, const values&> Use>
  void for_each_marked(const std::vector<entry>& entries, value marks, const Use& use) {
    const ir::variable rest(marks % one_more);
    ir::loop(b.word(0), marks / one_more, 1, [&](value number) {
      const value index = 31 - leading_zeros(rest.get());
      rest.set(rest.get() ^ b.word(1) << index);
      std::vector<values> left;
      for (const entry& e : entries) left.emplace_back(e.words.begin(), e.words.begin() + own.ranked_words());
      for (auto half = static_cast<u32>(left.size() / 2); half != 0; half /= 2) {
        for (u32 i = 0; i < half; ++i) left[i] = select((index & half) != 0, left[i + half], left[i]);
      }
      use(number, left[0]);
    });
  }

  /// A lane stages all its marked entries in shared memory, or if they do not fit, writes them straight to the list.
  /// The staged entries then end where the first such lane's would have begun.
  void keep(const long_row& r, u32 bracket, const std::vector<entry>& entries, value marks) {
    const value count = marks / one_more;
    const value first = shared_fetch_add(*this, counter(bracket, staged), count);
    const auto stage = [&](value number, const values& words) {
      for (u32 word = 0; word < words.size(); ++word)
        shared_store(first + number, words[word], stage_at(bracket) + word * own.staged_entries);
    };
    ir::when(
        first + count <= own.staged_entries, [&] { for_each_marked(entries, marks, stage); },
        [&] {
          ir::when(first <= own.staged_entries, [&] { shared_store(counter(bracket, refused), ~first); });
          const value listed = reserve(r, bracket, count);
          for_each_marked(entries, select(listed == no_room, 0, marks), [&](value number, const values& words) {
            for (u32 word = 0; word < words.size(); ++word)
              scratch.store(r.list_at(bracket) + word * r.list_room() + listed + number, words[word]);
          });
        });
  }

  static constexpr u32 no_room = ~0U;

  /// Reserves `count` entries of the list. Returns the first index, or `no_room` if the list overflows.
  value reserve(const long_row& r, u32 bracket, value count) {
    const value at = r.bracket_at(b.word(bracket));
    const value first = scratch.atomic_add(at + slot_layout::listed, count);
    const value fits = first <= r.list_room() && count <= r.list_room() - first;
    ir::when(!fits, [&] { scratch.atomic_or(at + slot_layout::overflowed, b.word(1)); });
    return select(fits, first, no_room);
  }

  value filled(u32 bracket) {
    return lesser(shared_load(counter(bracket, staged)), ~shared_load(counter(bracket, refused)));
  }

  void report(const long_row& r) {
    add_to_count(r.at + slot_layout::counted, shared_load(b.word(counted)));
    if (!order.picks)
      ir::when(shared_load(b.word(has_nan)) != 0, [&] { scratch.atomic_or(r.at + slot_layout::has_nan, b.word(1)); });
    for (u32 bracket = 0; bracket < order.brackets; ++bracket) {
      if (!order.picks)
        add_to_count(r.bracket_at(b.word(bracket)) + slot_layout::before, shared_load(counter(bracket, before)));
      const value count = filled(bracket);
      ir::when(count != 0, [&] { shared_store(counter(bracket, listed_at), reserve(r, bracket, count)); });
    }
  }

  void flush(const long_row& r, u32 bracket) {
    const value first = shared_load(counter(bracket, listed_at));
    ir::loop(lane, select(first == no_room, 0, filled(bracket)), own.lanes(), [&](value place) {
      for (u32 word = 0; word < own.ranked_words(); ++word) {
        scratch.store(r.list_at(bracket) + word * r.list_room() + first + place,
                      shared_load(place, stage_at(bracket) + word * own.staged_entries));
      }
    });
  }
};

}  // namespace wavefold::detail::kernels
