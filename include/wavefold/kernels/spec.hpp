// What every kernel is specialised for. What is not here, or in its family's own part, is a launch argument.
#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "wavefold/core/settings.hpp"
#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail::kernels {

using ir::value;
using ir::values;

/// How the `width` neighbouring elements of a vector are fetched.
enum class load_mode : std::uint8_t {
  wide,      ///< A step of 1, or of one small record: one aligned load.
  repeated,  ///< A step of 0: one element.
  gathered,  ///< Any step: one load each.
  shifted,   ///< A step of 1 from any place: two aligned loads, whose words are then moved.
};

/// An operand as one field of records that lie side by side, such as the red of pixels. Both count elements.
struct record_field {
  std::uint8_t spacing = 1;
  std::uint8_t index = 0;

  friend bool operator==(const record_field&, const record_field&) = default;
};

struct operand_spec {
  const operand_kind* kind = &buffer_operand;
  scalar type = scalar::uint32;
  load_mode mode = load_mode::gathered;
  record_field field = {};                         ///< Of a wide one.
  std::shared_ptr<const ir::function> shift = {};  ///< Of a gathered one.
  std::uint8_t shares_back = 0;                    ///< As in `operand`.
};

inline const ir::function* shift_in(const operand_spec& o) { return o.shift.get(); }

inline u32 stored_count(const std::vector<operand_spec>& operands) {
  return static_cast<u32>(std::ranges::count_if(operands, [](const operand_spec& o) { return o.kind->is_stored; }));
}

/// The bindings that some operands, or their specs, take.
template <std::ranges::range Operands>
u32 binding_count(const Operands& operands) {
  return static_cast<u32>(
      std::ranges::count_if(operands, [](const auto& o) { return o.kind->is_stored && o.shares_back == 0; }));
}

/// No vector is longer than this, in bytes or in elements.
inline constexpr u32 max_vector = 64;

/// The most bindings that a kernel is given, which is also the fewest push descriptors that Vulkan guarantees.
inline constexpr u32 max_bindings = 32;

inline u32 most_bindings(const device_capabilities& device) { return std::min(device.max_buffers, max_bindings); }

/// An invocation adds this many batches into a fresh state before it merges that into its total, and does so at most
/// this many times. With the trees before and after, no term passes through more than about 200 roundings of half an
/// epsilon each. It also keeps far below the 65535 loop iterations at which lavapipe 22 silently stops.
inline constexpr u32 cascade_run = 32;
inline constexpr u32 max_tiles_per_lane = cascade_run * cascade_run;

/// The largest power of two up to `wanted` and `most`, but no less than `least`.
constexpr u32 power_within(u32 wanted, u32 least, u32 most) {
  return std::bit_floor(std::max(least, std::min(wanted, most)));
}

/// Settings within the bounds that every family has.
inline settings within_bounds(settings s, u32 least_lanes, u32 most_lanes) {
  s.workgroup_size = power_within(s.workgroup_size, least_lanes, most_lanes);
  // PoCL 3.1 compiles workgroups of 2 by replicating their code, and what it makes of these kernels crashes.
  if (s.workgroup_size == 2 && least_lanes == 1) s.workgroup_size = 1;
  s.load_bytes = power_within(s.load_bytes, 4, max_vector);
  s.loads_in_flight = power_within(s.loads_in_flight, 1, 16);
  s.shuffle_divisor = power_within(s.shuffle_divisor, 1, 4);
  s.groups_per_unit = std::max(s.groups_per_unit, 1U);
  s.tile_width = power_within(s.tile_width, 1, 1024);
  s.tiles_per_lane = std::clamp(s.tiles_per_lane, 1U, cascade_run);
  return s;
}

/// The settings of a kernel in which no workgroup combines states. Those that say how to are given one value.
inline settings without_combining(const settings& wanted, const device_capabilities& device) {
  settings s{strategy::shared_memory, wanted.workgroup_size,  wanted.load_bytes,
             wanted.loads_in_flight,  wanted.groups_per_unit, wanted.traversal};
  s.single_launch = false;
  s.tile_width = wanted.tile_width;
  return within_bounds(s, 1, device.max_workgroup_size);
}

struct kernel_spec {
  settings tuning;
  device_capabilities device;
  reducer_ptr op;  ///< Null where nothing is combined.

  std::vector<operand_spec> operands;
  std::shared_ptr<const ir::function> map;
  bool reads_states = false;  ///< The one operand holds states to merge, not elements.

  std::vector<bool> wide_sinks = {};  ///< Those that take a vector in one store. Empty if the kernel stores none.
  u32 width = 1;                      ///< Elements in a vector.
  u32 loads = 1;                      ///< Vectors in a batch.
  u32 kept_rank = 0;
  u32 reduced_rank = 1;
  bool dense_positions = true;  ///< An element's position is its index in the launch.
  bool has_few_tiles = false;   ///< It is meant for outputs of a tile or a few.
  bool halves_edges = false;    ///< A tile that needs masks is taken in two batches, one after the other.
  bool blocked = false;         ///< The first two reduced axes are walked in blocks, as `kernels/blocks.hpp` lays out.
  bool tiled = false;           ///< Its two axes are walked in the rectangles of `kernels/tiles.hpp`.
};

}  // namespace wavefold::detail::kernels
