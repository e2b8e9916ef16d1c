// The parts of a large output that are checked. Reading a GiB back takes a thousand times as long as writing it did.
#pragma once

#include <cstdint>
#include <vector>

namespace wavefold::bench {

using u64 = std::uint64_t;

struct window {
  u64 first = 0;
  u64 count = 0;
};

/// All of a small output. Of a large one, evenly spread windows, with the first element and the last among them.
inline std::vector<window> sampled_windows(u64 count) {
  constexpr u64 windows = 64;
  constexpr u64 length = 1021;  // A prime, so that windows begin and end anywhere in a kernel's tiles.
  if (count <= 2 * windows * length) return {{0, count}};
  std::vector<window> sample;
  for (u64 i = 0; i < windows; ++i) sample.push_back({(count - length) * i / (windows - 1), length});
  return sample;
}

/// The places that are checked in a named case: up to 32, evenly spread.
inline std::vector<u64> spread_places(u64 count) {
  const u64 samples = count < 32 ? count : 32;
  std::vector<u64> places;
  for (u64 i = 0; i < samples; ++i) places.push_back(i == 0 ? 0 : (count - 1) * i / (samples - 1));
  return places;
}

inline std::vector<u64> sampled_places(u64 count) {
  std::vector<u64> places;
  for (const window& w : sampled_windows(count)) {
    for (u64 i = 0; i < w.count; ++i) places.push_back(w.first + i);
  }
  return places;
}

}  // namespace wavefold::bench
