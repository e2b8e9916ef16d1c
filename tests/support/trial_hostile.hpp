// Distributions on which plain arithmetic goes wrong: it overflows on the way, absorbs small terms, or cancels.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/trial.hpp"

namespace wavefold::test {

/// Every float that it draws is 0 or normal, and stays within the range that the manual gives the operator.
class hostile_source {
 public:
  hostile_source(const format& type, operation op, dice& random)
      : type_(type),
        op_(op),
        random_(random),
        highest_(highest_exponent()),
        lowest_(type.integer() ? 0 : 1 - highest_) {}

  /// The next run of numbers, in one distribution.
  wides run(std::size_t size) {
    const std::uint64_t distribution = random_.below(6);
    const numbers re = op_ == operation::logsumexp && random_.one_in(2) ? faint_terms(size) : draw(distribution, size);
    const numbers im = type_.kind == format::complex ? draw(distribution, size) : numbers(size);
    wides out(size);
    for (std::size_t i = 0; i < size; ++i) out[i] = {fitted(re[i]), fitted(im[i])};
    if (op_ == operation::product && !type_.integer() && !random_.one_in(8)) bring_product_into_range(out);
    return out;
  }

 private:
  using real = long double;
  using numbers = std::vector<real>;

  /// Sums and dots promise nothing once a partial sum overflows or underflows.
  int highest_exponent() const {
    if (type_.integer()) return type_.digits - 1;
    if (type_.digits == 11) return 15;
    const int highest = type_.digits == 53 ? 1023 : 127;
    if (op_ == operation::dot || op_ == operation::dotc) return (highest - 32) / 2;
    return op_ == operation::sum || op_ == operation::norm1 || op_ == operation::largest_gap ? highest - 32 : highest;
  }

  real unit() { return static_cast<real>(random_.bits()) * 0x1p-64L; }
  real sign() { return random_.one_in(2) ? 1 : -1; }
  int between(int low, int high) {
    return low + static_cast<int>(random_.below(static_cast<unsigned>(high - low + 1)));
  }
  real largest() const { return std::ldexp(2 - std::ldexp(1.0L, 1 - type_.digits), highest_); }
  real least() const { return std::ldexp(1.0L, lowest_); }
  real any_size() { return std::ldexp(1 + unit(), between(lowest_, highest_)); }

  /// Often at an end of the range, or near 1.
  real scale() {
    const int exponent = random_.among({between(lowest_, highest_), between(lowest_, highest_), between(0, 6),
                                        highest_ - between(0, 2), lowest_ + between(0, 2)});
    return sign() * std::ldexp(1 + unit(), exponent);
  }

  real fitted(real x) const {
    if (!type_.integer()) return std::fabs(x) < least() ? 0 : std::clamp(x, -largest(), largest());
    if (x < 0 && type_.kind == format::unsigned_integer) x += type_.highest();
    return std::clamp(std::round(x), type_.lowest(), type_.highest());
  }

  numbers draw(std::uint64_t distribution, std::size_t size) {
    switch (distribution) {
      case 0: return with_outlier(size);
      case 1: return around(scale(), between(type_.digits - 7, type_.digits), size);
      case 2: return sorted(random_.one_in(2) ? every_exponent(size) : around(scale(), between(-2, 12), size));
      case 3: return every_exponent(size);
      case 4: return limits(size);
      default: return cancelling_halves(size);
    }
  }

  /// They share that many leading bits.
  numbers around(real centre, int shared_bits, std::size_t size) {
    numbers out(size);
    for (real& x : out) x = centre + std::ldexp(centre * (2 * unit() - 1), -shared_bits);
    return out;
  }

  std::size_t any_place(std::size_t size) { return random_.among<std::size_t>({0, size - 1, random_.below(size)}); }

  numbers with_outlier(std::size_t size) {
    const real outlier = scale();
    const real usual = random_.one_in(4) ? scale() : sign() * std::ldexp(outlier, -between(1, type_.digits + 12));
    numbers out = around(usual, random_.among({1, 10, 100}), size);
    out[any_place(size)] = outlier;
    return out;
  }

  numbers sorted(numbers out) {
    std::ranges::sort(out);
    if (random_.one_in(2)) std::ranges::reverse(out);
    return out;
  }

  numbers every_exponent(std::size_t size) {
    const bool positive = random_.one_in(2);
    numbers out(size);
    for (real& x : out) x = positive ? any_size() : sign() * any_size();
    return out;
  }

  numbers limits(std::size_t size) {
    const auto limit = [&] {
      return random_.among({largest(), largest() - std::ldexp(1.0L, highest_ + 1 - type_.digits), -largest(),
                            -2 * largest(), least(), -least(), 0.0L});
    };
    const real first = limit(), second = limit();
    const std::uint64_t odds = 1 + random_.below(random_.one_in(2) ? 3 : size);
    numbers out(size);
    for (real& x : out) x = random_.one_in(odds) ? first : second;
    return out;
  }

  numbers cancelling_halves(std::size_t size) {
    numbers out = around(scale(), random_.among({1, 100}), size);
    for (std::size_t i = 0; i < size / 2; ++i) out[size - 1 - i] = -out[i];
    if (size % 2 == 1) out[size / 2] = std::ldexp(out[0], -between(0, type_.digits));
    return out;
  }

  /// One number near 0, among others whose exponentials it would absorb, or that are not even normal numbers.
  numbers faint_terms(std::size_t size) {
    const real level = -unit() * (random_.one_in(2) ? 30 : type_.double_precision() ? 730 : 100);
    numbers out = around(level, random_.among({1, 4, 100}), size);
    if (random_.one_in(2)) out = sorted(out);
    out[any_place(size)] = random_.one_in(2) ? 0 : sign() * std::ldexp(1 + unit(), between(lowest_, 2));
    return out;
  }

  /// Moves the last factors by powers of two, so that the product is in range though those on the way are not.
  void bring_product_into_range(wides& factors) {
    const auto size_of = [](const wide& x) { return std::max(std::fabs(x.re), std::fabs(x.im)); };
    real excess = between(lowest_, highest_);
    for (const wide& x : factors) excess += size_of(x) == 0 ? 0 : std::log2(std::hypot(x.re, x.im));
    for (auto x = factors.rbegin(); x != factors.rend(); ++x) {
      if (size_of(*x) == 0) continue;
      const int own = std::ilogb(size_of(*x));
      const auto moved = static_cast<int>(std::clamp<real>(excess, own - highest_, own - lowest_));
      const real before = std::hypot(x->re, x->im);
      *x = {fitted(std::ldexp(x->re, -moved)), fitted(std::ldexp(x->im, -moved))};
      excess += std::log2(std::hypot(x->re, x->im) / before);
    }
  }

  const format& type_;
  operation op_;
  dice& random_;
  int highest_, lowest_;
};

}  // namespace wavefold::test
