// Reductions left unfinished, so that pieces from several devices or several moments can be merged before rounding.
#pragma once

#include <cstdint>

#include "wavefold/calls/reduce.hpp"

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

namespace detail {

template <class Buffers>
partial<Buffers> partial_of(const job& work, const options& options, std::string edges = {}) {
  unfinished piece = run_unfinished({work.algorithm, work.op, options}, work.in, work.groups);
  piece.edges = std::move(edges);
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

/// Along axes or by key. Pieces must agree in the other axes, and for indices to be right be cut along the first that
/// is reduced.
template <reduction_input In, reduction_operator Op, reduction_grouping By>
requires(!std::same_as<By, segments>) partial<buffers_t<In, Op>> reduce_partial(const In& input, const Op& op,
                                                                                const By& by,
                                                                                const options& options = {}) {
  return detail::partial_of<buffers_t<In, Op>>(job_for(detail::any_job{}, input, op, by), options);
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
