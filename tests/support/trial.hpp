// One random case: it draws a layout and data, reduces them, and compares with the reference.
#pragma once

#include <array>

#include "support/parallel.hpp"
#include "support/subject.hpp"

namespace wavefold::test {

/// Gives the same draws with every standard library.
class dice {
 public:
  dice(std::uint64_t seed, std::uint64_t stream) : seed_(bench::random_bits(seed, stream)) {}

  std::uint64_t bits() { return bench::random_bits(0, seed_++); }
  std::uint64_t below(std::uint64_t bound) { return bits() % bound; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t seed_;
};

/// What views have in common when they differ only in size and offset, and so mostly share a kernel.
struct layout_style {
  std::array<std::size_t, 8> order{0, 1, 2, 3, 4, 5, 6, 7};    ///< The axes, from the slowest in storage.
  std::array<std::int64_t, 8> spread{1, 1, 1, 1, 1, 1, 1, 1};  ///< Multiplies each axis's step.
  std::array<std::uint64_t, 8> padding{};
  std::uint64_t alignment = 1;  ///< Of the offset and the pitches.
  unsigned stretched_axes = 0;  ///< Those of extent 1, for an input that is broadcast.

  static layout_style draw(dice& random, std::size_t rank);
};

enum class grouped_by { whole, axes, segments, wide_segments, signed_segments, keys };

/// What a run of cases shares.
struct trial_kind {
  std::size_t rank = 1;
  grouped_by grouping = grouped_by::whole;
  unsigned reduced_axes = 1;
  std::array<layout_style, 2> styles = {};
  bool planned = false;
  std::uint64_t most_elements = 1 << 16;
  std::uint64_t offset_bytes = ~std::uint64_t{0};  ///< The most for segment offsets, which must fit one allocation.
  std::uint64_t most_keys = 1;
  bool hostile = false;  ///< Its numbers come from a `hostile_source`, and its segments may overlap.

  static trial_kind draw(dice& random);
};

class trial {
 public:
  /// A planned one makes its plan here, from `random`.
  trial(const device& on, const subject& tested, const trial_kind& kind, const options& options, dice random);

  /// Empty if the case gave the right answer. Otherwise it says what the case was and what went wrong.
  std::string run(dice random) const;

 private:
  device device_;
  const subject& subject_;
  trial_kind kind_;
  options options_;
  std::any plan_;
};

}  // namespace wavefold::test
