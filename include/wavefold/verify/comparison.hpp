// Whether a device's answer is the host's, allowing for the order in which each rounded.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "wavefold/api/call.hpp"

namespace wavefold::detail {

inline result_field field_at(const std::byte* from, scalar type) {
  result_field out{};
  std::memcpy(out.data(), from, bytes_of(type));
  return out;
}

/// A real part of a field. Infinities and NaN are told by their bits, so that -ffast-math cannot assume them away.
struct real_part {
  real_part(const result_field& field, scalar type, u32 part) {
    if (part_of(type) == scalar::float64) {
      const u64 bits = u64{field[2 * part + 1]} << 32 | field[2 * part];
      is_finite = (bits >> 52 & 0x7ff) != 0x7ff;
      if (is_finite) value = std::bit_cast<double>(bits);
      return;
    }
    u32 bits = field[part];
    if (type == scalar::bfloat16) bits <<= 16;
    if (type == scalar::half)
      bits = std::bit_cast<u32>(static_cast<float>(std::bit_cast<half>(static_cast<std::uint16_t>(bits))));
    is_finite = (bits >> 23 & 0xff) != 0xff;
    if (is_finite) value = std::bit_cast<float>(bits);
  }

  bool is_finite = true;
  double value = 0;
};

/// The tolerance is three times the bound on a sum's error, and a twentieth of what one lane in 1024 contributes.
inline bool agree(const result_field& got, const result_field& expected, scalar type, bool exactly) {
  if (got == expected) return true;
  if (exactly || !is_floating(type)) return false;
  const auto size = [](double x) { return x < 0 ? -x : x; };
  double scale = 0;
  double distance = 0;
  for (u32 part = 0; part < (is_complex(type) ? 2 : 1); ++part) {
    const real_part a(got, type, part);
    const real_part b(expected, type, part);
    if (a.is_finite != b.is_finite) return false;
    scale = std::max(scale, size(b.value));
    distance = std::max(distance, size(a.value - b.value));
  }
  // A device may flush a product that has underflowed.
  return distance <= (bytes_of(type) == 2 ? 1e-2 : 5e-5) * scale + 1e-30;
}

}  // namespace wavefold::detail
