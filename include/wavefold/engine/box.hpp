// A call reduced to its geometry: a box of kept and reduced axes, and a track through it for each thing addressed.
// Operands, positions, segment bounds and outputs are all tracks, so one routine merges axes and one cuts the box.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "wavefold/call/call.hpp"
#include "wavefold/call/storage.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The input's axes and the axis of segments.
inline constexpr u32 max_axes = max_rank + 1;

struct track {
  const std::shared_ptr<backend::memory>* parts = nullptr;  ///< Null if it counts and reads nothing.
  u64 part_bytes = ~u64{0};
  u32 element_bytes = 0;
  i64 record = 0;  ///< From each element to the last one used with it: a state's last word, a segment's second bound.
  u64 first = 0;
  std::array<i64, max_axes> steps{};

  static track of(const array& view) {
    track out{.element_bytes = bytes_of(view.type), .first = view.where.offset};
    if (view.data && !view.data->parts.empty()) {
      out.parts = view.data->parts.data();
      out.part_bytes = view.data->part_bytes;
    }
    return out;
  }
};

/// Reduced axes come first, and each kind is listed innermost first. There is always a reduced one.
struct box {
  std::array<u64, max_axes> extents{};
  u32 rank = 0;
  u32 reduced_rank = 0;
  u32 operand_count = 0;
  bool segmented = false;     ///< Then the last axis counts segments.
  std::vector<track> tracks;  ///< The operands, positions, segment bounds, then the sinks.

  u32 kept_rank() const { return rank - reduced_rank; }
  const track& positions() const { return tracks[operand_count]; }
  const track& offsets() const { return tracks[operand_count + 1]; }
  u32 first_sink() const { return operand_count + 2; }

  u64 product(u32 from, u32 to) const {
    u64 size = 1;
    for (u32 axis = from; axis < to; ++axis) size *= extents[axis];
    return size;
  }
  u64 length() const { return product(0, reduced_rank); }
  u64 outputs() const { return product(reduced_rank, rank); }

  reach span_of(const track& t) const {
    reach out{t.first, t.first};
    (t.record < 0 ? out.first : out.last) += static_cast<u64>(t.record);
    for (u32 axis = 0; axis < rank; ++axis) {
      if (extents[axis] > 1)
        (t.steps[axis] < 0 ? out.first : out.last) += (extents[axis] - 1) * static_cast<u64>(t.steps[axis]);
    }
    return out;
  }

  /// The operand that the order of axes and the kernel are picked for: the one that spans the most memory.
  const track& lead() const {
    const track* best = tracks.data();
    u64 most = 0;
    for (u32 i = 0; i < operand_count && operand_count > 1; ++i) {
      const reach span = span_of(tracks[i]);
      const u64 bytes = tracks[i].parts != nullptr ? (span.last - span.first + 1) * tracks[i].element_bytes : 0;
      if (bytes > most) best = &tracks[i];
      most = std::max(most, bytes);
    }
    return *best;
  }

  box cut(u32 axis, u64 begin, u64 end) const {
    box out = *this;
    out.extents[axis] = end - begin;
    for (track& t : out.tracks) t.first += begin * static_cast<u64>(t.steps[axis]);
    return out;
  }
};

/// Makes the box of a call, with as few axes as possible and in the order of memory.
class box_maker {
 public:
  /// With no outputs, they are taken to be dense.
  box_maker(const call& c, bool indexed) {
    box_.operand_count = static_cast<u32>(c.in.operands.size());
    box_.segmented = c.groups.offsets.has_value();
    box_.tracks.reserve(box_.first_sink() + c.outputs.size() + 1);
    for (const operand& o : c.in.operands) box_.tracks.push_back(track::of(o));
    box_.tracks.emplace_back();
    box_.tracks.push_back(box_.segmented ? track::of(*c.groups.offsets) : track{});
    for (const array& output : c.outputs) box_.tracks.push_back(track::of(output));
    if (c.outputs.empty()) box_.tracks.emplace_back();
    add_reduced_axes(c, indexed || box_.segmented);
    add_kept_axes(c);
  }

