// A call reduced to its geometry: kept and reduced axes, and a strided access over them for each thing addressed.
// Operands, positions, segment bounds and outputs are all accesses, so one routine merges axes and one cuts the space.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "wavefold/api/call.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

/// The input's axes and the axis of segments.
inline constexpr u32 max_axes = max_rank + 1;

struct strided_access {
  const std::shared_ptr<backend::memory>* parts = nullptr;  ///< Null if it counts and reads nothing.
  u64 part_bytes = ~u64{0};
  u32 element_bytes = 0;
  bool is_stored = false;  ///< It has a binding. An empty buffer is stored, though it has no parts.
  i64 record = 0;  ///< From each element to the last one used with it: a state's last word, a segment's second bound.
  u64 first = 0;
  std::array<i64, max_axes> steps{};
  const indirection* moved = nullptr;  ///< Of a gathered operand.
  u32 image_pitch = 0;                 ///< Of an image, whose elements are texels.
  u32 shares_back = 0;                 ///< As in `operand`.

  /// The native buffer that holds the first element, and the element's byte in it.
  std::pair<const void*, u64> start() const {
    const backend::memory& part = *parts[first * element_bytes / part_bytes];
    return {part.origin, part.origin_offset + first * element_bytes % part_bytes};
  }

  static strided_access of(const array& view) {
    strided_access out{
        .element_bytes = bytes_of(view.type), .is_stored = view.data != nullptr, .first = view.where.offset};
    if (view.data && !view.data->parts.empty()) {
      out.parts = view.data->parts.data();
      out.part_bytes = view.data->part_bytes;
      out.first += view.data->start / out.element_bytes;
      out.image_pitch = out.parts[0]->pitch;
      if (out.image_pitch != 0) out.element_bytes = backend::texel_bytes;
    }
    return out;
  }
};

/// Reduced axes come first, and each kind is listed innermost first. A reduction has at least one reduced axis;
/// an element-wise call has none, and at least one kept axis.
struct iteration_space {
  std::array<u64, max_axes> extents{};
  u32 rank = 0;
  u32 reduced_rank = 0;
  u32 operand_count = 0;
  bool elementwise = false;
  yield yields = yield::total;
  bool segmented = false;                ///< Then the last axis counts segments.
  const keying* keys = nullptr;          ///< Then it counts keys.
  const ranking* ranks = nullptr;        ///< What a selection takes of each row.
  const windowing* windows = nullptr;    ///< Along the one reduced axis.
  std::vector<strided_access> accesses;  ///< The operands, positions, segment bounds, then the sinks.

  u32 kept_rank() const { return rank - reduced_rank; }
  const strided_access& positions() const { return accesses[operand_count]; }
  const strided_access& offsets() const { return accesses[operand_count + 1]; }
  u32 first_sink() const { return operand_count + 2; }
  std::span<const strided_access> sinks() const { return std::span(accesses).subspan(first_sink()); }

  u64 product(u32 from, u32 to) const {
    u64 size = 1;
    for (u32 axis = from; axis < to; ++axis) size *= extents[axis];
    return size;
  }
  u64 length() const { return product(0, reduced_rank); }
  u64 outputs() const { return product(reduced_rank, rank); }

  reach span_of(const strided_access& access) const {
    reach out{access.first, access.first};
    if (access.moved != nullptr) out = {out.first - access.moved->below, out.last + access.moved->above};
    (access.record < 0 ? out.first : out.last) += static_cast<u64>(access.record);
    for (u32 axis = 0; axis < rank; ++axis) {
      if (extents[axis] > 1)
        (access.steps[axis] < 0 ? out.first : out.last) += (extents[axis] - 1) * static_cast<u64>(access.steps[axis]);
    }
    return out;
  }

  /// The access that the order of axes and the kernel are picked for: the first output of an element-wise call, and
  /// otherwise the operand that spans the most memory.
  const strided_access& lead() const {
    if (elementwise) return accesses[first_sink()];
    const strided_access* best = accesses.data();
    u64 most = 0;
    for (u32 i = 0; i < operand_count && operand_count > 1; ++i) {
      const reach span = span_of(accesses[i]);
      u64 bytes = accesses[i].parts != nullptr ? (span.last - span.first + 1) * accesses[i].element_bytes : 0;
      // Gathered rows are what is read the most, and gathered numbers have no order to follow.
      if (accesses[i].moved != nullptr && bytes != 0) bytes = accesses[i].steps != strided_access{}.steps ? ~u64{0} : 0;
      // One that is constant through each long row is read once.
      const auto varies = [](i64 step) { return step != 0; };
      if (length() >= 1024 && std::ranges::none_of(std::span(accesses[i].steps).first(reduced_rank), varies))
        bytes /= length();
      if (bytes > most) best = &accesses[i];
      most = std::max(most, bytes);
    }
    return *best;
  }

