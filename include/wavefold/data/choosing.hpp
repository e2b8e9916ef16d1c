// Builds the inputs in which some elements do not count: under a mask, up to a limit, or gathered by index.
#pragma once

#include <algorithm>

#include "wavefold/data/compose.hpp"
#include "wavefold/data/copy.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY input masked(const input& in, const input& mask) {
  const std::initializer_list<input> members{in, mask};
  return composed(members, memo("mask"), [](composer& map) {
    const ir::value chosen = map.parts.back();
    map.require(chosen.type() == ir::type::boolean ? chosen : is_nonzero(chosen));
    return ir::values(map.parts.begin(), map.parts.end() - 1);
  });
}

inline void require_entries(const input& in, std::string_view function) {
  if (in.extents.rank() == 0)
    fail(errc::shape_mismatch, function, " picks entries of axis 0, and the input has no axes");
}

WAVEFOLD_ENGINE_ENTRY input limited(const input& in, const array& count) {
  require_entries(in, "first_n");
  if (count.where.size() != 1)
    fail(errc::shape_mismatch, "the count of first_n has the shape ", count.where.extents,
         "; give a view of one element");
  const scalar type = in.extents[0] >> 32 == 0 ? scalar::uint32 : scalar::uint64;
  const layout one = stretch({count.where.offset, {}, {}}, in.extents);
  layout entries = stretch({}, in.extents);
  entries.steps[0] = 1;
  const input pair{device_of(count),
                   in.extents,
                   {{{nullptr, type, entries}, &entry_operand}, {{count.data, count.type, one}, &limit_operand}},
                   nullptr};

  const std::initializer_list<input> members{in, pair};
  return composed(members, memo("limit"), [&](composer& map) {
    const auto entry = map.parts.end() - 2;
    map.require(entry[0] < limit_as(entry[1], count.type, type));
    return ir::values(map.parts.begin(), entry);
  });
}

/// A gather's operands are those of the indices, the count of entries and each source's step, and then the sources.
class gatherer {
 public:
  gatherer(input from, input indices, scalar index_type)
      : from_(std::move(from)), indices_(std::move(indices)), index_type_(index_type), entries_(from_.extents[0]) {
    const auto is_gathered = [](const operand& o) { return o.moved.shift != nullptr; };
    is_nested_ =
        std::ranges::any_of(from_.operands, is_gathered) || std::ranges::any_of(indices_.operands, is_gathered);
    const bool is_wide = bytes_of(index_type) == 8 || entries_ > u64{1} << 31;
    add_number(entries_operand, is_wide ? scalar::uint64 : scalar::uint32, entries_);
    for (operand& o : from_.operands) {
      if (entries_ == 0 && o.kind->is_stored) stand_in_for(o);
      if (!o.kind->varies) continue;
      (step_of(o) < 0 ? o.moved.below : o.moved.above) += (entries_ - 1) * magnitude(step_of(o));
      const auto step = static_cast<u64>(step_of(o));
      is_far(o) || is_beyond_reach(o) ? add_number(entry_step_operand, scalar::uint64, step)
                                      : add_number(entry_step_operand, scalar::uint32, static_cast<u32>(step));
    }
  }

  input gather() && {
    for (std::size_t i = 0, step = 1; i < from_.operands.size(); ++i) {
      if (from_.operands[i].kind->varies) make_indirect(i, step++);
    }
    const std::size_t index_rank = indices_.extents.rank();
    for (std::size_t axis = 1; axis < from_.extents.rank(); ++axis) {
      indices_.extents.push_back(1);
      for (operand& o : indices_.operands) add_axis(o.where, 1, 0);
    }
    for (operand& o : from_.operands) o.where = below_indices(o.where, index_rank);
    from_.extents = from_.operands[0].where.extents;

    const auto first_source = 1 + std::ssize(numbers_.operands);
    const std::array members{std::move(indices_), std::move(numbers_), std::move(from_)};
    memo known("gather");
    known.add(index_type_);
    return composed(members, std::move(known), [&](composer& map) {
      map.require(is_within(map.parts[0], map.parts[1]));
      return ir::values(map.parts.begin() + first_source, map.parts.end());
    });
  }

 private:
  /// A kernel's addresses are 31 bits of bytes, and those of an iota 30 bits.
  static constexpr u64 most_reach = u64{1} << 30;

  static void add_axis(layout& where, u64 extent, i64 step) {
    where.extents.push_back(extent);
    where.steps.push_back(step);
  }

