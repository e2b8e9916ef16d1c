// Private data for checks and searches: made-up elements, and calls on them that a given kernel can serve.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "wavefold/data/image.hpp"
#include "wavefold/ir/dependence.hpp"
#include "wavefold/ir/expression.hpp"
#include "wavefold/kernels/tiles.hpp"

namespace wavefold::detail {

/// The bits of 1. A complex number's are those of its real part.
constexpr u64 bits_of_one(scalar type) {
  switch (part_of(type)) {
    case scalar::half: return 0x3c00;
    case scalar::bfloat16: return 0x3f80;
    case scalar::float32: return 0x3f800000;
    case scalar::float64: return u64{0x3ff} << 52;
    default: return 1;
  }
}

/// Positive, so that no sum cancels: a float in [1, 2), or an integer that is odd, so that no product wraps to 0, and
/// of at most 40 bits, so that its square is a finite float.
constexpr u64 benign_bits(scalar type, u64 random) {
  const u64 one = bits_of_one(type);
  const auto free_bits =
      is_floating(type) ? static_cast<u32>(std::countr_zero(one)) : std::min(8 * bytes_of(type) - 1, 40U);
  return one | random >> (64 - free_bits);
}

/// A stand-in for a map, of the same types, under which benign numbers stay benign: each result is 1 more than the sum
/// of the operands that it depended on.
inline ir::function benign_map(const ir::function& map) {
  constexpr scalar held_as[] = {scalar::boolean, scalar::boolean, scalar::uint32,
                                scalar::uint64,  scalar::float32, scalar::float64};
  ir::builder b;
  ir::values terms, results;
  for (const ir::type t : map.parameters) {
    const ir::value part = b.parameter(t);
    // A few bits of an integer convert exactly on every device.
    const scalar from = held_as[static_cast<int>(t)];
    terms.push_back(is_float(t) ? ir::cast(part, from, scalar::float32)
                                : ir::cast(ir::cast(part, from, scalar::uint32) & 15, scalar::uint32, scalar::float32));
  }
  for (const ir::id result : map.results) {
    const std::vector<char> is_used = ir::parameters_behind(map, {&result, 1});
    ir::value total = b.real(ir::type::float32, 1);
    for (std::size_t i = 0; i < terms.size(); ++i) total = is_used[i] != 0 ? total + terms[i] : total;
    results.push_back(ir::cast(total, scalar::float32, held_as[static_cast<int>(map.code[result].result)]));
  }
  ir::function out = b.finish(results);
  out.is_guarded = map.is_guarded;
  return out;
}

/// The bytes of `count` elements, where `bits(i)` gives every part of element i.
template <class Bits>
std::vector<std::byte> made_up(scalar type, u64 count, const Bits& bits) {
  const u32 part_bytes = bytes_of(part_of(type));
  std::vector<std::byte> out(count * bytes_of(type));
  for (u64 i = 0, at = 0; i < count; ++i) {
    const u64 value = bits(i);
    for (const u64 end = at + bytes_of(type); at < end; at += part_bytes) std::memcpy(&out[at], &value, part_bytes);
  }
  return out;
}

/// Memory that belongs to no caller, filled with `pattern` over and over. With no pattern it holds anything.
inline array private_array(backend::device& on, scalar type, const shape& extents, std::span<const std::byte> pattern) {
  const u64 bytes = size_of(extents) * bytes_of(type);
  array out{allocate_storage(on, on.capabilities(), bytes), type, layout::dense(extents)};
  // A write is a trip to the device, so a short pattern is first repeated here.
  std::vector<std::byte> run(pattern.begin(), pattern.end());
  while (!run.empty() && run.size() < std::min<u64>(bytes, 4 << 20))
    run.insert(run.end(), pattern.begin(), pattern.end());
  for (u64 at = 0; at < bytes && !run.empty(); at += run.size())
    out.data->write(on, at, std::span(run).first(static_cast<std::size_t>(std::min<u64>(run.size(), bytes - at))));
  return out;
}

/// The same as an image, with four channels of the type for each texel.
inline operand private_image(backend::device& on, scalar type, const shape& extents,
                             std::span<const std::byte> pattern) {
  const auto height = static_cast<u32>(extents[0]), width = static_cast<u32>(extents[1]);
  std::vector<std::byte> bytes(std::size_t{width} * height * backend::texel_bytes);
  for (std::size_t at = 0; at < bytes.size(); at += pattern.size())
    std::memcpy(&bytes[at], pattern.data(), std::min(pattern.size(), bytes.size() - at));
  return operand_of(nullptr, {on.make_image({type, width, height, bytes}), type, width, height});
}

/// Rows and columns for at least `length` elements, with whole tiles and both kinds of edge.
inline shape tiled_extents(const kernels::kernel_spec& spec, u64 length) {
  const kernels::tile_shape tile(spec);
  const u64 rows = tile.rows + 3;
  return {rows, round_up(std::max<u64>(divide_up(length, rows), 2 * tile.columns + 1), spec.width)};
}

/// Where a check's elements lie.
struct synthetic_layout {
  /// Axis `along` has a step of 1. A gap of `width` after every axis keeps it from being merged with the next.
  static synthetic_layout with_gaps(const shape& extents, std::size_t along, u64 width, u64 offset) {
    synthetic_layout out{{offset, extents, row_major(extents)}};
    out.where.steps[along] = 1;
    u64 pitch = round_up(extents[along], width) + width;
    for (std::size_t axis = extents.rank(); axis-- > 0;) {
      if (axis == along) continue;
      out.where.steps[axis] = static_cast<i64>(pitch);
      pitch = pitch * extents[axis] + width;
    }
    out.room = offset + pitch;
    return out;
  }

