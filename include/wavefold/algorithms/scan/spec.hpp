// What the kernels of a scan are specialised for, and how that follows from a request. Compaction shares it.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/strategies.hpp"

namespace wavefold::detail {

struct scan_spec : kernels::kernel_spec {
  bool segmented = false;  ///< Then `op` is a `restarting_reducer`.
  std::vector<bool> wide_sinks = {};
  /// The fields of the result that it writes. With none, it gives the totals of runs.
  u32 first_field = 0;
  u32 field_count = 0;
  bool looks_back = false;  ///< It needs no totals from an earlier launch.
  u32 most_staged = 0;      ///< The elements that a compaction has room for in shared memory.
};

/// A scan's vectors start where its rows do, so that those which it reads are the ones that it writes.
inline access_pattern scan_pattern(const iteration_space& space) {
  access_pattern out = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
  vector_finder reads(space, {.ragged = space.reduced_rank == 1});
  for (u32 i = 0; i < space.operand_count; ++i) reads.describe_operand(i, out);
  vector_finder writes(space, {.reads_whole_tail = false, .ragged = space.reduced_rank == 1});
  for (std::size_t i = 0; space.first_sink() + i < space.accesses.size() && i < out.sink_widths.size(); ++i) {
    const strided_access& sink = space.accesses[space.first_sink() + i];
    out.sink_widths[i] = sink.steps[0] == 1 ? writes.widest(sink).width : 1;
  }
  return out;
}

/// Whether a kernel gives the right answer on the space, at any size.
inline bool serves(const scan_spec& spec, const iteration_space& space) {
  const access_pattern layout = scan_pattern(space);
  bool right = reads_rightly(spec, layout);
  for (std::size_t i = 0; i < spec.wide_sinks.size(); ++i)
    right = right && (!spec.wide_sinks[i] || layout.sink_widths[i] >= spec.width);
  return right;
}

/// 1 MiB, and 1/128 of the input more, up to 16 MiB in all.
inline u64 scan_scratch_bytes(const request& work) {
  constexpr u64 mebibyte = u64{1} << 20;
  return mebibyte + std::min(round_down(std::bit_floor(work.input_bytes) / 128, mebibyte), 15 * mebibyte);
}

/// The settings, lowered for a workgroup of at most so many lanes that scans the operator's states.
inline settings scanning_settings(settings wanted, const device_capabilities& device, const reducer& op, u32 most) {
  if (!kernels::can_run(wanted.strategy, device, &op)) wanted.strategy = strategy::shared_memory;
  const strategy way = wanted.strategy;
  const bool uses_builtin = way == strategy::workgroup && kernels::has_workgroup_builtin(device, &op);
  const bool uses_subgroups = way != strategy::shared_memory && !uses_builtin;
  const bool pinned = uses_subgroups && device.pins_subgroup_size;
  most = std::min(most, device.max_workgroup_size);
  if (way == strategy::workgroup && uses_subgroups) most = std::min(most, device.subgroup_size);
  if (pinned) most = std::min(most, std::min(most, device.max_pinned_subgroups) * device.subgroup_size);
  // These change nothing in a scan, so they are given one value.
  wanted.order = hybrid_order::subgroup_first;
  wanted.shuffle_divisor = 1;
  return kernels::within_bounds(wanted, pinned ? device.subgroup_size : 1, most);
}

class scan_specifier {
 public:
  /// `op` stands in for the request's. Each element of a tile takes `staged_words` of shared memory.
  scan_specifier(const request& work, reducer_ptr op, settings wanted, const device_capabilities& device,
                 bool has_teams, u32 staged_words = 0)
      : work_(work), op_(std::move(op)), device_(device), words_(state_words(*op_)), is_staged_(staged_words != 0) {
    // The built-in scans whole workgroups only, so kernels with smaller teams prefer a workgroup of one subgroup.
    if (has_teams && device.subgroup_shuffle) device_.workgroup_reduce = false;
    const u32 shared_words = std::min(device.shared_bytes, most_shared_bytes) / 4;
    tuning_ = scanning_settings(
        wanted, device_, *op_,
        std::min(words_ > large_state_words ? large_state_lanes : 1024, shared_words / std::max(words_, staged_words)));
    tuning_.unrolled_tree = tuning_.unrolled_tree && words_ <= large_state_words;
    const u32 lanes = tuning_.workgroup_size;
    tuning_.single_launch = tuning_.single_launch && device.single_launch && tuning_.traversal == traversal::striped &&
                            work.layout.kept_rank == (work.family->name == kernel_family::segmented_scan ? 1 : 0) &&
                            words_ <= (is_staged_ ? 1 : most_posted_words) && lanes >= least_lanes_to_look_back &&
                            lanes * words_ < shared_words;
    most_items_ = kernels::power_within(batch_words / words_, 1, tuning_.workgroup_size == 1 ? 16 : 32);
    if (!is_staged_) return;
    most_staged_ = std::bit_floor(shared_words / staged_words);
    // Looking back takes as long for a tile of any size.
    if (!tuning_.single_launch) most_items_ = kernels::power_within(most_staged_ / lanes, 1, most_items_);
  }

