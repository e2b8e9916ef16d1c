// The edges of even bins, made on the host so that all devices agree, and the linear guess that replaces a search.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "wavefold/algorithms/by_key/exact_number.hpp"
#include "wavefold/algorithms/by_key/order.hpp"
#include "wavefold/verify/synthetic_input.hpp"

namespace wavefold::detail {

/// The bins as the caller gave them. `low` is not above `high`, and both are finite.
struct even_spacing {
  u64 count;
  exact_number low, high;

  /// Computed in double, and so rounded.
  double edge(u64 i) const {
    if (i == count) return high.base;
    // Volatile, so that no compiler's flags turn the division into a product.
    const volatile auto bins = static_cast<double>(count);
    const auto index = static_cast<double>(i);
    const volatile double product = index * (high.base - low.base);
    const volatile double share = product / bins;
    if (is_finite_number(product)) return std::min(low.base + share, high.base);
    const volatile double shrunk = index * (high.base * 0x1p-64 - low.base * 0x1p-64);
    return std::min((low.base * 0x1p-64 + shrunk / bins) * 0x1p64, high.base);
  }

  bool has_whole_ends() const {
    const auto is_whole = [](double x) { return x == std::floor(x) && std::fabs(x) < int128::limit; };
    return is_whole(low.base) && is_whole(high.base);
  }
};

/// Yields the least integer at or above each edge, from edge 0 on. The edges are exact if both ends are whole numbers.
class integer_thresholds {
 public:
  explicit integer_thresholds(const even_spacing& bins)
      : bins_(bins), is_exact_(bins.has_whole_ends()), floor_(int128::ceiling_of(bins.low)) {
    if (is_exact_) std::tie(step_, step_remainder_) = (int128::floor_of(bins.high) - floor_).divided_by(bins.count);
  }

  int128 next() {
    if (!is_exact_) return std::max(floor_, int128::ceiling_of({bins_.edge(index_++)}));
    const int128 ceiling = floor_ + int128{0, remainder_ != 0 ? 1U : 0U};
    remainder_ += step_remainder_;
    floor_ = floor_ + step_ + int128{0, remainder_ / bins_.count};
    remainder_ %= bins_.count;
    return ceiling;
  }

 private:
  const even_spacing& bins_;
  const bool is_exact_;
  int128 floor_, step_;  ///< An exact edge is `floor_ + remainder_ / count`; a step likewise.
  u64 remainder_ = 0, step_remainder_ = 0, index_ = 0;
};

/// Bins that lie above the range of the element type get no edges.
class even_bins {
 public:
  even_bins(scalar type, const even_spacing& bins) : type_(type), edge_type_(compared_as(type, type)), bins_(bins) {
    const trap_guard masked;
    is_floating(type) ? round_edges() : find_thresholds();
  }

  /// Puts the edges in the memory of `driver` without using a queue, which may be busy or missing.
  keying on(backend::device& driver) const {
    keying out{bins_.count, {key_method::direct, type_, edge_type_}};
    if (elements_are_keys()) return out;
    out.rule.method = guess_ ? key_method::guess : key_method::search;
    out.guess = guess_.value_or(bin_guess<u32>{});
    std::vector<std::byte> bytes = made_up(edge_type_, edges_.size(), [&](u64 i) { return edges_[i]; });
    bytes.resize(static_cast<std::size_t>(round_up(bytes.size(), backend::binding_alignment)));
    const auto table = std::make_shared<storage>(storage{nullptr, {driver.make_table(bytes)}, bytes.size()});
    out.edges = {table, edge_type_, layout::dense(edges_.size())};
    return out;
  }

 private:
  /// With more bins, rounding moves a guess by too much of a bin, even if the edges are exact.
  static constexpr u64 most_guessed = u64{1} << 18;

  u64 bits_of(double x) const {
    return edge_type_ == scalar::float64 ? std::bit_cast<u64>(x) : std::bit_cast<u32>(static_cast<float>(x));
  }

