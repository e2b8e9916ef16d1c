// How an operator's result reaches the caller: as a value on the host, or as one buffer for each of its fields.
#pragma once

#include <array>
#include <cstring>
#include <tuple>

#include "wavefold/api/combinators.hpp"
#include "wavefold/calls/lazy.hpp"

namespace wavefold {
namespace detail {

template <class In, class Op>
auto bind_to_input(const Op& op) {
  return bind_to(op, components_t<In>{});
}

/// The reducer for a call whose results stay in buffers.
template <class In, class Op>
reducer_ptr bind_for_buffers(const Op& op) {
  return with_stored_fields(bind_to_input<In>(op));
}

template <class T>
using stored_t = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

template <class... T>
auto buffers_for(type_list<T...>) -> std::tuple<buffer<stored_t<T>>...>;
template <class T>
auto buffers_for(type_list<T>) -> buffer<stored_t<T>>;

/// Has `fill` fetch the fields, and makes a `Result` of them.
template <class Result, class Fill>
Result fetch_result(const Fill& fill) {
  std::array<result_field, scalars_of(fields_t<Result>{}).size()> fields{};
  fill(std::span<result_field>(fields));
  Result out{};
  const result_field* next = fields.data();
  for_each_field(out, [&](auto& field) { std::memcpy(static_cast<void*>(&field), next++, sizeof field); });
  return out;
}

/// Outputs, typed and untyped: a view, or a tuple of them.
template <class T>
type_list<T> elements_of(const view<T>&);
template <class... Views>
requires(std::derived_from<std::remove_cvref_t<Views>, view<typename std::remove_cvref_t<Views>::value_type>>&&...)
    type_list<typename std::remove_cvref_t<Views>::value_type...> elements_of(const std::tuple<Views...>&);

template <class Outputs>
using elements_t = decltype(detail::elements_of(std::declval<const Outputs&>()));

template <class Outputs>
concept output_views = requires {
  typename elements_t<Outputs>;
};

template <class T>
std::array<array, 1> arrays_of(const view<T>& output) {
  return {internals::of(output)};
}
template <class... Views>
std::array<array, sizeof...(Views)> arrays_of(const std::tuple<Views...>& outputs) {
  return std::apply([](const auto&... each) { return std::array<array, sizeof...(Views)>{internals::of(each)...}; },
                    outputs);
}

/// An output for every field of a `Result`. A field that has no buffer goes to that of the next, which overwrites it.
template <class Result, std::size_t Count>
auto with_unstored_fields(std::array<array, Count> stored) {
  std::array<array, is_field_stored<Result>.size()> all;
  for (std::size_t field = 0, next = 0; field < all.size(); ++field)
    all[field] = is_field_stored<Result>[field] ? std::move(stored[next++]) : stored[next];
  return all;
}

/// New buffers for a call's results.
template <class Buffers>
Buffers allocate_buffers(const input& in, const grouping& groups) {
  return [&]<class... T>(type_list<T...>) {
    std::size_t left = sizeof...(T);
    const auto next_shape = [&] { return groups.result_shape(in.extents, --left == 0); };
    return Buffers{internals::make<buffer<T>>(allocate_array(in.device, scalar_of<T>, next_shape()))...};
  }(elements_t<Buffers>{});
}

}  // namespace detail

/// What reducing a whole input gives.
template <reduction_input In, reduction_operator Op>
using result_t = typename decltype(detail::bind_to_input<In>(std::declval<const Op&>()))::result;

/// What reducing along axes or over segments gives: a buffer, or a flat tuple with one for each field of `result_t`.
template <reduction_input In, reduction_operator Op>
using buffers_t = decltype(detail::buffers_for(detail::stored_fields_t<result_t<In, Op>>{}));

}  // namespace wavefold
