// The one entry point that every named reduction goes through.
//
// These templates only bind the operator to the input's types and name the algorithm. The device's engine then finds
// or makes a plan (engine/device.hpp), whose family (algorithms/) turns the call into launches of its kernels.
#pragma once

#include "wavefold/grouping.hpp"
#include "wavefold/results.hpp"

namespace wavefold {
namespace detail {

/// A plain sum of a view is neither exact nor ordered and reads no image, so it need not compile those families.
template <class T, class Accumulator>
const algorithm& whole_reduction_of(const view<T>& /*input*/, const sum_operator<Accumulator>& /*op*/) {
  return flat_reduction();
}
template <class T, reduction_operator Op>
const algorithm& whole_reduction_of(const view<T>& /*input*/, const Op& /*op*/) {
  return whole_reduction();
}
template <class... T, reduction_operator Op>
const algorithm& whole_reduction_of(const lazy<T...>& /*input*/, const Op& /*op*/) {
  return whole_reduction();
}

}  // namespace detail

/// The whole input to one value on the host.
template <reduction_input In, reduction_operator Op>
result_t<In, Op> reduce(const In& input, const Op& op, const options& options = {}) {
  const detail::input& in = detail::describe(input);
  return detail::fetch_result<result_t<In, Op>>([&](std::span<detail::result_field> fields) {
    detail::fetch_once({detail::whole_reduction_of(input, op), detail::bind_to_input<In>(op).op, options}, in, false,
                       std::as_writable_bytes(fields));
  });
}

/// Along axes or over segments, to new buffers on the device. It does not wait.
template <reduction_input In, reduction_operator Op, axes_or_segments By>
buffers_t<In, Op> reduce(const In& input, const Op& op, const By& by, const options& options = {}) {
  const detail::input& in = detail::describe(input);
  const detail::grouping groups = detail::group(in, by);
  const detail::task what{detail::reduction_by(by), detail::bind_for_buffers<In>(op), options};
  auto out = detail::allocate_buffers<buffers_t<In, Op>>(in, groups);
  detail::enqueue_once(what, {in, groups, detail::arrays_of(out)});
  return out;
}

}  // namespace wavefold
