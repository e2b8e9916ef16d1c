// The end of a round in a kernel whose teams may share an output with teams of other workgroups.
#pragma once

#include "wavefold/algorithms/reduce/team_family.hpp"

namespace wavefold::detail::kernels {

/// The outputs that one team reduces in a round, and where its lanes lie in the workgroup.
struct team_task {
  team lanes;
  value span, spacing;  ///< As `workgroup::reduce_teams` takes them.
  value round, split;
  value output;  ///< The team's first output. If it is out of range, the team writes nothing.
  values kept;
};

/// Combines a team's states and writes them. In a launch that folds its splits, each workgroup stores its states in
/// scratch and increments the round's ticket, and the last to arrive folds them in split order. So no workgroup waits,
/// and the result's bits do not depend on the order of arrival.
class team_finisher {
 public:
  team_finisher(reduction_context& k, const team_arguments<value>& a) : k_(k), a_(a) {
    if (k.reduction.folds_splits) scratch_ = k.bind(ir::access::coherent);
  }

  void finish(const team_task& t, const states& mine) const {
    const value leads = t.lanes.lane == 0 && t.output < k_.g.outputs;
    if (!k_.reduction.folds_splits) return deliver(t, leads, t.split, k_.group.reduce_teams(mine, t.span, t.spacing));

    // One loop runs both tree reductions, of the lanes' states and of the splits', which keeps the code small.
    const std::vector<ir::variables> totals(mine.begin(), mine.end());
    const ir::variable repeats(k_.b.truth(true)), is_whole(a_.folds_splits == 0);
    ir::loop_while(
        k_.b, [&] { return repeats.get(); },
        [&] {
          const states combined = k_.group.reduce_teams(current(totals), t.span, t.spacing);
          assign(totals, combined);
          repeats.set(k_.b.truth(false));
          ir::when(!is_whole.get(), [&] {
            ir::when(leads, [&] { store_partials(t, combined); });
            k_.group.barrier(true);  // Orders every team's stores before the ticket.
            const value is_last = k_.group.arrives_last(scratch_, t.round, a_.splits, [] {});
            ir::when(is_last && k_.group.index() == 0, [&] { scratch_.store(t.round, k_.b.word(0)); });
            ir::when(is_last, [&] { assign(totals, gather(t, mine.size())); });
            repeats.set(is_last);
            is_whole.set(is_last);
          });
        });
    deliver(t, leads && is_whole.get(), select(a_.folds_splits == 0, t.split, 0), current(totals));
  }

 private:
  static void assign(const std::vector<ir::variables>& to, const states& from) {
    for (std::size_t j = 0; j < to.size(); ++j) to[j].set(from[j]);
  }

  void deliver(const team_task& t, value delivers, value split, states totals) const {
    ir::when(delivers, [&] {
      for (values& total : totals) total = k_.op.advance(total, k_.origin());
      k_.deliver_run(t.kept, split, totals);
    });
  }

  /// States are stored as a structure of arrays, one array for each word, so that the fold's loads are coalesced.
  value word_step() const { return k_.g.outputs * a_.splits; }
  value place_of(value output, value split) const {
    const bool across = k_.reduction.family->traits.across_outputs;
    return a_.free_at + (across ? split * k_.g.outputs + output : output * a_.splits + split);
  }

  void store_partials(const team_task& t, const states& all) const {
    for (u32 j = 0; j < all.size(); ++j)
      store_words(scratch_, place_of(t.output + j, t.split), ir::to_words(all[j]), word_step());
  }

  /// Combines this lane's share of each output's partial states. The share is too short to need a cascade.
  states gather(const team_task& t, std::size_t count) const {
    const auto outputs = static_cast<u32>(count);
    const u32 loads = k_.reduction.splits_in_flight;
    const value first = ir::lesser(t.output, k_.g.outputs - outputs);
    const share tiles{k_.b.word(0), t.lanes.tiles_for(a_.splits, loads), k_.b.word(1), true};
    return accumulate(k_, *k_.spec.op, outputs, tiles, [&](value tile, const accumulators& into) {
      std::vector<batch> batches(count);
      for (u32 load = 0; load < loads; ++load) {
        const value split = t.lanes.vector(tile, loads, load);
        for (u32 j = 0; j < outputs; ++j) {
          const value place = place_of(first + j, ir::lesser(split, a_.splits - 1));
          batches[j].push_back({load_state(scratch_, place, k_.op, word_step()), split < a_.splits, split});
        }
      }
      states folded;
      for (const batch& items : batches) folded.push_back(combine_items(k_.op, items));
      into.add(folded);
    });
  }

  reduction_context& k_;
  const team_arguments<value>& a_;
  ir::buffer scratch_;
};

}  // namespace wavefold::detail::kernels
