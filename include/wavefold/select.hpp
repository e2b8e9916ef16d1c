// Order statistics, exact: the best k elements, medians and quantiles, of the whole input, along axes or over segments.
#pragma once

#include <tuple>
#include <vector>

#include "wavefold/calls/common.hpp"

namespace wavefold {

/// The values and the indices that `top_k` and `bottom_k` give.
template <real_input In>
using picked_t = std::tuple<buffer<detail::stored_t<detail::real_element_t<In>>>, buffer<std::uint64_t>>;

/// The type of a quantile, which is that of the mean.
template <real_input In>
using quantile_t = detail::real_type<detail::real_element_t<In>>;

namespace detail {

struct picking_recipe {
  bool greatest;
  u64 count;
};
struct quantiles_recipe {
  std::vector<double> fractions;
};
struct quantile_recipe {
  double fraction;
};

template <real_input In, axes_or_segments... By>
job_of<picked_t<In>, In> job_for(any_job /*tag*/, const In& input, const picking_recipe& best, const By&... by) {
  const auto& in = describe(input);
  return {picking(in, group(in, by...), scalar_of<real_element_t<In>>, best.greatest, best.count)};
}

template <real_input In, axes_or_segments... By>
job_of<buffer<quantile_t<In>>, In> job_for(any_job /*tag*/, const In& input, const quantiles_recipe& q,
                                           const By&... by) {
  const auto& in = describe(input);
  return {quantiles_at(in, group(in, by...), scalar_of<real_element_t<In>>, q.fractions, true)};
}

/// One quantile of the whole input is a number on the host.
template <real_input In, axes_or_segments... By>
job_of<std::conditional_t<sizeof...(By) == 0, quantile_t<In>, buffer<quantile_t<In>>>, In> job_for(
    any_job /*tag*/, const In& input, const quantile_recipe& q, const By&... by) {
  const auto& in = describe(input);
  return {quantiles_at(in, group(in, by...), scalar_of<real_element_t<In>>, {&q.fraction, 1}, false)};
}

}  // namespace detail

/// These stand in a plan where an operator would: `wf::plan(logits, wf::op::top_k(50), wf::axes{1})`.
namespace op {

template <std::integral K>
detail::picking_recipe top_k(K k) {
  return {true, detail::count_from(k, "elements to pick")};
}
template <std::integral K>
detail::picking_recipe bottom_k(K k) {
  return {false, detail::count_from(k, "elements to pick")};
}
constexpr detail::quantile_recipe quantile(double q) { return {q}; }
inline constexpr detail::quantile_recipe median = quantile(0.5);
inline detail::quantiles_recipe quantiles(std::vector<double> q) { return {std::move(q)}; }

}  // namespace op

/// The k greatest elements, best first, in the order of `argmax`: NaN comes first, and a tie goes to the lowest index.
/// If fewer count, the rest have `no_index`. It does not wait.
template <real_input In, std::integral K>
picked_t<In> top_k(const In& input, K k, const options& options = {}) {
  return detail::plain_call(options, input, op::top_k(k));
}

/// An axis of k takes the place of the last reduced one.
template <real_input In, std::integral K, axes_or_segments By>
picked_t<In> top_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::top_k(k), by);
}

/// The k least, in the order of `argmin`.
template <real_input In, std::integral K>
picked_t<In> bottom_k(const In& input, K k, const options& options = {}) {
  return detail::plain_call(options, input, op::bottom_k(k));
}

template <real_input In, std::integral K, axes_or_segments By>
picked_t<In> bottom_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::bottom_k(k), by);
}

/// Interpolated linearly at q (n - 1) among the n sorted elements, for q in 0..1. Any NaN, or no element, gives NaN.
template <real_input In>
quantile_t<In> quantile(const In& input, double q, const options& options = {}) {
  detail::refuse_in_capture("a median or quantile on the host", "give it wf::axes to leave the result in a buffer");
  return detail::into_new_buffers<buffer<quantile_t<In>>>(job_for(detail::any_job{}, input, op::quantile(q)), options)
      .read()[0];
}

template <real_input In, axes_or_segments By>
buffer<quantile_t<In>> quantile(const In& input, double q, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::quantile(q), by);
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
  detail::refuse_in_capture("quantiles on the host", "give it wf::axes to leave the results in a buffer");
  return detail::plain_call(options, input, op::quantiles(q)).read();
}

/// Their axis takes the place of the last reduced one.
template <real_input In, axes_or_segments By>
buffer<quantile_t<In>> quantiles(const In& input, const std::vector<double>& q, const By& by,
                                 const options& options = {}) {
  return detail::plain_call(options, input, op::quantiles(q), by);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/select/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
