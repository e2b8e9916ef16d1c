// Turns a job and the settings wished for into the specs of its kernels, within what the device and operator allow.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "wavefold/kernels/exact.hpp"
#include "wavefold/kernels/workgroup.hpp"
#include "wavefold/schedule/access_pattern.hpp"

namespace wavefold::detail {

/// What a plan is for. It holds none of the caller's data.
struct request {
  reducer_ptr op;
  std::vector<kernels::operand_spec> operands;  ///< Their modes are not yet decided.
  std::shared_ptr<const ir::function> map;
  scalar offset_type = scalar::uint32;
  access_pattern layout;
  /// If set, it must also take any other layout with up to so many kept and reduced axes.
  std::optional<std::array<u32, 2>> any_ranks;
  u64 input_bytes = 0;
  u32 element_bytes = 0;  ///< Of the lead operand, or of the records that it is a field of.

  kernel_family family() const {
    return layout.family == kernel_family::flat && op->exact() != nullptr ? kernel_family::exact : layout.family;
  }
};

inline request request_of(const call& c, const reducer_ptr& op, const iteration_space& b, const access_pattern& layout,
                          bool any_layout) {
  request out{op, {}, c.in.map, c.groups.offsets ? c.groups.offsets->type : scalar::uint32, layout, {}};
  const strided_access& lead = b.lead();
  out.element_bytes = lead.element_bytes * layout.fields[static_cast<std::size_t>(&lead - b.accesses.data())].spacing;
  for (const operand& o : c.in.operands) out.operands.push_back({o.kind, o.type});
  out.input_bytes = size_of(c.in.extents) * out.element_bytes;
  if (any_layout) {
    const auto kept = static_cast<u32>(c.groups.result_shape(c.in.extents).rank());
    out.any_ranks = {kept, std::max(static_cast<u32>(c.in.extents.rank()) + (b.segmented ? 1 : 0) - kept, 1U)};
  } else if (layout.needs_cutting) {
    out.any_ranks = {layout.kept_rank, layout.reduced_rank};
  }
  return out;
}

inline bool can_run(strategy choice, const device_capabilities& device, const reducer& op) {
  if (choice == strategy::shared_memory) return true;
  return device.subgroup_shuffle || kernels::has_subgroup_builtin(device, op) ||
         (choice == strategy::workgroup && kernels::has_workgroup_builtin(device, op));
}

struct plan_spec {
  kernels::kernel_spec main;
  std::optional<kernels::kernel_spec> general;  ///< For the layouts that `main` does not serve.
  /// Merge states. There are several if one kernel cannot bind all the fields of the result.
  std::vector<kernels::kernel_spec> folds;
};

class specifier {
 public:
  specifier(const request& work, const settings& requested, const device_capabilities& device)
      : work_(work), requested_(requested), device_(device), words_(state_words(*work.op)) {
    if (!can_run(requested.strategy, device, *work.op)) {
      fail(errc::unsupported, "the ", to_string(requested.strategy),
           " strategy needs subgroup operations that this device ",
           "lacks for this operator; leave the strategy automatic");
    }
  }

  plan_spec specify() const {
    plan_spec out{reader(runnable_family(), work_.layout), {}, {}};
    const auto [kept, reduced] = work_.any_ranks.value_or(std::array<u32, 2>{work_.layout.kept_rank, 1});
    if (work_.any_ranks) {
      access_pattern any{.kept_rank = static_cast<std::uint8_t>(kept),
                         .reduced_rank = static_cast<std::uint8_t>(reduced),
                         .dense_positions = false};
      any.widths.fill(1);
      const bool keeps_family = kept == 0 || work_.family() == kernel_family::segments;
      out.general = reader(keeps_family ? runnable_family() : kernel_family::rows, any);
    }
    const auto folds_itself = [](const kernels::kernel_spec& spec) {
      return spec.field_count != 0 && (spec.uses_scratch() || spec.family == kernel_family::short_rows);
    };
    if (!work_.any_ranks && folds_itself(out.main)) return out;
    const auto fields = static_cast<u32>(work_.op->results.size());
    for (u32 first = 0; first < fields; first += out.folds.back().field_count) out.folds.push_back(fold(kept, first));
    return out;
  }

