// Turns a selection of any size into launches: a search and a delivery for each batch of rows and four quantiles.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/algorithms/select/results_kernel.hpp"
#include "wavefold/algorithms/select/shape.hpp"
#include "wavefold/schedule/chains.hpp"

namespace wavefold::detail {

class select_scheduler {
 public:
  /// Uses the `first` kernels on the pieces that they serve, and the general kernels on the rest.
  select_scheduler(const select_specs& specs, const select_specs::readers& first, std::span<const built_kernel> built,
                   const launch_target& target, const select_bounds& bounds = {})
      : specs_(specs), first_(first), listed_(specs.all()), built_(built), target_(target), bounds_(bounds) {}

  /// Returns false if the space needs a kernel that the plan lacks.
  bool schedule(iteration_space whole) {
    if (whole.outputs() == 0 || whole.ranks->count == 0) return true;
    // The general kernels have the shortest tiles, so bounds that suit them suit all.
    const select_specs::readers& slowest = specs_.general.filter ? specs_.general : first_;
    const select_spec* whole_rows = slowest.whole_rows ? &*slowest.whole_rows : nullptr;
    const select_spec* long_segments =
        specs_.long_segments && bounds_.short_segment != 0 ? &*specs_.long_segments : nullptr;
    shape_.emplace(specs_.results, whole_rows, slowest.filter.has_value(), long_segments, whole, target_, bounds_);
    // Only `deliver` binds the outputs, and it makes its own cuts, so their allocations must not cut the input.
    for (std::size_t i = whole.first_sink(); i < whole.accesses.size(); ++i)
      part_bytes_.push_back(std::exchange(whole.accesses[i].part_bytes, strided_access{}.part_bytes));

    const std::vector<chain> batches = chain_cutter::cut(
        whole, target_.policy,
        {shape_->long_batch, max_elements, [&](const iteration_space& piece) { return parts_for(piece); }});
    for (const chain& pieces : batches) {
      for (const iteration_space& piece : pieces) {
        if (takes_whole_rows(pieces) && reader(&select_specs::readers::whole_rows, piece) == nullptr) return false;
        if (has_long_rows(pieces) && reader(&select_specs::readers::filter, piece) == nullptr) return false;
      }
    }
    for (const chain& pieces : batches) add_batch(pieces, whole.length());
    return true;
  }

 private:
  using step = kernels::select_step;
  using arguments = kernels::select_arguments<u32>;

  bool has_long_rows(const chain& pieces) const { return shape_->is_long || pieces.size() > 1; }
  bool takes_whole_rows(const chain& pieces) const { return pieces[0].segmented || !has_long_rows(pieces); }

  bool leaves_sorted(const chain& pieces) const {
    return !has_long_rows(pieces) && !shape_->has_long_segments &&
           reader(&select_specs::readers::whole_rows, pieces[0])->shortlist_slots != 0;
  }

  const select_spec* reader(std::optional<select_spec> select_specs::readers::*which,
                            const iteration_space& piece) const {
    for (const select_specs::readers* each : {&first_, &specs_.general}) {
      if (each->*which && serves_rows(*(each->*which), selection_pattern(piece))) return &*(each->*which);
    }
    return nullptr;
  }

  /// A workgroup reads a whole row several times in one launch, so such a launch gets a quarter of `max_work`.
  parts_needed parts_for(const iteration_space& piece) const {
    if (piece.outputs() > shape_->batch) return {1, divide_up(piece.outputs(), shape_->batch)};
    const u64 work = piece.product(0, piece.rank - (piece.segmented ? 1 : 0));
    const u64 parts = divide_up(work, target_.policy.max_work / (shape_->is_long ? 1 : 4));
    return piece.segmented || piece.outputs() == 1 ? parts_needed{parts, 1} : parts_needed{1, parts};
  }

