// Segments of an input that must be cut. The parts run in order. Each finishes the segments that end in it, and hands
// the states of those that go on to the next, so that a part's work is that of its own segments.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/reduce/scheduler.hpp"

namespace wavefold::detail {

inline void run_legs(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) {
  for (std::size_t i = 0; i < parts.ends.size(); ++i) {
    const relay_leg leg{piece.relay.has_earlier || i > 0, piece.relay.has_later || i + 1 < parts.ends.size(),
                        piece.relay.note_at};
    scheduler.reduce({parts.part(piece.space, i), piece.finishes, piece.free, leg});
  }
}

inline void relay_segments(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) {
  if (piece.relay.has_earlier || piece.relay.has_later) return run_legs(scheduler, piece, parts);
  // A state is rounded at each leg, so a long relay is broken up. A kernel that cannot bind all the fields of the
  // result leaves them to a fold.
  if (parts.ends.size() > max_parts || (piece.finishes && scheduler.specs.all[0].field_count == 0))
    return scheduler.cut_reduced(piece, parts, max_parts);

  // Segments that overlap may all go on, so each has room for a state.
  const u64 note_at = round_up(piece.free, backend::binding_alignment / 4);
  const u64 words = piece.space.outputs() * scheduler.specs.state_words;
  const u64 cuts = divide_up(words, std::max<u64>(scheduler.room_words(note_at) / 2, 1));
  if (cuts > 1) return scheduler.cut(piece, parts_needed{1, cuts});
  iteration_space space = piece.space;
  space.accesses.push_back(scheduler.states_of(space, 1, 0, note_at + 1));
  scheduler.target.out.add_zeroing({scheduler.target.scratch, 4 * note_at, 4});
  run_legs(scheduler, {space, piece.finishes, note_at + 1 + words, {.note_at = note_at}}, parts);
}

}  // namespace wavefold::detail
