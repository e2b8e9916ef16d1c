// The one door through which the library's own headers reach inside its public handles.
#pragma once

#include <utility>

namespace wavefold::detail {

struct internals {
  template <class Handle>
  static const auto& of(const Handle& handle) {
    return handle.inside_;
  }

  template <class Handle, class Inside>
  static Handle make(Inside inside) {
    return Handle(internals{}, std::move(inside));
  }
};

}  // namespace wavefold::detail
