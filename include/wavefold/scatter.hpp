// The inverse of `gather`: writes or accumulates rows into a table, in place.
#pragma once

#include "wavefold/api/scattering.hpp"
#include "wavefold/assign.hpp"

namespace wavefold {

/// An input of one component, or a plain number.
template <class Rows>
concept scattered_rows = number<Rows> ||
    (reduction_input<Rows>&& detail::scalars_of(detail::components_t<Rows>{}).size() == 1);

namespace detail {

template <class T, class Indices, class Rows>
void scatter_with(const view<T>& table, const Indices& indices, const Rows& rows, const reducer_ptr& op,
                  const options& options) {
  static_assert(converts(components_t<Rows>{}, type_list<T>{}));
  scatter_rows(internals::of(table), describe(indices), scalar_of<real_element_t<Indices>>, describe(rows),
               scalars_of(components_t<Rows>{})[0], op, options);
}

}  // namespace detail

/// Sets `table[indices[i]] = rows[i]` along axis 0. The rows broadcast to the shape that `gather(table, indices)` has,
/// and are converted as by `cast`. An index outside the table is ignored, and the last entry for an index wins. It does
/// not wait.
template <class T, integer_input Indices, scattered_rows Rows>
void scatter(const view<T>& table, const Indices& indices, const Rows& rows, const options& options = {}) {
  detail::scatter_with(table, indices, rows, nullptr, options);
}

/// Each element that has entries becomes the reduction of its old value and then those entries, converted to the
/// table's type. Every run gives the same bits.
template <class T, integer_input Indices, scattered_rows Rows, reduction_operator Op>
void scatter(const view<T>& table, const Indices& indices, const Rows& rows, const Op& op,
             const options& options = {}) {
  using fields = detail::elements_t<buffers_t<view<T>, Op>>;
  static_assert(detail::scalars_of(fields{}).size() == 1,
                "wavefold: scatter needs an operator whose result is one number, which replaces the table's element");
  if constexpr (detail::scalars_of(fields{}).size() == 1)
    static_assert(detail::converts(fields{}, detail::type_list<T>{}));
  detail::scatter_with(table, indices, rows, detail::bind_for_buffers<view<T>>(op), options);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/scatter/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
