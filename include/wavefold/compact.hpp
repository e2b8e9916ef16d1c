// Keeps some elements, in row-major order: those that count, or the first of each run of equal ones.
#pragma once

#include <tuple>

#include "wavefold/api/scans.hpp"
#include "wavefold/plan.hpp"

namespace wavefold {
namespace detail {

/// The outputs are the components, then the `Bounds`, then the count.
template <class... Bounds>
struct packing_recipe : recipe {
  static constexpr bool finds_runs = sizeof...(Bounds) != 0;

  template <class In>
  using kept = decltype(buffers_for(components_t<In>{} + type_list<Bounds...>{}));
  template <class In>
  using result = decltype(buffers_for(components_t<In>{} + type_list<Bounds..., std::uint64_t>{}));

  template <class In>
  job job_for(const In& /*input*/) const {
    const scalar_list components = scalars_of(components_t<In>{});
    return {compaction(),
            finds_runs ? make_run_counter(components) : make_kept_counter(components),
            {.yields = finds_runs ? yield::runs : yield::packed}};
  }

  /// A first call with no room only counts, so the buffers are no longer than they need be.
  template <class In>
  kept<In> into_new_buffers(const In& input, const options& options) const {
    const detail::input& in = describe(input);
    const job work = job_for(input);
    const buffer<std::uint64_t> count =
        internals::make<buffer<std::uint64_t>>(allocate_array(in.device, scalar::uint64, {}));
    const auto pack = [&]<class... T>(type_list<T...>, u64 room) {
      std::size_t left = sizeof...(T);
      const auto next_length = [&] { return room + (finds_runs && --left == 0 ? 1 : 0); };
      kept<In> out{internals::make<buffer<T>>(allocate_array(in.device, scalar_of<T>, next_length()))...};
      const auto fields = arrays_of(out);
      std::vector<array> outputs(fields.begin(), fields.end());
      outputs.push_back(arrays_of(count)[0]);
      enqueue_once({work.algorithm, work.op, options}, {in, work.groups, outputs});
      return out;
    };
    pack(elements_t<kept<In>>{}, 0);
    return pack(elements_t<kept<In>>{}, count.read()[0]);
  }
};

}  // namespace detail

/// These stand in a plan where an operator would. Its outputs are those of the plain call, of one axis and any length,
/// and then one `std::uint64_t`. Each takes what fits, and the last says how many elements or runs there were.
namespace op {

inline constexpr detail::packing_recipe<> compact{};
inline constexpr detail::packing_recipe<std::uint64_t> runs{};

}  // namespace op

/// The elements that count, in new buffers of one axis. It waits for their number.
template <reduction_input In>
evaluated_t<In> compact(const In& input, const options& options = {}) {
  return op::compact.into_new_buffers(input, options);
}

/// The first element of each of the r runs of equal neighbours, and then their r + 1 offsets. It waits for r.
template <reduction_input In>
typename detail::packing_recipe<std::uint64_t>::template kept<In> runs(const In& input, const options& options = {}) {
  return op::runs.into_new_buffers(input, options);
}

}  // namespace wavefold
