// Conversions to the 16-bit floats round once, on every device and on the host. The numbers lie at and beside the
// midpoints, so the right answer is known by construction.
#include <cmath>

#include "support/checks.hpp"
#include "support/trial.hpp"

namespace wavefold::test::rounding_test {
namespace {

template <class From, class To>
struct conversions {
  std::vector<From> given;
  std::vector<std::uint16_t> wanted;

  /// Round the midpoint between the positive `To` with these bits and the next.
  void add(std::uint16_t below) {
    const auto value_of = [](unsigned bits) { return double{std::bit_cast<To>(static_cast<std::uint16_t>(bits))}; };
    const double low = value_of(below), high = value_of(below + 1U);
    const double middle = low + (std::isinf(high) ? low - value_of(below - 1U) : high - low) / 2;
    if constexpr (std::integral<From>) {
      if (middle != std::floor(middle) || middle >= std::ldexp(1, std::numeric_limits<From>::digits)) return;
      add(static_cast<From>(static_cast<From>(middle) - 1), below);
      add(static_cast<From>(static_cast<From>(middle) + 1), below + 1U);
    } else {
      add(std::nextafter(static_cast<From>(middle), From{0}), below);
      add(std::nextafter(static_cast<From>(middle), std::numeric_limits<From>::infinity()), below + 1U);
    }
    add(static_cast<From>(middle), below + below % 2U);
  }

  void add(From number, unsigned bits) {
    given.push_back(number);
    wanted.push_back(static_cast<std::uint16_t>(bits));
    if constexpr (std::is_signed_v<From>) {
      given.push_back(static_cast<From>(-number));
      wanted.push_back(static_cast<std::uint16_t>(bits | 0x8000U));
    }
  }
};

/// A device may flush the subnormal floats that the least bfloat16s are.
template <class From, class To>
conversions<From, To> beside_midpoints(bool with_subnormals) {
  constexpr bool is_half = std::same_as<To, half>;
  conversions<From, To> out;
  for (unsigned bits = is_half || with_subnormals ? 0 : 0x80; bits < (is_half ? 0x7c00U : 0x7f80U); ++bits)
    out.add(static_cast<std::uint16_t>(bits));
  return out;
}

template <class To>
std::vector<std::uint16_t> bits_of(const std::vector<To>& numbers) {
  std::vector<std::uint16_t> out;
  out.reserve(numbers.size());
  for (const To x : numbers) out.push_back(x.bits);
  return out;
}

template <class From, class To>
void check_on_host() {
  const auto [given, wanted] = beside_midpoints<From, To>(true);
  CHECK((bits_of(std::vector<To>(given.begin(), given.end())) == wanted));
}

template <class From, class To>
void check_on(const device& dev) {
  INFO("from ", sizeof(From), " bytes, signed ", std::is_signed_v<From>, ", to half ", std::same_as<To, half>);
  const auto [given, wanted] = beside_midpoints<From, To>(dev.info().id == "host");
  const buffer<To> out(dev, given.size());
  assign(out, buffer(dev, given));
  CHECK((bits_of(out.read()) == wanted));
}

TEST_CASE_TEMPLATE("the constructors of 16-bit floats round once", From, double, long double, int, unsigned,
                   std::int64_t, std::uint64_t) {
  check_on_host<From, half>();
  check_on_host<From, bfloat16>();
}

TEST_CASE("a plain number is rounded once, by a cast and as a constant") {
  static_assert(half(65519.9999999).bits == 0x7bff && bfloat16((1 << 28) + (1 << 20) + 1) == 270532608.0F);
  CHECK(cast<half>(2 + 0x1p-10 + 0x1p-40) == 2.001953125F);
  CHECK(cast<bfloat16>((1 << 28) + (1 << 20) + 1) == 270532608.0F);
  CHECK(bfloat16(~std::uint64_t{0}) == 0x1p64F);
  CHECK(bfloat16(std::numeric_limits<std::int64_t>::min()) == -0x1p63F);
  CHECK(std::isnan(float{half(std::nan(""))}));
  CHECK(half(-1e300) == -infinity);
}

TEST_CASE("a kernel rounds once to a 16-bit float") {
  on_every_device([](const device& dev) {
    check_on<int, bfloat16>(dev);
    if (dev.supports<double>()) check_on<double, half>(dev);
    if (builds_slowly(dev)) return;
    if (dev.supports<double>()) check_on<double, bfloat16>(dev);
    check_on<unsigned, bfloat16>(dev);
    check_on<std::int64_t, bfloat16>(dev);
    check_on<std::uint64_t, bfloat16>(dev);
    check_on<std::int64_t, half>(dev);
    const buffer<bfloat16> out(dev, 2);
    assign(out, buffer<std::uint64_t>(dev, {~std::uint64_t{0}, 0}));
    CHECK(bits_of(out.read()) == std::vector<std::uint16_t>{0x5f80, 0});
  });
}

}  // namespace
}  // namespace wavefold::test::rounding_test
