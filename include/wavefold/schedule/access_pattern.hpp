// What about an iteration space decides which kernel suits it: its ranks, and how widely each access can be made.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "wavefold/kernels/spec.hpp"
#include "wavefold/schedule/iteration_space.hpp"

namespace wavefold::detail {

using kernels::max_vector;

/// Its bytes are part of a plan's key.
struct access_pattern {
  std::uint8_t kept_rank = 0;
  std::uint8_t reduced_rank = 1;
  std::uint8_t most_loads = 16;                   ///< More in a batch would mostly be masked.
  std::uint8_t most_width = kernels::max_vector;  ///< Wider vectors would be allowed, but slower.
  std::uint8_t longest_row = 0;                   ///< If not 0, the kernels are shaped for rows of this length.
  /// The first axes, along which a store's vectors and tiles run as along one; and those across its tiles.
  std::uint8_t row_rank = 1, tile_rank = 1;
  bool lies_in_rows = false;  ///< As the space does, for a kernel that cares.
  bool dense_positions = true;
  bool is_small_and_long = false;  ///< Its outputs may be split, and a launch to fold them would be much of its time.
  bool tiled = false;              ///< It crosses an image, and the family's kernel can walk it in rectangles.
  bool needs_cutting = false;      ///< It may be launched in pieces, whose patterns can differ.
  bool is_ragged = false;          ///< Its rows begin or end inside vectors.
  bool is_packed = false;  ///< Its rows follow each other without gaps, in the outputs and the `transposed` operands.
  bool queries_rise = false;  ///< Of a search.
  /// If the first is not 0, kernels take rows of up to the first times 2 to the second, or with `is_exact` just that.
  std::array<std::uint8_t, 2> length_class{};
  bool is_exact = false;
  bool segmented = false;  ///< For a family that takes segments as well as axes.
  /// For each operand, the most elements that one aligned load may take; 0 where a vector repeats one element.
  std::array<std::uint8_t, max_operands> widths{};
  std::array<kernels::record_field, max_operands> fields{};
  std::array<std::uint8_t, kernels::max_bindings> sink_widths{};  ///< For families that write vectors.
  std::array<bool, max_operands> transposed{};  ///< It passes through shared memory, or is walked in blocks.
  std::array<bool, max_operands> shifted{};     ///< Its vectors are not aligned as the others', but can be shifted.
  /// By key: how keys are found, and the logarithms of the results and the entries, which size tables and scratch.
  key_rule keys = {};
  std::uint8_t cell_bits = 0, entry_bits = 0;
  bool is_sparse = false;  ///< By key: it has many results, and few elements for each.
  rank_rule ranks = {};
  window_class windows = {};

  bool has_transposed() const { return std::find(transposed.begin(), transposed.end(), true) != transposed.end(); }

  static access_pattern with_ranks(u32 kept, u32 reduced) {
    return {static_cast<std::uint8_t>(kept), static_cast<std::uint8_t>(reduced)};
  }
  /// That of a kernel which takes any layout of these ranks.
  static access_pattern general(u32 kept, u32 reduced) {
    access_pattern any = with_ranks(kept, reduced);
    any.dense_positions = false;
    any.widths.fill(1);
    any.sink_widths.fill(1);
    return any;
  }
};

/// The elements in each of the records that an access walks along an axis; 0 if they cannot be loaded as vectors. Past
/// 8 bytes, a load of whole records would bring just one element that is used.
inline i64 record_spacing(const strided_access& access, u32 along) {
  if (access.image_pitch != 0) return 0;
  const i64 spacing = access.steps[along];
  if (spacing == 1 || access.moved != nullptr) return spacing == 1 ? 1 : 0;
  bool regular = (spacing == 2 || spacing == 4 || spacing == 8) && spacing * access.element_bytes <= 8;
  for (const i64 step : access.steps) regular = regular && step % spacing == 0;
  return regular ? spacing : 0;
}

/// The access to those records.
inline strided_access records_of(strided_access access, i64 spacing) {
  if (spacing == 1) return access;
  access.element_bytes *= static_cast<u32>(spacing);
  access.first /= static_cast<u64>(spacing);
  for (i64& step : access.steps) step /= spacing;
  return access;
}

/// How a kernel cuts an axis into vectors.
struct vector_rule {
  u32 along = 0;
  /// It peels a misaligned head off each row, provided that all wide accesses share it. If not, rows are whole vectors.
  bool peels = false;
  bool reads_whole_tail = true;  ///< It loads a row's last vector whole, though only a part of it counts.
  bool ragged = false;           ///< Though it does not peel, a row may end with a part of a vector.
};

/// Finds how wide the vectors of each access may be. The first that can be wide sets the heads that the others share.
class vector_finder {
 public:
  struct vector_shape {
    std::uint8_t width;
    kernels::record_field field = {};
  };

  vector_finder(const iteration_space& space, vector_rule rule) : space_(space), rule_(rule) {}

