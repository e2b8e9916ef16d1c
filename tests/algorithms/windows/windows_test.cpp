// Windows: known answers, plain loops on hostile data by every route, and what is refused.
#include <cmath>

#include "support/checks.hpp"
#include "support/window_trial.hpp"

namespace wavefold::test::windows_test {
namespace {

using std::uint64_t;
using floats = std::vector<float>;
using places = std::vector<uint64_t>;

void try_windows(const device& dev, const options& how, uint64_t first_kind, uint64_t kinds, uint64_t cases,
                 uint64_t most_elements) {
  for (uint64_t kind = first_kind; kind < first_kind + kinds; ++kind) {
    for (uint64_t number = kind * cases; number < (kind + 1) * cases; ++number) {
      INFO("kind ", kind, ", number ", number);
      CHECK(window_trial(dev, how, kind, number, most_elements) == "");
    }
  }
}

TEST_CASE("the manual's windows") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<float> x(dev, {3, 9, 4, 1, 9, 2});
    const wf::buffer<float> sums = wf::sum(x, wf::windows{.width = 3});                    // 16 14 14 12
    const wf::buffer<float> trailing = wf::mean(x, wf::windows{.width = 2, .before = 1});  // 3 6 6.5 2.5 5 5.5
    const auto [peaks, where] = wf::argmax(x, wf::windows{.width = 2, .step = 2});         // 9 4 9, and 1 2 4
    const auto smooth = wf::median(x, wf::windows{.width = 3, .before = 1, .after = 1});   // 6 4 4 4 2 5.5
    CHECK(sums.read() == floats{16, 14, 14, 12});
    CHECK(trailing.read() == floats{3, 6, 6.5, 2.5, 5, 5.5});
    CHECK(peaks.read() == floats{9, 4, 9});
    CHECK(where.read() == places{1, 2, 4});
    CHECK(smooth.read() == floats{6, 4, 4, 4, 2, 5.5});
  });
}

TEST_CASE("random windows agree with plain loops") {
  on_every_device([](const device& dev) {
    const bool is_host = dev.info().id == "host";
    try_windows(dev, {}, 0, is_host ? 48 : builds_slowly(dev) ? 1 : 4, 2, 4000);
    if (!is_host) try_windows(dev, brief(), 108, builds_slowly(dev) ? 1 : 3, 1, 4000);
  });
}

TEST_CASE("a NaN, an infinity or a huge number changes only its own windows, through every level of totals") {
  on_every_device([](const device& dev) {
    constexpr std::size_t length = 70001;
    floats numbers(length, 1);
    numbers[5] = nan;
    numbers[100] = infinity;
    numbers[20000] = 1e30F;
    const buffer<float> x(dev, numbers);
    for (const std::size_t width : {65U, 288U, 1060U, 17000U}) {
      const floats sums = sum(x, windows{.width = width, .before = width - 1}).read();
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < length; ++i) {
        const auto holds = [&](std::size_t place) { return place <= i && i < place + width; };
        const float wanted = holds(100) ? infinity : holds(20000) ? 1e30F : static_cast<float>(std::min(i + 1, width));
        wrong += (holds(5) ? std::isnan(sums[i]) : sums[i] == wanted) ? 0U : 1U;
      }
      CHECK_MESSAGE(wrong == 0, "width ", width);
    }
    if (builds_slowly(dev)) return;
    // A larger state has shorter runs, and so more levels.
    CHECK(mean(x.slice(20001, 50000), windows{.width = 40000}, brief()).read() == floats(10001, 1));
  });
}

TEST_CASE("padding and steps may be far longer than the input") {
  on_quick_devices([](const device& dev) {
    constexpr uint64_t huge = uint64_t{1} << 50;
    const buffer<float> x(dev, {3, 9, 4});
    CHECK(sum(x, windows{.width = huge, .before = huge - 1}).read() == floats{3, 12, 16});
    CHECK(sum(x, windows{.width = huge, .after = huge}).read() == floats{16, 13, 4, 0});
    CHECK(sum(x, windows{.width = huge, .step = huge / 8, .before = huge + 1}).read() == floats{0});
    const windows sparse{.width = 2, .step = huge, .before = huge, .after = huge};
    CHECK(std::get<1>(argmax(x, sparse)).read() == places{no_index, 1, no_index});
    CHECK(median(x, windows{.width = huge, .before = huge - 1}).read() == floats{3, 6, 4});
    CHECK(sum(x, windows{.width = 4}).size() == 0);
    CHECK(sum(x.slice(0, 0), windows{.width = 2, .before = 3}).read() == floats{0, 0});
  });
}

