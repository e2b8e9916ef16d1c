// Buffers, their views, and copies between them and the host.
#include "support/checks.hpp"
#include "support/trial_data.hpp"

namespace wavefold::test::buffer_test {

using ints = std::vector<int>;

TEST_CASE("a buffer holds what it was made from, or zeros") {
  on_every_device([](const device& dev) {
    CHECK(buffer<int>(dev, {4, 5}).read() == ints{4, 5});
    CHECK(buffer(dev, counting<int>(1001)).read() == counting<int>(1001));
    // The first buffer's memory is likely to be reused for the second.
    CHECK(buffer(dev, ints(1001, -1)).size() == 1001);
    CHECK(buffer<int>(dev, 1001).read() == ints(1001));
    CHECK(buffer<int>(dev, 0).read().empty());
    CHECK(buffer(dev, ints()).empty());
  });
}

TEST_CASE("a write changes its own bytes only, at any offset") {
  on_every_device([](const device& dev) {
    std::vector<std::uint8_t> wanted(23, 9);
    const buffer x(dev, wanted);
    for (std::uint8_t first = 0; first < 9; ++first) {
      const auto piece = counting<std::uint8_t>(first + 1U, first);
      x.write(piece, first);
      std::copy(piece.begin(), piece.end(), wanted.begin() + first);
      CHECK(x.read() == wanted);
    }
  });
}

TEST_CASE("slices, shapes and steps pick the elements that they name") {
  const buffer x(open("host"), counting<int>(12));
  CHECK(x.slice(2, 3).read() == ints{2, 3, 4});
  CHECK(x.slice(1, 3, 4).read() == ints{1, 5, 9});
  CHECK(x.slice(11, 3, -5).read() == ints{11, 6, 1});
  CHECK(x.slice(7, 2, 0).read() == ints{7, 7});
  CHECK(x.slice(12, 0).empty());
  CHECK(x.slice(1, 5, 2).slice(4, 2, -3).read() == ints{9, 3});
  CHECK(x.reshape({3, 4}).slice(2, 2, -2).read() == ints{8, 9, 10, 11, 0, 1, 2, 3});
  CHECK(x.slice(10, 6, -2).reshape({2, 3}).read() == ints{10, 8, 6, 4, 2, 0});
  CHECK(x.strided(1, {2, 3}, {1, 4}).read() == ints{1, 5, 9, 2, 6, 10});
  const std::size_t pitch = 4;
  const short two = 2;
  CHECK(x.strided(8, {two, std::size_t{2}}, {-pitch, 1}).read() == ints{8, 9, 4, 5});
  CHECK(x.reshape({2, 1, 3, 2}).shape() == shape{2, 1, 3, 2});
}

void check_read_and_write(const device& dev, std::uint64_t room, const placement& at) {
  ints stored = counting<int>(room);
  const buffer x(dev, stored);
  const view<int> part = x.strided(at.first, at.extents, at.apart);
  ints picked;
  ints written;
  for (const std::uint64_t place : places_of(at)) {
    picked.push_back(static_cast<int>(place));
    written.push_back(stored[place] = -picked.back());
  }
  CHECK((part.read() == picked));
  part.write(written);
  CHECK((x.read() == stored));
}

TEST_CASE("views of random layouts read and write their own elements, also across allocations") {
  on_every_device([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.allocation_bytes = 256}});
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
      INFO("seed ", seed);
      dice random(seed, 0);
      shape extents;
      for (std::uint64_t axes_left = 1 + random.below(4); axes_left > 0; --axes_left)
        extents.push_back(1 + random.below(3));
      const laid_out where(extents, layout_style::draw(random, extents.rank()), random);
      check_read_and_write(dev, where.room, where.at);
    }
  });
}

TEST_CASE("views of several megabytes read and write their own elements, in any order of axes") {
  constexpr std::int64_t a = 331, b = 43, c = 101;
  on_every_device([](const device& dev) {
    for (const placement& at : {placement{0, {c, b, a}, {1, c, b * c}},
                                {(a - 1) * b * c, {b, a, c}, {c, -b * c, 1}},
                                {b * c - 1, {c, a, 1, b}, {-1, b * c, 0, -c}},
                                {1, {b * c / 2, a}, {2, b * c}}}) {
      INFO("first ", at.first);
      check_read_and_write(dev, a * b * c, at);
    }
  });
}

TEST_CASE("an axis of one entry may have any step") {
  on_every_device([](const device& dev) { check_read_and_write(dev, 9, {8, {1, 9}, {INT64_MAX, -1}}); });
}

TEST_CASE("a view keeps its buffer alive") {
  on_every_device([](const device& dev) {
    const view<int> tail = buffer(dev, counting<int>(100)).slice(98, 2);
    const buffer other(dev, ints(100, -1));
    CHECK(tail.read() == ints{98, 99});
  });
}

TEST_CASE("a view or a copy that leaves its buffer is refused, however its numbers overflow") {
  const buffer x(open("host"), counting<int>(10));
  constexpr auto most = std::numeric_limits<std::uint64_t>::max();
  constexpr auto least = std::numeric_limits<std::int64_t>::min();
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(5, 6));
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(11, 0));
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(most, 2));
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(2, 4, -1));
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(0, 3, least));
  CHECK_REFUSED(out_of_range, "10 elements", x.slice(0, 5, std::int64_t{1} << 62));
  CHECK_REFUSED(out_of_range, "4 elements", x.slice(2, 4).slice(3, 2));
  CHECK_REFUSED(out_of_range, "{3, 3}", x.strided(0, {3, 3}, {4, 1}));
  CHECK_REFUSED(out_of_range, "10 elements", x.write({1, 2}, 9));
  CHECK_REFUSED(out_of_range, "10 elements", x.write(ints(11)));
  CHECK_REFUSED(too_large, "too many", x.slice(1, most));
  CHECK_REFUSED(too_large, "too many", x.strided(0, {1ULL << 32, 1ULL << 32}, {0, 0}));
  CHECK(x.read() == counting<int>(10));
}

TEST_CASE("a shape that makes no sense is refused") {
  const buffer x(open("host"), counting<int>(12));
  CHECK_REFUSED(shape_mismatch, "{5, 2}", x.reshape({5, 2}));
  CHECK_REFUSED(shape_mismatch, "start from its buffer", x.strided(0, {2, 3}, {4, 1}).reshape({6}));
  CHECK_REFUSED(invalid_argument, "negative", x.reshape({-1, 4}));
  CHECK_REFUSED(invalid_argument, "at most 8", x.reshape({1, 1, 1, 1, 1, 1, 2, 2, 3}));
  CHECK_REFUSED(invalid_argument, "differ in length", x.strided(0, {2, 3}, {1}));
  CHECK_REFUSED(invalid_argument, "no buffer", sum(view<int>()));
}

TEST_CASE("an impossible size is refused at once, and the device still works") {
  on_every_device([](const device& dev) {
    CHECK_REFUSED(out_of_memory, "cannot fit", buffer<float>(dev, std::uint64_t{1} << 50));
    CHECK_REFUSED(too_large, "too many", buffer<double>(dev, std::uint64_t{1} << 61));
    CHECK_REFUSED(too_large, "too many", buffer<float>(dev, ~std::uint64_t{0}));
    CHECK(buffer<int>(dev, {1, 2}).read() == ints{1, 2});
  });
}

}  // namespace wavefold::test::buffer_test
