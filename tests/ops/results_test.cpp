// The promised results at the edges: empty input, ties, NaN, zeros, subnormals and the ends of the range.
#include <bit>
#include <cmath>

#include "support/checks.hpp"

namespace wavefold::test::results_test {
namespace {

using floats = std::vector<float>;
using found = arg_result<float>;

std::uint32_t bits(float x) { return std::bit_cast<std::uint32_t>(x); }
bool within_rounding(double x, double wanted, double epsilon = 0x1p-23) {
  return std::fabs(x / wanted - 1) <= 8 * epsilon;
}

}  // namespace

TEST_CASE("an empty input gives the identity") {
  on_quick_devices([](const device& dev) {
    const auto none = buffer<float>(dev, {5}).slice(1, 0);
    const auto [total, multiplied, low, high, average] =
        reduce(none, op::fuse(op::sum, op::product, op::min, op::max, op::mean), brief());
    CHECK(bits(total) == 0);
    CHECK(multiplied == 1);
    CHECK(low == infinity);
    CHECK(high == -infinity);
    CHECK(std::isnan(average));
    CHECK(reduce(none, op::fuse(op::norm1, op::norm2, op::norm_inf, op::logsumexp), brief()) ==
          std::tuple{0, 0, 0, -infinity});
    CHECK(reduce(none, op::fuse(op::any, op::all, op::count_nonzero), brief()) == std::tuple{false, true, 0U});
    CHECK(argmin(none) == found{infinity, no_index});
    CHECK(argmax(none) == found{-infinity, no_index});
    CHECK(moments(none).count == 0);
    CHECK(std::isnan(moments(none).variance()));
    CHECK(minmax(buffer<std::int16_t>(dev, 0), brief()) == minmax_result<std::int16_t>{32767, -32768});
  });
}

TEST_CASE("the identity of an empty input, row or segment is written over what was there") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3});
    const buffer<float> out(dev, floats(8, 123));
    plan(x, op::sum, brief()).enqueue(x.slice(0, 0), out.slice(0, 1));
    CHECK(out.slice(0, 2).read() == floats{0, 123});
    CHECK(sum(x, segments{buffer<unsigned>(dev, {0, 0, 2, 2, 3})}, brief()).read() == floats{0, 3, 0, 3});
    if (builds_slowly(dev)) return;
    plan(x.reshape({3, 1}), op::sum, axes{1}, brief()).enqueue(x.strided(0, {2, 0}, {1, 1}), out.slice(1, 2));
    const segments parts{buffer<unsigned>(dev, {0, 0, 2, 2, 3})};
    plan(x, op::sum, parts, brief()).enqueue(x, out.slice(3, 4));
    CHECK(out.read() == floats{0, 0, 0, 0, 3, 0, 3, 123});
  });
}

TEST_CASE("a tie goes to the lowest index in the view") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, floats(1000000, 2));
    CHECK(argmax(x) == found{2, 0});
    for (const unsigned place : {255U, 256U, 70000U}) x.write({3}, place);
    CHECK(argmax(x) == found{3, 255});
    if (builds_slowly(dev)) return;
    CHECK(argmax(x.slice(999999, 1000000, -1)) == found{3, 999999 - 70000});
    CHECK(argmax(x.strided(0, {1000, 1000}, {1, 1000})) == found{3, 70});
  });
}

TEST_CASE("an input that equals the identity still has an index") {
  on_every_device([](const device& dev) {
    CHECK(argmin(buffer(dev, floats(10, infinity))) == found{infinity, 0});
    constexpr int least = std::numeric_limits<int>::min();
    if (!builds_slowly(dev)) CHECK(argmax(buffer(dev, std::vector(3000, least))) == arg_result<int>{least, 0});
  });
}

TEST_CASE("one NaN is found wherever it lies, and the first of two") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, floats(9000, infinity));
    std::vector<unsigned> places = counting<unsigned>(70);
    for (unsigned edge = 128; edge < 9000; edge *= 2) places.insert(places.end(), {edge - 1, edge});
    places.push_back(8999);
    for (const unsigned place : places) {
      INFO("place ", place);
      x.write({place % 2 == 0 ? nan : -nan}, place);
      CHECK(std::isnan(max(x)));
      CHECK(std::isnan(argmax(x).value));
      CHECK(argmax(x).index == place);
      x.write({std::bit_cast<float>(0x7fffffffU)}, 8999);
      CHECK(argmax(x).index == place);
      CHECK(argmin(x).index == place);
      x.write({infinity}, place);
      x.write({infinity}, 8999);
    }
  });
}

