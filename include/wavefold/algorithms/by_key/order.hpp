// Compares elements with the edges of bins as unsigned integers, so that no driver's view of NaN or subnormals matters.
#pragma once

#include <algorithm>

#include "wavefold/api/keying.hpp"
#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail {

/// A type of 32 or 64 bits that holds every value of both types. Two pairs have none: a float and a 64-bit integer are
/// compared as double, and uint64 and a signed integer as uint64.
constexpr scalar compared_as(scalar a, scalar b) {
  const auto fits_float = [](scalar s) { return bytes_of(s) <= (is_floating(s) ? 4U : 2U); };
  if (is_floating(a) || is_floating(b)) return fits_float(a) && fits_float(b) ? scalar::float32 : scalar::float64;
  const bool is_signed = is_signed_integer(a) || is_signed_integer(b);
  const auto bytes = [&](scalar s) { return bytes_of(s) * (is_signed && !is_signed_integer(s) ? 2 : 1); };
  const u32 most = std::max(bytes(a), bytes(b));
  if (most >= 8) return is_signed && most == 8 ? scalar::int64 : scalar::uint64;
  return is_signed ? scalar::int32 : scalar::uint32;
}

/// A number rounded down and up to the compared type, as unsigned codes that sort as the numbers do. The two zeros are
/// equal, and NaNs lie beyond the infinities. In any comparison at least one side is exact, so x >= y if and only if x
/// has a floor and floor(x) >= ceiling(y).
struct order_codes {
  ir::value floor, ceiling;
  ir::value has_floor;  ///< False for a negative number that is compared as unsigned.

  static order_codes of(ir::value x, scalar from, scalar compared) {
    const ir::value always = x.owner->truth(true);
    if (is_signed_integer(from) && compared == scalar::uint64) {
      const ir::value code = select(is_negative(x), 0, ir::cast(x, from, compared));
      return {code, code, !is_negative(x)};
    }
    if (is_floating(from) || bytes_of(from) < 8 || !is_floating(compared)) {
      const ir::value code = exact_code(x, from, compared);
      return {code, code, always};
    }
    const ir::value excess = low((is_signed_integer(from) ? absolute(x) : x) >> 53);
    const ir::value rest = low(x) & ((x.owner->word(1) << (32 - leading_zeros(excess))) - 1);
    const ir::value code = exact_code(x - zero_extend(rest), from, compared);
    return {code, code + zero_extend(as_word(rest != 0)), always};
  }

  ir::value is_at_least(const order_codes& other) const { return has_floor && floor >= other.ceiling; }

 private:
  static ir::value exact_code(ir::value x, scalar from, scalar compared) {
    x = ir::cast(x, from, compared);
    const u64 middle = ir::sign_bit(x.type());
    if (!is_floating(compared)) return is_signed_integer(compared) ? x ^ middle : x;
    return select(is_negative(x), 0 - to_bits(x), to_bits(x) | middle);
  }
};

}  // namespace wavefold::detail
