// Writes one launch into a command list: a binding for each track in memory, and the words of the geometry.
#pragma once

#include <bit>
#include <cstring>

#include "wavefold/engine/launch_shape.hpp"
#include "wavefold/schedule/access_pattern.hpp"

namespace wavefold::detail {

struct built_kernel {
  kernels::kernel_spec spec;
  std::vector<u32> arguments;  ///< Which words of the geometry it takes.
  std::shared_ptr<backend::program> program;
};

class launch_writer {
 public:
  /// The box fits: each track lies in one binding.
  launch_writer(const built_kernel& kernel, const iteration_space& b, bool finishes,
                const std::shared_ptr<backend::memory>& scratch, bool scratch_is_idle, backend::command_list& out)
      : kernel_(kernel),
        space_(b),
        scratch_(scratch),
        out_(out),
        first_binding_(static_cast<u32>(out.bindings.size())) {
    const kernels::kernel_spec& spec = kernel.spec;
    g.outputs = static_cast<u32>(b.outputs());
    g.length = static_cast<u32>(b.length());
    g.finishes = finishes ? 1 : 0;
    g.kept_extents.fill(1);
    g.reduced_extents.fill(1);
    for (u32 axis = 0; axis < b.rank; ++axis) {
      along(axis, g.kept_extents, g.reduced_extents) = static_cast<u32>(std::max<u64>(b.extents[axis], 1));
    }
    for (u32 i = 0; i < b.operand_count; ++i) {
      g.operands[i] =
          spec.operands[i].kind == operand_kind::buffer ? bind(b.accesses[i], g.length != 0) : count(b.accesses[i]);
    }
    g.positions = count(b.positions());
    if (b.segmented) g.segments.offsets = bind(b.offsets(), true);
    if (spec.uses_scratch()) out.bindings.push_back({scratch, 0, scratch->bytes, scratch_is_idle});
    for (u32 sink = 0; sink < spec.sinks(); ++sink) {
      g.sinks[sink] = bind(b.accesses[b.first_sink() + (finishes ? spec.first_field + sink : 0)], true);
    }
  }

  void launch(u32 lanes, u32 groups) {
    g.lane_bits = static_cast<u32>(std::countr_zero(lanes));
    out_.commands.push_back({kernel_.program, groups, first_binding_, binding_count(),
                             static_cast<u32>(out_.arguments.size()), static_cast<u32>(kernel_.arguments.size())});
    for (const u32 word : kernel_.arguments) {
      std::memcpy(&out_.arguments.emplace_back(), reinterpret_cast<const char*>(&g) + sizeof(u32) * word, sizeof(u32));
    }
  }

  kernels::geometry<u32> g{};

 private:
  u32 binding_count() const { return static_cast<u32>(out_.bindings.size()) - first_binding_; }

  u32& along(u32 axis, kernels::axis_words<u32>& kept, kernels::axis_words<u32>& reduced) const {
    return axis < space_.reduced_rank ? reduced[axis] : kept[axis - space_.reduced_rank];
  }

  kernels::addressing<u32> relative_to(const strided_access& t, u64 base) const {
    kernels::addressing<u32> out{
        static_cast<u32>(t.first - base), {}, {}, static_cast<u32>(base), static_cast<u32>(base >> 32)};
    for (u32 axis = 0; axis < space_.rank; ++axis)
      along(axis, out.kept_steps, out.reduced_steps) = static_cast<u32>(t.steps[axis]);
    return out;
  }

  kernels::addressing<u32> count(const strided_access& t) const { return relative_to(t, space_.span_of(t).first); }

  /// An empty input may have no memory, and a binding must have some.
  kernels::addressing<u32> bind(const strided_access& t, bool is_used) {
    if (!is_used) {
      out_.bindings.push_back({scratch_, 0, max_vector});
      return {};
    }
    const reach span = space_.span_of(t);
    const u64 begin = round_down(span.first * t.element_bytes, backend::binding_alignment);
    const u64 bytes = round_up((span.last + 1) * t.element_bytes, max_vector) - begin;
    const std::shared_ptr<backend::memory>& part = t.parts[begin / t.part_bytes];
    const u64 offset = begin % t.part_bytes;
    out_.bindings.push_back({part, offset, std::min(bytes, part->bytes - offset)});
    return relative_to(t, begin / t.element_bytes);
  }

  const built_kernel& kernel_;
  const iteration_space& space_;
  const std::shared_ptr<backend::memory>& scratch_;
  backend::command_list& out_;
  u32 first_binding_;
};

}  // namespace wavefold::detail
