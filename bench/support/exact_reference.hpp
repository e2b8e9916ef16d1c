// A correctly rounded sum on the host, quick enough for a billion terms.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "support/parallel.hpp"

namespace wavefold::bench {

/// A number in base 2 whose digits are 64 bits wide, so that carries can wait until the end.
class exact_total {
 public:
  void add(double term) {
    const auto bits = std::bit_cast<u64>(term);
    const u64 exponent = bits >> 52 & 0x7ff;
    const auto mantissa = static_cast<std::int64_t>((bits & ((u64{1} << 52) - 1)) | u64{exponent != 0} << 52);
    const std::int64_t sign = bits >> 63 != 0 ? -1 : 1;
    const u64 place = std::max<u64>(exponent, 1) - 1;
    digits_[place] += sign * (mantissa & 0x3ffffff);
    digits_[place + 26] += sign * (mantissa >> 26);
  }

  /// Exact unless the product's rounding error underflows.
  void add_product(double a, double b) {
    const double product = a * b;
    add(product);
    add(std::fma(a, b, -product));
  }

  void add(const exact_total& other) {
    for (std::size_t i = 0; i < digits_.size(); ++i) digits_[i] += other.digits_[i];
  }

  /// For a result that is zero or a normal number.
  template <class T>
  T rounded() const {
    const bool negative = carried(1).back() != 0;
    const auto bits = carried(negative ? -1 : 1);
    u64 leading = 0;
    int place = 0;
    for (std::size_t i = bits.size(); i-- > 0;) {
      // Past 64 bits it only matters whether any is set, so that the conversion below rounds just once.
      if (leading >> 63 == 0) {
        leading <<= 1;
        place = static_cast<int>(i);
      }
      leading |= static_cast<u64>(bits[i]);
    }
    const T size = std::ldexp(static_cast<T>(leading), place - 1074);
    return negative ? -size : size;
  }

 private:
  using digits = std::array<std::int64_t, 2200>;

  /// `sign` times the total, in two's complement with one bit a digit.
  digits carried(int sign) const {
    digits bits{};
    std::int64_t carry = 0;
    for (std::size_t i = 0; i < bits.size(); ++i) {
      carry += sign * digits_[i];
      bits[i] = carry & 1;
      carry >>= 1;
    }
    return bits;
  }

  digits digits_{};
};

/// `add(total, i)` adds the i-th term.
template <class T, class Add>
T exact_parallel_sum(u64 count, const Add& add) {
  exact_total total;
  std::mutex lock;
  in_parallel(count, [&](u64 first, u64 last) {
    exact_total piece;
    for (u64 i = first; i < last; ++i) add(piece, i);
    const std::lock_guard guard(lock);
    total.add(piece);
  });
  return total.rounded<T>();
}

}  // namespace wavefold::bench
