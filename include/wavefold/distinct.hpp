// Turns keys of any values into dense labels, which `wf::keys` takes.
#pragma once

#include "wavefold/api/distinct.hpp"
#include "wavefold/calls/common.hpp"

namespace wavefold {
namespace detail {

struct distinct_recipe {};

template <class In, class... More>
using labelled_t = decltype(buffers_for(components_t<In>{} + type_list<std::uint32_t, More...>{}));

template <class... T>
scalar_list key_types(type_list<T...> components) {
  constexpr bool are_real = (number<T> && ...);
  static_assert(are_real,
                "wavefold: complex numbers have no order; give distinct a wf::map to their real() and imag()");
  return scalars_of(components);
}

template <reduction_input In>
job_of<labelled_t<In, std::uint64_t>, In> job_for(any_job /*tag*/, const In& input, distinct_recipe /*recipe*/) {
  return {finding_distinct(describe(input), key_types(components_t<In>{}))};
}

}  // namespace detail

namespace op {

/// It stands in a plan where an operator would. Its outputs are those of the plain call, and then one `std::uint64_t`,
/// the number of keys. The keys' outputs have any length, and take what fits.
inline constexpr detail::distinct_recipe distinct{};

}  // namespace op

/// A buffer for each component of the distinct keys, in ascending order, and then each entry's label: the place of its
/// key among those. An entry that does not count has the label 2^32 - 1. It waits for the number of keys.
template <reduction_input In>
detail::labelled_t<In> distinct(const In& input, const options& options = {}) {
  using result = detail::labelled_t<In>;
  const std::vector<detail::array> found =
      detail::find_distinct(detail::describe(input), detail::key_types(detail::components_t<In>{}), options);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return result{detail::internals::make<std::tuple_element_t<I, result>>(found[I])...};
  }
  (std::make_index_sequence<std::tuple_size_v<result>>{});
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/distinct/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
