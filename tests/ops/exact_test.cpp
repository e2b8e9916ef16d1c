// Exact sums and dots on every device against GNU MPFR, bit for bit.
#include <doctest/doctest.h>

#include "ops/exact_cases.hpp"
#include "support/checks.hpp"

namespace wavefold::test::exact_test {
namespace {

template <class T>
std::vector<device> devices_with() {
  std::vector<device> found;
  for (const device& dev : devices()) {
    if (dev.supports<T>()) {
      found.push_back(dev);
    } else {
      skip(dev.info().id + " has no double");
    }
  }
  return found;
}

template <class T>
void check_sum(const device& dev, const std::vector<T>& x, const options& options = {}) {
  INFO(dev.info().id, ", ", x.size(), " terms");
  const auto sum = exact_sum(buffer<T>(dev, x), options);
  CHECK(exact_bits(sum) == exact_reference<std::decay_t<decltype(sum)>>(x));
}

template <class T, class U>
void check_dot(const device& dev, const std::vector<T>& x, const std::vector<U>& y) {
  INFO(dev.info().id, ", ", x.size(), " terms");
  const auto dot = exact_dot(buffer<T>(dev, x), buffer<U>(dev, y));
  CHECK(exact_bits(dot) == exact_reference<std::decay_t<decltype(dot)>>(x, y));
}

/// To one length, so that all the cases share a plan.
template <class T>
std::vector<T> padded(std::vector<T> x) {
  x.insert(x.begin(), 64 - x.size(), T{0});
  return x;
}

TEST_CASE_TEMPLATE("exact sums and dots round ties, subnormals and overflow once", T, float, double) {
  for (const device& dev : devices_with<T>()) {
    for (const std::vector<T>& x : edge_sums<T>()) check_sum(dev, padded(x));
    for (const auto& [x, y] : edge_dots<T>()) check_dot(dev, padded(x), padded(y));
  }
}

TEST_CASE_TEMPLATE("exact sums and dots survive any cancellation", T, float, double) {
  std::mt19937_64 random(9);
  for (int trial = 0; trial < 20; ++trial) {
    const auto [x, y] = ill_conditioned<T>(random, trial == 0 ? 5000 : 100 + random() % 200);
    for (const device& dev : devices_with<T>()) {
      check_sum(dev, x);
      check_dot(dev, x, y);
    }
  }
}

TEST_CASE("an exact sum is the same in every order") {
  for (const device& dev : devices()) {
    std::vector<float> x{-0x1p24F, 1, 0x1p24F};
    do {
      CHECK(exact_sum(buffer<float>(dev, x)) == 1);
    } while (std::next_permutation(x.begin(), x.end()));
    CHECK(exact_bits(exact_sum(buffer<float>(dev, x).slice(0, 0))) == 0);
  }
}

/// Few invocations with long runs: their windows fill up, are emptied, and fall behind the data.
TEST_CASE_TEMPLATE("an exact sum's windows neither overflow nor lose what passes them", T, float, double) {
  // The largest digits at the largest shift within a word, on either side of zero.
  const T fullest = std::ldexp(std::nextafter(std::numeric_limits<T>::min() * 2, T{0}), 127);
  std::mt19937_64 random(10);
  std::vector<T> drifting;
  for (int exponent = lowest_exponent<T>; exponent <= highest_exponent<T>; exponent += 4) {
    for (const T x : spread<T>(random, 20, exponent, exponent)) drifting.insert(drifting.end(), {x, 0});
  }
  for (std::size_t i = drifting.size(); i-- > 50;) drifting.push_back(-drifting[i]);

  const options options{.settings = settings{.workgroup_size = 4, .groups_per_unit = 1, .tiles_per_lane = 32}};
  for (const device& dev : devices_with<T>()) {
    for (const T x : {fullest, -fullest}) check_sum(dev, std::vector<T>(5000, x), options);
    check_sum(dev, drifting, options);
  }
}

TEST_CASE("an exact sum finds an infinity anywhere in its view, and no NaN beside it") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> data(20000, std::numeric_limits<float>::quiet_NaN());
  std::fill(data.begin() + 3, data.end() - 2, 1.0F);
  for (const device& dev : devices()) {
    INFO(dev.info().id);
    CHECK(exact_sum(buffer<float>(dev, data).slice(3, 19995)) == 19995);
    for (const std::size_t place : {3U, 9001U, 19997U}) {
      buffer<float> x(dev, data);
      x.write(std::vector{-infinity}, place);
      CHECK(exact_sum(x.slice(3, 19995)) == -infinity);
    }
  }
}

TEST_CASE("an exact sum is the same under every strategy and on the smallest device") {
  std::mt19937_64 random(11);
  const auto [x, y] = ill_conditioned<float>(random, 5000);
  for (const device& dev : devices()) {
    for (const strategy choice : {strategy::hybrid, strategy::workgroup}) {
      if (dev.supports(choice)) check_sum(dev, x, {.strategy = choice});
    }
    const device least = open(dev.info().id, {.disable = "int64", .limits = {.shared_bytes = 1024}});
    check_dot(least, x, y);
  }
}

TEST_CASE("exact sums take 16-bit floats and mixed factors") {
  std::mt19937_64 random(12);
  const std::vector<float> narrow = spread<float>(random, 999, -26, 14), wide = spread<float>(random, 999, -135, 100);
  const std::vector<half> halves(narrow.begin(), narrow.end());
  for (const device& dev : devices()) {
    check_sum(dev, halves);
    check_dot(dev, halves, std::vector<bfloat16>(wide.begin(), wide.end()));
  }
  const std::vector<double> doubles = spread<double>(random, 999, -900, 900);
  for (const device& dev : devices_with<double>()) {
    if (!builds_slowly(dev)) check_dot(dev, wide, doubles);
  }
}

TEST_CASE("exact sums work over segments, along axes and beside other operators") {
  const std::vector<float> data{0x1p100F, 1, -0x1p100F, -0x1p100F, 0x1p-149F, 0x1p100F};
  for (const device& dev : devices()) {
    INFO(dev.info().id);
    const buffer<float> x(dev, data);
    const buffer<std::uint32_t> offsets(dev, {0U, 3U, 3U, 6U});
    CHECK(exact_sum(x, segments{offsets}).read() == std::vector<float>{1, 0, 0x1p-149F});
    CHECK(exact_sum(x.reshape({2, 3}), axes{1}).read() == std::vector<float>{1, 0x1p-149F});
    CHECK(reduce(x, op::fuse(op::exact_sum, op::max)) == std::tuple{1.0F, 0x1p100F});
  }
}

}  // namespace
}  // namespace wavefold::test::exact_test
