// Overloads that only explain why an algorithm does not take a grouping.
#pragma once

#include "wavefold/calls/grouping.hpp"

namespace wavefold {
namespace detail {

template <class By, class... Arguments>
concept grouped_by = (std::same_as<Arguments, By> || ...);

/// It converts to any result and unpacks as two, so that no other error follows.
struct any_result {
  int values, indices;

  template <class Result>
  operator Result() const;
};

}  // namespace detail

// The result is deduced, so that the message comes first. A leading type, as in `argsort<std::uint32_t>`, is taken too.
#define WAVEFOLD_REFUSE(name, by, reason)                                                                  \
  template <class = void, class... Arguments>                                                              \
  requires detail::grouped_by<by, Arguments...>                                                            \
  auto name(const Arguments&... /*arguments*/) {                                                           \
    static_assert(!detail::grouped_by<by, Arguments...>, "wavefold: " #name " takes no " #by ": " reason); \
    return detail::any_result{};                                                                           \
  }
#define WAVEFOLD_OVERLAP "they overlap, so an element would have a result in each; use axes or segments"
#define WAVEFOLD_LABELS "make the labels the first component of the sort's key, with wf::zip"
#define WAVEFOLD_PICKS "use argmax or argmin, or make the windows an axis with strided"

WAVEFOLD_REFUSE(top_k, windows, WAVEFOLD_PICKS)
WAVEFOLD_REFUSE(bottom_k, windows, WAVEFOLD_PICKS)
WAVEFOLD_REFUSE(inclusive_scan, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(exclusive_scan, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(sort, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(argsort, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(sort_by, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(map_along, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(softmax, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(log_softmax, windows, WAVEFOLD_OVERLAP)
WAVEFOLD_REFUSE(reduce_partial, windows, "they would cross from one piece into the next; give each piece its overlap")
WAVEFOLD_REFUSE(sort, keys, WAVEFOLD_LABELS)
WAVEFOLD_REFUSE(argsort, keys, WAVEFOLD_LABELS)
WAVEFOLD_REFUSE(sort_by, keys, WAVEFOLD_LABELS)

#undef WAVEFOLD_LABELS
#undef WAVEFOLD_PICKS
#undef WAVEFOLD_OVERLAP
#undef WAVEFOLD_REFUSE

}  // namespace wavefold
