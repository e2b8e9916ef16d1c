// The one source of made-up numbers, for checks and searches.
#pragma once

#include "wavefold/core/integer.hpp"

namespace wavefold::detail {

/// SplitMix64's finaliser: a number that looks random, from any counter.
constexpr u64 scrambled(u64 n) {
  n = (n + 1) * 0x9e3779b97f4a7c15;
  n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9;
  n = (n ^ n >> 27) * 0x94d049bb133111eb;
  return n ^ n >> 31;
}

}  // namespace wavefold::detail
