// Long lambdas and deep nests of maps: the work of tracing them is linear, and their size is bounded.
#include "support/checks.hpp"
#include "wavefold/ir/expression.hpp"

namespace wavefold::test::size_test {
namespace {

const detail::ir::expression& expression_of(const lazy<std::uint32_t>& in) { return *detail::internals::of(in).map; }

constexpr auto scramble = [](auto v) { return v * 3 + 1; };

TEST_CASE("a map traces only its own lambda, however deep it is nested") {
  constexpr std::size_t depth = 50000;  // Also too deep for anything to recurse.
  lazy<std::uint32_t> nest = iota<std::uint32_t>(device("host"), 1);
  std::uint32_t wanted = 0;
  std::size_t traced = 0;
  for (std::size_t level = 1; level <= depth && traced <= 5 * level; ++level) {
    nest = map(scramble, nest);
    wanted = scramble(wanted);
    traced += expression_of(nest).last_step().code.size();
  }
  CHECK(traced == 5 * depth);
  CHECK(expression_of(nest).whole()->code.size() == 3 + 2 * depth);
  CHECK(evaluate(nest).read() == std::vector{wanted});
}

TEST_CASE("nested maps take their operands in order, and can be used again after a later one") {
  const device host("host");
  const buffer<std::complex<float>> z(host, {{1, 2}, {3, 4}});
  const auto shifted = map([](auto i, auto by) { return i + by; }, iota<int>(host, 2), 10);
  const auto pair = map([](auto w, auto s) { return std::tuple{s * 100, w.imag()}; }, z, shifted);
  const auto all = map([](auto k, auto hundreds, auto imaginary, auto s,
                          auto w) { return cast<float>(hundreds - s * k) + imaginary / w.real(); },
                       2, zip(pair, shifted), z);
  CHECK(evaluate(all).read() == std::vector{982.0F, 1078 + 4.0F / 3});
  CHECK(evaluate(shifted).read() == std::vector{10, 11});
}

TEST_CASE("a nest of maps is refused as soon as it passes the bound on a function's size") {
  detail::ir::function step;
  step.code.resize(detail::ir::max_instructions / 4);
  const detail::ir::expression quarter(step);
  const std::vector<const detail::ir::expression*> four(4, &quarter);
  CHECK_NOTHROW(detail::ir::expression(step, std::span(four).first(3)));
  CHECK_REFUSED(too_large, "instructions", detail::ir::expression(step, four));
}

}  // namespace
}  // namespace wavefold::test::size_test
