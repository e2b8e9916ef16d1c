// A row that many workgroups share: its slot of search state in scratch, its lists, and its division into tasks.
//
// As in Floyd-Rivest selection, a sample gives each quantile a bracket (a lower and an upper bound), and the picks an
// upper bound. The filter pass counts the entries before the bracket and lists those in it. The search continues in
// the list if that holds the rank, and otherwise in the row.
#pragma once

#include "wavefold/algorithms/select/sampling.hpp"
#include "wavefold/algorithms/select/search.hpp"

namespace wavefold::detail::kernels {

class long_row {
 public:
  long_row(select_context& k, value slot) : at(k.a.slots_at + slot * k.a.slot_words), k_(k) {
    if (!k.own.segmented) {
      row = slot;
      begin = ir::as_pair(k.b.word(0));
      length = k.whole_length();
      first_task = slot * k.a.parts;
      parts = k.a.parts;
      list_words_ = k.a.list_words;
      list_at_ = k.a.lists_at + slot * list_words_;
      return;
    }
    const values header = load_words(k.scratch, at, slot_layout::counted);
    row = header[slot_layout::row];
    begin = {header[slot_layout::begin], header[slot_layout::begin + 1]};
    length = {header[slot_layout::length], header[slot_layout::length + 1]};
    first_task = header[slot_layout::first_task];
    parts = header[slot_layout::parts];
    const value each = k.a.list_words / greater(tasks(k), 1);
    list_words_ = parts * each;
    list_at_ = k.a.lists_at + first_task * each;
  }

  static value count(select_context& k) {
    return k.own.segmented ? lesser(k.scratch.load(k.b.word(slot_requests_word)), k.a.slots) : k.a.slots;
  }

  /// Shares out the tasks of all the rows among the workgroups.
  static void for_each_task(select_context& k, const std::function<void(const long_row&, value part)>& body) {
    ir::loop(k.group_id(), tasks(k), k.group_count(), [&](value task) {
      const long_row found(k, k.own.segmented ? slot_of(k, task) : task / k.a.parts);
      body(found, task - found.first_task);
    });
  }

  ranked_row source() const { return {k_, row, begin, begin + length}; }

  share tiles_of(const ranked_row& from, value part) const {
    if (k_.own.tuning.traversal == traversal::striped) return {part, from.tiles(), parts};
    const value each = divide_up(from.tiles(), parts);
    return {part * each, lesser((part + 1) * each, from.tiles()), k_.b.word(1)};
  }

  /// A segment gets `a.samples` × (its length / the input's)^(2/3) samples. They are stored where the lists will be.
  value samples() const {
    const auto bits = [](const ir::word_pair& count) {
      return 64 - countl_zero(join(count.low, count.high), scalar::uint64);
    };
    const value fewer = k_.own.segmented ? lesser((bits(k_.whole_length()) - bits(length)) * 2 / 3, 31) : k_.b.word(0);
    return lesser(k_.a.samples >> fewer, list_words_ / k_.own.entry_words());
  }
  value sample_at() const { return list_at_; }

  /// The capacity of a bracket's list in entries. A list is a structure of arrays, one for each word of an entry.
  value list_room() const { return list_words_ / (k_.order.brackets * k_.own.ranked_words()); }
  value list_at(const ir::value_or_literal& bracket) const {
    return list_at_ + list_room() * k_.own.ranked_words() * bracket;
  }

  value bracket_at(value bracket) const { return at + slot_layout::brackets + bracket * slot_layout::bracket_words; }
  value search_at(value search) const { return at + slot_layout::searches + search * slot_layout::search_words; }
  value bin_at(value search, value bin) const {
    return at + slot_layout::bins_at(k_.own) + (search * k_.own.bins() + bin) * 2;
  }

  void clear_bin(value search, value bin) const {
    store_words(k_.scratch, bin_at(search, bin), values(2, k_.b.word(0)));
  }

  value is_searching(value search) const { return k_.scratch.load(search_at(search) + slot_layout::is_done) == 0; }
  prefix load_prefix(value search) const {
    return {load_words(k_.scratch, search_at(search) + slot_layout::prefix, k_.own.ranked_words()),
            k_.scratch.load(search_at(search) + slot_layout::depth)};
  }
  void store_prefix(value search, const prefix& found) const {
    store_words(k_.scratch, search_at(search) + slot_layout::prefix, found.words);
    k_.scratch.store(search_at(search) + slot_layout::depth, found.depth);
  }

  /// The workgroup reads entries `from` to `to` of a list whose arrays are `run` words apart, several at a time.
  void for_each_listed(value list, value run, u32 words, value from, value to, const entry_user& use) const {
    const u32 in_flight = k_.own.lanes() == 1 ? 4 : 8;
    ir::loop(from + k_.lane, to, in_flight * k_.own.lanes(), [&](value first) {
      std::vector<entry> entries;
      for (u32 i = 0; i < in_flight; ++i) {
        const value index = first + i * k_.own.lanes();
        entries.push_back({load_words(k_.scratch, list + lesser(index, to - 1), words, run), index < to});
      }
      for (const entry& e : entries) use(e);
    });
  }

  const value at;
  value row, first_task, parts;
  ir::word_pair begin, length;

 private:
  static value tasks(select_context& k) {
    return k.own.segmented ? k.scratch.load(k.b.word(tasks_word)) : k.a.slots * k.a.parts;
  }

  static value slot_of(select_context& k, value task) {
    const auto begins_by = [&](value slot) {
      return k.scratch.load(k.a.slots_at + slot * k.a.slot_words + slot_layout::first_task) <= task;
    };
    return ir::partition_point(k.b.word(1), count(k), begins_by) - 1;
  }

  select_context& k_;
  value list_at_, list_words_;
};

}  // namespace wavefold::detail::kernels
