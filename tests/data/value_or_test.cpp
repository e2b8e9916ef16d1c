// Which elements count: `value_or`, `count` and `segment_of`, against plain loops.
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::value_or_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;
using counts = std::vector<std::uint64_t>;

TEST_CASE("value_or replaces what does not count, and one plan takes any number") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {nan, 2, 3});
    const auto some = gather(x, buffer<int>(dev, {-1, 1, 3, 2}));
    const plan planned(value_or(some, 0), brief());
    CHECK(planned.run(value_or(some, 7)).read() == floats{7, 2, 7, 3});
    CHECK(planned.run(value_or(some, -0.5)).read() == floats{-0.5F, 2, -0.5F, 3});
    if (builds_slowly(dev)) return;
    CHECK(mean(value_or(some, 1), brief()) == 1.75F);
    CHECK(argmax(value_or(some, 9), brief()).index == 0);
    CHECK(count(value_or(x, 1), brief()) == 3);
  });
}

TEST_CASE("value_or takes a number for each component, in its type") {
  on_quick_devices([](const device& dev) {
    using pair = std::complex<float>;
    const auto some =
        where(zip(buffer<half>(dev, {1.0F, 2.0F}), buffer<pair>(dev, {{1, 2}, {3, 4}}), iota<std::int8_t>(dev, 2)),
              buffer<int>(dev, {0, 1}));
    const auto totals = [](const auto& in) { return sum(in, brief()); };
    CHECK(totals(value_or(some, 5)) == std::tuple{7.0F, pair(8, 4), 6});
    CHECK(totals(value_or(some, 0.5, pair(0, 1), -1e9)) == std::tuple{2.5F, pair(3, 5), -127});
    CHECK(totals(value_or(some, std::tuple{1, 2, 3})) == std::tuple{3.0F, pair(5, 4), 4});
  });
}

TEST_CASE("nothing stops at the limit of first_n once the elements past it count") {
  on_every_device([](const device& dev) {
    constexpr std::int64_t rows = 30001;
    const buffer x(dev, floats(4 * rows, 1));
    const buffer<int> ten(dev, ints{10}), twenty(dev, ints{20});
    const auto filled = value_or(first_n(x, ten), 2);
    CHECK(sum(filled, brief()) == 8 * rows - 10);
    if (builds_slowly(dev)) return;
    CHECK(exact_sum(filled) == 8 * rows - 10);
    CHECK(compact(filled).size() == 4 * rows);
    CHECK(histogram(filled, bins{2, 1, 3}).read() == counts{10, 4 * rows - 10});
    const auto matrix = value_or(first_n(x.reshape({rows, 4}), ten), 2);
    CHECK(sum(matrix, axes{0}, brief()).read() == floats(4, 2 * rows - 10));
    CHECK(sum(first_n(filled, twenty), brief()) == 30);
    CHECK(dot(filled, first_n(x, ten), brief()) == 10);
    CHECK(dot(filled, filled, brief()) == 16 * rows - 30);
    const auto zeroed =
        detail::make_lazy(detail::type_list<float>{}, detail::zero_filled(detail::describe(first_n(x, ten))));
    CHECK(count(zeroed, brief()) == 4 * rows);
  });
}

TEST_CASE("evaluating a softmax of the first rows is still one launch") {
  on_quick_devices([](const device& dev) {
    if (dev.info().id == "host") return;
    const auto p = softmax(first_n(buffer<float>(dev, 12).reshape({3, 4}), buffer<int>(dev, ints{1})), axes{1});
    CHECK(evaluate(p).slice_axis(1, 0, 1).read() == floats{0.25F, 0, 0});
    CHECK(plan(p).report().launches == 1);
  });
}

