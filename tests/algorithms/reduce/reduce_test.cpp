// `reduce` on lazy inputs, along axes and over segments, as the reference manual spells them.
#include "support/checks.hpp"

namespace wavefold::test::reduce_test {

using floats = std::vector<float>;
using indices = std::vector<std::uint64_t>;

TEST_CASE("an iota counts in row-major order and in its own type") {
  on_quick_devices([](const device& dev) {
    CHECK(sum(iota<std::uint32_t>(dev, 100000)) == 4999950000U);
    CHECK(sum<std::uint32_t>(iota<std::uint32_t>(dev, 100000)) == 704982704U);
    CHECK(minmax(iota<std::int8_t>(dev, 200), brief()) == minmax_result<std::int8_t>{-128, 127});
    CHECK(sum(iota<float>(dev, {2, 3}), axes{0}, brief()).read() == floats{3, 5, 7});
    CHECK(sum(iota<std::uint32_t>(dev, 0)) == 0);
  });
}

TEST_CASE("map takes buffers, iotas, numbers and other maps") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, 7, 3});
    const buffer<std::int8_t> y(dev, {2, -1, 3});
    const auto gap = map([](auto a, auto b, auto k) { return k * abs(a - b); }, x, y, 0.5F);
    const auto weighted = map(
        [](auto k, auto g, auto i) {
          return std::tuple{g * i + k, g};
        },
        10, gap, iota<int>(dev, 3));
    CHECK(sum(weighted, brief()) == std::tuple{34.0F, 4.5F});
  });
}

TEST_CASE("a number of any type reaches the lambda whole") {
  on_quick_devices([](const device& dev) {
    const auto all = map([](auto, auto... numbers) { return std::tuple{numbers...}; }, iota<int>(dev, 5),
                         std::int8_t{-3}, std::uint64_t{0xfedcba9876543210}, half(0.25F), true);
    const auto [narrow, wide, small_float, truth] = max(all, brief());
    CHECK(narrow == -3);
    CHECK(wide == 0xfedcba9876543210);
    CHECK(static_cast<float>(small_float) == 0.25F);
    CHECK(truth);
  });
}

TEST_CASE("inputs broadcast as in NumPy") {
  on_quick_devices([](const device& dev) {
    const auto m = buffer(dev, counting<float>(6)).reshape({2, 3});
    const buffer<float> query(dev, {1, 10, 100});
    const auto column = buffer<float>(dev, {1, -1}).reshape({2, 1});
    CHECK(dot(m, query, axes{1}, brief()).read() == floats{210, 543});
    CHECK(dot(column, m, axes{0}, brief()).read() == floats{-3, -3, -3});
    CHECK(zip(column, query).shape() == shape{2, 3});
    CHECK(dot(column, query, axes{1}, brief()).read() == floats{111, -111});
    CHECK(zip(column, query.slice(0, 0)).size() == 0);
    CHECK_REFUSED(shape_mismatch, "{2, 3} and {2}", dot(m, query.slice(0, 2)));
  });
}

TEST_CASE("a result along axes has the other axes, and a buffer for each field") {
  on_quick_devices([](const device& dev) {
    const auto m = buffer<float>(dev, {1, 9, 0, 4, 4, 0}).reshape({2, 3});
    const auto [values, places] = argmax(m, axes{-1}, brief());
    CHECK(values.read() == floats{9, 4});
    CHECK(places.read() == indices{1, 0});
    const buffer<std::uint8_t> truths = any(m, axes{0}, brief());
    CHECK(truths.read() == std::vector<std::uint8_t>{1, 1, 0});
    CHECK(sum(m.reshape({2, 1, 3}), axes{0}, brief()).shape() == shape{1, 3});
    CHECK(sum(m, axes{1, 0}, brief()).read() == floats{18});
    CHECK(sum(m, axes{}, brief()).read() == m.read());
    CHECK_REFUSED(invalid_argument, "axis 2 is out of range", sum(m, axes{2}));
    CHECK_REFUSED(invalid_argument, "axis -3 is out of range", sum(m, axes{-3}));
    CHECK_REFUSED(invalid_argument, "repeated", sum(m, axes{1, -1}));
  });
}

