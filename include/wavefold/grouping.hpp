// Reductions with many results: along axes, or over segments.
#pragma once

#include <concepts>

#include "wavefold/buffer.hpp"

namespace wavefold {

/// The axes to reduce; the result has the others. A negative one counts from the last.
class axes {
 public:
  template <std::integral... I>
  explicit axes(I... which) {
    (inside_.push_back(static_cast<std::int64_t>(which)), ...);
  }

 private:
  friend detail::internals;
  detail::per_axis<std::int64_t> inside_;
};

/// Segment i is entries [offsets[i], offsets[i + 1]) of axis 0, so k + 1 offsets turn {n, ...} into {k, ...}. They stay
/// on the device, and are clamped there.
class segments {
 public:
  template <std::integral I>
  requires(sizeof(I) >= 4) explicit segments(const view<I>& offsets) : inside_(detail::internals::of(offsets)) {}

 private:
  friend detail::internals;
  detail::array inside_;
};

template <class By>
concept axes_or_segments = std::same_as<By, axes> || std::same_as<By, segments>;

namespace detail {

inline grouping group(const input& in, const axes& by) { return along_axes(in, internals::of(by)); }
inline grouping group(const input& in, const segments& by) { return over_segments(in, internals::of(by)); }

}  // namespace detail
}  // namespace wavefold
