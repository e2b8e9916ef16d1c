// The engine's entries for keys and bins.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

/// A number without its C++ type.
struct typed_bits {
  scalar type = scalar::uint8;
  u64 bits = 0;
};

/// Even bins have no edges, and uneven ones nothing else.
struct bin_description {
  u64 count = 0;
  typed_bits low = {}, high = {};
  std::optional<array> edges = {};
};

// algorithms/by_key/keyed_reducer.hpp
WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(input keys, scalar type, u64 count);

// algorithms/by_key/algorithm.hpp
WAVEFOLD_ENGINE_ENTRY job job_by_keys(const input& in, const keying_ptr& keys, const reducer_ptr& op);
WAVEFOLD_ENGINE_ENTRY job scan_by_keys(const input& in, const keying_ptr& keys, const reducer_ptr& op, yield yields);

// algorithms/by_key/bins.hpp
/// For elements of `type`, which `in` makes.
WAVEFOLD_ENGINE_ENTRY keying_ptr keying_of(const input& in, scalar type, const bin_description& bins);
/// Refuses edges in a view that are out of order or NaN. It reads them, and so waits.
WAVEFOLD_ENGINE_ENTRY void require_sorted_edges(const bin_description& bins);
/// Equal for bins whose edges are the same numbers. It waits as that does.
WAVEFOLD_ENGINE_ENTRY std::string edges_as_key(const bin_description& bins);

}  // namespace wavefold::detail
