// Sorts and searches: known answers, `std::stable_sort` on hostile keys by every route, and what is refused.
#include <bit>
#include <complex>
#include <random>

#include "support/checks.hpp"
#include "support/sort_trial.hpp"

namespace wavefold::test::sort_test {
namespace {

using std::uint64_t;
using ints = std::vector<int>;
using places = std::vector<uint64_t>;

void try_sorts(const device& dev, const options& how, uint64_t first_kind, uint64_t kinds, uint64_t most_elements) {
  for (uint64_t kind = first_kind; kind < first_kind + kinds; ++kind) {
    INFO("kind ", kind);
    CHECK(sort_trial(dev, how, kind, kind, most_elements) == "");
  }
}

TEST_CASE("the manual's sorts") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<int> x(dev, {3, 9, 4, 1, 9, 2}), group(dev, {1, 0, 1, 0, 1, 0});
    const wf::buffer<int> sorted = wf::sort(x);                                      // 1 2 3 4 9 9
    const auto order = wf::argsort(x.reshape({2, 3}), wf::axes{1}, wf::descending);  // 1 2 0, 1 2 0
    const auto [groups, members] = wf::sort_by(group, x);                            // 0 0 0 1 1 1, and 9 1 2 3 4 9
    const auto found = wf::search_sorted(sorted, x, wf::side::right);                // 3 6 4 1 6 2
    CHECK(sorted.read() == ints{1, 2, 3, 4, 9, 9});
    CHECK(order.read() == places{1, 2, 0, 1, 2, 0});
    CHECK(groups.read() == ints{0, 0, 0, 1, 1, 1});
    CHECK(members.read() == ints{9, 1, 2, 3, 4, 9});
    CHECK(found.read() == places{3, 6, 4, 1, 6, 2});
  });
}

TEST_CASE("zeros are told apart, and NaNs are last and keep their bits and their order") {
  on_every_device([](const device& dev) {
    using words = std::vector<std::uint32_t>;
    const words given{0xffc00002, 0, 0x7f800000, 0x80000000, 0x7f800001, 0xff800000, 1};
    std::vector<float> values;
    for (const std::uint32_t bits : given) values.push_back(std::bit_cast<float>(bits));
    words got;
    for (const float v : sort(buffer(dev, values)).read()) got.push_back(std::bit_cast<std::uint32_t>(v));
    CHECK(got == words{0xff800000, 0x80000000, 0, 1, 0x7f800000, 0xffc00002, 0x7f800001});
    CHECK(argsort<unsigned>(buffer(dev, values), descending).read() == words{0, 4, 2, 6, 1, 3, 5});
  });
}

TEST_CASE("random sorts agree with a stable sort, under every strategy") {
  on_quick_devices([](const device& dev) {
    uint64_t kind = 0;
    for (const strategy choice : strategies_of(dev)) try_sorts(dev, {choice}, kind += 6, 3, 20000);
    try_sorts(dev, brief(), 50, 3, 20000);
  });
}

TEST_CASE("sorts pass small bindings and allocations, and need few bindings and no optional capability") {
  on_quick_devices([](const device& real) {
    try_sorts(open(real.info().id, {.limits = {.binding_bytes = 8192, .allocation_bytes = 16384}}), brief(), 100, 5,
              6000);
    try_sorts(open(real.info().id,
                   {.disable = "subgroups,int64,single_launch", .limits = {.shared_bytes = 4096, .buffers = 4}}),
              {}, 110, 4, 6000);
  });
}

TEST_CASE("integer keys with ties are merged from many blocks") {
  std::vector<std::uint32_t> keys(40000);
  for (std::uint32_t i = 0; i < keys.size(); ++i) keys[i] = i * 2654435761U % 30011;
  on_quick_devices([&](const device& real) {
    const device dev = open(real.info().id, {.limits = {.binding_bytes = 16384}});
    const buffer x(dev, keys);
    buffer<std::uint32_t> sorted;
    const sequence step = capture(dev, [&] { sorted = sort(x, descending); });
    step.enqueue();
    std::vector wanted = keys;
    std::ranges::sort(wanted, std::greater{});
    CHECK(sorted.read() == wanted);
  });
}

