// Reductions by key, and histograms.
#pragma once

#include <concepts>

#include "wavefold/reduce.hpp"

namespace wavefold {

/// One key for each entry of axis 0, in any order, so `count` keys turn {n, ...} into {count, ...}. An entry whose key
/// is outside 0..count-1 is ignored.
class keys {
 public:
  template <integer_input In, std::integral Count>
  keys(const In& of_entries, Count count)
      : inside_(detail::keying_of(detail::describe(of_entries), detail::scalars_of(detail::components_t<In>{})[0],
                                  detail::count_from(count, "keys"))) {}

  // There is no moved-from state to mind.
  keys(const keys&) = default;
  keys& operator=(const keys&) = default;
  ~keys() = default;

 private:
  friend detail::internals;
  detail::keying_ptr inside_;
};

/// Bin i holds edge i <= x < edge i + 1, and the last bin holds its upper edge too.
class bins {
 public:
  /// Edge i is low + i (high - low) / count. For integers between whole ends that is exact. Otherwise it is computed in
  /// double, and rounded to float for elements of float or of 16 bits.
  template <std::integral Count, number Low, number High>
  bins(Count count, Low low, High high)
      : inside_{detail::count_from(count, "bins"),
                {detail::scalar_of<Low>, detail::bits_of(low)},
                {detail::scalar_of<High>, detail::bits_of(high)}} {}

  /// k + 1 edges, in rising order, give k bins. The outer ones may be infinite.
  template <number T>
  explicit bins(const view<T>& edges) : inside_{.edges = detail::internals::of(edges)} {}

 private:
  friend detail::internals;
  detail::bin_description inside_;
};

/// What a histogram with such weights gives.
template <reduction_input Weights>
using weighted_t = buffers_t<Weights, detail::sum_operator<void>>;

namespace detail {

template <reduction_input In, reduction_operator Op>
job_of<buffers_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const Op& op, const keys& by) {
  return {job_by_keys(describe(input), internals::of(by), bind_for_buffers<In>(op))};
}

template <class In>
keying_ptr keying_of(const In& input, const bins& by) {
  return keying_of(describe(input), scalars_of(components_t<In>{})[0], internals::of(by));
}

/// A plan's calls read edges that are in a view, and do not check them.
template <real_input In>
job_of<buffer<std::uint64_t>, In> job_for(any_job /*tag*/, const In& input, const bins& by) {
  return {job_by_keys(describe(input), keying_of(input, by), bind_to_input<In>(op::count).op)};
}

/// A plan's calls take `zip(input, weights)`.
template <real_input In, reduction_input Weights>
auto job_for(any_job /*tag*/, const In& input, const bins& by, const Weights& weights)
    -> job_of<weighted_t<Weights>, decltype(wavefold::zip(input, weights))> {
  return {
      job_by_keys(describe(wavefold::zip(input, weights)), keying_of(input, by), bind_to_input<Weights>(op::sum).op)};
}

/// The job of a plain histogram, whose edges are checked.
template <class In, class... Weights>
job histogram_job(const In& input, const bins& by, const Weights&... weights) {
  job work = job_for(any_job{}, input, by, weights...);
  require_sorted_edges(internals::of(by));
  return work;
}

}  // namespace detail

/// How many of the input's elements, in any shape, fall in each bin. NaN and values outside the bins are ignored. It
/// waits only to check edges that are in a view.
template <real_input In>
buffer<std::uint64_t> histogram(const In& input, const bins& by, const options& options = {}) {
  return detail::into_new_buffers<buffer<std::uint64_t>>(detail::histogram_job(input, by), options);
}

/// The sum of their weights, which broadcast with the input.
template <real_input In, reduction_input Weights>
weighted_t<Weights> histogram(const In& input, const bins& by, const Weights& weights, const options& options = {}) {
  return detail::into_new_buffers<weighted_t<Weights>>(detail::histogram_job(input, by, weights), options);
}

/// A piece of a `histogram`.
template <real_input In>
partial<buffer<std::uint64_t>> reduce_partial(const In& input, const bins& by, const options& options = {}) {
  return detail::partial_of<buffer<std::uint64_t>>(detail::histogram_job(input, by), options,
                                                   edges_as_key(detail::internals::of(by)));
}

template <real_input In, reduction_input Weights>
partial<weighted_t<Weights>> reduce_partial(const In& input, const bins& by, const Weights& weights,
                                            const options& options = {}) {
  return detail::partial_of<weighted_t<Weights>>(detail::histogram_job(input, by, weights), options,
                                                 edges_as_key(detail::internals::of(by)));
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/by_key/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
