// Functions of whole rows: known answers, every route to them, and what is refused.
#include <cmath>
#include <complex>
#include <cstring>

#include "support/checks.hpp"
#include "support/row_trial.hpp"

namespace wavefold::test::map_along_test {
namespace {

using floats = std::vector<float>;

constexpr auto less_its_mean = [](auto v) { return v - across(v, op::mean); };
constexpr auto with_its_norm = [](auto r, auto q, auto a) {
  const auto next = r - a * q;
  return std::tuple{next, across(next * next, op::sum)};
};

std::size_t launches(const device& dev, const std::function<void()>& calls) { return profile(dev, calls).size(); }

/// NaN is written as 7.
floats rounded(floats values) {
  for (float& v : values) v = std::isnan(v) ? 7 : std::isinf(v) ? v : std::round(v * 1e4F) / 1e4F;
  return values;
}

TEST_CASE("a softmax is right on masked and huge logits, by axes, segments and keys") {
  on_every_device([](const device& dev) {
    const float inf = infinity, third = std::log(3.0F);
    const buffer<float> x(dev,
                          {0, third, -1e9F, -1e9F, 3e38F, 3e38F, -inf, 2, -inf, -inf, inf, 1, 1, nan, -3e38F, 3e38F});
    const floats shares{0.25F, 0.75F, 0.5F, 0.5F, 0.5F, 0.5F, 0, 1, 7, 7, 7, 7, 7, 7, 0, 1};
    CHECK(rounded(evaluate(softmax(x.reshape({8, 2}), axes{1})).read()) == shares);
    const float halved = -0.6931F;
    CHECK(rounded(evaluate(log_softmax(x.reshape({8, 2}), axes{-1})).read()) ==
          floats{-1.3863F, -0.2877F, halved, halved, halved, halved, -inf, 0, 7, 7, 7, 7, 7, 7, -inf, 0});
    CHECK(evaluate(softmax(buffer(dev, floats(8, -1e9F)), axes{0})).read() == floats(8, 0.125F));
    if (builds_slowly(dev)) return;
    CHECK(rounded(evaluate(softmax(x, segments{buffer<int>(dev, {0, 2, 4, 6, 8, 10, 12, 14, 16})})).read()) == shares);
    CHECK(rounded(evaluate(softmax(x, keys{map([](auto i) { return i / 2; }, iota<int>(dev, 16)), 8})).read()) ==
          shares);
    if (dev.supports<double>())
      CHECK(evaluate(softmax(buffer<double>(dev, {1e300, 1e300, 0}), axes{0})).read() == std::vector{0.5, 0.5, 0.0});
  });
}

TEST_CASE("random row functions give what plain loops do, under every strategy") {
  on_quick_devices([](const device& dev) {
    std::uint64_t kind = 0;
    for (const strategy choice : strategies_of(dev)) {
      for (const std::uint64_t end = kind + 10; kind < end; ++kind) {
        INFO("kind ", kind);
        CHECK(row_trial(dev, kind % 2 == 0 ? brief(choice) : options{choice}, kind, kind, 20000) == "");
      }
    }
  });
}

TEST_CASE("rows are cut between launches to fit small bindings") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 8192}});
    for (std::uint64_t kind = 100; kind < 106; ++kind) {
      INFO("kind ", kind);
      CHECK(row_trial(dev, brief(), kind, kind, 20000) == "");
    }
  });
}

TEST_CASE("rows of any length, and columns, take one launch") {
  on_quick_devices([](const device& dev) {
    for (const shape& extents : {shape{8, 4096}, shape{300, 77}, shape{21, 600}}) {
      const view<half> x = buffer<half>(dev, extents[0] * extents[1]).reshape(extents);
      const axes along{extents[0] == 21 ? 0 : 1};
      const std::size_t count = launches(dev, [&] { assign(x, softmax(x, along)); });
      if (dev.info().id != "host") CHECK(count == 1);
      CHECK(x.read().back() == half(1.0F / static_cast<float>(extents[extents[0] == 21 ? 0 : 1])));
    }
  });
}

