// Element-wise results: a lazy input written into views, or into new buffers.
#pragma once

#include "wavefold/calls/common.hpp"

namespace wavefold {
namespace detail {

template <class... From, class... To>
constexpr bool converts(type_list<From...>, type_list<To...>) {
  static_assert(sizeof...(From) == sizeof...(To),
                "wavefold: give one output for each component of the input, as a std::tuple of views");
  if constexpr (sizeof...(From) == sizeof...(To)) {
    static_assert(((complex_float<To> || !complex_float<From>)&&...),
                  "wavefold: a complex input needs a complex output; or map it to its real() or imag() first");
  }
  return true;
}

/// A plan of `assign` is fastest into outputs that are laid out as these are.
template <reduction_input In, output_views Outputs>
job_of<decltype(buffers_for(elements_t<Outputs>{})), In> job_for(any_job /*tag*/, const In& input,
                                                                 const Outputs& outputs) {
  static_assert(converts(components_t<In>{}, elements_t<Outputs>{}));
  const auto arrays = arrays_of(outputs);
  return {{assignment(), nullptr, describe(input), grouping::elementwise(), {arrays.begin(), arrays.end()}}};
}

/// A plan of `evaluate` is fastest into dense outputs.
template <reduction_input In>
auto job_for(any_job tag, const In& input) -> job_of<decltype(buffers_for(components_t<In>{})), In> {
  return job_for(tag, input, decltype(buffers_for(components_t<In>{})){});
}

}  // namespace detail

/// What evaluating an input gives: a buffer, or a tuple with one for each component.
template <reduction_input In>
using evaluated_t = decltype(detail::buffers_for(detail::components_t<In>{}));

/// Writes each element into a view of any layout, or each component into one of a tuple of views. The input, which may
/// be a plain number, broadcasts to their shape and is converted as by `cast`. Where an element does not
/// count, the output stays as it was. It does not wait.
template <detail::output_views Outputs, class In>
requires reduction_input<In> || number<In>
void assign(const Outputs& outputs, const In& input, const options& options = {}) {
  static_assert(detail::converts(detail::components_t<In>{}, detail::elements_t<Outputs>{}));
  auto arrays = detail::arrays_of(outputs);
  const detail::input in =
      detail::fit_assignment(detail::describe(input), detail::scalars_of(detail::components_t<In>{}), arrays);
  detail::enqueue_once({detail::assignment(), nullptr, options}, {in, detail::grouping::elementwise(), arrays});
}

/// The elements in new, dense buffers of the input's shape, with 0 for those that do not count. It does not wait.
template <reduction_input In>
evaluated_t<In> evaluate(const In& input, const options& options = {}) {
  auto out = detail::allocate_buffers<evaluated_t<In>>(detail::describe(input), detail::grouping::elementwise());
  wavefold::assign(out, detail::make_lazy(detail::components_t<In>{}, detail::zero_filled(detail::describe(input))),
                   options);
  return out;
}

}  // namespace wavefold
