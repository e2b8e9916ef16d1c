// One lane's part of a tile of a row, or of neighbouring rows. Each operand is loaded when a pass first needs it, so
// weights take no registers while the row is being reduced.
#pragma once

#include "wavefold/algorithms/map_along/packed_run.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/workgroup.hpp"
#include "wavefold/kernels/write_vector.hpp"

namespace wavefold::detail::kernels {

/// The rows that a team takes in one round. One with none left reads the last again, so that it reaches every barrier.
struct team_rows {
  team_rows(context& k, const along_spec& spec, value index, value round)
      : lane(spec.in_columns ? index / spec.teams() : index % spec.team),
        first((round * spec.teams() + (spec.in_columns ? index % spec.teams() : index / spec.team)) *
              spec.rows_per_lane()),
        is_inside(first < k.g.outputs),
        kept(k.kept_coordinates(ir::lesser(first, k.g.outputs - spec.rows_per_lane()))),
        head(k.b.word(0)),
        run(k, spec, index, round) {
    // The access pattern gives all wide accesses the same head.
    for (std::size_t i = 0; i < spec.operands.size() && spec.is_ragged; ++i) {
      if (spec.operands[i].mode == load_mode::wide)
        head = (0 - start(k.g.operands[i]) / spec.operands[i].field.spacing) % spec.width;
    }
    for (std::size_t i = 0; i < spec.results.size() && spec.is_ragged; ++i) {
      if (spec.wide_sinks[i]) head = (0 - start(k.g.sinks[i])) % spec.width;
    }
    vectors = spec.in_columns ? k.g.length : (k.g.length - head) / spec.width;
  }

  value start(const addressing<value>& access) const { return step_along(access.first, kept, access.kept_steps); }

  value lane, first, is_inside;
  values kept;
  value head;     ///< The elements before the row's first aligned vector.
  value vectors;  ///< The whole ones.
  packed_run run;
};

class row_tile {
 public:
  row_tile(context& k, const along_spec& spec, const team_rows& rows, value tile)
      : k_(k), spec_(spec), rows_(rows), loaded_(spec.operands.size()) {
    const u32 step = spec.in_columns ? 1 : spec.width, ends = spec.is_ragged ? spec.width - 1 : 0;
    const value tail = rows.head + rows.vectors * step;
    // The first tile also takes the head and the tail, an element at a time. Positions must rise for an index.
    const auto add_ends = [&](u32 first, u32 end) {
      for (u32 at = first; at < end; at += spec.team) {
        const value slot = rows.lane + at, is_head = slot < ends, index = select(is_head, slot, tail + slot - ends);
        const value is_wanted = tile == 0 && slot < end && index < select(is_head, rows.head, k.g.length);
        places_.push_back({ir::lesser(index, k.g.length - 1), is_wanted, 1});
      }
    };
    add_ends(0, spec.rows->is_indexed ? ends : 2 * ends);
    for (u32 i = 0; i < spec.loads; ++i) {
      const bool may_end = !spec.is_resident || u64{i + 1} * spec.load_length() + ends > spec.least_length;
      const value wanted = (tile * spec.loads + i) * spec.team + rows.lane;
      places_.push_back({rows.head + (may_end ? ir::lesser(wanted, rows.vectors - 1) : wanted) * step,
                         may_end ? wanted < rows.vectors : k.b.truth(true), spec.width});
    }
    if (spec.rows->is_indexed) add_ends(ends, 2 * ends);
  }

  /// A batch for each of the lane's rows. `supplied` has, for each of them, the results of the earlier stages.
  std::vector<batch> items_of(const row_program::stage& stage, const states& supplied) {
    const ir::function map = map_of(stage, *spec_.map);
    std::vector<batch> rows(spec_.rows_per_lane());
    for (const batch& items : through(map, operands_behind(spec_.operands, map, map.results), supplied, true)) {
      for (u32 j = 0; j < items.size(); ++j) rows[j % rows.size()].push_back(items[j]);
    }
    return rows;
  }

  void write_elements(const states& supplied) {
    if (std::popcount(spec_.rows->row_outputs) == std::ssize(spec_.results)) return;
    std::vector<batch> all = outputs(false, supplied);
    if (spec_.is_packed && all[0][0].valid.known() == 1) return write_packed(all);
    for (u32 i = 0; i < all.size(); ++i) write(i, all[i], rows_.is_inside, spec_.rows->row_outputs);
  }

  /// The first lane of a team writes them, if `is_ready`. Its tile is the first.
  void write_rows(const states& supplied, value is_ready) {
    if (spec_.rows->row_outputs == 0) return;
    batch items = outputs(true, supplied)[0];
    items.resize(spec_.rows_per_lane());
    write(0, items, is_ready && rows_.is_inside && rows_.lane == 0, ~spec_.rows->row_outputs);
  }

 private:
  /// One load's elements. A lane that has none left reads some others again.
  struct place {
    value index;  ///< Of the first, in the row.
    value is_wanted;
    u32 width;
  };

