// Top-k, medians and quantiles: known answers, a stable sort on hostile elements, and every route to them.
#include <bit>
#include <cmath>
#include <random>
#include <wavefold/algorithms/select/sampling.hpp>

#include "support/checks.hpp"
#include "support/select_trial.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::select_test {
namespace {

using floats = std::vector<float>;
using places = std::vector<std::uint64_t>;

void try_selections(const device& dev, const options& how, std::initializer_list<std::uint64_t> kinds,
                    std::uint64_t most_elements) {
  for (const std::uint64_t kind : kinds) {
    for (std::uint64_t seed = 3 * kind; seed < 3 * kind + 3; ++seed) {
      INFO("kind ", kind, ", seed ", seed);
      CHECK((kind / 4 % 2 == 0 ? picking_trial : quantile_trial)(dev, how, kind, seed, most_elements) == "");
    }
  }
}

TEST_CASE("the manual's order statistics") {
  on_quick_devices([](const device& dev) {
    namespace wf = wavefold;
    const wf::buffer<float> x(dev, {3, 9, 4, 1, 9, 2});
    const auto [values, indices] = wf::top_k(x, 3);                                // 9 9 4, and 1 4 2
    const float middle = wf::median(x);                                            // 3.5
    const std::vector<float> ends = wf::quantiles(x, {0, 0.1, 1});                 // 1 1.5 9
    const wf::buffer<float> per_row = wf::median(x.reshape({2, 3}), wf::axes{1});  // 4 2
    CHECK(values.read() == floats{9, 9, 4});
    CHECK(indices.read() == places{1, 4, 2});
    CHECK(middle == 3.5F);
    CHECK(ends == floats{1, 1.5F, 9});
    CHECK(per_row.read() == floats{4, 2});
  });
}

TEST_CASE("picks are in the order of argmax and argmin, and those that are missing have no index") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {0.0F, -infinity, nan, -0.0F, infinity, -nan, 0.0F});
    CHECK(std::get<1>(top_k(x, 8)).read() == places{2, 5, 4, 0, 6, 3, 1, no_index});
    const auto [values, indices] = bottom_k(x, 8);
    CHECK(indices.read() == places{2, 5, 1, 3, 0, 6, 4, no_index});
    CHECK(std::bit_cast<std::uint32_t>(values.read()[3]) == 0x80000000U);
    CHECK(values.read()[7] == infinity);
    CHECK(std::get<0>(top_k(x, 0)).empty());
    CHECK(std::get<1>(top_k(x.slice(0, 0), 2)).read() == places{no_index, no_index});
    CHECK(std::get<1>(top_k(first_n(x, buffer<int>(dev, {2})), 3)).read() == places{0, 1, no_index});
  });
}

TEST_CASE("narrow floats and truths are ranked too") {
  on_quick_devices([](const device& dev) {
    const buffer<half> x(dev, {half(0x1p-24F), half(-2.0F), half(65504.0F), half(0.0F)});
    const std::vector<half> best = std::get<0>(top_k(x, 2, brief())).read();
    CHECK(floats{best[0], best[1]} == floats{65504, 0x1p-24F});
    CHECK(median(x, brief()) == 0x1p-25F);
    const buffer<bfloat16> y(dev,
                             {bfloat16(0.0F), bfloat16(infinity), bfloat16(-0.0F), bfloat16(nan), bfloat16(-infinity)});
    const auto [least, at] = bottom_k(y, 6, brief());
    CHECK(at.read() == places{3, 4, 2, 0, 1, no_index});
    CHECK(least.as<std::uint16_t>().read() == std::vector<std::uint16_t>{0x7fc0, 0xff80, 0x8000, 0, 0x7f80, 0x7f80});
    const auto is_negative = map([](auto v) { return v < 0; }, x);
    CHECK(std::get<0>(top_k(is_negative, 2, brief())).read() == std::vector<std::uint8_t>{1, 0});
  });
}

