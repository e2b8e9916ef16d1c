// The kernels of the merge sort (`spec.hpp`). Offsets that fall misplace elements, but move none outside the row.
#pragma once

#include "wavefold/algorithms/sort/merge/spec.hpp"
#include "wavefold/kernels/offsets.hpp"

namespace wavefold::detail::kernels {

class merge_kernel : context {
 public:
  explicit merge_kernel(const merge_spec& what)
      : context(what, what.results.size() + 1),
        own_(what),
        a_(declare_arguments<merge_arguments>()),
        offsets_(what.offset_type ? bind(ir::access::read) : ir::buffer{}),
        workspace_(sinks.back()),
        start_(g.sinks[what.results.size()].first),
        tiles_(ir::divide_up(g.length, what.tile)) {
    if (what.offset_type) covered_ = {bound(b.word(0)), bound(a_.offset_count - 1)};
  }

  /// Fills the table, with a lane for each tile.
  generated_kernel find_segments() {
    ir::when(group_id() == 0 && lane_of(*this) == 0, [&] { workspace_.store(start_, b.word(0)); });
    for_each_task(*this, tiles_, [&](value tile) {
      const value first = tile * own_.tile, end = ir::lesser(first + own_.tile, g.length);
      const auto describe = [&](u32 word, value position, value edge) {
        const value passed =
            ir::partition_point(b.word(0), a_.offset_count, [&](value i) { return bound(i) <= position; });
        const value is_inside = passed - 1 < a_.offset_count - 1, next = select(is_inside, passed, 1);
        store_words(workspace_, entry_of(tile) + word,
                    {passed, select(is_inside, bound(next - 1), edge),
                     select(is_inside, bound(ir::lesser(next, a_.offset_count - 1)), edge)});
      };
      describe(tile_entry::head_passed, first, first);
      describe(tile_entry::tail_passed, end - 1, end);
    });
    return finish(0, 0).in_role("segments");
  }

  generated_kernel sort_tiles() {
    bitonic_tile sorter(*this, own_.tile, own_.tile, own_.key_bits + own_.label_bits());
    ir::loop(group_id(), g.outputs * tiles_, group_count(), [&](value task) {
      const value row = task / tiles_, tile = task % tiles_, first = tile * own_.tile;
      const value count = ir::lesser(g.length - first, own_.tile);
      const sorted_row elements(*this, own_, row);
      sorter.sort(count, [&](value /*row*/, values positions) {
        for (value& position : positions) position = position + first;
        return labelled_keys(elements, tile, positions);
      });
      sorter.read([&](const std::vector<bitonic_tile::entry>& entries) { leave_tile(row, tile, count, entries); });
      if (!own_.offset_type) return;
      const value spanned = segment_at(tile, first).tiles;
      ir::when(lane_of(*this) == 0 && spanned > own_.fan_in, [&] { workspace_.atomic_max(start_, spanned); });
    });
    return finish(0, sorter.shared_words()).in_role("tiles");
  }

  generated_kernel merge_runs() {
    const value run_tiles = b.word(1) << a_.run_bits;
    const value has_work = own_.offset_type ? a_.run_bits == 0 || workspace_.load(start_) > run_tiles : b.truth(true);
    for_each_task(*this, select(has_work, g.outputs * tiles_ * own_.tile, 0), [&](value task) {
      // The work is mostly at the tiles' ends, so each tile deals its elements to the lanes in another order.
      const value tile = task / own_.tile, row = spec.kept_rank == 0 ? b.word(0) : tile / tiles_;
      const value position = (task ^ (tile * 0x9e3779b1U >> 22 << 5) % own_.tile) - row * tiles_ * own_.tile;
      const segment around = segment_at(position / own_.tile, position);
      ir::when(around.tiles > run_tiles, [&] {
        const values record = load_words(workspace_, at(a_.from, row, position), own_.key_words() + 1, plane());
        const value place = merged_place(row, position, around, {record.begin(), record.end() - 1});
        const auto deliver = [&] {
          const sorted_row elements(*this, own_, row);
          elements.write(place, elements.at(ir::lesser(record.back(), g.length - 1), around.begin));
        };
        ir::when(around.tiles <= run_tiles * own_.fan_in, deliver,
                 [&] { store_words(workspace_, at(a_.to, row, place), record, plane()); });
      });
    });
    return finish(0, 0).in_role("merge");
  }

 private:
  struct segment {
    value begin, end;
    value tiles;  ///< That it spans.
  };

  value plane() const { return g.outputs * g.length; }
  value at(value side, value row, value position) const { return start_ + side + row * g.length + position; }
  value entry_of(value tile) const { return start_ + 1 + tile * u32{tile_entry::words}; }

  value bound(value index) {
    const ir::word_pair found = load_bound(offsets_, a_.offsets.first + index, *own_.offset_type);
    return clamp_bound(found, {b.word(0), b.word(0)}, g.length);
  }

  /// The segment of a position, if it is its tile's first or last. Any other spans no tiles.
  segment segment_at(value tile, value position) {
    if (!own_.offset_type) return {b.word(0), g.length, select(position < g.length, tiles_, 0)};
    const values entry = load_words(workspace_, entry_of(tile), tile_entry::words);
    const value is_head = position < entry[tile_entry::head_end];
    const value begin = select(is_head, entry[tile_entry::head_begin], entry[tile_entry::tail_begin]);
    const value end = select(is_head, entry[tile_entry::head_end], entry[tile_entry::tail_end]);
    return {begin, end, select(begin <= position && position < end, (end - 1) / own_.tile - begin / own_.tile + 1, 0)};
  }

