// Reductions by key, against plain loops and the reference's sums.
#include <bit>
#include <cmath>
#include <complex>
#include <random>

#include "support/checks.hpp"
#include "support/keyed_data.hpp"
#include "support/least_device.hpp"

namespace wavefold::test::keys_test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;
using floats = std::vector<float>;
using ints = std::vector<int>;

void check_argmax(const view<float>& x, const ints& labels, int count, const options& how = {}) {
  const floats data = x.read();
  const std::size_t columns = labels.empty() ? 1 : data.size() / labels.size();
  floats best;
  std::vector<uint64_t> where;
  for (const auto& members : members_of(labels, count)) {
    for (std::size_t column = 0; column < columns; ++column) {
      best.push_back(-infinity);
      where.push_back(no_index);
      for (const std::size_t i : members) {
        if (data[i * columns + column] <= best.back()) continue;
        best.back() = data[i * columns + column];
        where.back() = i;
      }
    }
  }
  const keys by{buffer(x.device(), labels), count};
  const auto [values, indices] = argmax(x, by, how);
  CHECK(values.read() == best);
  CHECK(indices.read() == where);
  CHECK(max(x, by, how).read() == best);
  // The atomic kernel has no 64-bit maximum, so private tables or the sort take these.
  const auto wide = map([](auto v) { return cast<int64_t>(v); }, x);
  CHECK(std::get<1>(argmax(wide, by, how)).read() == where);
}

floats few_values(std::size_t n, std::mt19937& random) {
  floats out(n);
  for (float& x : out) x = static_cast<float>(random() % 50) - 25;
  return out;
}

TEST_CASE("entries go to their keys; other keys are ignored, and a key with no entries has the identity") {
  on_every_device([](const device& dev) {
    const buffer<float> v(dev, {1, 2, 3, 4, 5, 6, 2});
    const buffer<int> labels(dev, {2, 0, 2, -1, 4, 0, 0});
    const keys by{labels, 4};
    CHECK(sum(v, by).read() == floats{10, 0, 4, 0});
    const auto [means, top] = reduce(v, op::fuse(op::mean, op::max), by);
    CHECK(means.read()[2] == 2);
    CHECK(std::isnan(means.read()[1]));
    CHECK(top.read() == floats{6, -infinity, 3, -infinity});
    const auto [least, where] = argmin(v, by);
    CHECK(least.read() == floats{2, infinity, 1, infinity});
    CHECK(where.read() == std::vector<uint64_t>{1, no_index, 0, no_index});
    CHECK(sum(v.slice(0, 0), keys{labels.slice(0, 0), 2}).read() == floats{0, 0});
    CHECK(std::get<1>(argmin(v.slice(0, 0), keys{labels.slice(0, 0), 1})).read()[0] == no_index);
    CHECK(sum(v, keys{labels, 0}).empty());
  });
}

TEST_CASE("sums by key are exact for any number and spread of keys, and for values of every exponent") {
  on_every_device([](const device& dev) {
    std::mt19937 random(1);
    for (const int count : {3, 700, 4096, 9000, 70000}) {
      if ((builds_slowly(dev) || dev.info().backend == "host") && count != 700 && count != 70000) continue;
      for (const key_spread how : {key_spread::uniform, key_spread::skewed, key_spread::sorted}) {
        INFO(count, " keys, spread ", static_cast<int>(how));
        const ints labels = draw_keys(count < 1000 ? 30011 : 5003, count, how, random);
        const floats x = draw_reals<float>(labels.size(), how == key_spread::skewed ? 220 : 12, random);
        const keys by{buffer(dev, labels), count};
        const floats exact = exact_sums(x, labels, count);
        CHECK(exact_sum(buffer(dev, x), by).read() == exact);
        if (dev.info().backend != "host") CHECK(sum(buffer(dev, x), by).read() == exact);
      }
    }
  });
}

