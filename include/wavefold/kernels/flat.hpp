// The whole input to one result. Each workgroup reduces its share of the tiles to a state; then either a second launch
// folds those, or the last workgroup to arrive does.
#pragma once

#include <bit>

#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

inline team whole_workgroup(context& k) {
  return {k.group.index(), k.b.word(static_cast<u32>(std::countr_zero(k.group.size())))};
}

/// Nobody waits, so no forward progress is assumed; and the fold is in index order, so the bits do not depend on who
/// arrives last. The ticket is left at 0 for the next launch.
inline void fold_in_last_workgroup(context& k, const values& state) {
  const value is_first = k.group.index() == 0;
  const value ticket = k.b.word(0);
  const values words = ir::to_words(state);
  const ir::variable is_last(k.b.word(0));
  ir::when(is_first, [&] {
    context::store_words(k.scratch, k.g.partials_at + k.group_id() * words.size(), words);
    is_last.set(as_word(k.scratch.take_ticket(ticket) + 1 == k.group_count()));
  });
  ir::when(k.group.share_verdict(is_last.get()) != 0, [&] {
    const value step = k.b.word(static_cast<u32>(words.size()));
    const values total =
        k.group.reduce(accumulate_scratch(k, whole_workgroup(k), k.g.partials_at, step, k.group_count()));
    ir::when(is_first, [&] {
      k.scratch.store(ticket, k.b.word(0));
      k.deliver({}, k.b.word(0), k.op.advance(total, k.origin()));
    });
    // Without it PoCL 3.1 has every invocation follow the first into that branch, and the last one's store wins.
    k.group.barrier();
  });
}

inline void flat_kernel(context& k) {
  const row_source input(k, whole_workgroup(k), {}, k.b.word(0), k.g.length);
  const values state =
      k.group.reduce(accumulate_from(k, 1, input, share_of(k.g.tiles, k.group_id(), input.tiles()))[0]);
  ir::when(
      k.spec.tuning.single_launch ? k.group_count() > 1 : k.b.truth(false), [&] { fold_in_last_workgroup(k, state); },
      [&] { ir::when(k.group.index() == 0, [&] { k.deliver({}, k.group_id(), k.op.advance(state, k.origin())); }); });
}

}  // namespace wavefold::detail::kernels
