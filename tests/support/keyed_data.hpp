// Seeded keys and values, and plain loops that group them.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "support/exact_reference.hpp"

namespace wavefold::test {

enum class key_spread { uniform, skewed, sorted };

/// A few lie outside, on either side.
inline std::vector<int> draw_keys(std::size_t n, int count, key_spread how, std::mt19937& random) {
  std::vector<int> out(n);
  for (int& key : out) {
    const auto any = static_cast<int>(random() % static_cast<unsigned>(count + 2)) - 1;
    key = how == key_spread::skewed ? any >> random() % 16 : any;
  }
  if (how == key_spread::sorted) std::ranges::sort(out);
  return out;
}

/// Of both signs, over so many binades from the least subnormal or around 1.
template <class T>
std::vector<T> draw_reals(std::size_t n, int binades, std::mt19937& random) {
  std::vector<T> out(n);
  std::uniform_real_distribution<double> digits(-1, 1);
  for (T& x : out)
    x = static_cast<T>(
        std::ldexp(digits(random), static_cast<int>(random() % static_cast<unsigned>(binades)) - binades / 2));
  return out;
}

/// The entries of each key, in order.
inline std::vector<std::vector<std::size_t>> members_of(const std::vector<int>& labels, int count) {
  std::vector<std::vector<std::size_t>> out(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= 0 && labels[i] < count) out[static_cast<std::size_t>(labels[i])].push_back(i);
  }
  return out;
}

template <class T>
std::vector<T> exact_sums(const std::vector<T>& x, const std::vector<int>& labels, int count, std::size_t columns = 1) {
  std::vector<T> out;
  for (const auto& members : members_of(labels, count)) {
    for (std::size_t column = 0; column < columns; ++column) {
      if (members.size() < 2) {
        out.push_back(members.empty() ? 0 : x[members[0] * columns + column]);
        continue;
      }
      bench::exact_total total;
      for (const std::size_t i : members) total.add(x[i * columns + column]);
      out.push_back(total.rounded<T>());
    }
  }
  return out;
}

}  // namespace wavefold::test
