// Finds a small number k of picks in two reads of a row. The first finds each lane's best key. The k-th best of those
// keys bounds the k picks, and seldom many more entries. The second lists and sorts those entries in shared memory.
#pragma once

#include "wavefold/algorithms/select/context.hpp"

namespace wavefold::detail::kernels {

/// Overlays the shared memory of `digit_search`, so the two cannot run at the same time.
class shortlist {
 public:
  shortlist(select_context& k, const ranked_row& source) : k_(k), source_(source), slots_(k.own.shortlist_slots) {
    k.group.reserve_shared(k.own.shortlist_words());
  }

  u32 room() const { return k_.own.shortlist_room(); }

  /// Returns an upper bound on the picks' entries.
  values bound() const {
    const ir::variable best(k_.b.word(~0U));
    source_.for_each([&](const entry& e) { best.set(lesser(best.get(), select(e.valid, e.words[0], ~0U))); });
    // Complements, because the atomics take maxima.
    ir::when(k_.lane < slots_, [&] { shared_store(k_.lane, ~best.get()); });
    ir::when(k_.lane == 0, [&] { shared_store(bound_at(), k_.b.word(0)); });
    k_.group.barrier();
    if (k_.own.lanes() > slots_) {
      ir::when(k_.lane >= slots_, [&] { shared_atomic_max(k_.lane % slots_, ~best.get()); });
      k_.group.barrier();
    }
    ir::when(k_.lane < slots_, [&] {
      const value mine = shared_load(k_.lane);
      ir::when(slots_above(mine) < k_.a.wanted, [&] { shared_atomic_max(bound_at(), ~mine); });
    });
    k_.group.barrier();
    values last(k_.own.entry_words(), k_.b.word(~0U));
    last[0] = shared_load(bound_at());
    return last;
  }

  /// Lists the entries up to `last`, and returns their number. The list is complete only if that is at most `room()`.
  value fill(const values& last) const {
    ir::when(k_.lane == 0, [&] { shared_store(count_at(), k_.b.word(0)); });
    k_.group.barrier();
    source_.for_each(up_to(last, [&](const entry& e) {
      const value place = shared_atomic_add(count_at(), k_.b.word(1));
      ir::when(place < room(), [&] {
        for (u32 word = 0; word < e.words.size(); ++word) shared_store(place * e.words.size(), e.words[word], word);
      });
    }));
    k_.group.barrier();
    const value count = shared_load(count_at());
    k_.group.barrier();
    return count;
  }

  /// Sorts the `count` listed entries by counting, and writes the best `a.wanted` as the row's records.
  void sort_into(value row, value count) const {
    ir::loop(k_.lane, count, k_.own.lanes(), [&](value place) {
      const values mine = listed(place);
      const ir::variable rank(k_.b.word(0));
      ir::loop(k_.b.word(0), count, 1,
               [&](value other) { rank.set(rank.get() + as_word(precedes(listed(other), mine))); });
      ir::when(rank.get() < k_.a.wanted, [&] { store_words(k_.scratch, k_.record_at(row, rank.get()), mine); });
    });
    k_.group.barrier();
  }

 private:
  value bound_at() const { return k_.b.word(k_.own.shortlist_words() - 2); }
  value count_at() const { return k_.b.word(k_.own.shortlist_words() - 1); }

  value slots_above(value mine) const {
    const ir::variable count(k_.b.word(0));
    ir::loop(k_.b.word(0), slots_, select_spec::least_slots, [&](value first) {
      value sum = count.get();
      for (u32 i = 0; i < select_spec::least_slots; ++i) sum = sum + as_word(shared_load(first, i) > mine);
      count.set(sum);
    });
    return count.get();
  }

  values listed(value place) const {
    values words(k_.own.entry_words());
    for (u32 word = 0; word < words.size(); ++word) words[word] = shared_load(place * words.size(), word);
    return words;
  }

  select_context& k_;
  const ranked_row& source_;
  const u32 slots_;
};

}  // namespace wavefold::detail::kernels
