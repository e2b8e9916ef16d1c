// Writes each element of the input to its place in the outputs. Vectors run along the first output's finest axis.
#pragma once

#include "wavefold/algorithms/store/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/tiles.hpp"
#include "wavefold/kernels/write_vector.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct store_arguments {
  sharing<Word> tiles;
  /// Neighbouring tiles are taken in turn from so many planes of so many tiles each, whose inputs interleave. They then
  /// meet in the cache, and the input comes from memory once.
  Word planes, plane_tiles;
};

class store_kernel : context {
 public:
  explicit store_kernel(const store_spec& what)
      : context(what, what.results.size(), ir::access::aliased),
        store_(what),
        a_(declare_arguments<store_arguments>()),
        lanes_(what.tuning.workgroup_size),
        lane_(lane_of(*this)) {}

  generated_kernel generate() {
    store_.tile_side != 0 ? transpose() : spec.tiled ? cover_image() : stream();
    return finish(0, store_.shared_words());
  }

 private:
  /// Whole tiles test nothing, and all of a tile's loads come before its stores. The elements before the first aligned
  /// vector and after the last tile are then taken one at a time.
  void stream() {
    const value head = ir::lesser((0 - skew()) % spec.width, g.outputs);
    const value tiles = (g.outputs - head) / store_.tile_elements();
    const share mine = share_of(a_.tiles, group_id(), tiles);
    ir::loop(mine.first, mine.end, mine.step, [&](value turn) {
      const value tile = tile_at(turn, tiles);
      std::vector<values> places;
      std::vector<std::vector<values>> vectors;
      for (u32 i = 0; i < spec.loads; ++i) {
        places.push_back(kept_coordinates(head + ((tile * spec.loads + i) * lanes_ + lane_) * spec.width));
        vectors.push_back(load(places.back(), spec.width));
      }
      for (u32 i = 0; i < spec.loads; ++i) write(places[i], vectors[i]);
    });
    const value tiled = tiles * store_.tile_elements();
    ir::loop(group_id() * lanes_ + lane_, g.outputs - tiled, group_count() * lanes_, [&](value i) {
      const values place = kept_coordinates(select(i < head, i, i + tiled));
      write(place, load(place, 1));
    });
  }

  value tile_at(value turn, value tiles) {
    const ir::variable tile(turn);
    ir::when(b.truth(spec.kept_rank > 1) && a_.planes > 1, [&] {
      const value block = a_.planes * a_.plane_tiles, within = turn % block, first = turn - within;
      tile.set(select(first + block <= tiles, first + within % a_.planes * a_.plane_tiles + within / a_.planes, turn));
    });
    return tile.get();
  }

