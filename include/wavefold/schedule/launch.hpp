// Writes launches into a command list: a binding for each access to memory, and the words of the arguments.
#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "wavefold/schedule/access_pattern.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail {

struct built_kernel {
  std::vector<u32> arguments;  ///< Which words it takes, of the geometry and then the family's arguments.
  std::shared_ptr<backend::program> program;
};

/// Launches of one kernel on one iteration space, each of whose accesses lies in one binding.
class launch_writer {
 public:
  launch_writer(const built_kernel& kernel, const iteration_space& space, std::span<const strided_access> sinks,
                const launch_target& target, bool finishes = true)
      : kernel_(kernel),
        space_(space),
        target_(target),
        out_(target.out),
        first_binding_(static_cast<u32>(out_.bindings.size())) {
    require_few_launches(out_.commands.size(), target.policy);
    g_.outputs = static_cast<u32>(space.outputs());
    g_.length = static_cast<u32>(space.length());
    g_.finishes = finishes ? 1 : 0;
    g_.kept_extents.fill(1);
    g_.reduced_extents.fill(1);
    for (u32 axis = 0; axis < space.rank; ++axis) {
      along(axis, g_.kept_extents, g_.reduced_extents) = static_cast<u32>(std::max<u64>(space.extents[axis], 1));
    }
    for (u32 i = 0; i < space.operand_count; ++i) {
      if (!space.accesses[i].is_stored) g_.operands[i] = counted(space.accesses[i]);
      if (space.accesses[i].is_stored && space.accesses[i].shares_back == 0) bind_operands(i);
    }
    g_.positions = counted(space.positions());
    for (std::size_t i = 0; i < sinks.size(); ++i) g_.sinks[i] = bind(sinks[i]);
  }

  /// These two append the bindings that a kernel declares for itself, in the order of its declarations.
  kernels::addressing<u32> bind(const strided_access& access) {
    return relative_to(access, bind_bytes(access, bytes_of(access)) / access.element_bytes);
  }
  launch_writer& bind_scratch() { return bind_scratch(target_.scratch_bytes); }
  /// For a launch that uses only the first `bytes`, which may be none. A sequence can run such launches side by side.
  launch_writer& bind_scratch(u64 bytes) {
    out_.bindings.push_back({target_.scratch, 0, round_up(std::max<u64>(bytes, 1), 64), bytes == 0});
    return *this;
  }

  /// Where an access to scratch lies in the binding of all of it.
  kernels::addressing<u32> in_scratch(const strided_access& access) const { return relative_to(access, 0); }

  template <template <class> class Arguments>
  void launch(u64 groups, const Arguments<u32>& own) {
    const auto own_words = std::bit_cast<std::array<u32, sizeof own / sizeof(u32)>>(own);
    add_command(static_cast<u32>(groups), own_words.data());
  }

 private:
  void add_command(u32 groups, const u32* own_words) {
    out_.commands.push_back({kernel_.program, groups, first_binding_,
                             static_cast<u32>(out_.bindings.size()) - first_binding_,
                             static_cast<u32>(out_.arguments.size()), static_cast<u32>(kernel_.arguments.size()),
                             space_.product(0, space_.rank - (space_.segmented ? 1 : 0))});
    for (const u32 word : kernel_.arguments) {
      const void* from = word < kernels::geometry_words
                             ? reinterpret_cast<const char*>(&g_) + sizeof(u32) * word
                             : static_cast<const void*>(own_words + (word - kernels::geometry_words));
      std::memcpy(&out_.arguments.emplace_back(), from, sizeof(u32));
    }
  }

  u32& along(u32 axis, kernels::axis_words<u32>& kept, kernels::axis_words<u32>& reduced) const {
    return axis < space_.reduced_rank ? reduced[axis] : kept[axis - space_.reduced_rank];
  }

  kernels::addressing<u32> relative_to(const strided_access& access, u64 base) const {
    kernels::addressing<u32> out{
        static_cast<u32>(access.first - base), {}, {}, static_cast<u32>(base), static_cast<u32>(base >> 32)};
    for (u32 axis = 0; axis < space_.rank; ++axis)
      along(axis, out.kept_steps, out.reduced_steps) = static_cast<u32>(access.steps[axis]);
    return out;
  }

  kernels::addressing<u32> counted(const strided_access& access) const {
    return relative_to(access, space_.span_of(access).first);
  }

  byte_range bytes_of(const strided_access& access) const {
    return byte_range::of(space_.span_of(access), access.element_bytes);
  }

  /// It gives the byte at which the binding begins.
  u64 bind_bytes(const strided_access& access, const byte_range& wanted) {
    const byte_range bound = wanted.aligned();
    const u64 offset = bound.first % access.part_bytes;
    const std::shared_ptr<backend::memory>& part = access.parts[bound.first / access.part_bytes];
    out_.bindings.push_back({part, offset, std::min(bound.size(), part->bytes - offset)});
    return bound.first;
  }

  /// One binding for an operand and for those that share it.
  void bind_operands(u32 owner) {
    const auto for_each_sharer = [&](const auto& visit) {
      for (u32 i = owner; i < space_.operand_count; ++i) {
        if (space_.accesses[i].shares_back == i - owner) visit(space_.accesses[i], g_.operands[i]);
      }
    };
    const strided_access& first = space_.accesses[owner];
    if (first.image_pitch != 0) {
      out_.bindings.push_back({first.parts[0], 0, first.parts[0]->bytes});
      return for_each_sharer([&](const strided_access& access, auto& address) { address = in_image(access); });
    }
    // An empty input may have no memory, and a binding must have some.
    if (g_.length == 0) {
      out_.bindings.push_back({target_.scratch, 0, max_vector});
      return for_each_sharer([](const strided_access& /*access*/, auto& address) { address = {}; });
    }
    byte_range all{~u64{0}, 0};
    for_each_sharer([&](const strided_access& access, auto& /*address*/) { all = all.with(bytes_of(access)); });
    const u64 begin = bind_bytes(first, all);
    for_each_sharer([&](const strided_access& access, auto& address) {
      address = relative_to(access, begin / access.element_bytes);
    });
  }

  kernels::addressing<u32> in_image(const strided_access& access) const {
    // With nothing to read, a kernel may still load what it then masks.
    kernels::addressing<u32> address = g_.length != 0 ? relative_to(access, 0) : kernels::addressing<u32>{};
    const auto [low, high] = image_kind::base_for(access.image_pitch);
    address.base_low = low;
    address.base_high = high;
    return address;
  }

  const built_kernel& kernel_;
  const iteration_space& space_;
  const launch_target& target_;
  backend::command_list& out_;
  u32 first_binding_;
  kernels::geometry<u32> g_;  ///< Only the operands and sinks that the launch has are set, since clearing all is slow.
};

}  // namespace wavefold::detail