  /// The same memory, with this layout.
  std::vector<array> operator()(std::vector<array> outputs) const {
    for (array& output : outputs) output.where = where;
    return outputs;
  }

  layout where;
  u64 room = 0;  ///< Elements that hold it, with some to spare at the end.
};

/// About `rows` rows of about `length`. The reduced axes come first, as segments need. The last reduced axis and the
/// last kept one are long, and the others have an extent of 2.
inline shape row_extents(u32 reduced, u32 rank, u64 length, u64 rows) {
  shape extents;
  for (u32 axis = 0; axis < rank; ++axis) {
    extents.push_back(axis + 1 == reduced ? divide_up(length, 1U << (reduced - 1))
                      : axis + 1 == rank  ? divide_up(rows, 1U << (rank - reduced - 1))
                                          : 2);
  }
  return extents;
}

/// Such rows, with all the axes that a kernel has code for.
inline synthetic_layout row_layout(const kernels::kernel_spec& spec, u64 length, u64 rows) {
  const u32 reduced = spec.reduced_rank;
  shape extents = row_extents(reduced, std::min<u32>(reduced + spec.kept_rank, max_rank), length, rows);
  if (reduced > 1) extents[reduced - 1] = round_up(extents[reduced - 1], spec.width);
  return synthetic_layout::with_gaps(extents, reduced - 1, spec.width, spec.width);
}

/// The elements that gathers may add to a check's places, if a few nest.
inline constexpr u64 gather_margin = 4 * u64{entries_operand.sample} * entry_step_operand.sample;

/// The kernel's input over a layout, with no memory yet. Its numbers are 1.
inline input synthetic_input(const kernels::kernel_spec& spec, const layout& where) {
  input in{nullptr, where.extents, {}, spec.map ? std::make_shared<const ir::expression>(*spec.map) : nullptr};
  for (const kernels::operand_spec& o : spec.operands) {
    operand& made = in.operands.emplace_back(operand{{nullptr, o.type, where}, o.kind});
    made.shares_back = o.shares_back;
    made.where.offset = where.offset * o.field.spacing + o.field.index;
    for (std::size_t axis = 0; axis < where.steps.rank(); ++axis) made.where.steps[axis] *= o.field.spacing;
    if (o.shift) made.moved = {o.shift, 0, gather_margin, entry_step_operand.sample};
    if (!o.kind->varies)
      made.where = stretch({o.kind->sample != 0 ? o.kind->sample : bits_of_one(o.type), {}, {}}, where.extents);
    else if (o.mode == kernels::load_mode::repeated)
      made.where = stretch({1, {}, {}}, where.extents);
  }
  return in;
}

}  // namespace wavefold::detail
