// Turns a request and the settings wanted into the specs of its kernels, within what the device and operator allow.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/algorithms/reduce/accumulator.hpp"
#include "wavefold/algorithms/reduce/family.hpp"

namespace wavefold::detail {

class reduction_specifier {
 public:
  reduction_specifier(const request& work, const settings& wanted, const device_capabilities& device)
      : work_(work), wanted_(wanted), device_(device), words_(state_words(*work.op)) {}

  reduction_specs specify(const reduction_family& chosen) const {
    const reduction_family& main = chosen.runnable(*work_.op, wanted_, device_);
    reduction_specs out{{reader(main, work_.layout)}, work_.general != nullptr, words_};
    const reduction_family* last = &main;
    u32 kept = work_.layout.kept_rank;
    if (out.has_general) {
      kept = work_.general_ranks[0];
      if (kept != 0 && !main.traits.keeps_order) last = static_cast<const reduction_family*>(work_.general);
      out.all.push_back(reader(*last, access_pattern::general(kept, work_.general_ranks[1])));
      out.all[0].may_be_cut = is_likely_cut(out.all[0]);
      out.all[1].may_be_cut = true;
    }
    const bool needs_folds = out.has_general || out.all[0].field_count == 0 || !main.folds_itself(out.all[0]);
    for (u32 first = 0; needs_folds && first < fields(); first += out.all.back().field_count) {
      out.all.push_back(fold(last->fold_family(), kept, first));
    }
    if (main.has_first_pass_kernel(out.all[0])) {
      out.all.push_back(out.all[0]);
      out.all.back().is_first_pass = true;
    }
    return out;
  }

 private:
  /// Registers and build time grow with batch size × state words, and with the words of all states in flight.
  static constexpr u32 batch_words = 256;
  static constexpr u32 words_in_flight = 32;
  /// An exact sum adds a whole batch to its state at once, which pays only for batches of this size or more.
  static constexpr u32 least_exact_items = 4;

  u32 fields() const { return static_cast<u32>(work_.results.size()); }
  u32 most_outputs() const { return kernels::power_within(words_in_flight / words_, 1, 16); }
  u32 most_bindings() const { return kernels::most_bindings(device_); }

  /// The code that carries states between pieces costs power-law segments 6% on an H100, so the main kernel has it only
  /// if a cut is likely. A workgroup of one lane does little in a launch, so there any large input is cut.
  bool is_likely_cut(const reduction_spec& spec) const {
    return work_.layout.needs_cutting || spec.tuning.workgroup_size == 1 ||
           work_.input_bytes >
               std::min({device_.max_binding_bytes, device_.max_allocation_bytes, u64{1} << 31}) / 4 * 3;
  }

  reduction_limits limits(const reduction_spec& spec) const {
    u32 lanes = kernels::most_lanes_for_state(words_);
    if (wanted_.strategy != strategy::workgroup) lanes = std::min(lanes, (device_.shared_bytes / 4 - 1) / words_);
    // The workgroup shrinks to fit an exact sum's windows, but not below a subgroup: then the windows are dropped.
    const reduction_traits& traits = spec.family->traits;
    const u32 windowed = kernels::output_accumulator::window_words(spec, traits.across_outputs ? most_outputs() : 1);
    if (windowed != 0 && !traits.one_result)
      lanes = std::min(lanes, std::max(device_.shared_bytes / 4 / windowed, device_.subgroup_size + 1));
    return spec.family->limits(
        spec, {lanes,
               kernels::power_within(batch_words / words_, work_.op->exact() != nullptr ? least_exact_items : 1, 128)});
  }

