// Reduces ordinary host memory by streaming it through a device in bounded pieces, so it may be larger than the device.
#pragma once

#include <span>

#include "wavefold/calls/partial.hpp"

namespace wavefold {
namespace detail {

template <class Op, class... Range>
auto reduce_host(const device& through, const Op& op, const options& options, const Range&... ranges) {
  const auto with = bind_to(op, type_list<host_element_t<Range>...>{});
  return finish(internals::make<partial<typename decltype(with)::result>>(
      stream(internals::of(through), {{std::as_bytes(std::span(ranges)), scalar_of<host_element_t<Range>>}...}, with.op,
             options)));
}

}  // namespace detail

template <host_range Range, reduction_operator Op>
auto reduce(const device& through, const Range& data, const Op& op, const options& options = {}) {
  return detail::reduce_host(through, op, options, data);
}

/// Two ranges of one length, as `zip` would join them.
template <host_range First, host_range Second, reduction_operator Op>
auto reduce(const device& through, const First& first, const Second& second, const Op& op,
            const options& options = {}) {
  return detail::reduce_host(through, op, options, first, second);
}

}  // namespace wavefold
