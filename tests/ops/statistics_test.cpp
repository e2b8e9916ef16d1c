// Inputs on which plain formulas give wrong statistics, reduced in every way that the library has.
#include <cmath>

#include "support/checks.hpp"
#include "support/subject.hpp"

namespace wavefold::test::statistics_test {
namespace {

using floats = std::vector<float>;
using integers = std::vector<std::int32_t>;

template <class T>
std::vector<T> repeated(std::initializer_list<T> pattern, std::size_t times) {
  std::vector<T> out;
  while (times-- > 0) out.insert(out.end(), pattern);
  return out;
}

floats joined(floats first, const floats& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool near(long double found, long double wanted, long double epsilon = 0x1p-23L) {
  return std::fabs(found - wanted) <= 4 * epsilon * std::fabs(wanted);
}

/// Checks one field of the result: of the whole input, of rows, columns and segments, fused, and from partial results.
/// A result that cancels is judged by the size of what cancelled.
template <class T, class Op>
void check_every_way(const std::vector<T>& values, const Op& op, long double wanted, std::size_t field = 0,
                     long double cancelled = 0) {
  const std::uint64_t n = values.size();
  std::vector<T> doubled;
  for (const T value : values) doubled.insert(doubled.end(), {value, value});
  on_every_device([&](const device& dev) {
    const auto check = [&](const std::string& way, const answer& found) {
      INFO(way, " gave ", describe(found[field].back()), " in place of ", describe({wanted}));
      CHECK(near(found[field].back().re + cancelled, wanted + cancelled));
    };
    const buffer x(dev, values);
    check("the whole", answer_of(reduce(x, op, brief())));
    for (const std::uint64_t cut : {std::uint64_t{1}, n / 2}) {
      const auto head = reduce_partial(x.slice(0, cut), op, brief());
      const auto rest = reduce_partial(buffer(dev, std::span(values).subspan(cut)), op, brief());
      check("partial results", answer_of(finish(merge(head, rest))));
      check("partial results, swapped", answer_of(finish(merge(rest, head))));
    }
    if (builds_slowly(dev)) return;
    check("rows", answer_of(reduce(x.strided(0, {2, n}, {0, 1}), op, axes{1}, brief())));
    check("columns", answer_of(reduce(buffer(dev, doubled).reshape({n, 2}), op, axes{0}, brief())));
    check("segments", answer_of(reduce(x, op, segments{buffer<std::uint64_t>(dev, {0, 0, n})}, brief())));
    check("fuse", answer_of(reduce(x, op::fuse(op, op::count_nonzero), brief())));
  });
}

}  // namespace

TEST_CASE("an outlier that comes first does not spoil the mean of moments") {
  check_every_way(joined({1e9F}, floats(4095, 1)), op::moments, (1e9L + 4095) / 4096, 1);
  const floats values = joined({1e9F}, floats((1 << 22) - 1, 1));
  on_every_device([&](const device& dev) {
    CHECK(near(moments(buffer(dev, values), brief()).mean, (1e9L + 0x1p22L - 1) / 0x1p22L));
  });
}

TEST_CASE("integers are added and subtracted before they are rounded") {
  const integers close{1000000001, 1000000002, 1000000003};
  check_every_way(close, op::moments, 2, 2);
  check_every_way(close, op::sample_variance, 1);
  check_every_way(integers{1000000001, -1000000000}, op::mean, 0.5);
  check_every_way(integers{1000000001, -1000000000}, op::moments, 0.5, 1);
}

TEST_CASE("64-bit integers keep their digits, and their sum may pass 64 bits") {
  constexpr std::uint64_t top = ~std::uint64_t{0};
  constexpr std::int64_t bottom = std::numeric_limits<std::int64_t>::min();
  on_quick_devices([](const device& dev) {
    const buffer<std::uint64_t> high(dev, {top, top - 2, top - 4});
    CHECK(near(sample_stddev(high), 2));
    CHECK(near(mean(high), 0x1p64L));
    CHECK(mean(buffer<std::int64_t>(dev, {bottom, bottom, ~bottom, ~bottom})) == -0.5F);
  });
}

TEST_CASE("mean<double> and moments<double> give integers' statistics in double") {
  on_quick_devices([](const device& dev) {
    if (!dev.supports<double>()) return skip(dev.info().id + " has no double");
    const integers values{1000000001, 1000000002, 1000000003, 1000000004};
    const buffer x(dev, values);
    const moments_result<double> found = moments<double>(x);
    CHECK(found.mean == 1000000002.5);
    CHECK(found.squared_deviations == 5);
    CHECK(mean<double>(x) == 1000000002.5);
    CHECK(mean<double>(dev, values) == 1000000002.5);
    CHECK(mean<double>(x.reshape({2, 2}), axes{1}).read() == std::vector{1000000001.5, 1000000003.5});
    CHECK(mean<float>(buffer<double>(dev, {1e300, -1e300})) == 0);
    CHECK(mean<double>(buffer<float>(dev, {0x1p24F, 1})) == 0x1p23 + 0.5);
  });
}

TEST_CASE("a mean does not overflow on the way") {
  check_every_way(joined(floats(32, -2e38F), floats(32, 2e38F)), op::moments, 0, 1, 2e38L);
  check_every_way(floats(3, 3e38F), op::mean, 3e38F);
  check_every_way(floats(7, std::numeric_limits<float>::max()), op::mean, std::numeric_limits<float>::max());
  check_every_way(floats(7, std::numeric_limits<float>::min()), op::mean, std::numeric_limits<float>::min());
}

TEST_CASE("a product does not overflow on the way, or gather an error from each factor") {
  check_every_way(counting<float>(1000), op::product, 0);
  check_every_way(joined(floats(500, 0x1.8p100F), floats(500, 0x1.6p-101F)), op::product, std::pow(1.03125L, 500));
  check_every_way(floats(100000, 1.0001F), op::product, std::pow(static_cast<long double>(1.0001F), 100000));
}

TEST_CASE("a standard deviation is right where the variance is out of range") {
  check_every_way(repeated({9e19F, 1.1e20F}, 500), op::stddev, (static_cast<long double>(1.1e20F) - 9e19F) / 2);
  check_every_way(repeated({1e-25F, -1e-25F}, 500), op::stddev, 1e-25F);
  check_every_way(repeated({3e38F, -3e38F}, 500), op::stddev, 3e38F);
}

TEST_CASE("logsumexp keeps a small result, even from terms that are each subnormal") {
  check_every_way(floats{0, -20}, op::logsumexp, std::log1p(std::exp(-20.0L)));
  check_every_way(joined(floats(1000, -90), {0}), op::logsumexp, 1000 * std::exp(-90.0L));
}

TEST_CASE("ddof may be a fraction or negative, on the host and in a kernel") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3});
    const moments_result<float> found = moments(x);
    CHECK(near(found.variance(1.5), 2 / 1.5L));
    CHECK(near(found.stddev(2.5F), 2));
    CHECK(near(found.variance(3 - 0x1p-40), 0x1p41L));
    CHECK(found.variance(1) == 1);
    CHECK(found.variance(-1) == 0.5F);
    for (const double too_many : {3.0, 3.5, 1e30, double{infinity}, double{nan}})
      CHECK(std::isnan(found.variance(too_many)));
    CHECK(near(reduce(x, op::then(op::moments, [](auto m) { return m.variance(1.5); })), 2 / 1.5L));
  });
}