  /// Swaps an axis with the one before it.
  void swap(u32 axis) {
    std::swap(extents[axis], extents[axis - 1]);
    for (strided_access& access : accesses) std::swap(access.steps[axis], access.steps[axis - 1]);
  }

  /// Moves an axis inwards, past those between.
  void move(u32 axis, u32 to) {
    for (; axis > to; --axis) swap(axis);
  }

  void remove(u32 axis) {
    for (u32 at = axis + 1; at < rank; ++at) swap(at);
    --rank;
    for (strided_access& access : accesses) access.steps[rank] = 0;
  }

  /// Whether an operand lies along `axis` and not along the first, and both have at least `least_extent`.
  bool lies_along(const strided_access& operand, u32 axis, u64 least_extent) const {
    return operand.is_stored && operand.image_pitch == 0 && operand.moved == nullptr && axis < rank &&
           std::min(extents[0], extents[axis]) >= least_extent &&
           magnitude(operand.steps[axis]) - 1 < magnitude(operand.steps[0]) / 4;
  }

  /// Of the axes before `end`, makes the one that a transposed operand lies along the second.
  void pair_transposed_axes(u32 end, u64 least_extent) {
    for (u32 i = 0; i < operand_count && end > 2; ++i) {
      const strided_access& operand = accesses[i];
      u32 finest = 1;
      for (u32 axis = 2; axis < end; ++axis) {
        if (magnitude(operand.steps[axis]) - 1 < magnitude(operand.steps[finest]) - 1) finest = axis;
      }
      if (lies_along(operand, finest, least_extent)) return move(finest, 1);
    }
  }

  /// Whether it has two axes, which cross an image and are long enough to fill rectangular tiles.
  bool crosses_image() const {
    constexpr u64 least_extent = 16;
    if (rank != 2 || std::min(extents[0], extents[1]) < least_extent) return false;
    return std::any_of(accesses.begin(), accesses.end(), [](const strided_access& access) {
      return access.image_pitch != 0 && access.steps[0] != 0 && access.steps[1] != 0;
    });
  }

  /// Whether the lead's elements lie closer along the reduced axes than along the kept ones. A step of 0 is last.
  bool lies_in_rows() const {
    return kept_rank() == 0 || magnitude(lead().steps[0]) - 1 <= magnitude(lead().steps[reduced_rank]) - 1;
  }

  iteration_space cut(u32 axis, u64 begin, u64 end) const {
    iteration_space out = *this;
    out.extents[axis] = end - begin;
    for (strided_access& access : out.accesses) access.first += begin * static_cast<u64>(access.steps[axis]);
    return out;
  }
};

/// Makes the space of a call, with as few axes as possible and in the order of memory.
class space_maker {
 public:
  static iteration_space elementwise(const call& c) {
    space_maker made(c);
    made.space_.elementwise = true;
    made.add_kept_axes(c);
    if (made.space_.rank == 0) made.space_.extents[made.space_.rank++] = 1;
    return std::move(made.space_);
  }

  /// If `indexed`, it has the elements' positions, and the reduced axes keep their order unless `in_any_order`. The
  /// sinks of a scan step along them too, and packed ones along no axis.
  static iteration_space reducing(const call& c, bool indexed, bool in_any_order = false) {
    space_maker made(c);
    const bool segmented = made.space_.segmented;
    made.add_reduced_axes(c, indexed || segmented, !segmented && (in_any_order || !indexed));
    made.add_kept_axes(c);
    return std::move(made.space_);
  }

 private:
  explicit space_maker(const call& c) {
    space_.operand_count = static_cast<u32>(c.in.operands.size());
    space_.segmented = c.groups.offsets.has_value();
    space_.yields = c.groups.yields;
    space_.accesses.reserve(space_.first_sink() + c.outputs.size() + 1);
    for (const operand& o : c.in.operands) {
      strided_access& access = space_.accesses.emplace_back(strided_access::of(o));
      access.moved = o.moved.shift ? &o.moved : nullptr;
      access.shares_back = o.shares_back;
      access.record = static_cast<i64>(o.margin);
    }
    space_.accesses.emplace_back();
    space_.accesses.push_back(space_.segmented ? strided_access::of(*c.groups.offsets) : strided_access{});
    for (const array& output : c.outputs) space_.accesses.push_back(strided_access::of(output));
  }

