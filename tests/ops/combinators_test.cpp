// Operators that are made with a lambda: what `mapped` composes with, and which identities `custom` accepts.
#include <cmath>

#include "support/checks.hpp"

namespace wavefold::test::combinators_test {

TEST_CASE("mapped lifts each element for its own operator only") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {3, -7, 4, 1, -2});
    const auto square = [](auto v) { return v * v; };
    const auto is_negative = [](auto v) { return v < 0; };
    const auto all = op::fuse(op::sum, op::mapped(square, op::argmax), op::mapped(is_negative, op::sum));
    CHECK(reduce(x, all, brief()) == std::tuple{-1.0F, arg_result<float>{49, 1}, std::uint64_t{2}});
  });
}

TEST_CASE("mapped changes the number of components, nests, and leaves the identity alone") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 4}), y(dev, {4, 4, 1, 0});
    const auto gap = [](auto a, auto b) { return a - b; };
    const auto next = [](auto v) { return v + 1; };
    const auto with_next = [](auto v) { return std::tuple{v, v + 1}; };
    CHECK(reduce(zip(x, y), op::mapped(gap, op::mapped(next, op::max))) == 5);
    CHECK(reduce(x, op::mapped(with_next, op::dot)) == 40);
    CHECK(reduce(x, op::mapped(with_next, op::min)) == std::tuple{1, 2});
    CHECK(reduce(x, op::mapped(next, op::exact_sum)) == 14);
    CHECK(reduce(x, op::mapped(next, op::sum), segments{buffer<int>(dev, {0, 0, 3})}).read() ==
          std::vector{0.0F, 9.0F});
    const buffer<std::complex<float>> z(dev, {{1, 2}, {3, 5}});
    CHECK(reduce(z, op::mapped([](auto v) { return v.imag(); }, op::mean)) == 3.5F);
  });
}

TEST_CASE("skip_nan looks at the elements outside mapped, and at the lambda's results inside it") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {16, -1, nan, 4});
    const auto root = [](auto v) { return sqrt(v); };
    CHECK(std::isnan(reduce(x, op::skip_nan(op::mapped(root, op::sum)))));
    CHECK(reduce(x, op::mapped(root, op::skip_nan(op::sum))) == doctest::Approx(6));
  });
}

TEST_CASE("two mapped operators that differ only in their lambdas share no kernel") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {1, 2, 3});
    CHECK(reduce(x, op::mapped([](auto v) { return v * 2; }, op::sum)) == 12);
    CHECK(reduce(x, op::mapped([](auto v) { return v * 3; }, op::sum)) == 18);
  });
}

TEST_CASE("an identity that does not combine with itself to give itself is refused with that example") {
  const auto add = [](auto a, auto b) { return a + b; };
  const auto online_softmax = [](auto a, auto b) {
    const auto top = maximum(a[0], b[0]);
    return std::array{top, a[1] * exp(a[0] - top) + b[1] * exp(b[0] - top)};
  };
  on_every_device([&](const device& dev) {
    const buffer<int> x(dev, {1, 2, 3});
    CHECK_REFUSED(invalid_argument, "combine(10, 10) is 20", reduce(x, op::custom(10, add)));
    CHECK_REFUSED(invalid_argument, "combine(-1, -1) is -2", plan(x, op::fuse(op::sum, op::custom(-1, add))));
    CHECK_REFUSED(invalid_argument, "combine(0.1, 0.1) is 0.2", reduce(x, op::custom(0.1F, add), axes{0}));

    const auto logits = zip(buffer<float>(dev, {1, 1}), buffer<float>(dev, {1, 1}));
    CHECK_REFUSED(invalid_argument, "combine({-inf, 0}, {-inf, 0}) is {-inf, NaN}",
                  reduce(logits, op::custom(std::array{-infinity, 0.0F}, online_softmax)));
    if (builds_slowly(dev)) return;
    const std::array finite{std::numeric_limits<float>::lowest(), 0.0F};
    CHECK(reduce(logits, op::custom(finite, online_softmax), brief()) == std::array{1.0F, 2.0F});
  });
}

TEST_CASE("an identity need be one only on the user's own data") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 5, 2});
    CHECK(reduce(x, op::custom(0.0F, [](auto a, auto b) { return maximum(a, b); })) == 5);
    CHECK(reduce(x, op::custom(-0.0F, [](auto a, auto b) { return abs(a) + abs(b); })) == 8);
    const auto largest_number = [](auto a, auto b) { return select(isnan(a), b, select(isnan(b), a, maximum(a, b))); };
    CHECK(reduce(x, op::custom(nan, largest_number)) == 5);
  });
}

}  // namespace wavefold::test::combinators_test
