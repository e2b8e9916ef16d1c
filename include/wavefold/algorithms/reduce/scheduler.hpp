// From a reduction of any size to commands. A space that is too large for one launch is cut: along a kept axis into
// independent parts, or along a reduced one into parts whose states a fold merges.
#pragma once

#include <vector>

#include "wavefold/algorithms/reduce/family.hpp"
#include "wavefold/kernels/blocks.hpp"

namespace wavefold::detail {

class reduction_scheduler {
 public:
  /// The check passes `checked`, the index of a kernel to use in place of the main kernel.
  reduction_scheduler(const reduction_specs& specified, std::span<const built_kernel> built, const launch_target& to,
                      std::optional<std::size_t> checked = {})
      : specs(specified),
        target(to),
        built_(built),
        main_(checked.value_or(0)),
        can_cut_(specs.has_general || checked) {}

  /// False if the space must be cut and there is no general kernel for the parts.
  bool schedule(iteration_space whole, bool finishes) {
    if (whole.outputs() == 0) return true;
    if (!finishes) whole.accesses.back().record = specs.state_words - 1;
    reduce({whole, finishes, ticket_bytes / 4});
    return !declined_;
  }

  // The rest is for the families.
  u64 room_words(u64 free) const { return target.scratch_bytes / 4 - std::min(free, target.scratch_bytes / 4); }
  u64 room_states(u64 free) const { return room_words(free) / specs.state_words; }

  void reduce(const reduction_piece& piece) {
    if (const std::optional<axis_cut> parts = cut_to_fit(piece.space, target.policy)) return cut(piece, *parts);
    const reduction_spec& main = specs.all[main_];
    const bool suits_main =
        !specs.has_general || (serves(main, piece.space) && (main.may_be_cut || !piece.carry.is_used()));
    launch(suits_main ? main_ : 1, piece);
  }

  /// Launches the general kernel, for a piece that the main kernel turns out not to suit.
  void reduce_generally(const reduction_piece& piece) {
    if (may_cut()) launch(1, piece);
  }

  launch_writer writer(std::size_t kernel, const iteration_space& space, bool finishes) const {
    const reduction_spec& spec = specs.all[kernel];
    // A launch that writes states uses only the first sink, but every sink must be bound.
    std::vector<strided_access> repeated;
    if (!finishes && spec.sinks() > 1) repeated.assign(spec.sinks(), space.accesses[space.first_sink()]);
    const auto own = std::span(space.accesses).subspan(space.first_sink() + (finishes ? spec.first_field : 0));
    return {built_[kernel], space, repeated.empty() ? own.first(spec.sinks()) : repeated, target, finishes};
  }

  void cut(const reduction_piece& piece, parts_needed parts) {
    if (!may_cut()) return;
    if (const std::optional<axis_cut> even = cut_evenly(piece.space, parts, target.policy)) cut(piece, *even);
  }

  void cut(const reduction_piece& piece, const axis_cut& parts) {
    if (!may_cut()) return;
    if (parts.axis < piece.space.reduced_rank) return specs.all[0].family->cut_reduced(*this, piece, parts);
    for (std::size_t i = 0; i < parts.ends.size(); ++i)
      reduce({parts.part(piece.space, i), piece.finishes, piece.free, piece.carry});
  }

  /// Redirects the space's output to scratch from word `at` on, as state `part` of each output's `parts` states.
  iteration_space into_states(iteration_space space, u64 parts, u64 part, u64 at) const {
    space.accesses.resize(space.first_sink());
    space.accesses.push_back(states_of(space, parts, part, at));
    return space;
  }

