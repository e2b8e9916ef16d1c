// The reference for each operator, with the error that its results may have.
#include "support/reference.hpp"

#include <mpfr.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include "support/reference_statistics.hpp"

namespace wavefold::test {
namespace {

using real = long double;
constexpr real infinite = std::numeric_limits<real>::infinity();
constexpr real not_a_number = std::numeric_limits<real>::quiet_NaN();

std::uint64_t wrapped(real x) {
  return x < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(x)) : static_cast<std::uint64_t>(x);
}

wide integer_of(std::uint64_t bits, const format& type) {
  return {type.kind == format::signed_integer ? real(static_cast<std::int64_t>(bits)) : real(bits)};
}

std::uint64_t bits_of_real(real x, int digits) {
  if (digits == 53) return std::bit_cast<std::uint64_t>(static_cast<double>(x));
  if (digits != 11) return std::bit_cast<std::uint32_t>(static_cast<float>(x)) >> (24 - digits);
  const std::uint64_t sign = std::signbit(x) ? 0x8000 : 0;
  const auto size = static_cast<float>(std::fabs(x));
  if (!(size < 65536)) return sign | (std::isnan(x) ? 0x7e00 : 0x7c00);
  const int exponent = std::max(std::ilogb(size), -14);
  return sign | static_cast<std::uint64_t>((exponent + 14) * 1024 + static_cast<int>(std::ldexp(size, 10 - exponent)));
}

real real_of_bits(std::uint64_t bits, int digits) {
  if (digits == 53) return std::bit_cast<double>(bits);
  if (digits != 11) return std::bit_cast<float>(static_cast<std::uint32_t>(bits << (24 - digits)));
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  const real size = exponent == 31  ? (fraction == 0 ? infinite : not_a_number)
                    : exponent == 0 ? std::ldexp(fraction, -24)
                                    : std::ldexp(1024 + fraction, exponent - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

/// Adds in blocks, so that its own error stays far below that allowed to a double.
class running_sum {
 public:
  void add(real term) {
    block_ += term;
    size_ += std::fabs(term);
    whole_numbers_ = whole_numbers_ && size_ < 0x1p24L && term == real(static_cast<int>(term));
    if (++count_ % 1024 != 0) return;
    total_ += block_;
    block_ = 0;
  }

  real total() const { return total_ + block_; }
  real size() const { return size_; }
  /// Small whole numbers add exactly in any order, which shows one lost element however long the input is.
  real error(real epsilon) const { return whole_numbers_ || !std::isfinite(size_) ? 0 : 128 * epsilon * size_; }

 private:
  real total_ = 0, block_ = 0, size_ = 0;
  std::size_t count_ = 0;
  bool whole_numbers_ = true;
};

class referee {
 public:
  referee(const format& type, const wides& a, const wides& b, bool skip_nan)
      : type_(type), a_(a), b_(b), skip_nan_(skip_nan), epsilon_(type.double_precision() ? 0x1p-52L : 0x1p-23L) {}

  std::vector<expectation> fields(operation op) const {
    switch (op) {
      case operation::sum: return {products(false, 1)};
      case operation::sum_as_uint32: return {{{real(wrapped(products(false, 1).value.re) & 0xffffffffU)}}};
      case operation::dot: return {products(true, 1)};
      case operation::dotc: return {products(true, -1)};
      case operation::product: return type_.integer() ? std::vector{integer_product()} : statistic(op);
      case operation::min: return {extremum(-1)[0]};
      case operation::max: return {extremum(1)[0]};
      case operation::argmin: return extremum(-1);
      case operation::argmax: return extremum(1);
      case operation::any: return {{{real(nonzero() != 0)}}};
      case operation::all: return {{{real(nonzero() == count())}}};
      case operation::count_nonzero: return {{{nonzero()}}};
      case operation::norm1:
      case operation::norm2:
      case operation::norm_inf: return {norm(op)};
      case operation::exact_sum: return {exact(false)};
      case operation::exact_dot: return {exact(true)};
      case operation::exclusive_or: return {exclusive_or()};
      case operation::largest_gap: return {largest_gap()};
      default: return statistic(op);
    }
  }

 private:
  template <class Visit>
  void each(const Visit& visit) const {
    const wide* a = a_.data();
    for (std::size_t i = 0, n = a_.size(); i < n; ++i) {
      if (!skip_nan_ || !std::isnan(a[i].re)) visit(a[i], i);
    }
  }

  /// Where the result is a float, integers are converted first.
  real converted(real x) const { return type_.integer() ? static_cast<float>(x) : x; }

  real count() const {
    real n = 0;
    each([&](const wide&, std::size_t) { ++n; });
    return n;
  }

  real nonzero() const {
    real n = 0;
    each([&](const wide& x, std::size_t) { n += x.re != 0 || x.im != 0 ? 1 : 0; });
    return n;
  }

  expectation products(bool of_two, real conjugate) const {
    std::uint64_t bits = 0;
    running_sum re;
    running_sum im;
    each([&](const wide& x, std::size_t i) {
      const wide y = of_two ? b_[i] : wide{1};
      if (type_.integer()) return void(bits += wrapped(x.re) * wrapped(y.re));
      re.add(x.re * y.re);
      if (type_.kind != format::complex) return;
      im.add(conjugate * x.im * y.re);
      if (!of_two) return;
      re.add(-conjugate * x.im * y.im);
      im.add(x.re * y.im);
    });
    if (type_.integer()) return {integer_of(bits, type_)};
    return {{re.total(), im.total()}, std::max(re.error(epsilon_), im.error(epsilon_))};
  }

  expectation integer_product() const {
    std::uint64_t bits = 1;
    each([&](const wide& x, std::size_t) { bits *= wrapped(x.re); });
    return {integer_of(bits, type_)};
  }

  std::vector<expectation> extremum(real sign) const {
    real best = sign > 0 ? type_.lowest() : type_.highest();
    real index = 0x1p64L - 1;
    each([&](const wide& x, std::size_t i) {
      const bool better_zero = x.re == best && std::signbit(sign * best) && !std::signbit(sign * x.re);
      if (std::isnan(best) || !(index > real(i) || std::isnan(x.re) || sign * x.re > sign * best || better_zero))
        return;
      best = x.re;
      index = real(i);
    });
    return {{{best}, 0, true}, {{index}}};
  }

  expectation norm(operation which) const {
    running_sum sum;
    real largest = 0;
    each([&](const wide& x, std::size_t) {
      const real square = converted(x.re) * converted(x.re) + x.im * x.im;
      const real size = type_.kind == format::complex ? std::sqrt(square) : std::fabs(converted(x.re));
      sum.add(which == operation::norm2 ? square : size);
      if (size > largest || std::isnan(size)) largest = size;
    });
    const real modulus = type_.kind == format::complex ? 8 * epsilon_ : 0;
    const real limit =
        type_.double_precision() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    if (which == operation::norm_inf) return {{largest}, modulus * largest, false, limit};
    if (which == operation::norm1) return {{sum.total()}, sum.error(epsilon_) + modulus * sum.size()};
    return {{std::sqrt(sum.total())}, 72 * epsilon_ * std::sqrt(sum.total()), false, limit};
  }

  std::vector<expectation> statistic(operation op) const {
    if (!skip_nan_) return statistic_of(op, type_, a_, b_);
    wides a;
    wides b;
    each([&](const wide& x, std::size_t i) {
      a.push_back(x);
      if (!b_.empty()) b.push_back(b_[i]);
    });
    return statistic_of(op, type_, a, b);
  }

  expectation exact(bool of_two) const {
    MPFR_DECL_INIT(total, 4400);
    MPFR_DECL_INIT(term, 128);
    mpfr_set_zero(total, 1);
    each([&](const wide& x, std::size_t i) {
      mpfr_set_d(term, static_cast<double>(x.re), MPFR_RNDN);
      if (of_two) mpfr_mul_d(term, term, static_cast<double>(b_[i].re), MPFR_RNDN);
      mpfr_add(total, total, term, MPFR_RNDN);
    });
    const real value = type_.double_precision() ? mpfr_get_d(total, MPFR_RNDN) : mpfr_get_flt(total, MPFR_RNDN);
    return {{value}, 0, mpfr_zero_p(total) != 0};
  }

  expectation exclusive_or() const {
    std::uint64_t bits = 0;
    each([&](const wide& x, std::size_t) { bits ^= wrapped(x.re); });
    return {integer_of(bits, type_)};
  }

  expectation largest_gap() const {
    real largest = -infinite;
    each([&](const wide& x, std::size_t i) {
      const real gap = 2 * std::fabs(static_cast<float>(x.re) - static_cast<float>(b_[i].re));
      if (gap > largest || std::isnan(gap)) largest = gap;
    });
    return {{largest}};
  }

  const format& type_;
  const wides& a_;
  const wides& b_;
  bool skip_nan_;
  real epsilon_;
};

}  // namespace

std::string format::name() const {
  if (integer()) return (kind == signed_integer ? "int" : "uint") + std::to_string(8 * bytes);
  const std::string part = digits == 53 ? "double" : digits == 24 ? "float" : digits == 11 ? "half" : "bfloat16";
  return kind == complex ? "complex<" + part + ">" : part;
}

long double format::lowest() const { return !integer() ? -infinite : kind == signed_integer ? -highest() - 1 : 0; }
long double format::highest() const { return integer() ? std::ldexp(1.0L, digits) - 1 : infinite; }
long double format::least_positive() const { return integer() ? 1 : real_of_bits(1, digits); }

void format::store(wide value, std::byte* to) const {
  const std::size_t part = kind == complex ? bytes / 2 : bytes;
  for (std::size_t at = 0; at < bytes; at += part) {
    const std::uint64_t bits = integer() ? wrapped(value.re) : bits_of_real(at == 0 ? value.re : value.im, digits);
    std::memcpy(to + at, &bits, part);
  }
}

wide format::load(const std::byte* from) const {
  const std::size_t part = kind == complex ? bytes / 2 : bytes;
  std::uint64_t re = 0;
  std::uint64_t im = 0;
  std::memcpy(&re, from, part);
  std::memcpy(&im, from + part, bytes - part);
  if (!integer()) return {real_of_bits(re, digits), real_of_bits(im, digits)};
  const bool negative = kind == signed_integer && re >> digits != 0;
  return integer_of(negative ? re | ~std::uint64_t{0} << digits : re, *this);
}

bool expectation::admits(wide found) const {
  const auto close = [&](long double wanted, long double got) {
    if (std::isnan(wanted)) return std::isnan(got);
    if (wanted == got) return !signed_zero || std::signbit(wanted) == std::signbit(got);
    if (!std::isfinite(wanted) || std::isnan(got)) return false;
    if (std::isinf(got)) return (got < 0 ? -wanted : wanted) + tolerance > largest;
    return std::fabs(wanted - got) <= tolerance;
  };
  if (only_not_finite) return !std::isfinite(found.re) || !std::isfinite(found.im);
  return close(value.re, found.re) && close(value.im, found.im);
}

void expect(operation op, const format& type, const wides& a, const wides& b, bool skip_nan,
            std::vector<expectation>& fields) {
  for (const expectation& field : referee(type, a, b, skip_nan).fields(op)) fields.push_back(field);
}

std::string describe(wide value) {
  char text[80];
  std::snprintf(text, sizeof text, "%.20Lg%+.20Lgi", value.re, value.im);
  const std::string both = text;
  return value.im == 0 ? both.substr(0, both.size() - 3) : both;
}

}  // namespace wavefold::test
