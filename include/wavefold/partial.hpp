// Reductions left unfinished, so that pieces from several devices or several moments can be merged before rounding.
#pragma once

#include <cstdint>

#include "wavefold/results.hpp"

namespace wavefold {
namespace detail {

struct unfinished {
  reducer_ptr op;
  partial_state state;
};

inline unfinished run_unfinished(const input& in, reducer_ptr op, const options& wishes) {
  partial_state state = in.device->plan(in, op, {}, wishes, plan_use::once)->run_partial(in);
  return {std::move(op), std::move(state)};
}

inline unfinished merged(const unfinished& earlier, const unfinished& later) {
  if (!earlier.op || !later.op) return earlier.op ? earlier : later;
  if (earlier.op->key != later.op->key) {
    fail(errc::invalid_argument,
         "these partial results come from different operators or element types, so they cannot be merged");
  }
  return {earlier.op, merge_states(*earlier.op, earlier.state, later.state)};
}

}  // namespace detail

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
partial<result_t<In, Op>> reduce_partial(const In& input, const Op& op, const options& wishes = {}) {
  return detail::internals::make<partial<result_t<In, Op>>>(
      detail::run_unfinished(detail::describe(input), detail::bind_to_input<In>(op).op, wishes));
}

/// Indices count through `earlier` and then `later`.
template <class Result>
partial<Result> merge(const partial<Result>& earlier, const partial<Result>& later) {
  return detail::internals::make<partial<Result>>(
      detail::merged(detail::internals::of(earlier), detail::internals::of(later)));
}

template <class Result>
Result finish(const partial<Result>& whole) {
  const detail::unfinished& from = detail::internals::of(whole);
  if (!from.op)
    detail::fail(errc::invalid_argument,
                 "a default partial has no operator to finish; merge at least one piece into it");
  return detail::fetch_result<Result>(
      [&](std::span<detail::result_field> fields) { finish_state(*from.op, from.state, fields); });
}

}  // namespace wavefold
