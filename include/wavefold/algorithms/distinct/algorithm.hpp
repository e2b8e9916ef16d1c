// Distinct keys and their labels. A plan sorts every entry. A plain call may wait, so it first looks the entries up in
// a dictionary of common keys, and sorts only the rest.
#pragma once

#include "wavefold/algorithms/distinct/dictionary.hpp"
#include "wavefold/algorithms/distinct/steps.hpp"
#include "wavefold/api/distinct.hpp"

namespace wavefold::detail {

/// Its operator only lists the types of the outputs.
WAVEFOLD_ENGINE_ENTRY job finding_distinct(const input& in, scalar_list components) {
  static constexpr algorithm made{{}, add_distinct_steps};
  if (in.extents.rank() != 1)
    fail(errc::shape_mismatch, "the keys of distinct have the shape ", in.extents, "; reshape them to one axis");
  std::vector<scalar> outputs(components.begin(), components.end());
  outputs.push_back(scalar::uint32);
  return {made, make_kept_counter(outputs), in, {.yields = yield::packed}};
}

WAVEFOLD_ENGINE_ENTRY void require_labels_for(u64 distinct_keys) {
  if (distinct_keys > ~u32{0}) {
    fail(errc::too_large, "the input has ", distinct_keys, " distinct keys, and labels of 32 bits serve at most ",
         ~u32{0}, "; use wf::sort and wf::runs");
  }
}

/// The keys' components, and then the labels.
inline std::vector<array> distinct_by_sorting(const job& work, const options& options) {
  std::vector<array> out;
  const std::span<const scalar> types(work.op->results);
  for (const scalar type : types.first(types.size() - 1))
    out.push_back(allocate_array(work.in.device, type, work.in.extents));
  const u64 count = counted_into(out, work, options);
  require_labels_for(count);
  for (array& column : std::span(out).first(out.size() - 1)) {
    if (column.where.size() == count) continue;
    const input first = sliced(input_of(column), 0, count, 1);
    column = allocate_array(first.device, column.type, count);
    assign_once(column, first);
  }
  return out;
}

/// The same, or nothing if a dictionary would not save much of the sort.
inline std::optional<std::vector<array>> distinct_by_dictionary(const input& in, scalar_list components,
                                                                const options& options) {
  key_dictionary dictionary(in, options);
  const std::optional<input> unknown = dictionary.keys_to_sort();
  if (!unknown) return std::nullopt;
  std::vector<array> out = distinct_by_sorting(finding_distinct(*unknown, components), options);
  out.back() = dictionary.labels_from(out.back());
  return out;
}

WAVEFOLD_ENGINE_ENTRY std::vector<array> find_distinct(const input& in, scalar_list components, const options& options,
                                                       u64 least_to_look_up) {
  refuse_in_capture("distinct", "use a plan of op::distinct, which leaves the count on the device");
  const job whole = finding_distinct(in, components);
  if (in.extents[0] >= least_to_look_up && key_dictionary::serves(in)) {
    if (auto found = distinct_by_dictionary(in, components, options)) return *std::move(found);
  }
  return distinct_by_sorting(whole, options);
}

}  // namespace wavefold::detail