  /// Merges `parts` states per output, stored from `piece.free` on, into the piece's sinks. An output's states are
  /// adjacent, unless `interleaved`: then the states of neighbours along the first kept axis are.
  void fold(const reduction_piece& piece, u64 parts, bool interleaved = false) {
    const iteration_space& space = piece.space;
    iteration_space states{.rank = space.kept_rank() + 1, .reduced_rank = 1, .operand_count = 1, .accesses = {}};
    states.accesses = {states_of(space, parts, 0, piece.free), {}, {}};
    states.accesses.insert(states.accesses.end(), space.accesses.begin() + space.first_sink(), space.accesses.end());
    std::copy_n(space.extents.begin() + space.reduced_rank, space.kept_rank(), states.extents.begin() + 1);
    for (strided_access& access : states.accesses) {
      for (u32 axis = 1; axis < states.rank; ++axis) access.steps[axis] = access.steps[axis - 1 + space.reduced_rank];
    }
    states.extents[0] = parts;
    states.accesses[0].steps[0] = specs.state_words;
    if (interleaved) {
      states.accesses[0].steps[0] *= static_cast<i64>(states.extents[1]);
      states.accesses[0].steps[1] = specs.state_words;
    }
    states.accesses[0].record = specs.state_words - 1;
    const std::size_t end = piece.finishes ? specs.end_of_folds() : specs.first_fold() + 1;
    for (std::size_t kernel = specs.first_fold(); kernel < end; ++kernel) {
      specs.all[kernel].family->schedule(*this, kernel, {states, piece.finishes, piece.free});
    }
  }

  strided_access states_of(const iteration_space& space, u64 parts, u64 part, u64 at) const {
    const u32 words = specs.state_words;
    strided_access out{.parts = &target.scratch,
                       .element_bytes = 4,
                       .is_stored = true,
                       .record = static_cast<i64>((parts - part) * words - 1),
                       .first = at + part * words};
    for (u32 axis = space.reduced_rank; axis < space.rank; ++axis) {
      out.steps[axis] = static_cast<i64>(space.product(space.reduced_rank, axis) * parts * words);
    }
    return out;
  }

  /// Reduces each run of at least `together` parts to one state, and folds the states. A level has at most `max_parts`
  /// runs, so the summation stays a cascade at any length.
  void cut_reduced(const reduction_piece& piece, const axis_cut& given, u64 together) {
    together = std::max(together, divide_up(given.ends.size(), max_parts));
    const u64 parts = divide_up(given.ends.size(), together);
    const u64 words = parts * specs.state_words;
    const u64 outputs = piece.space.outputs();
    const u64 most_outputs = room_words(piece.free) / 2 / words;
    if (most_outputs == 0) refuse_to_cut(target.policy);
    if (outputs > most_outputs) return cut(piece, parts_needed{1, divide_up(outputs, most_outputs)});
    for (u64 part = 0; part < parts; ++part) {
      const u64 begin = part == 0 ? 0 : given.ends[part * together - 1];
      const u64 end = given.ends[std::min<u64>((part + 1) * together, given.ends.size()) - 1];
      reduce({into_states(piece.space.cut(given.axis, begin, end), parts, part, piece.free), false,
              piece.free + outputs * words});
    }
    fold(piece, parts);
  }

  const reduction_specs& specs;
  const launch_target& target;

 private:
  bool may_cut() {
    declined_ = !can_cut_;
    return can_cut_;
  }

  /// Whether a kernel gives the right answer on the space, at any size.
  static bool serves(const reduction_spec& spec, const iteration_space& space) {
    if (!spec.family->can_take(space)) return false;
    const access_pattern layout = spec.family->pattern_of(space);
    if (!serves_rows(spec, layout) || (spec.dense_positions && !layout.dense_positions)) return false;
    if (!spec.blocked) return true;
    return space.reduced_rank > 1 && space.length() != 0 &&
           kernels::blocks::vector_count(space.length(), space.extents[0], space.extents[1], 1) / 3 <=
               std::max<u64>(space.length(), 1 << 20);
  }

  void launch(std::size_t kernel, const reduction_piece& piece) {
    const reduction_spec& spec = specs.all[kernel];
    if (piece.finishes && spec.field_count == 0 && !spec.family->traits.one_result) {
      if (may_cut()) cut_reduced(piece, {0, {piece.space.extents[0]}}, 1);
      return;
    }
    spec.family->schedule(*this, kernel, piece);
  }

  std::span<const built_kernel> built_;
  std::size_t main_;
  bool can_cut_;
  bool declined_ = false;
};

}  // namespace wavefold::detail
