// From a compaction of any size to launches: for each piece of the input, its counts and every slice of the outputs
// that it could reach.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/algorithms/compact/kernel.hpp"
#include "wavefold/algorithms/prefix_kernels.hpp"

namespace wavefold::detail {

/// The sinks step along a kept axis of their own, of extent 1, and their `record` reaches their last element.
inline iteration_space packing_space(const call& c) {
  iteration_space space = space_maker::reducing(c, true);
  for (std::size_t i = 0; i + 1 < c.outputs.size(); ++i) {
    const layout& where = c.outputs[i].where;
    strided_access& sink = space.accesses[space.first_sink() + i];
    sink.steps[space.rank] = where.size() > 1 ? where.steps[0] : 1;
    sink.record = (static_cast<i64>(where.size()) - 1) * sink.steps[space.rank];
  }
  space.extents[space.rank++] = 1;
  return space;
}

/// The space of the input's elements alone.
inline iteration_space without_sinks(iteration_space space) {
  space.accesses.resize(space.first_sink());
  space.rank = space.reduced_rank;
  return space;
}

class packing_scheduler : public prefix_scheduler {
 public:
  packing_scheduler(const prefix_choice& choice, const launch_target& target)
      : prefix_scheduler(choice, target),
        finds_runs_(specs.all[0].finds_runs),
        carry_words_(specs.all[0].state_words + 2) {}

  /// False if a piece needs the kernels for any layout, and there are none.
  bool schedule(const iteration_space& whole) {
    const std::optional<std::vector<chain>> chains =
        chains_of(without_sinks(whole),
                  {1, max_elements, [&](const iteration_space& piece) { return packing_shape(piece).parts; }});
    if (!chains) return false;
    find_slices(whole);
    const chain& pieces = chains->front();
    for (std::size_t i = 0; i < pieces.size(); ++i) add_piece(pieces[i], i, i + 1 == pieces.size());
    return true;
  }

 private:
  struct output {
    strided_access access;
    u64 room;
  };

  /// Scratch holds the ticket, two carries that the pieces use in turn, and the counts of runs or the tiles' status.
  u32 carry_at(u64 piece) const { return static_cast<u32>(ticket_bytes / 4 + piece % 2 * carry_words_); }
  u32 totals_at() const { return static_cast<u32>(ticket_bytes / 4 + 2 * carry_words_); }

  in_order_shape packing_shape(const iteration_space& piece) const {
    const prefix_spec& spec = spec_for(piece);
    return {spec,
            target_.policy,
            piece,
            {(target_.scratch_bytes / 4 - totals_at()) / carry_words_, 0, u64{spec.loads} * spec.width}};
  }

  /// A slice ends wherever one of the outputs must change its binding.
  void find_slices(const iteration_space& whole) {
    count_ = whole.accesses.back();
    u64 longest = 0;
    for (std::size_t i = whole.first_sink(); i + 1 < whole.accesses.size(); ++i) {
      strided_access sink = whole.accesses[i];
      sink.steps = {sink.steps[whole.reduced_rank]};
      const u64 room =
          std::min(static_cast<u64>(std::exchange(sink.record, 0) / sink.steps[0] + 1), whole.length() + 1);
      outputs_.push_back({sink, room});
      longest = std::max(longest, room);
      const iteration_space places{.extents = {room}, .rank = 1, .accesses = {{}, {}, sink}};
      const std::optional<axis_cut> cut = room == 0 ? std::nullopt : cut_to_fit(places, target_.policy);
      if (cut) edges_.insert(edges_.end(), cut->ends.begin(), cut->ends.end() - 1);
    }
    edges_.insert(edges_.end(), {0, longest});
    std::sort(edges_.begin(), edges_.end());
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
  }

