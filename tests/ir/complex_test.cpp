// Complex numbers in lambdas, against <complex> in long double.
#include <complex>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::complex_test {
namespace {

using pair = std::complex<float>;
using exact = std::complex<long double>;

/// Unlike `evaluate`, a reduction along no axis takes more outputs than the device has bindings.
template <class Input>
auto each_element(const Input& input) {
  return sum(input, axes{}, brief());
}

/// Parts from 2^-`range` to 2^`range`, which in every other number are of like size.
template <class T>
std::vector<std::complex<T>> drawn(std::size_t count, int range, unsigned seed) {
  std::mt19937 random(seed);
  const auto exponent = [&] { return std::uniform_int_distribution(-range, range)(random); };
  const auto part = [&](int power) {
    return std::ldexp(std::uniform_real_distribution<T>(1, 2)(random), power) * (random() % 2 == 0 ? T{1} : T{-1});
  };
  std::vector<std::complex<T>> out;
  while (out.size() < count) {
    const int power = exponent();
    const T re = part(power);
    out.emplace_back(re, part(out.size() % 2 == 0 ? power : exponent()));
  }
  return out;
}

/// The greatest error, relative to the modulus and in epsilons, among the results that are normal numbers.
template <class T, class Found>
long double worst_of(const std::vector<Found>& found, const std::function<exact(std::size_t)>& wanted) {
  using limits = std::numeric_limits<T>;
  long double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const long double size = std::abs(wanted(i));
    if (size > limits::max() / 2 || size < limits::min() / limits::epsilon()) continue;
    const long double error = std::abs(exact(found[i]) - wanted(i)) / size / limits::epsilon();
    if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VALL : error;
  }
  return worst;
}

TEST_CASE_TEMPLATE("complex products, quotients, moduli and angles are accurate over the whole range", T, float,
                   double) {
  if (sizeof(T) == sizeof(long double)) return skip("the reference needs a wider long double");
  const int range = std::numeric_limits<T>::max_exponent - 2;
  const auto a = drawn<T>(3000, range, 1), b = drawn<T>(3000, range, 2);
  on_every_device([&](const device& dev) {
    if (!dev.supports<T>()) return skip(dev.info().id + " has no double");
    const auto all = [](auto z, auto w) { return std::tuple{z * w, z / w, abs(z), arg(z)}; };
    const auto [products, quotients, sizes, angles] = each_element(map(all, buffer(dev, a), buffer(dev, b)));
    CHECK(worst_of<T>(products.read(), [&](std::size_t i) { return exact(a[i]) * exact(b[i]); }) <= 2);
    CHECK(worst_of<T>(quotients.read(), [&](std::size_t i) { return exact(a[i]) / exact(b[i]); }) <= 6);
    CHECK(worst_of<T>(sizes.read(), [&](std::size_t i) { return std::abs(exact(a[i])); }) <= 6);
    CHECK(worst_of<T>(angles.read(), [&](std::size_t i) { return std::arg(exact(a[i])); }) <= 3);
  });
}

TEST_CASE("complex division and moduli take zeros, infinities and the ends of the range") {
  on_every_device([](const device& dev) {
    const std::vector<pair> a{
        {0x1p127F, 0x1p127F}, {0x1p-125F, 0}, {0x1p100F, 0x1p-100F}, {1, -2}, {3e38F, 4}, {0, 0}, {0, 0},
        {infinity, nan}};
    const std::vector<pair> b{{0x1p127F, -0x1p127F}, {0, 0x1p-126F}, {1, 0}, {0, 0},
                              {infinity, nan},       {5, 1},         {0, 0}, {1, 1}};
    const auto both = [](auto z, auto w) { return std::tuple{z / w, abs(z)}; };
    const auto [quotients, sizes] = evaluate(map(both, buffer(dev, a), buffer(dev, b)), brief());
    const std::vector<pair> q = quotients.read();
    CHECK(std::vector(q.begin(), q.begin() + 6) ==
          std::vector<pair>{{0, 1}, {0, -2}, a[2], {infinity, -infinity}, {}, {}});
    CHECK(std::isnan(q[6].real()));
    CHECK(std::isnan(q[7].imag()));
    CHECK(sizes.slice(5, 3).read() == std::vector<float>{0, 0, infinity});
  });
}

