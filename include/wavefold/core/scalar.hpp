// The element types, as concepts for the templates and as run-time values for everything below them.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <concepts>
#include <string_view>

#include "wavefold/core/float16.hpp"
#include "wavefold/core/integer.hpp"

namespace wavefold {
namespace detail {

template <class T>
concept short_float = std::same_as<T, half> || std::same_as<T, bfloat16>;
template <class T>
concept real_float = short_float<T> || std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept complex_float = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

}  // namespace detail

/// What a lambda computes with, and what an operator's state is made of.
template <class T>
concept number = (std::integral<T> && sizeof(T) <= 8) || detail::real_float<T>;

/// What a buffer holds. Booleans are stored as `std::uint8_t`.
template <class T>
concept element = (number<T> && !std::same_as<T, bool>) || detail::complex_float<T>;

namespace detail {

enum class scalar : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  half,
  bfloat16,
  float32,
  float64,
  complex32,  ///< Two float32.
  complex64,  ///< Two float64.
};

struct scalar_traits {
  std::string_view name;
  u32 bytes;
};

/// Not local to `traits_of`, where g++ would copy it to the stack on every call.
inline constexpr std::array<scalar_traits, 15> scalar_table{{{"bool", 1},
                                                             {"int8_t", 1},
                                                             {"uint8_t", 1},
                                                             {"int16_t", 2},
                                                             {"uint16_t", 2},
                                                             {"int32_t", 4},
                                                             {"uint32_t", 4},
                                                             {"int64_t", 8},
                                                             {"uint64_t", 8},
                                                             {"half", 2},
                                                             {"bfloat16", 2},
                                                             {"float", 4},
                                                             {"double", 8},
                                                             {"complex<float>", 8},
                                                             {"complex<double>", 16}}};

constexpr scalar_traits traits_of(scalar type) { return scalar_table[static_cast<std::size_t>(type)]; }
constexpr u32 bytes_of(scalar type) { return traits_of(type).bytes; }
constexpr bool is_complex(scalar type) { return type >= scalar::complex32; }
constexpr bool is_floating(scalar type) { return type >= scalar::half; }
constexpr bool is_signed_integer(scalar type) { return !is_floating(type) && static_cast<int>(type) % 2 == 1; }

/// The type of a complex number's two parts. Any other type is its own.
constexpr scalar part_of(scalar type) {
  if (!is_complex(type)) return type;
  return type == scalar::complex32 ? scalar::float32 : scalar::float64;
}

template <class T>
requires number<T> || element<T>
inline constexpr scalar scalar_of = [] {
  if (std::same_as<T, bool>) return scalar::boolean;
  if (std::integral<T>) return static_cast<scalar>(1 + 2 * std::countr_zero(sizeof(T)) + std::is_unsigned_v<T>);
  if (short_float<T>) return std::same_as<T, half> ? scalar::half : scalar::bfloat16;
  if (real_float<T>) return sizeof(T) == 4 ? scalar::float32 : scalar::float64;
  return sizeof(T) == 8 ? scalar::complex32 : scalar::complex64;
}();

}  // namespace detail
}  // namespace wavefold
