// A call reduced to its geometry: a box of kept and reduced axes, and a track through it for each thing addressed.
// Operands, positions, segment bounds and outputs are all tracks, so one routine merges axes and one cuts the box.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "wavefold/api/call.hpp"
#include "wavefold/data/storage.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The input's axes and the axis of segments.
inline constexpr u32 max_axes = max_rank + 1;

struct strided_access {
  const std::shared_ptr<backend::memory>* parts = nullptr;  ///< Null if it counts and reads nothing.
  u64 part_bytes = ~u64{0};
  u32 element_bytes = 0;
  i64 record = 0;  ///< From each element to the last one used with it: a state's last word, a segment's second bound.
  u64 first = 0;
  std::array<i64, max_axes> steps{};

  static strided_access of(const array& view) {
    strided_access out{.element_bytes = bytes_of(view.type), .first = view.where.offset};
    if (view.data && !view.data->parts.empty()) {
      out.parts = view.data->parts.data();
      out.part_bytes = view.data->part_bytes;
    }
    return out;
  }
};

/// Reduced axes come first, and each kind is listed innermost first. There is always a reduced one.
struct iteration_space {
  std::array<u64, max_axes> extents{};
  u32 rank = 0;
  u32 reduced_rank = 0;
  u32 operand_count = 0;
  bool segmented = false;                ///< Then the last axis counts segments.
  std::vector<strided_access> accesses;  ///< The operands, positions, segment bounds, then the sinks.

  u32 kept_rank() const { return rank - reduced_rank; }
  const strided_access& positions() const { return accesses[operand_count]; }
  const strided_access& offsets() const { return accesses[operand_count + 1]; }
  u32 first_sink() const { return operand_count + 2; }

  u64 product(u32 from, u32 to) const {
    u64 size = 1;
    for (u32 axis = from; axis < to; ++axis) size *= extents[axis];
    return size;
  }
  u64 length() const { return product(0, reduced_rank); }
  u64 outputs() const { return product(reduced_rank, rank); }

  reach span_of(const strided_access& t) const {
    reach out{t.first, t.first};
    (t.record < 0 ? out.first : out.last) += static_cast<u64>(t.record);
    for (u32 axis = 0; axis < rank; ++axis) {
      if (extents[axis] > 1)
        (t.steps[axis] < 0 ? out.first : out.last) += (extents[axis] - 1) * static_cast<u64>(t.steps[axis]);
    }
    return out;
  }

  /// The operand that the order of axes and the kernel are picked for: the one that spans the most memory.
  const strided_access& lead() const {
    const strided_access* best = accesses.data();
    u64 most = 0;
    for (u32 i = 0; i < operand_count && operand_count > 1; ++i) {
      const reach span = span_of(accesses[i]);
      const u64 bytes = accesses[i].parts != nullptr ? (span.last - span.first + 1) * accesses[i].element_bytes : 0;
      if (bytes > most) best = &accesses[i];
      most = std::max(most, bytes);
    }
    return *best;
  }

  iteration_space cut(u32 axis, u64 begin, u64 end) const {
    iteration_space out = *this;
    out.extents[axis] = end - begin;
    for (strided_access& t : out.accesses) t.first += begin * static_cast<u64>(t.steps[axis]);
    return out;
  }
};

/// Makes the box of a call, with as few axes as possible and in the order of memory.
class space_maker {
 public:
  /// With no outputs, they are taken to be dense.
  space_maker(const call& c, bool indexed) {
    space_.operand_count = static_cast<u32>(c.in.operands.size());
    space_.segmented = c.groups.offsets.has_value();
    space_.accesses.reserve(space_.first_sink() + c.outputs.size() + 1);
    for (const operand& o : c.in.operands) space_.accesses.push_back(strided_access::of(o));
    space_.accesses.emplace_back();
    space_.accesses.push_back(space_.segmented ? strided_access::of(*c.groups.offsets) : strided_access{});
    for (const array& output : c.outputs) space_.accesses.push_back(strided_access::of(output));
    if (c.outputs.empty()) space_.accesses.emplace_back();
    add_reduced_axes(c, indexed || space_.segmented);
    add_kept_axes(c);
  }

