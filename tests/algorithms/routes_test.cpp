// Layouts that an algorithm takes by a route of its own: in registers, through a copy, or in passes over a table.
#include <cmath>
#include <random>
#include <wavefold/sequence.hpp>

#include "support/checks.hpp"
#include "support/trial_data.hpp"

namespace wavefold::test::routes_test {
namespace {

using std::uint64_t;
using ints = std::vector<int>;

ints random_ints(std::size_t count, uint64_t seed, unsigned below) {
  std::mt19937_64 random(seed);
  ints out(count);
  for (int& each : out) each = static_cast<int>(random() % below) - 3;
  return out;
}

ints elements_at(const ints& data, const placement& at) {
  ints out;
  for (const uint64_t place : places_of(at)) out.push_back(data[place]);
  return out;
}

view<int> view_at(const buffer<int>& all, const placement& at) { return all.strided(at.first, at.extents, at.apart); }

/// The median and the best two of each row, of the elements that are not negative.
void check_rows(const view<int>& x, const ints& elements, int axis) {
  const uint64_t length = x.shape()[static_cast<std::size_t>(axis)], rows = x.size() / length;
  std::vector<float> medians;
  std::vector<uint64_t> best(2 * rows, no_index);
  for (uint64_t row = 0; row < rows; ++row) {
    std::vector<std::pair<int, uint64_t>> kept;
    for (uint64_t i = 0; i < length; ++i) {
      const int element = elements[axis == 1 ? row * length + i : i * rows + row];
      if (element >= 0) kept.emplace_back(-element, i);
    }
    std::ranges::sort(kept);
    const std::size_t count = kept.size();
    const int middle_two = count == 0 ? 2 : kept[count / 2].first + kept[(count - 1) / 2].first;
    medians.push_back(static_cast<float>(middle_two) / -2);
    for (uint64_t k = 0; k < std::min<uint64_t>(count, 2); ++k)
      best[axis == 1 ? 2 * row + k : k * rows + row] = kept[k].second;
  }
  const auto counted = where(x, map([](auto v) { return v >= 0; }, x));
  std::vector<float> got = median(counted, axes{axis}).read();
  std::ranges::replace_if(
      got, [](float v) { return std::isnan(v); }, -1.0F);
  CHECK(got == medians);
  CHECK(std::get<1>(top_k(counted, 2, axes{axis})).read() == best);
}

TEST_CASE("an outer product is reduced from a turned copy of its smaller side") {
  constexpr uint64_t points = 16411, centres = 36, dimensions = 29;
  const ints p = random_ints(points * dimensions, 1, 20), c = random_ints(centres * dimensions, 2, 20);
  std::vector<std::int64_t> wanted(points * centres);
  for (uint64_t i = 0; i < wanted.size(); ++i) {
    for (uint64_t d = 0; d < dimensions; ++d)
      wanted[i] += std::int64_t{p[i / centres * dimensions + d]} * c[i % centres * dimensions + d];
  }
  on_quick_devices([&](const device& dev) {
    const buffer left(dev, p), right(dev, c);
    CHECK(dot(left.reshape({points, 1, dimensions}), right.reshape({centres, dimensions}), axes{2}).read() == wanted);
  });
}

TEST_CASE("a scan down a few long columns goes through a temporary") {
  constexpr uint64_t length = 700001, columns = 3;
  ints given = random_ints(length * columns, 3, 1U << 30), wanted = given;
  for (uint64_t i = columns; i < wanted.size(); ++i) wanted[i] = std::max(wanted[i], wanted[i - columns]);
  on_quick_devices([&](const device& dev) {
    CHECK(inclusive_scan(buffer(dev, given).reshape({length, columns}), op::max, axes{0}).read() == wanted);
  });
}

TEST_CASE("a scan by key that passes the cache puts each result back in its entry's place") {
  on_quick_devices([](const device& dev) {
    const uint64_t length = dev.info().kind == device_kind::cpu ? 400000 : uint64_t{1} << 24;
    ints labels = random_ints(length, 4, 1000);
    std::vector<std::int64_t> wanted(length), totals(1000);
    for (int& label : labels) label += 3;
    for (uint64_t i = 0; i < length; ++i) wanted[i] = totals[static_cast<std::size_t>(labels[i])] += 2;
    CHECK(inclusive_scan(buffer(dev, ints(length, 2)), op::sum, keys{buffer(dev, labels), 1000}).read() == wanted);
  });
}

TEST_CASE("a lambda that reads a global sees its value at each call") {
  static int added = 0;
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {1, 2, 3});
    for (const int now : {1, 10, 1}) {
      added = now;
      CHECK(evaluate(map([](auto v) { return v + added; }, x)).read() == ints{1 + now, 2 + now, 3 + now});
      const auto below_top = [](auto v) { return across(v, op::max) - v + added; };
      CHECK(evaluate(map_along(below_top, axes{0}, x)).read() == ints{2 + now, 1 + now, now});
    }
  });
}

