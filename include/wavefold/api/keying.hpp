// How the entries of an input find their results: by integer keys, or by the bins that they fall in.
#pragma once

#include <optional>

#include "wavefold/api/input.hpp"

namespace wavefold::detail {

enum class key_method : std::uint8_t {
  direct,  ///< The component is the key.
  guess,   ///< Even bins: a product finds the bin, and an edge settles the cases that it leaves in doubt.
  search,  ///< A binary search of the edges.
};

/// What kernels are specialised for. The engine sees the key as the first component of each element.
struct key_rule {
  key_method method = key_method::direct;
  scalar type = scalar::uint32;  ///< Of that component.
  scalar edge_type = scalar::uint32;

  bool has_bins() const { return method != key_method::direct; }
  friend bool operator==(const key_rule&, const key_rule&) = default;
};

/// (x - edge 0) * scale + offset is x's bin in fixed point. If its fraction is below `doubt`, x may be in the bin
/// before.
template <class Word>
struct bin_guess {
  Word scale, offset;  ///< The bits of floats.
  Word fraction_bits, doubt;
};

struct keying {
  u64 count = 0;
  key_rule rule = {};
  /// A key for each entry of axis 0. A histogram has none: every element is an entry, and its first component decides.
  std::optional<input> source = {};
  /// The lower edge of each bin that an element can reach, and then the greatest value that counts.
  array edges = {};
  bin_guess<u32> guess = {};
};

using keying_ptr = std::shared_ptr<const keying>;

}  // namespace wavefold::detail
