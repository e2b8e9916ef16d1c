// SELECT shop, till, SUM(cents), AVG(cents), MEDIAN(cents) FROM sales WHERE day >= 300 GROUP BY shop, till.
#pragma once

#include <cstdint>
#include <tuple>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

/// A buffer for each column of the result.
inline auto recent_sales_by_till(const wf::view<std::uint64_t>& shop, const wf::view<std::int16_t>& till,
                                 const wf::view<std::int32_t>& day, const wf::view<std::int32_t>& cents) {
  const auto recent = wf::where(wf::zip(shop, till), wf::map([](auto d) { return d >= 300; }, day));
  const auto [shops, tills, labels] = wf::distinct(recent);
  const wf::keys by{labels, shops.size()};
  const auto [takings, means] = wf::reduce(cents, wf::op::fuse(wf::op::sum, wf::op::mean), by);
  const auto medians = wf::median(cents, by);
  return std::tuple{shops, tills, takings, means, medians};
}

}  // namespace jobs
