// Scans and offsets, against plain loops.
#include <bit>
#include <cmath>
#include <complex>
#include <set>

#include "support/trial_checks.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::scan_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;
using counts = std::vector<std::uint64_t>;

TEST_CASE("the manual's scans") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<float> x(dev, {3, 1, 4, 1, 5, 9});
    wf::buffer<float> sums = wf::inclusive_scan(x, wf::op::sum);                               // 3 4 8 9 14 23
    wf::buffer<float> rows = wf::inclusive_scan(x.reshape({2, 3}), wf::op::sum, wf::axes{1});  // 3 4 8, 1 6 15
    auto [peaks, when] = wf::exclusive_scan(x, wf::op::argmax);                                // -inf 3 3 4 4 5
    wf::buffer<std::uint64_t> offsets = wf::offsets_of(wf::buffer<int>(dev, {2, 0, 4}));       // 0 2 2 6
    wf::buffer<float> parts = wf::inclusive_scan(x, wf::op::sum, wf::segments{offsets});       // 3 4, 4 5 10 19
    CHECK(sums.read() == floats{3, 4, 8, 9, 14, 23});
    CHECK(rows.shape() == shape{2, 3});
    CHECK(rows.read() == floats{3, 4, 8, 1, 6, 15});
    CHECK(peaks.read() == floats{-infinity, 3, 3, 4, 4, 5});
    CHECK(when.read() == counts{no_index, 0, 0, 2, 2, 4});
    CHECK(offsets.read() == counts{0, 2, 2, 6});
    CHECK(parts.read() == floats{3, 4, 4, 5, 10, 19});

    const wf::plan running(x, wf::op::inclusive(wf::op::sum));
    running.enqueue(x, x);  // In place.
    CHECK(x.read() == sums.read());
  });
}

TEST_CASE("scans of any shape, layout and grouping agree with a loop") {
  on_every_device([](const device& dev) { try_kinds<scan_trial>(dev, {}, 0, builds_slowly(dev) ? 3 : 12); });
}

TEST_CASE("every strategy scans") {
  on_every_device([](const device& dev) {
    const buffer x(dev, std::vector<unsigned>(24 * 211, 1));
    for (const strategy way : strategies_of(dev)) {
      CAPTURE(to_string(way));
      const plan whole(x, op::exclusive(op::sum_as<unsigned>), brief(way));
      CHECK(whole.run(x).read() == counting<unsigned>(x.size()));
      if (dev.info().backend != "host") CHECK(whole.report().strategy == way);
      const auto rows = inclusive_scan(x.reshape({211, 24}), op::sum_as<unsigned>, axes{1}, brief(way)).read();
      CHECK(std::accumulate(rows.begin(), rows.end(), 0U) == 211 * 300);
    }
    for (const strategy way : general_strategies_of(dev)) {
      if (!builds_slowly(dev)) try_kinds<scan_trial>(dev, brief(way), 20 + 3 * static_cast<std::uint64_t>(way), 3);
    }
  });
}

TEST_CASE("a scan is cut to fit small bindings, allocations and workgroups, and the fewest buffers") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {12, 1024, 4, 2048, 4096}});
    try_kinds<scan_trial>(dev, {}, 40, 7, 6000);
  });
}

TEST_CASE("ones give their count at every length, also in place, and nothing beside the view is touched") {
  on_every_device([](const device& dev) {
    constexpr std::size_t most = 2100;
    const buffer<float> x(dev, most + 8);
    const plan running(x.slice(4, most), op::inclusive(op::sum), brief());
    for (std::size_t n = 0; n < most; n += n < 70 ? 1 : 61) {
      floats wanted(most + 8, -7);
      std::fill_n(&wanted[4 + n % 2], n, 1.0F);
      x.write(wanted);
      running.enqueue(x.slice(4 + n % 2, n), x.slice(4 + n % 2, n));
      std::iota(&wanted[4 + n % 2], &wanted[4 + n % 2 + n], 1.0F);
      REQUIRE(x.read() == wanted);
    }
  });
}

