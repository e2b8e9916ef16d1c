// Order statistics, exact: the best k elements, medians and quantiles, of the whole input, along axes or over segments.
#pragma once

#include <tuple>
#include <vector>

#include "wavefold/api/selections.hpp"
#include "wavefold/plan.hpp"

namespace wavefold {
namespace detail {

template <real_input In>
using real_element_t = decltype(number_in(components_t<In>{}));

inline grouping group(const input& /*in*/) { return {}; }

struct picking_recipe : recipe {
  bool greatest;
  u64 count;

  template <real_input In>
  using result = std::tuple<buffer<stored_t<real_element_t<In>>>, buffer<std::uint64_t>>;

  template <real_input In, axes_or_segments... By>
  job job_for(const In& input, const By&... by) const {
    return picking(group(describe(input), by...), scalar_of<real_element_t<In>>, greatest, count);
  }
};

struct quantiles_recipe : recipe {
  std::vector<double> fractions;

  template <real_input In>
  using result = buffer<real_type<real_element_t<In>>>;

  template <real_input In, axes_or_segments... By>
  job job_for(const In& input, const By&... by) const {
    return quantiles_at(group(describe(input), by...), scalar_of<real_element_t<In>>, fractions, true);
  }
};

struct quantile_recipe : recipe {
  double fraction;

  template <real_input In>
  using whole_result = real_type<real_element_t<In>>;
  template <real_input In>
  using result = buffer<whole_result<In>>;

  template <real_input In, axes_or_segments... By>
  job job_for(const In& input, const By&... by) const {
    return quantiles_at(group(describe(input), by...), scalar_of<real_element_t<In>>, {&fraction, 1}, false);
  }
};

}  // namespace detail

/// These stand in a plan where an operator would: `wf::plan(logits, wf::op::top_k(50), wf::axes{1})`.
namespace op {

template <std::integral K>
detail::picking_recipe top_k(K k) {
  return {{}, true, detail::count_from(k, "elements to pick")};
}
template <std::integral K>
detail::picking_recipe bottom_k(K k) {
  return {{}, false, detail::count_from(k, "elements to pick")};
}
constexpr detail::quantile_recipe quantile(double q) { return {{}, q}; }
inline constexpr detail::quantile_recipe median = quantile(0.5);
inline detail::quantiles_recipe quantiles(std::vector<double> q) { return {{}, std::move(q)}; }

}  // namespace op

/// The values and the indices that `top_k` and `bottom_k` give.
template <real_input In>
using picked_t = detail::picking_recipe::result<In>;

/// The type of a quantile, which is that of the mean.
template <real_input In>
using quantile_t = detail::quantile_recipe::whole_result<In>;

/// The k greatest elements, best first, in the order of `argmax`: NaN comes first, and a tie goes to the lowest index.
/// If fewer count, the rest have `no_index`. It does not wait.
template <real_input In, std::integral K>
picked_t<In> top_k(const In& input, K k, const options& options = {}) {
  return detail::into_new_buffers(op::top_k(k), options, input);
}

/// An axis of k takes the place of the last reduced one.
template <real_input In, std::integral K, axes_or_segments By>
picked_t<In> top_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::into_new_buffers(op::top_k(k), options, input, by);
}

/// The k least, in the order of `argmin`.
template <real_input In, std::integral K>
picked_t<In> bottom_k(const In& input, K k, const options& options = {}) {
  return detail::into_new_buffers(op::bottom_k(k), options, input);
}

template <real_input In, std::integral K, axes_or_segments By>
picked_t<In> bottom_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::into_new_buffers(op::bottom_k(k), options, input, by);
}

/// Interpolated linearly at q (n - 1) among the n sorted elements, for q in 0..1. Any NaN, or no element, gives NaN.
template <real_input In>
quantile_t<In> quantile(const In& input, double q, const options& options = {}) {
  return detail::into_new_buffers(op::quantile(q), options, input).read()[0];
}

template <real_input In, axes_or_segments By>
buffer<quantile_t<In>> quantile(const In& input, double q, const By& by, const options& options = {}) {
  return detail::into_new_buffers(op::quantile(q), options, input, by);
}

template <real_input In>
quantile_t<In> median(const In& input, const options& options = {}) {
  return quantile(input, 0.5, options);
}

template <real_input In, axes_or_segments By>
buffer<quantile_t<In>> median(const In& input, const By& by, const options& options = {}) {
  return quantile(input, 0.5, by, options);
}

/// One for each q, in their order. Every four share a pass over the input.
template <real_input In>
std::vector<quantile_t<In>> quantiles(const In& input, const std::vector<double>& q, const options& options = {}) {
  return detail::into_new_buffers(op::quantiles(q), options, input).read();
}

/// Their axis takes the place of the last reduced one.
template <real_input In, axes_or_segments By>
buffer<quantile_t<In>> quantiles(const In& input, const std::vector<double>& q, const By& by,
                                 const options& options = {}) {
  return detail::into_new_buffers(op::quantiles(q), options, input, by);
}

}  // namespace wavefold
