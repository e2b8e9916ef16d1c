// Finds an element's key on the host. Bins are found by a plain binary search.
#pragma once

#include <bit>
#include <vector>

#include "wavefold/algorithms/by_key/order.hpp"
#include "wavefold/host/element_rows.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

class bin_finder {
 public:
  /// The values of an `order_codes`.
  struct codes {
    u64 floor, ceiling, has_floor;

    bool is_at_least(const codes& other) const { return has_floor != 0 && floor >= other.ceiling; }
  };

  /// The members of `codes`, as int64. A direct key is its own floor and ceiling.
  static ir::values traced_codes(const key_rule& rule, ir::value x, scalar type) {
    const ir::value one = x.owner->constant(ir::type::int64, 1);
    if (!rule.has_bins()) return {ir::cast(x, type, scalar::uint64), ir::cast(x, type, scalar::uint64), one};
    const order_codes found = order_codes::of(x, type, compared_as(rule.type, rule.edge_type));
    const auto wide = [](ir::value code) { return code.type() == ir::type::int64 ? code : zero_extend(code); };
    return {wide(found.floor), wide(found.ceiling), select(found.has_floor, one, 0)};
  }

  explicit bin_finder(const keying& keys) : count_(keys.count) {
    if (!keys.rule.has_bins()) return;
    const input given{nullptr, keys.edges.where.extents, {stored(keys.edges)}, nullptr};
    const vector_program code = trace_rows(given, {}, [&](const item& edge, const ir::values& /*extra*/) {
      ir::values out = traced_codes(keys.rule, edge.parts[0], keys.edges.type);
      out.push_back(ir::cast(edge.parts[0], keys.edges.type, scalar::float32));
      return out;
    });
    const std::vector<input_channel> channels = input_channel::all_of(given, {});
    element_rows rows(code, channels);
    edges.reserve(static_cast<std::size_t>(size_of(given.extents)));
    rows.for_each_row(0, size_of(given.extents), [&](u64 first, std::size_t count) {
      const std::byte *const floors = rows.result(0), *const ceilings = rows.result(1), *const signs = rows.result(2);
      for (std::size_t i = 0; i < count; ++i)
        edges.push_back({lane_of<u64>(floors, i), lane_of<u64>(ceilings, i), lane_of<u64>(signs, i)});
      if (first == 0) lowest = lane_of<float>(rows.result(3), 0);
      highest = lane_of<float>(rows.result(3), count - 1);
    });
  }

  /// It is at least the number of keys if the element has none.
  u64 key_of(const codes& x) const {
    if (edges.empty()) return x.floor;
    if (!x.is_at_least(edges.front()) || !edges.back().is_at_least(x)) return count_;
    u64 bin = 0;
    for (u64 step = std::bit_floor(edges.size()); step != 0; step /= 2)
      bin += bin + step + 1 < edges.size() && x.is_at_least(edges[bin + step]) ? step : 0;
    return bin;
  }

  std::vector<codes> edges;       ///< Empty for direct keys.
  float lowest = 0, highest = 0;  ///< The outer edges, rounded.

 private:
  u64 count_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