  void add_batch(const chain& pieces, u64 length) const {
    const ranking& ranks = *pieces[0].ranks;
    const bool picks = specs_.results.order().picks;
    const u64 found = picks ? std::clamp<u64>(length, 1, ranks.count) : ranks.count;
    for (u64 first = 0; first < found; first += shape_->records) {
      arguments a = shape_->arguments_for(pieces[0].outputs(), has_long_rows(pieces));
      a.wanted = static_cast<u32>(std::min(shape_->records, found - first));
      for (u32 i = 0; i < rank_rule::most_brackets && !picks; ++i) {
        const double q = ranks.fractions[static_cast<std::size_t>(first) + std::min(i, a.wanted - 1)];
        a.fraction_low[i] = static_cast<u32>(std::bit_cast<u64>(q));
        a.fraction_high[i] = static_cast<u32>(std::bit_cast<u64>(q) >> 32);
        a.fraction_float[i] = std::bit_cast<u32>(static_cast<float>(q < 0x1p-64 ? 0 : q));
      }
      if (pieces[0].segmented && has_long_rows(pieces))
        target_.out.add_zeroing({target_.scratch, ticket_bytes, backend::binding_alignment});
      if (takes_whole_rows(pieces)) add_whole_rows(pieces, a);
      if (shape_->has_long_segments && !has_long_rows(pieces)) add_long_segments(pieces[0], a);
      if (has_long_rows(pieces)) add_long_rows(pieces, a);
      a.sorts = picks && !leaves_sorted(pieces) && a.wanted <= most_ordered_picks ? 1 : 0;
      deliver(outputs_of(pieces[0], first, first + a.wanted < found ? a.wanted : ranks.count - first), a);
    }
  }

  void add_whole_rows(const chain& pieces, arguments a) const {
    for (const iteration_space& piece : pieces) {
      a.is_last = &piece == &pieces.back() ? 1 : 0;
      launch_whole_rows(*reader(&select_specs::readers::whole_rows, piece), piece, a);
    }
  }

  void add_long_segments(const iteration_space& piece, arguments a) const {
    a.is_last = 1;
    a.least_length = std::exchange(a.most_length, ~0U) + 1;
    launch_whole_rows(*specs_.long_segments, piece, a);
  }

  void launch_whole_rows(const select_spec& spec, const iteration_space& piece, arguments a) const {
    launch_writer writer = writer_for(spec, piece);
    if (piece.segmented) {
      a.offsets = writer.bind(piece.offsets());
      a.offset_step = static_cast<u32>(piece.offsets().record);
    }
    writer.launch(shape_->groups_for_whole_rows(spec, piece.outputs()), a);
  }

  /// Launches every pass that a search could need. A pass whose searches are done returns at once.
  void add_long_rows(const chain& pieces, const arguments& a) const {
    const select_spec& any = specs_.results;
    const u64 searches = u64{a.slots} * any.searches();
    if (any.segmented) control(step::assign, 1, a);
    add_pass(pieces, step::sample, a);
    control(step::bracket, searches, a);
    add_pass(pieces, std::nullopt, a);
    control(step::locate, searches, a);
    const bool in_one_group = pieces.size() == 1 && shape_->searches_in_one_group();
    if (in_one_group) add_pass(pieces, step::search, a);
    for (u32 pass = 0; !in_one_group && pass < any.passes(any.order().picks ? shape_->position_bits : 0); ++pass) {
      add_pass(pieces, step::count, a);
      control(step::narrow, searches, a);
    }
    if (any.order().picks) add_pass(pieces, step::gather, a);
  }

  /// Without a step, adds the filter pass.
  void add_pass(const chain& pieces, std::optional<step> which, arguments a) const {
    a.step = static_cast<u32>(which.value_or(step{}));
    for (const iteration_space& piece : pieces) {
      const select_spec& spec = which ? *specs_.passes : *reader(&select_specs::readers::filter, piece);
      const u64 parts = which == step::search ? 1
                        : piece.segmented     ? shape_->segment_parts()
                                              : shape_->parts_for(spec, a.slots, piece.length(), !which);
      const u64 each = piece.segmented ? u64{1} << a.part_bits : (u64{a.length_high} << 32 | a.length_low) / parts;
      a.parts = static_cast<u32>(parts);
      a.is_first = &piece == pieces.data() ? 1 : 0;
      writer_for(spec, piece).launch(shape_->groups_for_tasks(a.slots * parts, each / spec.lanes() + 1), a);
    }
  }

