// Results with more fields than a kernel can bind. Each fold after the first combines only the state that it needs.
#include "support/checks.hpp"
#include "wavefold/ops/needed_state.hpp"

namespace wavefold::test::wide_result_test {
namespace {

/// A sum, then the greatest value with the field that rides along with it.
using record = std::tuple<std::int32_t, std::int32_t, std::int64_t>;
constexpr auto sum_and_best = [](auto a, auto b) {
  const auto later = std::get<1>(b) > std::get<1>(a);
  return std::tuple{std::get<0>(a) + std::get<0>(b), select(later, std::get<1>(b), std::get<1>(a)),
                    select(later, std::get<2>(b), std::get<2>(a))};
};

TEST_CASE("a field needs the words of the state that can reach it, and no others") {
  const detail::reducer_ptr op = op::custom(record{}, sum_and_best).bind<std::int32_t, std::int32_t, std::int64_t>().op;
  CHECK(detail::words_needed_for(*op, 0, 1) == std::vector<char>{1, 0, 0, 0});
  CHECK(detail::words_needed_for(*op, 1, 1) == std::vector<char>{0, 1, 0, 0});
  CHECK(detail::words_needed_for(*op, 2, 1) == std::vector<char>{0, 1, 1, 1});
}

TEST_CASE("a result that takes several folds is right in every field") {
  on_every_device([](const device& known) {
    const device dev(known.info().id, {.tune = tune_mode::off, .limits = {.buffers = 4}});
    const auto spread = [](auto i) { return std::tuple{i, i + 1, 2 * i}; };
    const auto found = reduce(map(spread, iota<std::int32_t>(dev, 3000)), op::gram, {strategy::shared_memory});
    constexpr std::int64_t n = 3000, firsts = n * (n - 1) / 2, squares = (n - 1) * n * (2 * n - 1) / 6;
    constexpr std::array<std::int64_t, 3> slope{1, 1, 2}, start{0, 1, 0};
    for (std::size_t i = 0; i < 3; ++i) {
      for (std::size_t j = 0; j < 3; ++j) {
        CHECK(found[i][j] == slope[i] * slope[j] * squares + (slope[i] * start[j] + start[i] * slope[j]) * firsts +
                                 start[i] * start[j] * n);
      }
    }
  });
}

}  // namespace
}  // namespace wavefold::test::wide_result_test