 private:
  u32 max_buffers() const { return std::min(device_.max_buffers, kernels::max_bindings); }
  u32 buffer_count() const {
    const auto is_buffer = [](const kernels::operand_spec& o) { return o.kind == operand_kind::buffer; };
    return static_cast<u32>(std::count_if(work_.operands.begin(), work_.operands.end(), is_buffer));
  }

  static u32 power_within(u32 requested, u32 least, u32 most) {
    return std::bit_floor(std::max(least, std::min(requested, most)));
  }

  /// The exact family lives in shared memory. Without that, an exact sum runs as any other operator does.
  kernel_family runnable_family() const {
    if (work_.family() != kernel_family::exact) return work_.family();
    const bool fits = kernels::most_exact_lanes(*work_.op->exact(), device_) >= std::max(device_.subgroup_size, 1U);
    return fits && requested_.strategy != strategy::workgroup ? kernel_family::exact : kernel_family::flat;
  }

  kernels::kernel_spec common(kernel_family family) const {
    kernels::kernel_spec spec{family, requested_, device_, work_.op, {}, {}};
    settings& s = spec.tuning;
    // The built-in reduces whole workgroups only, so kernels with smaller teams prefer a workgroup of one subgroup.
    if (!spec.has_one_output() && device_.subgroup_shuffle) spec.device.workgroup_reduce = false;
    const bool uses_builtin =
        s.strategy == strategy::workgroup && kernels::has_workgroup_builtin(spec.device, *work_.op);
    const bool uses_subgroups = s.strategy != strategy::shared_memory && !uses_builtin;
    const bool pinned = uses_subgroups && device_.pins_subgroup_size;
    u32 most = std::min(device_.max_workgroup_size, words_ > 16 ? 128U : 1024U);
    if (s.strategy != strategy::workgroup) most = std::min(most, (device_.shared_bytes / 4 - 1) / words_);
    if (family == kernel_family::exact) {
      most = std::min(device_.max_workgroup_size, kernels::most_exact_lanes(*work_.op->exact(), device_));
    }
    if (s.strategy == strategy::workgroup && uses_subgroups) most = std::min(most, device_.subgroup_size);
    if (pinned) most = std::min(most, std::min(most, device_.max_pinned_subgroups) * device_.subgroup_size);
    s.workgroup_size = power_within(s.workgroup_size, pinned ? device_.subgroup_size : 1, most);
    // PoCL 3.1 compiles workgroups of 2 by replicating their code, and what it makes of these kernels crashes.
    if (s.workgroup_size == 2 && !pinned) s.workgroup_size = 1;
    s.load_bytes = power_within(s.load_bytes, 4, max_vector);
    s.loads_in_flight = power_within(s.loads_in_flight, 1, 16);
    s.shuffle_divisor = power_within(s.shuffle_divisor, 1, 4);
    s.groups_per_unit = std::max(s.groups_per_unit, 1U);
    s.tiles_per_lane = std::clamp(s.tiles_per_lane, 1U, kernels::cascade_run);
    s.unrolled_tree = s.unrolled_tree && words_ <= 16;
    s.single_launch = s.single_launch && device_.single_launch && family == kernel_family::flat;
    return spec;
  }

  kernels::kernel_spec reader(kernel_family family, const access_pattern& layout) const {
    kernels::kernel_spec spec = common(family);
    spec.operands = work_.operands;
    spec.map = work_.map;
    spec.offset_type = work_.offset_type;
    spec.kept_rank = layout.kept_rank;
    spec.reduced_rank = layout.reduced_rank;
    spec.dense_positions = layout.dense_positions;
    choose_loads(spec, layout);

    const u32 buffers = buffer_count() + (family == kernel_family::segments ? 2 : 0);
    if (buffers >= max_buffers()) {
      fail(errc::unsupported, "this reduction binds ", buffers + 1, " buffers to a kernel and the device allows ",
           max_buffers(), "; combine fewer inputs in one call");
    }
    const auto fields = static_cast<u32>(work_.op->results.size());
    if (buffers + fields <= max_buffers() && family != kernel_family::exact) spec.field_count = fields;
    if (buffers + fields >= max_buffers()) spec.tuning.single_launch = false;
    return spec;
  }

