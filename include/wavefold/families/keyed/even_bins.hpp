// The edges of even bins, made on the host so that every device has the same, and the guess that spares a search.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "wavefold/families/keyed/order.hpp"
#include "wavefold/verify/synthetic_input.hpp"

namespace wavefold::detail {

/// By its bits, so that -ffast-math cannot assume it.
inline bool is_finite_number(double x) { return (std::bit_cast<u64>(x) >> 52 & 0x7ff) != 0x7ff; }

class even_bins {
 public:
  even_bins(scalar type, u64 count, double low, double high)
      : type_(type), held_(compared_as(type, type)), count_(count), low_(low), high_(high) {
    const trap_guard masked;
    is_floating(type) ? round_edges() : find_thresholds();
  }

  /// With its edges in the memory of `driver`.
  keying on(backend::device& driver) const {
    keying out{count_, {key_method::direct, type_, held_}};
    if (elements_are_keys()) return out;
    out.rule.method = guess_ ? key_method::guess : key_method::search;
    out.guess = guess_.value_or(bin_guess<u32>{});
    out.edges = private_array(driver, held_, {edges_.size()}, {});
    out.edges.data->write(driver, 0, made_up(held_, edges_.size(), [&](u64 i) { return edges_[i]; }));
    return out;
  }

 private:
  /// Past this a guess is off by too much of a bin, even with exact edges.
  static constexpr u64 most_guessed = u64{1} << 18;

  double edge(u64 i) const {
    if (i == count_) return high_;
    // Volatile, so that no compiler's flags turn the division into a product.
    const volatile auto count = static_cast<double>(count_);
    const auto index = static_cast<double>(i);
    const volatile double product = index * (high_ - low_);
    const volatile double share = product / count;
    if (is_finite_number(product)) return std::min(low_ + share, high_);
    const volatile double shrunk = index * (high_ * 0x1p-64 - low_ * 0x1p-64);
    return std::min((low_ * 0x1p-64 + shrunk / count) * 0x1p64, high_);
  }

  /// To a 16-bit float by way of a float whose last bit says whether any was lost, so that it is rounded only once.
  double rounded(double x) const {
    if (type_ == scalar::float64) return x;
    auto near = static_cast<float>(x);
    if (type_ == scalar::float32) return near;
    const u32 truncated = std::bit_cast<u32>(near) - (std::fabs(near) > std::fabs(x) ? 1 : 0);
    if (near != x) near = std::bit_cast<float>(truncated | 1);
    return type_ == scalar::half ? static_cast<float>(half(near)) : static_cast<float>(bfloat16(near));
  }

  void round_edges() {
    std::vector<double> edges;
    for (u64 i = 0; i <= count_; ++i) {
      const double x = edges.emplace_back(rounded(edge(i)));
      edges_.push_back(held_ == scalar::float64 ? std::bit_cast<u64>(x) : std::bit_cast<u32>(static_cast<float>(x)));
    }
    const double width = edges.back() - edges[0];
    if (!is_finite_number(width) || width <= 0 || width > 0x1p126) return;
    make_guess(static_cast<double>(count_) / width, 0, [&](u64 i) {
      return std::pair{edges[i] - edges[0], edges[i] - edges[0]};
    });
  }

  /// An integer reaches an edge when it reaches the edge's ceiling. Bins above the type's range are left out.
  void find_thresholds() {
    const auto lowest = static_cast<double>(static_cast<i64>(ir::lowest_of(type_)));
    const double beyond = 2 * static_cast<double>((ir::highest_of(type_) >> 1) + 1);
    const auto bits = [&](double whole) {
      if (whole >= beyond) return ir::highest_of(type_);
      return whole < 0 ? static_cast<u64>(static_cast<i64>(std::max(whole, lowest))) : static_cast<u64>(whole);
    };
    for (u64 i = 0; i < count_ && std::ceil(edge(i)) < beyond; ++i) edges_.push_back(bits(std::ceil(edge(i))));
    const double first = std::max(std::ceil(low_), lowest);
    if (edges_.empty() || std::floor(high_) < first) {
      edges_ = {1, 0};
      return;
    }
    edges_.push_back(bits(std::floor(high_)));
    const double scale = static_cast<double>(count_) / (high_ - low_);
    // The nudge lifts an integer that lies on an edge clear of all rounding, so most such bins leave no doubt at all.
    make_guess(scale, (first - low_) * scale + 2 * rounding(), [&](u64 i) {
      const u64 from_first = edges_[i] - edges_[0];
      const auto before = static_cast<double>(std::min(from_first - 1, edges_.back() - edges_[0]));
      return std::pair{static_cast<double>(from_first), from_first == 0 ? low_ - high_ : before};
    });
  }

  /// In bins: six steps, each of which may round either way.
  double rounding() const { return 6 * 0x1p-23 * static_cast<double>(count_ + 2); }

  /// `around(i)` gives how far from edge 0 lie the least element of bin i and the greatest of those before it. The
  /// guess rises with the element, so its worst errors are at those.
  template <std::invocable<u64> Around>
  void make_guess(double scale, double offset, const Around& around) {
    const auto bits = static_cast<u32>(31 - std::bit_width(std::min(count_, most_guessed) + 2));
    const auto one = static_cast<double>(1U << bits);
    if (count_ > most_guessed || !is_finite_number(scale) || scale < 0x1p-120 || scale * one > 0x1p120) return;
    double error = is_floating(type_) ? 0 : -1;  // A float may lie as close to an edge as it likes.
    for (u64 i = 1; i + 1 < edges_.size(); ++i) {
      const auto [least, before] = around(i);
      const auto bin = static_cast<double>(i);
      error = std::max({error, bin - (least * scale + offset), before * scale + offset - bin});
    }
    error = std::max(error + rounding() + 0x1p-124 * scale, 0.0);  // A device may flush subnormals.
    if (error > 0.25) return;
    const auto word = [&](double bins) { return std::bit_cast<u32>(static_cast<float>(bins * one)); };
    guess_ = {word(scale), word(offset + error), bits, error == 0 ? 0 : static_cast<u32>(2 * error * one) + 2};
  }

  /// As with 256 bins of bytes.
  bool elements_are_keys() const {
    bool same = !is_floating(type_) && edges_.back() == edges_.size() - 2 &&
                edges_.back() == std::min(count_ - 1, ir::highest_of(type_));
    for (u64 i = 0; same && i + 1 < edges_.size(); ++i) same = edges_[i] == i;
    return same;
  }

  scalar type_, held_;
  u64 count_;
  double low_, high_;
  std::vector<u64> edges_;  ///< Their bits.
  std::optional<bin_guess<u32>> guess_;
};

}  // namespace wavefold::detail