TEST_CASE("doubles, subnormals, infinities and sums that carry are exact by key too") {
  on_quick_devices([](const device& dev) {
    std::mt19937 random(2);
    const ints labels = draw_keys(5000, 9, key_spread::skewed, random);
    const keys by{buffer(dev, labels), 9};
    for (const int binades : {4, 1900}) {
      const std::vector<double> x = draw_reals<double>(labels.size(), binades, random);
      if (dev.supports<double>()) CHECK(exact_sum(buffer(dev, x), by).read() == exact_sums(x, labels, 9));
    }
    const float tiny = std::numeric_limits<float>::denorm_min(), huge = std::numeric_limits<float>::max();
    const buffer<float> v(dev, {tiny, tiny, infinity, 1, infinity, -infinity, nan, huge, huge, -huge, -infinity});
    const floats found = exact_sum(v, keys{buffer<int>(dev, {0, 0, 1, 1, 2, 2, 3, 4, 4, 4, 5}), 6}).read();
    CHECK(std::bit_cast<uint32_t>(found[0]) == 2);
    CHECK((found[1] == infinity && std::isnan(found[2]) && std::isnan(found[3])));
    CHECK((found[4] == huge && found[5] == -infinity));
    CHECK(mean(buffer<float>(dev, {huge, huge, 0x1p-120F}), keys{buffer<int>(dev, {0, 0, 1}), 2}).read() ==
          floats{huge, 0x1p-120F});
    // The few large values miss the sample and fill the window's top digit.
    floats climbing(200000, 1.5F);
    for (std::size_t i = 7; i < climbing.size(); i += 3) climbing[i] = i % 2 == 0 ? 31.75F : 63.5F;
    const ints same(climbing.size(), 4095);
    CHECK(exact_sum(buffer(dev, climbing), keys{buffer(dev, same), 4096}).read() == exact_sums(climbing, same, 4096));
  });
}

TEST_CASE("indices by key count along axis 0, and a tie goes to the lowest") {
  on_every_device([](const device& dev) {
    std::mt19937 random(3);
    for (const int count : {1, 50, 5000}) {
      if (builds_slowly(dev) && count != 50) continue;
      for (const key_spread how : {key_spread::uniform, key_spread::skewed, key_spread::sorted}) {
        const ints labels = draw_keys(1 + random() % 50000, count, how, random);
        INFO(count, " keys of ", labels.size(), " entries");
        check_argmax(buffer(dev, few_values(labels.size(), random)), labels, count);
      }
    }
  });
}

TEST_CASE("entries may be rows of any shape and layout") {
  on_quick_devices([](const device& dev) {
    std::mt19937 random(4);
    const ints labels = draw_keys(301, 40, key_spread::uniform, random);
    const buffer all(dev, few_values(301 * 300, random));
    for (const view<float>& rows : {all.slice(0, 301 * 16).reshape({301, 16}), all.reshape({301, 300}),
                                    all.strided(1, {301, 3}, {1, 301}), all.strided(40, {301, 2, 5}, {50, -20, 3})}) {
      INFO(detail::text(rows.shape(), rows.steps()));
      const buffer<float> sums = sum(rows, keys{buffer(dev, labels), 40});
      CHECK((sums.shape()[0] == 40 && sums.shape()[1] == rows.shape()[1]));
      floats expected(sums.size());
      const floats data = rows.read();
      for (std::size_t i = 0, columns = data.size() / 301; i < data.size(); ++i) {
        const int key = labels[i / columns];
        if (key >= 0 && key < 40) expected[static_cast<std::size_t>(key) * columns + i % columns] += data[i];
      }
      CHECK(sums.read() == expected);
      check_argmax(rows, labels, 40);
    }
  });
}

