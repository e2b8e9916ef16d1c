// Scans by any operator: of the whole input in row-major order, along one axis, or within segments.
#pragma once

#include "wavefold/api/scans.hpp"
#include "wavefold/plan.hpp"

namespace wavefold {
namespace detail {

inline const algorithm& scan_by(const axes& /*by*/) { return plain_scan(); }
inline const algorithm& scan_by(const segments& /*by*/) { return segmented_scan(); }

/// A scan by `Op`, as a plain call and as a plan.
template <reduction_operator Op>
struct scan_recipe : recipe {
  Op op;
  yield yields;

  template <class In>
  using result = buffers_t<In, Op>;

  template <class In>
  job job_for(const In& input) const {
    return {plain_scan(), bind_for_buffers<In>(op), scanning(describe(input), {}, yields)};
  }
  template <class In, axes_or_segments By>
  job job_for(const In& input, const By& by) const {
    const auto& in = describe(input);
    return {scan_by(by), bind_for_buffers<In>(op), scanning(in, group(in, by), yields)};
  }
};

struct offsets_recipe : recipe {
  template <class In>
  using result = buffer<std::uint64_t>;

  template <class In>
  job job_for(const In& counts) const {
    constexpr bool are_counts = []<class... T>(type_list<T...>) {
      return sizeof...(T) == 1 && (std::integral<T> && ...);
    }(components_t<In>{});
    static_assert(are_counts, "wavefold: offsets_of takes integers, one for each segment");
    return {plain_scan(), make_count_sum(scalars_of(components_t<In>{}), scalars<std::uint64_t>),
            into_offsets(describe(counts))};
  }
};

}  // namespace detail

/// These stand in a plan where an operator would: `wf::plan(x, wf::op::inclusive(wf::op::sum), wf::axes{1})`. The
/// output of a scan's plan may be its input.
namespace op {

template <reduction_operator Op>
constexpr detail::scan_recipe<Op> inclusive(const Op& inner) {
  return {{}, inner, detail::yield::inclusive};
}
template <reduction_operator Op>
constexpr detail::scan_recipe<Op> exclusive(const Op& inner) {
  return {{}, inner, detail::yield::exclusive};
}
inline constexpr detail::offsets_recipe offsets{};

}  // namespace op

/// Element i of the new buffers, which have the input's shape, is what `reduce` gives for elements 0 to i. It does not
/// wait.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> inclusive_scan(const In& input, const Op& op, const options& options = {}) {
  return detail::into_new_buffers(op::inclusive(op), options, input);
}

/// An element that lies in no segment gets the result for no elements.
template <reduction_input In, reduction_operator Op, axes_or_segments By>
buffers_t<In, Op> inclusive_scan(const In& input, const Op& op, const By& by, const options& options = {}) {
  return detail::into_new_buffers(op::inclusive(op), options, input, by);
}

/// The same for elements 0 to i - 1.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> exclusive_scan(const In& input, const Op& op, const options& options = {}) {
  return detail::into_new_buffers(op::exclusive(op), options, input);
}

template <reduction_input In, reduction_operator Op, axes_or_segments By>
buffers_t<In, Op> exclusive_scan(const In& input, const Op& op, const By& by, const options& options = {}) {
  return detail::into_new_buffers(op::exclusive(op), options, input, by);
}

/// The k + 1 offsets, from 0, of segments with these k lengths. A negative one counts as 0. It does not wait.
template <reduction_input In>
buffer<std::uint64_t> offsets_of(const In& counts, const options& options = {}) {
  return detail::into_new_buffers(op::offsets, options, counts);
}

}  // namespace wavefold
