// What scans and quantiles of an input that several processes share ask of the engine.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

/// A search for a key fixes a digit of this many bits at a time.
inline constexpr u32 key_digit_bits = 11;

// algorithms/shares.hpp
/// Runs the scan of a whole input that follows the elements which `earlier` covers.
WAVEFOLD_ENGINE_ENTRY void scan_after(const unfinished& earlier, const job& scan, const options& options,
                                      std::span<const array> outputs);
/// As uint32, the digit of each element's sort key that begins at bit `shift` and lies within one word. A NaN gives
/// 2^key_digit_bits. An element counts only if its key has the `known` bits of `prefix`.
WAVEFOLD_ENGINE_ENTRY input key_digits(const input& in, scalar type, u64 prefix, u64 known, u32 shift);

}  // namespace wavefold::detail
