// Shapes, and where a view's elements lie in its buffer. Everything here counts elements, not bytes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "wavefold/core/error.hpp"
#include "wavefold/core/integer.hpp"

namespace wavefold {

inline constexpr std::size_t max_rank = 8;

namespace detail {

template <class Range>
concept integer_range = requires(Range& range) {
  requires std::integral<std::remove_cvref_t<decltype(*std::begin(range))>>;
  std::begin(range) != std::end(range);
};

/// One number for each of up to `max_rank` axes.
template <std::integral T>
class per_axis {
 public:
  per_axis() = default;

  /// Variadic, so that a braced list may mix integer types without narrowing.
  template <std::integral... I>
  requires(sizeof...(I) > 0) per_axis(I... items) { (push_back(checked(+items)), ...); }

  template <integer_range Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept keeps it from hiding a copy.
  requires(!std::same_as<std::remove_cvref_t<Range>, per_axis>) per_axis(Range&& items) {
    for (const auto item : items) push_back(checked(+item));
  }

  void push_back(T item) {
    if (rank_ == max_rank) fail(errc::invalid_argument, "a view has at most ", max_rank, " axes");
    items_[rank_++] = item;
  }

  std::size_t rank() const { return rank_; }
  T& operator[](std::size_t axis) { return items_[axis]; }
  T operator[](std::size_t axis) const { return items_[axis]; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + rank_; }
  friend bool operator==(const per_axis&, const per_axis&) = default;

 private:
  template <std::integral I>
  static T checked(I item) {
    // A step may be written as -pitch with an unsigned pitch, so steps wrap.
    if (std::is_unsigned_v<T> && std::cmp_less(item, 0))
      fail(errc::invalid_argument, "the extent ", item, " is negative");
    return static_cast<T>(item);
  }

  std::array<T, max_rank> items_{};
  std::size_t rank_ = 0;
};

template <class T>
void append(std::string& out, const per_axis<T>& list) {
  out += '{';
  for (std::size_t axis = 0; axis < list.rank(); ++axis) out += text(axis == 0 ? "" : ", ", list[axis]);
  out += '}';
}

}  // namespace detail

using shape = detail::per_axis<std::uint64_t>;
using steps = detail::per_axis<std::int64_t>;

/// Columns from `x` on, of the rows from `y` on.
struct rectangle {
  std::uint64_t x = 0, y = 0;
  std::uint64_t width = 0, height = 0;
};

namespace detail {

/// The most elements that a view may have. It leaves room to count their bytes, and steps between them, in 63 bits.
inline constexpr u64 max_elements = u64{1} << 58;

inline u64 size_of(const shape& extents) {
  u64 size = 1;
  bool empty = false;
  for (const u64 extent : extents) {
    empty = empty || extent == 0;
    if (extent > max_elements / size) fail(errc::too_large, "the shape ", extents, " has too many elements to count");
    if (extent != 0) size *= extent;
  }
  return empty ? 0 : size;
}

inline steps row_major(const shape& extents) {
  steps out;
  for (std::size_t axis = 0; axis < extents.rank(); ++axis) out.push_back(1);
  for (std::size_t axis = extents.rank(); axis-- > 1;) out[axis - 1] = out[axis] * static_cast<i64>(extents[axis]);
  return out;
}

/// The first and last place, in storage order, that a non-empty layout touches.
struct reach {
  u64 first = 0;
  u64 last = 0;
};

struct layout {
  u64 offset = 0;
  shape extents;
  wavefold::steps steps;

  static layout dense(const shape& extents) { return {0, extents, row_major(extents)}; }
  u64 size() const { return size_of(extents); }

  reach span() const {
    reach out{offset, offset};
    for (std::size_t axis = 0; axis < extents.rank(); ++axis) {
      (steps[axis] < 0 ? out.first : out.last) += (extents[axis] - 1) * static_cast<u64>(steps[axis]);
    }
    return out;
  }

  /// Where element `index`, counted row-major, lies.
  u64 place_of(u64 index) const {
    u64 place = offset;
    for (std::size_t axis = extents.rank(); axis-- > 0; index /= extents[axis]) {
      place += index % extents[axis] * static_cast<u64>(steps[axis]);
    }
    return place;
  }

  /// The step between all consecutive elements, if there is just one.
  std::optional<i64> even_step() const {
    std::optional<i64> step;
    u64 inner = 1;
    for (std::size_t axis = extents.rank(); axis-- > 0; inner *= extents[axis]) {
      if (extents[axis] == 0) return 1;
      if (extents[axis] == 1) continue;
      if (!step) step = steps[axis];
      if (static_cast<u64>(steps[axis]) != static_cast<u64>(*step) * inner) return std::nullopt;
    }
    return step.value_or(1);
  }

  /// Whether every element lies in [0, count). It is safe on any numbers.
  bool lies_within(u64 count) const {
    if (size() == 0) return offset <= count;
    if (offset >= count) return false;
    u64 below = offset;
    u64 above = count - 1 - offset;
    for (std::size_t axis = 0; axis < extents.rank(); ++axis) {
      u64& room = steps[axis] < 0 ? below : above;
      const u64 stride = magnitude(steps[axis]);
      if (stride != 0 && extents[axis] - 1 > room / stride) return false;
      room -= (extents[axis] - 1) * stride;
    }
    return true;
  }
};

/// NumPy's rule: shapes line up at their last axes, and an extent of 1 stretches.
inline shape broadcast(const shape& a, const shape& b) {
  shape out = a.rank() >= b.rank() ? a : b;
  const shape& other = a.rank() >= b.rank() ? b : a;
  for (std::size_t axis = 0; axis < other.rank(); ++axis) {
    u64& extent = out[out.rank() - other.rank() + axis];
    if (extent != other[axis] && extent != 1 && other[axis] != 1) {
      fail(errc::shape_mismatch, "the shapes ", a, " and ", b, " do not broadcast: counted from the last axis, ",
           "extents must be equal or 1");
    }
    if (extent == 1) extent = other[axis];
  }
  size_of(out);
  return out;
}

/// The same elements seen with a shape to which their own shape broadcasts.
inline layout stretch(const layout& from, const shape& to) {
  layout out{from.offset, to, {}};
  const std::size_t added = to.rank() - from.extents.rank();
  for (std::size_t axis = 0; axis < to.rank(); ++axis) {
    out.steps.push_back(axis < added || from.extents[axis - added] == 1 ? 0 : from.steps[axis - added]);
  }
  return out;
}

}  // namespace detail
}  // namespace wavefold
