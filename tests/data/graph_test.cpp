// An input is a graph: what it uses twice counts once, and a device with four bindings takes it.
#include <numeric>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::graph_test {
namespace {

using std::int32_t, std::int64_t, std::uint64_t;

constexpr auto added = [](auto... terms) { return (terms + ...); };

/// On each device as it is, and again with four bindings.
void with_few_bindings_too(const std::function<void(const device&)>& test, device_limits limits = {}) {
  limits.buffers = 4;
  on_quick_devices([&](const device& real) {
    test(real);
    INFO("with four bindings");
    if (real.info().id != "host") test(open(real.info().id, {.limits = limits}));
  });
}

std::vector<int32_t> drawn(std::size_t count, unsigned seed, unsigned below = 1000) {
  std::minstd_rand random(seed + 1);
  std::vector<int32_t> out(count);
  for (int32_t& each : out) each = static_cast<int32_t>(random() % below);
  return out;
}

int64_t total_of(const std::vector<int32_t>& terms) { return std::accumulate(terms.begin(), terms.end(), int64_t{0}); }

constexpr auto hashed = [](auto before, auto v) { return (before * 3 + v) & 0xffff; };

/// A hash of each 5 x 5 window of a square, in which each cell counts differently.
lazy<int32_t> stencil_of(const view<int32_t>& square, uint64_t side) {
  const auto cell = [&](uint64_t i) {
    return square.strided(i / 5 * side + i % 5, {side - 4, side - 4}, {static_cast<int64_t>(side), 1});
  };
  lazy<int32_t> out = map(added, cell(0));
  for (uint64_t i = 1; i < 25; ++i) out = map(hashed, out, cell(i));
  return out;
}

std::vector<int32_t> stencil_on_host(const std::vector<int32_t>& square, std::size_t side) {
  std::vector<int32_t> out((side - 4) * (side - 4));
  for (std::size_t at = 0; at < out.size(); ++at) {
    for (std::size_t i = 0; i < 25; ++i)
      out[at] = hashed(out[at], square[(at / (side - 4) + i / 5) * side + at % (side - 4) + i % 5]);
  }
  return out;
}

TEST_CASE("a subexpression counts once, however often it is used") {
  with_few_bindings_too([](const device& dev) {
    const std::vector<int32_t> xs = drawn(1001, 1), ys = drawn(1001, 2);
    const buffer x(dev, xs), y(dev, ys);
    lazy<int32_t> e = map(added, x, y, 3);
    for (int doublings = 0; doublings < 4; ++doublings) e = map(added, e, e);
    CHECK(sum(e, brief()) == 16 * (total_of(xs) + total_of(ys) + 3003));
    // As a tree, this would have 2^200 leaves.
    for (int halvings = 0; halvings < 200; ++halvings) e = map([](auto a, auto b) { return (a + b) / 2; }, e, e);
    CHECK(evaluate(e, brief()).read()[1000] == 16 * (xs[1000] + ys[1000] + 3));
  });
}

TEST_CASE("the views of a stencil share a binding, and its pieces do where the buffer is longer than one") {
  constexpr std::size_t side = 150;
  const std::vector<int32_t> cells = drawn(side * side, 3), wanted = stencil_on_host(cells, side);
  const auto test = [&](const device& dev) {
    const lazy<int32_t> stencil = stencil_of(buffer(dev, cells), side);
    CHECK(evaluate(stencil, brief()).read() == wanted);
    CHECK(sum(stencil, brief()) == total_of(wanted));
  };
  with_few_bindings_too(test);
  with_few_bindings_too(test, {.binding_bytes = 16384});
}

TEST_CASE("a sum over the neighbours in five buffers") {
  with_few_bindings_too([](const device& dev) {
    constexpr std::size_t count = 700, neighbours = 3;
    const std::vector<int32_t> places = drawn(count * neighbours, 4, count);
    const buffer indices(dev, places);
    std::vector<std::vector<int32_t>> fields;
    std::vector<buffer<int32_t>> f;
    for (unsigned i = 0; i < 5; ++i) f.emplace_back(dev, fields.emplace_back(drawn(count, 5 + i)));
    const auto formula = [](auto a, auto b, auto c, auto d, auto e) { return a + 2 * b + 3 * c + 5 * d + 7 * e; };
    const auto neighbour = [&](uint64_t which) {
      const view<int32_t> at = indices.slice(which * count, count);
      return map(formula, gather(f[0], at), gather(f[1], at), gather(f[2], at), gather(f[3], at), gather(f[4], at));
    };
    std::vector<int32_t> wanted(count);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto at = static_cast<std::size_t>(places[i]);
      wanted[i % count] += formula(fields[0][at], fields[1][at], fields[2][at], fields[3][at], fields[4][at]);
    }
    const lazy<int32_t> all = map(added, neighbour(0), neighbour(1), neighbour(2));
    CHECK(evaluate(all, brief()).read() == wanted);
    CHECK(sum(all, brief()) == total_of(wanted));
  });
}

