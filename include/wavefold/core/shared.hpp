// Shares an object that has virtual functions, without making every file compile them.
#pragma once

#include <memory>
#include <utility>

namespace wavefold::detail {

/// Owns `made` through a control block that does not name its type. To devirtualise, GCC takes the release of any
/// shared pointer to reach every control block, and from there every virtual function of such a type, and optimises
/// them all.
template <class T>
std::shared_ptr<T> share_opaque(T* made) {
  void (*const destroy)(const void*) = [](const void* object) { delete static_cast<const T*>(object); };
  return {std::shared_ptr<const void>(static_cast<const void*>(made), destroy), made};
}

template <class T, class... Arguments>
std::shared_ptr<T> make_shared_opaque(Arguments&&... arguments) {
  return share_opaque(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace wavefold::detail