TEST_CASE("keys are integers of any width, stored or computed") {
  on_quick_devices([](const device& dev) {
    const buffer<int> v(dev, {1, -20, 300, 4000});
    using sums = std::vector<int64_t>;
    CHECK(sum(v, keys{buffer<std::int8_t>(dev, {-1, 1, 1, 0}), 256}).slice(0, 2).read() == sums{4000, 280});
    CHECK(sum(v, keys{buffer<std::int8_t>(dev, {-1, 1, 1, 0}), 256}).read()[255] == 0);
    CHECK(sum(v, keys{buffer<std::uint16_t>(dev, {65535, 1, 1, 0}), 65536}).read()[65535] == 1);
    CHECK(sum(v, keys{buffer<int64_t>(dev, {int64_t{1} << 32, 1, -1, 0}), 2}).read() == sums{4000, -20});
    CHECK(product(v, keys{buffer<uint64_t>(dev, {uint64_t{1} << 32, 1, 1, 0}), 2}).read() == sums{4000, -6000});
    CHECK(sum(v, keys{map([](auto i) { return i % 2; }, iota<int>(dev, 4)), 2}).read() == sums{301, 3980});
    CHECK(product(v, keys{map([](auto x) { return x > 1; }, v), 2}).read() == sums{-20, 1200000});
  });
}

TEST_CASE("every kind of operator works by key") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, nan, 4, 5, 9}), y(dev, {2, 2, 2, 3, 3, 3});
    const buffer<uint32_t> bits(dev, {1, 2, 4, 8, 16, 0xffffffff});
    const keys by{buffer<int>(dev, {0, 0, 1, 1, 2, 2}), 3};
    const auto [count, means, squares] = reduce(x, op::skip_nan(op::moments), by);
    CHECK(count.read() == std::vector<uint64_t>{2, 1, 2});
    CHECK(means.read() == floats{1.5, 4, 7});
    CHECK(squares.read() == floats{0.5, 0, 8});
    CHECK(reduce(x, op::skip_nan(op::mean), by).read() == floats{1.5, 4, 7});
    CHECK(reduce(zip(x, y), op::skip_nan(op::dot), by).read() == floats{6, 12, 42});
    CHECK(exact_dot(y, y, by).read() == floats{8, 13, 18});
    CHECK(mean(bits.slice(0, 6), by).read() == floats{1.5, 6, 0x1p31F});
    CHECK(sum(bits, by).read() == std::vector<uint64_t>{3, 12, 0x10000000f});
    CHECK(sum<uint32_t>(bits, by).read() == std::vector<uint32_t>{3, 12, 15});
    CHECK(reduce(bits, op::custom(0U, [](auto a, auto b) { return a ^ b; }), by).read() ==
          std::vector<uint32_t>{3, 12, 0xffffffef});
    CHECK(reduce(y, op::then(op::sum, [](auto s) { return s * s; }), by).read() == floats{16, 25, 36});
    CHECK(all(map([](auto v) { return v > 2.5F; }, y), by).read() == std::vector<std::uint8_t>{0, 0, 1});
    const buffer<std::complex<float>> z(dev, {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {0, 1}, {1, 0}});
    CHECK(sum(z, by).read() == std::vector<std::complex<float>>{{4, 6}, {12, 14}, {1, 1}});
  });
}

TEST_CASE("by key, only the chosen elements count, and ordered operators keep the entries' order") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 4, 8, 16, 32});
    const buffer<int> labels(dev, {0, 1, 0, 1, 0, 1}), mask(dev, {0, 1, 1, 0, 1, 1}), picks(dev, {5, 0, 9, 1, 1, -1});
    const keys by{labels, 2};
    CHECK(sum(where(x, mask), by).read() == floats{20, 34});
    CHECK(sum(first_n(x, picks.slice(0, 1)), by).read() == floats{21, 10});
    CHECK(sum(gather(x, picks), by).read() == floats{34, 3});
    CHECK(product(x, keys{gather(labels, picks), 2}).read() == floats{2, 128});
    // The mask differs along a row, and most keys are empty, which makes the check try the kernel without the map.
    const keys rows{labels.slice(0, 3), 2};
    const floats spreads = variance(where(x.reshape({3, 2}), mask.reshape({3, 2})), rows).read();
    CHECK((spreads[0] == 0 && spreads[1] == 225 && spreads[2] == 0 && std::isnan(spreads[3])));

    std::mt19937 random(8);
    const ints many = draw_keys(140001, 20, key_spread::skewed, random);
    const std::vector<uint32_t> digits = counting<uint32_t>(many.size());
    std::vector<uint32_t> hashes;
    for (const auto& members : members_of(many, 20)) {
      uint32_t& hash = hashes.emplace_back();
      for (const std::size_t i : members) hash = 31 * hash + digits[i];
    }
    const auto append = op::ordered(std::tuple{1U, 0U}, [](auto a, auto b) {
      return std::tuple{std::get<0>(a) * std::get<0>(b), std::get<1>(a) * std::get<0>(b) + std::get<1>(b)};
    });
    const auto steps = map([](auto digit) { return std::tuple{digit * 0U + 31U, digit}; }, buffer(dev, digits));
    // The first number of keys fits a private table, and the second needs a sort.
    for (const int count : {20, 20000})
      CHECK(std::get<1>(reduce(steps, append, keys{buffer(dev, many), count})).slice(0, 20).read() == hashes);
  });
}

