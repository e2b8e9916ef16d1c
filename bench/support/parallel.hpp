// Makes a benchmark's data and references on every core of the host.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace wavefold::bench {

using u64 = std::uint64_t;

/// Calls `body(first, last)` on pieces that together cover 0 to `count`.
template <class Body>
void in_parallel(u64 count, const Body& body) {
  const u64 pieces = std::min<u64>(std::max(1U, std::thread::hardware_concurrency()), count);
  std::vector<std::jthread> threads;
  threads.reserve(pieces);
  for (u64 piece = 0; piece < pieces; ++piece) {
    threads.emplace_back([&, piece] { body(count * piece / pieces, count * (piece + 1) / pieces); });
  }
}

template <class Function>
std::vector<double> tabulate(u64 count, const Function& value_at) {
  std::vector<double> values(count);
  in_parallel(count, [&](u64 first, u64 last) {
    for (u64 i = first; i < last; ++i) values[i] = value_at(i);
  });
  return values;
}

template <class Function>
double serial_sum(u64 first, u64 last, const Function& term) {
  double total = 0;
  for (u64 i = first; i < last; ++i) total += static_cast<double>(term(i));
  return total;
}

/// Accumulates in blocks and long double, which is enough to judge a sum of doubles.
template <class Function>
double parallel_sum(u64 count, const Function& term) {
  constexpr u64 block = 1024;
  long double total = 0;
  std::mutex lock;
  in_parallel(count, [&](u64 first, u64 last) {
    long double piece = 0;
    for (u64 i = first; i < last; i += block) piece += serial_sum(i, std::min(i + block, last), term);
    const std::lock_guard guard(lock);
    total += piece;
  });
  return static_cast<double>(total);
}

/// The SplitMix64 generator, entered at any place in its sequence.
constexpr u64 random_bits(u64 seed, u64 index) {
  u64 bits = ((seed << 40) + index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

/// Uniform from 0 to 1.
constexpr double random_unit(u64 seed, u64 index) {
  return static_cast<double>(static_cast<std::int64_t>(random_bits(seed, index) >> 11)) * 0x1p-53;
}

}  // namespace wavefold::bench
