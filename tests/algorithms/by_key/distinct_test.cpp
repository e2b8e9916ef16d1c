// Distinct keys and their labels.
#include "support/group_trial.hpp"
#include "support/least_device.hpp"
#include "support/trial_checks.hpp"

namespace wavefold::test::distinct_test {
namespace {

using std::uint32_t, std::uint64_t;
using ints = std::vector<int>;
using words = std::vector<uint32_t>;

TEST_CASE("random distinct keys agree with a map, with NaNs, both zeros and masks") {
  on_quick_devices([](const device& dev) {
    // Keys this wide make the kernels that sort on the chip slow to build, and the first two kinds never do that.
    if (dev.info().backend == "host") return try_kinds<distinct_trial>(dev, {}, 0, 24);
    try_kinds<distinct_trial>(dev, {}, 0, 2, 5000);
  });
}

TEST_CASE("distinct keys rise, and their labels serve as keys") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, {70, -5, 70, 0, -5});
    const auto [found, labels] = distinct(x);
    CHECK(found.read() == ints{-5, 0, 70});
    CHECK(labels.read() == words{2, 0, 2, 1, 0});
    CHECK(max(x, keys{labels, found.size()}).read() == found.read());
    CHECK(std::get<0>(distinct(x.slice(0, 0))).empty());
  });
}

TEST_CASE("millions of entries with few keys are looked up, and a rare key is still found") {
  constexpr uint32_t length = (1 << 21) + 5;
  words x(length), wanted(length);
  for (uint32_t i = 0; i < length; ++i) wanted[i] = i == 1234567 ? 64 : i % 64, x[i] = wanted[i] * 60'000'000;
  on_quick_devices([&](const device& dev) {
    const buffer entries(dev, x);
    const auto [found, labels] = distinct(entries);
    CHECK(found.size() == 65);
    CHECK(found.read().back() == 3'840'000'000);
    CHECK(labels.read() == wanted);
    if (dev.info().backend == "host") return;
    const auto is_radix_pass = [](const timed_launch& launch) { return launch.name.starts_with("sort_move"); };
    CHECK(std::ranges::none_of(profile(dev, [&] { distinct(entries); }), is_radix_pass));
    CHECK(std::ranges::any_of(profile(dev, [&] { distinct(entries.slice(0, 100000)); }), is_radix_pass));
  });
}

TEST_CASE("distinct takes truths and halves, and an input in which nothing counts") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {3, -1, 0});
    const auto [truths, sides] = distinct(map([](auto v) { return v < 0; }, x));
    CHECK(truths.read() == std::vector<std::uint8_t>{0, 1});
    CHECK(sides.read() == words{0, 1, 0});
    const buffer<std::uint16_t> bits(dev, {0x7e01, 0x8000, 0xfe00, 0, 1});
    CHECK(std::get<0>(distinct(bits.as<half>())).as<std::uint16_t>().read() ==
          std::vector<std::uint16_t>{0x8000, 1, 0x7e01});
    const auto [none, labels] = distinct(where(x, buffer<int>(dev, 3)));
    CHECK(none.empty());
    CHECK(labels.read() == words(3, ~0U));
  });
}

TEST_CASE("a plan of distinct writes what fits, leaves the count on the device, and can be captured") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, {9, 4, 9, 7, 4}), found(dev, {-1, -1, -1});
    const buffer<uint32_t> labels(dev, 5), narrow_count(dev, 1);
    const buffer<uint64_t> count(dev, 1);
    const plan finder(x, op::distinct);
    capture(dev, [&] { finder.enqueue(x, std::tuple{found.slice(0, 2), labels, count}); }).enqueue().wait();
    CHECK(found.read() == ints{4, 7, -1});
    CHECK(labels.read() == words{2, 0, 2, 1, 0});
    CHECK(count.read()[0] == 3);
    finder.enqueue(x.slice(0, 3), std::tuple{found, labels, narrow_count});
    CHECK(found.read() == ints{4, 9, -1});
    CHECK(narrow_count.read()[0] == 2);
    CHECK_REFUSED(shape_mismatch, "one for each entry",
                  finder.enqueue(x, std::tuple{found, labels.slice(0, 4), count}));
    CHECK_REFUSED(invalid_argument, "overlaps", finder.enqueue(x, std::tuple{x, labels, count}));
    CHECK_REFUSED(invalid_argument, "op::distinct", capture(dev, [&] { distinct(x); }));
    CHECK_REFUSED(shape_mismatch, "one axis", distinct(x.reshape({5, 1})));
    CHECK_REFUSED(too_large, "distinct keys", detail::require_labels_for(uint64_t{1} << 32));
  });
}

TEST_CASE("distinct is cut to fit the least that a device offers") {
  on_quick_devices([](const device& real) {
    const device dev = with_least_limits(real);
    words x;
    for (uint32_t i = 0; i < 1100; ++i) x.push_back(i * 7 % 600);
    const auto [found, labels] = distinct(buffer(dev, x));
    CHECK(found.read() == counting<uint32_t>(600));
    CHECK(labels.read() == x);
  });
}

}  // namespace
}  // namespace wavefold::test::distinct_test
