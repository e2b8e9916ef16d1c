// Each statistic by its definition, in 256 bits, with the error that the manual allows it.
#include "support/reference_statistics.hpp"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace wavefold::test {
namespace {

using real = long double;
constexpr real undefined = std::numeric_limits<real>::quiet_NaN();

/// The manual's bounds, in epsilons.
constexpr real few = 8;
constexpr real bound_of_a_sum = 128;

/// It holds its own digits, since allocating them would cost more than the arithmetic.
template <mpfr_prec_t Bits>
class big_float {
 public:
  big_float(real x = 0) {
    mpfr_custom_init_set(number_, MPFR_ZERO_KIND, 0, Bits, digits_);
    if (x != 0) mpfr_set_ld(number_, x, MPFR_RNDN);
  }
  big_float(const big_float& other) : big_float() { *this = other; }
  big_float& operator=(const big_float& other) {
    if (this != &other) mpfr_set(number_, other.number_, MPFR_RNDN);
    return *this;
  }

  real rounded() const { return mpfr_get_ld(number_, MPFR_RNDN); }
  /// That of 0 is the lowest.
  long exponent() const { return mpfr_regular_p(number_) ? mpfr_get_exp(number_) : mpfr_get_emin(); }
  big_float scaled(long power) const { return result_of(mpfr_mul_2si, number_, power); }

  friend big_float operator+(const big_float& a, const big_float& b) {
    return result_of(mpfr_add, a.number_, b.number_);
  }
  friend big_float operator-(const big_float& a, const big_float& b) {
    return result_of(mpfr_sub, a.number_, b.number_);
  }
  friend big_float operator*(const big_float& a, const big_float& b) {
    return result_of(mpfr_mul, a.number_, b.number_);
  }
  friend big_float operator/(const big_float& a, const big_float& b) {
    return result_of(mpfr_div, a.number_, b.number_);
  }
  friend big_float sqrt(const big_float& a) { return result_of(mpfr_sqrt, a.number_); }
  friend big_float exp(const big_float& a) { return result_of(mpfr_exp, a.number_); }
  friend big_float log1p(const big_float& a) { return result_of(mpfr_log1p, a.number_); }

 private:
  template <class Function, class... Arguments>
  static big_float result_of(Function function, Arguments... arguments) {
    big_float out;
    function(out.number_, arguments..., MPFR_RNDN);
    return out;
  }

  mp_limb_t digits_[Bits / GMP_NUMB_BITS] = {};
  mpfr_t number_;
};

using big = big_float<256>;

bool all_finite(const wides& numbers) {
  return std::ranges::all_of(numbers, [](const wide& x) { return std::isfinite(x.re) && std::isfinite(x.im); });
}

class statistician {
 public:
  statistician(const format& type, bool in_double, const wides& a)
      : type_(type), in_double_(in_double), a_(a), count_(static_cast<real>(a.size())) {}

  expectation count() const { return {{count_}}; }

  /// Integers are added exactly, so their mean loses nothing by cancelling.
  expectation mean(real epsilons) const {
    const wide value{mean_of(a_, &wide::re).rounded(),
                     type_.kind == format::complex ? mean_of(a_, &wide::im).rounded() : 0};
    real size = 0;
    for (const wide& x : a_) {
      size += std::max(std::isfinite(x.re) ? std::fabs(x.re) : 0, std::isfinite(x.im) ? std::fabs(x.im) : 0) / count_;
    }
    expectation out = within(value, epsilons, type_.integer() ? std::fabs(value.re) : size);
    out.largest = std::numeric_limits<real>::infinity();  // No mean of finite numbers overflows.
    return out;
  }

  expectation squared_deviations() const { return relative(deviation_products(a_, a_), bound_of_a_sum); }

  expectation variance(real ddof, bool root) const {
    if (count_ <= ddof) return {{undefined}};
    const big value = deviation_products(a_, a_) / (count_ - ddof);
    return relative(root ? sqrt(value) : value, few);
  }

