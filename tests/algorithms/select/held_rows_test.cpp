// Rows that a selection keeps on the chip, in a lane's registers or a team's bit planes, beside a stable sort.
#include <cmath>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::held_rows_test {
namespace {

using std::uint64_t;

/// Row 0 is constant and row 1 has three values. Floats have both signs, and some rows an infinity or a NaN.
template <class T>
std::vector<std::vector<T>> hostile_rows(uint64_t rows, uint64_t length) {
  std::mt19937_64 random(length);
  std::vector out(rows, std::vector<T>(length));
  for (uint64_t row = 0; row < rows; ++row) {
    const uint64_t kinds = row == 0 ? 1 : row == 1 ? 3 : 4000;
    for (T& each : out[row]) each = static_cast<T>(static_cast<int>(random() % kinds) - 1000);
    if constexpr (std::floating_point<T>) {
      if (row % 5 > 2) out[row][random() % length] = row % 5 == 3 ? nan : -infinity;
    }
  }
  return out;
}

/// The positions of the elements that are not `skipped`, the greatest or a NaN first.
template <class T>
std::vector<uint64_t> falling_order(const std::vector<T>& row, T skipped) {
  std::vector<uint64_t> order = counting<uint64_t>(row.size());
  std::erase_if(order, [&](uint64_t i) { return row[i] == skipped; });
  std::ranges::stable_sort(
      order, [&](uint64_t a, uint64_t b) { return !std::isnan(row[b]) && (std::isnan(row[a]) || row[a] > row[b]); });
  return order;
}

/// NaN is written as 0.25, which no median of whole numbers is.
template <class T>
double median_of(const std::vector<T>& row, const std::vector<uint64_t>& order) {
  if (order.empty() || std::isnan(row[order[0]])) return 0.25;
  return (static_cast<double>(row[order[order.size() / 2]]) + static_cast<double>(row[order[(order.size() - 1) / 2]])) /
         2;
}

/// The rows begin one element into their buffer. Integers are masked, which leaves row 0 empty.
template <class T>
void check_rows(const device& dev, uint64_t length, int axis, const options& how) {
  INFO(length, " elements of ", sizeof(T), " bytes along axis ", axis);
  constexpr uint64_t count = 67, k = 5;
  const auto skipped = static_cast<T>(std::integral<T> ? -1000 : 5000);
  const auto place = [&](uint64_t row, uint64_t i, uint64_t each) {
    return axis == 1 ? row * each + i : i * count + row;
  };
  std::vector<T> elements(count * length + 1);
  std::vector<double> medians;
  std::vector<uint64_t> best(count * k, no_index);
  for (uint64_t row = 0; const std::vector<T>& given : hostile_rows<T>(count, length)) {
    const std::vector<uint64_t> order = falling_order(given, skipped);
    for (uint64_t i = 0; i < length; ++i) elements[1 + place(row, i, length)] = given[i];
    for (uint64_t i = 0; i < std::min<uint64_t>(order.size(), k); ++i) best[place(row, i, k)] = order[i];
    medians.push_back(median_of(given, order));
    ++row;
  }
  view<T> x =
      buffer(dev, elements).slice(1, count * length).reshape(axis == 1 ? shape{count, length} : shape{length, count});
  const auto in = [&] {
    if constexpr (std::integral<T>) {
      return where(x, map([](auto v, auto s) { return v != s; }, x, skipped));
    } else {
      return x;
    }
  }();
  std::vector<double> got;
  const std::size_t launches = profile(dev, [&] {
                                 for (const double each : median(in, axes{axis}, how).read())
                                   got.push_back(std::isnan(each) ? 0.25 : each);
                               }).size();
  CHECK(got == medians);
  CHECK(launches == 1);
  CHECK(std::get<1>(top_k(in, k, axes{axis}, how)).read() == best);
}

options in_teams(strategy choice) { return {.settings = settings{choice, 64, 16, 1, 2, traversal::striped, false}}; }

TEST_CASE("rows and columns of up to 32 are ranked in one launch") {
  on_quick_devices([](const device& dev) {
    for (const uint64_t length : {2U, 3U, 9U, 32U}) {
      for (const int axis : {0, 1}) check_rows<int>(dev, length, axis, {});
    }
  });
}

TEST_CASE("columns that pass a binding are cut between their planes, and stay in registers") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 1 << 16}});
    constexpr uint64_t planes = 6, length = 3, columns = 4000;
    const view<float> x = buffer(dev, counting<float>(planes * length * columns)).reshape({planes, length, columns});
    std::vector<float> got, wanted;
    const std::size_t launches = profile(dev, [&] { got = median(x, axes{1}).read(); }).size();
    for (uint64_t i = 0; i < planes * columns; ++i) {
      const uint64_t plane = i / columns;
      wanted.push_back(static_cast<float>((plane * length + 1) * columns + i % columns));
    }
    CHECK(got == wanted);
    CHECK(launches <= planes);
  });
}

TEST_CASE("longer rows and columns are ranked in one launch by teams") {
  on_quick_devices([](const device& dev) {
    const options how = in_teams(dev.supports(strategy::hybrid) ? strategy::hybrid : strategy::shared_memory);
    check_rows<float>(dev, 33, 1, how);
    check_rows<float>(dev, 1000, 1, how);
    check_rows<int>(dev, 250, 0, how);
    check_rows<std::int16_t>(dev, 96, 1, how);
    if (dev.supports<double>()) check_rows<double>(dev, 64, 0, how);
  });
}

TEST_CASE("every strategy ranks the rows of teams") {
  on_every_device([](const device& dev) {
    for (const strategy choice : strategies_of(dev)) {
      if (builds_slowly(dev) && choice != strategies_of(dev).back()) continue;
      check_rows<float>(dev, 100, 1, in_teams(choice));
    }
  });
}

TEST_CASE("the median of two doubles is rounded once, and neither overflows nor underflows") {
  on_quick_devices([](const device& dev) {
    if (!dev.supports<double>()) return skip(dev.info().id + " has no double");
    const buffer<double> pairs(dev, {1, 0x1.0000000000003p0, 0x1.8p1023, 0x1.cp1023, 0x1p-1074, 0x5p-1074, -3, 3,
                                     -0x1p-1021, 0x1.0000000000001p-1021, 0, 7});
    CHECK(median(pairs.reshape({6, 2}), axes{1}).read() ==
          std::vector{0x1.0000000000002p0, 0x1.ap1023, 0x3p-1074, 0.0, 0x1p-1074, 3.5});
  });
}

}  // namespace
}  // namespace wavefold::test::held_rows_test