  reduction_spec common(const reduction_family& family) const {
    reduction_spec spec{{{wanted_, device_, work_.op, {}, {}}, words_}, &family};
    // The built-in reduces only whole workgroups, so a kernel with smaller teams uses a workgroup of one subgroup.
    if (!family.traits.one_result && device_.subgroup_shuffle) spec.device.workgroup_reduce = false;
    settings& s = spec.tuning = kernels::lowered_for(wanted_, spec.device, *work_.op, limits(spec).lanes);
    s.unrolled_tree = s.unrolled_tree && !kernels::is_large_state(words_);
    s.single_launch = s.single_launch && device_.single_launch && family.traits.takes_tickets;
    return spec;
  }

  reduction_spec reader(const reduction_family& family, const access_pattern& layout) const {
    reduction_spec spec = common(family);
    spec.operands = work_.operands;
    spec.map = work_.map;
    spec.offset_type = work_.offset_type;
    spec.kept_rank = layout.kept_rank;
    spec.reduced_rank = layout.reduced_rank;
    spec.dense_positions = layout.dense_positions;
    spec.blocked = layout.has_transposed();
    spec.tiled = layout.tiled;
    spec.has_few_tiles = layout.most_loads < access_pattern{}.most_loads || !family.traits.splits;
    choose_loads(spec, layout);

    const u32 buffers = binding_count(work_.operands) + family.traits.own_bindings;
    if (buffers + fields() <= most_bindings() && family.traits.finishes) spec.field_count = fields();
    if (buffers + fields() >= most_bindings()) spec.tuning.single_launch = false;
    spec.folds_splits = spec.tuning.single_launch &&
                        (family.traits.one_result || (layout.is_small_and_long && !kernels::is_large_state(words_)));
    // A column's team is narrow, so each lane loads more partial states at once than in a long row's wide team.
    spec.splits_in_flight = family.traits.across_outputs ? kernels::power_within(most_outputs() / spec.width, 1, 8) : 2;
    return spec;
  }

  /// A batch keeps `load_bytes * loads_in_flight` bytes of the lead operand in flight, whatever the width of a load.
  void choose_loads(reduction_spec& spec, const access_pattern& layout) const {
    // With four buffers or more, extra loads only take registers: they cost a Gram product of 4 buffers 7% on an H200.
    const u32 sharers = std::bit_floor(std::max(stored_count(work_.operands) / 2, 1U));
    const u32 in_flight = std::max(
        spec.tuning.load_bytes * std::max(spec.tuning.loads_in_flight / sharers, 1U) / work_.element_bytes, 1U);
    const u32 items = std::min(in_flight, limits(spec).items * (spec.tiled ? 2 : 1));
    const u32 widest = std::min(*std::max_element(layout.widths.begin(), layout.widths.end()), layout.most_width);
    u32 width = kernels::power_within(spec.tuning.load_bytes / work_.element_bytes, 1, std::min(widest, items));
    if (spec.family->traits.across_outputs) width = std::min(width, most_outputs());
    const bool any_wide = use_vectors(spec, layout, width);
    // Every load in flight takes a register, however narrow it is.
    u32 most_loads = 16;
    if (!spec.tiled && spec.reduced_rank > 1) most_loads = spec.family->traits.across_outputs ? 8 : 4;
    if (!spec.tiled && !any_wide && spec.operands.size() > 2) most_loads = 4;
    spec.loads = std::min({items / spec.width, most_loads, u32{layout.most_loads}});
    spec.family->shape_batch(spec, work_.element_bytes);
    spec.outputs_in_flight = std::min(spec.outputs_in_flight, most_outputs());
  }

  reduction_spec fold(const reduction_family& family, u32 kept_rank, u32 first_field) const {
    reduction_spec spec = common(family);
    spec.tuning.single_launch = false;
    spec.operands.emplace_back();
    spec.reads_states = true;
    spec.loads = words_ <= 8 ? 4 : 1;
    spec.kept_rank = kept_rank;
    spec.first_field = first_field;
    spec.field_count = std::min(fields() - first_field, most_bindings() - 1);
    return spec;
  }

  const request& work_;
  const settings& wanted_;
  const device_capabilities& device_;
  u32 words_;
};

}  // namespace wavefold::detail
