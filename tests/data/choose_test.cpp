// `where`, `first_n` and `gather`, against plain loops.
#include "support/checks.hpp"
#include "support/choice_trial.hpp"

namespace wavefold::test::choose_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;
using totals = std::vector<std::int64_t>;

ints drawn(std::size_t count, int least, int most) {
  dice random(count, static_cast<std::uint64_t>(most));
  ints out(count);
  for (int& x : out)
    x = least + static_cast<int>(random.below(static_cast<std::uint64_t>(std::int64_t{most} - least + 1)));
  return out;
}

TEST_CASE("masked elements are skipped, whatever they hold, and indices still count them") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {nan, 2, infinity, 7, 3, 9});
    const auto some = where(x, buffer<std::uint8_t>(dev, {0, 1, 0, 5, 1, 0}));
    const auto [total, average, best] = reduce(some, op::fuse(op::sum, op::mean, op::argmax), brief());
    CHECK(floats{total, average, best.value} == floats{12, 4, 7});
    CHECK(best.index == 3);
    if (builds_slowly(dev)) return;
    CHECK(exact_sum(some) == 12);
    CHECK(argmin(where(x, buffer<float>(dev, {-0.0F}))).index == no_index);
    CHECK(max(where(x.reshape({3, 2}), iota<int>(dev, 2)), axes{0}).read() == floats{-infinity, 9});
    CHECK(dot(map([](auto v) { return v + 1; }, some), where(x, map([](auto v) { return v > 2; }, x))) == 68);
    CHECK(sum(some, segments{buffer<int>(dev, {0, 1, 4, 6})}).read() == floats{0, 9, 3});
  });
}

TEST_CASE("evaluate gives 0 where an element does not count, and assign leaves the output") {
  on_every_device([](const device& dev) {
    const ints mask = drawn(5003, 0, 9);
    const auto some = where(iota<int>(dev, mask.size()), buffer(dev, mask));
    ints zeroed = counting<int>(mask.size()), left = zeroed;
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] == 0) std::tie(zeroed[i], left[i]) = std::pair(0, -1);
    }
    const buffer out(dev, ints(mask.size(), -1));
    assign(out, some);
    CHECK(out.read() == left);
    if (builds_slowly(dev)) return;
    CHECK(evaluate(some).read() == zeroed);
    CHECK(plan(some, out).run(some).read() == zeroed);
    plan(some).enqueue(some, out);
    CHECK(out.read() == zeroed);
  });
}

TEST_CASE("first_n reads its count afresh at each call, and clamps it") {
  on_every_device([](const device& dev) {
    constexpr std::int64_t rows = 9001;
    const buffer x(dev, counting<int>(3 * rows));
    const buffer<std::int64_t> count(dev, 1);
    const auto live = first_n(x.reshape({rows, 3}), count);
    const plan summing(live, op::sum, brief());
    for (const std::int64_t n : totals{0, 1, 4097, rows, -5, (std::int64_t{1} << 32) + 2}) {
      CAPTURE(n);
      count.write({n});
      const std::int64_t k = std::clamp<std::int64_t>(n, 0, rows), column = 3 * k * (k - 1) / 2;
      CHECK(summing.run(live) == 3 * column + 3 * k);
      if (builds_slowly(dev)) continue;
      CHECK(sum(live, axes{0}).read() == totals{column, column + k, column + 2 * k});
      CHECK(count_nonzero(sum(live, axes{1})) == static_cast<std::uint64_t>(k));
      CHECK(sum(first_n(x.slice(1, rows), count)) == k * (k + 1) / 2);
      CHECK(sum(first_n(x.slice(rows, rows, -1), count)) == k * (2 * rows + 1 - k) / 2);
    }
  });
}

TEST_CASE("gathered entries are those named, and an index outside the input does not count") {
  on_every_device([](const device& dev) {
    for (const std::size_t width : {1U, 16U, 5U}) {
      CAPTURE(width);
      constexpr int entries = 300;
      const ints table = drawn(entries * width, 1, 1000), indices = drawn(2001, -20, entries + 20);
      const auto picked = gather(buffer(dev, table).reshape({entries, width}), buffer(dev, indices));
      ints wanted;
      totals by_row(indices.size()), by_column(width);
      for (std::size_t i = 0; i < indices.size() * width; ++i) {
        const int index = indices[i / width];
        wanted.push_back(index >= 0 && index < entries ? table[static_cast<std::size_t>(index) * width + i % width]
                                                       : 0);
        by_row[i / width] += wanted[i];
        by_column[i % width] += wanted[i];
      }
      CHECK(picked.shape() == shape{indices.size(), width});
      CHECK(sum(picked, axes{0}).read() == by_column);
      if (builds_slowly(dev)) break;
      CHECK(sum(picked, axes{1}).read() == by_row);
      CHECK(evaluate(picked).read() == wanted);
      CHECK(min(picked) == *std::ranges::min_element(wanted, {}, [](int v) { return static_cast<unsigned>(v - 1); }));
    }
  });
}

