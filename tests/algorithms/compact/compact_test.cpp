// Compaction and runs, against plain loops.
#include <bit>

#include "support/trial_checks.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::compact_test {
namespace {

using ints = std::vector<int>;
using floats = std::vector<float>;
using counts = std::vector<std::uint64_t>;

TEST_CASE("the manual's runs") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<int> keys(dev, {7, 7, 2, 2, 2, 9});
    const wf::buffer<float> x(dev, {3, 1, 4, 1, 5, 9});
    auto [unique, bounds] = wf::runs(keys);                       // 7 2 9, and 0 2 5 6
    wf::buffer<float> totals = wf::sum(x, wf::segments{bounds});  // 4 10 9
    CHECK(unique.read() == ints{7, 2, 9});
    CHECK(bounds.read() == counts{0, 2, 5, 6});
    CHECK(totals.read() == floats{4, 10, 9});
  });
}

TEST_CASE("compaction of any shape and layout agrees with a loop, also into outputs that are too short") {
  on_every_device([](const device& dev) { try_kinds<compaction_trial>(dev, {}, 0, builds_slowly(dev) ? 2 : 8); });
}

TEST_CASE("every strategy compacts") {
  on_quick_devices([](const device& dev) {
    for (const strategy way : general_strategies_of(dev)) try_kinds<compaction_trial>(dev, brief(way), 9, 2);
  });
}

TEST_CASE("a compaction that looks back keeps none, some or all of a tile, and stops at the end of its output") {
  on_every_device([](const device& real) {
    if (real.info().backend == "host") return;
    if (!detail::internals::of(real)->capabilities().single_launch) return skip("a device cannot look back");
    const auto driver = std::make_shared<watched_driver>(real);
    driver->claims.compute_units = 2;
    // A tile of 512 elements is staged in two turns.
    const device dev = open_through(driver, {.limits = {.shared_bytes = 1024}});
    ints data = counting<int>(40 * 512 - 3), mask, kept;
    for (const int i : data) mask.push_back(i / 1000 % 3 == 0 ? i % 7 : i / 1000 % 3 - 1);
    std::ranges::copy_if(data, std::back_inserter(kept), [&](int i) { return mask[static_cast<std::size_t>(i)] != 0; });
    const auto some = where(buffer(dev, data), buffer(dev, mask));
    const plan keep(some, op::compact, {.settings = settings{strategy::shared_memory, 32, 16, 4, 2}});
    CHECK(keep.report().launches == 4);
    for (const std::size_t room : {kept.size(), kept.size() - 700}) {
      const buffer<int> out(dev, room + 1);
      const buffer<std::uint64_t> count(dev, 1);
      keep.enqueue(some, std::tuple{out.slice(0, room), count});
      CHECK(count.read() == counts{kept.size()});
      CHECK(out.slice(0, room).read() == ints(kept.data(), kept.data() + room));
      CHECK(out.read().back() == 0);
    }
  });
}

TEST_CASE("compaction is cut to fit small bindings, allocations and workgroups, and the fewest buffers") {
  on_quick_devices([](const device& real) {
    try_kinds<compaction_trial>(open(real.info().id, {.limits = {12, 1024, 4, 2048, 4096}}), {}, 20, 6, 6000);
  });
}

TEST_CASE("what is masked, past first_n or gathered from outside is skipped by scans, compaction and runs") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {5, 5, 7, 5, 9}), mask(dev, {0, 1, 0, 1, 1}), three(dev, {3}),
        picks(dev, {4, -1, 2, 9, 0});
    CHECK(compact(first_n(x, three)).read() == ints{5, 5, 7});
    CHECK(compact(gather(x, picks)).read() == ints{9, 7, 5});
    CHECK(offsets_of(gather(x, picks)).read() == counts{0, 9, 9, 16, 16, 21});
    CHECK(offsets_of(gather(x, picks.slice(0, 0))).read() == counts{0});
    CHECK(exclusive_scan(where(x, mask), op::sum_as<int>).read() == ints{0, 0, 5, 5, 10});
    CHECK(reduce(where(x.slice(0, 3), mask.slice(0, 3)), op::last) == 5);
    const auto [unique, bounds] = runs(where(x, mask));
    CHECK(unique.read() == ints{5, 9});
    CHECK(bounds.read() == counts{1, 4, 5});
  });
}

TEST_CASE("a long input gives exactly its runs, whether they are fewer than the first call has room for or more") {
  on_quick_devices([](const device& dev) {
    constexpr unsigned size = 1 << 20;
    for (const unsigned length : {size / 3 + 1, 32U, 31U}) {
      const auto [unique, bounds] =
          runs(map([](auto i, auto each) { return i / each; }, iota<unsigned>(dev, size), length));
      counts wanted;
      for (unsigned first = 0; first < size; first += length) wanted.push_back(first);
      CHECK(unique.read() == counting<unsigned>(wanted.size()));
      wanted.push_back(size);
      CHECK(bounds.read() == wanted);
    }
  });
}

TEST_CASE("no keys have no runs and one bound") {
  on_quick_devices([](const device& dev) {
    const auto [unique, bounds] = runs(buffer<int>(dev, 0));
    CHECK(unique.empty());
    CHECK(bounds.read() == counts{0});
    CHECK(compact(buffer<int>(dev, 0)).empty());
  });
}

TEST_CASE("zeros of both signs are one key, as are all NaNs, and the first of a run keeps its bits") {
  on_quick_devices([](const device& dev) {
    const auto odd_nan = std::bit_cast<float>(0xffc12345U);
    const auto [unique, bounds] = runs(buffer<float>(dev, {-0.0F, 0, 0x1p-149F, odd_nan, nan, 1}));
    CHECK(bounds.read() == counts{0, 2, 3, 5, 6});
    const floats keys = unique.read();
    CHECK(std::bit_cast<unsigned>(keys[0]) == 0x80000000U);
    CHECK(std::bit_cast<unsigned>(keys[2]) == 0xffc12345U);
  });
}

TEST_CASE("a key of several components changes when any does") {
  on_quick_devices([](const device& dev) {
    const buffer<int> major(dev, {1, 1, 1, 2});
    const buffer<std::uint64_t> minor(dev, {5, 5, (1ULL << 40) + 5, (1ULL << 40) + 5});
    const auto [first, second, bounds] = runs(zip(major, minor));
    CHECK(first.read() == ints{1, 1, 2});
    CHECK(second.read() == counts{5, (1ULL << 40) + 5, (1ULL << 40) + 5});
    CHECK(bounds.read() == counts{0, 2, 3, 4});
  });
}

TEST_CASE("a plan's outputs have one axis, its count one element, and none overlaps the input") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<int>(6));
    const buffer<int> out(dev, 8);
    const buffer<std::uint64_t> count(dev, 2);
    const plan keep(x, op::compact);
    CHECK_REFUSED(shape_mismatch, "the output has the shape {2}", keep.enqueue(x, std::tuple{out, count}));
    CHECK_REFUSED(shape_mismatch, "the output has the shape {2, 4}",
                  keep.enqueue(x, std::tuple{out.reshape({2, 4}), count.slice(0, 1)}));
    CHECK_REFUSED(invalid_argument, "overlaps the input", keep.enqueue(x, std::tuple{x, count.slice(0, 1)}));
    const auto [kept, found] = keep.run(x);
    CHECK(kept.read() == counting<int>(6));
    CHECK(found.read() == counts{6});
  });
}

}  // namespace
}  // namespace wavefold::test::compact_test