TEST_CASE("a team's moments and logsumexp keep their digits on equal, close and lopsided rows of odd length") {
  on_quick_devices([](const device& dev) {
    const auto statistics = [](auto v) {
      const auto row = across(v, op::moments);
      return std::tuple{v - row.mean, row.variance(), across(v, op::logsumexp)};
    };
    for (const std::size_t length : {17U, 301U}) {
      constexpr float usual = 1e20F / 3, ulp = 0x1p41F;
      floats rows(3 * length, usual);
      rows[2 * length - 1] += ulp;
      std::fill_n(&rows[2 * length], length, 0.1F);
      rows[2 * length] = -1e6F;
      const options teams{.settings = settings{strategies_of(dev).back(), 32, 16, 1}};
      const view<float> x = buffer(dev, rows).reshape({3, length});
      const buffer<float> centred(dev, rows.size()), variances(dev, 3), logarithms(dev, 3);
      assign(std::tuple{centred.reshape({3, length}), variances.reshape({3, 1}), logarithms.reshape({3, 1})},
             map_along(statistics, axes{1}, x), teams);
      const auto n = static_cast<double>(length);
      const auto near = [](double wanted) { return doctest::Approx(wanted).epsilon(1e-6); };
      CHECK(centred.slice(0, length).read() == floats(length, 0));
      CHECK(centred.read().back() == near(1000000.1 / n));
      CHECK(variances.read()[0] == 0);
      CHECK(variances.read()[1] == near(double{ulp} * ulp * (n - 1) / n / n));
      CHECK(variances.read()[2] == near(1000000.1 * 1000000.1 * (n - 1) / n / n));
      CHECK(logarithms.read()[2] == near(0.1 + std::log(n - 1)));
    }
  });
}

TEST_CASE(
    "an output that lies across its input is turned after one kernel, and a masked one keeps its other elements") {
  on_quick_devices([](const device& dev) {
    constexpr std::size_t rows = 30001;
    const view<float> x = buffer(dev, counting<float>(3 * rows)).reshape({3, rows}).permute({1, 0});
    const buffer<float> out(dev, floats(3 * rows, 7));
    floats wanted;
    for (std::size_t row = 0; row < rows; ++row) wanted.insert(wanted.end(), {7, rows / -2.0F, rows / 2.0F});
    assign(out.reshape({rows, 3}),
           map_along(less_its_mean, axes{1}, where(x, map([](auto v) { return v >= float{rows}; }, x))));
    CHECK(out.read() == wanted);
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] = static_cast<float>(i % 3 * rows) - rows;
    const std::size_t count = launches(dev, [&] {
      assign(out.reshape({rows, 3}), map_along(less_its_mean, axes{1}, x));
    });
    CHECK(out.read() == wanted);
    if (dev.info().id != "host") CHECK(count == 2);
  });
}

TEST_CASE("an update and its norm take one pass at any length") {
  on_quick_devices([](const device& dev) {
    for (const std::size_t n : {0U, 1U, 1000U, 300001U}) {
      const buffer r(dev, floats(n, 5)), q(dev, floats(n, 1));
      const buffer<float> alpha(dev, {3}), rr(dev, {-1});
      const std::vector<timed_launch> times = profile(dev, [&] {
        assign(std::tuple{r, rr}, map_along(with_its_norm, axes{0}, r, q, alpha));
      });
      CHECK(r.read() == floats(n, 2));
      CHECK(rr.read()[0] == 4 * static_cast<float>(n));
      const auto is_pass = [](const timed_launch& t) { return !t.name.ends_with("fold"); };
      if (dev.info().id != "host" && n != 0) CHECK(std::ranges::count_if(times, is_pass) == 1);
    }
  });
}

TEST_CASE("a row's own output may replace an operand, and needs no other output beside it") {
  on_quick_devices([](const device& dev) {
    const buffer<float> r(dev, {5, 6}), q(dev, {1, 1}), alpha(dev, {3});
    assign(std::tuple{r, alpha}, map_along(with_its_norm, axes{0}, r, q, alpha));
    CHECK(r.read() == floats{2, 3});
    CHECK(alpha.read()[0] == 13);

    const auto picked = [](auto v, auto column, auto target) {
      return across(select(column == target, v, 0), op::sum);
    };
    const auto x = buffer<int>(dev, {1, 2, 3, 4, 5, 6, 7, 8, 9}).reshape({3, 3});
    const auto targets = gather(buffer<int>(dev, {2, 0}), buffer<int>(dev, {0, 9, 1})).reshape({3, 1});
    const buffer<int> out(dev, {-1, -1, -1});
    assign(out, map_along(picked, axes{1}, x, iota<int>(dev, 3), targets));
    CHECK(out.read() == std::vector{3, -1, 7});
  });
}