TEST_CASE("every algorithm takes more buffers, of any types and layouts, than a kernel can bind") {
  with_few_bindings_too([](const device& dev) {
    const buffer<std::int8_t> a(dev, {9, 1, -2, 3, 4});
    const buffer<float> b(dev, {40, 30, 20, 10});
    const buffer<int64_t> c(dev, {100, 0, 200, 0, 300, 0, 400});
    const buffer<int32_t> d(dev, {1, 0, 1, 0});
    const auto mixed = [](auto w, auto x, auto y, auto z) {
      return cast<int32_t>(w) + cast<int32_t>(x) + cast<int32_t>(y) + z;
    };
    const lazy<int32_t> in = map(mixed, a.slice(1, 4), b.slice(3, 4, -1), c.slice(0, 4, 2), d);
    CHECK(evaluate(in, brief()).read() == std::vector{112, 218, 334, 444});
    CHECK(inclusive_scan(in, op::sum, brief()).read() == std::vector<int64_t>{112, 330, 664, 1108});
    CHECK(compact(where(in, d), brief()).read() == std::vector{112, 334});
    CHECK(reduce(in, op::sum, keys(d, 2), brief()).read() == std::vector<int64_t>{662, 446});
    CHECK(max(in, segments(buffer<int32_t>(dev, {0, 3, 4})), brief()).read() == std::vector{334, 444});
    CHECK(median(in, brief()) == 276);
    CHECK(sum(in.slice(0, 0), brief()) == 0);
    assign(d, in, brief());
    CHECK(d.read() == std::vector{112, 218, 334, 444});
  });
}

TEST_CASE("one view can be a key and a value, and be limited and gathered twice") {
  with_few_bindings_too([](const device& dev) {
    const buffer<int32_t> x(dev, {2, 0, 2, 1, 5}), two(dev, {2}), four(dev, {4});
    const buffer<float> real(dev, {0.5F, 1.5F, 1.25F, 7});
    CHECK(reduce(x, op::sum, keys(x, 3), brief()).read() == std::vector<int64_t>{0, 1, 4});
    CHECK(histogram(real, bins{2, 0, 2}, real, brief()).read() == std::vector{0.5F, 2.75F});
    CHECK(sum(map(added, first_n(x, four), first_n(x, four)), brief()) == 10);
    CHECK(sum(map(added, first_n(x, four), first_n(x, two), first_n(x, four)), brief()) == 6);
    CHECK(evaluate(map(added, gather(x, x), gather(x, gather(x, x)), gather(x, x), x), brief()).read() ==
          std::vector{8, 6, 8, 3, 0});
  });
}

TEST_CASE("a plan takes distinct buffers where it was made with one, and one where it was made with several") {
  with_few_bindings_too([](const device& dev) {
    std::vector<buffer<int32_t>> x;
    for (int i = 0; i < 5; ++i) x.emplace_back(dev, std::vector(100, 1 << i));
    const auto five = [&](std::array<std::size_t, 5> i) {
      return map(added, x[i[0]], x[i[1]], x[i[2]], x[i[3]], x[i[4]]);
    };
    const auto forty = [&](std::array<std::size_t, 5> i) {
      const lazy<int32_t> e = five(i);
      return map(added, e, e, e, e, e, e, e, e);
    };
    const std::array<std::size_t, 5> same{}, distinct{0, 1, 2, 3, 4}, mixed{4, 0, 4, 1, 1};
    for (const auto& planned : {same, distinct}) {
      const plan few(five(planned), op::sum, brief());
      const plan many(forty(planned), brief());
      for (const auto& [given, wanted] : {std::pair{same, 5}, {distinct, 31}, {mixed, 37}}) {
        CHECK(few.run(five(given)) == 100 * wanted);
        CHECK(many.run(forty(given)).read() == std::vector(100, 8 * wanted));
      }
      CHECK_REFUSED(invalid_argument, "not those planned", many.run(map([](auto v) { return v + 1; }, forty(planned))));
    }
  });
}

