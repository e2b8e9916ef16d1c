// Dropped buffers' memory is reused, within a bound, and never so that anyone could tell.
#include "support/checks.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::pool_test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

TEST_CASE("plain calls in a loop allocate only at first, though their results grow") {
  on_every_device([](const device& real) {
    const auto driver = std::make_shared<watched_driver>(real);
    const buffer x(open_through(driver), std::vector<float>(8000, 1));
    const auto row_sums = [&](std::uint64_t rows) {
      return sum(x.slice(0, 4 * rows).reshape({rows, 4}), axes{1}, brief());
    };
    row_sums(1930);
    const std::uint64_t before = driver->allocations;
    for (std::uint64_t rows = 1931; rows < 2000; ++rows) row_sums(rows);
    CHECK(row_sums(2000).read() == std::vector<float>(2000, 4));
    CHECK(driver->allocations == before);
  });
}

TEST_CASE("memory that queued calls still read can be given out, and reads as zeros") {
  on_every_device([](const device& dev) {
    std::vector<buffer<std::int64_t>> totals;
    for (int round = 1; round <= 20; ++round) {
      totals.push_back(sum(buffer(dev, std::vector<int>(50000, round)).reshape({2, 25000}), axes{1}, brief()));
      if (round % 5 == 0) CHECK(buffer<int>(dev, 50000).read() == std::vector<int>(50000));
    }
    for (std::size_t i = 0; i < totals.size(); ++i)
      CHECK(totals[i].read() == std::vector<std::int64_t>(2, 25000 * static_cast<std::int64_t>(i + 1)));
  });
}

TEST_CASE("the pool keeps to its bound, and can be trimmed or switched off") {
  const device dev("host", {.max_pooled_bytes = 4 * mebibyte});
  const auto make_and_drop = [](const device& on, std::size_t count, std::uint64_t bytes) {
    std::vector<buffer<std::uint8_t>> held;
    while (held.size() < count) held.emplace_back(on, bytes);
  };
  make_and_drop(dev, 1, 5 * mebibyte);
  CHECK(dev.pooled_bytes() == 0);
  make_and_drop(dev, 6, mebibyte);
  CHECK(dev.pooled_bytes() == 4 * mebibyte);
  dev.trim_pool(mebibyte);
  CHECK(dev.pooled_bytes() == mebibyte);
  dev.trim_pool();
  make_and_drop(dev, 1000, 64);
  CHECK(dev.pooled_bytes() == 256 * 64);

  const device unpooled("host", {.max_pooled_bytes = 0});
  make_and_drop(unpooled, 1, 64);
  CHECK(unpooled.pooled_bytes() == 0);
  CHECK(device_options{}.max_pooled_bytes == 256 * mebibyte);
}

TEST_CASE("the pool is emptied when the driver runs out") {
  on_every_device([](const device& real) {
    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    CHECK(buffer<int>(dev, 1000).size() == 1000);
    REQUIRE(dev.pooled_bytes() != 0);
    driver->failing_allocations = 1;
    CHECK(buffer<int>(dev, {1, 2}).read() == std::vector{1, 2});
    CHECK(dev.pooled_bytes() == 64);
    driver->failing_allocations = 2;
    CHECK_REFUSED(out_of_memory, "no room", buffer<int>(dev, 5000));
    CHECK(dev.pooled_bytes() == 0);
  });
}

}  // namespace
}  // namespace wavefold::test::pool_test
