// Reductions left unfinished, so that pieces from several devices or several moments can be merged before rounding.
#pragma once

#include <cstdint>

#include "wavefold/keys.hpp"

namespace wavefold {

/// An operator's state on the host, or one for each of many results, that pieces from any devices merge into. A default
/// one leaves whatever it is merged with unchanged.
template <class Result>
class partial {
 public:
  partial() = default;

  /// The elements that it covers: along axes, for each result; by key, the entries of all keys.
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

/// Along axes. Pieces must agree in the other axes, and for indices to be right be cut along the first that is reduced.
template <reduction_input In, reduction_operator Op>
partial<buffers_t<In, Op>> reduce_partial(const In& input, const Op& op, const axes& by, const options& options = {}) {
  const detail::input& in = detail::describe(input);
  return detail::internals::make<partial<buffers_t<In, Op>>>(detail::run_unfinished(
      {detail::reduction_by(by), detail::bind_for_buffers<In>(op), options}, in, detail::group(in, by)));
}

namespace detail {

template <class Buffers>
partial<Buffers> partial_of(const keyed_call& c, const options& options, const bins* by = nullptr) {
  unfinished piece = run_unfinished({keyed_reduction(), c.op, options}, c.in, c.groups);
  if (by != nullptr) piece.edges = edges_as_key(internals::of(*by));
  return internals::make<partial<Buffers>>(std::move(piece));
}

template <output_views Buffers>
Buffers finish_buffers(const unfinished& whole, std::shared_ptr<device_engine> device) {
  const std::vector<array> fields = finish_arrays(whole, std::move(device));
  auto next = [at = fields.data()]() mutable { return *at++; };
  return [&]<class... T>(type_list<T...>) {
    return Buffers{internals::make<buffer<T>>(next())...};
  }(elements_t<Buffers>{});
}

}  // namespace detail

template <reduction_input In, reduction_operator Op>
partial<buffers_t<In, Op>> reduce_partial(const In& input, const Op& op, const keys& by, const options& options = {}) {
  return detail::partial_of<buffers_t<In, Op>>(detail::keyed(input, op, by), options);
}

/// A piece of a `histogram`.
template <real_input In>
partial<buffer<std::uint64_t>> reduce_partial(const In& input, const bins& by, const options& options = {}) {
  return detail::partial_of<buffer<std::uint64_t>>(detail::checked(detail::binned(input, by), by), options, &by);
}

template <real_input In, reduction_input Weights>
partial<weighted_t<Weights>> reduce_partial(const In& input, const bins& by, const Weights& weights,
                                            const options& options = {}) {
  return detail::partial_of<weighted_t<Weights>>(detail::checked(detail::binned(input, by, weights), by), options, &by);
}

/// Indices count through `earlier` and then `later`.
template <class Result>
partial<Result> merge(const partial<Result>& earlier, const partial<Result>& later) {
  return detail::internals::make<partial<Result>>(
      detail::merged(detail::internals::of(earlier), detail::internals::of(later)));
}

/// Many results go to new buffers on the device of the earliest piece.
template <class Result>
Result finish(const partial<Result>& whole) {
  if constexpr (detail::output_views<Result>) {
    return detail::finish_buffers<Result>(detail::internals::of(whole), nullptr);
  } else {
    return detail::fetch_result<Result>(
        [&](std::span<detail::result_field> fields) { finish_fields(detail::internals::of(whole), fields); });
  }
}

template <detail::output_views Buffers>
Buffers finish(const partial<Buffers>& whole, const device& on) {
  return detail::finish_buffers<Buffers>(detail::internals::of(whole), detail::internals::of(on));
}

}  // namespace wavefold
