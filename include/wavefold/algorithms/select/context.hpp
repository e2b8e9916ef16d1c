// What the kernels of a selection share: their arguments, the layout of scratch, and how a row is read as entries.
#pragma once

#include <functional>

#include "wavefold/algorithms/select/spec.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/offsets.hpp"

namespace wavefold::detail::kernels {

enum class select_step : u32 { assign, sample, bracket, locate, count, narrow, search, gather };

template <class Word>
struct select_arguments {
  Word step;
  Word length_low, length_high;  ///< The length of a whole row, or of the axis that segments lie along.
  Word position_bits;            ///< The most bits in a position.
  Word wanted;                   ///< Records for each row.
  std::array<Word, rank_rule::most_brackets> fraction_low, fraction_high, fraction_float;

  Word is_first, is_last;  ///< Whether this launch has the first, or the last, piece of its rows.
  addressing<Word> offsets;
  Word offset_step;                ///< From a segment's first bound to its second.
  Word longest_whole;              ///< A longer segment takes a slot, if one is free.
  Word least_length, most_length;  ///< Other segments are left to another launch.

  Word slots, slot_words;
  Word parts;  ///< The tasks that share a long row. Segments have one for each 2^part_bits elements.
  Word part_bits;
  Word samples;     ///< The sample size for a row of the whole length.
  Word list_words;  ///< For each row, or for all the segments together.
  Word heads_at, records_at, slots_at, lists_at;

  Word sorts;                  ///< Not 0 if a delivery must put the picks in order.
  Word first_rank;             ///< The first rank that a delivery writes out.
  Word first_record, records;  ///< The records of each row that a delivery visits.
};

/// Words of scratch that count the segments that asked for a slot, and the tasks of the segments that got a slot.
inline constexpr u32 slot_requests_word = ticket_bytes / 4, tasks_word = slot_requests_word + 1;
inline constexpr u32 select_header_words = slot_requests_word + backend::binding_alignment / 4;

/// The word offsets in a long row's slot. Counts and positions take two words, the low word first.
struct slot_layout {
  static constexpr u32 row = 0, begin = 1, length = 3, first_task = 5, parts = 6;  // Of a segment.
  static constexpr u32 counted = 7, has_nan = 9, gathered = 10;

  static constexpr u32 brackets = 12, bracket_words = 4;
  static constexpr u32 before = 0, listed = 2, overflowed = 3;

  /// Until the `locate` step, a search's prefix holds a bound of its bracket.
  static constexpr u32 searches = brackets + rank_rule::most_brackets * bracket_words, search_words = 12;
  static constexpr u32 prefix = 0, depth = 4, rank = 5, reads_list = 7, is_done = 8;

  static u32 bins_at(const select_spec& spec) { return searches + spec.searches() * search_words; }
  static u32 words(const select_spec& spec) { return bins_at(spec) + spec.searches() * 2 * spec.bins(); }
};

/// Whether entry `a` comes before entry `b`.
inline value precedes(const values& a, const values& b) {
  value before = a.back() < b[a.size() - 1];
  for (std::size_t word = a.size() - 1; word-- > 0;) before = a[word] < b[word] || (a[word] == b[word] && before);
  return before;
}

inline values words_from_top(value key) {
  return key.type() == ir::type::int32 ? values{key} : values{high(key), low(key)};
}
inline value key_in(std::span<const value> words, u32 key_words) {
  return key_words == 1 ? words[0] : join(words[1], words[0]);
}

struct entry {
  values words;
  value valid;
};
using entry_user = std::function<void(const entry&)>;
using entry_loop = std::function<void(const entry_user&)>;

/// Wraps `use` so that it runs only on the valid entries that do not come after `last`.
inline entry_user up_to(const values& last, const entry_user& use) {
  return [=](const entry& e) { ir::when(e.valid && !precedes(last, e.words), [&] { use(e); }); };
}

class select_context : public context {
 public:
  explicit select_context(const select_spec& what, std::size_t sink_count = 0, bool reads_offsets = false)
      : context(what, sink_count),
        own(what),
        order(what.order()),
        a(declare_arguments<select_arguments>()),
        scratch(bind(ir::access::write)),
        offsets(reads_offsets ? bind(ir::access::read) : ir::buffer{}),
        group(b, what.tuning, what.device, *what.op),
        lane(group.index()) {}

  generated_kernel finished() const { return finish(group.pinned_subgroup_size(), group.shared_words()); }

