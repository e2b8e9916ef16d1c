// SELECT shop, till, SUM(cents), MAX(cents) FROM sales WHERE day >= 300 GROUP BY shop, till ORDER BY shop, till.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  struct totals {
    std::int64_t takings = 0;
    std::int32_t largest = 0;
  };
  constexpr std::size_t sales = 200000;
  std::vector<std::uint64_t> shop_of(sales);
  std::vector<std::int16_t> till_of(sales);
  std::vector<std::int32_t> day_of(sales), cents_of(sales);
  std::map<std::pair<std::uint64_t, std::int16_t>, totals> right;
  std::mt19937 random(1);
  for (std::size_t i = 0; i < sales; ++i) {
    shop_of[i] = 7'000'000'019 * (1 + random() % 4);
    till_of[i] = random() % 2 == 0 ? -40 : 1200;
    day_of[i] = static_cast<std::int32_t>(random() % 365);
    cents_of[i] = static_cast<std::int32_t>(random() % 1000000);
    if (day_of[i] < 300) continue;
    totals& group = right[{shop_of[i], till_of[i]}];
    group.takings += cents_of[i];
    group.largest = std::max(group.largest, cents_of[i]);
  }

  const wf::device dev;
  const wf::buffer shop(dev, shop_of);
  const wf::buffer till(dev, till_of);
  const wf::buffer day(dev, day_of), cents(dev, cents_of);
  const auto recent = wf::where(wf::zip(shop, till), wf::map([](auto d) { return d >= 300; }, day));
  const auto [shops, tills, labels] = wf::distinct(recent);
  const wf::keys by{labels, shops.size()};
  const auto [takings, largest] = wf::reduce(cents, wf::op::fuse(wf::op::sum, wf::op::max), by);

  const std::vector<std::uint64_t> found_shops = shops.read();
  const std::vector<std::int16_t> found_tills = tills.read();
  const std::vector<std::int64_t> found_takings = takings.read();
  const std::vector<std::int32_t> found_largest = largest.read();
  bool is_right = found_shops.size() == right.size();
  for (std::size_t i = 0; i < found_shops.size(); ++i) {
    std::printf("till %d of shop %llu took %lld cents\n", found_tills[i],
                static_cast<unsigned long long>(found_shops[i]), static_cast<long long>(found_takings[i]));
    const totals& wanted = right.at({found_shops[i], found_tills[i]});
    is_right = is_right && found_takings[i] == wanted.takings && found_largest[i] == wanted.largest;
  }
  return is_right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
