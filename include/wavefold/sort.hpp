// Stable sorts of a whole input, along an axis or within segments, and searches of what is sorted.
#pragma once

#include "wavefold/api/sorting.hpp"
#include "wavefold/calls/common.hpp"
#include "wavefold/calls/refused_groupings.hpp"

namespace wavefold {

/// Ascending, -0 is before +0 and every NaN is last. Equal keys keep their order in both directions.
enum class sort_order { ascending, descending };
inline constexpr sort_order ascending = sort_order::ascending, descending = sort_order::descending;

/// Whether `search_sorted` gives the first place that a query could take, or the last.
enum class side { left, right };

template <class Index>
concept sort_index = std::integral<Index> && sizeof(Index) >= 4;

namespace detail {

/// `Index` is void for the sorted components.
template <class Index>
struct sort_recipe {
  sort_order order = ascending;
  std::size_t value_count = 0;  ///< The last components, which are carried along and not compared.

  constexpr sort_recipe operator()(sort_order wanted) const { return {wanted, value_count}; }
};

template <class Index, class In>
using sorted_t = std::conditional_t<std::is_void_v<Index>, decltype(buffers_for(components_t<In>{})),
                                    buffer<std::conditional_t<std::is_void_v<Index>, u64, Index>>>;

template <class... T>
constexpr void require_real_keys(type_list<T...>) {
  constexpr bool are_real = (number<T> && ...);
  static_assert(are_real, "wavefold: complex numbers have no order; sort by a wf::map of them, such as their real()");
}

template <class Index, class In, axes_or_segments... By>
job_of<sorted_t<Index, In>, In> sort_job(const In& input, const sort_recipe<Index>& how, const By&... by) {
  const scalar_list types = scalars_of(components_t<In>{});
  ordering order{{types.begin(), types.end()},
                 static_cast<u32>(types.size() - how.value_count),
                 how.order == descending,
                 std::is_void_v<Index>};
  if constexpr (!std::is_void_v<Index>) order.index_type = scalar_of<Index>;
  const auto& in = describe(input);
  return {sorting(in, group(in, by...), std::move(order))};
}

template <reduction_input In, class Index, axes_or_segments... By>
job_of<sorted_t<Index, In>, In> job_for(any_job /*tag*/, const In& input, const sort_recipe<Index>& how,
                                        const By&... by) {
  require_real_keys(components_t<In>{});
  return sort_job(input, how, by...);
}

template <class Keys, class Values, axes_or_segments... By>
auto sorted_by(const Keys& keys, const Values& values, sort_order order, const options& options, const By&... by) {
  require_real_keys(components_t<Keys>{});
  const auto both =
      make_lazy(components_t<Keys>{} + components_t<Values>{}, keys_and_values(describe(keys), describe(values)));
  const sort_recipe<void> how{order, scalars_of(components_t<Values>{}).size()};
  return into_new_buffers<sorted_t<void, decltype(both)>>(sort_job(both, how, by...), options);
}

}  // namespace detail

/// These stand in a plan where an operator would, as they are or as `op::sort(wf::descending)`.
namespace op {

inline constexpr detail::sort_recipe<void> sort{};
template <sort_index Index>
inline constexpr detail::sort_recipe<Index> argsort_as{};
inline constexpr detail::sort_recipe<std::uint64_t> argsort{};

}  // namespace op

/// The elements in order, in the input's shape. Of several components the first counts most. Elements that do not
/// count come last, as 0. It does not wait.
template <reduction_input In>
detail::sorted_t<void, In> sort(const In& input, sort_order order = ascending, const options& options = {}) {
  return detail::plain_call(options, input, op::sort(order));
}
template <reduction_input In, axes_or_segments By>
detail::sorted_t<void, In> sort(const In& input, const By& by, sort_order order = ascending,
                                const options& options = {}) {
  return detail::plain_call(options, input, op::sort(order), by);
}
template <reduction_input In>
detail::sorted_t<void, In> sort(const In& input, const options& options) {
  return wavefold::sort(input, ascending, options);
}
template <reduction_input In, axes_or_segments By>
detail::sorted_t<void, In> sort(const In& input, const By& by, const options& options) {
  return wavefold::sort(input, by, ascending, options);
}

/// Where each element of `sort` came from, counted from the start of its row or segment. One that does not count has
/// the greatest `Index`.
template <sort_index Index = std::uint64_t, reduction_input In>
buffer<Index> argsort(const In& input, sort_order order = ascending, const options& options = {}) {
  return detail::plain_call(options, input, op::argsort_as<Index>(order));
}
template <sort_index Index = std::uint64_t, reduction_input In, axes_or_segments By>
buffer<Index> argsort(const In& input, const By& by, sort_order order = ascending, const options& options = {}) {
  return detail::plain_call(options, input, op::argsort_as<Index>(order), by);
}
template <sort_index Index = std::uint64_t, reduction_input In>
buffer<Index> argsort(const In& input, const options& options) {
  return wavefold::argsort<Index>(input, ascending, options);
}
template <sort_index Index = std::uint64_t, reduction_input In, axes_or_segments By>
buffer<Index> argsort(const In& input, const By& by, const options& options) {
  return wavefold::argsort<Index>(input, by, ascending, options);
}

/// A tuple of buffers: the keys' components in order, and then the values' that go with them.
template <reduction_input Keys, reduction_input Values>
auto sort_by(const Keys& keys, const Values& values, sort_order order = ascending, const options& options = {}) {
  return detail::sorted_by(keys, values, order, options);
}
template <reduction_input Keys, reduction_input Values, axes_or_segments By>
auto sort_by(const Keys& keys, const Values& values, const By& by, sort_order order = ascending,
             const options& options = {}) {
  return detail::sorted_by(keys, values, order, options, by);
}
template <reduction_input Keys, reduction_input Values>
auto sort_by(const Keys& keys, const Values& values, const options& options) {
  return detail::sorted_by(keys, values, ascending, options);
}
template <reduction_input Keys, reduction_input Values, axes_or_segments By>
auto sort_by(const Keys& keys, const Values& values, const By& by, const options& options) {
  return detail::sorted_by(keys, values, ascending, options, by);
}

/// For each query, how many elements of an ascending input of one axis come before it, or with `side::right` not after
/// it. A query that does not count gives 0.
template <reduction_input Sorted, reduction_input Queries>
buffer<std::uint64_t> search_sorted(const Sorted& sorted, const Queries& queries, side which = side::left,
                                    const options& options = {}) {
  detail::require_real_keys(detail::components_t<Sorted>{});
  static_assert(
      std::same_as<detail::components_t<Sorted>, detail::components_t<Queries>>,
      "wavefold: the queries must have the sorted input's types; convert one of them with wf::map and wf::cast");
  return detail::into_new_buffers<buffer<std::uint64_t>>(
      detail::searching_sorted(detail::describe(sorted), detail::describe(queries),
                               detail::scalars_of(detail::components_t<Sorted>{}), which == side::right),
      options);
}

template <reduction_input Sorted, reduction_input Queries>
buffer<std::uint64_t> search_sorted(const Sorted& sorted, const Queries& queries, const options& options) {
  return wavefold::search_sorted(sorted, queries, side::left, options);
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/sort/algorithm.hpp"
#include "wavefold/engine/include_part.hpp"
