// Reductions of a dense array along axes, and their right answers from nested loops on the host.
#pragma once

#include <numeric>

#include "compare/reference.hpp"
#include "compare/sampled.hpp"

namespace wavefold::bench {

inline u64 product_of(const std::vector<u64>& extents) {
  return std::accumulate(extents.begin(), extents.end(), u64{1}, std::multiplies{});
}

/// Halves the longest axis until the elements take no more room than the workload's floats.
inline std::vector<u64> fitted(const workload& shared, std::vector<u64> extents, u64 element_bytes) {
  while (product_of(extents) * element_bytes > shared.count * sizeof(float)) *std::ranges::max_element(extents) /= 2;
  return extents;
}

/// Which elements of a dense array each result of a reduction along axes takes.
class reduced_array {
 public:
  reduced_array(std::vector<u64> extents, std::vector<int> reduced)
      : extents_(std::move(extents)), reduced_(std::move(reduced)) {
    u64 step = 1;
    for (int i = static_cast<int>(extents_.size()) - 1, taken = 0; i >= 0; --i) {
      const axis next{extents_[static_cast<std::size_t>(i)], step};
      if (std::ranges::count(reduced_, i) > 0) {
        inner_.at(static_cast<std::size_t>(taken++)) = next;
      } else {
        outer_.push_back(next);
        results_ *= next.extent;
      }
      step *= next.extent;
    }
  }

  u64 count() const { return product_of(extents_); }
  u64 results() const { return results_; }
  u64 length() const { return count() / results_; }
  axes along() const { return axes(reduced_); }

  template <class T>
  view<T> on(const device& dev, const operand& data) const {
    return on_device<T>(dev, data, count()).reshape(extents_);
  }

  /// Visits the elements of one result, in row-major order.
  template <class T, class Visit>
  void for_each(const T* at, u64 result, const Visit& visit) const {
    for (const axis& kept : outer_) {
      at += result % kept.extent * kept.step;
      result /= kept.extent;
    }
    const auto [d, c, b, a] = inner_;
    for (u64 i = 0; i < a.extent; ++i) {
      for (u64 j = 0; j < b.extent; ++j) {
        for (u64 k = 0; k < c.extent; ++k) {
          const T* line = at + i * a.step + j * b.step + k * c.step;
          for (u64 l = 0; l < d.extent; ++l) visit(static_cast<double>(line[l * d.step]));
        }
      }
    }
  }

 private:
  struct axis {
    u64 extent = 1;
    u64 step = 0;
  };

  std::vector<u64> extents_;
  std::vector<int> reduced_;
  std::vector<axis> outer_;      ///< The last axis first, in both.
  std::array<axis, 4> inner_{};  ///< No row of the benchmark reduces more.
  u64 results_ = 1;
};

template <class T>
std::vector<double> totals_of(const reduced_array& array, const T* at) {
  return tabulate_sample(array.results(), [&](u64 r) {
    double total = 0;
    array.for_each(at, r, [&](double v) { total += v; });
    return total;
  });
}

template <class T>
answer sums_of(const reduced_array& array, const T* at) {
  return {{totals_of(array, at), std::integral<T> ? 0 : float_tolerance}};
}

template <class T>
answer means_of(const reduced_array& array, const T* at) {
  std::vector<double> means = totals_of(array, at);
  for (double& mean : means) mean /= static_cast<double>(array.length());
  return {{means}};
}

template <class T>
answer moments_of(const reduced_array& array, const T* at) {
  const std::vector<u64> places = sampled_places(array.results());
  const std::vector<double> means = means_of(array, at).front().values;
  const auto squares = tabulate(places.size(), [&](u64 i) {
    double total = 0;
    array.for_each(at, places[i], [&](double v) { total += (v - means[i]) * (v - means[i]); });
    return total;
  });
  // Of values below 1, the deviations of a few near neighbours are known only as well as their mean is.
  return {{std::vector(places.size(), static_cast<double>(array.length())), 0},
          {means},
          {squares, 4 * float_tolerance, 0.01}};
}

template <class T>
answer argmaxes_of(const reduced_array& array, const T* at) {
  const std::vector<u64> places = sampled_places(array.results());
  std::vector<double> values(places.size(), -HUGE_VAL);
  const auto indices = tabulate(places.size(), [&](u64 i) {
    double best = -HUGE_VAL;
    u64 found = 0;
    u64 next = 0;
    array.for_each(at, places[i], [&](double v) {
      if (v > best) found = next;
      best = std::max(best, v);
      ++next;
    });
    values[i] = best;
    return static_cast<double>(found);
  });
  return {{values, 0}, {indices, 0}};
}

template <class... T>
constexpr u64 bytes_of_one(const std::tuple<buffer<T>...>* /*results*/) {
  return (sizeof(T) + ...);
}
template <class T>
constexpr u64 bytes_of_one(const buffer<T>* /*results*/) {
  return sizeof(T);
}

/// Those that a reduction reads and writes.
template <class T, class Operator>
u64 bytes_moved(const reduced_array& array) {
  constexpr const buffers_t<view<T>, Operator>* results = nullptr;
  return array.count() * sizeof(T) + array.results() * bytes_of_one(results);
}

}  // namespace wavefold::bench