TEST_CASE("a scan of floats repeats its bits, and each result has the error bound of a sum") {
  on_quick_devices([](const device& real) {
    for (const device& dev : {real, open(real.info().id, {.limits = {.binding_bytes = 1024}})}) {
      const buffer x(dev, floats(200000, 0.1F));
      const floats first = inclusive_scan(x, op::sum).read();
      CHECK(inclusive_scan(x, op::sum).read() == first);
      double worst = 0;
      for (std::size_t i = 0; i < first.size(); ++i)
        worst = std::max(worst, std::abs(first[i] / (double{0.1F} * static_cast<double>(i + 1)) - 1));
      CHECK(worst < 20 * 0x1p-23);  // A loop is off by 2e-3.
    }
  });
}

TEST_CASE("tiles that look back give the same bits whether totals come in time or are withheld") {
  on_every_device([](const device& real) {
    if (real.info().backend == "host") return;
    if (!detail::internals::of(real)->capabilities().single_launch) return skip("a device cannot look back");
    // Workgroups of 32 make a tree of radix 8, so these 600 tiles need all four levels.
    const auto driver = std::make_shared<watched_driver>(real);
    driver->claims.compute_units = 2;
    const device dev = open_through(driver);
    floats data(600 * 64 - 3);
    dice random(3, 0);
    for (float& term : data) term = static_cast<float>(random.below(1 << 24)) * 0x1p-24F;
    const buffer x(dev, data);
    const plan running(x, op::inclusive(op::sum), brief());
    CHECK(running.report().launches == 5);
    const floats timely = running.run(x).read();
    double sum = 0, worst = 0;
    for (std::size_t i = 0; i < data.size(); ++i) worst = std::max(worst, std::abs(timely[i] / (sum += data[i]) - 1));
    CHECK(worst < 8 * 0x1p-23);

    // With no patience in the first pass, every tile but the first is left to the later ones.
    const auto withhold = [&](const detail::plan_engine& engine, const detail::call& c) {
      detail::backend::command_list list;
      engine.schedule(c, nullptr, list);
      REQUIRE(std::ranges::count(list.arguments, 1024U) == 1);
      std::ranges::replace(list.arguments, 1024U, 0U);
      driver->submit(list);
    };
    detail::start_checked<buffer<float>>(detail::internals::of(running), x, {}, x, withhold);
    CHECK(x.read() == timely);
  });
}

TEST_CASE("each element of a scan is what reduce gives, for operators with large states and results of any type") {
  on_quick_devices([](const device& dev) {
    floats data{0x1p24F, 1, nan, -0x1p24F};
    dice random(5, 0);
    while (data.size() < 700) data.push_back(static_cast<float>(random.below(2000)) / 16 - 60);
    const buffer x(dev, data);
    const auto several = op::skip_nan(op::fuse(op::exact_sum, op::argmin, op::all));
    const auto [exact, least, at, all_set] = inclusive_scan(x, several, brief());
    const auto [count, mean, squares] = inclusive_scan(x.slice(4, 600), op::moments);
    for (const std::size_t i : {0U, 3U, 64U, 599U}) {
      const auto [sum, lowest, truth] = reduce(x.slice(0, i + 1), several, brief());
      CHECK(std::tuple{exact.read()[i], least.read()[i], at.read()[i], all_set.read()[i] != 0} ==
            std::tuple{sum, lowest.value, lowest.index, truth});
      const auto spread = moments(x.slice(4, i + 1));
      CHECK(count.read()[i] == i + 1);
      CHECK(mean.read()[i] == doctest::Approx(spread.mean).epsilon(1e-4));
      CHECK(squares.read()[i] == doctest::Approx(spread.squared_deviations).epsilon(1e-4));
    }
    using complex = std::complex<float>;
    CHECK(exclusive_scan(buffer<complex>(dev, {{1, 2}, {3, 4}, {5, 6}}), op::sum).read() ==
          std::vector<complex>{{0, 0}, {1, 2}, {4, 6}});
    const buffer halves(dev, std::vector<half>(4099, half(1.0F)));
    CHECK(inclusive_scan(halves, op::sum).read().back() == 4099);
  });
}