  value is_in_a_segment(value position) const { return covered_[0] <= position && position < covered_[1]; }

  /// Each key under its label. An element that is in no segment has the key 0, and so stays in place.
  std::vector<values> labelled_keys(const sorted_row& elements, value tile, const values& positions) {
    std::vector<values> keys;
    for (const value position : positions) keys.push_back(elements.at(position, b.word(0)).key);
    if (!own_.offset_type) return keys;
    const values begins = segment_begins(tile, positions);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      bit_string key;
      key.append(select(is_in_a_segment(positions[i]), keys[i], values(keys[i].size(), b.word(0))), own_.key_bits);
      key.append(begins[i], own_.label_bits());
      keys[i] = key.words;
    }
    return keys;
  }

  /// For each position, the last of the tile's offsets that is not after it, or else the tile's first position.
  values segment_begins(value tile, const values& positions) {
    const value first = workspace_.load(entry_of(tile) + u32{tile_entry::head_passed});
    const value end = ir::greater(workspace_.load(entry_of(tile) + u32{tile_entry::tail_passed}), first);
    const values passed = ranks_within(values(positions.size(), first), values(positions.size(), end), end - first,
                                       [&](std::size_t i, value index) { return bound(index) <= positions[i]; });
    values begins;
    for (const value count : passed)
      begins.push_back(select(count == first, tile * own_.tile, bound(ir::greater(count, 1) - 1)));
    return begins;
  }

  /// Binary searches side by side, in ranges of up to `longest`. Each gives the first index that `is_before` rejects.
  /// That is also asked of the index before an empty range, which does not begin at 0 unless all are empty.
  template <std::invocable<std::size_t, value> IsBefore>
  values ranks_within(const values& firsts, const values& ends, value longest, const IsBefore& is_before) {
    const ir::variables found(firsts);
    const ir::variable step(select(longest == 0, 0, b.word(0x80000000U) >> (leading_zeros(longest) & 31)));
    const auto try_step = [&] {
      values next = found.get();
      for (std::size_t i = 0; i < next.size(); ++i) {
        const value further = ir::lesser(next[i] + step.get(), ends[i]);
        next[i] = select(is_before(i, further - 1), further, next[i]);
      }
      found.set(next);
      step.set(step.get() / 2);
    };
    ir::loop_while(
        b, [&] { return step.get() != 0; }, try_step);
    return found.get();
  }

  /// Delivers the elements whose segments end within the tile, and leaves the others' keys for the first round.
  void leave_tile(value row, value tile, value count, const std::vector<bitonic_tile::entry>& entries) {
    const sorted_row elements(*this, own_, row);
    const value first = tile * own_.tile;
    std::vector<sorted_row::record> records;
    for (std::size_t i = 0; i < entries.size() && own_.offset_type; ++i) {
      const value source = first + ir::lesser(entries[i].position, count - 1);
      const value label = bit_string{entries[i].key}.slice(own_.key_bits, own_.label_bits())[0];
      records.push_back(elements.at(source, select(is_in_a_segment(source), first + label, 0)));
    }
    const segment head = segment_at(tile, first), tail = segment_at(tile, first + count - 1);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const value place = first + entries[i].place;
      const auto keep = [&] {
        values record = bit_string{entries[i].key}.slice(0, own_.key_bits);
        record.push_back(first + entries[i].position);
        store_words(workspace_, at(a_.to, row, place), record, plane());
      };
      const value goes_on = (head.tiles > 1 && place < head.end) || (tail.tiles > 1 && tail.begin <= place);
      ir::when(entries[i].place < count, [&] {
        own_.offset_type ? ir::when(goes_on, keep, [&] { elements.write(place, records[i]); }) : keep();
      });
    }
  }

  /// Runs count from the segment's first tile. Of equal keys, those of an earlier run come first.
  value merged_place(value row, value position, const segment& around, const values& key) {
    const value run_length = b.word(own_.tile) << a_.run_bits, origin = around.begin / own_.tile * own_.tile;
    const value run = (position - origin) / own_.tile >> a_.run_bits, own_run = run % own_.fan_in;
    const value last_run = (around.tiles - 1) >> a_.run_bits;
    const auto begin_of = [&](value which) {
      return select(which > last_run, around.end, ir::greater(origin + which * run_length, around.begin));
    };
    values firsts, ends;
    for (u32 i = 0; i + 1 < own_.fan_in; ++i) {
      const value other = run - own_run + i + as_word(own_run <= i);
      firsts.push_back(begin_of(other));
      ends.push_back(begin_of(other + 1));
    }
    const values ranks =
        ranks_within(firsts, ends, ir::lesser(run_length, around.end - around.begin), [&](std::size_t i, value index) {
          const values other = load_words(workspace_, at(a_.from, row, index), own_.key_words(), plane());
          return select(b.word(static_cast<u32>(i)) < own_run, !is_less(key, other), is_less(other, key));
        });
    value place = begin_of(run - own_run) + position - begin_of(run);
    for (std::size_t i = 0; i < ranks.size(); ++i) place = place + ranks[i] - firsts[i];
    return place;
  }

  const merge_spec& own_;
  const merge_arguments<value> a_;
  const ir::buffer offsets_, workspace_;
  const value start_, tiles_;
  values covered_;  ///< The first offset and the last.
};

}  // namespace wavefold::detail::kernels
