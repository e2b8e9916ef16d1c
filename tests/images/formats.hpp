// Decodes texels on the host as the two specifications say, and compares a wrapped image with that.
#pragma once

#include <cmath>
#include <random>

#include "support/checks.hpp"

namespace wavefold::test::images {

enum class encoding { unorm, snorm, srgb, real, shared_exponent, unsigned_integer, signed_integer };

/// The bits of one channel in a texel. A format that lacks the channel has none.
struct bit_field {
  unsigned first = 0, count = 0;
};

struct texel_format {
  unsigned bytes;
  encoding coded;
  std::array<bit_field, 4> channels;
};

/// So many channels of one size, from red on.
inline texel_format in_order(unsigned channels, unsigned bits, encoding coded) {
  texel_format out{channels * bits / 8, coded, {}};
  for (unsigned c = 0; c < channels; ++c) out.channels[c] = {c * bits, bits};
  return out;
}

using raw_texels = std::vector<std::uint8_t>;

inline raw_texels random_texels(std::size_t bytes, unsigned seed) {
  std::mt19937 random(seed);
  raw_texels out(bytes);
  for (std::uint8_t& byte : out) byte = static_cast<std::uint8_t>(random());
  return out;
}

inline std::uint32_t bits_in(const std::uint8_t* texel, bit_field field) {
  std::uint32_t out = 0;
  for (unsigned bit = 0; bit < field.count; ++bit)
    out |= (std::uint32_t{texel[(field.first + bit) / 8]} >> (field.first + bit) % 8 & 1U) << bit;
  return out;
}

/// What a fetch must give, and how far from it it may be.
struct channel_value {
  double value, tolerance = 0;
};

/// Floats of 10 and 11 bits have no sign. A subnormal may be flushed.
inline channel_value real_from(std::uint32_t bits, unsigned count) {
  const bool has_sign = count >= 16;
  const int exponent_bits = count == 32 ? 8 : 5, fraction_bits = static_cast<int>(count) - exponent_bits - has_sign;
  const int highest = (1 << exponent_bits) - 1, exponent = static_cast<int>(bits >> fraction_bits) & highest;
  const double fraction = std::ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
  const double sign = has_sign && bits >> (count - 1) != 0 ? -1 : 1;
  if (exponent == highest) return {fraction == 0 ? sign * HUGE_VAL : std::nan("")};
  const double size = std::ldexp(fraction + (exponent != 0), std::max(exponent, 1) - highest / 2);
  return {sign * size, exponent == 0 ? size : 0};
}

inline channel_value decoded(const std::uint8_t* texel, const texel_format& format, std::size_t channel) {
  const bit_field field = format.channels[channel];
  if (field.count == 0) return {channel == 3 ? 1.0 : 0.0};
  const std::uint32_t bits = bits_in(texel, field);
  const double range = std::ldexp(1, static_cast<int>(field.count)), unit = bits / (range - 1);
  const double with_sign = bits < range / 2 ? bits : bits - range;
  // Drivers that widen a channel by repeating its bits stay within half a step.
  const double half_step = 0.5 / range;
  switch (format.coded) {
    case encoding::snorm: return {std::max(with_sign / (range / 2 - 1), -1.0), half_step};
    case encoding::real: return real_from(bits, field.count);
    case encoding::shared_exponent: return {std::ldexp(bits, static_cast<int>(bits_in(texel, {27, 5})) - 24)};
    case encoding::unsigned_integer: return {static_cast<double>(bits)};
    case encoding::signed_integer: return {with_sign};
    case encoding::srgb:
      if (channel != 3) return {unit <= 0.04045 ? unit / 12.92 : std::pow((unit + 0.055) / 1.055, 2.4), 2 * half_step};
      [[fallthrough]];
    default: return {unit, half_step};
  }
}

/// All the reds, then the greens and so on. One kernel serves every format that is read as T.
template <class T>
std::vector<double> planes_of(const image<T>& picture) {
  const auto pick = [](auto r, auto g, auto b, auto a, auto c) {
    return select(c < 2u, select(c == 0u, r, g), select(c == 2u, b, a));
  };
  const std::vector<T> planes =
      evaluate(map(pick, picture, iota<std::uint32_t>(picture.device(), {4, 1, 1})), brief()).read();
  return {planes.begin(), planes.end()};
}

/// `wrap(T{})` gives the image as one of T. Gives the first wrong channel, or nothing.
template <class Wrap>
std::string first_wrong_texel(const Wrap& wrap, const texel_format& format, const raw_texels& raw,
                              std::size_t channels = 4) {
  const std::vector<double> got = format.coded == encoding::unsigned_integer ? planes_of(wrap(std::uint32_t{}))
                                  : format.coded == encoding::signed_integer ? planes_of(wrap(std::int32_t{}))
                                                                             : planes_of(wrap(float{}));
  const std::size_t count = raw.size() / format.bytes;
  if (got.size() != 4 * count) return "the wrong number of texels";
  for (std::size_t i = 0; i < channels * count; ++i) {
    const auto [value, tolerance] = decoded(&raw[i % count * format.bytes], format, i / count);
    if (got[i] == value || std::abs(got[i] - value) <= tolerance || (std::isnan(got[i]) && std::isnan(value))) continue;
    return detail::text("channel ", i / count, " of texel ", i % count, " is ", std::to_string(got[i]), ", not ",
                        std::to_string(value));
  }
  return {};
}

}  // namespace wavefold::test::images
