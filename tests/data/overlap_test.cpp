// Overlap between views, against lists of the bytes that they hold.
#include "wavefold/data/overlap.hpp"

#include <set>

#include "support/checks.hpp"
#include "support/trial_data.hpp"

namespace wavefold::test::overlap_test {
namespace {

using detail::scalar;

constexpr std::uint64_t middle = 600;

detail::array random_view(const std::shared_ptr<detail::storage>& data, dice& random) {
  detail::array view{data, random.among({scalar::uint8, scalar::half, scalar::float32, scalar::float32}), {}};
  view.where.offset = (4 * middle + random.below(64)) / bytes_of(view.type);
  for (std::uint64_t axes = 1 + random.below(max_rank); axes != 0; --axes) {
    view.where.extents.push_back(1 + random.below(4));
    view.where.steps.push_back(static_cast<std::int64_t>(random.below(81)) - 40);
  }
  return view;
}

std::multiset<std::uint64_t> bytes_in(const detail::array& view) {
  std::multiset<std::uint64_t> bytes;
  for (const std::uint64_t place : places_of({view.where.offset, view.where.extents, view.where.steps})) {
    for (std::uint32_t i = 0; i < bytes_of(view.type); ++i) bytes.insert(place * bytes_of(view.type) + i);
  }
  return bytes;
}

TEST_CASE("views overlap exactly when they share a byte") {
  const auto data = std::make_shared<detail::storage>();
  std::array<int, 4> outcomes{};
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    CAPTURE(seed);
    dice random(seed, 0);
    const detail::array a = random_view(data, random), b = random_view(data, random);
    const std::multiset<std::uint64_t> in_a = bytes_in(a), in_b = bytes_in(b);
    const bool shares = std::ranges::any_of(in_a, [&](std::uint64_t byte) { return in_b.contains(byte); });
    const bool repeats = std::ranges::adjacent_find(in_a) != in_a.end();
    REQUIRE(detail::may_overlap(a, b) == shares);
    REQUIRE(detail::may_repeat(a.where) == repeats);
    ++outcomes.at(shares ? 1 : 0);
    ++outcomes.at(repeats ? 3 : 2);
  }
  CHECK(std::ranges::min(outcomes) > 200);
}

TEST_CASE("the halves of each head are told apart at any size, though rows are padded") {
  const auto data = std::make_shared<detail::storage>();
  const auto half_from = [&](std::uint64_t first) {
    return detail::array{data, scalar::float32, {first, {1 << 30, 32, 64}, {4104, 128, 1}}};
  };
  CHECK_FALSE(detail::may_overlap(half_from(0), half_from(64)));
  CHECK(detail::may_overlap(half_from(0), half_from(63)));
  CHECK(detail::may_overlap(half_from(0), half_from(73)));

  on_quick_devices([](const device& dev) {
    std::vector<int> wanted = counting<int>(std::size_t{3} * 4104);
    const buffer x(dev, wanted);
    const view<int> low = x.strided(0, {3, 32, 64}, {4104, 128, 1}), high = x.strided(64, {3, 32, 64}, {4104, 128, 1});
    assign(std::tuple{low, high}, zip(high, low));
    for (const std::uint64_t place : places_of({0, low.shape(), low.steps()}))
      std::swap(wanted[place], wanted[place + 64]);
    CHECK((x.read() == wanted));
  });
}

}  // namespace
}  // namespace wavefold::test::overlap_test