TEST_CASE("skip_nan ignores NaN, and nothing but NaN is empty") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, nan, 5, 0.1F});
    const auto skipping = op::skip_nan(op::fuse(op::argmin, op::mean));
    const auto [lowest, average] = reduce(x, skipping, brief());
    CHECK(lowest == found{0.1F, 3});
    CHECK(within_rounding(average, 6.1 / 3));
    x.write(floats(4, nan));
    const auto [no_lowest, no_average] = reduce(x, skipping, brief());
    CHECK(no_lowest == found{infinity, no_index});
    CHECK(std::isnan(no_average));
  });
}

TEST_CASE("extrema order -0 below +0 and keep subnormals") {
  on_every_device([](const device& dev) {
    constexpr float tiny = std::numeric_limits<float>::denorm_min();
    const buffer<float> x(dev, {0.0F, -0.0F, 0.0F, tiny, 2 * tiny, -tiny});
    CHECK(bits(max(x.slice(1, 2))) == bits(0.0F));
    CHECK(argmax(x.slice(1, 2)).index == 1);
    CHECK(argmin(x.slice(0, 3)).index == 1);
    CHECK(bits(argmin(x.slice(0, 3)).value) == bits(-0.0F));
    CHECK(bits(max(x)) == 2);
    CHECK(argmax(x).index == 4);
    CHECK(bits(argmin(x).value) == bits(-tiny));
  });
}

TEST_CASE_TEMPLATE("norm2 and logsumexp neither overflow nor underflow", T, float, double) {
  on_every_device([](const device& dev) {
    if (!dev.supports<T>()) return skip(dev.info().id + " has no double");
    using limits = std::numeric_limits<T>;
    const auto both = [&](const std::vector<T>& values) {
      return reduce(buffer(dev, values), op::fuse(op::norm2, op::logsumexp), brief());
    };
    const auto close = [](T x, T wanted) { return within_rounding(x, wanted, limits::epsilon()); };
    for (const T unit : {T(1e20), T(1e-25), limits::max() / 8, limits::min()}) {
      INFO("unit ", unit);
      CHECK(close(std::get<0>(both({3 * unit, 4 * unit})), 5 * unit));
      CHECK(
          close(std::get<0>(both(std::vector<T>(10000, unit < 1 ? unit : unit / 100))), unit < 1 ? unit * 100 : unit));
    }
    CHECK(close(std::get<0>(both({limits::min(), limits::max() / 2, 1})), limits::max() / 2));
    CHECK(close(std::get<1>(both({1000, 1000})), 1000 + std::log(T(2))));
    CHECK(close(std::get<1>(both(std::vector<T>(5000, -1000))), -1000 + std::log(T(5000))));
    CHECK(std::get<1>(both({-limits::max(), limits::max()})) == limits::max());
    CHECK(std::get<1>(both({-limits::max()})) == -limits::max());
    CHECK(both({-limits::infinity(), -limits::infinity()}) == std::tuple{limits::infinity(), -limits::infinity()});
    CHECK(both({limits::infinity(), 1, limits::infinity()}) == std::tuple{limits::infinity(), limits::infinity()});
  });
}

TEST_CASE("halves are summed in float") {
  on_every_device([](const device& dev) { CHECK(sum(buffer(dev, std::vector<half>(65536, 1.0F))) == 65536); });
}

TEST_CASE("variance comes from deviations, and is 0 for constant input") {
  on_every_device([](const device& dev) {
    floats values(1024, 9999.5F);
    for (std::size_t i = 1; i < values.size(); i += 2) values[i] = 10000.5F;
    const moments_result<float> spread = moments(buffer(dev, values));
    CHECK(spread.count == 1024);
    CHECK(spread.mean == 10000);
    CHECK(within_rounding(spread.variance(), 0.25));
    CHECK(within_rounding(spread.variance(1), 256.0 / 1023));
    CHECK(within_rounding(spread.stddev(), 0.5));
    CHECK(std::isnan(spread.variance(1024)));
    for (const float constant : {0.1F, -3e38F, 1e-30F}) {
      const moments_result<float> flat = moments(buffer(dev, floats(1777, constant)));
      CHECK(flat.mean == constant);
      CHECK(flat.variance() == 0);
    }
  });
}

}  // namespace wavefold::test::results_test
