// Shares an object that has virtual functions, without making every file compile them.
#pragma once

#include <memory>
#include <utility>

namespace wavefold::detail {

/// As `std::make_shared`, whose control block would name the type. To devirtualise, GCC takes the release of any shared
/// pointer to reach every control block, and from there every virtual function of such a type, and optimises them all.
template <class T, class... Arguments>
std::shared_ptr<T> make_shared_opaque(Arguments&&... arguments) {
  void (*const destroy)(const void*) = [](const void* object) { delete static_cast<const T*>(object); };
  T* const made = new T(std::forward<Arguments>(arguments)...);
  return {std::shared_ptr<const void>(static_cast<const void*>(made), destroy), made};
}

}  // namespace wavefold::detail
