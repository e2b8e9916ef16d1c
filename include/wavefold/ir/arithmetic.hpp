// Operators on values, so that a kernel reads as the algorithm does. Integers are unsigned unless a name says not.
#pragma once

#include <concepts>

#include "wavefold/ir/builder.hpp"

namespace wavefold::detail::ir {

/// A value, or a literal that takes the type of the value beside it.
class value_or_literal {
 public:
  value_or_literal(value v) : value_(v) {}
  template <std::integral I>
  value_or_literal(I literal) : integer_(static_cast<u64>(literal)), real_(static_cast<double>(literal)) {}
  value_or_literal(double literal) : real_(literal) {}

  value beside(const value_or_literal& other) const { return as(other.value_.owner, other.value_); }
  /// As a shift count or an index: an int32.
  value as_word(builder& b) const { return value_.owner != nullptr ? value_ : b.word(static_cast<u32>(integer_)); }

 private:
  value as(builder* b, value model) const {
    if (value_.owner != nullptr) return value_;
    return is_float(model.type()) ? b->real(model.type(), real_) : b->constant(model.type(), integer_);
  }

  value value_;
  u64 integer_ = 0;
  double real_ = 0;
};

WAVEFOLD_OUT_OF_LINE inline value unary(opcode op, type result, value a) { return a.owner->emit(op, result, a); }

WAVEFOLD_OUT_OF_LINE inline value binary(opcode op, const value_or_literal& x, const value_or_literal& y) {
  const value a = x.beside(y);
  const bool compares = op >= opcode::equal && op <= opcode::less_equal;
  return a.owner->emit(op, compares ? type::boolean : a.type(), a, y.beside(x));
}

WAVEFOLD_OUT_OF_LINE inline value shift(opcode op, value a, const value_or_literal& count) {
  return a.owner->emit(op, a.type(), a, count.as_word(*a.owner));
}

inline value operator+(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::add, a, b); }
inline value operator-(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::subtract, a, b); }
inline value operator*(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::multiply, a, b); }
inline value operator/(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::divide, a, b); }
inline value operator%(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::remainder, a, b); }
inline value operator&(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::bit_and, a, b); }
inline value operator|(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::bit_or, a, b); }
inline value operator^(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::bit_xor, a, b); }
inline value operator~(value a) { return a ^ ~u64{0}; }
inline value operator!(value a) { return ~a; }
inline value operator&&(value a, value b) { return a & b; }
inline value operator||(value a, value b) { return a | b; }
inline value operator<<(value a, const value_or_literal& count) { return shift(opcode::shift_left, a, count); }
inline value operator>>(value a, const value_or_literal& count) { return shift(opcode::shift_right, a, count); }
inline value shift_signed(value a, const value_or_literal& count) {
  return shift(opcode::shift_right_signed, a, count);
}

inline value operator==(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::equal, a, b); }
inline value operator!=(const value_or_literal& a, const value_or_literal& b) { return !(a == b); }
inline value operator<(const value_or_literal& a, const value_or_literal& b) { return binary(opcode::less, a, b); }
inline value operator>(const value_or_literal& a, const value_or_literal& b) { return b < a; }
inline value operator<=(const value_or_literal& a, const value_or_literal& b) {
  return is_float(a.beside(b).type()) ? binary(opcode::less_equal, a, b) : !(b < a);
}
inline value operator>=(const value_or_literal& a, const value_or_literal& b) { return b <= a; }
inline value less_signed(const value_or_literal& a, const value_or_literal& b) {
  return binary(opcode::less_signed, a, b);
}

/// At least one of `a` and `b` is a value.
WAVEFOLD_OUT_OF_LINE inline value select(value condition, const value_or_literal& a, const value_or_literal& b) {
  const value chosen = a.beside(b);
  return condition.owner->emit(opcode::select, chosen.type(), condition, chosen, b.beside(a));
}

inline values select(value condition, const values& a, const values& b) {
  values chosen;
  for (std::size_t i = 0; i < a.size(); ++i) chosen.push_back(select(condition, a[i], b[i]));
  return chosen;
}

/// If either is NaN, these two give `a`.
WAVEFOLD_OUT_OF_LINE inline value lesser(const value_or_literal& a, const value_or_literal& b) {
  return select(b < a, b, a);
}
WAVEFOLD_OUT_OF_LINE inline value greater(const value_or_literal& a, const value_or_literal& b) {
  return select(a < b, b, a);
}

inline value divide_up(value count, const value_or_literal& unit) { return (count + unit - 1) / unit; }
inline value multiply_high(const value_or_literal& a, const value_or_literal& b) {
  return binary(opcode::multiply_high, a, b);
}
inline value multiply_wide(value a, value b) { return a.owner->emit(opcode::multiply_wide, type::int64, a, b); }
inline value leading_zeros(value a) { return unary(opcode::leading_zeros, type::int32, a); }
inline value low(value a) { return unary(opcode::low, type::int32, a); }
inline value high(value a) { return unary(opcode::high, type::int32, a); }

WAVEFOLD_OUT_OF_LINE inline value join(value low_word, const value_or_literal& high_word, type result = type::int64) {
  return low_word.owner->emit(opcode::join, result, low_word, high_word.as_word(*low_word.owner));
}

inline value zero_extend(value word) { return join(word, 0); }
inline value sign_extend(value word) { return join(word, shift_signed(word, 31)); }

/// A boolean as 0 or 1.
inline value as_word(value condition) { return select(condition, condition.owner->word(1), 0); }

/// A float's bits as an integer of its width, and back.
WAVEFOLD_OUT_OF_LINE inline value to_bits(value x) {
  return x.type() == type::float32 ? unary(opcode::bitcast, type::int32, x) : join(low(x), high(x));
}
WAVEFOLD_OUT_OF_LINE inline value from_bits(value bits) {
  if (bits.type() == type::int32) return unary(opcode::bitcast, type::float32, bits);
  return join(low(bits), high(bits), type::float64);
}

/// Values as the words that memory and shuffles carry, low word first.
inline values to_words(std::span<const value> fields) {
  values words;
  for (const value field : fields) {
    switch (field.type()) {
      case type::boolean: words.push_back(as_word(field)); break;
      case type::int32: words.push_back(field); break;
      case type::float32: words.push_back(to_bits(field)); break;
      default: words.push_back(low(field)); words.push_back(high(field));
    }
  }
  return words;
}

/// The value of type `t` that begins at `words[0]`.
inline value from_words(type t, std::span<const value> words) {
  if (words_of(t) == 2) return join(words[0], words[1], t);
  if (t == type::boolean) return words[0] != 0;
  return t == type::float32 ? from_bits(words[0]) : words[0];
}

/// The inverse of `to_words`, giving the types that `model` has.
inline values from_words(const values& model, std::span<const value> words) {
  values fields;
  for (const value field : model) {
    fields.push_back(from_words(field.type(), words));
    words = words.subspan(words_of(field.type()));
  }
  return fields;
}

}  // namespace wavefold::detail::ir