TEST_CASE("a quantile loses nothing to overflow, subnormals, large integers or the rounding of its place") {
  on_quick_devices([](const device& dev) {
    const auto at = [&](double q, const floats& x) { return quantile(buffer(dev, x), q); };
    CHECK(at(0.75, {-3e38F, 3e38F}) == 1.5e38F);
    CHECK(at(0.5, {0x1p-149F, 0x5p-149F}) == 0x3p-149F);
    CHECK(at(0x1p-200, {0, 0x1p127F}) == 0x1p-73F);
    // The double 0.1 is a little more than a tenth, but its product with 10 rounds to 1.
    CHECK(at(0.1, {1, 2, 3e38F, 3e38F, 3e38F, 3e38F, 3e38F, 3e38F, 3e38F, 3e38F, 3e38F}) == 2);
    CHECK(at(0.5, {1, infinity}) == infinity);
    CHECK(at(0.5, {1, 2, infinity}) == 2);
    CHECK(std::isnan(at(0.5, {-infinity, infinity})));
    CHECK(std::isnan(at(0, {1, 2, nan})));
    CHECK(std::isnan(at(0.5, {})));
    constexpr std::int64_t large = std::int64_t{1} << 62;
    CHECK(median(buffer<std::int64_t>(dev, {-large - 1, large + 2}), brief()) == 0.5F);
  });
}

TEST_CASE("quantiles of short rows have the host's bits, however far apart the neighbours are and whatever cancels") {
  constexpr std::uint32_t rows = 6000;
  std::mt19937 random(5);
  const std::vector<double> q{0.5, 0.9, 1.0 / 3, 1e-5};
  floats pairs;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const auto bits = static_cast<std::uint32_t>(random()), more = static_cast<std::uint32_t>(random());
    const auto first = std::bit_cast<float>(row % 7 == 0 ? bits & 0x81ffffff : row % 11 == 0 ? bits << 20 : bits);
    const auto cancelling = static_cast<float>(first * (1 - 1 / q[more % 4]));
    const float scaled =
        std::ldexp(std::bit_cast<float>((more & 0x807fffff) | 0x3f800000), -static_cast<int>(row % 45));
    pairs.insert(pairs.end(), {first, row % 5 == 0 ? cancelling : row % 13 == 0 ? 0 : first * scaled});
  }
  const auto bits_on = [&](const device& dev) {
    return quantiles(buffer<float>(dev, pairs).reshape({rows, 2}), q, axes{1}).as<std::uint32_t>().read();
  };
  const std::vector<std::uint32_t> expected = bits_on(device("host"));
  on_every_device([&](const device& dev) { CHECK(bits_on(dev) == expected); });
}

TEST_CASE("a quantile has the type and the interpolation that are asked for") {
  on_quick_devices([](const device& dev) {
    using enum interpolation;
    const buffer<int> stamps(dev, {1700000005, 1700000001, 1700000003});
    CHECK(median<double>(stamps) == 1700000003);
    CHECK(plan(stamps, op::median_as<double>).run(stamps.slice(0, 2)) == 1700000003);
    CHECK(median<double>(buffer<float>(dev, {1, 0x1.000002p0F})) == 0x1.000001p0);
    const buffer<float> x(dev, {40, 10, 30, 20, infinity});
    const std::vector<double> q{0.125, 0.375, 0.3, 0.9};
    CHECK(quantiles(x, q, lower) == floats{10, 20, 20, 40});
    CHECK(quantiles(x, q, higher) == floats{20, 30, 30, infinity});
    CHECK(quantiles(x, q, nearest) == floats{10, 30, 20, infinity});
    CHECK(quantiles(x, q, midpoint) == floats{15, 25, 25, infinity});
    CHECK(std::isnan(quantile(buffer<float>(dev, {1, nan}), 0.5, higher)));
    if (detail::internals::of(dev)->capabilities().float64)
      CHECK(quantiles<float>(buffer<double>(dev, {-1e300, 1e-300, 1e39}), {0, 0.5, 1}) ==
            floats{-infinity, 0, infinity});
  });
}

