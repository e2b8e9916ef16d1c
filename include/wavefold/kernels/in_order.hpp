// Walks rows in order, for the kernels in which order matters: scans, compaction and ordered reductions.
//
// A row is split into runs of tiles, and a team takes each run. In a tile every strip of the team has `loads` vectors
// for each of its lanes, side by side, so its loads are coalesced and its states meet without a barrier.
#pragma once

#include <functional>
#include <vector>

#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/team_scan.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct in_order_arguments {
  Word lane_bits;
  Word tasks;            ///< The first run of every row, then the second, and so on.
  Word tiles;            ///< In a run.
  sharing<Word> rounds;  ///< A round is a task for each team of a workgroup.
};

class in_order_pass {
 public:
  /// A team with no task left repeats the last one, so that all reach every barrier, and is not `live`.
  struct task {
    value output, run, is_live;
    values kept;
  };

  /// Neighbouring elements. Those past the row's end are not valid.
  struct vector {
    value first;  ///< Its index in the row.
    batch items;
  };

  /// A vector that has been scanned: `totals[j]` is all that comes before item j, and the last is all up to its end.
  struct scanned_vector : vector {
    states totals;
  };

  /// Gives a vector's states: one for each item, and then perhaps their total; or for a reduction as few as it likes.
  using lifter = std::function<states(const vector&)>;
  /// Takes a tile's vectors, and all that comes before the tile and up to its end.
  using consumer = std::function<void(const std::vector<scanned_vector>&, const scanned&)>;

  struct loaded_tile {
    std::vector<scanned_vector> vectors;  ///< Their `totals` are still their items' own states.
    std::vector<scanned> in_strip;        ///< For each vector, over the loads up to its own.
    scanned strips;
  };

  /// With one row, the team is the workgroup. If it `peels`, vectors are aligned in memory and not to the row, which
  /// only `reduce` allows.
  in_order_pass(context& k, workgroup& group, const in_order_arguments<value>& arguments, bool peels = false)
      : k_(k),
        op_(*k.spec.op),
        group_(group),
        a_(arguments),
        peels_(peels),
        lane_bits_(k.spec.kept_rank == 0 || group.size() == 1
                       ? k.b.word(static_cast<u32>(std::countr_zero(group.size())))
                       : arguments.lane_bits),
        teams_(group, k.spec.tuning, k.spec.device, op_, lane_bits_),
        strip_{group.index() & ((k.b.word(1) << teams_.strip_bits()) - 1), teams_.strip_bits()},
        strip_index_(teams_.rank() >> strip_.lane_bits),
        strips_(teams_.span() >> strip_.lane_bits) {}

  const team_scan& teams() const { return teams_; }
  value rank() const { return teams_.rank(); }
  value rows() const { return k_.spec.kept_rank == 0 ? k_.b.word(1) : k_.g.outputs; }
  value run_length() const { return (a_.tiles * k_.spec.loads * k_.spec.width) << lane_bits_; }

  void for_each_task(const std::function<void(const task&)>& body) const {
    const value teams = k_.b.word(group_.size()) >> lane_bits_;
    const share rounds = share_of(a_.rounds, k_.group_id(), ir::divide_up(a_.tasks, teams));
    ir::loop(rounds.first, rounds.end, rounds.step, [&](value round) {
      const value wanted = round * teams + (teams.known() == 1 ? k_.b.word(0) : group_.index() >> lane_bits_);
      const value index = ir::lesser(wanted, a_.tasks - 1);
      const value run = index / rows();
      const value output = k_.spec.kept_rank == 0 ? k_.b.word(0) : index - run * rows();
      body({output, run, wanted < a_.tasks, k_.kept_coordinates(output)});
    });
  }

  /// The total of a run. Each strip takes a stretch of it, so that they meet only once.
  values reduce(const task& t, const lifter& lift, bool keeps_order) const {
    const value first = (t.run * strips_ + strip_index_) * a_.tiles;
    values mine = accumulate(k_, *k_.spec.op, 1, {first, first + a_.tiles, k_.b.word(1)},
                             [&](value tile, const accumulators& into) {
                               states totals;
                               for (const vector& each : read(t, tile)) totals.push_back(in_order(lift(each)));
                               if (keeps_order) {
                                 const std::vector<scanned> strips = teams_.within_strips(totals);
                                 for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = strips[i].total;
                               }
                               into.add({in_order(std::move(totals))});
                             })[0];
    if (!keeps_order) mine = teams_.within_strips({mine})[0].total;
    return teams_.across_strips(mine).total;
  }

