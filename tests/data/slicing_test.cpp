// `permute`, `slice_axis`, `as` and a lazy input's `strided`, against plain loops over indices.
#include <cstring>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::slicing_test {
namespace {

using ints = std::vector<int>;
using numbers = std::vector<std::int64_t>;

/// Dense elements, which each operation copies.
struct model {
  numbers extents;
  ints values;

  std::int64_t step_of(std::size_t axis) const {
    return std::accumulate(extents.begin() + static_cast<std::ptrdiff_t>(axis) + 1, extents.end(), std::int64_t{1},
                           std::multiplies());
  }
  model picked(std::int64_t first, const numbers& shape, const numbers& apart) const {
    numbers places{first};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      numbers longer;
      for (const std::int64_t place : places) {
        for (std::int64_t i = 0; i < shape[axis]; ++i) longer.push_back(place + i * apart[axis]);
      }
      places = longer;
    }
    model out{shape, {}};
    for (const std::int64_t place : places) out.values.push_back(values.at(static_cast<std::size_t>(place)));
    return out;
  }
};

/// Permutes and slices an input at random, and the model alike.
template <class In>
In shuffled(In in, model& m, std::mt19937& random) {
  const auto below = [&](std::int64_t end) { return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random); };
  for (int turn = 0; turn < 2; ++turn) {
    numbers order = counting<std::int64_t>(m.extents.size()), shape, apart;
    std::ranges::shuffle(order, random);
    for (const std::int64_t axis : order) {
      shape.push_back(m.extents[static_cast<std::size_t>(axis)]);
      apart.push_back(m.step_of(static_cast<std::size_t>(axis)));
    }
    const std::int64_t axis = below(std::ssize(shape)), step = std::array{1, 2, -1, -3}.at(random() % 4);
    const auto at = static_cast<std::size_t>(axis);
    const std::int64_t first = below(shape[at]), start = first * apart[at];
    shape[at] = 1 + (step > 0 ? shape[at] - 1 - first : first) / std::abs(step);
    apart[at] *= step;
    in = in.permute(order).slice_axis(turn == 0 ? axis : axis - std::ssize(shape), static_cast<std::uint64_t>(first),
                                      static_cast<std::uint64_t>(shape[at]), step);
    m = m.picked(start, shape, apart);
  }
  return in;
}

TEST_CASE("views and lazy inputs are permuted, and sliced along any axis") {
  on_quick_devices([](const device& dev) {
    std::mt19937 random(1);
    const model plain{{5, 6, 8}, counting<int>(240)};
    const view<int> x = buffer(dev, plain.values).reshape({5, 6, 8});
    // A gather, a limit, a broadcast and a number, which all must move together.
    const ints rows{4, 0, 7, 2, 1};
    const auto gathered = first_n(gather(x, buffer(dev, rows)), buffer<int>(dev, ints{4}));
    const lazy<int> mixed = map([](auto v, auto i, auto k) { return v + k * i; }, gathered, iota<int>(dev, 8), 1000);
    model computed = plain;
    for (std::size_t i = 0; i < 240; ++i)
      computed.values[i] =
          i / 48 == 2 || i / 48 == 4 ? 0 : rows[i / 48] * 48 + static_cast<int>(i % 48 + 1000 * (i % 8));
    for (int round = 0; round < 8; ++round) {
      model m = plain, n = computed;
      const view<int> seen = shuffled(x, m, random);
      CHECK(seen.shape() == shape(m.extents));
      CHECK(seen.read() == m.values);
      const lazy<int> moved = shuffled(mixed, n, random);
      CHECK(moved.shape() == shape(n.extents));
      CHECK(evaluate(moved, brief()).read() == n.values);
      CHECK(sum(moved, brief()) == std::accumulate(n.values.begin(), n.values.end(), 0));
    }
  });
}

TEST_CASE("a lazy input takes any steps that its operands can follow, and refuses the others") {
  const device dev = open("host");
  const auto added = [](auto v, auto row) { return v + 100 * row; };
  const lazy<int> even = iota<int>(dev, {3, 4, 5}), uneven = map(added, even, iota<int>(dev, {3, 1, 1}));
  const model plain{{3, 4, 5}, counting<int>(60)};
  model computed = plain;
  for (int& v : computed.values) v += v / 20 * 100;
  std::mt19937 random(2);
  const auto between = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
  int followed = 0;
  for (int round = 0; round < 400; ++round) {
    const std::int64_t first = between(0, 59);
    const numbers shape{between(1, 3), between(1, 4)}, apart{between(-21, 21), between(-3, 3)};
    const auto from = static_cast<std::uint64_t>(first);
    if (refusal_of([&] { even.strided(from, shape, apart); }) == errc::out_of_range) {
      CHECK_THROWS(plain.picked(first, shape, apart));
      continue;
    }
    CHECK(evaluate(even.strided(from, shape, apart)).read() == plain.picked(first, shape, apart).values);
    if (refusal_of([&] { uneven.strided(from, shape, apart); }) == errc::shape_mismatch) continue;
    CHECK(evaluate(uneven.strided(from, shape, apart)).read() == computed.picked(first, shape, apart).values);
    ++followed;
  }
  CHECK(followed > 100);
  CHECK(evaluate(uneven.strided(60, {0, 2}, {7, 1})).empty());
  CHECK_REFUSED(shape_mismatch, "wf::evaluate it first", uneven.strided(0, {60}, {1}));
  CHECK_REFUSED(invalid_argument, "differ in length", even.strided(0, {2, 2}, {1}));
  CHECK_REFUSED(out_of_range, "leaves the 60", even.strided(1, {3}, {std::numeric_limits<std::int64_t>::min()}));
}