  std::vector<expectation> covariance(const wides& b) const {
    const big products = deviation_products(a_, b);
    const big spread = sqrt(deviation_products(a_, a_) * deviation_products(b, b));
    return {count(), within({(products / count_).rounded()}, few, (spread / count_).rounded()),
            within({(products / spread).rounded()}, few, 1)};
  }

  expectation product() const {
    if (type_.kind == format::complex && !all_finite(a_)) return {.value = {}, .only_not_finite = true};
    big re = 1;
    big im = 0;
    for (const wide& x : a_) {
      if (type_.kind == format::complex) {
        const big x_re = x.re, x_im = x.im;
        const big next = re * x_re - im * x_im;
        im = re * x_im + im * x_re;
        re = next;
      } else {
        re = re * x.re;
      }
    }
    // Far beyond a double's range the exponent no longer matters, and a long double must hold the value.
    const long excess = std::max(std::max(re.exponent(), im.exponent()) - 5000, 0L);
    const wide value{re.scaled(-excess).rounded(), im.scaled(-excess).rounded()};
    return within(value, 2, std::hypot(value.re, value.im));
  }

  expectation logsumexp() const {
    if (std::ranges::any_of(a_, [](const wide& x) { return std::isnan(x.re); })) return {{undefined}};
    if (a_.empty()) return {{-std::numeric_limits<real>::infinity()}};
    const wide& top = *std::ranges::max_element(a_, {}, &wide::re);
    if (!std::isfinite(top.re)) return {top};
    // Every term is positive, so fewer bits do.
    big_float<128> others;
    for (const wide& x : a_) {
      if (&x != &top && x.re - top.re > -1000) others = others + exp(big_float<128>(x.re) - top.re);
    }
    const real value = (log1p(others) + top.re).rounded();
    return within({value}, few, std::max(std::fabs(value), std::fabs(top.re)));
  }

 private:
  big mean_of(const wides& numbers, real wide::*part) const {
    big sum;
    for (const wide& x : numbers) sum = sum + x.*part;
    return sum / count_;
  }

  big deviation_products(const wides& x, const wides& y) const {
    const big x_mean = mean_of(x, &wide::re);
    const big y_mean = &x == &y ? x_mean : mean_of(y, &wide::re);
    big sum;
    for (std::size_t i = 0; i < x.size(); ++i) sum = sum + (big(x[i].re) - x_mean) * (big(y[i].re) - y_mean);
    return sum;
  }

  /// A result that is not a normal number may be flushed, or infinite.
  expectation within(wide value, real epsilons, real scale) const {
    const real least = in_double_ ? 0x1p-1022L : 0x1p-126L;
    const auto is_subnormal = [&](real x) { return x != 0 && std::fabs(x) < least; };
    const real error = std::isfinite(scale) ? epsilons * (in_double_ ? 0x1p-52L : 0x1p-23L) * scale : 0;
    return {.value = value,
            .tolerance = error + (is_subnormal(value.re) || is_subnormal(value.im) ? least : 0),
            .largest = in_double_ ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max()};
  }
  expectation relative(const big& value, real epsilons) const {
    return within({value.rounded()}, epsilons, value.rounded());
  }

  const format& type_;
  bool in_double_;
  const wides& a_;
  real count_;
};

}  // namespace

std::vector<expectation> statistic_of(operation op, const format& type, const wides& a, const wides& b) {
  mpfr_set_emin(mpfr_get_emin_min());
  mpfr_set_emax(mpfr_get_emax_max());
  const bool in_double =
      type.double_precision() || op == operation::mean_as_double || op == operation::moments_as_double;
  const statistician of(type, in_double, a);
  switch (op) {
    case operation::product: return {of.product()};
    case operation::logsumexp: return {of.logsumexp()};
    case operation::mean:
    case operation::mean_as_double: return {of.mean(few)};
    case operation::moments:
    case operation::moments_as_double: return {of.count(), of.mean(few), of.squared_deviations()};
    case operation::variance: return {of.variance(0, false)};
    case operation::stddev: return {of.variance(0, true)};
    case operation::sample_variance: return {of.variance(1, false)};
    case operation::sample_stddev: return {of.variance(1, true)};
    default: return of.covariance(b);
  }
}

}  // namespace wavefold::test
