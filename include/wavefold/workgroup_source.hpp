// The tuned workgroup reduction and scan as source code for a user's own kernel: OpenCL C or GLSL, as the device takes.
#pragma once

#include "wavefold/wavefold.hpp"
// Second, so that the headers which the two share are read with min and max out of the way.
#include "wavefold/api/source.hpp"

namespace wavefold {

/// Functions that reduce elements with the components `T...` by `op`. With `name` as NAME, they are
///
///     result     NAME(x...)                  of one element from each invocation of the workgroup
///     NAME_state NAME_identity()
///     NAME_state NAME_add(state, x...)       one invocation gathers any number of elements,
///     result     NAME_total(state)           and then the workgroup reduces the states
///     result     NAME_inclusive_scan(state)  or scans them, in the order of NAME_lane
///     result     NAME_exclusive_scan(state)
///     uint       NAME_lane()                 numbers the workgroup; a subgroup is an aligned run of these
///     result     NAME_subgroup(x...)
///     T          NAME_shuffle_xor(x, mask)
///
/// Every invocation must make the calls that exchange data, and every one gets a result. Such calls may follow one
/// another; in OpenCL C they end with the parameter `local uint* scratch`. An operator that gives an index takes each
/// element's after the element. It tunes and checks as a plan does.
template <element... T, reduction_operator Op>
requires(sizeof...(T) > 0) kernel_source
    workgroup_source(const device& on, const Op& op, std::string_view name, const source_options& options = {}) {
  return detail::write_source(detail::internals::of(on),
                              detail::with_stored_fields(detail::bind_to(op, detail::type_list<T...>{})),
                              detail::scalars<T...>, name, options);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/source/shape.hpp"
#include "wavefold/engine/include_part.hpp"