TEST_CASE("planes in different bindings are scanned, compacted and ranked in few launches") {
  on_quick_devices([](const device& real) {
    constexpr uint64_t n = 20000;
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 1 << 17}});
    const ints data = random_ints(3 * n, 1, 100);
    const placement at{0, {n, 3}, {1, n}};
    const view<int> x = view_at(buffer(dev, data), at);
    const ints elements = elements_at(data, at);
    std::vector<std::int64_t> sums(elements.size());
    std::inclusive_scan(elements.begin(), elements.end(), sums.begin(), std::plus(), std::int64_t{0});
    CHECK(inclusive_scan(x, op::sum, brief()).read() == sums);
    CHECK(profile(dev, [&] { inclusive_scan(x, op::sum, brief()); }).size() < 100);
    ints even;
    std::ranges::copy_if(elements, std::back_inserter(even), [](int v) { return v % 2 == 0; });
    CHECK(compact(where(x, map([](auto v) { return v % 2 == 0; }, x)), brief()).read() == even);
    check_rows(x, elements, 1);
  });
}

TEST_CASE("a large input that lies across its rows is taken through a copy") {
  on_quick_devices([](const device& dev) {
    constexpr uint64_t rows = 40000, length = 53;
    const ints data = random_ints(rows * length, 2, 1000);
    const buffer all(dev, data);
    check_rows(all.reshape({length, rows}), data, 0);
    const placement at{0, {rows, length}, {1, rows}};
    ints greatest = elements_at(data, at);
    for (std::size_t i = 1; i < greatest.size(); ++i) greatest[i] = std::max(greatest[i], greatest[i - 1]);
    CHECK(inclusive_scan(view_at(all, at), op::max).read() == greatest);
  });
}

TEST_CASE("a gather reaches a table of any size") {
  on_quick_devices([](const device& real) {
    const ints table = random_ints(3000, 3, 1000), indices = random_ints(500, 4, 1010);
    ints wanted;
    for (const int index : indices) {
      for (std::size_t column = 0; column < 3; ++column)
        wanted.push_back(index >= 0 && index < 1000 ? table[3 * static_cast<std::size_t>(index) + column] : 0);
    }
    for (const device_limits& limits : {device_limits{.binding_bytes = 2048}, {.allocation_bytes = 4096}}) {
      const device dev = open(real.info().id, {.limits = limits});
      const auto chosen = gather(buffer(dev, table).reshape({1000, 3}), buffer(dev, indices));
      CHECK(evaluate(chosen).read() == wanted);
      CHECK(plan(chosen, op::sum, brief()).run(chosen) == std::accumulate(wanted.begin(), wanted.end(), 0));
    }
    const std::vector<std::int64_t> far{(std::int64_t{1} << 40) - 1, 5, std::int64_t{1} << 40, -1};
    CHECK(evaluate(gather(iota<std::int64_t>(real, uint64_t{1} << 40), buffer(real, far))).read() ==
          std::vector<std::int64_t>{far[0], 5, 0, 0});
  });
}

TEST_CASE("short axes are joined into the rows and tiles of a copy") {
  on_quick_devices([](const device& dev) {
    const ints data = random_ints(40000, 5, 1000);
    const buffer all(dev, data);
    for (const placement& at : std::initializer_list<placement>{{1, {1001, 7}, {9, 1}},
                                                                {0, {3, 9001}, {1, 3}},
                                                                {2, {9001, 3}, {1, 9001}},
                                                                {0, {5, 7, 3, 11}, {1, 5, 35, 105}},
                                                                {0, {25, 8, 131}, {1, 25, 200}},
                                                                {3, {6, 50, 3, 40}, {6000, 3, 1, 150}}}) {
      INFO(detail::text(at.extents));
      CHECK(evaluate(view_at(all, at)).read() == elements_at(data, at));
    }
  });
}

