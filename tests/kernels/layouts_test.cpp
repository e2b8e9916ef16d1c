// Loading: the ends of tiles, unaligned views, and random layouts, axes and segments against plain loops.
#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::layouts_test {

TEST_CASE("n ones among NaNs add up to n, at every small length and around every tile size") {
  std::vector<std::size_t> lengths = counting<std::size_t>(1030, 1);
  for (std::size_t tile = 2048; tile <= 131072; tile *= 2) lengths.insert(lengths.end(), {tile - 1, tile, tile + 1});
  on_every_device([&](const device& dev) {
    const buffer x(dev, std::vector(lengths.back() + 100, nan));
    const plan summing(x, op::sum);
    std::size_t ones = 0;
    for (const std::size_t n : lengths) {
      x.write(std::vector(n - ones, 1.0F), 5 + ones);
      ones = n;
      CHECK(summing.run(x.slice(5, n)) == static_cast<float>(n));
    }
  });
}

TEST_CASE("a view may begin at any element") {
  on_every_device([](const device& dev) {
    const buffer x(dev, counting<float>(1020));
    std::vector<float> ones(1040, nan);
    std::fill_n(ones.begin() + 3, 1000, 1.0F);
    const auto y = buffer(dev, ones).slice(3, 1000);
    const buffer bytes(dev, counting<std::uint8_t>(200));
    const buffer shorts(dev, counting<std::int16_t>(200));
    for (unsigned k = 0; k <= 17; ++k) {
      INFO("offset ", k);
      CHECK(sum(x.slice(k, 1000)) == static_cast<float>(499500 + 1000 * k));
      CHECK(dot(x.slice(k, 1000), y, brief()) == static_cast<float>(499500 + 1000 * k));
      CHECK(sum(bytes.slice(k, 101), brief()) == 5050 + 101 * k);
      if (!builds_slowly(dev)) CHECK(sum(shorts.slice(k, 101)) == 5050 + 101 * k);
    }
  });
}

/// Field f of record i is (i + f) % 7 + 10 f.
template <class T>
void check_fields(const device& dev, std::int64_t spacing) {
  constexpr std::int64_t rows = 37, columns = 48, records = rows * columns;
  const auto value = [](std::int64_t record, std::int64_t field) { return (record + field) % 7 + 10 * field; };
  std::vector<T> values;
  for (std::int64_t i = 0; i < records * spacing; ++i)
    values.push_back(static_cast<T>(value(i / spacing, i % spacing)));
  const buffer all(dev, values);
  const auto field = [&](std::int64_t f) {
    return all.strided(static_cast<std::uint64_t>(f), {rows, columns}, {columns * spacing, spacing});
  };
  const auto run = [&](std::int64_t f, std::int64_t first) {
    return field(f).reshape(records).slice(static_cast<std::uint64_t>(first), 1700);
  };

  const plan products(zip(run(0, 0), run(spacing - 1, 0)), op::dot, brief());
  // The last two differ from the plan in their fields, and in how their heads are misaligned.
  for (const auto [f, g, i, j] : {std::array<std::int64_t, 4>{0, spacing - 1, 0, 0},
                                  {0, spacing - 1, 75, 75},
                                  {1, 0, 3, 3},
                                  {0, spacing - 1, 2, 5}}) {
    std::int64_t expected = 0;
    for (std::int64_t k = 0; k < 1700; ++k) expected += value(i + k, f) * value(j + k, g);
    CHECK(static_cast<std::int64_t>(products.run(zip(run(f, i), run(g, j)))) == expected);
  }
  std::vector<std::int64_t> by_row(rows), by_column(columns);
  for (std::int64_t i = 0; i < records; ++i) {
    by_row[static_cast<std::size_t>(i / columns)] += value(i, 1);
    by_column[static_cast<std::size_t>(i % columns)] += value(i, 1);
  }
  CHECK(sum<std::int64_t>(field(1), axes{1}, brief()).read() == by_row);
  CHECK(sum<std::int64_t>(field(1), axes{0}, brief()).read() == by_column);
}

TEST_CASE("a field of small records is told from its neighbours") {
  on_every_device([](const device& dev) {
    check_fields<std::int16_t>(dev, 4);
    if (builds_slowly(dev)) return;
    check_fields<std::uint8_t>(dev, 2);
    check_fields<std::uint8_t>(dev, 8);
    check_fields<float>(dev, 2);
  });
}

TEST_CASE("70001 rows are all summed, and the words around the output are untouched") {
  constexpr std::size_t rows = 70001;
  std::vector<float> values(3 * rows);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 3 + 1);
  std::vector<float> wanted(rows + 600, 123);
  std::fill_n(wanted.begin() + 1, rows, 6.0F);
  on_every_device([&](const device& dev) {
    const auto m = buffer(dev, values).reshape({rows, 3});
    const buffer out(dev, std::vector<float>(wanted.size(), 123));
    const options a_group_for_each_row{.settings = settings{strategy::shared_memory, 1, 4, 1, 1U << 20}};
    plan(m, op::sum, axes{1}, builds_slowly(dev) ? brief() : a_group_for_each_row).enqueue(m, out.slice(1, rows));
    CHECK(out.read() == wanted);
  });
}

TEST_CASE("segment offsets that decrease or leave the input are clamped") {
  on_every_device([](const device& dev) {
    const auto x = buffer<float>(dev, {nan, 1, 2, 4, 8, nan}).slice(1, 4);
    const buffer<std::int64_t> offsets(dev, {-5, 2, 1, 3, (std::int64_t{1} << 32) + 1, 9, 0, 4});
    CHECK(sum(x, segments{offsets}, brief()).read() == std::vector<float>{3, 0, 6, 8, 0, 0, 15});
  });
}

TEST_CASE("random layouts, axes and segments agree with plain loops, and nothing outside the output is written") {
  const std::vector<subject> subjects{full_subject<one<float>, op::sum>("sum", {operation::sum}),
                                      full_subject<one<std::int8_t>, op::argmax>("argmax", {operation::argmax}),
                                      full_subject<two<std::int16_t>, op::dot>("dot", {operation::dot})};
  on_every_device([&](const device& dev) {
    const std::vector<strategy> strategies = general_strategies_of(dev);
    for (std::uint64_t seed = 0; seed < (builds_slowly(dev) ? 3U : 24U); ++seed) {
      INFO("seed ", seed);
      dice random(seed, 0);
      trial_kind kind = trial_kind::draw(random);
      kind.most_elements = 4096;
      // A plan serves every layout with three kernels, where plain calls would build one for each.
      kind.planned = builds_slowly(dev) || seed % 4 != 0;
      // Two inputs over segments need five buffers, and a device may have four.
      const subject& tested = subjects[seed % (kind.grouping >= grouped_by::segments ? 2 : 3)];
      const trial cases(dev, tested, kind, brief(strategies[seed / 3 % strategies.size()]), random);
      for (std::uint64_t number = 1; number <= (kind.planned ? 40U : 6U); ++number)
        CHECK(cases.run(dice(seed, number)) == "");
    }
  });
}

}  // namespace wavefold::test::layouts_test