TEST_CASE("by key, inputs and results are cut to fit the least that a device offers") {
  on_quick_devices([](const device& real) {
    std::mt19937 random(5);
    const device dev = with_least_limits(real);
    for (const int count : {100, 3000}) {
      const ints labels = draw_keys(5000, count, key_spread::skewed, random);
      const floats x = draw_reals<float>(labels.size(), 60, random);
      CHECK(exact_sum(buffer(dev, x), keys{buffer(dev, labels), count}).read() == exact_sums(x, labels, count));
      check_argmax(buffer(dev, few_values(labels.size(), random)), labels, count);
    }
    const ints labels = draw_keys(9, 5, key_spread::uniform, random);
    check_argmax(buffer(dev, few_values(9 * 1100, random)).reshape({9, 1100}), labels, 5);
    const auto [a, b, c, d] = reduce(buffer<int>(dev, {5, 6, 7}), op::fuse(op::minmax, op::sum, op::count_nonzero),
                                     keys{buffer<int>(dev, {0, 0, 0}), 1});
    CHECK((a.read()[0] == 5 && b.read()[0] == 7 && c.read()[0] == 18 && d.read()[0] == 3));
  });
}

TEST_CASE("a plan by key takes other keys, sizes and layouts, and repeats its bits") {
  on_quick_devices([](const device& dev) {
    std::mt19937 random(6);
    const ints labels = draw_keys(20000, 300, key_spread::skewed, random);
    const floats data = draw_reals<float>(labels.size(), 40, random);
    const buffer x(dev, data);
    const buffer stored(dev, labels);
    const plan exact(x, op::exact_sum, keys{stored, 300});
    CHECK(exact.run(x).read() == exact_sums(data, labels, 300));
    const buffer<float> out(dev, 14);
    const view<float> odd = x.slice(19999, 5000, -2);
    exact.enqueue(odd, keys{stored.slice(1, 5000), 7}, out.slice(1, 7, 2));
    CHECK(out.slice(1, 7, 2).read() == exact_sums(odd.read(), stored.slice(1, 5000).read(), 7));
    CHECK(out.slice(0, 7, 2).read() == floats(7));

    const plan sorting(x, op::logsumexp, keys{stored, 300});
    const auto bits = [&] {
      return evaluate(map([](auto v) { return bit_cast<uint32_t>(v); }, sorting.run(x))).read();
    };
    CHECK(bits() == bits());
    if (dev.info().backend == "host") return;
    CHECK(exact.report().family == kernel_family::tally);
    CHECK(sorting.report().family == kernel_family::partition);
    CHECK(plan(x, op::fuse(op::mean, op::max), keys{stored, 300}).report().family == kernel_family::tally);
  });
}

