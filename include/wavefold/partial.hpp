// Reductions left unfinished, so that pieces from several devices or several moments can be merged before rounding.
#pragma once

#include <cstdint>

#include "wavefold/results.hpp"

namespace wavefold {

/// An operator's state on the host, tied to no device. A default one leaves whatever it is merged with unchanged.
template <class Result>
class partial {
 public:
  partial() = default;

  /// The elements that it covers.
  std::uint64_t count() const { return inside_.state.count; }

 private:
  friend detail::internals;
  partial(detail::internals, detail::unfinished state) : inside_(std::move(state)) {}

  detail::unfinished inside_;
};

template <reduction_input In, reduction_operator Op>
partial<result_t<In, Op>> reduce_partial(const In& input, const Op& op, const options& options = {}) {
  return detail::internals::make<partial<result_t<In, Op>>>(
      detail::run_unfinished(detail::describe(input), detail::bind_to_input<In>(op).op, options));
}

/// Indices count through `earlier` and then `later`.
template <class Result>
partial<Result> merge(const partial<Result>& earlier, const partial<Result>& later) {
  return detail::internals::make<partial<Result>>(
      detail::merged(detail::internals::of(earlier), detail::internals::of(later)));
}

template <class Result>
Result finish(const partial<Result>& whole) {
  return detail::fetch_result<Result>(
      [&](std::span<detail::result_field> fields) { finish_fields(detail::internals::of(whole), fields); });
}

}  // namespace wavefold
