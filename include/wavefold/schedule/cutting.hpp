// Where to cut an iteration space that passes a binding, an allocation or the bound on a launch's work.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "wavefold/schedule/access_pattern.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail {

/// An even cut has at most this many parts, which may be cut again.
inline constexpr std::size_t max_parts = 64;

struct axis_cut {
  u32 axis = 0;
  std::vector<u64> ends;  ///< Of each part.

  iteration_space part(const iteration_space& whole, std::size_t index) const {
    return whole.cut(axis, index == 0 ? 0 : ends[index - 1], ends[index]);
  }
};

/// Into how many parts a space that is too large for one launch must be cut, along its reduced and its kept axes.
struct parts_needed {
  u64 reduced = 1, kept = 1;

  bool any() const { return reduced > 1 || kept > 1; }
};

/// Whether an access lies in one allocation and one binding, with addresses of 31 bits.
inline bool fits(const iteration_space& space, const strided_access& access, u64 max_binding_bytes) {
  if (access.image_pitch != 0) return true;
  const reach span = space.span_of(access);
  if (access.parts == nullptr) return span.last - span.first < u64{1} << 30;
  // Scratch is exempt from a limit that the caller lowered, and below any real one.
  if (access.part_bytes == strided_access{}.part_bytes) return true;
  return byte_range::of(span, access.element_bytes).fits(access.part_bytes, max_binding_bytes);
}

/// An access that does not fit, if there is one. The sinks come first, because the folds of a cut need them to fit.
inline const strided_access* misfit(const iteration_space& space, u64 max_binding_bytes) {
  for (std::size_t i = space.accesses.size(); i-- > (space.length() == 0 ? space.operand_count : 0);) {
    if (!fits(space, space.accesses[i], max_binding_bytes)) return &space.accesses[i];
  }
  return nullptr;
}

/// None if every access fits. Otherwise it is along the axis on which one that does not fit reaches furthest, and each
/// part is as long as fits.
inline std::optional<axis_cut> cut_to_fit(const iteration_space& space, const launch_policy& policy) {
  const strided_access* found = misfit(space, policy.max_binding_bytes);
  if (found == nullptr) return std::nullopt;
  const strided_access& access = *found;
  axis_cut out;
  const auto reach_along = [&](u32 axis) {
    return (std::max<u64>(space.extents[axis], 1) - 1) * magnitude(access.steps[axis]);
  };
  for (u32 axis = 1; axis < space.rank; ++axis) out.axis = reach_along(axis) > reach_along(out.axis) ? axis : out.axis;
  if (reach_along(out.axis) == 0) refuse_to_cut(policy);
  const u64 extent = space.extents[out.axis];
  iteration_space probe = space;
  strided_access rest = access;
  for (u64 begin = 0; begin < extent; begin = out.ends.back()) {
    rest.first = access.first + begin * static_cast<u64>(access.steps[out.axis]);
    u64 count = 1;
    for (u64 more = std::bit_floor(extent - begin); more != 0; more /= 2) {
      probe.extents[out.axis] = count + more;
      if (begin + count + more <= extent && fits(probe, rest, policy.max_binding_bytes)) count += more;
    }
    out.ends.push_back(begin + count);
    require_few_launches(out.ends.size(), policy);
  }
  return out;
}

/// Into about `parts` parts, along the longest of the axes from `first_axis` up to `end_axis`.
inline axis_cut cut_evenly(const iteration_space& space, u32 first_axis, u32 end_axis, u64 parts,
                           const launch_policy& policy) {
  const u64* extents = space.extents.data();
  axis_cut out{static_cast<u32>(std::max_element(extents + first_axis, extents + end_axis) - extents), {}};
  const u64 extent = extents[out.axis];
  if (extent <= 1) refuse_to_cut(policy);
  u64 each = divide_up(extent, std::min<u64>(parts, max_parts));
  if (each > 8 * max_vector) each = round_up(each, max_vector);  // Whole vectors keep the parts' loads wide.
  for (u64 end = 0; end < extent;) out.ends.push_back(end = std::min(extent, end + each));
  return out;
}

/// The same along the longest of all axes. None if one part will do.
inline std::optional<axis_cut> cut_evenly(const iteration_space& space, u64 parts, const launch_policy& policy) {
  return parts > 1 ? std::optional(cut_evenly(space, 0, space.rank, parts, policy)) : std::nullopt;
}

/// The same along the longest reduced axis if that is needed, and otherwise along the longest kept one.
inline std::optional<axis_cut> cut_evenly(const iteration_space& space, parts_needed parts,
                                          const launch_policy& policy) {
  if (!parts.any()) return std::nullopt;
  if (parts.reduced > 1) return cut_evenly(space, 0, space.reduced_rank, parts.reduced, policy);
  if (space.kept_rank() == 0) refuse_to_cut(policy);
  return cut_evenly(space, space.reduced_rank, space.rank, parts.kept, policy);
}

/// Cuts a space until each piece fits its bindings and `further_cut` gives none for it, and has `take` take the pieces
/// in order. It gives false as soon as `take` does.
template <std::invocable<const iteration_space&> FurtherCut, std::predicate<const iteration_space&> Take>
bool for_each_piece(const iteration_space& space, const launch_policy& policy, const FurtherCut& further_cut,
                    const Take& take) {
  std::optional<axis_cut> cut = cut_to_fit(space, policy);
  if (!cut) cut = further_cut(space);
  if (!cut) return take(space);
  for (std::size_t i = 0; i < cut->ends.size(); ++i) {
    if (!for_each_piece(cut->part(space, i), policy, further_cut, take)) return false;
  }
  return true;
}

/// The same where only the bindings bound a piece, and every piece is taken.
template <std::invocable<const iteration_space&> Take>
void for_each_piece(const iteration_space& space, const launch_policy& policy, const Take& take) {
  const auto no_cut = [](const iteration_space& /*piece*/) { return std::nullopt; };
  for_each_piece(space, policy, no_cut, [&](const iteration_space& piece) { return take(piece), true; });
}

/// A cut whose parts follow one another in row-major order: the one wanted, unless a reduced axis lies outside its own.
inline axis_cut in_order(const iteration_space& space, axis_cut wanted, const launch_policy& policy) {
  for (u32 axis = space.reduced_rank; axis-- > wanted.axis + 1;) {
    if (space.extents[axis] > 1) return cut_evenly(space, axis, axis + 1, wanted.ends.size(), policy);
  }
  return wanted;
}

}  // namespace wavefold::detail
