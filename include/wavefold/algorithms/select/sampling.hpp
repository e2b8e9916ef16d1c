// Where a long row is sampled, and how wide a bracket that gives. Neither changes an answer.
#pragma once

namespace wavefold::detail::kernels {

/// The position of sample `index`, as a fraction of 2^32. Each stratum gives one sample, which also suits sorted input.
template <class Word>
Word sampled_fraction(Word index, Word stratum) {
  Word mixed = (index + 1U) * 0x9e3779b9U;
  mixed = (mixed ^ mixed >> 16U) * 0x85ebca6bU;
  mixed = (mixed ^ mixed >> 13U) * 0xc2b2ae35U;
  return index * stratum + (mixed ^ mixed >> 16U) % stratum;
}

/// A bracket extends `bracket_deviations` standard deviations + `bracket_slack` samples beyond the expected place of
/// its rank. It then misses at most about once in 10,000 calls.
inline constexpr double bracket_deviations = 4.5, bracket_slack = 2;
/// The search for a bracket's bound stops once at most this many samples share the digits found.
inline constexpr unsigned narrow_bucket = 2;

}  // namespace wavefold::detail::kernels
