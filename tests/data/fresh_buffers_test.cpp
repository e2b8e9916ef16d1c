// The buffers that calls return come from a pool, and must never show what it held before.
#include "support/checks.hpp"

namespace wavefold::test::fresh_buffers_test {
namespace {

using numbers = std::vector<std::uint64_t>;

/// Leaves the pool with several blocks of each small size, in which no byte is 0.
void soil_pool(const device& dev) {
  dev.trim_pool();
  std::vector<buffer<std::uint8_t>> held;
  for (std::size_t bytes = 64; bytes <= 256; bytes += 64) {
    for (int copy = 0; copy < 8; ++copy) held.emplace_back(dev, std::vector<std::uint8_t>(bytes, 0x5a));
  }
}

TEST_CASE("what a plan of compact or runs does not fill is zeros, and offsets that repeat the end") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, {0, 4, 4, 0, 0, 9});
    const plan pack(where(x, x), op::compact);
    const plan find_runs(x, op::runs);
    soil_pool(dev);
    const auto [kept, count] = pack.run(where(x, x));
    const auto [values, offsets, runs_found] = find_runs.run(x);
    CHECK(kept.read() == std::vector{4, 4, 9, 0, 0, 0});
    CHECK(count.read() == numbers{3});
    CHECK(values.read() == std::vector{0, 4, 0, 9, 0, 0, 0});
    CHECK(offsets.read() == numbers{0, 1, 3, 5, 6, 6, 6});
    CHECK(runs_found.read() == numbers{4});
    CHECK(std::get<1>(find_runs.run(x.slice(0, 0))).read() == numbers{0});
  });
}

TEST_CASE("results for which no element counts are written all the same") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {0, 4, 0, 9});
    const auto some = where(x, x);
    const segments middle{buffer<int>(dev, {1, 1, 3})};
    const keys sparse{x, 6};
    const auto after_soiling = [&](const auto& call) {
      call();  // Making its plan changes the pool.
      soil_pool(dev);
      return call().read();
    };
    using sums = std::vector<std::int64_t>;
    CHECK(after_soiling([&] { return evaluate(some); }) == std::vector{0, 4, 0, 9});
    CHECK(after_soiling([&] { return plan(some).run(some); }) == std::vector{0, 4, 0, 9});
    CHECK(after_soiling([&] { return plan(some, x).run(some); }) == std::vector{0, 4, 0, 9});
    CHECK(after_soiling([&] { return inclusive_scan(x, op::sum, middle); }) == sums{0, 4, 4, 0});
    CHECK(after_soiling([&] { return sum(x, middle); }) == sums{0, 4});
    CHECK(after_soiling([&] { return sum(x, sparse); }) == sums{0, 0, 0, 0, 4, 0});
    CHECK(after_soiling([&] { return sum(x.slice(0, 0).reshape({2, 0}), axes{1}); }) == sums{0, 0});
    CHECK(after_soiling([&] { return std::get<1>(top_k(some, 3)); }) == numbers{3, 1, no_index});
    CHECK(after_soiling([&] { return buffer<int>(dev, 3); }) == std::vector{0, 0, 0});
  });
}

}  // namespace
}  // namespace wavefold::test::fresh_buffers_test