  box take() && { return std::move(box_); }

 private:
  void add_axis(const call& c, std::size_t axis) {
    for (u32 i = 0; i < box_.operand_count; ++i) box_.tracks[i].steps[box_.rank] = c.in.operands[i].where.steps[axis];
    box_.extents[box_.rank++] = c.in.extents[axis];
  }

  void add_reduced_axes(const call& c, bool ordered) {
    for (std::size_t axis = c.in.extents.rank(); axis-- > 0;) {
      if (!c.groups.reduces(axis) || (c.in.extents[axis] == 1 && !box_.segmented)) continue;
      if (ordered) box_.tracks[box_.operand_count].steps[box_.rank] = static_cast<i64>(box_.product(0, box_.rank));
      add_axis(c, axis);
    }
    if (box_.product(0, box_.rank) == 0) {
      for (track& t : box_.tracks) t.steps = {};
      box_.rank = 1;
      box_.extents[0] = 0;
    }
    if (box_.rank == 0) box_.extents[box_.rank++] = 1;
    if (!ordered) follow_memory(0);
    merge(0);
    box_.reduced_rank = box_.rank;
  }

  void add_kept_axes(const call& c) {
    const shape result = c.groups.result_shape(c.in.extents);
    const auto step_sinks = [&](std::size_t result_axis) {
      for (std::size_t i = box_.first_sink(); i < box_.tracks.size(); ++i) {
        const steps& from = c.outputs.empty() ? row_major(result) : c.outputs[i - box_.first_sink()].where.steps;
        box_.tracks[i].steps[box_.rank] = from[result_axis];
      }
    };
    for (std::size_t axis = c.in.extents.rank(), result_axis = result.rank(); axis-- > 0;) {
      if (c.groups.reduces(axis) || result[--result_axis] == 1) continue;
      step_sinks(result_axis);
      add_axis(c, axis);
    }
    follow_memory(box_.reduced_rank);
    merge(box_.reduced_rank);
    if (!box_.segmented) return;
    track& offsets = box_.tracks[box_.operand_count + 1];
    offsets.record = offsets.steps[box_.rank] = c.groups.offsets->where.steps[0];
    step_sinks(0);
    box_.extents[box_.rank++] = result[0];
  }

  /// Reverses and sorts the axes from `from` on, so that the lead operand's steps rise. Repeats go last.
  void follow_memory(u32 from) {
    if (from == box_.rank) return;
    const track& lead = box_.lead();
    for (u32 axis = from; axis < box_.rank; ++axis) {
      if (lead.steps[axis] < 0 && box_.extents[axis] != 0) {
        for (track& t : box_.tracks) {
          t.first += (box_.extents[axis] - 1) * static_cast<u64>(t.steps[axis]);
          t.steps[axis] = -t.steps[axis];
        }
      }
      for (u32 at = axis; at > from && magnitude(lead.steps[at]) - 1 < magnitude(lead.steps[at - 1]) - 1; --at)
        swap(at);
    }
  }

  void merge(u32 from) {
    for (u32 axis = from + 1; axis < box_.rank;) {
      bool continues = true;
      for (const track& t : box_.tracks) {
        continues = continues &&
                    static_cast<u64>(t.steps[axis]) == static_cast<u64>(t.steps[axis - 1]) * box_.extents[axis - 1];
      }
      if (!continues) {
        ++axis;
        continue;
      }
      box_.extents[axis - 1] *= box_.extents[axis];
      for (u32 at = axis + 1; at < box_.rank; ++at) swap(at);
      --box_.rank;
      for (track& t : box_.tracks) t.steps[box_.rank] = 0;
    }
  }

  /// Swaps an axis with the one before it.
  void swap(u32 axis) {
    std::swap(box_.extents[axis], box_.extents[axis - 1]);
    for (track& t : box_.tracks) std::swap(t.steps[axis], t.steps[axis - 1]);
  }

  box box_;
};

inline box box_of(const call& c, const reducer& op) { return box_maker(c, op.indexed).take(); }

}  // namespace wavefold::detail
