// What about a box decides which kernel suits it: the family, the ranks, and how widely each operand can be loaded.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "wavefold/kernels/spec.hpp"
#include "wavefold/schedule/iteration_space.hpp"

namespace wavefold::detail {

/// No vector is longer than this, in bytes or in elements.
inline constexpr u32 max_vector = 64;
/// Rows up to this many bytes leave a lane too little to load at once.
inline constexpr u32 short_row_bytes = 64;

struct access_pattern {
  kernel_family family = kernel_family::flat;
  std::uint8_t kept_rank = 0;
  std::uint8_t reduced_rank = 1;
  bool dense_positions = true;
  bool needs_cutting = false;  ///< It may be launched in pieces, whose patterns can differ.
  /// For each operand, the most elements that one aligned load may take; 0 where a vector repeats one element.
  std::array<std::uint8_t, max_operands> widths{};
  std::array<kernels::record_field, max_operands> fields{};
};

/// The elements in each of the records that a track walks along an axis; 0 if they cannot be loaded as vectors. Past 8
/// bytes, a load of whole records would bring just one element that is used.
inline i64 record_spacing(const strided_access& t, u32 along) {
  const i64 spacing = t.steps[along];
  if (spacing == 1) return 1;
  bool regular = (spacing == 2 || spacing == 4 || spacing == 8) && spacing * t.element_bytes <= 8;
  for (const i64 step : t.steps) regular = regular && step % spacing == 0;
  return regular ? spacing : 0;
}

/// The track of those records.
inline strided_access records_of(strided_access t, i64 spacing) {
  if (spacing == 1) return t;
  t.element_bytes *= static_cast<u32>(spacing);
  t.first /= static_cast<u64>(spacing);
  for (i64& step : t.steps) step /= spacing;
  return t;
}

inline kernel_family family_for(const iteration_space& b) {
  if (b.segmented) return kernel_family::segments;
  if (b.kept_rank() == 0) return kernel_family::flat;
  const strided_access& lead = b.lead();
  if (magnitude(lead.steps[b.reduced_rank]) - 1 < magnitude(lead.steps[0]) - 1) return kernel_family::columns;
  return b.length() * lead.element_bytes <= short_row_bytes ? kernel_family::short_rows : kernel_family::rows;
}

inline access_pattern pattern_of(const iteration_space& b) {
  access_pattern out{family_for(b), static_cast<std::uint8_t>(b.kept_rank()),
                     static_cast<std::uint8_t>(b.reduced_rank)};
  for (u32 axis = 1; axis <= b.reduced_rank && b.positions().steps != strided_access{}.steps; ++axis) {
    out.dense_positions =
        out.dense_positions && b.positions().steps[axis - 1] == static_cast<i64>(b.product(0, axis - 1));
  }
  const u32 along = out.family == kernel_family::columns ? b.reduced_rank : 0;
  // Along a single reduced axis the kernel masks a misaligned head, provided that all wide operands share it.
  // A short row would be nearly all head and tail.
  const bool may_skew = along == 0 && b.reduced_rank == 1 && out.family != kernel_family::short_rows;
  std::optional<strided_access> model;
  for (u32 i = 0; i < b.operand_count; ++i) {
    out.widths[i] = b.accesses[i].steps[along] == 0 ? 0 : 1;
    const i64 spacing = record_spacing(b.accesses[i], along);
    if (spacing == 0 || b.accesses[i].parts == nullptr || b.product(0, b.rank) == 0) continue;
    const strided_access t = records_of(b.accesses[i], spacing);
    if (!model) model = t;
    u64 misaligned = max_vector | (may_skew ? t.first - model->first : t.first | b.extents[along]);
    for (u32 axis = 0; axis < b.rank; ++axis) {
      if (axis != along) misaligned |= static_cast<u64>(t.steps[axis] - (may_skew ? model->steps[axis] : 0));
    }
    // An application's buffer is not padded as ours are, so its last vector may be incomplete.
    const u64 end = b.span_of(t).last * t.element_bytes;
    const u64 room = t.parts[end / t.part_bytes]->bytes;
    u32 width = 1U << std::countr_zero(misaligned);
    while (width > 1 && round_up(end % t.part_bytes + 1, u64{width} * t.element_bytes) > room) width /= 2;
    out.widths[i] = static_cast<std::uint8_t>(std::min(width, max_vector / t.element_bytes));
    if (width > 1)
      out.fields[i] = {static_cast<std::uint8_t>(spacing),
                       static_cast<std::uint8_t>(b.accesses[i].first & static_cast<u64>(spacing - 1))};
  }
  return out;
}

/// Whether a kernel gives the right answer on a box of the pattern, at any size.
inline bool serves(const kernels::kernel_spec& spec, const access_pattern& p) {
  if (p.kept_rank > spec.kept_rank || p.reduced_rank > spec.reduced_rank) return false;
  if (spec.dense_positions && !p.dense_positions) return false;
  if (spec.family == kernel_family::short_rows && p.family != spec.family) return false;
  if ((spec.family == kernel_family::columns) != (p.family == kernel_family::columns)) return false;
  for (std::size_t i = 0; i < spec.operands.size(); ++i) {
    const kernels::load_mode mode = spec.operands[i].mode;
    if (mode == kernels::load_mode::repeated && p.widths[i] != 0) return false;
    if (mode != kernels::load_mode::wide) continue;
    if (p.widths[i] < spec.width || p.fields[i] != spec.operands[i].field || p.reduced_rank != spec.reduced_rank)
      return false;
  }
  return true;
}

}  // namespace wavefold::detail