  iteration_space take() && { return std::move(space_); }

 private:
  void add_axis(const call& c, std::size_t axis) {
    for (u32 i = 0; i < space_.operand_count; ++i)
      space_.accesses[i].steps[space_.rank] = c.in.operands[i].where.steps[axis];
    space_.extents[space_.rank++] = c.in.extents[axis];
  }

  void add_reduced_axes(const call& c, bool ordered) {
    for (std::size_t axis = c.in.extents.rank(); axis-- > 0;) {
      if (!c.groups.reduces(axis) || (c.in.extents[axis] == 1 && !space_.segmented)) continue;
      if (ordered)
        space_.accesses[space_.operand_count].steps[space_.rank] = static_cast<i64>(space_.product(0, space_.rank));
      add_axis(c, axis);
    }
    if (space_.product(0, space_.rank) == 0) {
      for (strided_access& t : space_.accesses) t.steps = {};
      space_.rank = 1;
      space_.extents[0] = 0;
    }
    if (space_.rank == 0) space_.extents[space_.rank++] = 1;
    if (!ordered) follow_memory(0);
    merge(0);
    space_.reduced_rank = space_.rank;
  }

  void add_kept_axes(const call& c) {
    const shape result = c.groups.result_shape(c.in.extents);
    const auto step_sinks = [&](std::size_t result_axis) {
      for (std::size_t i = space_.first_sink(); i < space_.accesses.size(); ++i) {
        const steps& from = c.outputs.empty() ? row_major(result) : c.outputs[i - space_.first_sink()].where.steps;
        space_.accesses[i].steps[space_.rank] = from[result_axis];
      }
    };
    for (std::size_t axis = c.in.extents.rank(), result_axis = result.rank(); axis-- > 0;) {
      if (c.groups.reduces(axis) || result[--result_axis] == 1) continue;
      step_sinks(result_axis);
      add_axis(c, axis);
    }
    follow_memory(space_.reduced_rank);
    merge(space_.reduced_rank);
    if (!space_.segmented) return;
    strided_access& offsets = space_.accesses[space_.operand_count + 1];
    offsets.record = offsets.steps[space_.rank] = c.groups.offsets->where.steps[0];
    step_sinks(0);
    space_.extents[space_.rank++] = result[0];
  }

  /// Reverses and sorts the axes from `from` on, so that the lead operand's steps rise. Repeats go last.
  void follow_memory(u32 from) {
    if (from == space_.rank) return;
    const strided_access& lead = space_.lead();
    for (u32 axis = from; axis < space_.rank; ++axis) {
      if (lead.steps[axis] < 0 && space_.extents[axis] != 0) {
        for (strided_access& t : space_.accesses) {
          t.first += (space_.extents[axis] - 1) * static_cast<u64>(t.steps[axis]);
          t.steps[axis] = -t.steps[axis];
        }
      }
      for (u32 at = axis; at > from && magnitude(lead.steps[at]) - 1 < magnitude(lead.steps[at - 1]) - 1; --at)
        swap(at);
    }
  }

  void merge(u32 from) {
    for (u32 axis = from + 1; axis < space_.rank;) {
      bool continues = true;
      for (const strided_access& t : space_.accesses) {
        continues = continues &&
                    static_cast<u64>(t.steps[axis]) == static_cast<u64>(t.steps[axis - 1]) * space_.extents[axis - 1];
      }
      if (!continues) {
        ++axis;
        continue;
      }
      space_.extents[axis - 1] *= space_.extents[axis];
      for (u32 at = axis + 1; at < space_.rank; ++at) swap(at);
      --space_.rank;
      for (strided_access& t : space_.accesses) t.steps[space_.rank] = 0;
    }
  }

  /// Swaps an axis with the one before it.
  void swap(u32 axis) {
    std::swap(space_.extents[axis], space_.extents[axis - 1]);
    for (strided_access& t : space_.accesses) std::swap(t.steps[axis], t.steps[axis - 1]);
  }

  iteration_space space_;
};

inline iteration_space space_of(const call& c, const reducer& op) { return space_maker(c, op.indexed).take(); }

}  // namespace wavefold::detail
