// SELECT SUM(cents), MAX(cents) FROM sales WHERE day >= 300 GROUP BY shop, in one pass.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  constexpr std::size_t sales = 200000, shops = 5;
  std::vector<std::uint8_t> shop_of(sales);
  std::vector<std::int32_t> day_of(sales), cents_of(sales);
  std::vector<std::int64_t> right_takings(shops);
  std::vector<std::int32_t> right_largest(shops);
  std::mt19937 random(1);
  for (std::size_t i = 0; i < sales; ++i) {
    shop_of[i] = static_cast<std::uint8_t>(random() % shops);
    day_of[i] = static_cast<std::int32_t>(random() % 365);
    cents_of[i] = static_cast<std::int32_t>(random() % 1000000);
    if (day_of[i] < 300) continue;
    right_takings[shop_of[i]] += cents_of[i];
    right_largest[shop_of[i]] = std::max(right_largest[shop_of[i]], cents_of[i]);
  }

  const wf::device dev;
  const wf::buffer shop(dev, shop_of);
  const wf::buffer day(dev, day_of), cents(dev, cents_of);
  const auto recent = wf::where(cents, wf::map([](auto d) { return d >= 300; }, day));
  const auto [takings, largest] = wf::reduce(recent, wf::op::fuse(wf::op::sum, wf::op::max), wf::keys{shop, shops});

  const std::vector<std::int64_t> totals = takings.read();
  for (std::size_t i = 0; i < shops; ++i)
    std::printf("shop %zu took %lld cents\n", i, static_cast<long long>(totals[i]));
  return totals == right_takings && largest.read() == right_largest ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
