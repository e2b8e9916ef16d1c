// Runs a `row_program`. A team of lanes reduces its row once for each stage, and all of them get the result.
#pragma once

#include "wavefold/algorithms/map_along/tile.hpp"
#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct along_arguments {
  sharing<Word> rounds;  ///< A round is the rows that a workgroup takes at once.
  sharing<Word> tiles;
  Word splits;     ///< The workgroups that share a round.
  Word states_at;  ///< Where their states lie in scratch, in words.
};

class along_kernel : context {
 public:
  explicit along_kernel(const along_spec& what)
      : context(what, what.results.size(), ir::access::aliased), own_(what), a_(declare_arguments<along_arguments>()) {
    for (const row_program::stage& s : what.rows->stages) groups_.emplace_back(b, what.tuning, what.device, *s.op);
    if (what.splits()) scratch_ = bind(what.tuning.single_launch ? ir::access::coherent : ir::access::write);
  }

  generated_kernel generate() {
    const value sharers = own_.splits() && !own_.is_fold ? a_.splits : b.word(1);
    const share rounds = share_of(a_.rounds, group_id() / sharers, ir::divide_up(g.outputs, own_.rows_per_group()));
    ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
      const team_rows rows(*this, own_, groups_[0].index(), round);
      supplied_.assign(own_.rows_per_lane(), {});
      own_.is_resident ? in_registers(rows)
      : own_.splits()  ? in_splits(rows, round, group_id() % sharers)
                       : in_passes(rows);
    });
    u32 shared_words = own_.is_packed ? own_.tuning.workgroup_size * own_.loads : 0;
    for (const workgroup& group : groups_) shared_words = std::max(shared_words, group.shared_words());
    return finish(groups_[0].pinned_subgroup_size(), shared_words).in_role(own_.is_fold ? "fold" : "");
  }

 private:
  std::size_t stages() const { return groups_.size(); }
  const reducer& op_of(std::size_t stage) const { return *own_.rows->stages[stage].op; }

  void in_registers(const team_rows& rows) {
    row_tile tile(*this, own_, rows, b.word(0));
    for (std::size_t stage = 0; stage < stages(); ++stage) supply(stage, exchange(stage, visit(tile, stage)));
    if (own_.rows->needs_final_pass) tile.write_elements(supplied_);
    tile.write_rows(supplied_, b.truth(true));
  }

  /// Every other pass runs backwards, and so begins with what the cache has seen last.
  void in_passes(const team_rows& rows) {
    const value tiles = tiles_of(rows);
    const auto tile_at = [&](value turn, std::size_t pass) {
      return row_tile(*this, own_, rows, pass % 2 == 0 ? turn : tiles - 1 - turn);
    };
    for (std::size_t stage = 0; stage < stages(); ++stage) {
      const states mine = accumulate(*this, op_of(stage), own_.rows_per_lane(), {b.word(0), tiles, b.word(1)},
                                     [&](value turn, const accumulators& into) {
                                       row_tile tile = tile_at(turn, stage);
                                       into.add(visit(tile, stage));
                                     });
      supply(stage, exchange(stage, mine));
    }
    if (own_.rows->needs_final_pass)
      ir::loop(b.word(0), tiles, 1, [&](value turn) { tile_at(turn, stages()).write_elements(supplied_); });
    tile_at(b.word(0), 0).write_rows(supplied_, b.truth(true));
  }

  /// The last workgroup to arrive folds the splits' states in their order, or else another launch does.
  void in_splits(const team_rows& rows, value round, value split) {
    const auto add_tile = [&](value turn, const accumulators& into) {
      row_tile tile(*this, own_, rows, turn);
      into.add(visit(tile, 0));
    };
    const states first = exchange(0, own_.is_fold ? share_of_splits(rows)
                                                  : accumulate(*this, op_of(0), own_.rows_per_lane(),
                                                               share_of(a_.tiles, split, tiles_of(rows)), add_tile));
    const std::vector<ir::variables> totals(first.begin(), first.end());
    const ir::variable is_whole(b.truth(true));
    ir::when(b.truth(!own_.is_fold) && a_.splits > 1, [&] {
      ir::when(rows.is_inside && rows.lane == 0, [&] {
        for (u32 j = 0; j < first.size(); ++j)
          store_words(scratch_, place_of(rows.first + j, split), ir::to_words(first[j]));
      });
      is_whole.set(own_.tuning.single_launch ? arrives_last(round) : b.truth(false));
      ir::when(b.truth(own_.tuning.single_launch) && is_whole.get(), [&] {
        const states folded = exchange(0, share_of_splits(rows));
        for (u32 j = 0; j < folded.size(); ++j) totals[j].set(folded[j]);
      });
      groups_[0].barrier();
    });
    supply(0, current(totals));
    row_tile(*this, own_, rows, b.word(0)).write_rows(supplied_, is_whole.get());
  }

  value arrives_last(value round) {
    workgroup& group = groups_[0];
    group.barrier(true);  // Orders every team's stores before the ticket.
    const value is_last = group.arrives_last(scratch_, round, a_.splits, [] {});
    ir::when(is_last && group.index() == 0, [&] { scratch_.store(round, b.word(0)); });
    return is_last;
  }

  value place_of(value row, value split) const {
    return a_.states_at + (row * a_.splits + split) * state_words(op_of(0));
  }

  states share_of_splits(const team_rows& rows) {
    const team lanes{rows.lane, b.word(static_cast<u32>(std::countr_zero(own_.team)))};
    const value first = ir::lesser(rows.first, g.outputs - own_.rows_per_lane());
    states mine;
    for (u32 j = 0; j < own_.rows_per_lane(); ++j) {
      mine.push_back(accumulate_scratch(*this, op_of(0), scratch_, lanes, place_of(first + j, b.word(0)),
                                        b.word(state_words(op_of(0))), a_.splits));
    }
    return mine;
  }

  value tiles_of(const team_rows& rows) const { return ir::divide_up(rows.vectors, own_.team * own_.loads); }

  /// Lifts a tile. The last stage also writes it, if it need not wait for that stage's result.
  states visit(row_tile& tile, std::size_t stage) {
    states mine;
    for (const batch& items : tile.items_of(own_.rows->stages[stage], supplied_))
      mine.push_back(op_of(stage).lift(items));
    if (stage + 1 == stages() && !own_.rows->needs_final_pass) tile.write_elements(supplied_);
    return mine;
  }

  states exchange(std::size_t stage, const states& mine) {
    return groups_[stage].all_reduce_teams(mine, own_.span(), own_.spacing());
  }

  void supply(std::size_t stage, const states& totals) {
    for (std::size_t j = 0; j < totals.size(); ++j) {
      for (const value part : op_of(stage).finish(totals[j])) supplied_[j].push_back(part);
    }
  }

  const along_spec& own_;
  const along_arguments<value> a_;
  std::vector<workgroup> groups_;  ///< One for each stage's operator.
  ir::buffer scratch_;
  states supplied_;  ///< For each of the lane's rows, the results of the stages so far.
};

}  // namespace wavefold::detail::kernels
