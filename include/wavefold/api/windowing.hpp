// Windows along one axis, as plain data.
#pragma once

#include "wavefold/api/input.hpp"

namespace wavefold::detail {

/// What the kernels for windows are specialised for.
struct window_class {
  std::uint8_t longest_run = 0;  ///< A power of two that is at most the width.
  bool is_wide = false;          ///< The middle of a window comes from totals, which earlier launches make.
  bool is_stepped = false;
};

/// Window i covers `width` places from i * step - before on. Each number is below 2^61.
struct windowing {
  std::size_t axis = 0;
  i64 width = 1, step = 1;
  i64 before = 0, after = 0;  ///< In a piece of a call, they may be negative.

  u64 origin = 0;                      ///< The index of a piece's first element.
  array totals = {};                   ///< A temporary for the states of a piece's wide windows.
  const algorithm* selects = nullptr;  ///< Of quantiles: what takes them along an axis.

  u64 count_in(u64 length) const {
    const i64 spare = static_cast<i64>(length) + before + after - width;
    return spare < 0 ? 0 : static_cast<u64>(spare / step) + 1;
  }
  i64 begin_of(u64 window) const { return static_cast<i64>(window) * step - before; }
};

}  // namespace wavefold::detail
