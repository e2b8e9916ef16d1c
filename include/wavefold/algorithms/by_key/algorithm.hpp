// Reductions and scans by key, and histograms.
#pragma once

#include "wavefold/algorithms/by_key/route.hpp"
#include "wavefold/algorithms/by_key/sorted/scan.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY job job_by_keys(const input& in, const keying_ptr& keys, const reducer_ptr& op) {
  grouping groups = by_keys(in, keys);
  u64 bytes = 0;
  for (const scalar field : op->results) bytes += bytes_of(field);
  require_room_for(size_of(groups.result_shape(in.extents)), bytes, *in.device);
  input keyed = with_keys(in, *keys);
  reducer_ptr past_key = make_reducer<keyed_reducer>(op);
  const algorithm& route = keyed_route(keyed, groups, *past_key).choose();
  return {route, std::move(past_key), std::move(keyed), std::move(groups)};
}

WAVEFOLD_ENGINE_ENTRY job scan_by_keys(const input& in, const keying_ptr& keys, const reducer_ptr& op, yield yields) {
  static constexpr algorithm made{{}, add_keyed_scan_steps};
  grouping groups = by_keys(in, keys);
  groups.yields = yields;
  return {made, make_reducer<keyed_reducer>(op), with_keys(in, *keys), std::move(groups)};
}

}  // namespace wavefold::detail
