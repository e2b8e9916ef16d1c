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

inline std::vector<u64> sampled_places(u64 count) {
  std::vector<u64> places;
  for (const window& w : sampled_windows(count)) {
    for (u64 i = 0; i < w.count; ++i) places.push_back(w.first + i);
  }
  return places;
}

}  // namespace wavefold::bench
