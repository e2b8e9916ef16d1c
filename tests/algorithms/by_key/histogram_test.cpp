// Histograms, against a walk over edges that are computed here.
#include <cmath>
#include <random>

#include "soak/histograms.hpp"
#include "support/checks.hpp"

namespace wavefold::test::histogram_test {
namespace {

using std::int64_t, std::uint64_t;
using counts = std::vector<uint64_t>;

template <class T>
long double value_of(T x) {
  if constexpr (sizeof(T) == 2 && !std::integral<T>)
    return static_cast<float>(x);
  else
    return static_cast<long double>(x);
}

template <class T>
std::vector<long double> edges_of(int count, double low, double high) {
  std::vector<long double> edges;
  for (int i = 0; i <= count; ++i) {
    const double edge = i == count ? high : low + i * (high - low) / count;
    const double rounded = std::integral<T> || sizeof(T) == 8 ? edge : static_cast<float>(edge);
    edges.push_back(std::isinf(rounded) ? edge : rounded);
  }
  return edges;
}

template <class T>
counts counted(const std::vector<T>& data, const std::vector<long double>& edges) {
  counts out(edges.size() - 1);
  for (const T element : data) {
    const long double x = value_of(element);
    if (x >= edges.front() && x <= edges.back())
      ++out[static_cast<std::size_t>(std::upper_bound(edges.begin(), edges.end() - 1, x) - edges.begin() - 1)];
  }
  return out;
}

/// Every edge, the numbers on both sides of it, and others between.
template <class T>
void check_even(const device& dev, int count, double low, double high) {
  INFO(count, " bins from ", low, " to ", high, ", elements of ", sizeof(T), " bytes");
  const std::vector<long double> edges = edges_of<T>(count, low, high);
  std::mt19937_64 random(static_cast<unsigned>(count));
  std::vector<T> data;
  using limits = std::numeric_limits<T>;
  for (std::size_t i = 0; i < edges.size(); i += 1 + edges.size() / 3000) {
    if constexpr (std::integral<T>) {
      for (const long double x : {edges[i] - 1, edges[i], edges[i] + 1})
        data.push_back(static_cast<T>(std::clamp<long double>(x, limits::min(), limits::max())));
      data.push_back(static_cast<T>(random()));
    } else {
      const auto edge = static_cast<T>(edges[i]);
      const long double between = low + (static_cast<long double>(high) - low) * (random() % 1001) / 1000;
      data.insert(data.end(), {std::nextafter(edge, -limits::infinity()), edge,
                               std::nextafter(edge, limits::infinity()), static_cast<T>(between)});
    }
  }
  data.insert(data.end(), {limits::lowest(), limits::max(), limits::quiet_NaN(), limits::infinity(), T{0}});
  if constexpr (!std::integral<T>) data.insert(data.end(), {-T{0}, -limits::denorm_min(), -limits::quiet_NaN()});
  CHECK(histogram(buffer(dev, data), bins{count, low, high}).read() == counted(data, edges));
}

TEST_CASE("a float on an edge is in the bin above, and the last bin holds its upper edge") {
  on_every_device([](const device& dev) {
    check_even<float>(dev, 256, 0, 1);
    check_even<float>(dev, 199, -0.3, 7.7);
    if (builds_slowly(dev)) return;
    check_even<float>(dev, 1, -1, 0);
    check_even<float>(dev, 4096, 1000, 1001);
    check_even<float>(dev, 30, 16777216, 16777226);  // Several bins between two floats.
    check_even<float>(dev, 30, -3e38, 3e38);
    check_even<float>(dev, 30, 0, 1e-42);
    for (const auto& [low, high] : {std::pair{-1e39, 1e39}, {3e38, 4e38}, {0.0, 1e300}, {1e39, 2e39}, {-2e39, -1e39}})
      check_even<float>(dev, 7, low, high);
    check_even<float>(dev, 100000, -2, 3);
    if (!dev.supports<double>()) return;
    check_even<double>(dev, 30, 0.1, 0.7);
    check_even<double>(dev, 30, -1e300, 1e301);
  });
}

TEST_CASE("integers are compared with edges that are not rounded") {
  on_quick_devices([](const device& dev) {
    check_even<std::uint8_t>(dev, 256, 0, 256);
    check_even<std::uint8_t>(dev, 256, 0, 255);
    for (const auto& [low, high] : {std::pair{0.0, 256.0}, {0.0, 10.0}, {-500.5, 700.0}, {300.0, 400.0}, {2.25, 2.75}})
      check_even<std::uint8_t>(dev, 10, low, high);
    check_even<std::int8_t>(dev, 256, -128, 128);
    check_even<int>(dev, 30, -1e10, 1e10);
    check_even<int>(dev, 30, 2e9, 2e9 + 7);
    check_even<int64_t>(dev, 30, 0.5, 1e19);
    check_even<uint64_t>(dev, 32, 0x1p63, 0x1p64);
  });
}

TEST_CASE("64-bit integers between whole ends are binned exactly") {
  on_every_device([](const device& dev) {
    constexpr int64_t t = 1700000000000000001;
    const buffer<int64_t> times(dev, {t, t + 499, t + 500, t + 1000});
    CHECK(histogram(times, bins{2, t, t + 1000}).read() == counts{2, 2});
    CHECK(histogram(times, bins{3, t + 1, t + 999}).read() == counts{0, 2, 0});
    CHECK(histogram(times, bins{2, 0.5, t + 499}).read() == counts{0, 2});
    CHECK(histogram(times, bins{4, 1.7e18, 1.7e18 + 1024}).read() == counts{1, 2, 0, 1});
    if (builds_slowly(dev)) return;
    using limits = std::numeric_limits<int64_t>;
    const buffer<int64_t> extremes(dev, {limits::min(), -1, 0, limits::max() - 1, limits::max()});
    CHECK(histogram(extremes, bins{2, limits::min(), limits::max()}).read() == counts{2, 3});
    CHECK(histogram(extremes, bins{3, limits::min(), ~uint64_t{0}}).read() == counts{2, 3, 0});
    CHECK(histogram(extremes, bins{2, -1e30, 1e30}).read() == counts{2, 3});
    CHECK_REFUSED(invalid_argument, "reversed", histogram(times, bins{2, t + 1, t}));
    for (uint64_t batch = 0; batch < 40; ++batch) {
      CAPTURE(batch);
      dice random(batch, 0);
      const trial_kind kind{.most_elements = 500, .most_keys = 1 + random.below(300)};
      CHECK(try_whole_bins<int64_t>(dev, kind, {}, random) == "");
      CHECK(try_whole_bins<uint64_t>(dev, kind, {}, random) == "");
    }
  });
}

TEST_CASE("an edge in a view is compared exactly with an element of any type") {
  on_quick_devices([](const device& dev) {
    constexpr int64_t t = (int64_t{1} << 60) + 512;
    const buffer<int64_t> times(dev, {-1, t - 1, t, t + 1, t + 255, t + 256, t + 257});
    CHECK(histogram(times, bins{buffer<uint64_t>(dev, {0, t + 1, t + 256})}).read() == counts{2, 3});
    const buffer<uint64_t> sizes(dev, {0, t, ~uint64_t{0}});
    CHECK(histogram(sizes, bins{buffer<int64_t>(dev, {-9, -2, t, t})}).read() == counts{0, 1, 1});
    CHECK(histogram(sizes, bins{buffer<int>(dev, {-9, -2})}).read() == counts{0});
    if (!dev.supports<double>()) return;
    const buffer<double> reals(dev, {-0x1p60 - 256, 0x1p60 + 512, 0x1p60 + 768});
    CHECK(histogram(times, bins{reals}).read() == counts{2, 4});
    CHECK(histogram(reals, bins{buffer<int64_t>(dev, {257 - t, t + 1, t + 255})}).read() == counts{1, 0});
  });
}

TEST_CASE("infinities are outside finite bins, and inside infinite edges") {
  on_quick_devices([](const device& dev) {
    const buffer<half> halves(dev, {1.0F, 60000.0F, infinity, infinity});
    CHECK(histogram(halves, bins{2, 0, 65536}).read() == counts{1, 1});
    const buffer<float> x(dev, {-infinity, -3e38F, 0, 5, infinity, nan});
    CHECK(histogram(x, bins{2, -1e39, 1e39}).read() == counts{1, 2});
    CHECK(histogram(x, bins{buffer<float>(dev, {-infinity, 0, 1, infinity})}).read() == counts{2, 1, 2});
  });
}

TEST_CASE("bins of no width have their one number in the last") {
  on_quick_devices([](const device& dev) {
    CHECK(histogram(buffer<float>(dev, {2.5F, 2.5F, 3}), bins{3, 2.5, 2.5}).read() == counts{0, 0, 2});
    const buffer<int> x(dev, {7, 7, 8, 0});
    CHECK(histogram(x, bins{3, 7, 7}).read() == counts{0, 0, 2});
    CHECK(histogram(x, bins{1, 0, 0}).read() == counts{1});
    CHECK(histogram(x, bins{2, 7.5, 7.5}).read() == counts{0, 0});
    CHECK(histogram(x, bins{x.slice(0, 3, 0)}).read() == counts{0, 2});
  });
}

TEST_CASE("pieces merge only if their bins have the same edges") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 7});
    const auto piece = [&](const bins& by) { return reduce_partial(x, by); };
    const auto tens = piece({2, 0, 10});
    CHECK_REFUSED(invalid_argument, "different bins", merge(tens, piece({2, 0, 100})));
    CHECK_REFUSED(invalid_argument, "different bins", merge(piece(bins{buffer<float>(dev, {0, 4, 10})}), tens));
    CHECK_REFUSED(invalid_argument, "different bins",
                  merge(reduce_partial(x, bins{2, 0, 10}, x), reduce_partial(x, bins{2, 1, 10}, x)));
    const auto same = merge(piece({2, -0.0, 10.0F}), piece(bins{buffer<std::int16_t>(dev, {0, 5, 10})}));
    CHECK(finish(merge(tens, same)).read() == counts{3, 3});
  });
}

