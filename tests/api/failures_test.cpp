// The forms that return their errors, in a file with exceptions.
#include "support/checks.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::failures_test {

TEST_CASE("an expected holds a value or an error, and refuses to give the other") {
  const expected<device> opened = try_open("host"), missing = try_open("host", {.disable = "wings"});
  CHECK(opened->info().id == "host");
  CHECK_REFUSED(invalid_argument, "no error", opened.error());
  REQUIRE_FALSE(missing.has_value());
  CHECK(missing.error().code() == errc::invalid_argument);
  CHECK(std::string(failure_of([&] { missing->info(); }).value().what()) == missing.error().what());
}

TEST_CASE("try_allocate gives zeros or a copy, and returns the driver's refusal") {
  on_every_device([](const device& real) {
    CHECK(try_allocate(real, std::vector{1, 2, 3})->read() == std::vector{1, 2, 3});
    CHECK(try_allocate<int>(real, 3)->read() == std::vector{0, 0, 0});  // In the memory of the one before.
    CHECK(try_allocate<int>(real, {3})->read() == std::vector{3});
    CHECK(try_allocate(real, std::vector<int>())->empty());
    CHECK(try_allocate<int>(real, ~std::uint64_t{0}).error().code() == errc::too_large);

    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    driver->failing_allocations = 1;
    CHECK(try_allocate<int>(dev, 3).error().code() == errc::out_of_memory);
    CHECK(try_allocate<int>(dev, 3)->size() == 3);
  });
}

TEST_CASE("try_plan takes what a plan does") {
  const device dev = open("host");
  const buffer<int> x(dev, {3, 1, 2}), labels(dev, {1, 0, 1}), out(dev, 3);
  CHECK(try_plan(x, op::max, brief())->run(x) == 3);
  CHECK(try_plan(x, op::max, keys{labels, 2})->run(x).read() == std::vector{1, 3});
  CHECK(try_plan(x, bins{2, 0, 4})->run(x).read() == std::vector<std::uint64_t>{1, 2});
  CHECK(try_plan(x, op::inclusive(op::min), axes{0})->run(x).read() == std::vector{3, 1, 1});
  CHECK(try_plan(x)->run(x).read() == x.read());
  try_plan(x, out)->enqueue(x, out);
  CHECK(out.read() == x.read());

  CHECK(try_plan(view<int>(), op::max).error().code() == errc::invalid_argument);
  CHECK(try_plan(x, out.slice(0, 2)).error().code() == errc::shape_mismatch);
  CHECK_REFUSED(shape_mismatch, "", plan(x, out.slice(0, 2)));
}

TEST_CASE("a plan that a callback makes under try_plan throws its own error") {
  for (const device& real : devices("vulkan")) {
    const buffer<int> elsewhere(open("host"), 3);
    errc seen{};
    const auto on_log = [&](std::string_view) { seen = refusal_of([&] { plan(elsewhere, elsewhere.slice(0, 2)); }); };
    const buffer<float> x(open(real.info().id, {.log = true, .on_log = on_log}), {1, 2});
    CHECK(try_plan(x, op::sum, brief())->run(x) == 3);
    CHECK(seen == errc::shape_mismatch);
  }
}

}  // namespace wavefold::test::failures_test
