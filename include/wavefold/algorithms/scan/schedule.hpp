// From a scan of any size to launches: for each piece of each chain its marks, its totals and the scan itself.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/scan/kernel.hpp"
#include "wavefold/schedule/chains.hpp"
#include "wavefold/schedule/look_back_shape.hpp"
#include "wavefold/schedule/sweep_shape.hpp"

namespace wavefold::detail {

/// The kernels for the planned layout and then, if there are any, as many for any layout. They are built in
/// that order, then the one that looks back if there is one, and last one of the family's own.
struct scan_specs {
  std::vector<scan_spec> all;
  std::size_t per_layout = 0;

  /// It is the planned layout's second kernel in another form, if that writes all the fields.
  std::optional<scan_spec> looking_back() const {
    if (!looks_back(0)) return std::nullopt;
    scan_spec spec = all[1];
    spec.looks_back = true;
    return spec;
  }
  bool looks_back(std::size_t first_kernel) const {
    return first_kernel == 0 && all[0].tuning.single_launch && per_layout == 2;
  }

  /// The first of the kernels that take a piece. A check names those that it prefers.
  std::optional<std::size_t> for_piece(const iteration_space& piece, std::size_t preferred) const {
    if (serves(all[preferred], piece)) return preferred;
    return all.size() > per_layout ? std::optional(per_layout) : std::nullopt;
  }
  bool take(const std::vector<chain>& chains, std::size_t preferred) const {
    return std::all_of(chains.begin(), chains.end(), [&](const chain& pieces) {
      return std::all_of(pieces.begin(), pieces.end(), [&](const auto& p) { return for_piece(p, preferred); });
    });
  }
};

/// The rows that a scan over segments runs through from end to end.
inline iteration_space without_segments(iteration_space space) {
  if (!std::exchange(space.segmented, false)) return space;
  --space.rank;
  space.accesses[space.operand_count + 1] = {};
  return space;
}

class scan_scheduler {
 public:
  scan_scheduler(const scan_specs& specs, std::span<const built_kernel> built, const launch_target& target,
                 std::size_t preferred = 0, bool withholds = false)
      : specs_(specs),
        built_(built),
        target_(target),
        preferred_(preferred),
        withholds_(withholds),
        words_(state_words(*specs.all[0].op)),
        totals_at_(specs.all[0].segmented ? (target.scratch_bytes - segmented_state_bytes) / 4 : marks_at),
        half_room_((target.scratch_bytes / 4 - totals_at_) / words_ / 2) {}

  /// False if a piece needs the kernels for any layout, and there are none.
  bool schedule(const iteration_space& whole) {
    const iteration_space rows = without_segments(whole);
    std::vector<chain> chains;
    if (rows.product(0, rows.rank) != 0) {
      const u64 longest = whole.segmented ? 32 * (totals_at_ - marks_at - kernels::marks_layout::bits) : ~u64{0} >> 1;
      chains = chain_cutter::cut(rows, target_.policy, {half_room_ / 4, longest, [&](const iteration_space& piece) {
                                                          return shape_of(
                                                              specs_.for_piece(piece, preferred_).value_or(0), piece);
                                                        }});
    }
    if (!specs_.take(chains, preferred_)) return false;
    if (whole.segmented) add_offsets(offsets_space(whole));
    if (whole.yields == yield::offsets) write_first_offset(rows);
    for (const chain& pieces : chains) {
      for (std::size_t i = 0; i < pieces.size(); ++i) add_piece(pieces[i], i, i + 1 == pieces.size());
    }
    return true;
  }

 private:
  /// Scratch holds the ticket, any marks, the totals of runs, and two banks of carries that the pieces use in turn.
  static constexpr u64 marks_at = ticket_bytes / 4;
  static constexpr u64 segmented_state_bytes = 3 << 18;
  /// Splitting rows costs a second reading of the input, so it must bring this many times the teams.
  static constexpr u64 least_gain = 4;

  sweep_shape shape_of(std::size_t kernel, const iteration_space& piece) const {
    return {specs_.all[kernel], target_.policy, piece, {half_room_, least_gain}};
  }

  void add_piece(const iteration_space& piece, u64 index, bool is_last) {
    if (target_.out.commands.size() > max_commands) refuse_to_cut(target_.policy);
    if (!offsets_.empty()) mark(piece);
    const auto bank = [&](u64 which) {
      return static_cast<u32>(totals_at_ + (half_room_ + which % 2 * 2 * piece.outputs()) * words_);
    };
    launch(*specs_.for_piece(piece, preferred_), piece,
           {.sweep = {},
            .marks_at = marks_at,
            .totals_at = static_cast<u32>(totals_at_),
            .carry_from = index == 0 ? 0 : bank(index),
            .carry_to = is_last ? 0 : bank(index + 1),
            .merges_carry = (index + 1) % kernels::cascade_run == 0 ? 1U : 0U,
            .exclusive = piece.yields == yield::exclusive ? 1U : 0U});
  }

