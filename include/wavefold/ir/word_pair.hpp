// 64-bit integer arithmetic on pairs of words, for devices that have no such integers. None of it loops or branches.
#pragma once

#include "wavefold/ir/numbers.hpp"

namespace wavefold::detail::ir {

struct word_pair {
  value low, high;
};

inline word_pair operator+(word_pair a, word_pair b) {
  const value sum = a.low + b.low;
  return {sum, a.high + b.high + as_word(sum < b.low)};
}
inline word_pair operator-(word_pair a, word_pair b) {
  return {a.low - b.low, a.high - b.high - as_word(a.low < b.low)};
}
inline word_pair operator*(word_pair a, word_pair b) {
  return {a.low * b.low, multiply_high(a.low, b.low) + a.low * b.high + a.high * b.low};
}

inline value operator<(word_pair a, word_pair b) { return select(a.high == b.high, a.low < b.low, a.high < b.high); }
inline value less_signed(word_pair a, word_pair b) {
  return select(a.high == b.high, a.low < b.low, less_signed(a.high, b.high));
}

inline word_pair select(value condition, word_pair a, word_pair b) {
  return {select(condition, a.low, b.low), select(condition, a.high, b.high)};
}

inline word_pair as_pair(value word) { return {word, word.owner->word(0)}; }

/// The high word of the pair shifted left, and the low word of it shifted right, by less than 32. The other word goes
/// in two steps because a shift by 32 is undefined.
inline value funnel_left(word_pair a, value count) { return a.high << count | a.low >> 1 >> (31 - count); }
inline value funnel_right(word_pair a, value count) { return a.low >> count | a.high << 1 << (31 - count); }

inline word_pair operator<<(word_pair a, value count) {
  const value moved = a.low << (count & 31);
  return select(count < 32, word_pair{moved, funnel_left(a, count & 31)}, {count.owner->word(0), moved});
}

/// `op` is one of the two right shifts.
inline word_pair shift_right(opcode op, word_pair a, value count) {
  const value moved = shift(op, a.high, count & 31);
  const value fill = op == opcode::shift_right ? count.owner->word(0) : shift_signed(a.high, 31);
  return select(count < 32, word_pair{funnel_right(a, count & 31), moved}, {moved, fill});
}

/// Long division in 16-bit digits. The divisor has its top bit set and exceeds `a.high`, so a digit guessed from its
/// upper half is at most 2 too large (Knuth, Algorithm 4.3.1 D).
inline value divide_by_word(word_pair a, value divisor) {
  const value upper = divisor >> 16;
  value rest = a.high;
  value quotient = divisor.owner->word(0);
  for (const value next : {a.low >> 16, a.low & 0xffff}) {
    value digit = rest / upper;
    for (int correction = 0; correction < 2; ++correction) {
      const value left = rest - digit * upper;
      digit = digit - as_word(digit > 0xffff || (left <= 0xffff && digit * (divisor & 0xffff) > (left << 16 | next)));
    }
    rest = (rest << 16 | next) - digit * divisor;
    quotient = quotient << 16 | digit;
  }
  return quotient;
}

inline word_pair operator/(word_pair a, word_pair b) {
  const value narrow = b.high == 0;
  const value top = select(narrow, b.low, b.high);
  const value scale = leading_zeros(top);
  const word_pair divisor = b << scale;
  const word_pair halved = shift_right(opcode::shift_right, a, top.owner->word(1));
  const value digits = divide_by_word(select(narrow, word_pair{a.low, a.high % top} << scale, halved),
                                      select(narrow, divisor.low, divisor.high));
  // A wide divisor was cut to one word. That makes the quotient at most 1 too large, so go below it and check.
  const value below = greater(digits >> (31 - scale), 1) - 1;
  return select(narrow, word_pair{digits, a.high / top}, as_pair(below + as_word(!(a - as_pair(below) * b < b))));
}

/// Rounds once.
inline value to_float(word_pair a, type result) {
  const auto converted = [&](value word) { return unary(opcode::to_float, result, word); };
  if (result == type::float64) return converted(a.high) * 0x1p32 + converted(a.low);
  const value scale = leading_zeros(a.high);
  const word_pair scaled = a << scale;
  return converted(scaled.high | as_word(scaled.low != 0)) * with_exponent(127 + 32 - scale, result);
}

inline value to_float_signed(word_pair a, type result) {
  const value negative = is_negative(a.high);
  const value size = to_float(select(negative, as_pair(a.low.owner->word(0)) - a, a), result);
  return select(negative, size * -1.0, size);
}

/// Every step is exact.
inline word_pair to_word_pair(value x) {
  const value upper = unary(opcode::to_integer, type::int32, x * 0x1p-32);
  return {unary(opcode::to_integer, type::int32, x - unary(opcode::to_float, x.type(), upper) * 0x1p32), upper};
}

}  // namespace wavefold::detail::ir