TEST_CASE("the axis of the ranks takes the place of the last reduced one") {
  on_quick_devices([](const device& dev) {
    const view<float> x = buffer(dev, counting<float>(24)).reshape({2, 3, 4});
    const auto [values, indices] = top_k(x, 2, axes{0, 2}, brief());
    CHECK(values.shape() == shape{3, 2});
    CHECK(values.read() == floats{15, 14, 19, 18, 23, 22});
    CHECK(indices.read() == places{7, 6, 7, 6, 7, 6});
    const buffer<float> ends = quantiles(x, {0, 1}, axes{0, 1}.keep(), brief());
    CHECK(ends.shape() == shape{1, 2, 4});
    CHECK(ends.read() == floats{0, 1, 2, 3, 20, 21, 22, 23});
  });
}

TEST_CASE("a plan takes smaller inputs and new offsets, and writes into any layout") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, counting<float>(40000));
    const plan middle(x, op::median, brief());
    CHECK(middle.run(x) == 19999.5F);
    CHECK(middle.run(x.slice(3, 5)) == 5);

    const plan best(x, op::top_k(2), segments{buffer<int>(dev, {0, 1, 2})}, brief());
    const buffer<float> values(dev, 8);
    const buffer<std::uint64_t> indices(dev, 4);
    best.enqueue(x, segments{buffer<int>(dev, {5, 39000, 39001})},
                 std::tuple{values.strided(1, {2, 2}, {2, 4}), indices});
    CHECK(values.read() == floats{0, 38999, 0, 39000, 0, 38998, 0, -infinity});
    CHECK(indices.read() == places{38994, 38993, 0, no_index});
  });
}

TEST_CASE("segments are found past 2^32 elements") {
  on_every_device([](const device& dev) {
    if (dev.info().backend == "vulkan" && dev.info().kind == device_kind::cpu)
      return skip("a CPU's Vulkan driver takes half a minute over the workgroups that find nothing to do");
    constexpr std::uint64_t far_in = std::uint64_t{1} << 32;
    const auto residues = map([](auto i) { return cast<std::uint16_t>(i); }, iota<std::uint64_t>(dev, far_in + 70000));
    const segments by{buffer<std::uint64_t>(dev, {far_in - 9, far_in + 3, far_in + 69000})};
    CHECK(std::get<1>(top_k(residues, 2, by, brief())).read() == places{8, 7, 65532, 65531});
  });
}

TEST_CASE("a selection that cannot be made is refused") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 4});
    CHECK_REFUSED(invalid_argument, "quantile 0 is NaN", quantile(x, nan));
    CHECK_REFUSED(invalid_argument, "quantile 1 is above 1", quantiles(x, {0.5, 50}));
    CHECK_REFUSED(invalid_argument, "below 0", plan(x, op::quantile(-1e-300)));
    CHECK_REFUSED(invalid_argument, "-1, below 0", top_k(x, -1));
    CHECK_REFUSED(too_large, "too many elements", top_k(x, no_index));
    CHECK_REFUSED(invalid_argument, "at most 8 axes",
                  top_k(x.reshape({4, 1, 1, 1, 1, 1, 1, 1}), 1, segments{buffer<int>(dev, {0, 4})}));
    CHECK_REFUSED(invalid_argument, "names no method", median(x, static_cast<interpolation>(5)));
    CHECK_REFUSED(shape_mismatch, "one for each entry", median(x, keys{buffer<int>(dev, {0, 1}), 2}));
    CHECK(quantiles(x, {}).empty());
    static_assert(!real_input<view<std::complex<float>>>);
  });
}

/// Counts up, but every place that a sample could take holds `odd` or `even`.
floats with_false_samples(std::uint32_t size, float odd, float even) {
  floats x = counting<float>(size);
  for (std::uint32_t samples = 1; samples <= 1024; samples *= 2) {
    for (std::uint32_t i = 0; i < samples; ++i) {
      const std::uint64_t place = std::uint64_t{detail::kernels::sampled_fraction(i, ~0U / samples)} * size >> 32;
      x[static_cast<std::size_t>(place)] = place % 2 == 1 ? odd : even;
    }
  }
  return x;
}