  void add_piece(const iteration_space& piece, u64 index, bool is_last) const {
    const std::size_t first = *specs.for_piece(piece, preferred);
    const in_order_shape shape = packing_shape(piece);
    kernels::packing_arguments<u32> arguments{
        .prefix = {shape.arguments_for(shape.runs), totals_at(), index == 0 ? 0 : carry_at(index), carry_at(index + 1)},
        .runs = static_cast<u32>(shape.runs),
        .slice_low = 0,
        .slice_high = 0,
        .slice_length = 0,
        .rooms = {},
        .steps = {}};
    if (!pack_once(first, piece, arguments)) count_and_pack(first, piece, shape.groups_for(shape.runs), arguments);

    // The last bound may fall in any slice.
    const iteration_space nothing{.extents = {piece.length()},
                                  .rank = 1,
                                  .reduced_rank = 1,
                                  .accesses = {{.first = piece.positions().first}, {}}};
    for (std::size_t slice = 0; slice == 0 || (is_last && finds_runs_ && slice + 1 < edges_.size()); ++slice) {
      std::vector<strided_access> sinks = open(slice, outputs_.size() - 1, finds_runs_ ? 1 : 0, arguments);
      sinks.push_back(count_);
      if (!is_last) arguments.rooms = {};
      launch(built.size() - 1, nothing, sinks, 1, arguments);
    }
  }

  /// Packs with look-back. It gives false if reading the piece twice is faster.
  bool pack_once(std::size_t first, const iteration_space& piece, kernels::packing_arguments<u32>& arguments) const {
    if (!specs.looks_back(first) || edges_.size() != 2) return false;
    const u64 status_at = totals_at() + carry_words_;
    const std::vector<strided_access> sinks = open(0, 0, outputs_.size(), arguments);
    if (!launch_once(piece, sinks, status_at, target_.scratch_bytes / 4 - status_at, arguments)) return false;
    arguments.runs = 1;
    return true;
  }

  void count_and_pack(std::size_t first, const iteration_space& piece, u64 groups,
                      kernels::packing_arguments<u32>& arguments) const {
    const u64 end = piece.positions().first + piece.length();
    launch(first, piece, {}, groups, arguments);
    for (std::size_t slice = 0; slice + 1 < edges_.size() && edges_[slice] < end; ++slice) {
      for (std::size_t kernel = first + 1; kernel < first + specs.per_layout; ++kernel) {
        const prefix_spec& spec = specs.all[kernel];
        launch(kernel, piece, open(slice, spec.first_field, spec.field_count, arguments), groups, arguments);
      }
    }
  }

  /// The parts of some outputs that lie in a slice. Scratch is bound in place of an output that ends before it.
  std::vector<strided_access> open(std::size_t slice, std::size_t first, std::size_t count,
                                   kernels::packing_arguments<u32>& arguments) const {
    const u64 begin = edges_[slice], end = edges_[std::min(slice + 1, edges_.size() - 1)];
    arguments.slice_low = static_cast<u32>(begin);
    arguments.slice_high = static_cast<u32>(begin >> 32);
    arguments.slice_length = static_cast<u32>(end - begin);
    std::vector<strided_access> sinks;
    for (auto [sink, room] : std::span(outputs_).subspan(first, count)) {
      room = std::clamp(room, begin, end) - begin;
      arguments.rooms[sinks.size()] = static_cast<u32>(room);
      const i64 step = sink.steps[0];
      sink.first += begin * static_cast<u64>(step);
      sink.record = (static_cast<i64>(room) - 1) * step;
      sink.steps = {};
      sinks.push_back(room != 0 ? sink : strided_access{.parts = &target_.scratch, .element_bytes = 4});
      arguments.steps[sinks.size() - 1] = static_cast<u32>(step);
    }
    return sinks;
  }

  const bool finds_runs_;
  const u64 carry_words_;
  std::vector<output> outputs_;
  strided_access count_;
  std::vector<u64> edges_;  ///< Where each slice begins, and where the last one ends.
};

}  // namespace wavefold::detail
