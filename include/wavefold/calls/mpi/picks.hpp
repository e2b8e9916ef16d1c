// Gives every rank the best elements of each.
#pragma once

#include <vector>

#include "wavefold/api/records.hpp"
#include "wavefold/calls/mpi/agreement.hpp"

namespace wavefold::detail::mpi {

template <element T>
struct picks {
  std::vector<T> values;
  std::vector<u64> indices;

  /// Where there are too few to choose from, the last has what stands for no element.
  picks at(const std::vector<u64>& places) const {
    picks out;
    for (const u64 place : places) {
      const std::size_t from = place == no_index ? values.size() - 1 : static_cast<std::size_t>(place);
      out.values.push_back(values[from]);
      out.indices.push_back(indices[from]);
    }
    return out;
  }
};

template <element T>
picks<T> room_for_all(MPI_Comm ranks, const picks<T>& mine) {
  int members = 0;
  check(MPI_Comm_size(ranks, &members), "MPI_Comm_size");
  const u64 count = u64{mine.indices.size()} * static_cast<u64>(members);
  if (count * sizeof(u64) >> 31 != 0)
    fail(errc::too_large, "the indices of all the ranks' picks take 2 GiB or more, which MPI cannot count; pick fewer");
  return {std::vector<T>(static_cast<std::size_t>(count)), std::vector<u64>(static_cast<std::size_t>(count))};
}

/// This rank picked from `elements`. The indices then count through the ranks.
template <element T>
void gather_picks(MPI_Comm ranks, u64 elements, picks<T>& mine, picks<T>& all) {
  u64 end = elements;
  check(MPI_Scan(MPI_IN_PLACE, &end, 1, MPI_UINT64_T, MPI_SUM, ranks), "MPI_Scan");
  for (u64& index : mine.indices) index += index == no_index ? 0 : end - elements;
  const auto gather = [&](const auto& from, auto& to) {
    const auto bytes = static_cast<int>(from.size() * sizeof from[0]);
    check(MPI_Allgather(from.data(), bytes, MPI_BYTE, to.data(), bytes, MPI_BYTE, ranks), "MPI_Allgather");
  };
  gather(mine.values, all.values);
  gather(mine.indices, all.indices);
}

}  // namespace wavefold::detail::mpi
