// Dropped buffers' memory is reused, within a bound, and never so that anyone could tell.
#include "wavefold/data/pool.hpp"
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
}

/// Its memory is only a size.
struct imagined_driver final : bench::forwarding_driver {
  imagined_driver() : forwarding_driver(wavefold::device("host")) { facts.memory_bytes = 8192 * mebibyte; }

  const device_info& info() const override { return facts; }
  memory_ptr allocate(std::uint64_t bytes, detail::backend::placement /*where*/) override {
    ++allocations;
    auto made = std::make_shared<detail::backend::memory>(bytes, nullptr);
    made->is_spilled = std::exchange(spills_next, false);
    return made;
  }

  device_info facts;
  int allocations = 0;
  bool spills_next = false;
};

/// Each round makes and drops a result, and then makes `small_calls` other calls. It gives the allocations.
int loop_over(detail::memory_pool& pool, imagined_driver& driver, std::uint64_t bytes, int rounds,
              int small_calls = 1) {
  driver.allocations = 0;
  for (int round = 0; round < rounds; ++round) {
    pool.give_back(pool.take(bytes, bytes));
    for (int call = 0; call < small_calls; ++call) pool.age();
  }
  return driver.allocations;
}

TEST_CASE("the pool grows for a loop's large results, and shrinks once they go unused") {
  imagined_driver driver;
  detail::memory_pool pool(driver, device_options{}.max_pooled_bytes);
  loop_over(pool, driver, 1000 * mebibyte, 1);
  CHECK(pool.held_bytes() == 0);
  CHECK(loop_over(pool, driver, 2048 * mebibyte, 100) == 2);
  CHECK(pool.held_bytes() == 2048 * mebibyte);
  loop_over(pool, driver, 64, 100);
  CHECK(pool.held_bytes() == 64);

  loop_over(pool, driver, 2048 * mebibyte, 5, 3000);
  CHECK(loop_over(pool, driver, 2048 * mebibyte, 20, 3000) == 0);
  CHECK(loop_over(pool, driver, 5000 * mebibyte, 10) == 10);

  detail::memory_pool bounded(driver, 256 * mebibyte);
  CHECK(loop_over(bounded, driver, 257 * mebibyte, 10) == 10);
}

TEST_CASE("the pool is emptied before a buffer is left in slower memory") {
  imagined_driver driver;
  detail::memory_pool pool(driver, automatic_pool_bytes);
  loop_over(pool, driver, mebibyte, 1);
  driver.spills_next = true;
  CHECK(!pool.take(64, 64)->is_spilled);
  CHECK(pool.held_bytes() == 0);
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
