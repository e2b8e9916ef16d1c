// The distributions of keys to sort. One formula makes them all, with the same bits on a device and on the host.
#pragma once

#include "compare/random_case.hpp"

namespace wavefold::bench {

/// Key i is (hash & mask) >> (another hash % shifts), plus i * slope.
struct key_recipe {
  std::uint32_t mask = ~0U;
  std::uint32_t shifts = 1;
  std::uint32_t slope = 0;
  std::uint32_t outlier = ~0U;  ///< The place of one huge key.
};

inline std::map<std::string, key_recipe> key_recipes(u64 count) {
  const auto slope = static_cast<std::uint32_t>((u64{1} << 31) / count);
  return {{"uniform", {}},
          {"normal", {}},
          {"sorted", {.mask = 0, .slope = slope}},
          {"reversed", {.mask = 0, .slope = 0 - slope}},
          {"constant", {.mask = 0}},
          {"few", {.mask = 0x10204080}},  // 16 values, which differ in every byte.
          {"zipf", {.mask = 0x7fffffff, .shifts = 31}},
          {"low_bits", {.mask = 0xfff}},
          {"high_bits", {.mask = 0xfff00000}},
          {"outlier", {.mask = 0xfffff, .outlier = static_cast<std::uint32_t>(count / 3)}}};
}

inline bool is_key_distribution(const std::string& name) { return key_recipes(1).contains(name); }
inline key_recipe recipe_for(const std::string& name, u64 count) { return key_recipes(count).at(name); }

/// A 64-bit integer has that key above 32 uniform bits. A real is always "normal": the sum of 12 uniform numbers.
template <class T>
inline constexpr auto key_at = [](auto i, [[maybe_unused]] auto mask, [[maybe_unused]] auto shifts,
                                  [[maybe_unused]] auto slope, [[maybe_unused]] auto outlier) {
  if constexpr (std::integral<T>) {
    const auto word = select(i == outlier, 0x7fffffffU, ((hashed(i, 0U) & mask) >> hashed(i, 4U) % shifts) + i * slope);
    if constexpr (sizeof(T) == 4) {
      return cast<T>(word);
    } else {
      return cast<T>(cast<u64>(word) << 32 | cast<u64>(hashed(i, 9U)));
    }
  } else {
    auto total = hashed(i, 10U) >> 5;
    for (std::uint32_t stream = 11; stream < 22; ++stream) total = total + (hashed(i, stream) >> 5);
    return cast<T>(cast<std::int32_t>(total) - (6 << 27)) * T{0x1p-27F};
  }
};

}  // namespace wavefold::bench
