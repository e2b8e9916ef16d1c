// Where a long row is sampled, and how wide a bracket that gives. Neither changes an answer.
#pragma once

namespace wavefold::detail::kernels {

/// The `index`-th of so many samples, as a fraction of 2^32: one from each stratum, so that sorted input suits it too.
template <class Word>
Word sampled_fraction(Word index, Word stratum) {
  Word mixed = (index + 1U) * 0x9e3779b9U;
  mixed = (mixed ^ mixed >> 16U) * 0x85ebca6bU;
  mixed = (mixed ^ mixed >> 13U) * 0xc2b2ae35U;
  return index * stratum + (mixed ^ mixed >> 16U) % stratum;
}

/// A bracket reaches so many standard deviations, and then so many samples, beyond where its rank is expected. It
/// then misses about once in 10,000 calls or less.
inline constexpr double bracket_deviations = 4.5, bracket_slack = 2;
/// A bound is known well enough once so few samples share its digits.
inline constexpr unsigned narrow_bucket = 2;

}  // namespace wavefold::detail::kernels
