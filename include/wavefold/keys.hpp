// Reductions by key, and histograms.
#pragma once

#include <concepts>
#include <utility>

#include "wavefold/api/keyed.hpp"
#include "wavefold/grouping.hpp"
#include "wavefold/results.hpp"

namespace wavefold {
namespace detail {

template <std::integral T>
T integer_in(type_list<T>);
template <number T>
T number_in(type_list<T>);

template <std::integral I>
u64 count_from(I count, std::string_view what) {
  if (std::cmp_less(+count, 0)) fail(errc::invalid_argument, "the number of ", what, " is ", count, ", below 0");
  return static_cast<u64>(count);
}

}  // namespace detail

/// An input whose elements are one integer each.
template <class In>
concept integer_input = reduction_input<In> && requires {
  detail::integer_in(detail::components_t<In>{});
};

/// An input whose elements are one real number each.
template <class In>
concept real_input = reduction_input<In> && requires {
  detail::number_in(detail::components_t<In>{});
};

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

/// What gives a reduction many results.
template <class By>
concept reduction_grouping = axes_or_segments<By> || std::same_as<By, keys>;

template <class By>
concept segments_or_keys = std::same_as<By, segments> || std::same_as<By, keys>;

namespace detail {

template <class In, class Op>
keyed_call keyed(const In& input, const Op& op, const keys& by) {
  return call_by_keys(describe(input), internals::of(by), bind_for_buffers<In>(op));
}

template <class In>
keying_ptr keying_of(const In& input, const bins& by) {
  return keying_of(describe(input), scalars_of(components_t<In>{})[0], internals::of(by));
}

template <class In>
keyed_call binned(const In& input, const bins& by) {
  return call_by_keys(describe(input), keying_of(input, by), make_size());
}

template <class In, class Weights>
keyed_call binned(const In& input, const bins& by, const Weights& weights) {
  return call_by_keys(describe(wavefold::zip(input, weights)), keying_of(input, by),
                      bind_to_input<Weights>(op::sum).op);
}

inline keyed_call checked(keyed_call c, const bins& by) {
  require_sorted_edges(internals::of(by));
  return c;
}

template <class Buffers>
Buffers run_keyed(const keyed_call& c, const options& options) {
  auto out = allocate_buffers<Buffers>(c.in, c.groups);
  enqueue_once({keyed_reduction(), c.op, options}, {c.in, c.groups, arrays_of(out)});
  return out;
}

}  // namespace detail

/// What a histogram with such weights gives.
template <reduction_input Weights>
using weighted_t = buffers_t<Weights, detail::sum_operator<void>>;

/// By key, to new buffers on the device. It does not wait.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> reduce(const In& input, const Op& op, const keys& by, const options& options = {}) {
  return detail::run_keyed<buffers_t<In, Op>>(detail::keyed(input, op, by), options);
}

/// How many of the input's elements, in any shape, fall in each bin. NaN and values outside the bins are ignored. It
/// waits only to check edges that are in a view.
template <real_input In>
buffer<std::uint64_t> histogram(const In& input, const bins& by, const options& options = {}) {
  return detail::run_keyed<buffer<std::uint64_t>>(detail::checked(detail::binned(input, by), by), options);
}

/// The sum of their weights, which broadcast with the input.
template <real_input In, reduction_input Weights>
weighted_t<Weights> histogram(const In& input, const bins& by, const Weights& weights, const options& options = {}) {
  return detail::run_keyed<weighted_t<Weights>>(detail::checked(detail::binned(input, by, weights), by), options);
}

}  // namespace wavefold