  std::vector<batch> outputs(bool of_rows, const states& supplied) {
    const std::span<const ir::id> all = spec_.map->results;
    std::vector<ir::id> parts(all.begin() + spec_.rows->first_output_part, all.end() - 1);
    if (!of_rows) parts.back() = all.back();
    const u32 wanted =
        operands_behind(spec_.operands, *spec_.map, written_results(*spec_.map, *spec_.rows, spec_.results, of_rows));
    return through(with_results(*spec_.map, parts, true), wanted, supplied, !of_rows);
  }

  void write(u32 load, batch& items, value is_written, u32 left_out) const {
    for (item& i : items) i.valid = i.valid && is_written;
    write_vector(
        k_, items, spec_.results, [&](std::size_t sink, u32 j) { return address(k_.g.sinks[sink], load, j); },
        left_out);
  }

  void write_packed(const std::vector<batch>& loads) const {
    for (std::size_t sink = 0; sink < spec_.results.size(); ++sink) {
      if (spec_.rows->is_row_output(sink)) continue;
      std::vector<values> words;
      for (const batch& items : loads) words.push_back(stored_words(items[0].parts, spec_.results)[sink]);
      rows_.run.store(sink, std::move(words));
    }
  }

  /// A batch for each load. The operands that are not `wanted` are taken as 0.
  std::vector<batch> through(const ir::function& map, u32 wanted, const states& supplied, bool masks) {
    std::vector<batch> out(places_.size());
    for (u32 load = 0; load < places_.size(); ++load) {
      const auto [first, is_within, width] = places_[load];
      std::vector<values> elements(width);
      std::size_t next_supplied = 0;
      for (std::size_t i = 0; i < spec_.operands.size(); ++i) {
        const operand_spec& o = spec_.operands[i];
        const bool is_supplied = o.kind == &supplied_operand, is_wanted = (wanted >> i & 1) != 0;
        if (is_wanted && !is_supplied) {
          append_operand(i, load, elements);
          continue;
        }
        for (u32 part = 0; part < o.kind->parts(o.type); ++part, next_supplied += is_supplied ? 1 : 0) {
          for (u32 j = 0; j < width; ++j)
            elements[j].push_back(is_wanted ? supplied[j % supplied.size()][next_supplied]
                                            : k_.b.constant(ir::type_of(o.type), 0));
        }
      }
      for (u32 j = 0; j < width; ++j) {
        const value index = spec_.in_columns ? first : first + j;
        out[load].push_back(through_map(&map, {elements[j], masks ? is_within : k_.b.truth(true), index}));
      }
    }
    return out;
  }

  void append_operand(std::size_t i, u32 load, std::vector<values>& elements) {
    if (spec_.packed_operands[i] && loaded_[i].empty()) {
      for (const values& parts : rows_.run.load(i)) loaded_[i].push_back({parts});
    }
    if (loaded_[i].size() == load) loaded_[i].push_back(fetch(i, load, elements));
    for (u32 j = 0; j < elements.size(); ++j) {
      const values& parts = loaded_[i][load][j];
      elements[j].insert(elements[j].end(), parts.begin(), parts.end());
    }
  }

  /// An operand's parts for each element of a vector, given those of the operands before it.
  std::vector<values> fetch(std::size_t i, u32 load, std::vector<values> elements) const {
    const operand_spec& o = spec_.operands[i];
    const addressing<value>& access = k_.g.operands[i];
    const auto earlier = std::ssize(elements[0]);
    if (elements.size() == 1) return {load_element(k_, i, address(access, load, 0), elements[0])};
    if (o.mode == load_mode::shifted) {
      const values words = load_shifted(k_.operands[i], address(access, load, 0, 1), spec_.width, bytes_of(o.type));
      for (u32 j = 0; j < spec_.width; ++j) elements[j] = element_in(words, o.type, j);
      return elements;
    }
    load_vector(
        k_, i, elements, [&](u32 j) { return address(access, load, j); },
        [&] { return address(access, load, 0, o.field.spacing) / (spec_.width * o.field.spacing); });
    for (values& parts : elements) parts.erase(parts.begin(), parts.begin() + earlier);
    return elements;
  }

  /// A `known_step` saves a product.
  value address(const addressing<value>& access, u32 load, u32 element, u32 known_step = 0) const {
    axis_words<value> steps = access.reduced_steps;
    if (known_step != 0 && !spec_.in_columns) steps[0] = k_.b.word(known_step);
    const values coordinates = coordinates_of(places_[load].index, k_.g.reduced_extents, spec_.reduced_rank);
    return step_along(rows_.start(access), coordinates, steps) +
           element * (spec_.in_columns ? access.kept_steps[0] : steps[0]);
  }

  context& k_;
  const along_spec& spec_;
  const team_rows& rows_;
  std::vector<place> places_;
  std::vector<std::vector<std::vector<values>>> loaded_;  ///< The parts of each operand, load and element so far.
};

}  // namespace wavefold::detail::kernels
