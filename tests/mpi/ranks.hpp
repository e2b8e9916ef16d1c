// The ranks of a test, which take turns among the devices and share its data unevenly.
#pragma once

#include <wavefold/mpi.hpp>

#include "support/devices.hpp"

namespace wavefold::test {

inline std::size_t ask_world(int (*query)(MPI_Comm, int*)) {
  int answer = 0;
  query(MPI_COMM_WORLD, &answer);
  return static_cast<std::size_t>(answer);
}

inline std::size_t rank() { return ask_world(MPI_Comm_rank); }
inline std::size_t ranks() { return ask_world(MPI_Comm_size); }
inline bool is_last() { return rank() + 1 == ranks(); }

/// From the end, so that the drivers that build quickly do most of the work.
inline const device& my_device() { return devices().rbegin()[static_cast<std::ptrdiff_t>(rank() % devices().size())]; }

/// The shares are uneven. With three ranks or more, the second has none.
template <class T>
std::vector<T> my_part(const std::vector<T>& whole) {
  const auto bound = [&](std::size_t r) {
    if (r == 2 && ranks() > 2) r = 1;
    return whole.data() + whole.size() * r * r / (ranks() * ranks());
  };
  return {bound(rank()), bound(rank() + 1)};
}

template <class T>
buffer<T> my_share(const std::vector<T>& whole) {
  return buffer<T>(my_device(), my_part(whole));
}

template <class Call>
error error_of(const Call& call) {
  try {
    call();
  } catch (const error& e) {
    return e;
  }
  return {errc{}, "nothing was thrown"};
}

}  // namespace wavefold::test
