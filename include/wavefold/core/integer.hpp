// Short names for the integers that every layer counts with, and small functions of them.
#pragma once

#include <cstdint>

namespace wavefold::detail {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr u64 divide_up(u64 count, u64 unit) { return count / unit + (count % unit != 0 ? 1 : 0); }
constexpr u64 round_up(u64 count, u64 unit) { return divide_up(count, unit) * unit; }
constexpr u64 round_down(u64 count, u64 unit) { return count / unit * unit; }
constexpr u64 magnitude(i64 step) { return step < 0 ? 0 - static_cast<u64>(step) : static_cast<u64>(step); }

/// SplitMix64's finaliser: a number that looks random, from any counter.
constexpr u64 scrambled(u64 n) {
  n = (n + 1) * 0x9e3779b97f4a7c15;
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return n ^ n >> 31;
}

}  // namespace wavefold::detail
