// Walks two axes in rectangles, a workgroup to each. A GPU keeps an image's texels in small blocks, so the lanes of a
// subgroup then share cache lines that a row of them would each use only a part of.
#pragma once

#include <algorithm>

#include "wavefold/kernels/load.hpp"

namespace wavefold::detail::kernels {

/// A workgroup's batches, laid row by row: first the lanes of one load, then those of the next.
struct tile_shape {
  explicit tile_shape(const kernel_spec& spec)
      : vectors(std::min(spec.tuning.tile_width, spec.tuning.workgroup_size * spec.loads)),
        columns(vectors * spec.width),
        rows(spec.tuning.workgroup_size * spec.loads / vectors) {}

  /// The number of tiles that cover a rectangle.
  template <class Word>
  Word count(Word width, Word height) const {
    return (width + (columns - 1)) / columns * ((height + (rows - 1)) / rows);
  }

  u32 vectors;  ///< In a row.
  u32 columns, rows;
};

/// Where one lane's vectors lie.
class tile_walk {
 public:
  tile_walk(const kernel_spec& spec, value lane, const axis_words<value>& extents)
      : spec_(spec), shape_(spec), lane_(lane), width_(extents[0]), height_(extents[1]) {}

  value tiles() const { return shape_.count(width_, height_); }

  value is_interior(value tile) const {
    const values corner = corner_of(tile);
    return corner[0] + shape_.columns <= width_ && corner[1] + shape_.rows <= height_;
  }

  /// Only an `edge` tile is tested. Rows are whole vectors.
  blocks::place place_of(value tile, u32 load, bool edge) const {
    const values corner = corner_of(tile);
    const u32 first = load * spec_.tuning.workgroup_size;
    const value column = corner[0] + lane_ % shape_.vectors * spec_.width + first % shape_.vectors * spec_.width;
    const value row = corner[1] + lane_ / shape_.vectors + first / shape_.vectors;
    if (!edge) return {{column, row}, tile.owner->truth(true)};
    return {{ir::lesser(column, width_ - spec_.width), ir::lesser(row, height_ - 1)}, column < width_ && row < height_};
  }

 private:
  values corner_of(value tile) const {
    const value across = ir::divide_up(width_, shape_.columns);
    const value down = tile / across;
    return {(tile - down * across) * shape_.columns, down * shape_.rows};
  }

  const kernel_spec& spec_;
  tile_shape shape_;
  value lane_, width_, height_;
};

/// All the elements of a launch with one output. It stands in for a `row_source` whose team is the workgroup.
class tile_source : source {
 public:
  tile_source(context& k, value lane) : source(k, {}), walk_(k.spec, lane, k.g.reduced_extents) {}

  value counted_tiles() const { return select(k_.g.length == 0, 0, walk_.tiles()); }
  value is_interior(value tile) const { return walk_.is_interior(tile); }

  std::vector<batch> read(value tile, bool edge) const {
    batch items;
    for (u32 load = 0; load < k_.spec.loads; ++load) {
      const blocks::place place = walk_.place_of(tile, load, edge);
      read_vector(place, place.coordinates[1] * k_.g.reduced_extents[0] + place.coordinates[0], items);
    }
    apply_map(items);
    return {items};
  }

 private:
  tile_walk walk_;
};

/// Gives `use` the source of a launch whose workgroups share all its elements.
template <class Use>
auto with_whole_input(context& k, const team& workgroup, const Use& use) {
  return k.spec.tiled ? use(tile_source(k, workgroup.lane))
                      : use(row_source(k, workgroup, {}, k.b.word(0), k.g.length));
}

}  // namespace wavefold::detail::kernels
