// The one entry point that every named reduction goes through.
//
// These templates only bind the operator to the input's types. The device's engine then finds or makes a plan
// (engine/device.hpp), which turns the call into launches (engine/scheduler.hpp) of generated kernels (kernels/).
#pragma once

#include "wavefold/grouping.hpp"
#include "wavefold/results.hpp"

namespace wavefold {

/// The whole input to one value on the host.
template <reduction_input In, reduction_operator Op>
result_t<In, Op> reduce(const In& input, const Op& op, const options& options = {}) {
  const detail::input& in = detail::describe(input);
  const auto planned = in.device->plan(in, detail::bind_to_input<In>(op).op, {}, options, detail::plan_use::once);
  return detail::fetch_result<result_t<In, Op>>(
      [&](std::span<detail::result_field> fields) { planned->run(in, fields); });
}

/// Along axes or over segments, to new buffers on the device. It does not wait.
template <reduction_input In, reduction_operator Op, axes_or_segments By>
buffers_t<In, Op> reduce(const In& input, const Op& op, const By& by, const options& options = {}) {
  const detail::input& in = detail::describe(input);
  const detail::grouping groups = detail::group(in, by);
  const auto planned = in.device->plan(in, detail::bind_to_input<In>(op).op, groups, options, detail::plan_use::once);
  return detail::run_into_buffers<buffers_t<In, Op>>(*planned, in, groups);
}

}  // namespace wavefold
