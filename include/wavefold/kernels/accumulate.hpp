// The private stage of every kernel that combines: an invocation folds its share of the tiles into states, in a
// cascade.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "wavefold/kernels/exact_lift.hpp"
#include "wavefold/kernels/load.hpp"
#include "wavefold/kernels/workgroup.hpp"

namespace wavefold::detail::kernels {

/// Calls `use(batches)` on a tile, in one branch for the interior and another for the edges.
template <class Source, class Use>
void read_tile(const Source& from, value tile, const Use& use) {
  ir::when(
      from.is_interior(tile), [&] { use(from.read(tile, false)); }, [&] { use(from.read(tile, true)); });
}

/// The running states of `count` outputs.
class accumulators {
 public:
  accumulators(context& k, const reducer& op, u32 count) : op_(op) {
    for (u32 i = 0; i < count; ++i) totals_.emplace_back(op_.identity(k.b));
    // In a long loop the branch gains nothing, and cost a standard deviation 11% through OpenCL on an H100.
    if (op_.combines_slowly && k.spec.has_few_tiles) is_empty_.emplace(k.b.truth(true));
  }

  void add(const states& more) const {
    const auto combine = [&] {
      for (std::size_t i = 0; i < more.size(); ++i) totals_[i].set(op_.combine(totals_[i].get(), more[i]));
    };
    if (!is_empty_) return combine();
    const auto start = [&] {
      for (std::size_t i = 0; i < more.size(); ++i) totals_[i].set(more[i]);
    };
    ir::when(is_empty_->get(), start, combine);
    is_empty_->set(more[0][0].owner->truth(false));
  }
  states get() const { return current(totals_); }

 private:
  const reducer& op_;
  std::vector<ir::variables> totals_;
  std::optional<ir::variable> is_empty_;
};

/// Where the axes are not walked in their own order, positions rise only through each `run` of the items.
inline values lift(const context& k, const batch& items, std::size_t run) {
  const reducer& op = *k.spec.op;
  if (k.spec.reads_states) return combine_items(op, items);
  if (op.exact() != nullptr) return lift_exactly(op, items);
  if (!op.indexed || k.spec.dense_positions || k.spec.reduced_rank == 1) return op.lift(items);
  states lifted;
  for (const item* first = items.data(); first != items.data() + items.size(); first += run)
    lifted.push_back(op.lift({first, first + run}));
  return fold_pairwise(std::move(lifted), [&](const values& a, const values& b) { return op.combine(a, b); });
}

inline states lift_all(const context& k, const std::vector<batch>& batches) {
  states out;
  for (const batch& items : batches) out.push_back(lift(k, items, items.size() / k.spec.loads));
  return out;
}

/// Runs `visit(tile, accumulators)` over a share of the tiles. Only states that round need the cascade.
inline states accumulate(context& k, const reducer& op, u32 count, const share& tiles,
                         const std::function<void(value, const accumulators&)>& visit) {
  const accumulators total(k, op, count);
  bool rounds = false;
  for (const value field : op.identity(k.b)) rounds = rounds || is_float(field.type());
  if (!rounds || op.is_compensated || tiles.is_short) {
    ir::loop(tiles.first, tiles.end, tiles.step, [&](value tile) { visit(tile, total); });
    return total.get();
  }
  const value stride = tiles.step * cascade_run;
  ir::loop(tiles.first, tiles.end, stride, [&](value first) {
    const accumulators run(k, op, count);
    ir::loop(first, ir::lesser(first + stride, tiles.end), tiles.step, [&](value tile) { visit(tile, run); });
    total.add(run.get());
  });
  return total.get();
}

template <class Source>
states accumulate_from(context& k, u32 count, const Source& from, const share& tiles) {
  // Where a batch is a single element, masks cost little, and a second copy of a large operator costs a long build.
  const bool always_mask = k.spec.reads_states || k.spec.loads * k.spec.width == 1;
  return accumulate(k, *k.spec.op, count, tiles, [&](value tile, const accumulators& into) {
    const auto add = [&](const std::vector<batch>& batches) { into.add(lift_all(k, batches)); };
    if constexpr (std::same_as<Source, row_source>) {
      const auto add_halves = [&] {
        const row_source halved = from.in_half_tiles();
        ir::loop(2 * tile, ir::lesser(2 * tile + 2, halved.tiles()), 1,
                 [&](value half) { add(halved.read(half, true)); });
      };
      if (k.spec.halves_edges)
        return ir::when(
            from.is_interior(tile), [&] { add(from.read(tile, false)); }, add_halves);
    }
    always_mask ? add(from.read(tile, true)) : read_tile(from, tile, add);
  });
}

/// This lane's share of `count` states that lie `step` words apart in scratch. Their own words are `word_step` apart.
inline values accumulate_scratch(context& k, const reducer& op, ir::buffer scratch, const team& lanes, value first_word,
                                 value step, value count, const ir::value_or_literal& word_step = 1) {
  const u32 loads = state_words(op) <= 8 ? 4 : 1;
  const share tiles{k.b.word(0), lanes.tiles_for(count, loads), k.b.word(1)};
  return accumulate(k, op, 1, tiles, [&](value tile, const accumulators& into) {
    batch items;
    for (u32 load = 0; load < loads; ++load) {
      const value index = lanes.vector(tile, loads, load);
      items.push_back(
          {load_state(scratch, first_word + ir::lesser(index, count - 1) * step, op, word_step), index < count, index});
    }
    into.add({combine_items(op, items)});
  })[0];
}

}  // namespace wavefold::detail::kernels
