// Element-wise results, against plain loops.
#include <complex>
#include <cstring>

#include "support/checks.hpp"
#include "support/trial_data.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::assign_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;

template <class T>
std::vector<T> random_bits(std::size_t count, dice& random) {
  std::vector<T> out(count);
  for (std::byte& b : std::as_writable_bytes(std::span(out))) b = static_cast<std::byte>(random.bits());
  return out;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

/// Copies random bits between two random layouts. Every element around the output's must stay as it was.
template <class T>
void copy_between_layouts(const device& dev, std::uint64_t seed) {
  INFO("seed ", seed, ", elements of ", sizeof(T), " bytes");
  dice random(seed, 0);
  shape extents;
  const std::uint64_t rank = 1 + random.below(4);
  while (extents.rank() < rank) extents.push_back(1 + random.below(rank == 1 ? 5000 : rank == 2 ? 150 : 20));
  layout_style written = layout_style::draw(random, rank);
  for (auto& spread : written.spread) spread += spread == 0 ? 1 : 0;
  const laid_out from(extents, layout_style::draw(random, rank), random), to(extents, written, random);
  const std::vector<T> source = random_bits<T>(from.room, random);
  std::vector<T> wanted = random_bits<T>(to.room, random);
  const buffer output(dev, wanted);
  assign(output.strided(to.at.first, extents, to.at.apart),
         buffer(dev, source).strided(from.at.first, extents, from.at.apart));
  const std::vector<std::uint64_t> read = places_of(from.at), set = places_of(to.at);
  for (std::size_t i = 0; i < set.size(); ++i) wanted[set[i]] = source[read[i]];
  CHECK(same_bits(output.read(), wanted));
}

TEST_CASE("a copy between any two layouts keeps every bit and touches nothing else") {
  on_every_device([](const device& dev) {
    for (std::uint64_t seed = 0; seed < (builds_slowly(dev) ? 2 : 12); ++seed) {
      copy_between_layouts<std::uint8_t>(dev, 5 * seed);
      copy_between_layouts<half>(dev, 5 * seed + 1);
      copy_between_layouts<float>(dev, 5 * seed + 2);
      if (builds_slowly(dev)) continue;
      copy_between_layouts<bfloat16>(dev, 5 * seed + 3);
      if (dev.supports<double>()) copy_between_layouts<std::complex<double>>(dev, 5 * seed + 4);
    }
  });
}

TEST_CASE("an assignment is cut to fit small bindings and allocations") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 2048, .allocation_bytes = 4096}});
    for (std::uint64_t seed = 100; seed < 106; ++seed) copy_between_layouts<float>(dev, seed);
  });
}

TEST_CASE("every half, and the floats that arithmetic would change, survive a copy") {
  on_every_device([](const device& dev) {
    std::vector<half> halves(65536);
    for (std::size_t i = 0; i < halves.size(); ++i) halves[i].bits = static_cast<std::uint16_t>(i);
    CHECK(same_bits(evaluate(buffer(dev, halves)).read(), halves));
    floats odd;
    for (const std::uint32_t bits : {0x80000000U, 1U, 0x807fffffU, 0x7f800001U, 0xffc12345U})
      odd.push_back(std::bit_cast<float>(bits));
    CHECK(same_bits(evaluate(buffer(dev, odd)).read(), odd));
  });
}

TEST_CASE("a map is written at any length and alignment, also in place") {
  on_every_device([](const device& dev) {
    const auto axpy = [](auto y, auto x, auto k) { return y + k * x; };
    for (const std::size_t n : {0U, 1U, 5U, 4099U, 70001U}) {
      CAPTURE(n);
      const buffer y(dev, counting<int>(n + 4)), x(dev, counting<int>(n + 4, 7));
      assign(y.slice(3, n), map(axpy, y.slice(3, n), x.slice(3, n), 10), brief());
      ints wanted = counting<int>(n + 4);
      for (std::size_t i = 3; i < n + 3; ++i) wanted[i] += 10 * (wanted[i] + 7);
      CHECK(y.read() == wanted);
    }
  });
}

TEST_CASE("a transpose of any size goes through tiles, beside an operand that does not") {
  on_every_device([](const device& dev) {
    for (const auto [rows, columns] : {std::array<int, 2>{16, 16}, {129, 67}, {64, 260}}) {
      const auto n = static_cast<std::size_t>(rows) * static_cast<std::size_t>(columns);
      const buffer x(dev, counting<int>(n));
      const auto turned = x.strided(0, {rows, columns}, {1, rows});
      const buffer<int> sums =
          evaluate(map([](auto a, auto b) { return a + 2 * b; }, turned, x.reshape({rows, columns})));
      ints wanted;
      for (int i = 0; i < rows * columns; ++i) wanted.push_back(i % columns * rows + i / columns + 2 * i);
      CHECK(sums.shape() == shape{rows, columns});
      CHECK(sums.read() == wanted);
    }
  });
}

