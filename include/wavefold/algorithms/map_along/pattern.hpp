// How the rows of a `map_along` lie in memory, and the class of lengths that one kernel serves.
#pragma once

#include "wavefold/data/row_program.hpp"
#include "wavefold/schedule/access_pattern.hpp"

namespace wavefold::detail {

/// The widest load that every GPU has.
inline constexpr u32 row_vector_bytes = 16;
/// One lane holds a whole column of up to this length.
inline constexpr u64 longest_private_column = 32;

/// Sets the widths of the vectors, which run as the pattern's `lies_in_rows` and `is_ragged` say.
inline void describe_row_vectors(const iteration_space& space, access_pattern& pattern) {
  const vector_rule rule{pattern.lies_in_rows ? 0 : space.reduced_rank, pattern.is_ragged};
  vector_finder vectors(space, rule);
  vectors.describe_sinks(pattern);
  vectors.describe_operands(pattern);
  for (u32 i = 0; i < space.operand_count && pattern.is_ragged; ++i) {
    const strided_access& o = space.accesses[i];
    pattern.shifted[i] = o.steps[0] == 1 && o.moved == nullptr &&
                         vector_finder(space, rule).widest(o).width * o.element_bytes >= row_vector_bytes;
  }
}

/// Whether an operand or an output lies along the rows, but its aligned vectors would be under 8 bytes.
inline bool has_narrow_vectors(const iteration_space& space, const access_pattern& pattern) {
  const auto is_narrow = [](const strided_access& access, u32 width) {
    return access.parts != nullptr && access.steps[0] == 1 && width * access.element_bytes < 8;
  };
  bool found = false;
  for (u32 i = 0; i < space.operand_count; ++i) found = found || is_narrow(space.accesses[i], pattern.widths[i]);
  for (std::size_t i = 0; i < space.sinks().size(); ++i)
    found = found || is_narrow(space.sinks()[i], pattern.sink_widths[i]);
  return found;
}

/// Sets `is_packed`, and marks the operands whose rows follow each other without gaps.
inline void describe_packing(const iteration_space& space, access_pattern& pattern) {
  const auto is_packed = [&](const strided_access& access) {
    return access.parts != nullptr && access.image_pitch == 0 && access.moved == nullptr && access.steps[0] == 1 &&
           access.steps[1] == static_cast<i64>(space.length());
  };
  pattern.is_packed =
      space.rank == 2 && space.reduced_rank == 1 && std::ranges::all_of(space.sinks(), [&](const strided_access& sink) {
        return sink.steps[0] == 0 || is_packed(sink);
      });
  for (u32 i = 0; i < space.operand_count && pattern.is_packed; ++i)
    pattern.transposed[i] = is_packed(space.accesses[i]);
}

/// The classes end at 8, 10, 12, 14, 16, 20 and so on, so at most a fifth of a kernel's registers hold nothing.
inline void describe_length(u64 length, access_pattern& pattern) {
  const auto shift = static_cast<u32>(std::max<int>(static_cast<int>(std::bit_width(length - 1)), 3) - 3);
  pattern.length_class = {static_cast<std::uint8_t>(divide_up(length, u64{1} << shift)),
                          static_cast<std::uint8_t>(shift)};
  if ((!pattern.lies_in_rows || pattern.is_packed) && length <= longest_private_column)
    pattern.length_class = {static_cast<std::uint8_t>(length), 0};
  pattern.is_exact = !pattern.is_ragged && length == u64{pattern.length_class[0]} << pattern.length_class[1];
}

inline access_pattern row_pattern(const iteration_space& space) {
  constexpr u64 least_ragged_vectors = 8;  // In a shorter row, too many elements would lie outside whole vectors.
  access_pattern out = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
  out.lies_in_rows = space.lies_in_rows();
  describe_row_vectors(space, out);
  const u64 vector = row_vector_bytes / std::clamp(space.lead().element_bytes, 1U, row_vector_bytes);
  if (out.lies_in_rows && space.reduced_rank == 1 && has_narrow_vectors(space, out)) {
    out.is_ragged = space.length() >= least_ragged_vectors * vector;
    if (!out.is_ragged) describe_packing(space, out);
  }
  if (out.is_ragged) describe_row_vectors(space, out);
  out.most_width = static_cast<std::uint8_t>(vector);
  describe_length(space.length(), out);
  return out;
}

}  // namespace wavefold::detail