TEST_CASE("offsets count a negative length as 0, pass 2^32, and begin with 0 whatever the output held") {
  on_every_device([](const device& dev) {
    constexpr int big = 2000000000;
    CHECK(offsets_of(buffer<int>(dev, {big, -5, big, 0, big}), brief()).read() ==
          counts{0, big, big, 2ULL * big, 2ULL * big, 3ULL * big});
  });
  on_quick_devices([](const device& dev) {
    const buffer lengths(dev, std::vector<std::uint8_t>(5000, 1));
    const plan offsets(lengths, op::offsets);
    for (const std::size_t k : {0U, 1U, 5000U}) {
      const buffer out(dev, counts(k + 2, 123));
      offsets.enqueue(lengths.slice(0, k), out.slice(1, k + 1));
      CHECK(out.slice(1, k + 1).read() == counting<std::uint64_t>(k + 1));
      CHECK(out.read()[0] == 123);
    }
  });
}

TEST_CASE("offsets in disorder each restart the scan, between the first and the last") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, ints(8, 1));
    const buffer<int> bounds(dev, {1, 5, 3, 3, 1000, -4, 7});
    CHECK(inclusive_scan(x, op::sum_as<int>, segments{bounds}).read() == ints{0, 1, 2, 1, 2, 1, 2, 0});
    CHECK(inclusive_scan(x, op::sum_as<int>, segments{bounds.slice(0, 1)}).read() == ints(8, 0));
  });
}

TEST_CASE("a planned scan builds and allocates nothing, and takes other segments") {
  on_quick_devices([](const device& real) {
    if (real.info().backend == "host") return;
    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    const buffer x(dev, ints(9000, 1)), out(dev, ints(9000));
    const buffer<unsigned> halves(dev, {0, 4500, 9000}), one(dev, {0, 9000});
    const plan running(x, op::exclusive(op::sum_as<int>), segments{halves});
    const auto before = std::tuple{driver->programs.size(), driver->allocations, driver->waits};
    running.enqueue(x, segments{one}, out);
    CHECK(std::tuple{driver->programs.size(), driver->allocations, driver->waits} == before);
    CHECK(out.read() == counting<int>(9000));
    CHECK(running.report().family == kernel_family::segmented_scan);
    const auto huge = iota<float>(dev, std::uint64_t{1} << 28);
    CHECK(plan(huge, op::inclusive(op::sum), segments{one}).report().scratch_bytes <= (1 << 20) + (1 << 30) / 100);
  });
}

TEST_CASE("a scan that cannot be done is refused, and nothing is written") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<float>(13));
    const auto m = x.slice(0, 12).reshape({3, 4});
    CHECK_REFUSED(invalid_argument, "one axis, and 2 axes", inclusive_scan(m, op::sum, axes{0, 1}));
    CHECK_REFUSED(invalid_argument, "one axis, and 0 axes", exclusive_scan(m, op::sum, axes{}));
    CHECK_REFUSED(invalid_argument, "out of range", inclusive_scan(m, op::sum, axes{2}));
    CHECK_REFUSED(shape_mismatch, "reshape them to one axis", offsets_of(buffer<int>(dev, 4).reshape({2, 2})));
    const plan running(x.slice(0, 12), op::inclusive(op::sum), brief());
    CHECK_REFUSED(shape_mismatch, "the output has the shape {11}",
                  running.enqueue(x.slice(0, 12), buffer<float>(dev, 11)));
    CHECK_REFUSED(invalid_argument, "other than element for element", running.enqueue(x.slice(0, 12), x.slice(1, 12)));
    CHECK_REFUSED(invalid_argument, "other than element for element",
                  running.enqueue(x.slice(0, 12), x.slice(11, 12, -1)));
    CHECK(x.read() == counting<float>(13));
  });
}

TEST_CASE("with few bindings the field that is scanned in place is written last") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.buffers = 4}});
    const buffer<int> x(dev, {3, 1, 4}), y(dev, {1, 2, 3}), other(dev, 3);
    const plan both(zip(x, y), op::inclusive(op::sum_as<int>));
    both.enqueue(zip(x, y), std::tuple{x, other});
    CHECK(std::tuple{x.read(), other.read()} == std::tuple{ints{3, 4, 8}, ints{1, 3, 6}});
    if (dev.info().backend == "host") return;
    CHECK_REFUSED(unsupported, "several components in place", both.enqueue(zip(x, y), std::tuple{x, y}));
    CHECK(y.read() == ints{1, 2, 3});
  });
}

}  // namespace
}  // namespace wavefold::test::scan_test
