// Reductions and scans by key that sort their entries.
#include <cmath>

#include "support/group_trial.hpp"
#include "support/keyed_data.hpp"
#include "support/least_device.hpp"
#include "support/trial_checks.hpp"

namespace wavefold::test::sorted_test {
namespace {

using std::int64_t, std::uint32_t, std::uint64_t;
using floats = std::vector<float>;

TEST_CASE("random reductions and scans by key agree with plain loops") {
  on_quick_devices(
      [](const device& dev) { try_kinds<keyed_trial>(dev, {}, 0, dev.info().backend == "host" ? 48 : 9); });
}

TEST_CASE("a scan by key keeps the input's order, in place too, and an entry with no key gets the identity") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 4, 8, nan, 32, 64});
    const keys by{buffer<int>(dev, {2, 0, 2, 2, -1, 0, 3}), 3};
    CHECK(inclusive_scan(x, op::sum, by).read() == floats{1, 2, 5, 13, 0, 34, 0});
    CHECK(exclusive_scan(x, op::sum, by).read() == floats{0, 0, 1, 5, 0, 2, 0});
    const plan running(x, op::inclusive(op::sum), by);
    const keys others{buffer<int>(dev, {0, 0, 1, 1, 2, 0, 1}), 2};
    running.enqueue(x, others, x);
    CHECK(x.read() == floats{1, 3, 4, 12, 0, 35, 76});
    CHECK(plan(x.slice(0, 0), op::inclusive(op::sum), keys{iota<int>(dev, 0), 3}).run(x.slice(0, 0)).empty());
    CHECK_REFUSED(shape_mismatch, "one for each entry", inclusive_scan(x.slice(0, 6), op::sum, by));
  });
}

TEST_CASE("a scan by key takes any count of keys, and tells negative keys from large ones") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 4, 8});
    constexpr int64_t huge = int64_t{1} << 40;
    CHECK(inclusive_scan(x, op::sum, keys{buffer<int64_t>(dev, {huge, 0, huge, -1}), huge + 1}).read() ==
          floats{1, 2, 5, 0});
    CHECK(inclusive_scan(x, op::sum, keys{buffer<int>(dev, {-9, 7, -9, 7}), ~0U - 1}).read() == floats{0, 2, 0, 10});
  });
}

TEST_CASE("scratch follows the entries where the keys are many, and exact sums stay exact") {
  on_quick_devices([](const device& dev) {
    constexpr int count = 700000;
    std::mt19937 random(1);
    const std::vector<int> labels = draw_keys(9000, count, key_spread::skewed, random);
    const floats data = draw_reals<float>(labels.size(), 200, random);
    const buffer x(dev, data);
    const plan exact(x, op::exact_sum, keys{buffer(dev, labels), count});
    CHECK(exact.run(x).read() == exact_sums(data, labels, count));
    CHECK(exact.report().scratch_bytes <= 16 << 20);
  });
}

TEST_CASE("unfinished states by key merge, whether or not their entries were sorted") {
  on_quick_devices([](const device& dev) {
    const buffer<int64_t> x(dev, {1, 9, 7, 2, 7, 9, 8, 0});
    const buffer<int> labels(dev, {0, 1, 0, 1});
    const auto piece = [&](std::size_t first, const device& on) {
      const buffer rows(on, x.slice(2 * first, 4).read());
      return reduce_partial(rows.reshape({2, 2}), op::argmax, keys{buffer(on, labels.slice(first, 2).read()), 3});
    };
    CHECK(std::get<1>(finish(merge(piece(0, open("host")), piece(2, dev)))).read() ==
          std::vector<uint64_t>{2, 0, 3, 1, no_index, no_index});
  });
}

TEST_CASE("rows with more operands than a gather can take are sorted column by column") {
  on_quick_devices([](const device& dev) {
    const buffer<int64_t> x(dev, counting<int64_t>(20));
    const auto part = [&](std::size_t first) { return x.slice(first, 6).reshape({3, 2}); };
    const auto rows = map([](auto... v) { return (v + ...); }, part(0), part(1), part(2), part(3), part(4), part(5),
                          part(6), part(7), part(8), part(9));
    CHECK(inclusive_scan(rows, op::max, keys{buffer<int>(dev, {1, 0, 1}), 2}).read() ==
          std::vector<int64_t>{45, 55, 65, 75, 85, 95});
    CHECK(min(rows, keys{buffer<int>(dev, {1, 0, 1}), 2}).read() == std::vector<int64_t>{65, 75, 45, 55});
  });
}

TEST_CASE("scans by key are cut to fit the least that a device offers") {
  on_quick_devices([](const device& real) {
    const device dev = with_least_limits(real);
    std::vector<int> labels;
    floats wanted;
    for (int i = 0; i < 1100; ++i) {
      labels.push_back(i % 7);
      wanted.push_back(std::floor(static_cast<float>(i) / 7));
    }
    CHECK(exclusive_scan(buffer(dev, floats(1100, 1)), op::sum, keys{buffer(dev, labels), 7}).read() == wanted);
  });
}

}  // namespace
}  // namespace wavefold::test::sorted_test
