// Scans by any operator: of the whole input in row-major order, along one axis, within segments, or by key.
#pragma once

#include "wavefold/calls/common.hpp"

namespace wavefold {
namespace detail {

template <reduction_operator Op>
struct scan_recipe {
  Op op;
  yield yields;
};

template <reduction_input In, class Op, axes_or_segments... By>
job_of<buffers_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const scan_recipe<Op>& scan, const By&... by) {
  const auto& in = describe(input);
  const grouping groups = scanning(in, group(in, by...), scan.yields);
  return {{groups.offsets ? segmented_scan() : plain_scan(), bind_for_buffers<In>(scan.op), in, groups}};
}

template <reduction_input In, class Op>
job_of<buffers_t<In, Op>, In> job_for(any_job /*tag*/, const In& input, const scan_recipe<Op>& scan,
                                      const std::same_as<keys> auto& by) {
  return {scan_by_keys(describe(input), internals::of(by), bind_for_buffers<In>(scan.op), scan.yields)};
}

struct offsets_recipe {};

template <reduction_input In>
job_of<buffer<std::uint64_t>, In> job_for(any_job /*tag*/, const In& counts, offsets_recipe /*recipe*/) {
  constexpr bool are_counts = []<class... T>(type_list<T...>) {
    return sizeof...(T) == 1 && (std::integral<T> && ...);
  }(components_t<In>{});
  static_assert(are_counts, "wavefold: offsets_of takes integers, one for each segment");
  const grouping groups = into_offsets(describe(counts));
  return {{offsets_scan(), make_count_sum(scalars_of(components_t<In>{}), scalars<std::uint64_t>), describe(counts),
           groups}};
}

}  // namespace detail

/// These stand in a plan where an operator would: `wf::plan(x, wf::op::inclusive(wf::op::sum), wf::axes{1})`. The
/// output of a scan's plan may be its input.
namespace op {

template <reduction_operator Op>
constexpr detail::scan_recipe<Op> inclusive(const Op& inner) {
  return {inner, detail::yield::inclusive};
}
template <reduction_operator Op>
constexpr detail::scan_recipe<Op> exclusive(const Op& inner) {
  return {inner, detail::yield::exclusive};
}
inline constexpr detail::offsets_recipe offsets{};

}  // namespace op

/// Element i of the new buffers, which have the input's shape, is what `reduce` gives for elements 0 to i. It does not
/// wait.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> inclusive_scan(const In& input, const Op& op, const options& options = {}) {
  return detail::plain_call(options, input, op::inclusive(op));
}

/// By key, the results stay in the input's order. An element that lies in no segment, or whose key is out of range,
/// gets the result for no elements.
template <reduction_input In, reduction_operator Op, reduction_grouping By>
buffers_t<In, Op> inclusive_scan(const In& input, const Op& op, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::inclusive(op), by);
}

/// The same for elements 0 to i - 1.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> exclusive_scan(const In& input, const Op& op, const options& options = {}) {
  return detail::plain_call(options, input, op::exclusive(op));
}

template <reduction_input In, reduction_operator Op, reduction_grouping By>
buffers_t<In, Op> exclusive_scan(const In& input, const Op& op, const By& by, const options& options = {}) {
  return detail::plain_call(options, input, op::exclusive(op), by);
}

/// The k + 1 offsets, from 0, of segments with these k lengths. A negative one counts as 0. It does not wait.
template <reduction_input In>
buffer<std::uint64_t> offsets_of(const In& counts, const options& options = {}) {
  return detail::plain_call(options, counts, op::offsets);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/scan/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