TEST_CASE("quantiles have their axis after that of the windows") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {3, 9, 4, 1, 9, 2});
    const buffer<float> ends = quantiles(x.reshape({3, 2}), {0, 1}, windows{.width = 2, .after = 1});
    CHECK(ends.shape() == shape{3, 2, 2});
    CHECK(ends.read() == floats{3, 1, 4, 9, 4, 1, 9, 2, 9, 2, 9, 2});
  });
}

TEST_CASE("windows take two inputs, exact sums and rows that are computed first") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {0x1p24F, 1, -0x1p24F, 2});
    CHECK(exact_sum(x, windows{.width = 3}).read() == floats{1, 3 - 0x1p24F});
    const buffer<float> y(dev, {1, 2, 3, 4});
    CHECK(dot(y, y, windows{.width = 2}).read() == floats{5, 13, 25});
    const auto lowered = map_along([](auto v) { return v - across(v, op::min); }, axes{0}, y);
    CHECK(sum(lowered, windows{.width = 2, .axis = -1}).read() == floats{1, 3, 5});
  });
}

TEST_CASE("a plan takes other shapes, and a replay the data as it is then") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, floats(3000, 1));
    const windows by{.width = 400, .axis = 1, .before = 399};
    const plan rolling(x.reshape({1000, 3}), op::sum, by);
    const buffer<float> out(dev, floats(3000));
    rolling.enqueue(x.reshape({1000, 3}).permute({1, 0}), out.reshape({3, 1000}));
    CHECK(out.slice(2398, 3).read() == floats{399, 400, 400});
    CHECK_REFUSED(invalid_argument, "overlaps the input", rolling.enqueue(x.reshape({3, 1000}), x.reshape({3, 1000})));

    buffer<float> sums;
    const sequence step = capture(dev, [&] { sums = sum(x.reshape({1, 3000}), by); });
    x.write(floats(3000, 2));
    step.enqueue();
    CHECK(sums.read().back() == 800);
  });
}

TEST_CASE("windows cross bindings and allocations") {
  on_quick_devices([](const device& dev) {
    if (dev.info().id == "host") return;
    device_options small;
    small.limits = {.buffers = 4, .binding_bytes = 32768, .allocation_bytes = 65536};
    const device limited = open(dev.info().id, small);
    const buffer<float> x(limited, counting<float>(40000));
    const auto [least, indices] = argmin(x, windows{.width = 3, .after = 2});
    CHECK(least.read() == counting<float>(40000));
    CHECK(indices.read() == counting<uint64_t>(40000));
    CHECK(min(x, windows{.width = 1100, .after = 1099}).read() == counting<float>(40000));
    CHECK(min(x.reshape({400, 100}), windows{.width = 100, .after = 99}).read() == counting<float>(40000));
    CHECK_REFUSED(too_large, "do not fit", min(x, windows{.width = 30000}));
    const buffer parts(open(dev.info().id, {.limits = {.allocation_bytes = 256}}), counting<float>(100));
    CHECK(min(parts, windows{.width = 13}).read() == counting<float>(88));
  });
}

TEST_CASE("bad windows are refused with the cause") {
  const buffer<float> x(devices().back(), {1, 2, 3});
  CHECK_REFUSED(invalid_argument, "width is 0", sum(x, windows{}));
  CHECK_REFUSED(invalid_argument, "step is 0", median(x, windows{.width = 1, .step = 0}));
  CHECK_REFUSED(invalid_argument, "before is -1", sum(x, windows{.width = 1, .before = -1}));
  CHECK_REFUSED(invalid_argument, "axis 1 is out of range", sum(x, windows{.width = 1, .axis = 1}));
  CHECK_REFUSED(too_large, "after must be below", sum(x, windows{.width = 1, .after = ~uint64_t{0}}));
  CHECK_REFUSED(shape_mismatch, "no axes", sum(x.slice(0, 1).reshape({}), windows{.width = 1}));
  CHECK_REFUSED(invalid_argument, "0..1", quantile(x, 2, windows{.width = 1}));
}

}  // namespace
}  // namespace wavefold::test::windows_test