TEST_CASE("an output of another type is converted as by cast") {
  on_every_device([](const device& dev) {
    dice random(1, 0);
    floats x{65519.9F, 65520, -0.0F, 0x1p-25F, 0x1.1p-25F, 0x1.ffcp-15F, infinity, 2049, 2051};
    while (x.size() < 5000)
      x.push_back(std::ldexp(static_cast<float>(random.below(1 << 24)), -static_cast<int>(random.below(52))));
    const buffer<half> narrow(dev, x.size());
    assign(narrow, buffer(dev, x));
    CHECK(same_bits(narrow.read(), std::vector<half>(x.begin(), x.end())));
  });
  on_quick_devices([](const device& dev) {
    const buffer<std::uint8_t> bytes(dev, 5);
    assign(bytes, buffer<float>(dev, {-3.0F, 2.9F, 300.0F, nan, 255.0F}));
    CHECK(bytes.read() == std::vector<std::uint8_t>{0, 2, 255, 0, 255});
    const buffer<std::complex<float>> pairs(dev, 2);
    assign(pairs, buffer<int>(dev, {4, -5}));
    CHECK(pairs.read() == std::vector<std::complex<float>>{4, -5});
  });
}

TEST_CASE("the input broadcasts, and each component has an output") {
  on_quick_devices([](const device& dev) {
    const buffer<int> table(dev, 6);
    assign(table, 9);
    assign(table.reshape({2, 3}).slice(1, 1), iota<int>(dev, 3));
    CHECK(table.read() == ints{9, 9, 9, 0, 1, 2});
    const auto [twice, is_odd] =
        evaluate(map([](auto v) { return std::tuple(2.0F * cast<float>(v), v % 2 == 1); }, table));
    CHECK(twice.read() == floats{18, 18, 18, 0, 2, 4});
    CHECK(is_odd.read() == std::vector<std::uint8_t>{1, 1, 1, 0, 1, 0});
    const buffer<int> other(dev, counting<int>(6, 10));
    assign(std::tuple(table, other), zip(other, table));
    CHECK(table.read() == counting<int>(6, 10));
    CHECK(other.read() == ints{9, 9, 9, 0, 1, 2});
  });
}

TEST_CASE("an illegal overlap or shape is refused before any launch") {
  on_quick_devices([](const device& real) {
    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    const buffer x(dev, counting<int>(16));
    const auto square = x.reshape({4, 4});
    CHECK_REFUSED(invalid_argument, "other than element for element", assign(x.slice(1, 15), x.slice(0, 15)));
    CHECK_REFUSED(invalid_argument, "other than element for element", assign(x, x.slice(15, 16, -1)));
    CHECK_REFUSED(invalid_argument, "other than element for element", assign(square, x.strided(0, {4, 4}, {1, 4})));
    CHECK_REFUSED(invalid_argument, "other than element for element", assign(square, x.slice(0, 4)));
    CHECK_REFUSED(invalid_argument, "overlaps itself", assign(x.slice(0, 3, 0), 1));
    CHECK_REFUSED(invalid_argument, "another output",
                  assign(std::tuple(x, x), zip(iota<int>(dev, 16), iota<int>(dev, 16))));
    CHECK_REFUSED(shape_mismatch, "does not broadcast", assign(square, iota<int>(dev, 3)));
    CHECK_REFUSED(device_mismatch, "two devices", assign(x, iota<int>(real, 16)));
    CHECK_REFUSED(invalid_argument, "no buffer", assign(view<int>(), x));
    CHECK(driver->launches == 0);
    CHECK(x.read() == counting<int>(16));
    assign(x.slice(0, 8, 2), x.slice(1, 8, 2));
    CHECK(x.slice(0, 4).read() == ints{1, 1, 3, 3});
  });
}

