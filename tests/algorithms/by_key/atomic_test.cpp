// The special paths of the atomic kernel: variances, indices, packed counts and slices.
#include <cmath>

#include "support/checks.hpp"
#include "support/keyed_data.hpp"

namespace wavefold::test::atomic_test {
namespace {

using floats = std::vector<float>;
using ints = std::vector<int>;
using counts = std::vector<std::uint64_t>;

void on_kernel_devices(const std::function<void(const device&)>& test) {
  on_every_device([&](const device& dev) {
    if (dev.info().backend != "host") test(dev);
  });
}

/// Compares with a two-pass reference in double, whose error is too small to show in a float.
void check_spreads(const device& dev, const floats& x, const ints& labels, int count) {
  const keys by{buffer(dev, labels), count};
  const auto [sizes, means, roots] = [&] {
    const auto [size, mean, squares] = moments(buffer(dev, x), by);
    return std::tuple{size.read(), mean.read(), stddev(buffer(dev, x), by).read()};
  }();
  std::size_t key = 0, wrong = 0;
  for (const auto& members : members_of(labels, count)) {
    const auto n = static_cast<double>(members.size());
    double mean = 0, squares = 0;
    for (const std::size_t i : members) mean += x[i];
    for (const std::size_t i : members) squares += std::pow(x[i] - mean / n, 2);
    const auto is_near = [](float got, double wanted, double scale) {
      return std::isnan(wanted) ? std::isnan(got) : std::abs(got - wanted) <= 0x1p-22 * scale;
    };
    const double root = std::sqrt(squares / n);
    wrong += sizes[key] != members.size() || !is_near(means[key], mean / n, std::abs(mean / n) + 0x1p-20 * root) ||
             !is_near(roots[key], root, root);
    ++key;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a spread by key is right to the last digits, at any offset and scale") {
  on_kernel_devices([](const device& dev) {
    std::mt19937 random(1);
    for (const int count : {5, 3000, 40000}) {
      if (builds_slowly(dev) && count != 3000) continue;
      INFO(count, " keys");
      const ints labels = draw_keys(20011, count, key_spread::skewed, random);
      floats x = draw_reals<float>(labels.size(), 2, random);
      // Keys differ by up to 2^200, and the odd ones lie a million times their spread from 0.
      for (std::size_t i = 0; i < x.size(); ++i) {
        const int key = std::abs(labels[i]);
        x[i] = std::ldexp(x[i] + (key % 2 == 1 ? 1e6F : 0), key % 5 * 50 - 95);
      }
      check_spreads(dev, x, labels, count);
      check_spreads(dev, draw_reals<float>(labels.size(), 120, random), labels, count);
    }
  });
}

TEST_CASE("a spread by key is 0 for equal values, and not a number beside an infinity") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {0.1F, 0.1F, 0.1F, 3e38F, -3e38F, infinity, 1, nan, -3e38F, -3e38F});
    const keys by{buffer<int>(dev, {0, 0, 0, 1, 1, 2, 2, 3, 4, 4}), 6};
    const auto [sizes, means, squares] = moments(x, by);
    CHECK(sizes.read() == counts{3, 2, 2, 1, 2, 0});
    const floats mean = means.read(), spread = squares.read();
    CHECK((mean[0] == 0.1F && mean[1] == 0 && mean[2] == infinity && std::isnan(mean[3]) && mean[4] == -3e38F));
    CHECK((spread[0] == 0 && spread[1] == infinity && std::isnan(spread[2]) && spread[4] == 0 && spread[5] == 0));
    CHECK(stddev(x, by).read()[1] == doctest::Approx(3e38F));
    const buffer<half> small(dev, {half(0x1p-24F), half(0x3p-24F), half(65504.0F), half(-65504.0F)});
    CHECK(variance(small, keys{buffer<int>(dev, {0, 0, 1, 1}), 2}).read() == floats{0x1p-48F, 65504.0F * 65504.0F});
  });
}

