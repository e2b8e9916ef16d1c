// Finds the elements at given places in the order of all the ranks' inputs. A radix search fixes one digit of a sort
// key at a time, from the sum of the ranks' histograms of that digit.
#pragma once

#include <bit>
#include <limits>
#include <map>
#include <numeric>
#include <vector>

#include "wavefold/api/shares.hpp"
#include "wavefold/calls/mpi/agreement.hpp"

namespace wavefold::detail::mpi {

/// Every rank makes the same calls.
class key_search {
 public:
  /// One for each digit, and the last for NaNs.
  static constexpr u32 digit_bins = (1U << key_digit_bits) + 1;

  /// This rank's histogram of what `key_digits` gives.
  using counter = std::function<std::vector<u64>(u64 prefix, u64 known, u32 shift)>;

  struct neighbours {
    u64 lower, upper;
    double part;  ///< The fraction of the way from one to the other.
  };

  key_search(MPI_Comm ranks, scalar type, counter count)
      : ranks_(ranks),
        key_bits_(8 * (is_floating(type) && bytes_of(type) < 4 ? 4 : bytes_of(type))),
        count_(std::move(count)) {}

  /// False if there is a NaN or no element.
  bool has_quantiles() { return counts_below(0, key_bits_).back() == 0 && elements() != 0; }

  neighbours around(double q, interpolation method) {
    const u64 last = elements() - 1;
    // It is stored, so that it is rounded to a double and not fused with the subtraction.
    const volatile double place = q * static_cast<double>(last);
    const auto whole = static_cast<u64>(place);
    const double part = whole >= last ? 0 : place - static_cast<double>(whole);
    const u64 lower = key_at(whole < last ? whole : last);
    // A tie goes to the even place among all the elements, which the two neighbours alone would not show.
    const bool ties_upwards = method == interpolation::nearest && part == 0.5 && whole % 2 == 1;
    return {lower, part == 0 ? lower : key_at(whole + 1), ties_upwards ? 1 : part};
  }

 private:
  /// Where the digit below the known bits begins. No digit crosses from one word into the next.
  static u32 next_shift(u32 unknown_bits) {
    const u32 floor = unknown_bits > 32 ? 32 : 0;
    return unknown_bits > floor + key_digit_bits ? unknown_bits - key_digit_bits : floor;
  }

  u64 elements() {
    const std::vector<u64>& counts = counts_below(0, key_bits_);
    return std::accumulate(counts.begin(), counts.end(), u64{0});
  }

  /// Nearby places share most of their histograms, so each is made once.
  const std::vector<u64>& counts_below(u64 prefix, u32 unknown_bits) {
    std::vector<u64>& counts = known_[{prefix, unknown_bits}];
    if (!counts.empty()) return counts;
    const u64 known_bits = unknown_bits == 64 ? 0 : ~u64{0} << unknown_bits;
    together(ranks_, [&] { counts = count_(prefix, known_bits, next_shift(unknown_bits)); });
    check(MPI_Allreduce(MPI_IN_PLACE, counts.data(), digit_bins, MPI_UINT64_T, MPI_SUM, ranks_), "MPI_Allreduce");
    return counts;
  }

  u64 key_at(u64 place) {
    u64 prefix = 0;
    for (u32 unknown_bits = key_bits_; unknown_bits != 0; unknown_bits = next_shift(unknown_bits)) {
      const std::vector<u64>& counts = counts_below(prefix, unknown_bits);
      std::size_t digit = 0;
      for (; digit + 2 < digit_bins && place >= counts[digit]; ++digit) place -= counts[digit];
      prefix |= u64{digit} << next_shift(unknown_bits);
    }
    return prefix;
  }

  MPI_Comm ranks_;
  u32 key_bits_;
  counter count_;
  std::map<std::pair<u64, u32>, std::vector<u64>> known_;
};

/// The number of an input of T that has this sort key. A 16-bit float comes as a `float`, and a `bool` as a byte.
template <number T>
auto number_with_key(u64 key) {
  if constexpr (std::same_as<T, bool>) {
    return static_cast<std::uint8_t>(key);
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(key + static_cast<u64>(i64{std::numeric_limits<T>::lowest()}));
  } else {
    using word = std::conditional_t<sizeof(T) == 8, u64, u32>;
    constexpr word sign = word{1} << (8 * sizeof(word) - 1);
    const auto bits = static_cast<word>((key & sign) != 0 ? key ^ sign : ~key);
    return std::bit_cast<std::conditional_t<sizeof(T) == 8, double, float>>(bits);
  }
}

}  // namespace wavefold::detail::mpi