TEST_CASE("every half finds its bin, among edges that are rounded to float") {
  on_quick_devices([](const device& dev) {
    std::vector<half> all(65536);
    for (std::size_t i = 0; i < all.size(); ++i) all[i].bits = static_cast<std::uint16_t>(i);
    CHECK(histogram(buffer(dev, all), bins{20, -1.0, 1.5}).read() == counted(all, edges_of<half>(20, -1, 1.5)));
    CHECK(histogram(buffer(dev, all), bins{4096, 0, 1}).read() == counted(all, edges_of<half>(4096, 0, 1)));
    CHECK(histogram(buffer(dev, std::vector<half>{0.5F}), bins{4096, 0, 1}).read()[2048] == 1);
  });
}

TEST_CASE("edges may be in a view, and weights broadcast with an input of any shape") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {-1, 0, 0.5F, 1, 3, 10, 11, nan});
    const buffer<float> reversed(dev, {10, 1, 1, -0.0F});
    const bins uneven{reversed.slice(3, 4, -1)};
    CHECK(histogram(x, uneven).read() == counts{2, 0, 3});
    CHECK(histogram(buffer<std::int16_t>(dev, {0, 1, 10, 11}), uneven).read() == counts{1, 0, 2});
    CHECK(histogram(x.strided(0, {4, 2}, {1, 4}), bins{2, 0, 10}).read() == counts{4, 1});
    const buffer<float> weights(dev, {1, 100});
    CHECK(histogram(x.reshape({4, 2}), uneven, weights).read() == std::vector<float>{101, 0, 201});
    CHECK(histogram(x.slice(0, 0), uneven).read() == counts{0, 0, 0});

    const plan weighted(x, bins{2, 0, 10}, x);
    const buffer<float> out(dev, 2);
    weighted.enqueue(zip(x.slice(1, 5), x.slice(0, 5)), out);
    CHECK(out.read() == std::vector<float>{0.5, 3});
    const plan counting_plan(x, uneven);
    reversed.write({3});
    CHECK(counting_plan.run(x).read() == counts{2, 0, 2});
    CHECK(finish(merge(reduce_partial(x.slice(0, 3), uneven), reduce_partial(x.slice(3, 5), uneven))).read() ==
          counts{2, 0, 2});
  });
}