  void control(step which, u64 groups, arguments a) const {
    a.step = static_cast<u32>(which);
    writer_for(*specs_.control, items(1)).launch(groups, a);
  }

  /// The batch's outputs for `count` ranks from `first` on, with the ranks as the reduced axis. The space's positions
  /// number the rows, and its offsets access numbers the ranks.
  iteration_space outputs_of(const iteration_space& rows, u64 first, u64 count) const {
    iteration_space out{.extents = {count}, .rank = 1, .reduced_rank = 1, .accesses = {{}, {.steps = {1}}}};
    for (std::size_t i = 0; i < part_bytes_.size(); ++i) {
      strided_access& sink = out.accesses.emplace_back(rows.accesses[rows.first_sink() + i]);
      sink.part_bytes = part_bytes_[i];
      sink.steps = {std::exchange(sink.record, 0)};
      sink.first += first * static_cast<u64>(sink.steps[0]);
    }
    for (u32 axis = rows.reduced_rank; axis < rows.rank; ++axis, ++out.rank) {
      out.extents[out.rank] = rows.extents[axis];
      out.accesses[0].steps[out.rank] = static_cast<i64>(out.product(1, out.rank));
      for (std::size_t i = 0; i < part_bytes_.size(); ++i)
        out.accesses[out.first_sink() + i].steps[out.rank] = rows.accesses[rows.first_sink() + i].steps[axis];
    }
    return out;
  }

  void deliver(const iteration_space& outputs, arguments a) const {
    const launch_policy& policy = target_.policy;
    const u64 most = std::min(policy.max_work, most_items * policy.max_groups);
    const auto further_cut = [&](const iteration_space& piece) {
      return cut_evenly(piece, divide_up(piece.product(0, piece.rank), most), policy);
    };
    for_each_piece(outputs, policy, further_cut, [&](const iteration_space& piece) {
      a.first_record = a.first_rank = static_cast<u32>(std::min<u64>(piece.offsets().first, a.wanted));
      a.records = static_cast<u32>(piece.length());
      // Any of a row's unsorted picks may have one of this piece's ranks.
      if (a.sorts != 0 && a.first_rank < a.wanted)
        a.records = std::max(a.wanted, std::exchange(a.first_record, 0) + a.records);
      writer_for(specs_.results, piece, piece.sinks()).launch(groups_for_items(piece.outputs() * a.records), a);
      return true;
    });
  }

  /// The most items for one invocation. Each may take 32 loop iterations.
  static constexpr u64 most_items = 512;

  u64 groups_for_items(u64 count) const {
    const u64 tiles = divide_up(count, specs_.results.lanes());
    return std::min(
        {tiles, std::max(target_.policy.busy_groups(), divide_up(tiles, most_items)), target_.policy.max_groups});
  }

  static iteration_space items(u64 count) {
    return {.extents = {count}, .rank = 1, .reduced_rank = 1, .accesses = {{}, {}}};
  }

  launch_writer writer_for(const select_spec& spec, const iteration_space& space,
                           std::span<const strided_access> sinks = {}) const {
    const auto kernel = static_cast<std::size_t>(std::ranges::find(listed_, &spec) - listed_.begin());
    return launch_writer(built_[kernel], space, sinks, target_).bind_scratch();
  }

  const select_specs& specs_;
  const select_specs::readers& first_;
  const std::vector<const select_spec*> listed_;
  std::span<const built_kernel> built_;
  const launch_target& target_;
  const select_bounds bounds_;
  std::optional<select_shape> shape_;
  std::vector<u64> part_bytes_;  ///< The size of each sink's allocations.
};

}  // namespace wavefold::detail