/// A lazy input beside its elements.
struct node {
  lazy<uint64_t> in;
  std::vector<uint64_t> values;
};

/// Views of any step of six buffers, some of them gathered, combined at random so that many are used again.
node random_graph(const device& dev, unsigned seed) {
  std::minstd_rand random(seed + 1);
  const uint64_t size = 1 + random() % 700;
  std::vector<std::vector<int32_t>> data;
  std::vector<buffer<int32_t>> buffers;
  for (unsigned i = 0; i < 6; ++i) buffers.emplace_back(dev, data.emplace_back(drawn(2 * size + 70, seed + i, 75)));
  constexpr auto widened = [](auto v) { return cast<uint64_t>(v); };
  std::vector<node> nodes;
  for (int leaves = 0; leaves < 8; ++leaves) {
    const std::size_t from = random() % 6, table = random() % 12;
    const int64_t step = std::array{1, 1, 2, -1}[random() % 4];
    const uint64_t first = random() % 3 * 33 + (step < 0 ? size : 0);
    const view<int32_t> v = buffers[from].slice(first, size, step);
    const bool gathers = table < 3;
    node& leaf = nodes.emplace_back(node{
        gathers ? map(widened, gather(buffers[table], map([](auto i) { return i / 2; }, v))) : map(widened, v), {}});
    for (uint64_t i = 0; i < size; ++i) {
      const auto own =
          static_cast<std::size_t>(data[from][static_cast<std::size_t>(first + i * static_cast<uint64_t>(step))]);
      leaf.values.push_back(gathers ? static_cast<uint64_t>(data[table][own / 2]) : own);
    }
  }
  constexpr auto mixed = [](auto a, auto b, auto c) { return a * 3U + (b ^ c); };
  for (std::size_t i = 0; i < 12; ++i) {
    const node &a = nodes.back(), &b = nodes[i], &c = nodes[random() % nodes.size()];
    node made{map(mixed, a.in, b.in, c.in), {}};
    for (std::size_t at = 0; at < size; ++at) made.values.push_back(mixed(a.values[at], b.values[at], c.values[at]));
    nodes.push_back(std::move(made));
  }
  return nodes.back();
}

TEST_CASE("random graphs agree with a loop") {
  with_few_bindings_too([](const device& dev) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      INFO("seed ", seed);
      const auto [in, wanted] = random_graph(dev, seed);
      if (seed % 2 == 0) CHECK(evaluate(in, brief()).read() == wanted);
      if (seed % 2 == 1)
        CHECK(plan(in, op::sum, brief()).run(in) == std::accumulate(wanted.begin(), wanted.end(), uint64_t{0}));
    }
  });
}

TEST_CASE("too many distinct operands, and large buffers that cannot be bound or copied, are refused") {
  on_quick_devices([](const device& real) {
    const buffer<int32_t> x(real, 5000);
    lazy<int32_t> e = map(added, x.slice(0, 9));
    for (uint64_t i = 1; i < 32; ++i) e = map(added, e, x.slice(i, 9));
    CHECK_REFUSED(too_large, "33 distinct", map(added, e, x.slice(32, 9)));
    if (real.info().id == "host") return;
    const device dev = open(real.info().id, {.limits = {.buffers = 4, .binding_bytes = 16384}});
    const auto fresh = [&] { return buffer<int32_t>(dev, 5000); };
    CHECK_REFUSED(unsupported, "needs 5 bindings", sum(map(added, fresh(), fresh(), fresh(), fresh())));
  });
}

}  // namespace
}  // namespace wavefold::test::graph_test