TEST_CASE("equal elements are all counted") {
  on_every_device([](const device& dev) {
    const uint64_t size = dev.info().kind == device_kind::cpu ? 100003 : 100000007;
    CHECK(histogram(buffer<std::uint8_t>(dev, size), bins{256, 0, 256}).read()[0] == size);
    CHECK(histogram(buffer<float>(dev, size), bins{4096, -1, 1}).read()[2048] == size);
  });
}

TEST_CASE("bins that are reversed, not finite or too many are refused") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, 4);
    CHECK_REFUSED(invalid_argument, "at least one", histogram(x, bins{0, 0.0, 1.0}));
    CHECK_REFUSED(invalid_argument, "below 0", histogram(x, bins{-3, 0.0, 1.0}));
    CHECK_REFUSED(invalid_argument, "reversed", plan(x, bins{4, 1.0, 0.0}));
    CHECK_REFUSED(invalid_argument, "not finite", histogram(x, bins{4, 0.0, infinity}));
    CHECK_REFUSED(invalid_argument, "not finite", histogram(x, bins{4, nan, 1.0}));
    CHECK_REFUSED(out_of_memory, "cannot fit", histogram(x, bins{uint64_t{1} << 50, 0.0, 1.0}));
    CHECK_REFUSED(shape_mismatch, "k + 1", histogram(x, bins{x.slice(0, 1)}));
    CHECK_REFUSED(invalid_argument, "reversed at edge 2", histogram(x, bins{buffer<float>(dev, {0, 2, 1})}));
    CHECK_REFUSED(invalid_argument, "edge 0 of the bins is NaN", histogram(x, bins{buffer<float>(dev, {nan, 1})}));
    CHECK_REFUSED(shape_mismatch, "broadcast", histogram(x, bins{4, 0, 1}, x.slice(0, 3)));
  });
}

}  // namespace
}  // namespace wavefold::test::histogram_test