  /// The total of `count` states that lie `step` words apart.
  values reduce_states(ir::buffer from, value first_word, value step, value count) const {
    const value each = (count + teams_.span() - 1) >> lane_bits_;
    const value first = ir::lesser(rank() * each, count);
    const team alone{k_.b.word(0), k_.b.word(0)};
    return teams_(accumulate_scratch(k_, *k_.spec.op, from, alone, first_word + first * step, step,
                                     ir::lesser(each, count - first)))
        .total;
  }

  /// The two halves of the scan of a tile. The first needs nothing from before it.
  loaded_tile load(const task& t, value tile, const lifter& lift) const {
    loaded_tile out;
    states own;
    for (vector& each : read(t, (t.run * a_.tiles + tile) * strips_ + strip_index_)) {
      states lifted = lift(each);
      own.push_back(lifted.size() > each.items.size() ? lifted.back() : in_order(lifted));
      lifted.resize(each.items.size());
      out.vectors.push_back({std::move(each), std::move(lifted)});
    }
    out.in_strip = teams_.within_strips(own);
    for (std::size_t i = 1; i < own.size(); ++i) {
      const values& earlier = out.in_strip[i - 1].total;
      out.in_strip[i] = {op_.combine(earlier, out.in_strip[i].before), op_.combine(earlier, out.in_strip[i].total)};
    }
    out.strips = teams_.across_strips(out.in_strip.back().total);
    return out;
  }

  void complete(loaded_tile& tile, const values& start, const consumer& use) const {
    const values strip_start = op_.combine(start, tile.strips.before);
    for (std::size_t i = 0; i < tile.vectors.size(); ++i) {
      states& totals = tile.vectors[i].totals;
      totals.insert(totals.begin(), op_.combine(strip_start, tile.in_strip[i].before));
      for (std::size_t j = 1; j < totals.size(); ++j) totals[j] = op_.combine(totals[j - 1], totals[j]);
    }
    use(tile.vectors, {start, op_.combine(start, tile.strips.total)});
  }

  /// Scans the first `tiles` of a run, which come after `before`, and gives their total.
  values scan(const task& t, value tiles, const values& before, const lifter& lift, const consumer& use) const {
    const accumulators total(k_, *k_.spec.op, 1);
    ir::loop(k_.b.word(0), tiles, cascade_run, [&](value first) {
      const values base = op_.combine(before, total.get()[0]);
      const accumulators recent(k_, *k_.spec.op, 1);
      ir::loop(first, ir::lesser(first + cascade_run, tiles), 1, [&](value tile) {
        loaded_tile loaded = load(t, tile, lift);
        complete(loaded, op_.combine(base, recent.get()[0]), use);
        recent.add({loaded.strips.total});
      });
      total.add(recent.get());
    });
    return total.get()[0];
  }

 private:
  std::vector<vector> read(const task& t, value strip_tile) const {
    const u32 width = k_.spec.width;
    const batch items = row_source(k_, strip_, t.kept, k_.b.word(0), k_.g.length, peels_).read(strip_tile, true)[0];
    std::vector<vector> out;
    for (u32 load = 0; load < k_.spec.loads; ++load) {
      const item* first = &items[std::size_t{load} * width];
      out.push_back({strip_.vector(strip_tile, k_.spec.loads, load) * width, {first, first + width}});
    }
    return out;
  }

  values in_order(states terms) const {
    return fold_pairwise(std::move(terms), [&](const values& a, const values& b) { return op_.combine(a, b); });
  }

  context& k_;
  const reducer& op_;
  const workgroup& group_;
  in_order_arguments<value> a_;
  bool peels_;
  value lane_bits_;
  team_scan teams_;
  team strip_;
  value strip_index_, strips_;
};

}  // namespace wavefold::detail::kernels
