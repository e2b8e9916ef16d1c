// Failures without exceptions: a handler for any, and forms of the likeliest calls that return theirs.
#pragma once

#include <optional>

#include "wavefold/api/attempts.hpp"
#include "wavefold/calls/plan.hpp"

namespace wavefold {
namespace detail {

template <class... Arguments>
using plan_of = decltype(wavefold::plan(std::declval<const Arguments&>()...));

}  // namespace detail

/// Sets what is given each `error` that nothing catches, and gives the earlier handler. Null is the default, which
/// prints the message. The program aborts if a handler returns.
inline failure_handler set_failure_handler(failure_handler handler) {
  return detail::exchange_failure_handler(handler);
}

/// As `device`'s constructors.
inline expected<device> try_open(std::string_view name = {}, const device_options& options = {}) {
  return detail::as_handle<device>(detail::try_open_engine(name, options));
}
inline expected<device> try_open(const device_options& options) { return try_open(std::string_view(), options); }

/// As `buffer`'s constructors: zeros, or a copy of the data.
template <element T>
expected<buffer<T>> try_allocate(const device& on, std::uint64_t count) {
  return detail::as_handle<buffer<T>>(
      detail::try_allocate_array(detail::internals::of(on), detail::scalar_of<T>, count, {}));
}

template <element T>
expected<buffer<T>> try_allocate(const device& on, std::span<const T> data) {
  return detail::as_handle<buffer<T>>(
      detail::try_allocate_array(detail::internals::of(on), detail::scalar_of<T>, data.size(), std::as_bytes(data)));
}

template <element T>
expected<buffer<T>> try_allocate(const device& on, std::initializer_list<T> data) {
  return try_allocate<T>(on, std::span(data.begin(), data.size()));
}

template <host_range Range>
expected<buffer<detail::host_element_t<Range>>> try_allocate(const device& on, const Range& data) {
  using T = detail::host_element_t<Range>;
  return try_allocate<T>(on, std::span<const T>(data));
}

/// As `plan`'s constructors. Options must be given as `wf::options{...}`.
template <reduction_input In, class... Rest>
expected<detail::plan_of<In, Rest...>> try_plan(const In& input, const Rest&... rest) {
  detail::plan_of<In, Rest...> made;
  // Out here, so that no frame which a refused argument unwinds holds the input's memory.
  std::optional<decltype(detail::make_lazy(detail::components_t<In>{}, {}))> described;
  const std::optional<error> failure = detail::try_planning([&] {
    described = detail::make_lazy(detail::components_t<In>{}, detail::describe(input));
    made = detail::plan_of<In, Rest...>(*described, rest...);
  });
  if (failure) return *failure;
  return made;
}

}  // namespace wavefold
