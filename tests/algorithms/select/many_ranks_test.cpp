// Selections that sort: many picks, many quantiles, and keys. Also the launches of many segments.
#include <cmath>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::many_ranks_test {
namespace {

using floats = std::vector<float>;
using places = std::vector<std::uint64_t>;

/// Whole numbers with many ties.
floats drawn(std::size_t size, std::uint32_t kinds = 1000) {
  std::mt19937 random(static_cast<std::uint32_t>(size));
  floats x(size);
  for (float& each : x) each = static_cast<float>(random() % kinds) - 300;
  return x;
}

/// Appends the indices of the k greatest of the chosen elements, less `origin`.
void add_best(places& to, const floats& x, places chosen, std::size_t k, std::uint64_t origin = 0) {
  std::ranges::stable_sort(chosen, [&](auto a, auto b) { return std::isnan(x[a]) ? !std::isnan(x[b]) : x[a] > x[b]; });
  for (std::size_t i = 0; i < k; ++i) to.push_back(i < chosen.size() ? chosen[i] - origin : no_index);
}

places best_of_segments(const floats& x, const places& bounds, std::size_t k) {
  places out;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i)
    add_best(out, x, counting(std::max(bounds[i], bounds[i + 1]) - bounds[i], bounds[i]), k, bounds[i]);
  return out;
}

/// The middle of none is given as infinity, so that results can be compared.
float middle_of(floats x) {
  std::ranges::sort(x);
  return x.empty() ? infinity : (x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2;
}
floats comparable(const buffer<float>& found) {
  floats x = found.read();
  std::ranges::replace_if(
      x, [](float each) { return std::isnan(each); }, infinity);
  return x;
}

TEST_CASE("any number of picks is in order, with NaN first and ties by index") {
  on_quick_devices([](const device& dev) {
    floats x = drawn(20000);
    x[7] = x[19000] = nan;
    x[9] = x.back() = -infinity;
    const buffer<float> given(dev, x);
    for (const std::size_t k : {255U, 256U, 20003U}) {
      INFO("k ", k);
      const auto [values, indices] = top_k(given, k, brief());
      const places wanted = best_of_segments(x, {0, x.size()}, k);
      CHECK(indices.read() == wanted);
      floats picked;
      for (const std::uint64_t i : wanted)
        picked.push_back(i == no_index ? -infinity : std::isnan(x[i]) ? infinity : x[i]);
      CHECK(comparable(values) == picked);
    }
  });
}

TEST_CASE("many picks are taken over segments that overlap, along several axes, and under a mask") {
  on_quick_devices([](const device& dev) {
    const floats x = drawn(1800);
    const buffer<float> given(dev, x);
    const places bounds{0, 1000, 1100, 500, 1800};
    CHECK(std::get<1>(top_k(given, 300, segments{buffer(dev, bounds)}, brief())).read() ==
          best_of_segments(x, bounds, 300));

    const view<float> cube = given.reshape({2, 3, 300});
    places wanted;
    for (std::size_t row = 0; row < 3; ++row) {
      floats own;
      places positive;
      for (std::size_t i = 0; i < 600; ++i) {
        if (own.emplace_back(x[i / 300 * 900 + row * 300 + i % 300]) > 0) positive.push_back(i);
      }
      add_best(wanted, own, positive, 500);
    }
    const auto [values, indices] = top_k(where(cube, map([](auto v) { return v > 0; }, cube)), 500, axes{0, 2}.keep());
    CHECK(indices.shape() == shape{1, 3, 500});
    CHECK(indices.read() == wanted);
  });
}

TEST_CASE("segments give more picks than scratch holds") {
  on_quick_devices([](const device& dev) {
    constexpr std::uint64_t k = 1 << 21;
    const auto residues = map([](auto i) { return cast<std::uint8_t>(i); }, iota<std::uint32_t>(dev, k + 9));
    const auto indices = std::get<1>(bottom_k(residues, k, segments{buffer<int>(dev, {254, 258, 1 << 30})}));
    CHECK(indices.reshape(2 * k).slice(0, 5).read() == places{2, 3, 0, 1, no_index});
    CHECK(indices.reshape(2 * k).slice(k, 2).read() == places{254, 510});
  });
}

TEST_CASE("many quantiles have the bits of few, in a plan and in a sequence") {
  on_quick_devices([](const device& dev) {
    floats x = drawn(10000, 1 << 30);
    x[3] = nan;
    const view<float> rows = buffer(dev, x).reshape({2, 5000});
    std::vector<double> q;
    for (int i = 0; i <= 60; ++i) q.push_back((60 - i) / 60.0);
    floats wanted(2 * q.size(), infinity);
    for (std::size_t i = 0; i < q.size(); ++i) wanted[q.size() + i] = quantile(rows.slice(1, 1), q[i], brief());
    CHECK(comparable(plan(rows, op::quantiles(q), axes{1}).run(rows)) == wanted);
    if (dev.info().backend == "host") return;
    buffer<float> replayed;
    capture(dev, [&] { replayed = quantiles(rows, q, axes{1}); }).enqueue();
    CHECK(comparable(replayed) == wanted);
  });
}

TEST_CASE("the manual's order statistics by key") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<int> cents(dev, {30, 90, 40, 10, 95, 20});
    const wf::keys shop{wf::buffer<int>(dev, {1, 0, 1, 1, 0, 7}), 2};
    const wf::buffer<double> usual = wf::median<double>(cents, shop);  // 92.5 30
    const auto [dearest, sales] = wf::top_k(cents, 2, shop);           // 95 90, 40 30; and 4 1, 2 0
    CHECK(usual.read() == std::vector<double>{92.5, 30});
    CHECK(dearest.read() == std::vector<int>{95, 90, 40, 30});
    CHECK(sales.read() == places{4, 1, 2, 0});

    const plan best(cents, op::top_k(2), shop);
    CHECK(std::get<1>(best.run(cents.slice(0, 3), keys{buffer<int>(dev, {-1, 0, 1}), 1})).read() ==
          places{1, no_index});
    CHECK(std::get<1>(top_k(cents.slice(0, 0), 1, keys{cents.slice(0, 0), 2})).read() == places{no_index, no_index});
    CHECK(plan(cents, op::median, keys{cents, 0}).run(cents).empty());
  });
}

