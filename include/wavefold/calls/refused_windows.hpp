// Overloads that only explain why an algorithm takes no windows.
#pragma once

#include "wavefold/calls/grouping.hpp"

namespace wavefold {
namespace detail {

template <class... Arguments>
concept with_windows = (std::same_as<Arguments, windows> || ...);

/// It converts to any result and unpacks as two, so that no other error follows.
struct any_result {
  int values, indices;

  template <class Result>
  operator Result() const;
};

}  // namespace detail

// The result is deduced, so that the message comes first. A leading type, as in `argsort<std::uint32_t>`, is taken too.
#define WAVEFOLD_REFUSE_WINDOWS(name, reason)                                                            \
  template <class = void, class... Arguments>                                                            \
  requires detail::with_windows<Arguments...>                                                            \
  auto name(const Arguments&... /*arguments*/) {                                                         \
    static_assert(!detail::with_windows<Arguments...>, "wavefold: " #name " takes no windows: " reason); \
    return detail::any_result{};                                                                         \
  }
#define WAVEFOLD_OVERLAP "they overlap, so an element would have a result in each; use axes or segments"
#define WAVEFOLD_PICKS "use argmax or argmin, or make the windows an axis with strided"

WAVEFOLD_REFUSE_WINDOWS(top_k, WAVEFOLD_PICKS)
WAVEFOLD_REFUSE_WINDOWS(bottom_k, WAVEFOLD_PICKS)
WAVEFOLD_REFUSE_WINDOWS(inclusive_scan, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(exclusive_scan, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(sort, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(argsort, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(sort_by, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(map_along, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(softmax, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(log_softmax, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE_WINDOWS(reduce_partial, "they would cross from one piece into the next; give each piece its overlap")

#undef WAVEFOLD_PICKS
#undef WAVEFOLD_OVERLAP
#undef WAVEFOLD_REFUSE_WINDOWS

}  // namespace wavefold