TEST_CASE("a sort passes 2^32 elements, on a GPU that has the memory") {
  on_quick_devices([](const device& dev) {
    const bool is_large = dev.info().kind == device_kind::discrete_gpu && dev.info().memory_bytes >> 36 != 0;
    const uint64_t length = (uint64_t{1} << (is_large ? 32 : 12)) + 256;
    // Each byte occurs equally often.
    const auto indices = iota<uint64_t>(dev, length);
    const auto sorted = sort(evaluate(map([](auto i) { return cast<std::uint8_t>(i * 77); }, indices)));
    const auto is_right = [](auto v, auto i, auto each) { return i - v * each < each; };
    CHECK(all(map(is_right, sorted, indices, length / 256)));
  });
}

TEST_CASE("long rows are sorted in buckets, or by the radix passes if their keys do not spread") {
  on_quick_devices([](const device& dev) {
    const options wide{.settings = settings{strategy::shared_memory, 256}};
    std::mt19937_64 random(1);
    std::vector<std::int64_t> keys(std::size_t{1} << 21);
    for (const uint64_t values : {uint64_t{1} << 21, uint64_t{3}}) {
      for (std::int64_t& key : keys) key = 1700000000000000000 + static_cast<std::int64_t>(random() % values);
      std::vector<unsigned> wanted = counting<unsigned>(keys.size());
      std::ranges::stable_sort(wanted, std::greater(), [&](unsigned i) { return keys[i]; });
      buffer<unsigned> got;
      const std::vector<timed_launch> times =
          profile(dev, [&] { got = argsort<unsigned>(buffer(dev, keys), descending, wide); });
      CHECK(got.read() == wanted);
      const auto is_of_buckets = [](const timed_launch& t) { return t.name.ends_with("to_buckets"); };
      CHECK(std::ranges::any_of(times, is_of_buckets) == (dev.info().id != "host"));
    }
  });
}

TEST_CASE("segments are merged, whether they lie within a tile or span many") {
  std::mt19937_64 random(2);
  ints keys(70000), bounds{5};
  for (int& key : keys) key = static_cast<int>(random() % 1000);
  for (const int length : {0, 1, 1018, 1024, 3, 2047, 40000, 17, 5000}) bounds.push_back(bounds.back() + length);
  while (bounds.back() < 69000) bounds.push_back(bounds.back() + static_cast<int>(random() % 60));
  places wanted = counting<uint64_t>(keys.size());
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    const auto begin = static_cast<uint64_t>(bounds[i]);
    const std::span segment(wanted.begin() + bounds[i], wanted.begin() + bounds[i + 1]);
    std::ranges::stable_sort(segment, {}, [&](uint64_t at) { return keys[at]; });
    for (uint64_t& index : segment) index -= begin;
  }
  on_quick_devices([&](const device& dev) {
    buffer<uint64_t> got;
    const std::vector<timed_launch> times =
        profile(dev, [&] { got = argsort(buffer(dev, keys), segments(buffer(dev, bounds))); });
    CHECK(got.read() == wanted);
    const auto is_round = [](const timed_launch& t) { return t.name.ends_with("sort_merge"); };
    CHECK(std::ranges::any_of(times, is_round) == (dev.info().id != "host"));
  });
}

TEST_CASE("offsets that fall move no element outside the output") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x(dev, counting<int>(6000)), all(dev, ints(8000, -1));
    const segments falling(buffer<int>(dev, {5000, 100, 5900, 1, 3000, 7000, -4}));
    plan(x, op::sort, falling).enqueue(x, all.slice(1000, 6000));
    CHECK(all.slice(0, 1000).read() == ints(1000, -1));
    CHECK(all.slice(7000, 1000).read() == ints(1000, -1));
  });
}

TEST_CASE("radix passes that write whole sectors keep rows of an odd length apart") {
  on_quick_devices([](const device& dev) {
    // A smaller input is left to the cache.
    const uint64_t rows = 3, length = 22000 * uint64_t{detail::internals::of(dev)->capabilities().compute_units} + 11;
    std::mt19937_64 random(3);
    std::vector<std::uint16_t> keys(rows * length);
    for (std::uint16_t& key : keys) key = static_cast<std::uint16_t>(random() >> (48 + random() % 16));
    places wanted;
    for (uint64_t row = 0; row < rows; ++row) {
      places order = counting<uint64_t>(length);
      std::ranges::stable_sort(order, {}, [&](uint64_t i) { return keys[row * length + i]; });
      wanted.insert(wanted.end(), order.begin(), order.end());
    }
    const options wide{.settings = settings{strategy::shared_memory, 512, 16, 4, 2}};
    CHECK(argsort(buffer(dev, keys).reshape({rows, length}), axes{1}, wide).read() == wanted);
  });
}