TEST_CASE("rows of 32 keys of 64 bits are ranked and sorted in registers") {
  on_quick_devices([](const device& dev) {
    const auto falling = map([](auto i) { return 1000 - i * 2; }, iota<std::int64_t>(dev, {2, 32}));
    const view<std::int64_t> x = evaluate(falling);
    const auto counted = where(x, map([](auto v) { return v != 1000; }, x));
    CHECK(median<float>(counted, axes{1}).read() == std::vector<float>{968, 905});
    CHECK(sort(x, axes{1}).read()[32] == 874);
  });
}

TEST_CASE("a few segments of very wide rows take few launches") {
  on_quick_devices([](const device& dev) {
    constexpr uint64_t width = 600000;
    const view<int> x = evaluate(iota<int>(dev, {3, width}));
    const buffer<int> offsets(dev, {0, 2, 3});
    const plan summing(x, op::sum_as<int>, segments{offsets});
    ints wanted;
    for (uint64_t i = 0; i < 2 * width; ++i) wanted.push_back(static_cast<int>(i < width ? 2 * i + width : i + width));
    CHECK(summing.run(x, segments{offsets}).read() == wanted);
    CHECK(summing.report().launches <= 4);
  });
}

TEST_CASE("teams take neighbouring columns of short and long segments") {
  on_quick_devices([](const device& dev) {
    constexpr uint64_t width = 11;
    const ints bounds{0, 3, 90, 700, 700, 9000, 30000}, data = random_ints(30000 * width, 2, 50);
    ints wanted(6 * width);
    for (std::size_t segment = 0; segment < 6; ++segment) {
      for (uint64_t i = width * static_cast<uint64_t>(bounds[segment]);
           i < width * static_cast<uint64_t>(bounds[segment + 1]); ++i)
        wanted[segment * width + i % width] += data[i];
    }
    const view<int> x = buffer(dev, data).reshape({30000, width});
    for (const strategy choice : strategies_of(dev))
      CHECK(reduce(x, op::sum_as<int>, segments{buffer(dev, bounds)}, brief(choice)).read() == wanted);
  });
}

TEST_CASE("the host's threads give a plain loop's scans, counts, picks and kept elements") {
  const device dev("host");
  const ints data = random_ints(700001, 6, 5000);
  const buffer x(dev, data);
  std::vector<std::int64_t> sums(data.size()), by_key(50);
  std::exclusive_scan(data.begin(), data.end(), sums.begin(), std::int64_t{0});
  CHECK(exclusive_scan(x, op::sum).read() == sums);
  std::vector<uint64_t> counts(50);
  ints small;
  for (const int v : data) {
    if (v >= 0) by_key[static_cast<std::size_t>(v % 50)] += v;
    if (v >= 0) ++counts[static_cast<std::size_t>(v / 100)];
    if (v < 700) small.push_back(v);
  }
  CHECK(sum(x, keys{map([](auto v) { return v % 50; }, x), 50}).read() == by_key);
  CHECK(histogram(x, bins{50, 0, 5000}).read() == counts);
  CHECK(compact(where(x, map([](auto v) { return v < 700; }, x))).read() == small);
  CHECK(sum(first_n(x, buffer<int>(dev, {300007}))) == sums[300007]);
  check_rows(x.reshape({1, data.size()}), data, 1);
}

TEST_CASE("even bins that are remembered are told apart by their count, bounds and elements") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {0.5F, 1.5F, 2.5F, 3.5F});
    for (int round = 0; round < 2; ++round) {
      CHECK(histogram(x, bins{3, 0, 3}).read() == std::vector<uint64_t>{1, 1, 1});
      CHECK(histogram(x, bins{3, 0, 6}).read() == std::vector<uint64_t>{2, 2, 0});
      CHECK(histogram(x, bins{3, 1, 7}).read() == std::vector<uint64_t>{2, 1, 0});
      CHECK(histogram(x, bins{1, 0, 3}).read() == std::vector<uint64_t>{3});
      CHECK(histogram(buffer<int>(dev, {0, 0, 2}), bins{3, 0, 3}).read() == std::vector<uint64_t>{2, 0, 1});
    }
  });
}

TEST_CASE("a float that passes through half is rounded, though it is never stored so") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1.0004F, 70000.0F, 0x1.8p-24F});
    const auto rounded = map([](auto v) { return cast<float>(cast<half>(v)); }, x);
    CHECK(evaluate(rounded).read() == std::vector<float>{1, infinity, 0x1p-23F});
  });
}

}  // namespace
}  // namespace wavefold::test::routes_test
