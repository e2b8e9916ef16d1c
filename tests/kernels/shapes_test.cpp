// The layouts that get an order, a kernel or passes of their own, against plain loops.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::shapes_test {
namespace {

using totals = std::vector<std::int64_t>;
using indices = std::vector<std::uint64_t>;

template <class T = int>
std::vector<T> drawn(std::size_t count, std::uint64_t limit) {
  dice random(count, limit);
  std::vector<T> out(count);
  for (T& x : out) x = static_cast<T>(random.below(limit));
  return out;
}

TEST_CASE("a transposed view is walked in storage order, and a tie still goes to the lowest index") {
  on_every_device([](const device& dev) {
    for (const auto [rows, columns] : {std::array<std::size_t, 2>{132, 77}, {3, 1001}}) {
      const std::vector<int> values = drawn(rows * columns, 300);
      std::vector<int> turned;
      for (std::size_t i = 0; i < values.size(); ++i) turned.push_back(values[i % columns * rows + i / columns]);
      const auto found = argmax(buffer(dev, values).strided(0, {rows, columns}, {1, rows}));
      CHECK(found.index == static_cast<std::uint64_t>(std::ranges::max_element(turned) - turned.begin()));
    }
  });
}

TEST_CASE("operands whose orders differ are reduced whole and along either axis") {
  on_every_device([](const device& dev) {
    for (const auto [rows, columns] : {std::array<std::size_t, 2>{100, 132}, {33, 71}}) {
      const std::vector<int> a = drawn(rows * columns, 100), b = drawn(rows * columns, 101);
      const auto x = buffer(dev, a).reshape({rows, columns});
      const auto y = buffer(dev, b).strided(0, {rows, columns}, {1, rows});
      totals products, by_row(rows), by_column(columns);
      for (std::size_t i = 0; i < a.size(); ++i) {
        products.push_back(a[i] * b[i % columns * rows + i / columns]);
        by_row[i / columns] += products[i];
        by_column[i % columns] += products[i];
      }
      CHECK(dot(x, y) == std::accumulate(by_row.begin(), by_row.end(), std::int64_t{0}));
      if (builds_slowly(dev)) break;
      CHECK(dot(x, y, axes{1}).read() == by_row);
      CHECK(dot(x, y, axes{0}).read() == by_column);
      CHECK(argmax(map([](auto p, auto q) { return p * q; }, x, y)).index ==
            static_cast<std::uint64_t>(std::ranges::max_element(products) - products.begin()));
    }
  });
}

TEST_CASE("every point is compared with every centre") {
  on_quick_devices([](const device& dev) {
    constexpr std::size_t points = 301, centres = 7, width = 16;
    const std::vector<int> p = drawn(points * width, 50), c = drawn(centres * width, 50);
    totals wanted(points * centres);
    for (std::size_t i = 0; i < wanted.size() * width; ++i)
      wanted[i / width] += p[i / width / centres * width + i % width] * c[i % (centres * width)];
    CHECK(
        dot(buffer(dev, p).reshape({points, 1, width}), buffer(dev, c).reshape({1, centres, width}), axes{2}).read() ==
        wanted);
  });
}

TEST_CASE("interleaved bytes and odd inner rows are summed as wide columns, at any offset and length") {
  std::vector<std::uint8_t> bytes;
  for (const auto some = drawn<std::uint8_t>(1000003, 256); bytes.size() < 33600020;)  // Fewer are not widened.
    bytes.insert(bytes.end(), some.begin(), some.end());
  on_every_device([&](const device& dev) {
    const buffer x(dev, bytes);
    for (const auto [first, rows] : {std::array<std::size_t, 2>{0, 11200000}, {5, 11200003}}) {
      indices wanted(3);
      std::uint64_t* const channel = wanted.data();
      const std::uint8_t* const pixels = bytes.data() + first;
      for (std::size_t i = 0; i < 3 * rows; ++i) channel[i % 3] += pixels[i];
      CHECK(sum(x.slice(first, 3 * rows).reshape({rows, 3}), axes{0}).read() == wanted);
      if (builds_slowly(dev)) break;
    }
    for (const std::size_t side : {7U, 4U}) {
      const std::size_t area = side * side, count = 110000 / area;
      const auto planes = x.slice(0, count * 20 * area).reshape({count, 20, side, side});
      indices wanted(20);
      for (std::size_t i = 0; i < count * 20 * area; ++i) wanted[i / area % 20] += bytes[i];
      CHECK(sum(planes, axes{0, 2, 3}).read() == wanted);
      if (dev.info().id != "host" && !builds_slowly(dev))
        CHECK(plan(planes, op::sum, axes{0, 2, 3}).report().family == kernel_family::columns);
    }
  });
}

TEST_CASE("a few long rows or columns take one launch, and give the same with two") {
  constexpr std::size_t few = 6, length = 9001;
  const std::vector<int> values = drawn(few * length, 2000);
  on_every_device([&](const device& dev) {
    const bool can_fold = dev.info().id != "host" && detail::internals::of(dev)->capabilities().single_launch;
    for (const int axis : {0, 1}) {
      const auto x = buffer(dev, values).reshape(axis == 0 ? shape{length, few} : shape{few, length});
      indices wanted;
      for (std::size_t output = 0; output < few; ++output) {
        std::vector<int> line;
        for (std::size_t i = 0; i < length; ++i)
          line.push_back(values[axis == 0 ? i * few + output : output * length + i]);
        wanted.push_back(static_cast<std::uint64_t>(std::ranges::max_element(line) - line.begin()));
      }
      const auto check = [&](strategy way, bool single_launch) {
        options with = brief(way);
        with.settings->groups_per_unit = 16;
        with.settings->loads_in_flight = 8;
        with.settings->single_launch = single_launch;
        for (int run = 0; run < 2; ++run) CHECK(std::get<1>(argmax(x, axes{axis}, with)).read() == wanted);
        if (can_fold && way == strategy::shared_memory && !builds_slowly(dev))
          CHECK(plan(x, op::argmax, axes{axis}, with).report().launches == (single_launch ? 1 : 2));
      };
      for (const strategy way : general_strategies_of(dev)) {
        if (way == strategy::shared_memory || !builds_slowly(dev)) check(way, true);
      }
      if (!builds_slowly(dev)) check(strategy::shared_memory, false);
    }
  });
}

TEST_CASE("the moments of rows of halves are right wherever in a tile they end") {
  on_quick_devices([](const device& dev) {
    const std::vector<int> whole = drawn(3 * 2100, 64);
    const buffer x(dev, std::vector<half>(whole.begin(), whole.end()));
    for (const std::size_t length : {130U, 767U, 768U, 1040U, 2099U}) {
      const auto [counts, means, squares] = moments(x.slice(1, 3 * length).reshape({3, length}), axes{1});
      for (std::size_t row = 0; row < 3; ++row) {
        const auto line = std::span(whole).subspan(1 + row * length, length);
        const double total = std::accumulate(line.begin(), line.end(), 0.0), mean = total / static_cast<double>(length);
        CHECK(counts.read()[row] == length);
        CHECK(means.read()[row] == doctest::Approx(mean));
        CHECK(squares.read()[row] ==
              doctest::Approx(std::inner_product(line.begin(), line.end(), line.begin(), -total * mean)));
      }
    }
  });
}

TEST_CASE("exact sums along axes are exact whether a batch's terms lie close together or far apart") {
  on_quick_devices([](const device& dev) {
    // Each row cancels but for its last term, and each column is its first term.
    constexpr std::size_t rows = 41, columns = 257;
    std::vector<float> m(rows * columns);
    dice random(1, 0);
    for (std::size_t r = 1; r < rows; r += 2) {
      for (std::size_t c = 0; c + 1 < columns; c += 2) {
        const float x =
            std::ldexp(static_cast<float>(random.below(1 << 24)), static_cast<int>(random.below(6 * r)) - 149);
        m[r * columns + c] = m[(r + 1) * columns + c + 1] = x;
        m[r * columns + c + 1] = m[(r + 1) * columns + c] = -x;
      }
    }
    m[columns - 1] = 0x1.234p-100F;
    std::vector<float> by_row(rows), by_column(columns);
    by_row.front() = by_column.back() = m[columns - 1];
    const auto x = buffer(dev, m).reshape({rows, columns});
    CHECK(exact_sum(x, axes{1}).read() == by_row);
    CHECK(exact_sum(x, axes{0}).read() == by_column);
    CHECK(exact_sum(x, segments{buffer<std::uint32_t>(dev, {0, rows})}).read() == by_column);
    if (dev.supports<double>()) {
      const auto wide = buffer(dev, std::vector<double>(m.begin(), m.end())).reshape({rows, columns});
      CHECK(exact_sum(wide, axes{1}).read() == std::vector<double>(by_row.begin(), by_row.end()));
    }
    x.write({-infinity}, columns + 2);
    by_row[1] = by_column[2] = -infinity;
    CHECK(exact_sum(x, axes{1}).read() == by_row);
    CHECK(exact_sum(x, axes{0}).read() == by_column);
  });
}

std::pair<totals, indices> sums_and_peaks(const std::vector<int>& values, const std::vector<std::uint32_t>& bounds) {
  const auto at = [&](std::size_t i) {
    return values.begin() + std::min<std::ptrdiff_t>(bounds[i], std::ssize(values));
  };
  totals sums;
  indices places;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    const auto first = at(i), last = std::max(first, at(i + 1));
    sums.push_back(std::accumulate(first, last, 0));
    places.push_back(first == last ? no_index : static_cast<std::uint64_t>(std::max_element(first, last) - first));
  }
  return {sums, places};
}

