// The variance and the standard deviation of a `moments_result`, where its sum of squares is out of range.
#include <cmath>

#include "support/checks.hpp"

namespace wavefold::test::moments_range_test {
namespace {

doctest::Approx close_to(double wanted) { return doctest::Approx(wanted).epsilon(1e-5).scale(0); }

template <class T>
buffer<T> plus_and_minus(const device& dev, T size, std::size_t count) {
  std::vector<T> values(count, size);
  for (std::size_t i = 0; i < count; i += 2) values[i] = -size;
  return {dev, values};
}

TEST_CASE("the deviation of moments is right at any scale") {
  on_every_device([](const device& dev) {
    for (const float size : {1e-37F, 1e-25F, 3e-20F, 1.0F, 1e18F, 1e20F, 3e38F}) {
      CAPTURE(size);
      const moments_result<float> found = moments(plus_and_minus(dev, size, 1000));
      CHECK(found.stddev() == close_to(size));
      CHECK(found.stddev(1) == close_to(size * std::sqrt(1000.0 / 999)));
      CHECK(std::isnan(found.stddev(1000U)));
      if (size == 1e18F) CHECK(found.variance() == close_to(1e36));
    }
  });
}

TEST_CASE("it is right for every type, and wherever the struct is given") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x = plus_and_minus(dev, 1e-25F, 8);
    const auto deviation = op::then(op::moments, [](auto m) { return m.stddev(); });
    CHECK(reduce(x.reshape({2, 4}), deviation, axes{1}).read()[1] == close_to(1e-25));
    CHECK(std::get<1>(reduce(x, op::fuse(op::max, op::moments, op::min))).stddev() == close_to(1e-25));
    CHECK(finish(merge(reduce_partial(x, op::moments), reduce_partial(x, op::moments))).stddev() == close_to(1e-25));
    CHECK(moments(plus_and_minus(dev, std::int64_t{1} << 62, 64)).stddev() == close_to(0x1p62));
    if (!dev.supports<double>()) return;
    CHECK(moments(plus_and_minus(dev, 1e-200, 8)).stddev() == close_to(1e-200));
    CHECK(moments<float>(plus_and_minus(dev, 1e30, 8)).stddev() == close_to(1e30));
  });
}

TEST_CASE("bindings, braces and buffers have the three fields") {
  moments_result<float> made{.count = 4, .mean = 1, .squared_deviations = 16};
  auto& [count, mean, squares] = made;
  squares = 36;
  CHECK((count == 4 && mean == 1 && made.stddev() == 3));

  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 5, 1, 5}), reals(dev, 3);
    const buffer<std::uint64_t> counts(dev, 1);
    const plan whole(x, op::fuse(op::moments, op::max));
    whole.enqueue(x, std::tuple{counts, reals.slice(0, 1), reals.slice(1, 1), reals.slice(2, 1)});
    CHECK(reals.read() == std::vector<float>{3, 16, 5});
    const auto [n, centre, sum] = std::get<0>(whole.run(x));
    CHECK((n == 4 && centre == 3 && sum == 16));
    const auto [sizes, means, sums] = moments(x.reshape({2, 2}), axes{1});
    CHECK(sums.read() == std::vector<float>{8, 8});
  });
}

}  // namespace
}  // namespace wavefold::test::moments_range_test
