// The named reductions. Each is `reduce` with the operator of its name, and takes what `reduce` takes.
#pragma once

#include "wavefold/calls/stream.hpp"

namespace wavefold {

// These are overloads, not function objects, so that they can share a scope with std::min and std::max. The arguments
// after the operator are any leading template parameter, with its comma.
#define WAVEFOLD_WITH_OPERATOR(name, operation, ...)                                 \
  template <__VA_ARGS__ reduction_input In>                                          \
  auto name(const In& input, const options& options = {}) {                          \
    return wavefold::reduce(input, operation, options);                              \
  }                                                                                  \
  template <__VA_ARGS__ reduction_input In, any_grouping By>                         \
  auto name(const In& input, const By& by, const options& options = {}) {            \
    return wavefold::reduce(input, operation, by, options);                          \
  }                                                                                  \
  template <__VA_ARGS__ host_range Range>                                            \
  auto name(const device& through, const Range& data, const options& options = {}) { \
    return wavefold::reduce(through, data, operation, options);                      \
  }
#define WAVEFOLD_OF_ONE_INPUT(name) WAVEFOLD_WITH_OPERATOR(name, op::name, )

#define WAVEFOLD_OF_TWO_INPUTS(name)                                                      \
  template <reduction_input A, reduction_input B>                                         \
  auto name(const A& a, const B& b, const options& options = {}) {                        \
    return wavefold::reduce(wavefold::zip(a, b), op::name, options);                      \
  }                                                                                       \
  template <reduction_input A, reduction_input B, any_grouping By>                        \
  auto name(const A& a, const B& b, const By& by, const options& options = {}) {          \
    return wavefold::reduce(wavefold::zip(a, b), op::name, by, options);                  \
  }                                                                                       \
  template <host_range A, host_range B>                                                   \
  auto name(const device& through, const A& a, const B& b, const options& options = {}) { \
    return wavefold::reduce(through, a, b, op::name, options);                            \
  }

/// `sum<T>(...)` names the accumulator.
WAVEFOLD_WITH_OPERATOR(sum, detail::sum_operator<Accumulator>{}, class Accumulator = void, )
WAVEFOLD_WITH_OPERATOR(mean, op::mean_as<T>, detail::mean_precision T, )
WAVEFOLD_WITH_OPERATOR(moments, op::moments_as<T>, detail::real_precision T, )
WAVEFOLD_OF_ONE_INPUT(product)
WAVEFOLD_OF_ONE_INPUT(min)
WAVEFOLD_OF_ONE_INPUT(max)
WAVEFOLD_OF_ONE_INPUT(minmax)
WAVEFOLD_OF_ONE_INPUT(argmin)
WAVEFOLD_OF_ONE_INPUT(argmax)
WAVEFOLD_OF_ONE_INPUT(any)
WAVEFOLD_OF_ONE_INPUT(all)
WAVEFOLD_OF_ONE_INPUT(count)
WAVEFOLD_OF_ONE_INPUT(count_nonzero)
WAVEFOLD_OF_ONE_INPUT(norm1)
WAVEFOLD_OF_ONE_INPUT(norm2)
WAVEFOLD_OF_ONE_INPUT(norm_inf)
WAVEFOLD_OF_ONE_INPUT(mean)
WAVEFOLD_OF_ONE_INPUT(moments)
WAVEFOLD_OF_ONE_INPUT(variance)
WAVEFOLD_OF_ONE_INPUT(stddev)
WAVEFOLD_OF_ONE_INPUT(sample_variance)
WAVEFOLD_OF_ONE_INPUT(sample_stddev)
WAVEFOLD_OF_ONE_INPUT(logsumexp)
WAVEFOLD_OF_ONE_INPUT(exact_sum)
WAVEFOLD_OF_TWO_INPUTS(dot)
WAVEFOLD_OF_TWO_INPUTS(dotc)
WAVEFOLD_OF_TWO_INPUTS(exact_dot)
WAVEFOLD_OF_TWO_INPUTS(covariance)

#undef WAVEFOLD_OF_ONE_INPUT
#undef WAVEFOLD_OF_TWO_INPUTS
#undef WAVEFOLD_WITH_OPERATOR

namespace detail {

/// Reaching it takes a conversion, so a program's own `min` or `max` is preferred to the two below.
struct any_number {
  template <term A>
  any_number(const A& /*number*/) {}
};

template <class T>
traced<int> refuse_two_numbers() {
  static_assert(never<T>,
                "wavefold: wf::min and wf::max reduce an input; for two numbers write wf::minimum(a, b) or "
                "wf::maximum(a, b)");
  return {};
}

}  // namespace detail

// These only explain a mistake. Their result mixes with any number, so that no other error follows.
template <class T = void>
traced<int> min(detail::any_number /*a*/, detail::any_number /*b*/) {
  return detail::refuse_two_numbers<T>();
}
template <class T = void>
traced<int> max(detail::any_number /*a*/, detail::any_number /*b*/) {
  return detail::refuse_two_numbers<T>();
}

namespace detail {

template <class... Arguments>
inline constexpr std::size_t input_count = (std::size_t{0} + ... + (reduction_input<Arguments> ? 1 : 0));

template <class Argument>
concept gram_argument = reduction_input<Argument> || any_grouping<Argument> || std::same_as<Argument, options>;

template <class Arguments, std::size_t... In, std::size_t... Other>
auto gram_of(const Arguments& all, std::index_sequence<In...> /*inputs*/, std::index_sequence<Other...> /*others*/) {
  return wavefold::reduce(wavefold::zip(std::get<In>(all)...), op::gram, std::get<sizeof...(In) + Other>(all)...);
}

}  // namespace detail

/// The dot of every pair of inputs in one pass: result[i][j]. A grouping, and then a `wf::options`, may follow the
/// inputs. With a grouping it gives a flat tuple of buffers, row by row.
template <reduction_input First, detail::gram_argument... Rest>
auto gram(const First& first, const Rest&... rest) {
  constexpr std::size_t inputs = detail::input_count<First, Rest...>;
  return detail::gram_of(std::tie(first, rest...), std::make_index_sequence<inputs>{},
                         std::make_index_sequence<1 + sizeof...(Rest) - inputs>{});
}

}  // namespace wavefold