TEST_CASE("windows are strided over a lazy input with a border") {
  on_every_device([](const device& dev) {
    const ints values = counting<int>(20, 1);
    const auto from_before = [](auto i) { return i - 1; };
    const auto padded = value_or(gather(buffer(dev, values).reshape({4, 5}), map(from_before, iota<int>(dev, 6))), 100);
    numbers wanted(12);
    for (std::size_t i = 0; i < 12 * 9; ++i) {
      const std::size_t row = i / 27 + i % 9 / 3, column = i / 9 % 3 + i % 3;
      wanted[i / 9] += row == 0 || row == 5 ? 100 : values[(row - 1) * 5 + column];
    }
    CHECK(sum(padded.strided(0, {4, 3, 3, 3}, {5, 1, 5, 1}), axes{2, 3}, brief()).read() == wanted);
  });
}

TEST_CASE("the rows of a map_along follow its axes") {
  on_quick_devices([](const device& dev) {
    const view<int> x = buffer(dev, counting<int>(9)).reshape({3, 3});
    const auto both = map_along(
        [](auto v) {
          return std::tuple{v - across(v, op::min), across(v, op::max)};
        },
        axes{1}, x);
    const view<int> out = buffer<int>(dev, 9).reshape({3, 3});
    const buffer<int> tops(dev, 3);
    assign(std::tuple{out, tops.reshape({1, 3})}, both.permute({1, 0}));
    CHECK(out.read() == ints{0, 0, 0, 1, 1, 1, 2, 2, 2});
    CHECK(tops.read() == ints{2, 5, 8});
    CHECK(std::get<1>(evaluate(both.slice_axis(1, 0, 2))).read() == ints{2, 2, 5, 5, 8, 8});
    CHECK(std::get<1>(evaluate(both.strided(0, {3, 3}, {1, 3}))).read() == ints{2, 5, 8, 2, 5, 8, 2, 5, 8});
    CHECK_REFUSED(shape_mismatch, "", assign(std::tuple{out, tops.reshape({3, 1})}, both.strided(0, {3, 3}, {1, 3})));
  });
}

TEST_CASE("as sees the same bytes as another type") {
  on_every_device([](const device& dev) {
    const std::vector<std::uint8_t> data = counting<std::uint8_t>(96);
    std::vector<std::uint32_t> words(24);
    std::memcpy(words.data(), data.data(), data.size());
    const buffer bytes(dev, data);
    CHECK(bytes.as<std::uint32_t>().read() == words);
    const auto part = bytes.reshape({4, 24}).slice(3, 2, -2).slice_axis(1, 4, 8).as<std::uint32_t>();
    CHECK(part.shape() == shape{2, 2});
    CHECK(part.read() == std::vector{words[19], words[20], words[7], words[8]});
    CHECK(part.as<std::uint8_t>().slice(1, 1).read() == counting<std::uint8_t>(8, 28));
    CHECK(dot(bytes.slice(1, 2), bytes.as<std::uint32_t>().slice(0, 2), brief()) == words[0] + 2ULL * words[1]);
    CHECK_REFUSED(invalid_argument, "overlaps", assign(bytes.slice(0, 24), bytes.as<std::uint32_t>()));

    const buffer<std::complex<float>> z(dev, {{1, 2}, {3, 4}});
    assign(z.as<float>().slice(1, 2, 2), -1.0F);
    CHECK(z.read() == std::vector<std::complex<float>>{{1, -1}, {3, -1}});
    CHECK(z.slice(1, 1).reshape({}).as<float>().read() == std::vector<float>{3, -1});
    CHECK(bytes.slice(3, 0).as<float>().empty());
  });
}

TEST_CASE("bad axes, and bytes that another type cannot cover, are refused") {
  const view<std::uint8_t> x = buffer<std::uint8_t>(open("host"), 24).reshape({4, 6});
  CHECK_REFUSED(invalid_argument, "each of the 2 axes", x.permute({0}));
  CHECK_REFUSED(invalid_argument, "is repeated", x.permute({1, -1}));
  CHECK_REFUSED(invalid_argument, "axis 2 is out of range", zip(x, x).permute({2, 0}));
  CHECK_REFUSED(invalid_argument, "axis -3 is out of range", x.slice_axis(-3, 0, 1));
  CHECK_REFUSED(out_of_range, "leaves the 6", zip(x, x).slice_axis(1, 2, 3, 2));
  CHECK_REFUSED(shape_mismatch, "not contiguous", x.permute({1, 0}).as<float>());
  CHECK_REFUSED(shape_mismatch, "6 bytes", x.as<float>());
  CHECK_REFUSED(invalid_argument, "multiple of 4 bytes", x.slice_axis(1, 0, 4).as<float>());
  CHECK_REFUSED(invalid_argument, "multiple of 2 bytes", x.slice_axis(1, 1, 4).as<half>());
}

}  // namespace
}  // namespace wavefold::test::slicing_test