  /// No edge is infinite, since an infinity lies outside finite bins.
  void round_edges() {
    const auto rounded = [&](double x) { return edge_type_ == scalar::float64 ? x : double{static_cast<float>(x)}; };
    const double low = rounded(bins_.low.base), high = rounded(bins_.high.base);
    const bool is_in_range = is_finite_number(low) && is_finite_number(high);
    constexpr double largest = std::numeric_limits<float>::max();
    if (!is_in_range && (low > largest || high < -largest)) {
      edges_ = {bits_of(1), bits_of(0)};
      return;
    }
    std::vector<double> edges;
    for (u64 i = 0; i <= bins_.count; ++i) {
      const double x = rounded(bins_.edge(i));
      edges_.push_back(bits_of(edges.emplace_back(is_in_range ? x : std::clamp(x, -largest, largest))));
      if (!is_in_range && x > largest) break;
    }
    const double width = high - low;
    if (!is_finite_number(width) || width <= 0 || width > 0x1p126) return;
    make_guess(static_cast<double>(bins_.count) / width, 0, [&](u64 i) {
      return std::pair{edges[i] - low, edges[i] - low};
    });
  }

  void find_thresholds() {
    const int128 lowest{is_signed_integer(type_) ? -1 : 0, ir::lowest_of(type_)}, highest{0, ir::highest_of(type_)};
    const int128 low = int128::ceiling_of(bins_.low);
    const int128 first = std::max(low, lowest), last = std::min(int128::floor_of(bins_.high), highest);
    if (last < first) {
      edges_ = {1, 0};
      return;
    }
    integer_thresholds thresholds(bins_);
    for (int128 next; edges_.size() < bins_.count && (next = thresholds.next()) <= highest;)
      edges_.push_back(std::max(next, lowest).low);
    edges_.push_back(last.low);

    const bool is_exact = bins_.has_whole_ends();
    const double width = is_exact ? (int128::floor_of(bins_.high) - low).rounded() : bins_.high.base - bins_.low.base;
    const double skipped = (first - low).rounded() + (std::ceil(bins_.low.base) - bins_.low.base);
    if (width <= 0) return;
    const double scale = static_cast<double>(bins_.count) / width;
    // 2 * rounding() keeps an integer on an edge from rounding into the bin below, so most bins leave no doubt.
    make_guess(scale, skipped * scale + 2 * rounding(), [&](u64 i) {
      const u64 from_first = edges_[i] - edges_[0];
      const auto before = static_cast<double>(std::min(from_first - 1, edges_.back() - edges_[0]));
      return std::pair{static_cast<double>(from_first), from_first == 0 ? -width : before};
    });
  }

  /// The most rounding error of a guess, in bins: six float operations, each of which may round either way.
  double rounding() const { return 6 * 0x1p-23 * static_cast<double>(bins_.count + 2); }

  /// `around(i)` gives two distances from edge 0: of the least element in bin i, and of the greatest element below bin
  /// i. The guess rises with the element, so its worst errors are at these elements.
  template <std::invocable<u64> Around>
  void make_guess(double scale, double offset, const Around& around) {
    const auto bits = static_cast<u32>(31 - std::bit_width(std::min(bins_.count, most_guessed) + 2));
    const auto one = static_cast<double>(1U << bits);
    if (bins_.count > most_guessed || !is_finite_number(scale) || scale < 0x1p-120 || scale * one > 0x1p120) return;
    double error = is_floating(type_) ? 0 : -1;  // A float may lie arbitrarily close to an edge.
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

  /// Whether bin i holds exactly the integer i, as with 256 bins of bytes.
  bool elements_are_keys() const {
    bool same = !is_floating(type_) && edges_.back() == edges_.size() - 2 &&
                edges_.back() == std::min(bins_.count - 1, ir::highest_of(type_));
    for (u64 i = 0; same && i + 1 < edges_.size(); ++i) same = edges_[i] == i;
    return same;
  }

  scalar type_, edge_type_;
  even_spacing bins_;
  std::vector<u64> edges_;  ///< As the bits of `edge_type_`.
  std::optional<bin_guess<u32>> guess_;
};

}  // namespace wavefold::detail