  /// A batch keeps `load_bytes * loads_in_flight` of the lead operand in flight, however wide its loads can be.
  void choose_loads(kernels::kernel_spec& spec, const access_pattern& layout) const {
    // Registers and build times grow with the batch times the state. Exact kernels keep theirs in shared memory.
    const u32 most_items = spec.family == kernel_family::exact ? kernels::most_exact_items(*work_.op->exact())
                                                               : power_within(256 / words_, 1, 128);
    const u32 most_states = power_within(32 / words_, 1, 16);
    // From four buffers on, more loads only take registers: a Gram product of 4 lost 7% to them on an H200.
    const u32 sharers = std::bit_floor(std::max(buffer_count() / 2, 1U));
    const u32 in_flight = std::max(
        spec.tuning.load_bytes * std::max(spec.tuning.loads_in_flight / sharers, 1U) / work_.element_bytes, 1U);
    const u32 items = std::min(in_flight, most_items);
    const u32 widest = *std::max_element(layout.widths.begin(), layout.widths.end());
    spec.width = power_within(spec.tuning.load_bytes / work_.element_bytes, 1, std::min(widest, items));
    if (spec.family == kernel_family::columns) spec.width = std::min(spec.width, most_states);

    bool any_wide = false;
    for (std::size_t i = 0; i < spec.operands.size(); ++i) {
      kernels::operand_spec& o = spec.operands[i];
      if (spec.width > 1 && layout.widths[i] >= spec.width &&
          spec.width * layout.fields[i].spacing * bytes_of(o.type) >= 4) {
        o.mode = kernels::load_mode::wide;
        o.field = layout.fields[i];
        any_wide = true;
      }
    }
    if (!any_wide) spec.width = 1;
    for (std::size_t i = 0; i < spec.operands.size() && any_wide; ++i) {
      if (layout.widths[i] == 0) spec.operands[i].mode = kernels::load_mode::repeated;
    }
    // Every load in flight takes a register, however narrow it is.
    const u32 most_loads = spec.reduced_rank > 1 || (!any_wide && spec.operands.size() > 2) ? 4 : 16;
    spec.loads = std::min(items / spec.width, most_loads);
    if (spec.family != kernel_family::short_rows) return;
    // A lane takes one vector's worth of each row, in several loads if they are narrow, and the rest from other rows.
    const u32 vectors = spec.loads;
    spec.loads = power_within(spec.tuning.load_bytes / work_.element_bytes / spec.width, 1, std::min(vectors, 4U));
    spec.rows_in_flight = std::min(vectors / spec.loads, most_states);
  }

  kernels::kernel_spec fold(u32 kept_rank, u32 first_field) const {
    kernels::kernel_spec spec = common(kept_rank == 0 ? kernel_family::flat : kernel_family::rows);
    spec.tuning.single_launch = false;
    spec.operands.emplace_back();
    spec.reads_states = true;
    spec.loads = words_ <= 8 ? 4 : 1;
    spec.kept_rank = kept_rank;
    spec.first_field = first_field;
    spec.field_count = std::min(static_cast<u32>(work_.op->results.size()) - first_field, max_buffers() - 1);
    return spec;
  }

  const request& work_;
  const settings& requested_;
  const device_capabilities& device_;
  u32 words_;
};

/// `requested.strategy` is not automatic. Throws `errc::unsupported` if the device cannot run it.
inline plan_spec specify(const request& work, const settings& requested, const device_capabilities& device) {
  return specifier(work, requested, device).specify();
}

}  // namespace wavefold::detail
