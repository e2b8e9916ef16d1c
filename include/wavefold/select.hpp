// Order statistics, exact: the best k elements, medians and quantiles, of the whole input or of any grouping.
#pragma once

#include <tuple>
#include <vector>

#include "wavefold/calls/common.hpp"

namespace wavefold {

/// The values and the indices that `top_k` and `bottom_k` give.
template <real_input In>
using picked_t = std::tuple<buffer<detail::stored_t<detail::real_element_t<In>>>, buffer<std::uint64_t>>;

/// What a quantile may be asked for in. `void` stands for the type of the mean.
template <class Result>
concept quantile_precision = std::is_void_v<Result> || detail::real_precision<Result>;

/// The type of a quantile.
template <real_input In, quantile_precision Result = void>
using quantile_t = std::conditional_t<std::is_void_v<Result>, detail::real_type<detail::real_element_t<In>>, Result>;

namespace detail {

struct picking_recipe {
  bool greatest;
  u64 count;
};
template <quantile_precision Result>
struct quantiles_recipe {
  std::vector<double> fractions;
  interpolation method;
};
template <quantile_precision Result>
struct quantile_recipe {
  double fraction;
  interpolation method;
};

template <axes_or_segments... By>
grouping ranked_groups(const input& in, const By&... by) {
  return group(in, by...);
}
grouping ranked_groups(const input& in, const std::same_as<keys> auto& by) {
  return ranked_by_keys(in, internals::of(by));
}

template <real_input In, reduction_grouping... By>
job_of<picked_t<In>, In> job_for(any_job /*tag*/, const In& input, const picking_recipe& best, const By&... by) {
  const auto& in = describe(input);
  return {picking(in, ranked_groups(in, by...), scalar_of<real_element_t<In>>, best.greatest, best.count)};
}

template <real_input In, quantile_precision Result, reduction_grouping... By>
job_of<buffer<quantile_t<In, Result>>, In> job_for(any_job /*tag*/, const In& input, const quantiles_recipe<Result>& q,
                                                   const By&... by) {
  const auto& in = describe(input);
  return {quantiles_at(in, ranked_groups(in, by...), scalar_of<real_element_t<In>>, q.fractions, true,
                       scalar_of<quantile_t<In, Result>>, q.method)};
}

/// One quantile of the whole input is a number on the host.
template <real_input In, quantile_precision Result, reduction_grouping... By>
job_of<std::conditional_t<sizeof...(By) == 0, quantile_t<In, Result>, buffer<quantile_t<In, Result>>>, In> job_for(
    any_job /*tag*/, const In& input, const quantile_recipe<Result>& q, const By&... by) {
  const auto& in = describe(input);
  return {quantiles_at(in, ranked_groups(in, by...), scalar_of<real_element_t<In>>, {&q.fraction, 1}, false,
                       scalar_of<quantile_t<In, Result>>, q.method)};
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

template <quantile_precision Result>
constexpr detail::quantile_recipe<Result> quantile_as(double q, interpolation method = interpolation::linear) {
  return {q, method};
}
template <quantile_precision Result>
inline constexpr detail::quantile_recipe<Result> median_as = quantile_as<Result>(0.5);
template <quantile_precision Result>
detail::quantiles_recipe<Result> quantiles_as(std::vector<double> q, interpolation method = interpolation::linear) {
  return {std::move(q), method};
}

constexpr detail::quantile_recipe<void> quantile(double q, interpolation method = interpolation::linear) {
  return {q, method};
}
inline constexpr detail::quantile_recipe<void> median = quantile(0.5);
inline detail::quantiles_recipe<void> quantiles(std::vector<double> q, interpolation method = interpolation::linear) {
  return {std::move(q), method};
}

}  // namespace op

/// The k greatest elements, best first, in the order of `argmax`: NaN comes first, and a tie goes to the lowest index.
/// If fewer count, the rest have `no_index`. It does not wait.
template <real_input In, std::integral K>
picked_t<In> top_k(const In& input, K k, const options& options = {}) {
  return detail::plain_call(options, input, op::top_k(k));
}

/// An axis of k takes the place of the last reduced one. By key, indices count along axis 0.
template <real_input In, std::integral K, reduction_grouping By>
picked_t<In> top_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::top_k(k), by);
}

/// The k least, in the order of `argmin`.
template <real_input In, std::integral K>
picked_t<In> bottom_k(const In& input, K k, const options& options = {}) {
  return detail::plain_call(options, input, op::bottom_k(k));
}

template <real_input In, std::integral K, reduction_grouping By>
picked_t<In> bottom_k(const In& input, K k, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::bottom_k(k), by);
}

/// Interpolated at q (n - 1) among the n sorted elements, for q in 0..1. Any NaN, or no element, gives NaN.
template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> quantile(const In& input, double q, interpolation method, const options& options = {}) {
  detail::refuse_in_capture("a median or quantile on the host", "give it wf::axes to leave the result in a buffer");
  return detail::into_new_buffers<buffer<quantile_t<In, Result>>>(
             job_for(detail::any_job{}, input, op::quantile_as<Result>(q, method)), options)
      .read()[0];
}
template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> quantile(const In& input, double q, const options& options = {}) {
  return wavefold::quantile<Result>(input, q, interpolation::linear, options);
}

template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> quantile(const In& input, double q, const By& by, interpolation method,
                                        const options& options = {}) {
  return detail::plain_call(options, input, op::quantile_as<Result>(q, method), by);
}
template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> quantile(const In& input, double q, const By& by, const options& options = {}) {
  return wavefold::quantile<Result>(input, q, by, interpolation::linear, options);
}

template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> median(const In& input, interpolation method, const options& options = {}) {
  return wavefold::quantile<Result>(input, 0.5, method, options);
}
template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> median(const In& input, const options& options = {}) {
  return wavefold::median<Result>(input, interpolation::linear, options);
}

template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> median(const In& input, const By& by, interpolation method,
                                      const options& options = {}) {
  return wavefold::quantile<Result>(input, 0.5, by, method, options);
}
template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> median(const In& input, const By& by, const options& options = {}) {
  return wavefold::median<Result>(input, by, interpolation::linear, options);
}

/// One for each q, in their order.
template <quantile_precision Result = void, real_input In>
std::vector<quantile_t<In, Result>> quantiles(const In& input, const std::vector<double>& q, interpolation method,
                                              const options& options = {}) {
  detail::refuse_in_capture("quantiles on the host", "give it wf::axes to leave the results in a buffer");
  return detail::plain_call(options, input, op::quantiles_as<Result>(q, method)).read();
}
template <quantile_precision Result = void, real_input In>
std::vector<quantile_t<In, Result>> quantiles(const In& input, const std::vector<double>& q,
                                              const options& options = {}) {
  return wavefold::quantiles<Result>(input, q, interpolation::linear, options);
}

/// Their axis takes the place of the last reduced one, or follows that of the windows.
template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> quantiles(const In& input, const std::vector<double>& q, const By& by,
                                         interpolation method, const options& options = {}) {
  return detail::plain_call(options, input, op::quantiles_as<Result>(q, method), by);
}
template <quantile_precision Result = void, real_input In, any_grouping By>
buffer<quantile_t<In, Result>> quantiles(const In& input, const std::vector<double>& q, const By& by,
                                         const options& options = {}) {
  return wavefold::quantiles<Result>(input, q, by, interpolation::linear, options);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/select/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