TEST_CASE("an index by key goes with its extreme when fused, masked or NaN") {
  on_quick_devices([](const device& dev) {
    if (dev.info().backend == "host") return;
    const buffer<float> x(dev, {-infinity, 7, nan, 7, -infinity, -nan, 2});
    const keys by{buffer<int>(dev, {0, 1, 2, 1, 0, 2, 1}), 4};
    const plan both(x, op::fuse(op::argmax, op::sum, op::argmin), by);
    CHECK(both.report().family == kernel_family::tally);
    const auto [most, most_at, sums, least, least_at] = both.run(x);
    CHECK(most_at.read() == counts{0, 1, 2, no_index});
    CHECK(sums.read()[1] == 16);
    CHECK(least_at.read() == counts{0, 6, 2, no_index});
    CHECK(std::get<1>(reduce(x, op::skip_nan(op::argmax), by)).read() == counts{0, 1, no_index, no_index});
  });
}

TEST_CASE("a 64-bit extreme by key takes its lower word only from the elements that have its upper") {
  on_kernel_devices([](const device& dev) {
    std::mt19937_64 random(3);
    for (const std::size_t count : {7U, 9000U}) {
      if (builds_slowly(dev) && count != 7) continue;
      ints labels(20011);
      std::vector<std::int64_t> x(labels.size()), least(count, INT64_MAX), greatest(count, INT64_MIN);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const std::size_t key = random() % (count - 1);
        labels[i] = static_cast<int>(key);
        x[i] = static_cast<std::int64_t>(random() >> 30) - (std::int64_t{1} << 33);
        least[key] = std::min(least[key], x[i]);
        greatest[key] = std::max(greatest[key], x[i]);
      }
      const auto [low, high] = minmax(buffer(dev, x), keys{buffer(dev, labels), count});
      CHECK(low.read() == least);
      CHECK(high.read() == greatest);
    }
  });
}

TEST_CASE("an input that the compiler knows to be constant reduces by key, even if it equals the identity") {
  on_quick_devices([](const device& dev) {
    const keys by{buffer<int>(dev, {0, 1, 2, 1, 0, 2, 1}), 4};
    const auto zeros = map([](auto i) { return i * 0U; }, iota<unsigned>(dev, 7));
    const auto [most, most_at, least, least_at, sums] = reduce(zeros, op::fuse(op::argmax, op::argmin, op::sum), by);
    CHECK(most.read() == std::vector<unsigned>{0, 0, 0, 0});
    CHECK(least.read() == std::vector<unsigned>{0, 0, 0, ~0U});
    CHECK(most_at.read() == counts{0, 1, 2, no_index});
    CHECK(least_at.read() == counts{0, 1, 2, no_index});
    CHECK(sums.read() == counts{0, 0, 0, 0});
    CHECK(std::get<1>(argmax(zeros, by)).read() == counts{0, 1, 2, no_index});
    CHECK(max(zeros, by).read() == std::vector<unsigned>{0, 0, 0, 0});
  });
}

TEST_CASE("counts that share a word carry without disturbing each other") {
  on_kernel_devices([](const device& dev) {
    // One workgroup for each compute unit, and enough for each that both halves of a word overflow.
    const std::uint64_t each = std::uint64_t{detail::internals::of(dev)->capabilities().compute_units} * 300001;
    const options few{.settings = settings{strategy::shared_memory, 32, 16, 1, 1}};
    const auto values =
        map([](auto i) { return select(i % 3U == 2U, 12498U, 6U + i % 3U); }, iota<unsigned>(dev, 3 * each));
    counts wanted(12499);
    wanted[6] = wanted[7] = wanted.back() = each;
    CHECK(histogram(values, bins{wanted.size(), 0, 12499}, few).read() == wanted);
  });
}

TEST_CASE("floats of every exponent are exact when the workgroups keep slices of the keys") {
  on_kernel_devices([](const device& dev) {
    std::mt19937 random(2);
    const options wide{.settings = settings{strategy::shared_memory, 128, 16, 1, 3}};
    const ints labels = draw_keys(100003, 3001, key_spread::uniform, random);
    const keys by{buffer(dev, labels), 3001};
    for (const int binades : {8, 240}) {
      const floats x = draw_reals<float>(labels.size(), binades, random);
      CHECK(sum(buffer(dev, x), by, wide).read() == exact_sums(x, labels, 3001));
    }
  });
}

}  // namespace
}  // namespace wavefold::test::atomic_test