TEST_CASE("100,000 segments that overlap each get all of their elements") {
  on_every_device([](const device& dev) {
    constexpr std::uint32_t count = 100000;
    std::vector<std::uint32_t> bounds;
    for (std::uint32_t i = 0; i < count; ++i) bounds.insert(bounds.end(), {i, i + 1000});
    const buffer ones(dev, std::vector<float>(count + 1000, 1));
    const buffer<float> sums = sum(ones, segments{buffer(dev, bounds)});
    CHECK(std::ranges::count(sums.slice(0, count, 2).read(), 1000.0F) == count);
    CHECK(std::ranges::count(sums.slice(1, count - 1, 2).read(), 0.0F) == count - 1);
  });
}

TEST_CASE("segments turn {n, 3} into {k, 3}, and count indices from their own start") {
  on_quick_devices([](const device& dev) {
    const auto points = buffer<float>(dev, {1, 5, 3, 2, 4, 9, 7, 0, 8, 6, 1, 8}).reshape({4, 3});
    const buffer<std::int64_t> offsets(dev, {0, 2, 4});
    const auto [lows, highs] = minmax(points, segments{offsets}, brief());
    CHECK(lows.shape() == shape{2, 3});
    CHECK(lows.read() == floats{1, 4, 3, 6, 0, 8});
    CHECK(highs.read() == floats{2, 5, 9, 7, 1, 8});
    CHECK(std::get<1>(argmax(points, segments{offsets}, brief())).read() == indices{1, 0, 1, 0, 1, 0});
    CHECK(std::get<0>(minmax(points, segments{offsets.slice(0, 1)}, brief())).shape() == shape{0, 3});
    CHECK_REFUSED(shape_mismatch, "k + 1", sum(points, segments{offsets.slice(0, 0)}));
    CHECK_REFUSED(shape_mismatch, "k + 1", sum(points, segments{offsets.reshape({1, 3})}));
  });
}

TEST_CASE("operators fuse, skip NaN, finish on the device and can be the caller's own") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {9, -2, 18, nan});
    const auto three = x.slice(0, 3);
    CHECK(reduce(three, op::fuse(op::min, op::max, op::sum), brief()) == std::tuple{-2.0F, 18.0F, 25.0F});
    CHECK(reduce(three, op::then(op::sum, [](auto t) { return sqrt(t); }), brief()) ==
          doctest::Approx(5).epsilon(1e-6));
    const auto spread = op::then(op::fuse(op::min, op::argmax), [](auto low, auto top) {
      return std::tuple{top.value - low, top.index};
    });
    CHECK(reduce(x, op::skip_nan(spread), brief()) == std::tuple{20.0F, std::uint64_t{2}});
    CHECK(reduce(iota<unsigned>(dev, 1003), op::custom(0U, [](auto a, auto b) { return a ^ b; }), brief()) == 1003);
    const auto hull = op::custom(std::array{infinity, -infinity}, [](auto a, auto b) {
      return std::array{minimum(a[0], b[0]), maximum(a[1], b[1])};
    });
    CHECK(reduce(zip(three, three), hull, brief()) == std::array{-2.0F, 18.0F});
  });
}

TEST_CASE("operators and lambdas that differ only in a constant are not mistaken for each other") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {1, 2, 3});
    const auto larger = [](auto a, auto b) { return maximum(a, b); };
    CHECK(reduce(x, op::custom(0, larger), brief()) == 3);
    CHECK(reduce(x, op::custom(5, larger), brief()) == 5);
    CHECK(sum(map([](auto a) { return a * 2; }, x), brief()) == 12);
    CHECK(sum(map([](auto a) { return a * 3; }, x), brief()) == 18);
  });
}

TEST_CASE("a lane can take sixteen columns, each with a tree and shuffles") {
  on_every_device([](const device& dev) {
    const strategy way = general_strategies_of(dev).size() > 1 ? strategy::hybrid : strategy::shared_memory;
    const options wide{.settings = settings{way, 32, 64, 1, 2, traversal::striped, false}};
    const buffer x(dev, counting<unsigned>(1 << 22));
    std::vector<unsigned> wanted = counting<unsigned>(64);
    for (unsigned& total : wanted) total = (total << 16) + 64U * (65536U / 2 * 65535U);
    CHECK(reduce(x.reshape({65536, 64}), op::sum_as<unsigned>, axes{0}, wide).read() == wanted);
  });
}

}  // namespace wavefold::test::reduce_test
