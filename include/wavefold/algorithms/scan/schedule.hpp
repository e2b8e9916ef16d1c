// From a scan of any size to launches: for each piece of each chain its marks, its totals and the scan itself.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/prefix_kernels.hpp"
#include "wavefold/algorithms/scan/kernel.hpp"

namespace wavefold::detail {

/// The rows that a scan over segments runs through from end to end.
inline iteration_space without_segments(iteration_space space) {
  if (!std::exchange(space.segmented, false)) return space;
  --space.rank;
  space.accesses[space.operand_count + 1] = {};
  return space;
}

class scan_scheduler : public prefix_scheduler {
 public:
  scan_scheduler(const prefix_choice& choice, const launch_target& target)
      : prefix_scheduler(choice, target),
        words_(specs.all[0].state_words),
        totals_at_(specs.all[0].segmented ? (target.scratch_bytes - bytes_beside_marks()) / 4 : marks_at),
        half_room_((target.scratch_bytes / 4 - totals_at_) / words_ / 2) {}

  /// False if a piece needs the kernels for any layout, and there are none.
  bool schedule(const iteration_space& whole) {
    const iteration_space rows = without_segments(whole);
    const u64 longest = whole.segmented ? 32 * (totals_at_ - marks_at - kernels::marks_layout::bits) : ~u64{0} >> 1;
    const auto parts_for = [&](const iteration_space& piece) {
      return in_order_shape(spec_for(piece), target_.policy, piece, costs()).parts;
    };
    const std::optional<std::vector<chain>> chains =
        rows.product(0, rows.rank) == 0 ? std::vector<chain>{} : chains_of(rows, {half_room_ / 4, longest, parts_for});
    if (!chains) return false;
    if (whole.segmented)
      for_each_piece(offsets_space(whole), target_.policy,
                     [&](const iteration_space& piece) { offsets_.push_back(piece); });
    for (const chain& pieces : *chains) {
      for (std::size_t i = 0; i < pieces.size(); ++i) add_piece(pieces[i], i, i + 1 == pieces.size());
    }
    return true;
  }

 private:
  /// Scratch holds the ticket, any marks, the totals of runs, and two banks of carries that the pieces use in turn.
  static constexpr u64 marks_at = ticket_bytes / 4;

  /// The marks limit a piece's length, so one column of small states leaves them three quarters of a small scratch.
  u64 bytes_beside_marks() const {
    constexpr u64 most_bytes = 3 << 18, most_small_words = 8;
    const bool is_narrow = specs.all[0].kept_rank == 0 && words_ <= most_small_words;
    return is_narrow ? std::min(target_.scratch_bytes / 4, most_bytes) : most_bytes;
  }

  /// Splitting rows costs a second reading of the input, so it must give work to 4 times as many teams.
  in_order_costs costs() const { return {half_room_, 4}; }

  void add_piece(const iteration_space& piece, u64 index, bool is_last) {
    if (!offsets_.empty()) mark(piece);
    const auto bank = [&](u64 which) {
      return static_cast<u32>(totals_at_ + (half_room_ + which % 2 * 2 * piece.outputs()) * words_);
    };
    scan(piece,
         {.prefix = {{}, static_cast<u32>(totals_at_), index == 0 ? 0 : bank(index), is_last ? 0 : bank(index + 1)},
          .marks_at = marks_at,
          .merges_carry = (index + 1) % kernels::cascade_run == 0 ? 1U : 0U,
          .exclusive = piece.yields == yield::exclusive ? 1U : 0U},
         *specs.for_piece(piece, preferred));
  }

  void scan(const iteration_space& piece, kernels::scan_arguments<u32> arguments, std::size_t first_kernel) const {
    if (specs.looks_back(first_kernel) &&
        launch_once(piece, sinks_of(1, piece), totals_at_, half_room_ * words_, arguments))
      return;
    const in_order_shape shape(specs.all[first_kernel], target_.policy, piece, costs());
    const auto launch_over = [&](std::size_t kernel, u64 runs) {
      arguments.prefix.runs = shape.arguments_for(runs);
      launch(kernel, piece, sinks_of(kernel, piece), shape.groups_for(runs), arguments);
    };
    if (shape.runs > 1) launch_over(first_kernel, shape.runs - 1);
    // Where the fields take several launches, the one that overwrites the input must be the last to read it.
    std::optional<std::size_t> overwriter;
    for (std::size_t kernel = first_kernel + 1; kernel < first_kernel + specs.per_layout; ++kernel) {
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
    const prefix_spec& spec = specs.all[kernel];
    return piece.sinks().subspan(spec.first_field, spec.field_count);
  }

  bool overwrites_input(std::size_t kernel, const iteration_space& piece) const {
    for (const strided_access& sink : sinks_of(kernel, piece)) {
      for (const strided_access& read : std::span(piece.accesses).first(piece.operand_count)) {
        if (read.parts != nullptr && read.image_pitch == 0 && read.start() == sink.start()) return true;
      }
    }
    return false;
  }

  static iteration_space offsets_space(const iteration_space& whole) {
    strided_access offsets = whole.offsets();
    offsets.steps = {std::exchange(offsets.record, 0)};
    return {.extents = {whole.extents[whole.rank - 1] + 1},
            .rank = 1,
            .operand_count = 1,
            .accesses = {offsets, {.steps = {1}}, {}}};
  }

  void mark(const iteration_space& piece) {
    const u64 origin = piece.positions().first, length = piece.length();
    if (std::exchange(marked_, {origin, length}) == std::pair(origin, length)) return;
    target_.out.add_zeroing({target_.scratch, 4 * marks_at, 4 * (kernels::marks_layout::bits + divide_up(length, 32))});
    for (const iteration_space& part : offsets_) {
      const u64 rounds = divide_up(part.outputs(), specs.all[0].tuning.workgroup_size);
      launch(built.size() - 1, part, {},
             std::max(std::min(rounds, target_.policy.busy_groups()), divide_up(rounds, max_iterations + 1)),
             kernels::mark_arguments<u32>{
                 .origin_low = static_cast<u32>(origin),
                 .origin_high = static_cast<u32>(origin >> 32),
                 .length = static_cast<u32>(length),
                 .first_offset = &part == &offsets_.front() ? 0 : ~0U,
                 .last_offset = &part == &offsets_.back() ? static_cast<u32>(part.outputs() - 1) : ~0U,
                 .marks_at = marks_at});
    }
  }

  const u64 words_, totals_at_;
  const u64 half_room_;  ///< The states that fit in half of the scratch after the marks.
  std::vector<iteration_space> offsets_;
  std::pair<u64, u64> marked_ = {};  ///< The origin and length of the piece whose marks are in scratch.
};

}  // namespace wavefold::detail
