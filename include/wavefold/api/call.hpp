// One call as plain data: which elements go together, and where the results go.
#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "wavefold/api/keying.hpp"
#include "wavefold/api/windowing.hpp"

namespace wavefold {

/// What a quantile gives if it lies between two elements, as NumPy's methods of these names.
enum class interpolation : std::uint8_t { linear, lower, higher, nearest, midpoint };

}  // namespace wavefold

namespace wavefold::detail {

struct row_program;

/// What is given for the elements that go together.
enum class yield : std::uint8_t {
  total,
  inclusive,  ///< For each, the total up to it.
  exclusive,  ///< For each, the total before it.
  mapped,     ///< For each, an element that depends on them all, as in `map_along` or a sort.
  offsets,    ///< The total before each, and then that of all.
  packed,     ///< Some of them, in outputs of one axis and any length. The last output takes their count.
  runs,       ///< The same, and the outputs may need one element more.
};

/// What a selection's kernels are specialised for.
struct rank_rule {
  /// The quantiles that one pass over the input serves.
  static constexpr u32 most_brackets = 4;

  scalar type = scalar::boolean;  ///< Of the elements.
  bool greatest = false;          ///< The greatest element ranks first.
  bool picks = false;             ///< It takes the best elements with their indices. Otherwise it takes quantiles.
  std::uint8_t count_bits = 0;    ///< Of the number of picks, which sizes scratch.
  std::uint8_t brackets = 1;      ///< The quantiles of one pass.
  bool in_doubles = false;        ///< Quantiles are given as double, and otherwise as float.
  interpolation method = interpolation::linear;
  /// If every segment may need the scratch of a long row, the bits of their number.
  std::uint8_t slot_bits = 0;
};

/// What a selection takes of the elements that go together.
struct ranking {
  rank_rule rule;
  u64 count = 0;                       ///< Of the best elements, or of the quantiles.
  std::vector<double> fractions = {};  ///< The quantiles' q.
  bool has_axis = true;                ///< Otherwise the count is 1.
};

/// What a sort orders by, and what it gives.
struct ordering {
  std::vector<scalar> types;  ///< Of the input's components: the keys, and then the values.
  u32 key_count = 0;
  bool descending = false;
  bool gives_components = true;
  std::optional<scalar> index_type = {};  ///< If set, the last output has each element's index.
  bool spreads_floats = false;            ///< A bucket sort's keys are floats, or their ordered bits.
  u32 key_bits = 0;  ///< Of a step whose input gives the key as words (`algorithms/sort/spec.hpp`).

  std::vector<scalar> results() const {
    std::vector<scalar> out;
    for (std::size_t i = 0; i < types.size() && gives_components; ++i)
      out.push_back(types[i] == scalar::boolean ? scalar::uint8 : types[i]);
    if (index_type) out.push_back(*index_type);
    return out;
  }
};

struct grouping {
  u32 reduced_axes = ~0U;  ///< A bit for each axis. Segments reduce axis 0.
  /// The k + 1 bounds of k segments: one axis of 32- or 64-bit integers. A negative bound counts as 0; a segment begins
  /// at its bound or the input's end, whichever is first, and ends no earlier than it begins and no later than the
  /// input.
  std::optional<array> offsets = {};
  bool keeps_axes = false;  ///< The result has the reduced axes too, with an extent of 1.
  yield yields = yield::total;
  keying_ptr keys = {};  ///< If set, the reduced axes count entries, and each entry goes to the result of its key.
  std::shared_ptr<const ranking> ranks = {};      ///< Their axis takes the place of the last reduced one.
  std::shared_ptr<const row_program> rows = {};   ///< Of a `map_along`.
  std::shared_ptr<const ordering> order = {};     ///< Of a sort.
  std::shared_ptr<const windowing> windows = {};  ///< If set, the one reduced axis has a result for each window.

  /// Each element is a result of its own.
  static grouping elementwise() { return {0}; }

  bool reduces(std::size_t axis) const { return (reduced_axes >> axis & 1U) != 0; }

  bool scans() const { return yields == yield::inclusive || yields == yield::exclusive; }
  bool keeps_shape() const { return scans() || yields == yield::mapped; }
  bool packs() const { return yields >= yield::packed; }

  /// Of an output that has room for any result.
  shape result_shape(const shape& extents, bool of_last_output = false) const {
    if (packs() && of_last_output) return {};
    if (yields >= yield::offsets) return size_of(extents) + (yields == yield::packed ? 0 : 1);
    if (keeps_shape()) return extents;
    shape out;
    if (offsets) out.push_back(offsets->where.extents[0] - 1);
    if (keys) out.push_back(keys->count);
    const std::size_t ranked = ranks && ranks->has_axis ? last_reduced(extents) : max_rank + 1;
    for (std::size_t axis = 0; axis <= extents.rank(); ++axis) {
      const bool is_windowed = windows && axis == windows->axis;
      if (is_windowed) out.push_back(windows->count_in(extents[axis]));
      if (axis == ranked) {
        out.push_back(ranks->count);
      } else if (axis < extents.rank() && !is_windowed && (!reduces(axis) || keeps_axes)) {
        out.push_back(reduces(axis) ? 1 : extents[axis]);
      }
    }
    return out;
  }

  /// The elements that go together along the axes.
  u64 length_in(const shape& extents) const {
    u64 length = 1;
    for (std::size_t axis = 0; axis < extents.rank(); ++axis) length *= reduces(axis) ? extents[axis] : 1;
    return length;
  }

  /// The input's rank if no axis is reduced.
  std::size_t last_reduced(const shape& extents) const {
    const u32 reduced = reduced_axes & ((1U << extents.rank()) - 1);
    return reduced == 0 ? extents.rank() : static_cast<std::size_t>(std::bit_width(reduced)) - 1;
  }
};

/// Positions count row-major over the reduced axes, and from a segment's beginning.
struct call {
  const input& in;
  const grouping& groups;
  /// One for each of the operator's results, or else of the input's components, each with the result's shape.
  std::span<const array> outputs;
  /// If set, `outputs` is one uint32 array in the result's shape, and each element begins an unfinished state's words.
  bool unfinished = false;
};

/// A whole input's unfinished state on the host.
struct partial_state {
  std::vector<u32> words;
  u64 count = 0;  ///< Of the elements that it covers, which later positions start from.
};

/// A field of a result on the host: its bytes, at the start of room for the largest.
using result_field = std::array<u32, 4>;

}  // namespace wavefold::detail