TEST_CASE("longer segments among many short ones are right, whether scattered, side by side or overlapping") {
  const std::vector<std::uint32_t> draws = drawn<std::uint32_t>(60000, 1 << 20);
  std::vector<std::uint32_t> bounds{0};
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const bool is_longer = draws[i] % 16 == 0 || i / 1500 == 7;
    const std::uint32_t length = draws[i] / 16 % (is_longer ? 70 : 7);
    bounds.push_back(i % 1000 == 999 ? bounds.back() - length : bounds.back() + length);
  }
  const std::vector<int> values = drawn(bounds.back() - 5, 20);
  const std::pair<totals, indices> wanted = sums_and_peaks(values, bounds);
  on_every_device([&](const device& dev) {
    const buffer x(dev, values);
    const segments by{buffer(dev, bounds)};
    CHECK(sum(x, by, brief()).read() == wanted.first);
    if (builds_slowly(dev)) return;
    for (const strategy way : general_strategies_of(dev))
      CHECK(std::get<1>(argmax(x, by, brief(way))).read() == wanted.second);
  });
}

TEST_CASE("segments of an input in parts are right whether their bounds rise or not") {
  on_quick_devices([](const device& real) {
    const std::vector<int> values = drawn(20000, 1000);
    const buffer x(open(real.info().id, {.limits = {.binding_bytes = 4096}}), values);
    std::vector<std::uint32_t> bounds = drawn<std::uint32_t>(200, 21000);
    bounds.insert(bounds.end(), {1024, 1024, 2048, 20000});
    for (const bool rising : {false, true}) {
      if (rising) std::ranges::sort(bounds);
      const auto [sums, places] = sums_and_peaks(values, bounds);
      const segments by{buffer(x.device(), bounds)};
      CHECK(sum(x, by, brief()).read() == sums);
      CHECK(std::get<1>(argmax(x, by, brief())).read() == places);
    }
  });
}

}  // namespace
}  // namespace wavefold::test::shapes_test