  value is_step(select_step which) const { return a.step == static_cast<u32>(which); }
  ir::word_pair whole_length() const { return {a.length_low, a.length_high}; }
  ir::word_pair piece_origin() const { return {g.positions.base_low, g.positions.base_high}; }
  value head_at(value row) const { return a.heads_at + row * own.head_words(); }
  value record_at(value row, value index) const { return a.records_at + (row * a.wanted + index) * own.record_words(); }

  /// A branch that may contain barriers, on a condition that is uniform in the workgroup. It is written as a loop,
  /// because PoCL duplicates all the code that follows each such branch.
  template <std::invocable Body>
  void only_if(value condition, const Body& body) {
    ir::loop(b.word(0), as_word(condition), 1, [&](value /*once*/) { body(); });
  }

  static value among(const std::array<value, rank_rule::most_brackets>& each, value which) {
    value found = each[0];
    for (u32 i = 1; i < each.size(); ++i) found = select(which == i, each[i], found);
    return found;
  }
  value fraction(value which) const { return join(among(a.fraction_low, which), among(a.fraction_high, which)); }

  /// A count in scratch has two words. Additions are 32-bit atomics that carry from the low word to the high.
  value load_count(value at) const { return join(scratch.load(at), scratch.load(at + 1)); }
  void store_count(value at, value count) const { store_words(scratch, at, {low(count), high(count)}); }
  void add_to_count(value at, value more) const {
    ir::when(more != 0, [&] {
      const value sum = scratch.atomic_add(at, more) + more;
      if (own.position_words == 2) ir::when(sum < more, [&] { scratch.atomic_add(at + 1, lane.owner->word(1)); });
    });
  }

  const select_spec& own;
  const ranker order;
  const select_arguments<value> a;
  const ir::buffer scratch, offsets;
  workgroup group;
  const value lane;
};

/// The part of a row that lies in this launch's piece of the input.
class ranked_row {
 public:
  /// `begin` and `end` are the row's bounds along the reduced axes of the whole input.
  ranked_row(select_context& k, value row, const ir::word_pair& begin, const ir::word_pair& end)
      : k_(k),
        kept_(k.kept_coordinates(row)),
        shift_(k.piece_origin() - begin),
        first_(k.own.segmented ? clamp_bound(begin, k.piece_origin(), k.g.length) : k.b.word(0)),
        length_(clamp_bound(end, k.piece_origin(), k.g.length) - first_),
        source_(k, {k.lane, k.b.word(static_cast<u32>(std::countr_zero(k.own.lanes())))}, kept_, first_, length_) {}

  value tiles() const { return source_.tiles(); }

  /// About the position of a tile's first element. It never decreases from one tile or piece to the next.
  values tile_position(value tile) const {
    return position_words(first_ + lesser(tile * k_.own.tile_elements(), length_ - 1));
  }

  template <std::invocable<const std::vector<entry>&> Use>
  void read(value tile, const Use& use) const {
    read_tile(source_, tile, [&](const std::vector<batch>& batches) {
      std::vector<entry> entries;
      for (const item& i : batches[0]) entries.push_back(entry_of(i));
      use(entries);
    });
  }

  void for_each(const share& tiles, const entry_user& use) const {
    ir::loop(tiles.first, tiles.end, tiles.step, [&](value tile) {
      read(tile, [&](const std::vector<entry>& entries) {
        for (const entry& e : entries) use(e);
      });
    });
  }
  void for_each(const entry_user& use) const { for_each({k_.b.word(0), tiles(), k_.b.word(1)}, use); }

  /// Reads the element at a position of the row, if it is in this piece. The kernel's vector width must be 1.
  void with_element(const ir::word_pair& position, const entry_user& use) const {
    const ir::word_pair index = position - shift_;
    ir::when(index.high == 0 && index.low - first_ < length_, [&] {
      const row_source one(k_, {index.low - first_, k_.b.word(0)}, kept_, first_, length_);
      use(entry_of(one.read(k_.b.word(0), true)[0][0]));
    });
  }

 private:
  values position_words(value index) const {
    const ir::word_pair position = shift_ + ir::as_pair(index);
    return k_.own.position_words == 1 ? values{position.low} : values{position.high, position.low};
  }

  entry entry_of(const item& i) const {
    values words = words_from_top(k_.order.key_for(i.parts[0]));
    for (const value word : position_words(i.position)) words.push_back(word);
    return {words, i.valid};
  }

  select_context& k_;
  const values kept_;
  const ir::word_pair shift_;  ///< From an index in the piece to a position in the row.
  const value first_, length_;
  const row_source source_;
};

}  // namespace wavefold::detail::kernels
