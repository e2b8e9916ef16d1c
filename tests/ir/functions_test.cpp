// The longer functions of a lambda, on every device, against MPFR and <bit>.
#include <bit>
#include <cmath>

#include "ir/function_cases.hpp"
#include "support/checks.hpp"

namespace wavefold::test::functions_test {
namespace {

/// Reducing along no axis shows each element's value. As integers, since `max` may change a NaN.
template <class Input>
auto each_element(const Input& input) {
  return max(input, axes{}, {.settings = settings{strategy::shared_memory, 32, 1, 1, 2, traversal::striped, false}});
}

template <class T>
using word_t = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// The results of `function`, which gives a tuple, against the cases from `first` on.
template <class T, class Function>
void check_accuracy(const device& dev, const argument_pairs<T>& arguments, std::size_t first, Function /*function*/) {
  const auto as_words = [](auto x, auto y) {
    return std::apply([](auto... result) { return std::tuple{bit_cast<word_t<T>>(result)...}; }, Function{}(x, y));
  };
  const auto check = [&](const buffer<word_t<T>>& words) {
    std::vector<T> results;
    for (const word_t<T> word : words.read()) results.push_back(std::bit_cast<T>(word));
    const function_case function = function_cases().at(first++);
    const worst_error worst = judge(function, arguments, results, sizeof(T) == 4 && dev.info().id != "host");
    INFO(function.name, " of ", worst.x, ", ", worst.y, " gave ", worst.found);
    CHECK(worst.ulps <= function.ulps);
  };
  std::apply([&](const auto&... words) { (check(words), ...); },
             each_element(map(as_words, buffer(dev, arguments.x), buffer(dev, arguments.y))));
}

TEST_CASE_TEMPLATE("the longer functions have their stated accuracy on every device", T, float, double) {
  const argument_pairs<T> arguments = hostile_arguments<T>(test_rounds());
  on_every_device([&](const device& dev) {
    if (!dev.supports<T>()) return skip(dev.info().id + " has no double");
    check_accuracy(dev, arguments, 0, [](auto x, auto) { return std::tuple{rsqrt(x), round(x), log1p(x)}; });
    check_accuracy(dev, arguments, 3, [](auto x, auto) { return std::tuple{expm1(x), tanh(x), erf(x)}; });
    check_accuracy(dev, arguments, 6, [](auto x, auto y) { return std::tuple{sin(x), cos(x), pow(x, y)}; });
    check_accuracy(dev, arguments, 9, [](auto x, auto y) { return std::tuple{rint(x), atan2(x, y)}; });
  });
}

TEST_CASE("the longer functions need no 64-bit integers") {
  const argument_pairs<float> arguments = hostile_arguments<float>(20);
  on_quick_devices([&](const device& dev) {
    check_accuracy(open(dev.info().id, {.disable = "int64"}), arguments, 6, [](auto x, auto y) {
      return std::tuple{sin(x), cos(x), pow(x, y)};
    });
  });
}

TEST_CASE_TEMPLATE("the longer functions take plain numbers", T, float, double) {
  const argument_pairs<T> arguments = hostile_arguments<T>(0);
  const std::vector<function_case> cases = function_cases();
  for (std::size_t i = 0; i < arguments.x.size(); i += 7) {
    const T x = arguments.x[i], y = arguments.y[i];
    const std::array results{wavefold::rsqrt(x),  wavefold::round(x), wavefold::log1p(x),   wavefold::expm1(x),
                             wavefold::tanh(x),   wavefold::erf(x),   wavefold::sin(x),     wavefold::cos(x),
                             wavefold::pow(x, y), wavefold::rint(x),  wavefold::atan2(x, y)};
    static_assert(std::same_as<decltype(results), const std::array<T, 11>>);
    for (std::size_t k = 0; k < results.size(); ++k) {
      INFO(cases[k].name, " of ", x, ", ", y);
      CHECK(ulps_from(cases[k], x, y, results[k]) <= cases[k].ulps);
    }
  }
}

TEST_CASE("the longer functions promote as those of <cmath> do, but for a float to an integer's power") {
  static_assert(std::same_as<decltype(tanh(traced<half>())), traced<float>>);
  static_assert(std::same_as<decltype(sin(traced<int>())), traced<double>>);
  static_assert(std::same_as<decltype(pow(traced<float>(), 3)), traced<float>>);
  static_assert(std::same_as<decltype(pow(2, traced<double>())), traced<double>>);
  static_assert(std::same_as<decltype(wavefold::pow(2, 3)), double>);
  const auto powers = [](auto x) { return std::tuple{pow(x, 2), pow(x, 3), pow(x, -2), pow(2, x), pow(x, x)}; };
  on_quick_devices([&](const device& dev) {
    const auto [square, cube, inverse, of_two, own] = max(map(powers, buffer<float>(dev, {-4.0F})), brief());
    CHECK(std::array{square, cube, inverse, of_two, own} == std::array{16.0F, -64.0F, 0x1p-4F, 0x1p-4F, 0x1p-8F});
  });
}

TEST_CASE("the manual's lambda sums an activation") {
  namespace wf = wavefold;
  const buffer<float> x(open("host"), {-1.0F, 0.0F, 2.0F});
  const auto gelu = [](auto v) { return 0.5F * v * (1 + wf::erf(v * 0.70710678F)); };
  const float total = wf::sum(wf::map(gelu, x));
  CHECK(total == doctest::Approx(-0.15865525 + 1.95449974));
}

TEST_CASE("the manual's lambdas take an array and give a complex number") {
  namespace wf = wavefold;
  const device dev = open("host");
  const buffer<float> x(dev, {1.0F, 2.0F}), angles(dev, {0.0F, 1.5707963F});
  const auto parabola = [](auto v, auto c) { return c[0] + v * (c[1] + v * c[2]); };
  const auto curve = wf::map(parabola, x, std::array{1.0F, 2.0F, 3.0F});
  CHECK(wf::sum(curve) == 23);
  const auto turned = [](auto v, auto angle) { return v * wf::polar(1.0F, -angle); };
  const std::complex<float> term = wf::sum(wf::map(turned, x, angles));
  CHECK(std::abs(term - std::complex(1.0F, -2.0F)) < 1e-6F);
}

TEST_CASE("bits are counted within the integer's own width") {
  std::mt19937_64 random(3);
  std::vector<std::uint64_t> words{0, ~0ULL};
  for (int bit = 0; bit < 64; ++bit) words.insert(words.end(), {1ULL << bit, random() >> bit, ~0ULL << bit});
  std::vector<std::uint64_t> wanted;
  for (const std::uint64_t w : words) {
    std::uint64_t all = 0;
    const auto add = [&](auto x) {
      all = (all << 16) + static_cast<unsigned>(256 * std::popcount(x) + std::countl_zero(x));
    };
    add(static_cast<std::uint8_t>(w));
    add(static_cast<std::uint16_t>(w));
    add(static_cast<std::uint32_t>(w));
    add(w);
    wanted.push_back(all);
  }
  const auto counts = [](auto w) {
    traced<std::uint64_t> all = 0;
    const auto add = [&](auto x) { all = (all << 16) + (256 * popcount(x) + countl_zero(x)); };
    add(cast<std::int8_t>(w));
    add(cast<std::uint16_t>(w));
    add(cast<std::int32_t>(w));
    add(w);
    return all;
  };
  on_every_device([&](const device& dev) { CHECK(each_element(map(counts, buffer(dev, words))).read() == wanted); });
  CHECK(wavefold::popcount(std::int8_t{-1}) == 8);
  CHECK(wavefold::countl_zero(std::uint16_t{1}) == 15);
}

TEST_CASE("bit_cast keeps every bit") {
  const auto there_and_back = [](auto h) {
    const auto word = cast<std::uint32_t>(h) * 0x10001U;
    return std::tuple{bit_cast<std::uint16_t>(bit_cast<half>(h)), bit_cast<std::uint16_t>(bit_cast<bfloat16>(h)),
                      bit_cast<std::uint32_t>(bit_cast<float>(word))};
  };
  on_every_device([&](const device& dev) {
    const auto [halves, brains, floats] =
        each_element(map(there_and_back, buffer(dev, counting<std::uint16_t>(65536))));
    const std::vector<std::uint16_t> h = halves.read(), b = brains.read();
    const std::vector<std::uint32_t> f = floats.read();
    int changed = 0;
    for (std::uint32_t i = 0; i < 65536; ++i) {
      // A half is held as a float, and a driver's conversion picks its own NaN.
      const bool same_half = (i & 0x7fff) > 0x7c00 ? (h[i] & 0x7fff) > 0x7c00 : h[i] == i;
      changed += !same_half + (b[i] != i) + (f[i] != i * 0x10001U);
    }
    CHECK(changed == 0);

    const auto reread = [](auto x) {
      return std::tuple{bit_cast<std::int32_t>(x), bit_cast<std::int16_t>(cast<half>(x)),
                        bit_cast<float>(bit_cast<std::uint32_t>(x) + 0x800000U)};
    };
    CHECK(max(map(reread, buffer<float>(dev, {-1.5F})), brief()) == std::tuple{-0x40400000, -0x4200, -3.0F});
  });
  CHECK(wavefold::bit_cast<double>(0x4008000000000000) == 3);
}

}  // namespace
}  // namespace wavefold::test::functions_test

namespace application {

template <class T>
auto tanh(wavefold::traced<T> x) {
  return x + 100;
}
template <class T>
T erf(const T& x) {
  return x + 200;
}
auto popcount(auto x) { return x + 300; }
template <class T>
T pow(T x, int times) {
  return x * times;
}

TEST_CASE("a program's own functions of these names are still the ones that it calls") {
  const wavefold::buffer<int> one(wavefold::test::open("host"), {1});
  const auto own = [](auto x) { return std::tuple{tanh(x), erf(x), popcount(x), pow(x, 400)}; };
  CHECK(wavefold::max(wavefold::map(own, one)) == std::tuple{101, 201, 301, 400});
}

}  // namespace application

TEST_CASE("<cmath> keeps plain numbers under `using namespace wavefold`, and traced ones are found beside it") {
  using namespace wavefold;
  using std::bit_cast, std::popcount, std::sin;
  static_assert(std::same_as<decltype(sin(1.0L)), long double>);
  static_assert(bit_cast<int>(1.0F) == 0x3f800000 && popcount(7U) == 3);
  const auto generic = [](auto x) { return sin(x); };
  CHECK(max(map(generic, buffer<float>(test::open("host"), {1.0F}))) == doctest::Approx(generic(1.0F)));
}