  static layout below_indices(const layout& whole, std::size_t index_rank) {
    layout out{whole.offset, {}, {}};
    while (out.extents.rank() < index_rank) add_axis(out, 1, 0);
    for (std::size_t axis = 1; axis < whole.extents.rank(); ++axis)
      add_axis(out, whole.extents[axis], whole.steps[axis]);
    return out;
  }

  i64 step_of(const operand& o) const { return entries_ > 1 ? o.where.steps[0] : 0; }

  void add_number(const operand_kind& kind, scalar type, u64 bits) {
    numbers_.operands.push_back({{nullptr, type, {bits, {}, {}}}, &kind});
  }

  /// An index out of range reads entry 0 and ignores it, so an empty source needs an element to read.
  void stand_in_for(operand& o) const {
    if (!o.kind->is_image()) o.data = allocate_array(from_.device, o.type, 1).data;
    o.where = stretch({}, o.where.extents);
  }

  /// A negative index wraps to one that is too large.
  ir::value is_within(ir::value index, ir::value entries) const {
    return ir::cast(index, index_type_, entries.type() == ir::type::int64 ? scalar::uint64 : scalar::uint32) < entries;
  }

  void make_indirect(std::size_t source, std::size_t step_number) {
    operand& o = from_.operands[source];
    memo known("shift");
    add_elements(known, indices_);
    add_parts(known, numbers_.operands);
    add_parts(known, std::span(from_.operands).first(source));
    known.add(index_type_);
    known.add(step_number);
    if (o.moved.shift) known.add(*o.moved.shift);
    o.moved.shift = known.recall(from_.device, [&] { return ir::expression(shift_for(source, step_number)); })->whole();
    // A vector takes one distance, and where gathers nest it is not known that its elements share it.
    o.moved.strides |= is_nested_ ? 1 : magnitude(step_of(o));
  }

  ir::function shift_for(std::size_t source, std::size_t step_number) const {
    ir::builder b;
    ir::values earlier;
    add_parameters(b, indices_.operands, earlier);
    const ir::value index = indices_.map ? b.call(*indices_.map->whole(), earlier)[0] : earlier[0];
    const std::size_t numbers = earlier.size();
    add_parameters(b, numbers_.operands, earlier);
    add_parameters(b, std::span(from_.operands).first(source), earlier);

    const operand& o = from_.operands[source];
    const ir::value step = earlier[numbers + step_number];
    const bool is_wide = step.type() == ir::type::int64;
    ir::value shift = select(is_within(index, earlier[numbers]),
                             ir::cast(index, index_type_, is_wide ? scalar::uint64 : scalar::uint32) * step, 0);
    if (o.moved.shift) {
      const ir::value inner = shift_of(*o.moved.shift, earlier);
      shift = shift + (inner.type() == shift.type() ? inner : sign_extend(inner));
    }
    return b.finish({&shift, 1});
  }

  /// Whether some element's entries lie too far apart for one kernel to choose among them.
  bool is_beyond_reach(const operand& o) const {
    const u64 reach = o.moved.below + o.moved.above;
    if (reach >= most_reach && o.kind->is_image())
      fail(errc::too_large, "gather reaches over ", reach, " texels, and the most is ", most_reach,
           "; gather from a region");
    if (reach >= most_reach) return true;
    if (!o.kind->is_stored || o.kind->is_image() || o.where.size() == 0 || reach == 0 || !from_.device) return false;
    layout entry = o.where;
    entry.extents[0] = 1;
    const auto [first, last] = entry.span();
    const u64 size = bytes_of(o.type), most = from_.device->capabilities().max_binding_bytes;
    const byte_range all = byte_range::of({first - o.moved.below, last + o.moved.above}, size);
    if (all.fits(o.data->part_bytes, most)) return false;
    // Otherwise the other axes can be cut, if they stay in one allocation.
    return all.first / o.data->part_bytes != (all.end - 1) / o.data->part_bytes ||
           !byte_range{backend::binding_alignment - 1, backend::binding_alignment + (reach + 1) * size}.fits(~u64{0},
                                                                                                             most);
  }

  input from_, indices_, numbers_;
  scalar index_type_;
  u64 entries_;
  bool is_nested_ = false;
};

WAVEFOLD_ENGINE_ENTRY input gathered(input from, input indices, scalar index_type) {
  require_entries(from, "gather");
  if (indices.extents.rank() + from.extents.rank() - 1 > max_rank) {
    fail(errc::shape_mismatch, "gathering from ", from.extents, " by indices of shape ", indices.extents,
         " would give more than ", max_rank, " axes");
  }
  return gatherer(std::move(from), std::move(indices), index_type).gather();
}

}  // namespace wavefold::detail
