// Functions of whole rows, segments or keys: `map_along`, `across`, and the softmax that is made of them.
#pragma once

#include "wavefold/api/along.hpp"
#include "wavefold/assign.hpp"
#include "wavefold/reduce.hpp"

namespace wavefold {
namespace detail {

inline input mapped_by(input_list members, const any_lambda& lambda, const axes& by) {
  return mapped_along(members, lambda, internals::of(by).which);
}
inline input mapped_by(input_list members, const any_lambda& lambda, const segments& by) {
  return mapped_along(members, lambda, internals::of(by));
}
input mapped_by(input_list members, const any_lambda& lambda, const std::same_as<keys> auto& by) {
  return mapped_along(members, lambda, internals::of(by), job_by_keys);
}

template <class Lambda, class By, class... T>
auto map_rows(const Lambda& lambda, const By& by, type_list<T...>, input_list members) {
  if constexpr (traceable<Lambda, T...>) {
    return make_lazy(fields_t<traced_result_t<Lambda, T...>>{}, mapped_by(members, without_types<T...>(lambda), by));
  } else {
    static_assert(never<Lambda>, "wavefold: the lambda must take one `auto` parameter for each input of wf::map_along");
    return make_lazy(type_list<float>{}, {});
  }
}

template <class... T>
std::array<any_term, part_count<T...>> terms_for(type_list<T...>) {
  return {};
}

/// The greatest element, and the sum of each one's exponential relative to that.
template <number... T>
using exp_sum_result = std::array<real_type<T...>, 2>;
inline constexpr built_in<make_exp_sum, exp_sum_result> exp_sum{};

}  // namespace detail

/// Inside the lambda of `map_along`: a number, or a tuple of them, reduced over the element's row, segment or key. It
/// gives what the lambda of `op::then` would receive.
template <class Value, reduction_operator Op>
auto across(const Value& value, const Op& op) {
  const auto bound = detail::bind_to(op, detail::fields_t<Value>{});
  using result = typename decltype(bound)::result;
  auto given = detail::terms_for(detail::fields_t<Value>{});
  auto found = detail::terms_for(detail::fields_t<result>{});
  detail::put_terms(value, given.data());
  detail::trace_across(given, bound.op, found.data());
  const detail::any_term* next = found.data();
  return detail::take_terms<result>(next);
}

/// As `map`, with a lambda that may call `across`. The rows lie along axes of the shape that the inputs broadcast to,
/// or are the segments or keys of its axis 0.
template <class Lambda, reduction_grouping By, map_argument... Arguments>
requires(reduction_input<Arguments> || ...) auto map_along(const Lambda& lambda, const By& by,
                                                           const Arguments&... arguments) {
  detail::require_no_capture<Lambda>();
  return detail::map_rows(lambda, by, detail::parameters_t<Lambda, Arguments...>{}, {detail::describe(arguments)...});
}

/// A lazy input of `float`, or of `double` for `double`. A row with a NaN or +inf, or of only -inf, gives NaN.
template <real_input In, reduction_grouping By>
auto softmax(const In& logits, const By& by) {
  const auto of_row = [](auto v) {
    const auto [greatest, sum] = across(v, detail::exp_sum);
    return exp(decltype(sum)(v) - greatest) * (1 / sum);
  };
  return wavefold::map_along(of_row, by, logits);
}

template <real_input In, reduction_grouping By>
auto log_softmax(const In& logits, const By& by) {
  const auto of_row = [](auto v) {
    const auto [greatest, sum] = across(v, detail::exp_sum);
    return decltype(sum)(v) - greatest - log(sum);
  };
  return wavefold::map_along(of_row, by, logits);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/map_along/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