TEST_CASE("every consumer takes a row function, whole or in part") {
  on_quick_devices([](const device& dev) {
    const auto x = buffer<float>(dev, {1, 2, 6, 10, 20, 60}).reshape({2, 3});
    const auto centred = map_along(less_its_mean, axes{1}, x);
    CHECK(max(centred) == 30);
    CHECK(sum(centred, axes{0}).read() == floats{-22, -11, 33});
    CHECK(inclusive_scan(centred, op::min).read() == floats{-2, -2, -2, -20, -20, -20});
    CHECK(median(centred) == -1.5F);
    CHECK(compact(where(x, map([](auto v) { return v > 0; }, centred))).read() == floats{6, 60});
    CHECK(evaluate(centred.slice(1, 1)).read() == floats{-20, -10, 30});
    CHECK(evaluate(map_along(less_its_mean, axes{0}, x).slice(1, 1)).read() == floats{4.5F, 9, 27});
    CHECK(evaluate(gather(centred, buffer<int>(dev, {1, 0}))).read() == floats{-20, -10, 30, -2, -1, 3});
    CHECK(evaluate(map_along(less_its_mean, axes{0}, centred)).read() == floats{9, 4.5F, -13.5F, -9, -4.5F, 13.5F});
    const auto best = map_along([](auto v) { return across(v, op::argmax).index; }, axes{1}, x);
    CHECK(evaluate(gather(buffer<int>(dev, {7, 8, 9}), best)).read() == std::vector(6, 9));
    CHECK(plan(centred, op::max).run(map_along(less_its_mean, axes{1}, x.slice(0, 1))) == 3);

    buffer<float> replayed;
    const sequence step = capture(dev, [&] { replayed = sum(centred, axes{0}); });
    x.write({0, 0, 3, 0, 0, 0});
    step.enqueue();
    CHECK(replayed.read() == floats{-1, -1, 2});
  });
}

TEST_CASE("across takes any operator, several components and plain numbers") {
  on_quick_devices([](const device& dev) {
    const auto x = buffer<int>(dev, {1, 2, 3, 4, 0, 6}).reshape({2, 3});
    const auto several = [](auto v) {
      const auto bounds = across(v, op::minmax);
      const auto parity = across(v, op::custom(0, [](auto a, auto b) { return a ^ b; }));
      return std::tuple{bounds.max - bounds.min + 10 * parity, across(std::tuple{v, v}, op::dot) * across(1, op::sum),
                        select(across(v, op::all), across(v, op::last), -1)};
    };
    const auto [spreads, squares, lasts] = evaluate(map_along(several, axes{1}, x));
    CHECK(spreads.read() == std::vector{2, 2, 2, 26, 26, 26});
    CHECK(squares.read() == std::vector<std::int64_t>{42, 42, 42, 156, 156, 156});
    CHECK(lasts.read() == std::vector{3, 3, 3, -1, -1, -1});
    const buffer<std::complex<float>> z(dev, {{1, 2}, {3, 5}});
    CHECK(evaluate(map_along([](auto v) { return across(v, op::sum).imag() - v.real(); }, axes{0}, z)).read() ==
          floats{6, 4});
  });
}

TEST_CASE("an entry in no segment, or with no key, does not count") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {9, 1, 3, 8, 9}), out(dev, floats(5, -7));
    assign(out, map_along(less_its_mean, segments{buffer<int>(dev, {1, 3, 3, 4})}, x));
    CHECK(out.read() == floats{-7, -1, 1, 0, -7});
    CHECK(sum(map_along([](auto v) { return v; }, keys{buffer<int>(dev, {-1, 0, 1, 2, 0}), 2}, x)) == 13);
  });
}

TEST_CASE("a row function of exact sums has the same bits on every device") {
  floats values, wanted;
  for (int i = 0; i < 3000; ++i) values.push_back(std::array{1e30F, 0.25F, -1e30F}[static_cast<std::size_t>(i % 3)]);
  for (const float v : values) wanted.push_back(v * 125);
  on_every_device([&](const device& dev) {
    const auto scaled = [](auto v) { return v * across(v, op::exact_sum); };
    CHECK(evaluate(map_along(scaled, axes{1}, buffer(dev, values).reshape({2, 1500}))).read() == wanted);
  });
}

TEST_CASE("a row function that cannot be run is refused, and changes nothing") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 4}), one(dev, 1);
    CHECK_REFUSED(invalid_argument, "write wf::map_along", map(less_its_mean, x));
    CHECK_REFUSED(invalid_argument, "out of range", map_along(less_its_mean, axes{1}, x));
    CHECK_REFUSED(shape_mismatch, "changes along the rows", assign(one, map_along(less_its_mean, axes{0}, x)));
    CHECK_REFUSED(shape_mismatch, "broadcast", assign(x.slice(0, 3), map_along(less_its_mean, axes{0}, x)));
    CHECK_REFUSED(invalid_argument, "element for element",
                  assign(x.slice(1, 3), map_along(less_its_mean, axes{0}, x.slice(0, 3))));
    CHECK_REFUSED(
        invalid_argument, "overlaps",
        assign(std::tuple{buffer<float>(dev, 4), x.slice(0, 1)}, map_along(with_its_norm, axes{0}, x, x, one)));
    CHECK(x.read() == floats{1, 2, 3, 4});
  });
}

}  // namespace
}  // namespace wavefold::test::map_along_test
