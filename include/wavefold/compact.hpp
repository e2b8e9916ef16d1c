// Keeps some elements, in row-major order: those that count, or the first of each run of equal ones.
#pragma once

#include "wavefold/assign.hpp"

namespace wavefold {
namespace detail {

/// The outputs are the components, then the `Bounds`, then the count.
template <class... Bounds>
struct packing_recipe {};

template <class In, class... More>
using packed_t = decltype(buffers_for(components_t<In>{} + type_list<More...>{}));

template <reduction_input In, class... Bounds>
job_of<packed_t<In, Bounds..., std::uint64_t>, In> job_for(any_job /*tag*/, const In& input,
                                                           packing_recipe<Bounds...> /*recipe*/) {
  const scalar_list components = scalars_of(components_t<In>{});
  if constexpr (sizeof...(Bounds) == 0) {
    return {{compaction(), make_kept_counter(components), describe(input), {.yields = yield::packed}}};
  } else {
    return {{compaction(), make_run_counter(components), describe(input), {.yields = yield::runs}}};
  }
}

template <class In, class... Bounds>
packed_t<In, Bounds...> pack(const In& input, packing_recipe<Bounds...> recipe, const options& options) {
  refuse_in_capture(sizeof...(Bounds) == 0 ? "compact" : "runs",
                    "use a plan of op::compact or op::runs, which leaves the count on the device");
  using kept = packed_t<In, Bounds...>;
  std::vector<array> found = packed_exactly(job_for(any_job{}, input, recipe), scalars_of(elements_t<kept>{}), options);
  return [&]<class... T>(type_list<T...>) {
    auto next = found.begin();
    return kept{internals::make<buffer<T>>(std::move(*next++))...};
  }(elements_t<kept>{});
}

}  // namespace detail

/// These stand in a plan where an operator would. Its outputs are those of the plain call, of one axis and any length,
/// and then one `std::uint64_t`. Each takes what fits, and the last says how many elements or runs there were.
namespace op {

inline constexpr detail::packing_recipe<> compact{};
inline constexpr detail::packing_recipe<std::uint64_t> runs{};

}  // namespace op

/// The elements that count, in new buffers of one axis. It waits for their number.
template <reduction_input In>
evaluated_t<In> compact(const In& input, const options& options = {}) {
  return detail::pack(input, op::compact, options);
}

/// The first element of each of the r runs of equal neighbours, and then their r + 1 offsets. It waits for r.
template <reduction_input In>
detail::packed_t<In, std::uint64_t> runs(const In& input, const options& options = {}) {
  return detail::pack(input, op::runs, options);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/compact/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