TEST_CASE("a sample that makes the bracket miss or overflow changes no answer") {
  on_every_device([](const device& dev) {
    const std::uint32_t size = 1U << (dev.info().kind == device_kind::cpu ? 17 : 19);
    // A median's bracket then lies above it, lies below it, or holds every element. The bound of the picks is too
    // strict in the first case, and too lax in the second.
    for (const auto& [odd, even] : {std::pair{1e9F, 1e9F}, {-1e9F, -1e9F}, {-1e9F, 1e9F}}) {
      floats x = with_false_samples(size, odd, even);
      const buffer<float> given(dev, x);
      std::ranges::sort(x, std::greater());
      CHECK(median(given) == (x[size / 2 - 1] + x[size / 2]) / 2);
      if (!builds_slowly(dev)) CHECK(std::get<0>(top_k(given, 3000)).read() == floats(x.begin(), x.begin() + 3000));
    }
  });
}

TEST_CASE("a shortlist gives the first of the picks that tie, whether it overflows or not") {
  on_every_device([](const device& dev) {
    constexpr std::size_t width = 301;
    floats x(4 * width, 5);
    for (std::size_t i = 0; i < width; ++i) {
      x[width + i] = static_cast<float>(i);
      x[2 * width + i] = static_cast<float>(i % 100);
    }
    x.back() = 6;
    const view<float> rows = buffer(dev, x).reshape({4, width});
    CHECK(std::get<1>(top_k(rows, 4, axes{1}, brief())).read() ==
          places{0, 1, 2, 3, 300, 299, 298, 297, 99, 199, 299, 98, 300, 0, 1, 2});
  });
}

TEST_CASE("a row's one large workgroup shrinks until the driver takes it") {
  on_quick_devices([](const device& real) {
    if (real.info().backend == "host") return;
    const auto driver = std::make_shared<watched_driver>(real);
    driver->largest_workgroup = 256;
    const buffer<float> x(open_through(driver), counting<float>(20000));
    const options large{.settings = settings{strategy::shared_memory, 128, 8, 1}};
    CHECK(std::get<1>(top_k(x, 2, large)).read() == places{19999, 19998});
  });
}

TEST_CASE("selections of any shape and layout agree with a stable sort") {
  on_every_device([](const device& dev) {
    if (dev.info().id == "host") return try_selections(dev, {}, {0, 1, 2, 3, 4, 5, 6, 7}, 20000);
    try_selections(dev, {}, {0}, builds_slowly(dev) ? 10000 : 40000);
    if (!builds_slowly(dev)) try_selections(dev, brief(), {2, 5, 7}, 40000);
  });
}

TEST_CASE("every strategy selects") {
  on_every_device([](const device& dev) {
    if (builds_slowly(dev) && !dev.supports(strategy::workgroup)) return skip("a slow device tries only `workgroup`");
    const buffer<float> x(dev, counting<float>(20001));
    for (const strategy way : strategies_of(dev)) {
      if (builds_slowly(dev) && way != strategy::workgroup) continue;
      CHECK(std::get<1>(top_k(x.slice(0, 1000), 2, brief(way))).read() == places{999, 998});
      CHECK(median(x, brief(way)) == 10000);
    }
  });
}

TEST_CASE("a selection is cut to fit small bindings, allocations and workgroups, and the fewest buffers") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {12, 1024, 4, 2048, 4096}});
    try_selections(dev, {}, {8, 14}, 6000);
    // 200 indices do not fit one of these bindings.
    const auto [values, indices] = bottom_k(buffer(dev, floats(3000, 1)), 200);
    CHECK(indices.read() == counting<std::uint64_t>(200));
  });
}

}  // namespace
}  // namespace wavefold::test::select_test
