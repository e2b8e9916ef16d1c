// The on-device check of reductions: the rounds that all families run, and helpers for a family's own rounds.
#pragma once

#include "wavefold/algorithms/reduce/scheduler.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

class reduction_check {
 public:
  using mirrored_input = kernel_check::mirrored_input;

  reduction_check(kernel_check& generic, const reduction_specs& specs, std::span<const built_kernel> built,
                  std::size_t kernel)
      : checker(generic), spec(specs.all[kernel]), op(*spec.op), specs_(specs), built_(built), kernel_(kernel) {}

  void check_kernel() {
    checker.set_launch(3);
    spec.family->check(*this);
    compare("a short input with a head and a tail", make(layout_for(spec.width + 2, 3, spec.width - 1), benign()));
    const auto is_half = [](const kernels::operand_spec& o) { return o.type == scalar::half; };
    if (std::any_of(spec.operands.begin(), spec.operands.end(), is_half)) {
      compare("subnormal halves", make(layout_for(2 * spec.width + 1, 3, 0), [&](std::size_t o, scalar type, u64 i) {
                return type == scalar::half ? (checker.random(o, i) & 0x3ff) | 1 : bits_of_one(type);
              }));
    }
    check_infinities();
  }

  /// Reduces an input that is cut into pieces, since only that launches every fold kernel.
  void check_folds() {
    u64 reach = 0;  // The bytes that a gather may address, which no cut reduces.
    for (const kernels::operand_spec& o : spec.operands)
      reach = std::max(reach, o.shift ? gather_margin * bytes_of(o.type) : 0);
    const u64 binding_bytes = 2048 + reach;
    u64 length = spec.family->traits.splits ? 3000 : 3;
    // Segments need a fold only with more than `max_parts` pieces.
    if (make_offsets != nullptr) length = (max_parts + 2) * binding_bytes / checker.work.element_bytes;
    checker.set_launch(2, binding_bytes);
    // An image fits any binding, so a lower `max_work` forces its cut.
    const u64 max_work = checker.policy.max_work;
    const auto is_image = [](const kernels::operand_spec& o) { return o.kind->is_image(); };
    if (make_offsets == nullptr && std::ranges::any_of(spec.operands, is_image)) checker.policy.max_work = 1024;
    check_benign("an input cut into pieces", length, 3000 / length + 2);
    checker.policy.max_work = max_work;
  }

  // The rest is for the families.
  u64 lanes() const { return spec.tuning.workgroup_size; }
  u64 tile() const { return lanes() * spec.loads * spec.width; }
  /// A lost term changes any sum, but changes a maximum, say, only if that term is the extreme.
  bool hides_losses() const { return op.builtin != ir::builtin::add; }
  strictness usual_strictness() const { return op.exact() != nullptr ? strictness::bits : strictness::rounding; }

  void check_benign(std::string_view round, u64 length, u64 outputs) {
    compare(round, make(layout_for(length, outputs, 1), benign()));
  }

  void check_interleaved(u64 length, u64 outputs) {
    const shape extents = layout_for(length, outputs, 0).where.extents;
    compare("columns that lie side by side",
            make(synthetic_layout::with_gaps(extents, extents.rank() - 1, 1, 1), benign()));
  }

  /// Random data puts each result's extreme in a different lane. Sparse data, in which 1 element in `rarity` differs,
  /// does the same for operators such as `any` and `all`.
  void check_shape(u64 length, u64 outputs, u64 rarity = 0) {
    check_benign("many results", length, outputs);
    if (rarity == 0) rarity = std::max<u64>(length, 1);
    for (u64 usual = 0; usual < 2 && hides_losses(); ++usual) {
      compare("rare values", make(layout_for(length, outputs, 2), [&](std::size_t o, scalar type, u64 i) {
                return o != first_buffer() || (checker.random(o, i) % rarity == 0) != usual ? bits_of_one(type) : 0;
              }));
    }
  }

  /// Pretends that the device is large enough for workgroups to share each output, and tries both kinds of fold.
  void check_splits(u64 length, u64 outputs) {
    const launch_policy usual = checker.policy;
    checker.set_launch(1);
    checker.policy.compute_units = 16;
    check_shape(length, outputs);
    checker.policy.tickets = 0;
    if (spec.folds_splits) check_shape(length, outputs);
    checker.policy = usual;
  }

