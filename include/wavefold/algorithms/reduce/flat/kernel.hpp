// Reduces the whole input to one result. Each workgroup reduces its share of the tiles to a state; then a second
// launch, or the last workgroup to arrive, folds the states.
#pragma once

#include <bit>

#include "wavefold/algorithms/reduce/team_family.hpp"

namespace wavefold::detail::kernels {

inline team whole_workgroup(reduction_context& k) {
  return {k.group.index(), k.b.word(static_cast<u32>(std::countr_zero(k.group.size())))};
}

/// No workgroup waits, so no forward progress is assumed. The fold is in index order, so the result's bits do not
/// depend on the order of arrival. The ticket is reset to 0 for the next launch.
inline void fold_in_last_workgroup(reduction_context& k, value partials_at, const values& state) {
  const ir::buffer scratch = k.bind(ir::access::coherent);
  const value is_first = k.group.index() == 0;
  const value ticket = k.b.word(0);
  // A structure of arrays, one for each word of the state, since no cache will coalesce the last workgroup's loads.
  const auto store_partial = [&] {
    store_words(scratch, partials_at + k.group_id(), ir::to_words(state), k.group_count());
  };
  ir::when(k.group.arrives_last(scratch, ticket, k.group_count(), store_partial), [&] {
    const values total = k.group.reduce(accumulate_scratch(k, *k.spec.op, scratch, whole_workgroup(k), partials_at,
                                                           k.b.word(1), k.group_count(), k.group_count()));
    ir::when(is_first, [&] {
      scratch.store(ticket, k.b.word(0));
      k.deliver({}, k.b.word(0), k.op.advance(total, k.origin()));
    });
    // Without this barrier, PoCL 3.1 runs the branch above in every invocation, and the last invocation's store wins.
    k.group.barrier();
  });
}

inline void flat_kernel(reduction_context& k) {
  const team_arguments<value> a = k.declare_arguments<team_arguments>();
  const values state = k.group.reduce(with_whole_input(k, whole_workgroup(k), [&](const auto& input) {
    return accumulate_from(k, 1, input, share_of(a.tiles, k.group_id(), input.counted_tiles()))[0];
  }));
  ir::when(
      k.reduction.folds_splits ? k.group_count() > 1 : k.b.truth(false),
      [&] { fold_in_last_workgroup(k, a.free_at, state); },
      [&] { ir::when(k.group.index() == 0, [&] { k.deliver({}, k.group_id(), k.op.advance(state, k.origin())); }); });
}

}  // namespace wavefold::detail::kernels