TEST_CASE("a sort takes computed keys, truths, doubles and any values") {
  on_quick_devices([](const device& dev) {
    const auto steps = iota<float>(dev, 9000);
    const std::vector<unsigned> order =
        argsort<unsigned>(map([](auto v) { return abs(v * 0.5F - 2000); }, steps)).read();
    CHECK(std::vector(order.begin(), order.begin() + 4) == std::vector<unsigned>{4000, 3999, 4001, 3998});
    CHECK(order.back() == 8999);
    const buffer<std::complex<float>> z(dev, {{1, 2}, {3, 4}, {5, 6}});
    const auto [truths, carried] = sort_by(map([](auto v) { return v.real() < 4; }, z), z);
    CHECK(truths.read() == std::vector<std::uint8_t>{0, 1, 1});
    CHECK(carried.read() == std::vector<std::complex<float>>{{5, 6}, {1, 2}, {3, 4}});
    if (dev.supports<double>())
      CHECK(sort(buffer<double>(dev, {1 + 0x1p-52, -1e300, 1})).read() == std::vector{-1e300, 1.0, 1 + 0x1p-52});
  });
}

TEST_CASE("a sort's plan takes other sizes and writes into the caller's memory, and a sort can be captured") {
  on_quick_devices([](const device& dev) {
    const buffer<int> x = evaluate(map([](auto i) { return 5000 - i; }, iota<int>(dev, 5000))), out(dev, 10000);
    const plan sorting(x, op::sort);
    sorting.enqueue(x, out.slice(0, 5000, 2));
    CHECK(out.slice(0, 5000, 2).read() == counting(5000, 1));
    CHECK(sorting.run(x.slice(0, 3)).read() == ints{4998, 4999, 5000});

    const buffer<int> count(dev, {2});
    buffer<int> least;
    const sequence step = capture(dev, [&] { least = sort(first_n(x, count)); });
    count.write({3});
    step.enqueue();
    CHECK(least.slice(0, 4).read() == ints{4998, 4999, 5000, 0});
  });
}

TEST_CASE("a search takes several components and lazy tables, and stays inside one that is not sorted") {
  on_quick_devices([](const device& dev) {
    const buffer<int> major(dev, {0, 0, 1, 1}), minor(dev, {5, 7, 2, 7}), two(dev, {2});
    CHECK(search_sorted(zip(major, minor), zip(major, buffer<int>(dev, {7, 8, 0, 7}))).read() == places{1, 2, 2, 3});
    CHECK(search_sorted(first_n(minor, two), minor, side::right).read() == places{1, 2, 0, 2});
    CHECK(search_sorted(minor.slice(0, 0), two).read() == places{0});
    CHECK(search_sorted(iota<uint64_t>(dev, uint64_t{5} << 30), buffer<uint64_t>(dev, {7, uint64_t{9} << 29})).read() ==
          places{7, uint64_t{9} << 29});
    CHECK(std::ranges::max(search_sorted(minor, minor).read()) <= 4);
  });
}

TEST_CASE("a sort that cannot be made is refused") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<int>(6));
    CHECK_REFUSED(invalid_argument, "one axis", sort(x.reshape({2, 3}), axes{0, 1}));
    CHECK_REFUSED(shape_mismatch, "a value for each key", sort_by(x, x.slice(0, 1)));
    CHECK_REFUSED(shape_mismatch, "one axis", search_sorted(x.reshape({2, 3}), x));
    CHECK_REFUSED(invalid_argument, "overlaps the input", plan(x, op::sort).enqueue(x, x));
    CHECK_REFUSED(too_large, "argsort<std::uint64_t>", argsort<int>(iota<int>(dev, uint64_t{1} << 32)));
  });
}

}  // namespace
}  // namespace wavefold::test::sort_test
