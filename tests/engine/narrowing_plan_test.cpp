// Counts and offsets into 32-bit outputs of plans.
#include "support/checks.hpp"

namespace wavefold::test::narrowing_plan_test {
namespace {

using ints = std::vector<int>;
using words = std::vector<std::uint32_t>;

TEST_CASE("a count goes into one word of an indirect draw's arguments") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, {0, 5, 0, 6, 7}), kept(dev, 2);
    const buffer<std::uint32_t> draw(dev, {9, 9, 9, 9});
    const plan packing(where(x, x), op::compact);
    packing.enqueue(where(x, x), std::tuple(kept, draw.slice(1, 1))).wait();
    CHECK(kept.read() == ints{5, 6});
    CHECK(draw.read() == words{9, 3, 9, 9});
    if (builds_slowly(dev)) return;

    const plan counting_plan(where(x, x), op::count, brief());
    const sequence step = capture(dev, [&] { counting_plan.enqueue(where(x, x), draw.slice(2, 1)); });
    x.write({1});
    step.enqueue();
    CHECK(draw.read() == words{9, 3, 4, 9});
    plan(x, bins{2, 0, 10}).enqueue(x, draw.slice(3, 2, -3));
    CHECK(draw.read() == words{3, 3, 4, 2});
  });
}

TEST_CASE("offsets go into 32 bits, and leave the rest of the output") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {4, 4, 1, 1, 1}), heads(dev, 5), starts(dev, ints(6, -1)), found(dev, 1);
    const plan finding(x, op::runs, brief());
    finding.enqueue(x, std::tuple(heads, starts, found));
    CHECK(starts.read() == ints{0, 2, 5, -1, -1, -1});
    CHECK(found.read() == ints{2});
    finding.enqueue(x.slice(1, 4), std::tuple(heads, starts.slice(0, 2), buffer<std::uint64_t>(dev, 1)));
    CHECK(starts.read() == ints{0, 1, 5, -1, -1, -1});

    const plan summing(x, op::offsets, brief());
    summing.enqueue(x, starts);
    CHECK(starts.read() == ints{0, 4, 8, 9, 10, 11});
    constexpr int most = std::numeric_limits<int>::max();
    x.write({most - 1, -3, 2, most, most});
    summing.enqueue(x, starts);
    CHECK(starts.read() == ints{0, most - 1, most - 1, most, most, most});
  });
}

TEST_CASE("a count that could overflow, and a result that is no count, are refused") {
  const device dev = open("host");
  const buffer<std::uint32_t> x(dev, {1, 0, 1}), out(dev, words{9});
  const auto repeated = [&](std::uint64_t size) { return x.strided(0, {size}, {0}); };
  const plan large(repeated(0xffffffff), op::count_nonzero), larger(repeated(0x100000000), op::count_nonzero);
  CHECK_REFUSED(too_large, "could overflow", larger.enqueue(x, out));
  CHECK_REFUSED(too_large, "int32_t", large.enqueue(x, out.as<int>()));
  CHECK_REFUSED(invalid_argument, "counts or offsets", plan(x, op::sum).enqueue(x, out));
  CHECK_REFUSED(invalid_argument, "counts or offsets",
                plan(x, op::then(op::count, [](auto n) { return n << 40; })).enqueue(x, out));
  CHECK_REFUSED(invalid_argument, "overlaps", large.enqueue(x, x.slice(0, 1)));
  CHECK(out.read() == words{9});
  large.enqueue(x, out);
  CHECK(out.read() == words{2});
}

}  // namespace
}  // namespace wavefold::test::narrowing_plan_test