  /// The first operand that stores an element for each item, or the number of operands if none does.
  std::size_t first_buffer() const {
    const auto varies = [](const kernels::operand_spec& o) {
      return o.kind->is_stored && o.kind->varies && !o.shift && o.mode != kernels::load_mode::repeated;
    };
    const auto& all = spec.operands;
    return static_cast<std::size_t>(std::find_if(all.begin(), all.end(), varies) - all.begin());
  }

  kernel_check::filler benign() const {
    // Cancellation does not harm an exact sum, so its data has both signs and several exponents.
    const bool is_exact = op.exact() != nullptr && !spec.map;
    return [this, is_exact](std::size_t o, scalar type, u64 i) {
      const u64 bits = checker.random(o, i);
      const u64 sign = (bits & 1) << (8 * bytes_of(part_of(type)) - 1);
      return benign_bits(type, bits) ^ (is_exact ? sign | (bits >> 1 & 7) << std::countr_zero(bits_of_one(type)) : 0);
    };
  }

  /// A layout of the kernel's full rank, with about `outputs` results of about `length` elements each, rounded up to
  /// whole, aligned vectors if the loads need that.
  synthetic_layout layout_for(u64 length, u64 outputs, u64 offset) const {
    const u32 reduced = reduced_axes(), rank = kept_axes() + reduced;
    shape extents = row_extents(reduced, rank, length, outputs);
    if (spec.blocked && reduced > 1 && length > 1000) {
      extents[reduced - 2] = kernels::blocks::rows + 3;
      extents[reduced - 1] = divide_up(extents[reduced - 1], kernels::blocks::rows / 2);
    }
    if (spec.tiled && length > tile()) extents = tiled_extents(spec, length);
    const u64 unit = !spec.family->traits.peels || reduced > 1 ? spec.width : 1;
    const u32 along = spec.family->traits.across_outputs || reduced == 0 ? rank - 1 : reduced - 1;
    extents[along] = round_up(extents[along], unit);
    return synthetic_layout::with_gaps(extents, along, spec.width, round_up(offset, unit));
  }

  mirrored_input make(const synthetic_layout& shaped, const kernel_check::filler& fill, u64 period = 0) {
    mirrored_input t = checker.make(spec, shaped, fill, period);
    t.device_groups = t.host_groups = {(1U << reduced_axes()) - 1};
    if (make_offsets == nullptr) return t;
    checker.add_offsets(t, make_offsets(t.on_host.extents[0], checker.random(0, 0)));
    return t;
  }

  bool schedule(const call& c, const launch_target& target) const {
    return reduction_scheduler(specs_, built_, target, kernel_).schedule(spec.family->space_of(c, &op), true);
  }

  kernel_check& checker;
  const reduction_spec& spec;
  const reducer& op;
  /// Makes the bounds of the segments. Null unless the family reduces segments.
  std::vector<u64> (*make_offsets)(u64 length, u64 seed) = nullptr;

 private:
  u32 kept_axes() const { return spec.kept_rank - (make_offsets != nullptr ? 1 : 0); }
  u32 reduced_axes() const { return std::min<u32>(spec.reduced_rank, max_rank - kept_axes()); }

  /// Vulkan promises little about infinities. User code is skipped: its result for an infinity shows no kernel fault.
  void check_infinities() {
    if (checker.work.has_user_code() || first_buffer() == spec.operands.size()) return;
    const scalar type = spec.operands[first_buffer()].type;
    if (!is_floating(type) || is_complex(type)) return;
    for (const u64 sign : {u64{0}, u64{1} << (8 * bytes_of(type) - 1)}) {
      const u64 infinity = bits_of_one(type) | bits_of_one(type) << 1;
      const auto fill = [&](std::size_t o, scalar of, u64 i) {
        return o == first_buffer() && i % 5 == 2 ? sign | infinity : benign_bits(of, checker.random(o, i));
      };
      compare("infinities", make(layout_for(spec.width + 9, 3, 0), fill), strictness::infinities);
    }
  }

  void compare(std::string_view round, const mirrored_input& t, std::optional<strictness> how = {}) {
    checker.compare(round, t, t.result_shape(), how.value_or(usual_strictness()),
                    [&](const call& c, const launch_target& target) { return schedule(c, target); });
  }

  const reduction_specs& specs_;
  std::span<const built_kernel> built_;
  std::size_t kernel_;
};

}  // namespace wavefold::detail
