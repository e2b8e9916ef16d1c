// Reductions with many results: along axes, or over segments.
#pragma once

#include <concepts>

#include "wavefold/calls/buffer.hpp"

namespace wavefold {

/// The axes to reduce; the result has the others. A negative one counts from the last.
class axes {
 public:
  template <std::integral... I>
  explicit axes(I... which) {
    (inside_.which.push_back(static_cast<std::int64_t>(which)), ...);
  }
  template <detail::integer_range Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept keeps it from hiding a copy.
  explicit axes(Range&& which) : inside_{std::forward<Range>(which)} {}

  /// The same axes, left in the result with an extent of 1, so that it broadcasts against the input.
  [[nodiscard]] axes keep() const {
    axes kept = *this;
    kept.inside_.keeps = true;
    return kept;
  }

 private:
  friend detail::internals;
  struct selection {
    detail::per_axis<std::int64_t> which;
    bool keeps = false;
  };
  selection inside_;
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

/// Defined in <wavefold/keys.hpp>.
class keys;

/// What gives a reduction many results.
template <class By>
concept reduction_grouping = axes_or_segments<By> || std::same_as<By, keys>;

/// Defined in <wavefold/windows.hpp>.
struct windows;

/// Those, and windows, in which an element may go into several results.
template <class By>
concept any_grouping = reduction_grouping<By> || std::same_as<By, windows>;

template <class By>
concept segments_or_keys = std::same_as<By, segments> || std::same_as<By, keys>;

namespace detail {

inline grouping group(const input& /*in*/) { return {}; }
inline grouping group(const input& in, const axes& by) {
  return along_axes(in, internals::of(by).which, internals::of(by).keeps);
}
inline grouping group(const input& in, const segments& by) { return over_segments(in, internals::of(by)); }

}  // namespace detail
}  // namespace wavefold