TEST_CASE("complex numbers mix with real and plain ones as those of <complex> do") {
  const auto formulas = [](auto z, auto r, auto k) {
    using std::conj, std::norm;
    auto running = z;
    running += r;
    running *= k;
    running -= pair(1, 2);
    running /= 2.0F;
    return std::array{z + k,          z - k,   r + z, r - z, z - r, r * z, z * r, z / r, r / k, -z, conj(z) * norm(k),
                      r * pair(0, 1), running, z / k};
  };
  const std::vector<pair> zs{{1, 2}, {-3, 0.5F}, {0, -8}};
  const std::vector<float> rs{2, -4, 0.5F};
  on_quick_devices([&](const device& dev) {
    for (const pair k : {pair(1, -1), pair(0, 2)}) {
      const auto check = [&](const auto&... each) {
        const std::array found{each.read()...};
        for (std::size_t i = 0; i < zs.size(); ++i) {
          for (std::size_t f = 0; f < found.size(); ++f) CHECK(found[f][i] == formulas(zs[i], rs[i], k)[f]);
        }
      };
      std::apply(check, each_element(map(formulas, buffer(dev, zs), buffer(dev, rs), k)));
    }
  });
  using traced_pair = traced_complex<traced<float>>;
  static_assert(std::same_as<decltype(traced_pair() * 2), traced_pair>);
  static_assert(std::same_as<decltype(traced<half>() + pair()), traced_pair>);
  static_assert(std::same_as<decltype(traced_pair() / traced<double>()), traced_complex<traced<double>>>);
  CHECK(wavefold::abs(pair(3e30F, 4e30F)) == doctest::Approx(5e30F));
  CHECK(wavefold::conj(pair(1, 2)) == pair(1, -2));
}

TEST_CASE("complex results are reduced, chosen and compared, and come from operators") {
  on_quick_devices([](const device& dev) {
    const buffer<pair> z(dev, {{1, 2}, {3, -4}, {0, 1}, {2, 0}});
    const auto chosen = [](auto v) { return select(v == pair(0, 1) || v != v, 10, select(v == 2, pair(0, 7), v)); };
    CHECK(sum(map(chosen, z), brief()) == pair(14, 5));
    CHECK(reduce(z, op::then(op::sum, [](auto t) { return t * conj(t); }), brief()) == pair(37, 0));
    CHECK(sum(map([](auto v) { return make_complex(v, 1); }, buffer<float>(dev, {1, 2})), brief()) == pair(3, 2));
    CHECK(sum(map([](auto) { return pair(1, 2); }, z), brief()) == pair(4, 8));
    const auto centred = map_along([](auto v) { return 4 * v - across(v, op::sum); }, axes{0}, z);
    CHECK(evaluate(centred).read() == std::vector<pair>{{-2, 9}, {6, -15}, {-6, 5}, {2, 1}});
    // A term of a Fourier transform.
    const auto turned = [](auto v, auto i) { return v * polar(1.0F, i * -1.5707963F); };
    CHECK(std::abs(sum(map(turned, z, iota<float>(dev, 4)), brief()) - pair(-3, 0)) < 1e-5F);
  });
}

}  // namespace
}  // namespace wavefold::test::complex_test

namespace older_application {

template <class Part>
auto operator*(const wavefold::traced_complex<Part>& a, const wavefold::traced_complex<Part>& /*b*/) {
  return a.re + 100;
}
auto norm(auto z) { return z.real() + 200; }

TEST_CASE("a program's own functions of complex numbers are still the ones that it calls") {
  const wavefold::buffer<std::complex<float>> z(wavefold::test::open("host"), {{1, 2}});
  const auto own = [](auto v) { return std::tuple{v * v, norm(v)}; };
  CHECK(wavefold::max(wavefold::map(own, z)) == std::tuple{101.0F, 201.0F});
}

}  // namespace older_application