TEST_CASE("columns by few keys and by many agree with plain loops") {
  on_every_device([](const device& dev) {
    constexpr std::size_t entries = 3000, k = 3;
    const floats x = drawn(2 * entries);
    const view<float> given = buffer(dev, x).reshape({entries, 2});
    for (const std::int64_t count : {5, 700}) {
      if (builds_slowly(dev) && count == 5) continue;
      std::mt19937 random(1);
      std::vector<std::int64_t> labels(entries);
      for (std::int64_t& label : labels) label = static_cast<std::int64_t>(random()) % (count + 2) - 1;
      labels[0] = std::int64_t{1} << 32;
      floats middles;
      places best(static_cast<std::size_t>(count) * k * 2);
      for (std::size_t row = 0; row < static_cast<std::size_t>(count) * 2; ++row) {
        floats own, column;
        places members, found;
        for (std::size_t i = 0; i < entries; ++i) {
          column.push_back(x[2 * i + row % 2]);
          if (labels[i] == static_cast<std::int64_t>(row / 2)) own.push_back(column[members.emplace_back(i)]);
        }
        middles.push_back(middle_of(own));
        add_best(found, column, members, k);
        for (std::size_t i = 0; i < k; ++i) best[(row / 2 * k + i) * 2 + row % 2] = found[i];
      }
      const keys by{buffer(dev, labels), count};
      CHECK(comparable(median(given, by, brief())) == middles);
      if (!builds_slowly(dev)) CHECK(std::get<1>(top_k(given, k, by, brief())).read() == best);
    }
  });
}

TEST_CASE("thousands of segments of an input in pieces take no more launches than a few") {
  on_quick_devices([](const device& real) {
    if (real.info().backend == "host") return;
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 1 << 16}});
    const floats x = drawn(40000);
    const buffer<float> given(dev, x);
    places bounds;
    for (std::uint64_t i = 0; i <= 2000; ++i) bounds.push_back(i * 20);
    // These overlap, and each straddles the first two pieces.
    for (std::size_t i = 1000; i < 1600; ++i) bounds[i] = 16384 + (i % 2 == 0 ? 0 - i % 50 : i % 70);
    const auto launches = [&](std::size_t count) {
      const segments by{buffer(dev, bounds).slice(0, count + 1)};
      return capture(dev, [&] { static_cast<void>(top_k(given, 2, by, brief())); }).report().launches;
    };
    CHECK(launches(2000) == launches(10));
    CHECK(std::get<1>(top_k(given, 2, segments{buffer(dev, bounds)}, brief())).read() ==
          best_of_segments(x, bounds, 2));
  });
}

TEST_CASE("thousands of short segments among long ones that overlap take a few launches") {
  on_quick_devices([](const device& dev) {
    if (dev.info().backend == "host") return;
    const floats x = drawn(400000, 1 << 20);
    const buffer<float> given(dev, x);
    places bounds{400000, 0, 399000, 5, 390000};
    for (std::uint64_t i = 0; i < 3000; ++i) bounds.push_back(i * 9);
    const segments by{buffer(dev, bounds)};
    buffer<std::uint64_t> indices;
    const sequence picking = capture(dev, [&] { indices = std::get<1>(top_k(given, 2, by, brief())); });
    CHECK(picking.report().launches < 30);
    picking.enqueue();
    CHECK(indices.read() == best_of_segments(x, bounds, 2));
  });
}

}  // namespace
}  // namespace wavefold::test::many_ranks_test