TEST_CASE("the plan of an assignment takes any layout and smaller size, and builds and allocates nothing more") {
  on_quick_devices([](const device& real) {
    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    const buffer x(dev, counting<int>(600)), y(dev, ints(600));
    const auto negated = [](const view<int>& v) { return map([](auto a) { return -a; }, v); };
    const plan negate(negated(x.reshape({20, 30})));
    CHECK(negate.report().family == kernel_family::store);
    CHECK(negate.run(negated(x.slice(1, 4).reshape({2, 2}))).read() == ints{-1, -2, -3, -4});
    const auto before = std::pair(driver->programs.size(), driver->allocations);
    negate.enqueue(negated(x.strided(1, {2, 3}, {1, 7})), y.strided(5, {2, 3}, {-1, -2})).wait();
    CHECK(std::pair(driver->programs.size(), driver->allocations) == before);
    CHECK(y.slice(0, 7).read() == ints{-16, -15, -9, -8, -2, -1, 0});
    CHECK_REFUSED(too_large, "plan for the largest", negate.run(negated(x.strided(0, {2, 600}, {0, 1}))));
    CHECK_REFUSED(invalid_argument, "not those planned", negate.run(x.reshape({20, 30})));

    const buffer<float> wide(dev, 3);
    plan(negated(x.slice(0, 3)), wide).enqueue(negated(x.slice(4, 3)), wide);
    CHECK(wide.read() == floats{-4, -5, -6});
  });
}

TEST_CASE("lazy inputs take reshape and slice, as views do") {
  on_quick_devices([](const device& dev) {
    const auto column = iota<int>(dev, 3).reshape({3, 1});
    const auto table = map([](auto r, auto c, auto k) { return k * r + c; }, column, buffer<int>(dev, {1, 2}), 10);
    CHECK(evaluate(table).read() == ints{1, 2, 11, 12, 21, 22});
    CHECK(evaluate(table.slice(2, 2, -2)).read() == ints{21, 22, 1, 2});
    CHECK(evaluate(region(table, {.x = 1, .y = 1, .width = 1, .height = 2})).read() == ints{12, 22});
    CHECK(sum(table.reshape({3, 2, 1}), axes{1, 2}).read() == std::vector<std::int64_t>{3, 23, 43});
    CHECK_REFUSED(shape_mismatch, "wf::evaluate it first", table.reshape({6}));
    CHECK_REFUSED(shape_mismatch, "{4}", column.reshape({4}));
    CHECK_REFUSED(out_of_range, "3 elements", column.slice(2, 2));
  });
}

TEST_CASE("kept axes broadcast against the input, and axes and shapes come from ranges") {
  on_quick_devices([](const device& dev) {
    const auto m = buffer(dev, counting<float>(6)).reshape(shape(std::vector<std::size_t>{2, 3}));
    const buffer<float> means = mean(m, axes{1}.keep());
    CHECK(means.shape() == shape{2, 1});
    CHECK(evaluate(map([](auto v, auto c) { return v - c; }, m, means)).read() == floats{-1, 0, 1, -1, 0, 1});
    CHECK(sum(m, axes(ints{0, -1}).keep()).shape() == shape{1, 1});
    CHECK(sum(m, axes(std::array{0})).read() == floats{3, 5, 7});
    CHECK_REFUSED(invalid_argument, "at most 8", axes(ints(9)));
  });
}

TEST_CASE("a large strided view is read and written in a few trips, in whole or in part") {
  on_every_device([](const device& real) {
    constexpr std::size_t side = 300;
    const auto driver = std::make_shared<watched_driver>(real);
    const buffer x(open_through(driver), counting<int>(side * side));
    const view<int> turned = x.strided(0, {side, side}, {1, side});
    ints wanted;
    for (std::size_t i = 0; i < side * side; ++i) wanted.push_back(static_cast<int>(i % side * side + i / side));
    CHECK(turned.read() == wanted);
    ints part(50000);
    turned.read(part, 777);
    CHECK(std::equal(part.begin(), part.end(), wanted.begin() + 777));

    const view<int> reversed = x.slice(side * side - 1, side * side, -1);
    reversed.write(counting<int>(80000), 5);
    const std::uint64_t before = driver->writes;
    reversed.write(counting<int>(80000), 5);
    CHECK(driver->writes == before + 1);
    wanted = counting<int>(side * side);
    std::iota(wanted.rbegin() + 5, wanted.rbegin() + 80005, 0);
    CHECK(x.read() == wanted);

    // So sparse a view goes through a kernel on every device.
    const view<int> sparse = x.slice(3, 9000, 10);
    sparse.write(counting<int>(9000));
    for (std::size_t i = 0; i < 9000; ++i) wanted[3 + 10 * i] = static_cast<int>(i);
    CHECK(sparse.read() == counting<int>(9000));
    CHECK(x.read() == wanted);
  });
}

}  // namespace
}  // namespace wavefold::test::assign_test
