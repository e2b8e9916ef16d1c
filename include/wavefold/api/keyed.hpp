// The engine's entries for keys and bins.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

/// Even bins have no edges, and uneven ones nothing else.
struct bin_description {
  u64 count = 0;
  double low = 0, high = 0;
  std::optional<array> edges = {};
};

/// A reduction as the engine takes it: its input has the key first, and its operator passes over that.
struct keyed_call {
  input in;
  grouping groups;
  reducer_ptr op;
};

// families/keyed/entries.hpp
WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(input keys, scalar type, u64 count);
WAVEFOLD_ENGINE_ENTRY keyed_call call_by_keys(const input& in, const keying_ptr& keys, const reducer_ptr& op);
/// Counts the elements, whatever they are.
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_size();

// families/keyed/bins.hpp
/// For elements of `type`, which `in` makes.
WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(const input& in, scalar type, const bin_description& bins);
/// Refuses edges in a view that are out of order or not finite. It reads them, and so waits.
WAVEFOLD_ENGINE_ENTRY void require_sorted_edges(const bin_description& bins);

}  // namespace wavefold::detail
