// The base of the classes that are neither copied nor moved.
#pragma once

namespace wavefold::detail {

struct immovable {
  immovable() = default;
  immovable(const immovable&) = delete;
  immovable& operator=(const immovable&) = delete;
};

}  // namespace wavefold::detail
