// Decides when a call is better made on a copy of its operands, or into a copy of its results, in another order of
// axes; and when its offsets or edges must be copied, because no binding holds them as they lie.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/schedule/held_rows.hpp"
#include "wavefold/schedule/in_order_shape.hpp"

namespace wavefold::detail {

/// A dense layout in which the axes lie in the order of their `nesting`, the least outermost.
inline layout dense_in_order(const shape& extents, const std::array<u64, max_rank>& nesting) {
  layout out = layout::dense(extents);
  for (std::size_t axis = 0; axis < extents.rank(); ++axis) {
    out.steps[axis] = 1;
    for (std::size_t other = 0; other < extents.rank(); ++other) {
      if (std::pair(nesting[other], other) > std::pair(nesting[axis], axis))
        out.steps[axis] *= static_cast<i64>(extents[other]);
    }
  }
  return out;
}

/// The axis along which a layout reaches furthest.
inline std::size_t furthest_axis(const layout& where) {
  const auto reach = [&](std::size_t axis) { return (where.extents[axis] - 1) * magnitude(where.steps[axis]); };
  std::size_t found = 0;
  for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) found = reach(axis) > reach(found) ? axis : found;
  return found;
}

class relayout {
 public:
  /// Unless it is `for_speed`, only what the device's bindings demand is copied.
  relayout(const task& what, const call& c, bool for_speed)
      : what_(what), c_(c), groups_(c.groups), rank_(c.in.extents.rank()) {
    if (groups_.offsets && groups_.yields == yield::total) offsets = !can_be_cut(*groups_.offsets);
    if (groups_.keys && groups_.keys->edges.data) edges = !can_be_bound(groups_.keys->edges);
    if (!what.op || groups_.keys || rank_ < 2 || size_of(c.in.extents) == 0) return;
    for (std::size_t axis = 0; axis < rank_; ++axis) (groups_.reduces(axis) ? length_ : rows_) *= c.in.extents[axis];
    u32 crossed = 0;  // Either these operands or the results are copied, whichever are smaller.
    for (std::size_t i = 0; i < c.in.operands.size(); ++i) {
      const operand& o = c.in.operands[i];
      if (o.kind != &buffer_operand || o.moved.shift) continue;
      const bool is_large = for_speed && o.where.size() * bytes_of(o.type) >= least_bytes && !is_broadcast(o.where);
      if (is_cut_too_finely(o) || (is_large && is_read_across(o.where))) operands |= 1U << i;
      if (is_large && is_written_across(o)) results_follow = &o.where, crossed |= 1U << i;
    }
    if (crossed != 0 && bytes_of_results() > bytes_of_operands(crossed)) operands |= crossed;
    if (for_speed && operands == 0) operands = reused_across_results();
    is_outer_product_ = is_outer_product_ && operands != 0;
    if (for_speed && has_narrow_columns()) results_follow = &c.outputs[0].where;
    if (operands != 0) results_follow = nullptr;
  }

  bool is_needed() const { return offsets || edges || operands != 0 || results_follow != nullptr; }

  /// The order of an operand's copy: each row together, unless neighbouring lanes take neighbouring rows.
  std::array<u64, max_rank> nesting_of_operands() const {
    std::array<u64, max_rank> out{};
    const bool keeps_nesting = groups_.scans() || takes_columns();
    for (std::size_t axis = 0; axis < rank_ && !keeps_nesting; ++axis)
      out[axis] = groups_.reduces(axis) != is_outer_product_ ? 1 : 0;
    return out;
  }

