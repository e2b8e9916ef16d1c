// From the arguments of a call to its job. Each algorithm's header adds overloads of `job_for`, which its plain calls
// and `plan` share.
#pragma once

#include <utility>

#include "wavefold/calls/results.hpp"

namespace wavefold {
namespace detail {

template <number T>
T number_in(type_list<T>);
template <class In>
using real_element_t = decltype(number_in(components_t<In>{}));

template <std::integral I>
u64 count_from(I count, std::string_view what) {
  if (std::cmp_less(+count, 0)) fail(errc::invalid_argument, "the number of ", what, " is ", count, ", below 0");
  return static_cast<u64>(count);
}

}  // namespace detail

/// An input whose elements are one real number each.
template <class In>
concept real_input = reduction_input<In> && number<detail::real_element_t<In>>;

/// An input whose elements are one integer each.
template <class In>
concept integer_input = real_input<In> && std::integral<detail::real_element_t<In>>;

namespace detail {

/// The first argument of `job_for`, by which the overloads in later headers are found. Each checks its arguments before
/// it copies the input: in a file without exceptions, a refusal unwinds past the copy and would never free it.
struct any_job {};

/// `Result` is what the call gives. A plan's calls take an input of these `Components`.
template <class Result, class Components>
struct typed_job : job {
  using result = Result;
  using components = Components;
};

template <class Result, class In>
using job_of = typed_job<Result, components_t<In>>;

template <class... Arguments>
using job_result_t = typename decltype(job_for(any_job{}, std::declval<const Arguments&>()...))::result;

/// Runs a job into new buffers, without waiting.
template <output_views Buffers>
Buffers into_new_buffers(const job& work, const options& options) {
  auto out = allocate_buffers<Buffers>(work.in, work.groups);
  enqueue_once({work.algorithm, work.op, options}, {work.in, work.groups, arrays_of(out)});
  return out;
}

/// The plain call with these arguments.
template <class... Arguments>
job_result_t<Arguments...> plain_call(const options& options, const Arguments&... arguments) {
  return into_new_buffers<job_result_t<Arguments...>>(job_for(any_job{}, arguments...), options);
}

}  // namespace detail
}  // namespace wavefold