  vector_shape widest(const strided_access& given) {
    const i64 spacing = record_spacing(given, rule_.along);
    if (spacing == 0 || given.parts == nullptr || space_.product(0, space_.rank) == 0) {
      return {static_cast<std::uint8_t>(given.steps[rule_.along] == 0 && given.moved == nullptr ? 0 : 1)};
    }
    const strided_access access = records_of(given, spacing);
    if (!model_) model_ = access;
    u64 misaligned = max_vector | (access.first - (rule_.peels ? model_->first : 0));
    if (!rule_.peels && !rule_.ragged) misaligned |= space_.extents[rule_.along];
    for (u32 axis = 0; axis < space_.rank; ++axis) {
      if (axis != rule_.along)
        misaligned |= static_cast<u64>(access.steps[axis] - (rule_.peels ? model_->steps[axis] : 0));
    }
    if (given.moved != nullptr) misaligned |= given.moved->strides;
    u32 width = 1U << std::countr_zero(misaligned);
    if (rule_.reads_whole_tail || spacing > 1) width = within_memory(access, width);
    if (width == 1) return {1};
    return {
        static_cast<std::uint8_t>(std::min(width, max_vector / access.element_bytes)),
        {static_cast<std::uint8_t>(spacing), static_cast<std::uint8_t>(given.first & static_cast<u64>(spacing - 1))}};
  }

  void describe_operand(u32 operand, access_pattern& out) {
    const vector_shape found = widest(space_.accesses[operand]);
    out.widths[operand] = found.width;
    out.fields[operand] = found.field;
  }
  void describe_operands(access_pattern& out) {
    for (u32 i = 0; i < space_.operand_count; ++i) describe_operand(i, out);
  }
  void describe_sinks(access_pattern& out) {
    for (std::size_t i = 0; i < std::min(space_.sinks().size(), out.sink_widths.size()); ++i)
      out.sink_widths[i] = space_.sinks()[i].steps[rule_.along] == 1 ? widest(space_.sinks()[i]).width : 1;
  }

 private:
  /// An application's buffer is not padded as ours are, so its last vector may be incomplete.
  u32 within_memory(const strided_access& access, u32 width) const {
    const u64 end = space_.span_of(access).last * access.element_bytes;
    const u64 room = access.parts[end / access.part_bytes]->bytes;
    while (width > 1 && round_up(end % access.part_bytes + 1, u64{width} * access.element_bytes) > room) width /= 2;
    return width;
  }

  const iteration_space& space_;
  vector_rule rule_;
  std::optional<strided_access> model_;
};

/// Has a kernel take vectors of `width` elements, with one load or store wherever the pattern allows that and a vector
/// is whole words. If nothing is wide it gives false, and the kernel takes single elements unless it `keeps_width`.
inline bool use_vectors(kernels::kernel_spec& spec, const access_pattern& layout, u32 width, scalar_list sinks = {},
                        bool keeps_width = false) {
  const auto can_be_wide = [&](u32 allowed, u32 element_bytes) {
    return width > 1 && allowed >= width && width * element_bytes >= 4;
  };
  bool any_wide = false;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    spec.wide_sinks.push_back(i < layout.sink_widths.size() && can_be_wide(layout.sink_widths[i], bytes_of(sinks[i])));
    any_wide = any_wide || spec.wide_sinks[i];
  }
  for (std::size_t i = 0; i < spec.operands.size(); ++i) {
    if (!can_be_wide(layout.widths[i], layout.fields[i].spacing * bytes_of(spec.operands[i].type))) continue;
    spec.operands[i].mode = kernels::load_mode::wide;
    spec.operands[i].field = layout.fields[i];
    any_wide = true;
  }
  spec.width = any_wide || keeps_width ? width : 1;
  for (std::size_t i = 0; i < spec.operands.size() && spec.width > 1; ++i) {
    if (layout.widths[i] == 0) spec.operands[i].mode = kernels::load_mode::repeated;
  }
  return any_wide;
}

/// Whether a space of the pattern allows every wide or repeated access that a kernel makes.
inline bool keeps_vectors(const kernels::kernel_spec& spec, const access_pattern& layout) {
  bool right = true;
  for (std::size_t i = 0; i < spec.operands.size(); ++i) {
    const kernels::operand_spec& o = spec.operands[i];
    if (o.mode == kernels::load_mode::repeated) right = right && layout.widths[i] == 0;
    if (o.mode == kernels::load_mode::shifted) right = right && layout.shifted[i];
    if (o.mode == kernels::load_mode::wide)
      right = right && layout.widths[i] >= spec.width && layout.fields[i] == o.field;
  }
  for (std::size_t i = 0; i < spec.wide_sinks.size(); ++i)
    right = right && (!spec.wide_sinks[i] || layout.sink_widths[i] >= spec.width);
  return right;
}

/// Whether a kernel that walks rows gives the right answer on a space of the pattern, at any size.
inline bool serves_rows(const kernels::kernel_spec& spec, const access_pattern& layout) {
  return layout.kept_rank <= spec.kept_rank && layout.reduced_rank <= spec.reduced_rank &&
         (spec.width == 1 || layout.reduced_rank == spec.reduced_rank) && keeps_vectors(spec, layout);
}

}  // namespace wavefold::detail
