// Functions of whole rows, segments or keys: `map_along`.
#pragma once

#include "wavefold/algorithms/map_along/steps.hpp"
#include "wavefold/algorithms/map_along/tracer.hpp"
#include "wavefold/algorithms/reduce/algorithm.hpp"
#include "wavefold/algorithms/search/algorithm.hpp"
#include "wavefold/data/keys.hpp"
#include "wavefold/data/validate.hpp"
#include "wavefold/ops/softmax.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const per_axis<i64>& axes) {
  static constexpr algorithm row_steps{{}, add_row_steps};
  const input all = joined(members);
  const grouping rows = along_axes(all, axes, true);
  const auto reduction = [&](const input& in, const reducer_ptr& op) { return job{axis_reduction(), op, in, rows}; };
  input out = row_function::of(lambda, all.device)->over(members, {reduction});
  out.along = &row_steps;
  out.row_axes = rows.reduced_axes;
  return out;
}

WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const array& offsets) {
  const input all = joined(members);
  const grouping segments = over_segments(all, offsets);
  const auto reduction = [&](const input& in, const reducer_ptr& op) {
    return job{segmented_reduction(), op, in, segments};
  };
  const u64 count = offsets.where.size() - 1;
  const scalar type = (count + 2) >> 32 == 0 ? scalar::uint32 : scalar::uint64;
  return row_function::of(lambda, all.device)
      ->over(members, {reduction, segment_labels(offsets, all.extents[0], type), type, count});
}

WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const keying_ptr& keys,
                                         job (*by_key)(const input&, const keying_ptr&, const reducer_ptr&)) {
  const input all = joined(members);
  by_keys(all, keys);
  const auto reduction = [&](const input& in, const reducer_ptr& op) { return by_key(in, keys, op); };
  return row_function::of(lambda, all.device)->over(members, {reduction, keys->source, keys->rule.type, keys->count});
}

}  // namespace wavefold::detail
