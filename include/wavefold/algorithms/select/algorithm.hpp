// Order statistics: the best k elements, and quantiles.
#pragma once

#include <bit>

#include "wavefold/algorithms/select/by_keys.hpp"
#include "wavefold/api/selections.hpp"
#include "wavefold/data/keys.hpp"

namespace wavefold::detail {

/// Whether one workgroup may be unable to take a segment, because it straddles two pieces of the input or passes the
/// driver's bound on loops. The host does not know the offsets, and segments that overlap may all do so.
inline bool may_need_many_slots(const input& in) {
  const device_capabilities& device = in.device->capabilities();
  const auto is_cut = [&](const operand& o) {
    return o.kind == &buffer_operand && o.where.size() != 0 &&
           !byte_range::of(o.where.span(), bytes_of(o.type)).fits(o.data->part_bytes, device.max_binding_bytes);
  };
  return (device.cuts_long_loops && in.extents[0] > select_bounds{}.short_row) ||
         size_of(in.extents) > device.max_work / 4 || std::ranges::any_of(in.operands, is_cut);
}

inline job selecting(input in, grouping groups, ranking wanted) {
  // The usual scratch has slots for 16 rows, and more than 2^15 would not fit what is set aside.
  const u64 rows = groups.offsets ? size_of(groups.result_shape(in.extents)) : 0;
  if (rows > 16 && may_need_many_slots(in))
    wanted.rule.slot_bits = static_cast<std::uint8_t>(std::min(static_cast<u32>(std::bit_width(rows - 1)), 15U));
  groups.ranks = std::make_shared<const ranking>(std::move(wanted));
  static constexpr algorithm keyed{{}, add_keyed_selection};
  return {groups.keys ? keyed : selection_for(groups), make_reducer<best_key_reducer>(groups.ranks->rule),
          groups.keys ? with_keys(in, *groups.keys) : std::move(in), groups};
}

WAVEFOLD_ENGINE_ENTRY grouping ranked_by_keys(const input& in, const keying_ptr& keys) { return by_keys(in, keys); }

WAVEFOLD_ENGINE_ENTRY job picking(input in, grouping groups, scalar type, bool greatest, u64 count) {
  return selecting(std::move(in), std::move(groups),
                   {{type, greatest, true, static_cast<std::uint8_t>(std::bit_width(count))}, count});
}

WAVEFOLD_ENGINE_ENTRY job quantiles_at(input in, grouping groups, scalar type, std::span<const double> fractions,
                                       bool has_axis, scalar result, interpolation method) {
  if (method > interpolation::midpoint)
    fail(errc::invalid_argument, "the interpolation is ", static_cast<int>(method), ", which names no method");
  const auto brackets = static_cast<std::uint8_t>(std::clamp<u64>(fractions.size(), 1, rank_rule::most_brackets));
  ranking wanted{{.type = type, .brackets = brackets, .in_doubles = result == scalar::float64, .method = method},
                 fractions.size(),
                 {},
                 has_axis};
  for (const double q : fractions) {
    // Tests the bits, so that -ffast-math cannot assume a NaN away.
    const u64 bits = std::bit_cast<u64>(q) << 1 == 0 ? 0 : std::bit_cast<u64>(q);
    if (bits > std::bit_cast<u64>(1.0)) {
      fail(errc::invalid_argument, "the q of quantile ", wanted.fractions.size(), " is ",
           bits << 1 > u64{0x7ff} << 53 ? "NaN"
           : bits >> 63 != 0            ? "below 0"
                                        : "above 1",
           "; it must lie in 0..1");
    }
    wanted.fractions.push_back(std::bit_cast<double>(bits));
  }
  return selecting(std::move(in), std::move(groups), std::move(wanted));
}

}  // namespace wavefold::detail