TEST_CASE("the four deviations divide as their names say, and are NaN with too few elements") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {2, 4, 4, 4, 5, 5, 7, 9});
    CHECK(near(variance(x), 4));
    CHECK(near(stddev(x), 2));
    CHECK(near(sample_variance(x), 32 / 7.0L));
    CHECK(near(sample_stddev(x), std::sqrt(32 / 7.0L)));
    CHECK(stddev(x.slice(0, 1)) == 0);
    CHECK(std::isnan(sample_stddev(x.slice(0, 1))));
    CHECK(std::isnan(variance(x.slice(0, 0))));
    CHECK(std::isnan(variance(buffer<float>(dev, {1, infinity}))));
  });
}

TEST_CASE("a covariance takes two types, and its correlation needs no range of its own") {
  on_quick_devices([](const device& dev) {
    const buffer<std::int32_t> when(dev, {2000000001, 2000000002, 2000000003, 2000000004});
    const buffer<float> level(dev, {8, 6, 2, 4});
    const covariance_result<float> found = covariance(when, level);
    CHECK(found.count == 4);
    CHECK(near(found.covariance(), -2));
    CHECK(near(found.covariance(1), -8 / 3.0L));
    CHECK(near(found.correlation(), -0.8L));
    CHECK(std::isnan(found.covariance(4)));
    const auto slope = op::then(op::covariance, [](auto c) { return c.covariance(0.5) * c.correlation(); });
    CHECK(near(reduce(zip(when, level), slope), 8 / 3.5L * 0.8L));

    const buffer<float> huge(dev, {0x8p120F, 0x6p120F, 0x2p120F, 0x4p120F});
    CHECK(near(covariance(huge, huge).correlation(), 1));
    const covariance_result<float> flat = covariance(level, buffer(dev, floats(4, 0.1F)));
    CHECK(flat.covariance() == 0);
    CHECK(std::isnan(flat.correlation()));
    const buffer<float> wild(dev, {1.1e38F, -2.3e38F, 3e37F, 7e36F, 1.9e38F, -1e30F, 2e38F});
    CHECK(covariance(wild, buffer(dev, floats(7, 3.1e38F))).covariance() == 0);
  });
}

TEST_CASE("complex numbers have a mean, a product and a count") {
  using complex = std::complex<float>;
  on_quick_devices([](const device& dev) {
    const buffer<complex> x(dev, {{1, 2}, {0, 3}, {-4, 0}, {0, 0}});
    CHECK(mean(x) == complex(-0.75F, 1.25F));
    CHECK(product(x.slice(0, 3)) == complex(24, -12));
    CHECK(count_nonzero(x) == 3);
    const buffer<complex> wild(dev, {{0, 0x1p100F}, {0, 0x1p100F}, {0x1p-99F, 0}, {0x1p-99F, 0x1p-99F}});
    CHECK(product(wild) == complex(-4, -4));
  });
}

}  // namespace wavefold::test::statistics_test