TEST_CASE("a sparse matrix times a vector is a dot over segments") {
  on_every_device([](const device& dev) {
    const buffer<float> values(dev, {1.0F, 2.0F, 3.0F, 4.0F}), x(dev, {10.0F, 100.0F, 1000.0F});
    const buffer<std::uint32_t> columns(dev, {0, 2, 1, 2}), rows(dev, {0, 2, 2, 4});
    CHECK(dot(values, gather(x, columns), segments{rows}).read() == floats{2010, 0, 4300});
  });
}

TEST_CASE("a plan gathers, though its check cuts the input into pieces that are shorter than a gather reaches") {
  on_quick_devices([](const device& dev) {
    const auto picked = gather(buffer<std::int64_t>(dev, {10, 20, 30}), buffer<int>(dev, {2, 0, 2, 7}));
    CHECK(plan(picked, op::sum, brief()).run(picked) == 70);
    const segments pairs{buffer<int>(dev, {0, 2, 4})};
    CHECK(plan(picked, op::sum, pairs, brief()).run(picked).read() == totals{40, 30});
  });
}

TEST_CASE("a gather takes lazy, reversed, gathered and empty sources, and lazy indices of any type") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<int>(8, 10));
    const buffer<std::int64_t> far(dev, {7, (std::int64_t{1} << 32) + 1, 2, -1});
    CHECK(evaluate(gather(x.slice(7, 8, -1), far)).read() == ints{10, 0, 15, 0});
    CHECK(
        evaluate(gather(map([](auto v, auto i, auto k) { return v * i + k; }, x, iota<int>(dev, 8), 1), far)).read() ==
        ints{120, 0, 25, 0});
    const auto doubled = map([](auto i) { return cast<std::int8_t>(2 * i - 2); }, iota<int>(dev, {2, 3}));
    CHECK(evaluate(gather(x, doubled)).read() == ints{0, 10, 12, 14, 16, 0});
    CHECK(evaluate(gather(gather(x, far), buffer<std::uint8_t>(dev, {2, 1, 0, 200}))).read() == ints{12, 0, 17, 0});
    CHECK(evaluate(gather(iota<int>(dev, 18), gather(x, far))).read() == ints{17, 0, 12, 0});
    CHECK(evaluate(gather(first_n(x, buffer<int>(dev, {3})), far)).read() == ints{0, 0, 12, 0});
    CHECK(argmax(gather(buffer<int>(dev, 0), far)).index == no_index);

    std::vector<half> odd(2);
    odd[1].bits = 0x7d01;
    CHECK(evaluate(gather(buffer(dev, odd), buffer<int>(dev, {1}))).read()[0].bits == 0x7d01);
  });
}

TEST_CASE("random chains of choices give every algorithm the elements that plain loops choose") {
  on_quick_devices([](const device& dev) {
    for (std::uint64_t kind = 0; kind < 6; ++kind) {
      INFO("kind ", kind);
      CHECK(choice_trial(dev, brief(), kind, kind, 3000) == "");
    }
  });
}

TEST_CASE("a choice that cannot be made is refused") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id);
    const buffer x(dev, counting<int>(16));
    CHECK_REFUSED(shape_mismatch, "broadcast", where(x, x.slice(0, 3)));
    CHECK_REFUSED(shape_mismatch, "one element", first_n(x, x));
    CHECK_REFUSED(shape_mismatch, "no axes", gather(x.slice(0, 1).reshape({}), x));
    CHECK_REFUSED(shape_mismatch, "more than 8 axes", gather(x.reshape({2, 2, 2, 2, 1}), x.reshape({2, 2, 2, 2, 1})));
    CHECK_REFUSED(device_mismatch, "two devices", first_n(x, buffer<int>(real, 1)));
    CHECK_REFUSED(invalid_argument, "overlaps the input", assign(x.slice(8, 8), gather(x, iota<int>(dev, 8))));
  });
}

}  // namespace
}  // namespace wavefold::test::choose_test