  void cover_image() {
    const tile_walk walk(spec, lane_, g.kept_extents);
    const share mine = share_of(a_.tiles, group_id(), walk.tiles());
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      std::vector<blocks::place> places;
      std::vector<std::vector<values>> vectors;
      for (u32 i = 0; i < spec.loads; ++i) {
        places.push_back(walk.place_of(tile, i, true));
        vectors.push_back(load(places.back().coordinates, spec.width));
      }
      for (u32 i = 0; i < spec.loads; ++i)
        ir::when(places[i].is_inside, [&] { write(places[i].coordinates, vectors[i]); });
    });
  }

  /// The elements before the first aligned vector. The access pattern makes that the same for all wide accesses.
  value skew() {
    for (std::size_t i = 0; i < sinks.size() && store_.peels(); ++i) {
      if (store_.wide_sinks[i]) return g.sinks[i].first;
    }
    for (std::size_t i = 0; i < operands.size() && store_.peels(); ++i) {
      if (spec.operands[i].mode == load_mode::wide) return g.operands[i].first / spec.operands[i].field.spacing;
    }
    return b.word(0);
  }

  /// The tiles' two directions, and then the other axes.
  axis_words<value> tiled_extents() {
    axis_words<value> out;
    out.fill(b.word(1));
    for (u32 axis = 0, end = store_.row_rank + store_.tile_rank; axis < spec.kept_rank; ++axis) {
      value& joined = out[axis < store_.row_rank ? 0 : axis < end ? 1 : axis - end + 2];
      joined = joined * g.kept_extents[axis];
    }
    return out;
  }

  /// From coordinates in `tiled_extents` to those of the axes.
  values untiled(const values& place) const {
    axis_words<value> across = g.kept_extents;
    std::shift_left(across.begin(), across.end(), store_.row_rank);
    values out = coordinates_of(place[0], g.kept_extents, store_.row_rank);
    for (const value coordinate : coordinates_of(place[1], across, store_.tile_rank)) out.push_back(coordinate);
    out.insert(out.end(), place.begin() + 2, place.end());
    return out;
  }

  /// A square tile is read along its second direction, and written along its first.
  void transpose() {
    const u32 side = store_.tile_side, rank = spec.kept_rank + 2 - store_.row_rank - store_.tile_rank;
    const axis_words<value> extents = tiled_extents();
    axis_words<value> counts = extents;
    value tiles = b.word(1);
    for (u32 axis = 0; axis < rank; ++axis) {
      if (axis < 2) counts[axis] = ir::divide_up(counts[axis], side);
      tiles = tiles * counts[axis];
    }
    const share mine = share_of(a_.tiles, group_id(), tiles);
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      values corner = coordinates_of(tile, counts, rank);
      for (u32 axis = 0; axis < 2; ++axis) corner[axis] = corner[axis] * side;
      fill_tile(corner, extents);
      workgroup_barrier(*this);
      drain_tile(corner, extents);
      workgroup_barrier(*this);
    });
  }

  /// A lane past the input's edge reads the edge again.
  void fill_tile(const values& corner, const axis_words<value>& extents) {
    const u32 side = store_.tile_side;
    const u32 together = power_within(side * side / lanes_, 1, 16);
    ir::loop(lane_, side * side, together * lanes_, [&](value first) {
      std::vector<values> loaded(together);
      for (u32 j = 0; j < together; ++j) {
        values place = corner;
        place[0] = ir::lesser(corner[0] + (first + j * lanes_) / side, extents[0] - 1);
        place[1] = ir::lesser(corner[1] + (first + j * lanes_ % side) % side, extents[1] - 1);
        for (std::size_t i = 0; i < operands.size(); ++i) {
          if (!store_.transposed[i]) continue;
          for (const value word : load_words(operands[i], address_of(i, untiled(place)), spec.operands[i].type))
            loaded[j].push_back(word);
        }
      }
      for (u32 j = 0; j < together; ++j) {
        const value slot = first + j * lanes_ + (first + j * lanes_) / side;
        for (u32 row = 0; row < loaded[j].size(); ++row)
          ir::shared_store(slot, loaded[j][row], row * store_.tile_words());
      }
    });
  }

  void drain_tile(const values& corner, const axis_words<value>& extents) {
    const u32 side = store_.tile_side;
    ir::loop(lane_ * spec.width, side * side, lanes_ * spec.width, [&](value index) {
      values place = corner;
      place[0] = corner[0] + index % side;
      place[1] = corner[1] + index / side;
      ir::when(place[0] < extents[0] && place[1] < extents[1], [&] {
        write(untiled(place), load(untiled(place), spec.width, index % side * (side + 1) + index / side));
      });
    });
  }

  /// The place of the element `further` on in a vector.
  values along_row(values place, u32 further) {
    if (store_.row_rank == 1) place[0] = place[0] + std::exchange(further, 0);
    for (; further != 0; --further) {
      value carries = b.truth(true);
      for (u32 axis = 0; axis < store_.row_rank; ++axis) {
        const value next = place[axis] + as_word(carries);
        carries = b.truth(axis + 1 < store_.row_rank) && next == g.kept_extents[axis];
        place[axis] = select(carries, 0, next);
      }
    }
    return place;
  }

  value address_in_vector(const addressing<value>& access, const values& place, u32 element) {
    if (store_.row_rank > 1) return step_along(access.first, along_row(place, element), access.kept_steps);
    return step_along(access.first, place, access.kept_steps) + element * access.kept_steps[0];
  }

  value address_of(std::size_t operand, const values& place) const {
    return step_along(g.operands[operand].first, place, g.operands[operand].kept_steps);
  }

  /// The operands' parts for a vector, or for one element. The transposed ones come from `slot` of the tile on.
  std::vector<values> load(const values& place, u32 width, value slot = {}) {
    std::vector<values> elements(width);
    u32 row = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const operand_spec& o = spec.operands[i];
      const value first = address_of(i, place);
      if (!store_.transposed[i] && width > 1) {
        load_vector(
            *this, i, elements, [&](u32 j) { return address_in_vector(g.operands[i], place, j); },
            [&] { return first / (width * o.field.spacing); });
        continue;
      }
      values words(store_.transposed[i] ? (bytes_of(o.type) + 3) / 4 : 0);
      for (u32 j = 0; j < width; ++j) {
        for (u32 w = 0; w < words.size(); ++w)
          words[w] = ir::shared_load(slot, (row + w) * store_.tile_words() + j * (store_.tile_side + 1));
        for (const value part : words.empty() ? load_element(*this, i, first, elements[j]) : ir::decode(words, o.type))
          elements[j].push_back(part);
      }
      row += static_cast<u32>(words.size());
    }
    return elements;
  }

  void write(const values& place, const std::vector<values>& elements) {
    batch items;
    for (const values& parts : elements) items.push_back(through_map(spec.map.get(), {parts, b.truth(true), {}}));
    write_vector(*this, items, store_.results,
                 [&](std::size_t sink, u32 j) { return address_in_vector(g.sinks[sink], place, j); });
  }

  const store_spec& store_;
  const store_arguments<value> a_;
  const u32 lanes_;
  const value lane_;
};

}  // namespace wavefold::detail::kernels
