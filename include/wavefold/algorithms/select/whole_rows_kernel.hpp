// A workgroup takes a whole row: it searches, reading the row once for each digit, and then writes the row's records.
// A segment that is too long for one workgroup, or that continues in another piece, gets a slot as a long row.
#pragma once

#include "wavefold/algorithms/select/search.hpp"
#include "wavefold/algorithms/select/shortlist.hpp"

namespace wavefold::detail::kernels {

class whole_rows_kernel : select_context {
 public:
  explicit whole_rows_kernel(const select_spec& what)
      : select_context(what, 0, what.segmented), search_(*this, what.ranked_words()) {}

  generated_kernel generate() {
    ir::loop(group_id(), g.outputs, group_count(), [&](value row) {
      const claim mine =
          own.segmented ? claim_segment(row) : claim{ir::as_pair(b.word(0)), whole_length(), b.truth(true)};
      // Lavapipe can jump over a branch, but runs the body of a loop at least once.
      own.skips_most ? ir::when(mine.is_solved, [&] { solve(row, mine); }) : solve(row, mine);
    });
    return finished();
  }

 private:
  struct claim {
    ir::word_pair begin, end;
    value is_solved;  ///< This workgroup selects from the row in this launch.
  };

  void solve(value row, const claim& mine) {
    const ranked_row source(*this, row, mine.begin, select(mine.is_solved, mine.end, mine.begin));
    if (!order.picks) return find_quantiles(source, row, mine.is_solved);
    const value found = own.shortlist_slots != 0 ? pick_few(source, row) : pick(source, row);
    ir::when(lane == 0 && mine.is_solved, [&] { scratch.store(head_at(row), lesser(found, a.wanted)); });
    group.barrier();
  }

  /// A segment belongs to the piece in which it begins.
  claim claim_segment(value row) {
    const value at = step_along(a.offsets.first, kept_coordinates(row), a.offsets.kept_steps);
    const auto bound_at = [&](value address) {
      const ir::word_pair given = load_bound(offsets, address, own.offset_type);
      return select(given < whole_length(), given, whole_length());
    };
    const ir::word_pair begin = bound_at(at), stated_end = bound_at(at + a.offset_step);
    const ir::word_pair end = select(stated_end < begin, begin, stated_end), length = end - begin;
    const ir::word_pair piece_end = piece_origin() + ir::as_pair(g.length);
    const value has_length = a.least_length <= length.low && length.low <= a.most_length;
    const value is_mine = has_length && !(begin < piece_origin()) && (begin < piece_end || a.is_last != 0);
    const value wants_slot = is_mine && (piece_end < end || ir::as_pair(a.longest_whole) < length);
    if (own.skips_most) return {begin, end, is_mine};
    ir::when(wants_slot && lane == 0, [&] {
      const value slot = scratch.atomic_add(b.word(slot_requests_word), b.word(1));
      ir::when(slot < a.slots, [&] {
        store_words(scratch, a.slots_at + slot * a.slot_words, {row, begin.low, begin.high, length.low, length.high});
      });
      search_.post({slot});
    });
    const value slot = search_.collect({row})[0];
    return {begin, end, is_mine && !(wants_slot && slot < a.slots)};
  }

  digit_search::outcome last_pick(const ranked_row& source) {
    return search_.run([&](const entry_user& use) { source.for_each(use); },
                       [&](value all) { return lesser(all, a.wanted) - 1; }, digit_search::ends_with_its_rank);
  }

  /// Writes the picks unsorted. Like `pick_few`, returns a count n such that the row has min(n, `a.wanted`) picks.
  value pick(const ranked_row& source, value row) {
    const digit_search::outcome found = last_pick(source);
    const values last = found.shared.last();
    ir::when(lane == 0, [&] { search_.post({b.word(0)}); });
    group.barrier();
    source.for_each(up_to(last, [&](const entry& e) {
      store_words(scratch, record_at(row, shared_fetch_add(*this, search_.broadcast_at(), b.word(1))), e.words);
    }));
    return found.total;
  }

  /// If many keys tie, the shortlist overflows. A radix search then finds the last pick, and the list is refilled.
  value pick_few(const ranked_row& source, value row) {
    const shortlist list(*this, source);
    const ir::variables last(list.bound());
    const ir::variable count(b.word(~0U));
    ir::loop_while(
        b, [&] { return count.get() > list.room(); },
        [&] {
          only_if(count.get() != ~0U, [&] { last.set(last_pick(source).shared.last()); });
          count.set(list.fill(last.get()));
        });
    list.sort_into(row, count.get());
    return count.get();
  }

  /// Once a bucket has one entry, a last pass finds its key and the next key. A NaN has the least key of all.
  void find_quantiles(const ranked_row& source, value row, value is_solved) {
    ir::loop(b.word(0), a.wanted, 1, [&](value which) {
      const digit_search::outcome found =
          search_.run([&](const entry_user& use) { source.for_each(use); },
                      [&](value all) { return low(quantile_place(fraction(which), zero_extend(all)).rank); },
                      [](const digit_search::bucket& so_far) { return so_far.count == 1; });
      const value first = key_in(found.shared.words, own.key_words());
      const value last = key_in(found.shared.last(), own.key_words());
      // Complements, because the strategies take maxima.
      const ir::variable at(order.zero_key(b)), after(order.zero_key(b));
      source.for_each([&](const entry& e) {
        const value key = key_in(e.words, own.key_words());
        at.set(greater(at.get(), select(e.valid && (key >= first || order.is_nan_key(key)), ~key, 0)));
        after.set(greater(after.get(), select(e.valid && key > last, ~key, 0)));
      });
      const value lower = least(at), next = least(after);
      ir::when(lane == 0 && is_solved, [&] {
        const value upper = select(found.rank + 1 < found.count, lower, next);
        store_words(scratch, record_at(row, which), ir::to_words(values{lower, upper, zero_extend(found.total)}));
      });
    });
  }

  value least(const ir::variable& complement) {
    const value found = ~group.reduce({complement.get()})[0];
    group.barrier();
    return found;
  }

  const digit_search search_;
};

}  // namespace wavefold::detail::kernels
