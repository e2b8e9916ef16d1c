// The operators that users name: the types that each takes and gives, and the entry that makes its reducer. The
// reducers are in ops/.
#pragma once

#include <concepts>
#include <memory>
#include <span>

#include "wavefold/api/records.hpp"
#include "wavefold/api/result_types.hpp"

namespace wavefold {
namespace detail {

class reducer;
using reducer_ptr = std::shared_ptr<const reducer>;

/// What binding an operator to its input's types gives: the reducer, tagged with the C++ type of its result.
template <class Result>
struct bound {
  using result = Result;
  reducer_ptr op;
};

/// Each operator has a `bind<T...>()` that gives a `bound`. One that takes a single component is applied to each
/// component of a wider input.
template <std::size_t Components>
struct operator_of {
  static constexpr std::size_t components = Components;
};
inline constexpr std::size_t any_components = 0;

/// From the types of an element's components and of the result's fields.
using reducer_maker = reducer_ptr(scalar_list from, scalar_list to);

WAVEFOLD_ENGINE_ENTRY reducer_maker make_sum, make_product, make_count, make_mean, make_moments, make_logsumexp;
WAVEFOLD_ENGINE_ENTRY reducer_maker make_min, make_max, make_minmax, make_argmin, make_argmax, make_any, make_all;
WAVEFOLD_ENGINE_ENTRY reducer_maker make_norm1, make_norm2, make_norm_inf, make_dot, make_dotc, make_gram, make_exact;
WAVEFOLD_ENGINE_ENTRY reducer_maker make_variance, make_stddev, make_sample_variance, make_sample_stddev;
WAVEFOLD_ENGINE_ENTRY reducer_maker make_covariance, make_element_count;

template <class Result, class... T>
bound<Result> bind_with(reducer_maker* make) {
  return {make(scalars<T...>, scalars_of(fields_t<Result>{}))};
}

/// `Result<T...>` is its result. It does not exist for the types that the operator does not take.
template <reducer_maker* Make, template <class...> class Result, std::size_t Components = 1>
struct built_in : operator_of<Components> {
  template <class... T>
  bound<Result<T...>> bind() const {
    return bind_with<Result<T...>, T...>(Make);
  }
};

/// `Accumulator` is void for the usual one.
template <class Accumulator>
struct sum_operator : operator_of<1> {
  template <class T>
  auto bind() const {
    using result = std::conditional_t<std::is_void_v<Accumulator>, sum_type<T>, Accumulator>;
    static_assert(complex_float<result> || !complex_float<T>, "wavefold: a complex sum needs a complex accumulator");
    return bind_with<result, T>(make_sum);
  }
};

template <mean_precision Result>
struct mean_as_operator : operator_of<1> {
  template <class T>
  bound<Result> bind() const {
    static_assert(complex_float<Result> == complex_float<T>,
                  "wavefold: the type of a mean must be complex if the input is, and real if not");
    return bind_with<Result, T>(make_mean);
  }
};

template <real_precision Real>
struct moments_as_operator : operator_of<1> {
  template <number T>
  bound<moments_result<Real>> bind() const {
    return bind_with<moments_result<Real>, T>(make_moments);
  }
};

template <std::size_t Factors>
struct exact_operator : operator_of<Factors> {
  template <class... T>
  bound<real_type<T...>> bind() const {
    static_assert(
        (real_float<T> && ...),
        "wavefold: exact sums take half, bfloat16, float or double; a plain sum of integers is exact already");
    return bind_with<real_type<T...>, T...>(make_exact);
  }
};

namespace gives {
template <number... T>
using same = std::common_type_t<T...>;
template <number... T>
using real = real_type<T...>;
template <number... T>
using truth = bool;
template <class... T>
using count = std::uint64_t;
template <number... T>
using position = arg_result<same<T...>>;
template <number... T>
using bounds = minmax_result<same<T...>>;
template <number... T>
using moments = moments_result<real_type<T...>>;
template <number... T>
using covariance = covariance_result<real_type<T...>>;
template <number... T>
using matrix = std::array<std::array<sum_type<T...>, sizeof...(T)>, sizeof...(T)>;
}  // namespace gives

}  // namespace detail

template <class Op>
concept reduction_operator = std::derived_from<Op, detail::operator_of<Op::components>>;

namespace op {

inline constexpr detail::sum_operator<void> sum{};
template <element Accumulator>
inline constexpr detail::sum_operator<Accumulator> sum_as{};
inline constexpr detail::built_in<detail::make_product, detail::sum_type> product{};
/// How many elements count, whatever their components.
inline constexpr detail::built_in<detail::make_element_count, detail::gives::count, detail::any_components> count{};
inline constexpr detail::built_in<detail::make_count, detail::gives::count> count_nonzero{};
inline constexpr detail::built_in<detail::make_logsumexp, detail::gives::real> logsumexp{};

inline constexpr detail::built_in<detail::make_mean, detail::mean_type> mean{};
template <detail::mean_precision Result>
inline constexpr detail::mean_as_operator<Result> mean_as{};
inline constexpr detail::built_in<detail::make_moments, detail::gives::moments> moments{};
template <detail::real_precision Real>
inline constexpr detail::moments_as_operator<Real> moments_as{};
inline constexpr detail::built_in<detail::make_variance, detail::gives::real> variance{};
inline constexpr detail::built_in<detail::make_stddev, detail::gives::real> stddev{};
/// These two divide by one less than the count.
inline constexpr detail::built_in<detail::make_sample_variance, detail::gives::real> sample_variance{};
inline constexpr detail::built_in<detail::make_sample_stddev, detail::gives::real> sample_stddev{};
inline constexpr detail::built_in<detail::make_covariance, detail::gives::covariance, 2> covariance{};

inline constexpr detail::built_in<detail::make_min, detail::gives::same> min{};
inline constexpr detail::built_in<detail::make_max, detail::gives::same> max{};
inline constexpr detail::built_in<detail::make_minmax, detail::gives::bounds> minmax{};
inline constexpr detail::built_in<detail::make_argmin, detail::gives::position> argmin{};
inline constexpr detail::built_in<detail::make_argmax, detail::gives::position> argmax{};
inline constexpr detail::built_in<detail::make_any, detail::gives::truth> any{};
inline constexpr detail::built_in<detail::make_all, detail::gives::truth> all{};

inline constexpr detail::built_in<detail::make_norm1, detail::real_type> norm1{};
inline constexpr detail::built_in<detail::make_norm2, detail::real_type> norm2{};
inline constexpr detail::built_in<detail::make_norm_inf, detail::real_type> norm_inf{};

inline constexpr detail::built_in<detail::make_dot, detail::sum_type, 2> dot{};
/// Conjugates the first input.
inline constexpr detail::built_in<detail::make_dotc, detail::sum_type, 2> dotc{};
/// The dot of every pair of components, as a symmetric matrix.
inline constexpr detail::built_in<detail::make_gram, detail::gives::matrix, detail::any_components> gram{};

inline constexpr detail::exact_operator<1> exact_sum{};
inline constexpr detail::exact_operator<2> exact_dot{};

}  // namespace op
}  // namespace wavefold