  /// The same for the results. An axis of ranks is innermost.
  std::array<u64, max_rank> nesting_of_results() const {
    std::array<u64, max_rank> out;
    out.fill(~u64{0});
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (!groups_.reduces(axis)) out[result_axis(axis)] = ~magnitude(results_follow->steps[axis]);
    }
    return out;
  }

  /// The longest axis that is kept, along which the call can be made in blocks. An outer product's copies are small.
  std::optional<std::size_t> block_axis() const {
    if (is_outer_product_) return {};
    std::optional<std::size_t> found;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (!groups_.reduces(axis) && (!found || c_.in.extents[axis] > c_.in.extents[*found])) found = axis;
    }
    return found;
  }

  /// Where a kept axis lies in the results.
  std::size_t result_axis(std::size_t axis) const {
    if (groups_.scans() || groups_.keeps_axes) return axis;
    const bool follows_ranks = groups_.ranks && groups_.ranks->has_axis && groups_.last_reduced(c_.in.extents) < axis;
    const auto reduced_before = static_cast<std::size_t>(std::popcount(groups_.reduced_axes & ((1U << axis) - 1)));
    return axis - reduced_before + (groups_.offsets ? 1 : 0) + (follows_ranks ? 1 : 0);
  }

  bool offsets = false, edges = false;     ///< Whether those of the segments, or of the bins, are to be copied.
  u32 operands = 0;                        ///< A bit for each one that is to be copied.
  const layout* results_follow = nullptr;  ///< If set, the results are first written in this operand's order.

 private:
  /// Below this the cache hides a bad order, and a launch costs more than it saves.
  static constexpr u64 least_bytes = 8 << 20;
  /// A kernel that goes through up to this many runs of memory in turn still uses whole cache lines.
  static constexpr u64 most_streams = 8;
  /// The scratch that a selection needs for each row that is cut, roughly.
  static constexpr u64 selection_state_bytes = 16384;

  u64 bytes_of_operands(u32 which) const {
    u64 each = 0;
    for (std::size_t i = 0; i < c_.in.operands.size(); ++i) each += (which >> i & 1) * bytes_of(c_.in.operands[i].type);
    return each * length_ * rows_;
  }
  u64 bytes_of_results() const {
    u64 all = 0;
    for (const array& output : c_.outputs) all += output.where.size() * bytes_of(output.type);
    return all;
  }

  /// Edges are exempt from a limit on bindings that the caller lowered.
  bool can_be_bound(const array& bin_edges) const {
    const u64 most = std::max(c_.in.device->capabilities().max_binding_bytes, device_capabilities{}.max_binding_bytes);
    return byte_range::of(bin_edges.where.span(), bytes_of(bin_edges.type)).fits(bin_edges.data->part_bytes, most);
  }

  /// Whether each segment's two offsets lie in one binding.
  bool can_be_cut(const array& bounds) const {
    const u64 size = bytes_of(bounds.type);
    return byte_range::of(bounds.where.span(), size).fits(bounds.data->part_bytes, ~u64{0}) &&
           magnitude(bounds.where.steps[0]) * size <= c_.in.device->capabilities().max_binding_bytes / 2;
  }

  /// Whether a selection's kernel takes interleaved rows as they lie. A CPU's workgroups are too small for teams.
  bool takes_columns() const {
    if (!groups_.ranks || groups_.offsets) return false;
    return c_.in.device->info().kind == device_kind::cpu ? length_ <= longest_register_row
                                                         : can_hold_rows(*groups_.ranks, length_, false);
  }
  bool keeps_order() const {
    return groups_.yields != yield::total || what_.op->ordered || (groups_.ranks && groups_.ranks->rule.picks);
  }
  bool is_broadcast(const layout& where) const {
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (where.steps[axis] == 0 && where.extents[axis] > 1) return true;
    }
    return false;
  }

  /// Of the axes that are not of extent 1 and that `admits`, the one with the least step.
  template <std::predicate<std::size_t> Admits>
  std::size_t finest_axis(const layout& where, const Admits& admits) const {
    std::size_t found = rank_;
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      if (where.extents[axis] > 1 && admits(axis) &&
          (found == rank_ || magnitude(where.steps[axis]) < magnitude(where.steps[found])))
        found = axis;
    }
    return found;
  }

  template <std::predicate<std::size_t> Admits>
  u64 product_after(std::size_t axis, const Admits& admits) const {
    u64 product = 1;
    while (++axis < rank_) product *= admits(axis) ? c_.in.extents[axis] : 1;
    return product;
  }

  /// An operand that passes a binding is cut along the axis on which it reaches furthest. If that is a reduced one, the
  /// launches may grow with the other axes: each entry of an earlier one must be taken in turn, and each row hands on a
  /// state.
  bool is_cut_too_finely(const operand& o) const {
    const u64 size = bytes_of(o.type), most = c_.in.device->capabilities().max_binding_bytes;
    const byte_range bytes = byte_range::of(o.where.span(), size);
    if (bytes.fits(o.data->part_bytes, most)) return false;
    const std::size_t furthest = furthest_axis(o.where);
    u64 earlier_entries = 1;
    if (!groups_.reduces(furthest)) return false;
    for (std::size_t axis = 0; axis < furthest; ++axis)
      earlier_entries *= groups_.reduces(axis) ? o.where.extents[axis] : 1;
    if (keeps_order() && earlier_entries > most_streams) return true;
    const u64 parts =
        std::min(o.where.extents[furthest], 1 + bytes.size() / std::min({most, o.data->part_bytes, u64{1} << 31}));
    const u64 state_bytes = groups_.ranks ? selection_state_bytes : 4 * state_words(*what_.op);
    return !groups_.offsets && rows_ * parts * state_bytes > mebibyte && 2 * parts * state_bytes > length_ * size;
  }

  /// Whether a kernel that must keep the rows' order, or takes one row at a time, would use little of each cache line.
  bool is_read_across(const layout& where) const {
    const auto is_any = [](std::size_t /*axis*/) { return true; };
    const auto is_reduced = [&](std::size_t axis) { return groups_.reduces(axis); };
    const std::size_t finest = finest_axis(where, is_any);
    if (groups_.scans()) return product_after(finest, is_any) > most_streams;
    if (takes_columns()) return false;
    if (!groups_.reduces(finest)) return groups_.ranks != nullptr;
    return keeps_order() && product_after(finest, is_reduced) > most_streams;
  }

  /// In an outer product, such as the distances between two sets of points, one operand is the same for neighbouring
  /// results. It gives a bit for each of the others, if copies that lie along those neighbours would pay: a lane then
  /// reduces several results by itself.
  u32 reused_across_results() {
    constexpr u64 least_elements = 1 << 24, least_reuse = 64, least_neighbours = 16;
    const auto is_kept = [&](std::size_t axis) { return !groups_.reduces(axis); };
    if (groups_.yields != yield::total || groups_.offsets || groups_.ranks || groups_.windows || what_.op->ordered ||
        length_ * rows_ < least_elements)
      return 0;
    std::size_t along = rank_;
    for (std::size_t axis = 0; axis < rank_; ++axis) along = is_kept(axis) && c_.in.extents[axis] > 1 ? axis : along;
    if (along == rank_ || c_.in.extents[along] < least_neighbours) return 0;
    u32 found = 0;
    for (std::size_t i = 0; i < c_.in.operands.size(); ++i) {
      const operand& o = c_.in.operands[i];
      if (!o.kind->is_stored) continue;
      u64 reuse = 1;
      for (std::size_t axis = 0; axis < rank_; ++axis)
        reuse *= is_kept(axis) && o.where.steps[axis] == 0 ? o.where.extents[axis] : 1;
      if (o.kind != &buffer_operand || o.moved.shift || (o.where.steps[along] != 0 && reuse < least_reuse)) return 0;
      if (o.where.steps[along] != 0 && o.where.steps[along] != 1) found |= 1U << i;
    }
    is_outer_product_ = true;
    return found;
  }

  /// Whether a scan's teams would each write one of a few interleaved columns, and so only parts of sectors.
  bool has_narrow_columns() const {
    const array& output = c_.outputs[0];
    if (!groups_.scans() || output.where.size() * bytes_of(output.type) < least_bytes) return false;
    const u64 columns = product_after(groups_.last_reduced(c_.in.extents), [](std::size_t /*axis*/) { return true; });
    return columns > 1 && !fills_sectors(columns, bytes_of(output.type)) &&
           output.where.steps[groups_.last_reduced(c_.in.extents)] == static_cast<i64>(columns);
  }

  /// Whether the results are many, and neighbours in the operand would be written far apart.
  bool is_written_across(const operand& o) const {
    constexpr u64 least_share = 16;  // A result that is written alone costs a sector of 32 bytes, read and written.
    if (groups_.yields != yield::total || groups_.offsets || c_.unfinished) return false;
    const auto is_kept = [&](std::size_t axis) { return !groups_.reduces(axis); };
    const std::size_t finest = finest_axis(o.where, is_kept);
    if (finest == rank_ || length_ * bytes_of(o.type) > 4 * least_share * c_.outputs.size()) return false;
    const u64 ranks = groups_.ranks ? groups_.ranks->count : 1;
    return magnitude(c_.outputs[0].where.steps[result_axis(finest)]) > most_streams / 2 * ranks;
  }

  const task& what_;
  const call& c_;
  const grouping& groups_;
  const std::size_t rank_;
  u64 length_ = 1, rows_ = 1;
  bool is_outer_product_ = false;
};

}  // namespace wavefold::detail
