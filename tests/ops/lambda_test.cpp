// Lambdas compute on every device what C++ computes, with the undefined cases defined.
#include <algorithm>
#include <cmath>

#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::lambda_test {
namespace {

using std::int64_t;
using std::uint64_t;

/// The functions of the language in plain C++, for arguments of one promoted type.
struct natively {
  template <class To, class From>
  static To convert(From x) {
    if constexpr (std::floating_point<From> && std::integral<To>) {
      using limits = std::numeric_limits<To>;
      return static_cast<To>(std::clamp<long double>(x, limits::min(), limits::max()));
    } else {
      return static_cast<To>(x);
    }
  }

  template <std::integral T>
  static T step(uint64_t which, T narrow_a, T narrow_b) {
    const auto a = +narrow_a;
    const auto b = +narrow_b;
    const auto x = static_cast<uint64_t>(a);
    const auto y = static_cast<uint64_t>(b);
    const bool by_minus_one = std::cmp_equal(b, -1);
    switch (which) {
      case 0: return T(x + y);
      case 1: return T(x - y);
      case 2: return T(x * y);
      case 3: return b == 0 ? T(0) : by_minus_one ? T(0 - x) : T(a / b);
      case 4: return b == 0 ? narrow_a : by_minus_one ? T(0) : T(a % b);
      case 5: return T((a & b) ^ ~(a | 5));
      case 6: return T(x << y % (8 * sizeof a));
      case 7: return T(a >> y % (8 * sizeof a));
      case 8: return T(std::min(a, b));
      case 9: return T(std::max(a, b));
      case 10: return T(std::cmp_less(a, 0) ? 0 - x : x);
      default: return T(a < b || (a >= 7 && b != 0) ? 0 - x : y);
    }
  }

  static float step(uint64_t which, float a, float b) {
    const float product = a * b;
    const float results[] = {a + b,
                             a - b,
                             product,
                             std::floor(a),
                             std::ceil(b),
                             std::trunc(a),
                             product - a,
                             std::fabs(a),
                             std::min(a, b),
                             std::max(a, b),
                             std::clamp(a, -3.0F, 70.0F),
                             a <= b ? -a : b};
    return results[which];
  }
};

struct in_kernel {
  template <class To, class From>
  static traced<To> convert(traced<From> x) {
    return cast<To>(x);
  }

  template <std::integral T>
  static traced<T> step(uint64_t which, traced<T> a, traced<T> b) {
    switch (which) {
      case 0: return a + b;
      case 1: return a - b;
      case 2: return a * b;
      case 3: return a / b;
      case 4: return a % b;
      case 5: return (a & b) ^ ~(a | 5);
      case 6: return a << b;
      case 7: return a >> b;
      case 8: return minimum(a, b);
      case 9: return maximum(a, b);
      case 10: return abs(a);
      default: return select(a < b || (a >= 7 && b != 0), -a, b);
    }
  }

  static traced<float> step(uint64_t which, traced<float> a, traced<float> b) {
    const traced<float> results[] = {a + b,
                                     a - b,
                                     a * b,
                                     floor(a),
                                     ceil(b),
                                     trunc(a),
                                     a * b - a,
                                     abs(a),
                                     minimum(a, b),
                                     maximum(a, b),
                                     clamp(a, -3.0F, 70.0F),
                                     select(a <= b, -a, b)};
    return results[which];
  }
};

/// One random step in type T: the new value of the chain, and of the hash of all its values.
template <class Language, class T, class Word>
void take_step(dice& random, Word& chain, Word& hash, const Word& input) {
  const auto as_operand = [&](Word word) {
    word = word >> random.among({0U, 0U, 31U, 56U, 61U});
    if constexpr (std::integral<T>) {
      return Language::template convert<T>(word - uint64_t{2});
    } else {
      return Language::template convert<float>(Language::template convert<int>(word)) * random.among({0x1p-20F, 0.3F});
    }
  };
  const auto a = as_operand(random.one_in(2) ? chain : hash);
  const auto b = as_operand(random.one_in(4) ? Word(random.among<uint64_t>({1, 2, 3, 10, 66})) : input);
  auto result = Language::step(random.below(12), a, b);
  if constexpr (std::integral<T>) {
    chain = Language::template convert<uint64_t>(result);
  } else if (random.one_in(4)) {
    chain = Language::template convert<uint64_t>(Language::template convert<std::int16_t>(result));
  } else {
    chain = Language::template convert<uint64_t>(Language::template convert<int64_t>(result * 256.0F));
  }
  hash = (hash ^ chain) * uint64_t{0x9e3779b97f4a7c15} + input;
}

template <class Language, class Word>
Word random_function(uint64_t seed, const Word& x, const Word& y) {
  constexpr std::array steps{&take_step<Language, std::int8_t, Word>,  &take_step<Language, std::uint16_t, Word>,
                             &take_step<Language, std::int32_t, Word>, &take_step<Language, std::uint32_t, Word>,
                             &take_step<Language, int64_t, Word>,      &take_step<Language, uint64_t, Word>,
                             &take_step<Language, float, Word>,        &take_step<Language, float, Word>};
  dice random(seed, 0);
  Word chain = x;
  Word hash = y;
  for (int i = 0; i < 48; ++i) steps[random.below(steps.size())](random, chain, hash, i % 2 == 0 ? x : y);
  return hash;
}

/// A lambda captures nothing, so it finds its seed here when it is traced.
uint64_t traced_seed = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// Reducing along no axis shows each element's value.
template <class Input>
auto each_element(const Input& input) {
  return max(input, axes{}, {.settings = settings{strategy::shared_memory, 32, 4, 1, 2, traversal::striped, false}});
}

}  // namespace

