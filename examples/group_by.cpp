// Groups sales by two columns of arbitrary values, and gives a sum, a mean and a median of each group.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "jobs/group_by.hpp"

namespace wf = wavefold;

int main() try {
  constexpr std::size_t sales = 200000;
  std::vector<std::uint64_t> shop_of(sales);
  std::vector<std::int16_t> till_of(sales);
  std::vector<std::int32_t> day_of(sales), cents_of(sales);
  std::map<std::pair<std::uint64_t, std::int16_t>, std::vector<std::int32_t>> groups;
  std::mt19937 random(1);
  for (std::size_t i = 0; i < sales; ++i) {
    shop_of[i] = 7'000'000'019 * (1 + random() % 4);
    till_of[i] = random() % 2 == 0 ? -40 : 1200;
    day_of[i] = static_cast<std::int32_t>(random() % 365);
    cents_of[i] = static_cast<std::int32_t>(random() % 1000000);
    if (day_of[i] >= 300) groups[{shop_of[i], till_of[i]}].push_back(cents_of[i]);
  }

  const wf::device dev;
  const auto [shops, tills, takings, means, medians] = jobs::recent_sales_by_till(
      wf::buffer(dev, shop_of), wf::buffer(dev, till_of), wf::buffer(dev, day_of), wf::buffer(dev, cents_of));

  const std::vector<std::uint64_t> found_shops = shops.read();
  const std::vector<std::int16_t> found_tills = tills.read();
  const std::vector<std::int64_t> found_takings = takings.read();
  const auto found_means = means.read(), found_medians = medians.read();
  bool is_right = found_shops.size() == groups.size();
  for (std::size_t i = 0; i < found_shops.size(); ++i) {
    std::printf("till %d of shop %llu took %lld cents\n", found_tills[i],
                static_cast<unsigned long long>(found_shops[i]), static_cast<long long>(found_takings[i]));
    std::vector<std::int32_t>& group = groups.at({found_shops[i], found_tills[i]});
    std::sort(group.begin(), group.end());
    const std::int64_t sum = std::accumulate(group.begin(), group.end(), std::int64_t{0});
    const double mean = static_cast<double>(sum) / static_cast<double>(group.size());
    const std::int32_t middle_two = group[(group.size() - 1) / 2] + group[group.size() / 2];
    is_right = is_right && found_takings[i] == sum && std::abs(static_cast<double>(found_means[i]) - mean) < 0.1 &&
               static_cast<std::int32_t>(2 * found_medians[i]) == middle_two;
  }
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
