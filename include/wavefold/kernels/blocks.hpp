// An order of vectors that suits two operands whose storage orders differ. The first two axes are cut into blocks of 16
// vectors by 32 rows, in which 32 neighbouring lanes take 4 vectors of each of 8 rows. Both operands are then read in
// whole sectors of 32 bytes, with no trip through shared memory.
#pragma once

#include "wavefold/kernels/context.hpp"

namespace wavefold::detail::kernels {

struct blocks {
  static constexpr u32 vectors = 16, rows = 32;

  struct place {
    values coordinates;  ///< Of the vector's first element, or of one inside if it lies outside.
    value is_inside;
  };

  /// With those that pad the blocks at the edges. Both extents are at least `rows`, so there are under 3 an element.
  template <class Word>
  static Word vector_count(Word length, Word across, Word down, u32 width) {
    return (across + (vectors * width - 1)) / (vectors * width) * ((down + (rows - 1)) / rows) *
           (length / (across * down)) * (vectors * rows);
  }

  /// Neighbouring blocks lie below one another, which continues the transposed operand's runs.
  static place place_of(const context& k, value vector) {
    const axis_words<value>& extents = k.g.reduced_extents;
    axis_words<value> counts = extents;
    counts[0] = ir::divide_up(extents[1], rows);
    counts[1] = ir::divide_up(extents[0], vectors * k.spec.width);
    values at = coordinates_of(vector / (vectors * rows), counts, k.spec.reduced_rank);
    const value column = (at[1] * vectors + ((vector & 3) | (vector >> 3 & 12))) * k.spec.width;
    const value row = at[0] * rows + ((vector >> 2 & 7) | (vector >> 4 & 24));
    const value is_inside = column < extents[0] && row < extents[1];
    at[0] = ir::lesser(column, extents[0] - k.spec.width);
    at[1] = ir::lesser(row, extents[1] - 1);
    return {at, is_inside};
  }
};

}  // namespace wavefold::detail::kernels