  /// The kernel for the totals, then as many as it takes to bind the first `fields` of the result.
  void add_kernels(std::vector<scan_spec>& to, const access_pattern& layout, u32 fields, bool segmented) const {
    const u32 buffers = stored_count(work_.operands) + 1, most = kernels::most_bindings(device_);
    if (buffers >= most) {
      fail(errc::unsupported, "this scan binds ", buffers + 1, " buffers to a kernel and the device allows ", most,
           "; combine fewer inputs in one call");
    }
    scan_spec spec{{tuning_, device_, op_, work_.operands, work_.map}, segmented};
    spec.kept_rank = layout.kept_rank - (segmented ? 1 : 0);
    spec.reduced_rank = layout.reduced_rank;
    spec.most_staged = most_staged_;
    choose_vectors(spec, layout);
    to.push_back(spec);
    for (; spec.first_field < fields; spec.first_field += spec.field_count) {
      spec.field_count = std::min(fields - spec.first_field, most - buffers);
      to.push_back(spec);
    }
  }

 private:
  /// A state of more words than this needs too many registers for a large workgroup or an unrolled tree.
  static constexpr u32 large_state_words = 16;
  static constexpr u32 large_state_lanes = 128;
  /// A lane holds a state for each of its elements, in up to about so many registers.
  static constexpr u32 batch_words = 64;
  /// Within this, a compute unit holds several workgroups.
  static constexpr u32 most_shared_bytes = 32768;
  /// Looking back suits states that are quick to post (in a compaction, a bare count), and needs a few lanes for each
  /// level of its tree.
  static constexpr u32 most_posted_words = 5;
  static constexpr u32 least_lanes_to_look_back = 16;
  /// A vector's elements are combined one after another, so this bounds their roundings.
  static constexpr u32 most_width = 16;

  /// A vector is `load_bytes` of the input, but no more than 4 elements if its results would then be longer.
  void choose_vectors(scan_spec& spec, const access_pattern& layout) const {
    u32 widest = 1;
    for (const scalar type : work_.results) widest = std::max(widest, is_staged_ ? 1 : bytes_of(type));
    const u32 items =
        kernels::power_within(tuning_.load_bytes * tuning_.loads_in_flight / work_.element_bytes, 1, most_items_);
    spec.width = kernels::power_within(tuning_.load_bytes / work_.element_bytes, 1,
                                       std::min({items, most_width, std::max(tuning_.load_bytes / widest, 4U)}));
    bool any_wide = false;
    for (std::size_t i = 0; i < spec.operands.size(); ++i) any_wide |= widen(spec.operands[i], i, layout, spec.width);
    for (std::size_t i = 0; i < work_.results.size(); ++i) {
      spec.wide_sinks.push_back(spec.width > 1 && i < layout.sink_widths.size() &&
                                layout.sink_widths[i] >= spec.width && spec.width * bytes_of(work_.results[i]) >= 4);
      any_wide = any_wide || spec.wide_sinks[i];
    }
    // Over several axes, only a wide access shows that the rows are whole vectors.
    if (!any_wide && spec.reduced_rank > 1) spec.width = 1;
    for (std::size_t i = 0; i < spec.operands.size() && spec.width > 1; ++i) {
      if (layout.widths[i] == 0) spec.operands[i].mode = kernels::load_mode::repeated;
    }
    spec.loads = std::min(items / spec.width, spec.reduced_rank > 1 ? 4U : 8U);
  }

  const request& work_;
  reducer_ptr op_;
  device_capabilities device_;
  u32 words_;
  bool is_staged_;
  settings tuning_;
  u32 most_items_ = 1, most_staged_ = 0;
};

}  // namespace wavefold::detail