TEST_CASE("keys that do not suit the input, the plan or the device are refused") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, 6), out(dev, 3);
    const buffer<int> labels(dev, 6);
    CHECK_REFUSED(shape_mismatch, "one for each entry", sum(x, keys{labels.slice(0, 5), 3}));
    CHECK_REFUSED(shape_mismatch, "one for each entry", sum(x, keys{labels.slice(0, 1), 3}));
    CHECK_REFUSED(shape_mismatch, "one for each entry", sum(x.reshape({2, 3}), keys{labels.reshape({2, 3}), 3}));
    CHECK_REFUSED(shape_mismatch, "no axes", sum(x.slice(0, 1).reshape({}), keys{labels, 3}));
    CHECK_REFUSED(invalid_argument, "below 0", keys(labels, -1));
    CHECK_REFUSED(out_of_memory, "cannot fit", sum(x, keys{labels, uint64_t{1} << 50}));
    CHECK_REFUSED(too_large, "too many", sum(x, keys{labels, ~uint64_t{0}}));
    CHECK_REFUSED(device_mismatch, "the keys", sum(x, keys{buffer<int>(open("host"), 6), 3}));
    const plan planned(x, op::max, keys{labels, 3});
    CHECK_REFUSED(too_large, "3 keys", planned.run(x, keys{labels, 4}));
    CHECK_REFUSED(invalid_argument, "keys of uint32_t", planned.run(x, keys{buffer<uint32_t>(dev, 6), 3}));
    CHECK_REFUSED(shape_mismatch, "one for each entry", planned.run(x.slice(0, 5)));
    CHECK_REFUSED(shape_mismatch, "the output", planned.enqueue(x, out.slice(0, 2)));
    CHECK_REFUSED(invalid_argument, "overlaps",
                  plan(labels, op::max, keys{labels, 3}).enqueue(buffer<int>(dev, 6), labels.slice(0, 3)));
    CHECK_REFUSED(invalid_argument, "not made for such keys", plan(x, op::max, axes{0}).run(x, keys{labels, 3}));
  });
}

TEST_CASE("pieces by key and along axes merge across devices, and their indices count through them") {
  std::mt19937 random(7);
  const ints labels = draw_keys(900, 30, key_spread::uniform, random);
  const floats data = draw_reals<float>(3 * labels.size(), 100, random);
  const device host = open("host");
  const view<float> whole = buffer(host, data).reshape({900, 3});
  const keys all_keys{buffer(host, labels), 30};
  on_quick_devices([&](const device& dev) {
    const view<float> later = buffer(dev, data).reshape({900, 3}).slice(250, 650), earlier = whole.slice(0, 250);
    const keys first{buffer(host, labels).slice(0, 250), 30}, second{buffer(dev, labels).slice(250, 650), 30};
    const auto sums =
        merge(reduce_partial(earlier, op::exact_sum, first), reduce_partial(later, op::exact_sum, second));
    CHECK(sums.count() == 900);
    CHECK(finish(sums).read() == exact_sums(data, labels, 30, 3));
    CHECK(finish(sums, dev).device().info().id == dev.info().id);
    CHECK(finish(merge(decltype(sums){}, sums)).shape() == shape{30, 3});
    const auto best = merge(reduce_partial(earlier, op::argmax, first), reduce_partial(later, op::argmax, second));
    CHECK(std::get<1>(finish(best)).read() == std::get<1>(argmax(whole, all_keys)).read());

    const auto down = merge(reduce_partial(earlier, op::argmin, axes{0}), reduce_partial(later, op::argmin, axes{0}));
    CHECK(std::get<1>(finish(down)).read() == std::get<1>(argmin(whole, axes{0})).read());
    const view<float> right = buffer(dev, data).strided(1, {900, 2}, {3, 1});
    const auto across = merge(reduce_partial(buffer(host, data).strided(0, {900, 1}, {3, 1}), op::exact_sum, axes{1}),
                              reduce_partial(right, op::exact_sum, axes{1}));
    ints rows = counting<int>(data.size());
    for (int& row : rows) row /= 3;
    CHECK(finish(across).read() == exact_sums(data, rows, 900));
    CHECK_REFUSED(shape_mismatch, "cannot be merged", merge(across, reduce_partial(earlier, op::exact_sum, axes{1})));
    CHECK_REFUSED(invalid_argument, "default partial", finish(partial<buffer<float>>{}));
  });
}

}  // namespace
}  // namespace wavefold::test::keys_test
