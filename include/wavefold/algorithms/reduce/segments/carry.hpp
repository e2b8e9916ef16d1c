// Segments of an input that must be cut. The pieces run in order. Each finishes the segments that end in it, and
// carries the states of the unfinished segments to the next piece, so a piece works only on segments that touch it.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/reduce/scheduler.hpp"

namespace wavefold::detail {

inline void reduce_in_order(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) {
  for (std::size_t i = 0; i < parts.ends.size(); ++i) {
    const piece_carry carry{piece.carry.has_earlier || i > 0, piece.carry.has_later || i + 1 < parts.ends.size(),
                            piece.carry.disorder_at};
    scheduler.reduce({parts.part(piece.space, i), piece.finishes, piece.free, carry});
  }
}

inline void reduce_with_carry(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) {
  if (piece.carry.is_used()) return reduce_in_order(scheduler, piece, parts);
  // Each carry rounds the state, so more than `max_parts` pieces are reduced in runs and folded. A fold is also needed
  // if the kernel cannot bind all the fields of the result.
  if (parts.ends.size() > max_parts || (piece.finishes && scheduler.specs.all[0].field_count == 0))
    return scheduler.cut_reduced(piece, parts, max_parts);

  // Overlapping segments may all continue into the next piece, so every output has room for a carried state.
  const u64 disorder_at = round_up(piece.free, backend::binding_alignment / 4);
  const u64 words = piece.space.outputs() * scheduler.specs.state_words;
  const u64 cuts = divide_up(words, std::max<u64>(scheduler.room_words(disorder_at) / 2, 1));
  if (cuts > 1) return scheduler.cut(piece, parts_needed{1, cuts});
  iteration_space space = piece.space;
  space.accesses.push_back(scheduler.states_of(space, 1, 0, disorder_at + 1));
  scheduler.target.out.add_zeroing({scheduler.target.scratch, 4 * disorder_at, 4});
  reduce_in_order(scheduler, {space, piece.finishes, disorder_at + 1 + words, {.disorder_at = disorder_at}}, parts);
}

}  // namespace wavefold::detail
