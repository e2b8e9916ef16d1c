// A device remembers the expressions of its calls, and never takes one for another that differs in a single respect.
#include <numeric>
#include <optional>

#include "support/checks.hpp"

namespace wavefold::test::memo_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a lambda captures nothing.
int global_factor = 0;
std::optional<traced<int>> leaked;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

template <class Lazy>
const detail::ir::expression* expression_of(const Lazy& in) {
  return detail::internals::of(in).map.get();
}

/// The second round finds everything remembered.
void twice_on_quick_devices(const std::function<void(const device&)>& check) {
  on_quick_devices([&](const device& dev) {
    check(dev);
    check(dev);
  });
}

TEST_CASE("a repeated map, gather or row function has the expression of the first") {
  const device host("host");
  const buffer x(host, floats{1, 2}), y(host, floats{3, 4, 5});
  const auto nested = [](const buffer<float>& of) {
    const auto picked = gather(map([](auto v) { return erf(v); }, of), iota<int>(of.device(), 2));
    return value_or(softmax(picked, axes{0}), 0.0F);
  };
  const auto first = nested(x);
  CHECK(expression_of(nested(y)) == expression_of(first));
  CHECK(expression_of(map([](auto v) { return v + 1; }, x)) != expression_of(map([](auto v) { return v + 2; }, x)));
}

TEST_CASE("a lambda of few operations and many instructions is not remembered") {
  const buffer x(device("host"), std::vector{0.5});
  const auto tower = [](auto v) {
    for (int level = 0; level < 40; ++level) v = pow(v, v);
    return v;
  };
  const auto first = map(tower, x);
  CHECK(expression_of(map(tower, x)) != expression_of(first));
}

TEST_CASE("lambdas that differ in one constant, function, argument or type give their own results") {
  twice_on_quick_devices([](const device& dev) {
    const buffer x(dev, ints{7, -2}), y(dev, ints{1, 5});
    for (global_factor = 2; global_factor < 4; ++global_factor)
      CHECK(evaluate(map([](auto v) { return v * global_factor; }, x)).read() ==
            ints{7 * global_factor, -2 * global_factor});
    CHECK(evaluate(map([](auto a, auto b) { return a - b; }, x, y)).read() == ints{6, -7});
    CHECK(evaluate(map([](auto a, auto b) { return b - a; }, x, y)).read() == ints{-6, 7});
    // The constant 1, and the second parameter.
    CHECK(evaluate(map([](auto a, auto /*b*/) { return a - 1; }, x, y)).read() == ints{6, -3});
    const auto halved = [](auto v) { return cast<int>(v >> 1); };
    CHECK(evaluate(map(halved, x)).read() == ints{3, -1});
    CHECK(evaluate(map(halved, x.as<unsigned>())).read() == ints{3, 0x7fffffff});
    const buffer ties(dev, floats{0.5F, 2.5F});
    CHECK(evaluate(map([](auto v) { return round(v); }, ties)).read() == floats{1, 3});
    CHECK(evaluate(map([](auto v) { return rint(v); }, ties)).read() == floats{0, 2});
  });
}

TEST_CASE("row functions that differ in one operator or one reduced value give their own results") {
  twice_on_quick_devices([](const device& dev) {
    const buffer x(dev, ints{7, -2}), y(dev, ints{1, 5});
    const auto along = [&](const auto& lambda) { return evaluate(map_along(lambda, axes{0}, x, y)).read(); };
    CHECK(along([](auto a, auto b) { return b - across(a, op::max); }) == ints{-6, -2});
    CHECK(along([](auto a, auto b) { return b - across(a, op::min); }) == ints{3, 7});
    CHECK(along([](auto /*a*/, auto b) { return b - across(b, op::min); }) == ints{0, 4});
  });
}

TEST_CASE("gathers and searches that differ in one type, step or side give their own results") {
  twice_on_quick_devices([](const device& dev) {
    std::vector<int> counting(300);
    std::iota(counting.begin(), counting.end(), 0);
    const buffer table(dev, counting);
    const buffer<std::int8_t> bytes(dev, {-1, 2});
    CHECK(evaluate(gather(table, bytes)).read() == ints{0, 2});
    CHECK(evaluate(gather(table, bytes.as<std::uint8_t>())).read() == ints{255, 2});
    const auto difference =
        map([](auto a, auto b) { return a - b; }, table.strided(0, {100}, {3}), table.slice(0, 100));
    CHECK(evaluate(gather(difference, bytes)).read() == ints{0, 4});
    const buffer queries(dev, ints{5});
    CHECK(search_sorted(table, queries, side::left).read()[0] == 5);
    CHECK(search_sorted(table, queries, side::right).read()[0] == 6);
  });
}

TEST_CASE("a traced number of another lambda is refused") {
  const buffer x(device("host"), ints{1});
  const auto outer = [](auto v) {
    leaked = v;
    map([](auto w) { return w + *leaked; }, buffer(device("host"), ints{2}));
    return v;
  };
  CHECK_REFUSED(invalid_argument, "another call", map(outer, x));
}

}  // namespace
}  // namespace wavefold::test::memo_test
