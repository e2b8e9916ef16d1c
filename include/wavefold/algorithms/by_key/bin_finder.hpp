// Finds an element's key on the host. Bins are found by a plain binary search.
#pragma once

#include <bit>
#include <vector>

#include "wavefold/algorithms/by_key/order.hpp"
#include "wavefold/host/element_program.hpp"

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
    const auto trace = [&](const item& edge, ir::value /*position*/) {
      ir::values out = traced_codes(keys.rule, edge.parts[0], keys.edges.type);
      out.push_back(ir::cast(edge.parts[0], keys.edges.type, scalar::float32));
      return out;
    };
    element_program(given, {}, trace)
        .for_each(elements(given, {}), {.end = size_of(given.extents)},
                  [&](const frame& f, u64 position, std::size_t lane) {
                    edges.push_back({f.result(0)[lane], f.result(1)[lane], f.result(2)[lane]});
                    (position == 0 ? lowest : highest) = ir::float_from(f.result(3)[lane]);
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