TEST_CASE("random lambdas give what C++ gives, on every device") {
  std::vector<uint64_t> xs;
  std::vector<uint64_t> ys;
  dice random(0, 1);
  const auto edge = [&] { return random.among<uint64_t>({0, 1, 2, 1ULL << 31, 1ULL << 63, ~0ULL}) + random.below(3); };
  for (int i = 0; i < 400; ++i) {
    xs.push_back(i % 2 == 0 ? edge() : random.bits());
    ys.push_back(i % 3 == 0 ? random.bits() : edge());
  }
  const auto try_seeds = [&](const device& dev, uint64_t first, uint64_t count) {
    for (traced_seed = first; traced_seed < first + count; ++traced_seed) {
      INFO("seed ", traced_seed);
      std::vector<uint64_t> wanted;
      for (std::size_t i = 0; i < xs.size(); ++i)
        wanted.push_back(random_function<natively>(traced_seed, xs[i], ys[i]));
      const auto lambda = [](auto x, auto y) { return random_function<in_kernel>(traced_seed, x, y); };
      CHECK(each_element(map(lambda, buffer(dev, xs), buffer(dev, ys))).read() == wanted);
    }
  };
  on_every_device([&](const device& dev) {
    try_seeds(dev, 0, dev.info().id == "host" ? 40 : builds_slowly(dev) ? 3 : 10);
  });
  on_quick_devices([&](const device& dev) { try_seeds(open(dev.info().id, {.disable = "int64"}), 40, 1); });
}

TEST_CASE("mixed types are promoted as in C++") {
  on_quick_devices([](const device& dev) {
    const auto mixed = [](auto byte, auto word, auto small_float) {
      return std::tuple{byte * byte * byte, byte < word, byte + int64_t{1} * word, small_float + 1,
                        cast<half>(small_float + 1)};
    };
    const auto results = max(map(mixed, buffer<std::int8_t>(dev, {-100}), 5U, half(2048.0F)), brief());
    static_assert(std::same_as<decltype(results), const std::tuple<int, bool, int64_t, float, half>>);
    CHECK(results == std::tuple{-1000000, false, int64_t{-95}, 2049.0F, 2048.0F});
  });
}

TEST_CASE("a lambda may take its arguments by any kind of reference") {
  const buffer<int> x(open("host"), {1, 2, 3});
  const auto mixed = map([](auto& a, const auto& b, auto&& c) { return a += b * c; }, x, x, 10);
  const auto adding = op::custom(0, [](auto& a, auto& b) { return a + b; });
  CHECK(reduce(mixed, op::then(adding, [](auto& total) { return total + 1; })) == 67);
}

TEST_CASE("what C++ leaves undefined is defined, and nothing is contracted") {
  on_every_device([](const device& dev) {
    constexpr int most = std::numeric_limits<int>::max();
    const auto edges = [](auto top, auto zero, auto big, auto not_number, auto near_one) {
      return std::tuple{top + 1,
                        top / zero,
                        (top + 1) / (zero - 1),
                        1 << (zero + 33),
                        cast<int>(big),
                        cast<int>(-big),
                        cast<int>(not_number),
                        cast<int>((near_one * near_one - 0x1.002p0F) * 0x1p24F)};
    };
    const auto results = max(map(edges, buffer<int>(dev, {most}), 0, 1e20F, nan, 0x1.001p0F), brief());
    CHECK(results == std::tuple{-most - 1, 0, -most - 1, 2, most, -most - 1, 0, 0});
  });
}

TEST_CASE_TEMPLATE("the elementary functions are close to those of C++", T, float, double) {
  on_every_device([](const device& dev) {
    if (!dev.supports<T>()) return skip(dev.info().id + " has no double");
    std::vector<T> xs;
    for (int i = 1; i < 200; ++i) xs.push_back(static_cast<T>(i) / 19);
    const auto [exponentials, logarithms, quotients] = each_element(map(
        [](auto x) {
          return std::tuple{exp(x) + exp2(-x), log(x + 2) + log2(x + 2), fma(sqrt(x), x, x) / (x + 1)};
        },
        buffer(dev, xs)));
    const auto mean_error = [&](const buffer<T>& results, long double (*wanted)(long double)) {
      const std::vector<T> found = results.read();
      long double error = 0;
      for (std::size_t i = 0; i < xs.size(); ++i) error += std::fabs(found[i] / wanted(xs[i]) - 1);
      return error / static_cast<long double>(xs.size()) / std::numeric_limits<T>::epsilon();
    };
    CHECK(mean_error(exponentials, [](long double x) { return std::exp(x) + std::exp2(-x); }) < 8);
    CHECK(mean_error(logarithms, [](long double x) { return std::log(x + 2) + std::log2(x + 2); }) < 8);
    CHECK(mean_error(quotients, [](long double x) { return (std::sqrt(x) * x + x) / (x + 1); }) < 8);
  });
}

}  // namespace wavefold::test::lambda_test
