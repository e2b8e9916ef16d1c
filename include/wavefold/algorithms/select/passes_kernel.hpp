// The passes over long rows other than the filter: sampling, counting a digit, searching a short list, and gathering
// the picks. They read little of the input unless a bracket has missed, so one kernel serves every layout.
#pragma once

#include "wavefold/algorithms/select/long_row.hpp"

namespace wavefold::detail::kernels {

class passes_kernel : select_context {
 public:
  explicit passes_kernel(const select_spec& what) : select_context(what), search_(*this, what.ranked_words()) {}

  generated_kernel generate() {
    long_row::for_each_task(*this, [&](const long_row& r, value part) {
      ir::when(is_step(select_step::sample), [&] { sample(r, part); });
      if (order.picks) ir::when(is_step(select_step::gather), [&] { gather(r, part); });
      if (order.picks) search_in_one_group(r);
      ir::loop(b.word(0), select(is_step(select_step::count), b.word(own.searches()), 0), 1,
               [&](value search) { count(r, part, search); });
    });
    return finished();
  }

 private:
  /// Each task clears and reports all its bins, so a list gets `few_tasks` tasks if a lane then has 8 to 64 entries.
  static constexpr u32 few_tasks = 128, least_listed = 8, most_listed = 64;

  /// A masked element is sampled as all ones, which is no valid position.
  void sample(const long_row& r, value part) {
    const ranked_row source = r.source();
    const value samples = r.samples(), stratum = ~0U / greater(samples, 1);
    ir::loop(part * own.lanes() + lane, samples, r.parts * own.lanes(), [&](value index) {
      const value point = sampled_fraction(index, stratum);
      const ir::word_pair position =
          ir::as_pair(multiply_high(point, r.length.low)) + ir::as_pair(point) * ir::as_pair(r.length.high);
      source.with_element(position, [&](const entry& e) {
        for (u32 word = 0; word < own.entry_words(); ++word)
          scratch.store(r.sample_at() + word * samples + index, select(e.valid, e.words[word], ~0U));
      });
    });
  }

  /// The part of a search's entries that one task reads. A list is read by the launch for the input's first piece.
  struct portion {
    value reads_list, from, to;
    value is_empty() const { return reads_list && from >= to; }
  };

  portion portion_of(const long_row& r, value part, value search) const {
    const value listed = select(a.is_first != 0, scratch.load(r.bracket_at(search / 2) + slot_layout::listed), 0);
    const value usual = lesser(greater(listed / few_tasks, least_listed * own.lanes()), most_listed * own.lanes());
    const value each = greater(divide_up(listed, r.parts), usual);
    // Each search starts at a different task, so that the searches run in parallel.
    const value turn = (part + search * (r.parts / own.searches())) % r.parts;
    const value from = lesser(turn, divide_up(listed, each)) * each;
    return {scratch.load(r.search_at(search) + slot_layout::reads_list) != 0, from, lesser(from + each, listed)};
  }

  /// One of the two loops is empty. Written as the sides of a branch between barriers, they crash PoCL 5's compiler.
  void for_each_entry(const long_row& r, value part, value search, const portion& mine, const entry_user& use) {
    r.for_each_listed(r.list_at(search / 2), r.list_room(), own.ranked_words(), mine.from,
                      select(mine.reads_list, mine.to, 0), use);
    const ranked_row source = r.source();
    const share tiles = r.tiles_of(source, part);
    source.for_each({tiles.first, select(mine.reads_list, 0, tiles.end), tiles.step}, use);
  }

  void count(const long_row& r, value part, value search) {
    const portion mine = portion_of(r, part, search);
    only_if(r.is_searching(search) && !mine.is_empty(), [&] {
      search_.count(r.load_prefix(search), [&](const entry_user& use) { for_each_entry(r, part, search, mine, use); });
      ir::loop(lane, own.bins(), own.lanes(),
               [&](value bin) { add_to_count(r.bin_at(search, bin), search_.counted(bin)); });
      group.barrier();
    });
  }

  /// The row has one task, which finds every digit of the last pick.
  void search_in_one_group(const long_row& r) {
    const value zero = b.word(0);
    only_if(is_step(select_step::search) && r.is_searching(zero), [&] {
      const portion all = portion_of(r, zero, zero);
      const value rank = scratch.load(r.search_at(zero) + slot_layout::rank);
      const digit_search::outcome found =
          search_.run([&](const entry_user& use) { for_each_entry(r, zero, zero, all, use); },
                      [&](value /*total*/) { return rank; }, digit_search::ends_with_its_rank);
      ir::when(lane == 0, [&] { r.store_prefix(zero, found.shared); });
      group.barrier();
    });
  }

  void gather(const long_row& r, value part) {
    const value search = b.word(0);
    const entry_user record = up_to(r.load_prefix(search).last(), [&](const entry& e) {
      store_words(scratch, record_at(r.row, scratch.atomic_add(r.at + slot_layout::gathered, b.word(1))), e.words);
    });
    for_each_entry(r, part, search, portion_of(r, part, search), record);
  }

  const digit_search search_;
};

}  // namespace wavefold::detail::kernels