  void add_axis(const call& c, std::size_t axis) {
    for (u32 i = 0; i < space_.operand_count; ++i)
      space_.accesses[i].steps[space_.rank] = c.in.operands[i].where.steps[axis];
    for (std::size_t i = 0; i < c.outputs.size() && c.groups.keeps_shape(); ++i)
      space_.accesses[space_.first_sink() + i].steps[space_.rank] = c.outputs[i].where.steps[axis];
    space_.extents[space_.rank++] = c.in.extents[axis];
  }

  void add_reduced_axes(const call& c, bool indexed, bool in_any_order) {
    for (std::size_t axis = c.in.extents.rank(); axis-- > 0;) {
      if (!c.groups.reduces(axis) || (c.in.extents[axis] == 1 && !space_.segmented)) continue;
      if (indexed)
        space_.accesses[space_.operand_count].steps[space_.rank] = static_cast<i64>(space_.product(0, space_.rank));
      add_axis(c, axis);
    }
    if (space_.product(0, space_.rank) == 0) {
      for (strided_access& access : space_.accesses) access.steps = {};
      space_.rank = 1;
      space_.extents[0] = 0;
    }
    if (space_.rank == 0) space_.extents[space_.rank++] = 1;
    if (in_any_order) follow_memory(0, !indexed);
    // Tiles need an image's rows apart, and serve the reductions that take all of it in any order.
    if (!in_any_order || !space_.crosses_image() || space_.product(0, 2) != size_of(c.in.extents)) merge(0);
    space_.reduced_rank = space_.rank;
  }

  void add_kept_axes(const call& c) {
    std::size_t result_axis = c.outputs[0].where.extents.rank();
    const auto step_sinks = [&] {
      for (std::size_t i = 0; i < c.outputs.size() && c.groups.yields == yield::total; ++i) {
        space_.accesses[space_.first_sink() + i].steps[space_.rank] = c.outputs[i].where.steps[result_axis];
      }
    };
    for (std::size_t axis = c.in.extents.rank(); axis-- > 0;) {
      if (!c.groups.reduces(axis) || c.groups.keeps_axes) --result_axis;
      if (c.groups.reduces(axis) || c.in.extents[axis] == 1) continue;
      step_sinks();
      add_axis(c, axis);
    }
    follow_memory(space_.reduced_rank, true);
    if (!space_.elementwise || !space_.crosses_image()) merge(space_.reduced_rank);
    if (!space_.elementwise && !space_.segmented) bring_repeats_inwards();
    if (!space_.segmented) return;
    strided_access& offsets = space_.accesses[space_.operand_count + 1];
    offsets.record = offsets.steps[space_.rank] = c.groups.offsets->where.steps[0];
    space_.extents[space_.rank] = c.groups.offsets->where.extents[0] - 1;
    --result_axis;
    step_sinks();
    ++space_.rank;
  }

  /// Neighbouring results then read the same elements of the lead, which so come from memory once.
  void bring_repeats_inwards() {
    if (space_.kept_rank() < 2) return;
    const strided_access& lead = space_.lead();
    u32 to = space_.reduced_rank + (space_.lies_in_rows() ? 0 : 1);
    for (u32 axis = to; axis < space_.rank; ++axis) {
      if (lead.steps[axis] == 0) space_.move(axis, to++);
    }
  }

  /// Sorts the axes from `from` on, and may reverse them, so that the lead's steps rise. Repeats go last.
  void follow_memory(u32 from, bool may_reverse) {
    if (from == space_.rank) return;
    const strided_access& lead = space_.lead();
    for (u32 axis = from; axis < space_.rank; ++axis) {
      if (may_reverse && lead.steps[axis] < 0 && space_.extents[axis] != 0) {
        for (strided_access& access : space_.accesses) {
          access.first += (space_.extents[axis] - 1) * static_cast<u64>(access.steps[axis]);
          access.steps[axis] = -access.steps[axis];
        }
      }
      for (u32 at = axis; at > from && magnitude(lead.steps[at]) - 1 < magnitude(lead.steps[at - 1]) - 1; --at)
        space_.swap(at);
    }
  }

  void merge(u32 from) {
    for (u32 axis = from + 1; axis < space_.rank;) {
      bool continues = true;
      for (const strided_access& access : space_.accesses) {
        continues = continues && static_cast<u64>(access.steps[axis]) ==
                                     static_cast<u64>(access.steps[axis - 1]) * space_.extents[axis - 1];
      }
      if (!continues) {
        ++axis;
        continue;
      }
      space_.extents[axis - 1] *= space_.extents[axis];
      space_.remove(axis);
    }
  }

  iteration_space space_;
};

}  // namespace wavefold::detail
