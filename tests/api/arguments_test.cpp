// Arrays among the arguments of `map`, and the arguments that follow the inputs of `gram`.
#include "support/checks.hpp"

namespace wavefold::test::arguments_test {
namespace {

using floats = std::vector<float>;

TEST_CASE("an array is one parameter, and one plan takes any numbers in it") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {0, 1, 2, -3});
    const auto polynomial = [](auto v, auto c, auto shift) { return c[0] + v * (c[1] + v * c[2]) + shift; };
    const plan planned(map(polynomial, x, std::array<float, 3>{}, 0), brief());
    for (const auto& c : {std::array{1.0F, 2.0F, 3.0F}, std::array{-5.0F, -5.0F, 0.5F}}) {
      floats wanted;
      for (const float v : x.read()) wanted.push_back(c[0] + c[1] * v + c[2] * v * v + 7);
      CHECK(planned.run(map(polynomial, x, c, 7)).read() == wanted);
    }
  });
}

TEST_CASE("an array may nest, be taken member by member, hold 31 numbers, and go to map_along") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 6});
    const std::array<std::array<std::int8_t, 2>, 2> matrix{{{1, -2}, {3, 4}}};
    CHECK(sum(map([](auto m, auto v) { return m[0][1] * v + m[1][0]; }, matrix, x), brief()) == -12);
    CHECK(sum(map([](auto v, auto a, auto b) { return a * v + b; }, x, std::array{2, 1}), brief()) == 28);

    std::array<std::uint64_t, 31> many{};
    for (std::size_t i = 0; i < many.size(); ++i) many[i] = std::uint64_t{1} << (2 * i);
    const auto total = [](auto i, const auto& all) {
      for (const auto& each : all) i += each;
      return i;
    };
    CHECK(max(map(total, iota<std::uint64_t>(dev, 3), many), brief()) == 0x1555555555555557);

    const auto rescaled = [](auto v, auto k) { return k[0] * v + k[1] * across(v, op::sum); };
    CHECK(evaluate(map_along(rescaled, axes{1}, x.reshape({2, 2}), std::array{1.0F, 10.0F})).read() ==
          floats{31, 32, 93, 96});
  });
}

TEST_CASE("gram takes a grouping and options after its inputs") {
  on_quick_devices([](const device& dev) {
    using totals = std::vector<std::int64_t>;
    const auto x = buffer<int>(dev, {1, 2, 3, 4, 5, 6}).reshape({2, 3});
    const buffer<int> y(dev, {1, 0, -2});
    const auto [xx, xy, yx, yy] = gram(x, y, axes{1});
    CHECK(std::array{xx.read(), xy.read(), yx.read(), yy.read()} ==
          std::array<totals, 4>{{{14, 77}, {-5, -8}, {-5, -8}, {5, 5}}});
    CHECK(gram(x, axes{0}, brief()).read() == totals{17, 29, 45});
    CHECK(gram(x, y, brief())[1][0] == -13);
    CHECK_REFUSED(invalid_argument, "out of range", gram(x, y, axes{2}));
  });
}

}  // namespace
}  // namespace wavefold::test::arguments_test
