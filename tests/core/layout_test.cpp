// Shapes and layouts against listing every element's place.
#include "wavefold/core/layout.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <random>
#include <utility>
#include <vector>

namespace wavefold::detail::layout_test {
namespace {

std::vector<i64> places_of(const layout& l) {
  std::vector<i64> places{static_cast<i64>(l.offset)};
  for (std::size_t axis = 0; axis < l.extents.rank(); ++axis) {
    for (const i64 outer : std::exchange(places, {})) {
      for (u64 i = 0; i < l.extents[axis]; ++i) places.push_back(outer + static_cast<i64>(i) * l.steps[axis]);
    }
  }
  return places;
}

TEST_CASE("a layout's places, reach, bounds and even step match its elements") {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 1000; ++trial) {
    layout l{random() % 20, {}, {}};
    for (u64 rank = random() % 5; rank > 0; --rank) {
      l.extents.push_back(1 + random() % 3);
      l.steps.push_back(static_cast<i64>(random() % 9) - 4);
    }
    const std::vector<i64> places = places_of(l);
    const auto [first, last] = std::ranges::minmax(places);
    REQUIRE(l.size() == places.size());
    REQUIRE(l.lies_within(static_cast<u64>(last) + 1) == (first >= 0));
    REQUIRE_FALSE(l.lies_within(static_cast<u64>(last)));
    if (first < 0) continue;
    REQUIRE(l.span().first == first);
    REQUIRE(l.span().last == last);

    std::optional<i64> step = places.size() > 1 ? places[1] - places[0] : 1;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (l.place_of(i) != static_cast<u64>(places[i])) FAIL("element ", i, " in trial ", trial);
      if (i > 0 && step != places[i] - places[i - 1]) step.reset();
    }
    REQUIRE(l.even_step() == step);
  }
}

TEST_CASE("steps that wrap round do not pass for lying within a buffer") {
  CHECK_FALSE(layout{0, {5}, {i64{1} << 62}}.lies_within(100));
  CHECK_FALSE(layout{1, {3}, {std::numeric_limits<i64>::min()}}.lies_within(100));
  CHECK_FALSE(layout{~u64{0}, {2}, {1}}.lies_within(100));
  CHECK(layout{100, {0, 7}, {1, 1000}}.lies_within(100));
  CHECK_FALSE(layout{101, {0}, {1}}.lies_within(100));
}

TEST_CASE("a shape refuses a negative extent, a ninth axis and a size that overflows") {
  CHECK_THROWS_WITH_AS(shape(2, -1), doctest::Contains("negative"), error);
  CHECK_THROWS_WITH_AS(shape(1, 1, 1, 1, 1, 1, 1, 1, 1), doctest::Contains("at most 8"), error);
  CHECK_THROWS_WITH_AS(size_of({u64{1} << 32, u64{1} << 32}), doctest::Contains("too many"), error);
}

TEST_CASE("shapes broadcast from their last axes") {
  CHECK(broadcast({4, 1, 3}, {5, 1}) == shape{4, 5, 3});
  CHECK(broadcast({1}, {2, 0}) == shape{2, 0});
  CHECK_THROWS_WITH_AS(broadcast({2, 3}, {2}), doctest::Contains("{2, 3} and {2}"), error);
  CHECK(places_of(stretch(layout::dense({2, 1}), {2, 2, 2})) == std::vector<i64>{0, 0, 1, 1, 0, 0, 1, 1});
}

}  // namespace
}  // namespace wavefold::detail::layout_test
