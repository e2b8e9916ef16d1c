// The one entry point that every named reduction goes through.
//
// These templates only bind the operator to the input's types and name the algorithm. The device's engine then finds
// or makes a plan (engine/device.hpp), whose family (algorithms/) turns the call into launches of its kernels.
#pragma once

#include "wavefold/calls/grouping.hpp"
#include "wavefold/calls/jobs.hpp"

namespace wavefold {
namespace detail {

inline const algorithm& reduction_by(const axes& /*by*/) { return axis_reduction(); }
inline const algorithm& reduction_by(const segments& /*by*/) { return segmented_reduction(); }

/// A plain sum of a view is neither exact nor ordered and reads no image, so it need not compile those families.
template <output_views View, class Accumulator>
const algorithm& whole_reduction_of(const View& /*input*/, const sum_operator<Accumulator>& /*op*/) {
  return flat_reduction();
}
const algorithm& whole_reduction_of(const auto& /*input*/, const auto& /*op*/) { return whole_reduction(); }

template <reduction_input In, reduction_operator Op>
job_of<result_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const Op& op) {
  return {{whole_reduction(), bind_to_input<In>(op).op, describe(input), {}}};
}

template <reduction_input In, reduction_operator Op, axes_or_segments By>
job_of<buffers_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const Op& op, const By& by) {
  decltype(auto) in = describe(input);
  const grouping groups = group(in, by);
  return {{reduction_by(by), bind_for_buffers<In>(op), std::forward<decltype(in)>(in), groups}};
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

/// Along axes, over segments or windows, or by key, to new buffers on the device. It does not wait.
template <reduction_input In, reduction_operator Op, any_grouping By>
buffers_t<In, Op> reduce(const In& input, const Op& op, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op, by);
}

}  // namespace wavefold