  void launch(std::size_t first_kernel, const iteration_space& piece, kernels::scan_arguments<u32> arguments) const {
    const backend::binding scratch{target_.scratch, 0, target_.scratch->bytes};
    const auto launch_as = [&](std::size_t built, std::size_t kernel, u64 groups) {
      launch_writer writer(built_[built], piece, sinks_of(kernel, piece), target_);
      writer.bind_named<kernels::scratch_binding>({&scratch});
      writer.launch(groups, arguments);
    };
    if (specs_.looks_back(first_kernel)) {
      const look_back_shape once(specs_.all[0], target_, piece.length(), totals_at_, half_room_ * words_, withholds_);
      if (once.pays()) {
        return once.schedule(
            [&](u64 groups, kernels::sweep_arguments<u32> tiles, kernels::look_back_arguments<u32> pass) {
              arguments.sweep = tiles;
              arguments.look_back = pass;
              launch_as(specs_.all.size(), 1, groups);
            });
      }
    }
    const sweep_shape shape = shape_of(first_kernel, piece);
    const auto launch_over = [&](std::size_t kernel, u64 runs) {
      arguments.sweep = shape.arguments_for(runs);
      launch_as(kernel, kernel, shape.groups_for(runs));
    };
    if (shape.runs > 1) launch_over(first_kernel, shape.runs - 1);
    // Where the fields take several launches, the one that overwrites the input must be the last to read it.
    std::optional<std::size_t> overwriter;
    for (std::size_t kernel = first_kernel + 1; kernel < first_kernel + specs_.per_layout; ++kernel) {
      if (!overwrites_input(kernel, piece)) {
        launch_over(kernel, shape.runs);
      } else if (std::exchange(overwriter, kernel)) {
        fail(errc::unsupported, "this device binds too few buffers to scan several components in place; give all but ",
             "one an output of their own");
      }
    }
    if (overwriter) launch_over(*overwriter, shape.runs);
  }

  std::span<const strided_access> sinks_of(std::size_t kernel, const iteration_space& piece) const {
    const scan_spec& spec = specs_.all[kernel];
    return std::span(piece.accesses).subspan(piece.first_sink() + spec.first_field, spec.field_count);
  }

  bool overwrites_input(std::size_t kernel, const iteration_space& piece) const {
    for (const strided_access& sink : sinks_of(kernel, piece)) {
      for (const strided_access& read : std::span(piece.accesses).first(piece.operand_count)) {
        if (read.parts != nullptr && read.image_pitch == 0 && read.start() == sink.start()) return true;
      }
    }
    return false;
  }

  /// It is the exclusive scan of one element, for which any will do: there may be no input.
  void write_first_offset(iteration_space piece) const {
    piece.rank = piece.reduced_rank = 1;
    piece.extents[0] = 1;
    for (u32 i = 0; i < piece.operand_count; ++i) {
      strided_access& read = piece.accesses[i];
      if (read.moved != nullptr && read.parts != nullptr) continue;  // A gather's table does not depend on the length.
      if (read.is_stored && read.image_pitch == 0)
        read = {.parts = &target_.scratch, .element_bytes = read.element_bytes, .is_stored = true};
    }
    piece.accesses.back().first -= static_cast<u64>(piece.accesses.back().steps[0]);
    launch(preferred_, piece, {{}, 0, 0, 0, 0, 0, 1});
  }

  static iteration_space offsets_space(const iteration_space& whole) {
    strided_access offsets = whole.offsets();
    offsets.steps = {std::exchange(offsets.record, 0)};
    return {.extents = {whole.extents[whole.rank - 1] + 1},
            .rank = 1,
            .operand_count = 1,
            .accesses = {offsets, {.steps = {1}}, {}}};
  }

  void add_offsets(const iteration_space& space) {
    const strided_access* access = misfit(space, target_.policy.max_binding_bytes);
    if (access == nullptr) return offsets_.push_back(space);
    const axis_cut parts = cut_to_fit(space, *access, target_.policy);
    for (std::size_t i = 0; i < parts.ends.size(); ++i) add_offsets(parts.part(space, i));
  }

  void mark(const iteration_space& piece) {
    const u64 origin = piece.positions().first, length = piece.length();
    if (std::exchange(marked_, {origin, length}) == std::pair(origin, length)) return;
    target_.out.add_zeroing({target_.scratch, 4 * marks_at, 4 * (kernels::marks_layout::bits + divide_up(length, 32))});
    const backend::binding scratch{target_.scratch, 0, target_.scratch->bytes};
    for (const iteration_space& part : offsets_) {
      const u64 rounds = divide_up(part.outputs(), specs_.all[0].tuning.workgroup_size);
      launch_writer writer(built_.back(), part, {}, target_);
      writer.bind_named<kernels::scratch_binding>({&scratch});
      writer.launch(std::max(std::min(rounds, target_.policy.busy_groups()), divide_up(rounds, max_iterations + 1)),
                    kernels::mark_arguments<u32>{
                        .origin_low = static_cast<u32>(origin),
                        .origin_high = static_cast<u32>(origin >> 32),
                        .length = static_cast<u32>(length),
                        .first_offset = &part == &offsets_.front() ? 0 : ~0U,
                        .last_offset = &part == &offsets_.back() ? static_cast<u32>(part.outputs() - 1) : ~0U,
                        .marks_at = marks_at});
    }
  }

  const scan_specs& specs_;
  std::span<const built_kernel> built_;
  const launch_target& target_;
  const std::size_t preferred_;
  const bool withholds_;
  const u64 words_, totals_at_;
  const u64 half_room_;  ///< In states.
  std::vector<iteration_space> offsets_;
  std::pair<u64, u64> marked_ = {};  ///< The origin and length of the piece whose marks are in scratch.
};

}  // namespace wavefold::detail
