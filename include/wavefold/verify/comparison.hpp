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
  enum class kind { finite, above_all, below_all, nan };

  real_part(const result_field& field, scalar type, u32 part) {
    if (part_of(type) == scalar::float64) {
      const u64 bits = u64{field[2 * part + 1]} << 32 | field[2 * part];
      classify(bits, u64{0x7ff} << 52);
      if (is == kind::finite) value = std::bit_cast<double>(bits);
      return;
    }
    u32 bits = field[part];
    if (type == scalar::bfloat16) bits <<= 16;
    if (type == scalar::half)
      bits = std::bit_cast<u32>(static_cast<float>(std::bit_cast<half>(static_cast<std::uint16_t>(bits))));
    classify(u64{bits} << 32, u64{0xff} << 55);
    if (is == kind::finite) value = std::bit_cast<float>(bits);
  }

  kind is = kind::finite;
  double value = 0;

 private:
  void classify(u64 bits, u64 infinity) {
    if (bits << 1 > infinity << 1) is = kind::nan;
    if (bits << 1 == infinity << 1) is = bits == infinity ? kind::above_all : kind::below_all;
  }
};

enum class strictness {
  rounding,    ///< An overflow may end as either infinity or as NaN.
  infinities,  ///< Those three are told apart.
  bits,
};

/// The greatest finite magnitude among the first parts of some fields.
inline double greatest_size(std::span<const result_field> fields, scalar type) {
  double size = 0;
  for (std::size_t i = 0; i < fields.size() && is_floating(type); ++i) {
    const double x = real_part(fields[i], type, 0).value;
    size = std::max({size, x, -x});
  }
  return size;
}

/// How far apart two values of a field are.
struct difference {
  /// A number below `scale` is allowed the error of one of that size.
  difference(const result_field& got, const result_field& expected, scalar type, strictness how, double scale = 0)
      : is_total(got != expected && (how == strictness::bits || !is_floating(type))) {
    const auto size = [](double x) { return x < 0 ? -x : x; };
    for (u32 part = 0; is_floating(type) && part < (is_complex(type) ? 2 : 1); ++part) {
      const real_part a(got, type, part);
      const real_part b(expected, type, part);
      const bool either_finite = a.is == real_part::kind::finite || b.is == real_part::kind::finite;
      is_total = is_total || (a.is != b.is && (either_finite || how == strictness::infinities));
      is_special = is_special || b.is != real_part::kind::finite;
      scale = std::max(scale, size(b.value));
      distance = std::max(distance, size(a.value - b.value));
    }
    // For floats that is three times the bound on a sum's error, and a twentieth of what one lane in 1024 contributes.
    // A device may flush a product that has underflowed.
    tolerance =
        bytes_of(part_of(type)) == 8 ? 1e-12 * scale + 1e-300 : (bytes_of(type) == 2 ? 1e-2 : 5e-5) * scale + 1e-30;
  }

  bool is_tolerable() const { return !is_total && distance <= tolerance; }
  /// Whether it is of the size that rounding has been seen to cause.
  bool is_explained_by(const difference& noise) const {
    return noise.is_total || (!is_total && distance <= 16 * noise.distance);
  }

  bool is_total;            ///< No distance measures it.
  bool is_special = false;  ///< An infinity or a NaN is expected.
  double distance = 0;
  double tolerance = 0;
};

}  // namespace wavefold::detail