TEST_CASE("count gives the elements that count, in every grouping") {
  std::mt19937 random(4);
  ints mask(6000), labels(6000);
  counts by_column(3), by_key(5), running;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    mask[i] = random() % 3 == 0 ? 1 : 0;
    labels[i] = static_cast<int>(random() % 5);
    by_column[i % 3] += mask[i] != 0;
    by_key[static_cast<std::size_t>(labels[i])] += mask[i] != 0;
    running.push_back((i == 0 ? 0 : running.back()) + (mask[i] != 0));
  }
  on_every_device([&](const device& dev) {
    const auto some = where(buffer<float>(dev, mask.size()), buffer(dev, mask));
    CHECK(count(some, brief()) == running.back());
    if (builds_slowly(dev)) return;
    CHECK(count(zip(some, some), brief()) == running.back());
    CHECK(count(some.reshape({2000, 3}), axes{0}, brief()).read() == by_column);
    CHECK(count(some, keys{buffer(dev, labels), 5}).read() == by_key);
    CHECK(count(some, segments{buffer<int>(dev, {0, 0, 100})}, brief()).read() == counts{0, running[99]});
    CHECK(inclusive_scan(some, op::count, brief()).read() == running);
    CHECK(count(some.slice(0, 0), brief()) == 0);
    CHECK(reduce(buffer<float>(dev, {nan, 0, 1}), op::fuse(op::count, op::skip_nan(op::count)), brief()) ==
          std::tuple{3U, 2U});
  });
}

TEST_CASE("segment_of is right on many entries, among long segments and crowds of empty ones") {
  std::mt19937 random(3);
  std::vector<int> offsets{5};
  counts wanted(5, 0);
  for (std::uint64_t segment = 1; wanted.size() < 40000; ++segment) {
    const std::size_t length = segment % 900 > 600 ? 0 : segment % 500 == 0 ? 3000 : random() % 9;
    wanted.resize(wanted.size() + length, segment);
    offsets.push_back(static_cast<int>(wanted.size()));
  }
  wanted.resize(wanted.size() + 37, 0);
  on_quick_devices([&](const device& dev) {
    const auto from_one = map([](auto i) { return i + 1; }, segment_of(buffer(dev, offsets), wanted.size()));
    CHECK(evaluate(from_one).read() == wanted);
  });
}

TEST_CASE_TEMPLATE("segment_of gives each entry's segment, and leaves out those in none", I, int, std::uint64_t) {
  constexpr std::uint64_t none = 999999;
  std::mt19937 random(5);
  std::vector<I> bounds{3};
  while (bounds.size() < 300) bounds.push_back(bounds.back() + static_cast<I>(random() % 3 * (random() % 20)));
  const auto end = static_cast<std::size_t>(bounds.back());
  counts wanted(end + 7, none);
  for (std::size_t s = 0; s + 1 < bounds.size(); ++s) {
    for (I i = bounds[s]; i < bounds[s + 1]; ++i) wanted[static_cast<std::size_t>(i)] = s;
  }
  on_every_device([&](const device& dev) {
    const buffer offsets(dev, bounds);
    const lazy<std::uint64_t> which = segment_of(offsets, wanted.size());
    CHECK(evaluate(value_or(which, none)).read() == wanted);
    if (builds_slowly(dev)) return;
    CHECK(count(which, brief()) == end - 3);
    CHECK(evaluate(value_or(segment_of(offsets, 50), none)).read() == counts(wanted.begin(), wanted.begin() + 50));
    CHECK(count(segment_of(offsets, 0), brief()) == 0);
    CHECK(count(segment_of(offsets.slice(0, 1), 9), brief()) == 0);
    CHECK(evaluate(gather(buffer<int>(dev, {7, 8, 9}), segment_of(buffer<I>(dev, {0, 2, 2, 3}), 4))).read() ==
          ints{7, 7, 9, 0});
  });
}

TEST_CASE("segment_of takes negative and falling offsets, and refuses bad shapes") {
  on_quick_devices([](const device& dev) {
    CHECK(evaluate(value_or(segment_of(buffer<int>(dev, {-5, -1, 1, 2}), 3), 9)).read() == counts{1, 2, 9});
    const buffer<int> falling(dev, {90, -7, 2000000000, 3, 0, 50});
    CHECK(max(segment_of(falling, 100), brief()) < 5);
    CHECK_REFUSED(shape_mismatch, "k + 1", segment_of(falling.slice(0, 0), 4));
    CHECK_REFUSED(shape_mismatch, "k + 1", segment_of(falling.reshape({2, 3}), 4));
    CHECK_REFUSED(invalid_argument, "below 0", segment_of(falling, -1));
    CHECK_REFUSED(invalid_argument, "no buffer", segment_of(view<int>(), 1));
  });
}

}  // namespace
}  // namespace wavefold::test::value_or_test
