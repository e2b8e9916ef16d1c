// C++ numbers in the language: how each scalar type is held in a value, stored, classified and converted.
//
// Narrow integers are held extended to int32, and 16-bit floats as the float32 that they equal. Floats are classified
// by their bits, because a driver may assume that no NaN or infinity exists, and may flush subnormals.
#pragma once

#include "wavefold/core/scalar.hpp"
#include "wavefold/ir/arithmetic.hpp"

namespace wavefold::detail::ir {

/// The type of the value that holds the scalar, or each part of a complex one.
constexpr type type_of(scalar s) {
  if (s == scalar::boolean) return type::boolean;
  const bool wide = bytes_of(part_of(s)) == 8;
  if (is_floating(s)) return wide ? type::float64 : type::float32;
  return wide ? type::int64 : type::int32;
}

constexpr u32 parts_of(scalar s) { return is_complex(s) ? 2 : 1; }

/// Each field's type once for each of its parts.
inline std::vector<scalar> parts_of(std::span<const scalar> fields) {
  std::vector<scalar> parts;
  for (const scalar field : fields) {
    for (u32 part = 0; part < parts_of(field); ++part) parts.push_back(part_of(field));
  }
  return parts;
}

constexpr u32 width_of(type t) { return 32 * words_of(t); }
constexpr u64 sign_bit(type t) { return u64{1} << (width_of(t) - 1); }
constexpr u32 fraction_bits(type t) { return t == type::float32 ? 23 : 52; }
constexpr u32 exponent_bias(type t) { return t == type::float32 ? 127 : 1023; }
constexpr u64 infinity_bits(type t) { return (2 * u64{exponent_bias(t)} + 1) << fraction_bits(t); }
constexpr u64 nan_bits(type t) { return infinity_bits(t) | u64{1} << (fraction_bits(t) - 1); }

/// The limits of an integer or boolean scalar, as two's complement.
constexpr u64 highest_of(scalar s) {
  return s == scalar::boolean ? 1 : ~u64{0} >> (64 - 8 * bytes_of(s) + (is_signed_integer(s) ? 1 : 0));
}
constexpr u64 lowest_of(scalar s) { return is_signed_integer(s) ? ~highest_of(s) : 0; }

inline value magnitude_bits(value x) { return to_bits(x) & (sign_bit(x.type()) - 1); }
inline value is_nan(value x) { return magnitude_bits(x) > infinity_bits(x.type()); }
inline value is_infinite(value x) { return magnitude_bits(x) == infinity_bits(x.type()); }
inline value is_finite(value x) { return magnitude_bits(x) < infinity_bits(x.type()); }
inline value is_negative(value x) { return less_signed(is_float(x.type()) ? to_bits(x) : x, 0); }
inline value negate(value x) { return is_float(x.type()) ? from_bits(to_bits(x) ^ sign_bit(x.type())) : 0 - x; }

/// Of a float or a signed integer.
inline value absolute(value x) {
  return is_float(x.type()) ? from_bits(magnitude_bits(x)) : select(is_negative(x), 0 - x, x);
}

inline value is_nonzero(value x) {
  if (x.type() == type::boolean) return x;
  return (is_float(x.type()) ? magnitude_bits(x) : x) != 0;
}

/// The biased exponent, as an int32.
inline value exponent_of(value x) {
  return x.type() == type::float32 ? magnitude_bits(x) >> 23 : (high(x) & 0x7fffffffU) >> 20;
}

/// The float with that biased exponent and no fraction: a power of two, or 0 for an exponent of 0.
inline value with_exponent(value exponent, type t) {
  return t == type::float32 ? from_bits(exponent << 23) : join(exponent.owner->word(0), exponent << 20, t);
}

/// Picks by bits, so that a NaN or an infinity survives a driver that assumes there are none.
inline value replace_if(value condition, u64 special_bits, value x) {
  return from_bits(select(condition, special_bits, to_bits(x)));
}

/// The 16 bits of the half nearest to a float32. Unlike `narrow_half`, it gives the same NaN on every device.
inline value half_bits(value x) {
  const value size = magnitude_bits(x);
  const value normal = size >= 0x38800000U;
  const value digits = select(normal, size - 0x38000000U, (size & 0x7fffffU) | 0x800000U);
  const value dropped = select(normal, 13, lesser(126 - (size >> 23), 25));
  const value rounded = (digits + (x.owner->word(1) << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
  return (to_bits(x) >> 16 & 0x8000U) | select(is_nan(x), 0x7e00U, lesser(rounded, 0x7c00U));
}

inline value bfloat16_bits(value x) {
  const value bits = to_bits(x);
  return select(is_nan(x), bits | 0x400000U, bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
}

/// Element `index` of those of 1 or 2 bytes that a word packs.
inline value unpack(value word, scalar s, u32 index = 0) {
  const u32 bits = 8 * bytes_of(s);
  if (s == scalar::half) return word.owner->emit(opcode::widen_half, type::float32, word, {}, {}, index);
  if (s == scalar::bfloat16) return from_bits(index == 0 ? word << 16 : word & 0xffff0000U);
  if (is_signed_integer(s)) return shift_signed(word << (32 - bits * (index + 1)), 32 - bits);
  const value field = word >> bits * index & ((1U << bits) - 1);
  return s == scalar::boolean ? field != 0 : field;
}

/// The parts of the element that starts at `words[0]`.
inline values decode(std::span<const value> words, scalar s) {
  if (bytes_of(s) < 4) return {unpack(words[0], s)};
  values parts{from_words(type_of(s), words)};
  if (is_complex(s)) parts.push_back(from_words(type_of(s), words.subspan(words_of(type_of(s)))));
  return parts;
}

/// An element's words. A narrow one is in the low bits of one word, with zeros above.
inline values encode(std::span<const value> parts, scalar s) {
  if (s == scalar::half) return {half_bits(parts[0])};
  if (s == scalar::bfloat16) return {bfloat16_bits(parts[0])};
  if (bytes_of(s) < 4 && s != scalar::boolean) return {parts[0] & ((1U << 8 * bytes_of(s)) - 1)};
  return to_words(parts);
}

/// Truncates towards zero and saturates; NaN gives 0. C++ and both APIs leave those cases undefined.
inline value float_to_integer(value x, scalar to) {
  const double end = static_cast<double>((highest_of(to) >> 1) + 1) * 2;
  if (!is_signed_integer(to)) {
    // As unsigned bits, the numbers that fit come first, then those up to infinity, and then NaN and the negative ones.
    const value bits = to_bits(x), highest = x.owner->constant(type_of(to), highest_of(to));
    const value beyond = select(bits < infinity_bits(x.type()) + 1, highest, 0);
    return select(bits < to_bits(x.owner->real(x.type(), end)), unary(opcode::to_integer, type_of(to), x), beyond);
  }
  const value size = absolute(x), whole = unary(opcode::to_integer, type_of(to), size), fits = size < end;
  const value below = select(fits, 0 - whole, lowest_of(to));
  return select(is_nan(x), 0, select(is_negative(x), below, select(fits, whole, highest_of(to))));
}

/// Clears the low bits in `mask`, and sets the next bit if any of them was set. Rounding that result to two digits
/// fewer, or to fewer still, gives what rounding x itself would.
inline value round_to_odd(value x, value mask) {
  const value sticky = x | ((x & mask) + mask);
  return sticky ^ (sticky & mask);
}

/// A number that a float32 holds exactly, and that rounds to the same 16-bit float as x does.
inline value shortened_for_16_bits(value x, scalar from) {
  // 13 digits are two more than a half has, and few enough for the subnormal floats that round to a bfloat16.
  if (from == scalar::float64)
    return from_bits(round_to_odd(to_bits(x), x.owner->constant(type::int64, (u64{1} << 40) - 1)));
  if (is_floating(from) || bytes_of(from) < 4) return x;
  // From 2^24 on a half is infinite, and a bfloat16 needs 10 digits. Each range keeps 11 to 24.
  const value size = is_signed_integer(from) ? absolute(x) : x;
  value mask = x.owner->constant(x.type(), 0);
  for (const auto& [least_bits, dropped] : {std::pair{24U, 14U}, {38U, 28U}, {52U, 40U}}) {
    if (least_bits < width_of(x.type())) mask = select(size >= u64{1} << least_bits, (u64{1} << dropped) - 1, mask);
  }
  return round_to_odd(x, mask);
}

/// As `static_cast` does, between real scalars.
inline value cast(value x, scalar from, scalar to) {
  if (from == to) return x;
  if (to == scalar::boolean) return is_nonzero(x);
  if (from == scalar::boolean) return cast(as_word(x), scalar::uint32, to);
  const type target = type_of(to);
  if (is_floating(to)) {
    const opcode from_integer = is_signed_integer(from) ? opcode::to_float_signed : opcode::to_float;
    if (bytes_of(to) == 2) x = shortened_for_16_bits(x, from);
    if (x.type() != target) x = unary(is_floating(from) ? opcode::convert : from_integer, target, x);
    if (to == scalar::half) return unpack(unary(opcode::narrow_half, type::int32, x), to);
    return to == scalar::bfloat16 ? unpack(bfloat16_bits(x), to) : x;
  }
  if (is_floating(from)) return float_to_integer(x, to);
  if (x.type() != target)
    x = target == type::int32 ? low(x) : is_signed_integer(from) ? sign_extend(x) : zero_extend(x);
  return bytes_of(to) < 4 ? unpack(x, to) : x;
}

}  // namespace wavefold::detail::ir
