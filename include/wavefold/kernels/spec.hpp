// Everything that a kernel is specialised for. What is not here is a launch argument, in `geometry.hpp`.
#pragma once

#include <memory>
#include <vector>

#include "wavefold/api/operand.hpp"
#include "wavefold/core/capabilities.hpp"
#include "wavefold/core/settings.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail::kernels {

/// How the `width` neighbouring elements of a vector are fetched.
enum class load_mode : std::uint8_t {
  wide,      ///< A step of 1, or of one small record: one aligned load.
  repeated,  ///< A step of 0: one element.
  gathered,  ///< Any step: one load each.
};

/// An operand as one field of records that lie side by side, such as the red of pixels. Both count elements.
struct record_field {
  std::uint8_t spacing = 1;
  std::uint8_t index = 0;

  friend bool operator==(const record_field&, const record_field&) = default;
};

struct operand_spec {
  operand_kind kind = operand_kind::buffer;
  scalar type = scalar::uint32;
  load_mode mode = load_mode::gathered;
  record_field field = {};  ///< Of a wide one.
};

/// The most bindings that a kernel is given, which is also the fewest push descriptors that Vulkan guarantees.
inline constexpr u32 max_bindings = 32;

/// An invocation adds this many batches into a fresh state before it merges that into its total, and does so at most
/// this many times. With the trees before and after, no term passes through more than about 200 roundings of half an
/// epsilon each. It also keeps far below the 65535 loop iterations at which lavapipe 22 silently stops.
inline constexpr u32 cascade_run = 32;
inline constexpr u32 max_tiles_per_lane = cascade_run * cascade_run;

/// Bindings come in this order: the buffer operands, a segment kernel's offsets, scratch if `uses_scratch`, the sinks.
struct kernel_spec {
  kernel_family family = kernel_family::flat;
  settings tuning;
  device_capabilities device;
  reducer_ptr op;

  std::vector<operand_spec> operands;
  std::shared_ptr<const ir::function> map;
  bool reads_states = false;  ///< The one operand holds states to merge, not elements.
  scalar offset_type = scalar::uint32;

  u32 width = 1;           ///< Elements in a vector. It runs along the kept axis for columns, else the reduced one.
  u32 loads = 1;           ///< Vectors in a batch.
  u32 rows_in_flight = 1;  ///< Short rows are too short to fill the memory pipeline, so a team takes several at once.
  u32 kept_rank = 0;
  u32 reduced_rank = 1;
  bool dense_positions = true;  ///< An element's position is its index in the launch.

  /// The fields of the result that it can finish. With none it only ever writes states.
  u32 first_field = 0;
  u32 field_count = 0;

  bool uses_scratch() const { return tuning.single_launch || family == kernel_family::segments; }
  bool has_one_output() const { return family == kernel_family::flat || family == kernel_family::exact; }
  u32 sinks() const { return field_count != 0 ? field_count : 1; }
};

}  // namespace wavefold::detail::kernels
