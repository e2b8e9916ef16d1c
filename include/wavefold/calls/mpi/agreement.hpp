// Keeps the ranks of a communicator in step: after work that may fail, all go on or all throw.
#pragma once

#include <mpi.h>

#include <array>
#include <exception>
#include <functional>
#include <string>

#include "wavefold/api/attempts.hpp"

namespace wavefold::detail::mpi {

/// MPI returns its errors only if the application has asked it to.
inline void check(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> message{};
  int length = 0;
  MPI_Error_string(status, message.data(), &length);
  fail(errc::driver_failure, call, " failed: ", message.data());
}

inline u64 rank_in(MPI_Comm ranks) {
  int started = 0, ended = 0, joins_two_groups = 0, rank = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0)
    fail(errc::invalid_argument, "call wf::mpi functions between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL)
    fail(errc::invalid_argument, "the communicator is null; call wf::mpi functions on members only");
  check(MPI_Comm_test_inter(ranks, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) {
    fail(errc::invalid_argument, "an intercommunicator has no order of ranks; join it with MPI_Intercomm_merge");
  }
  check(MPI_Comm_rank(ranks, &rank), "MPI_Comm_rank");
  return static_cast<u64>(rank);
}

/// What every rank must have alike.
struct terms {
  std::string key = {};
  u64 size = 0;  ///< Of what each will send.
};

/// Returns if `work` succeeds on every rank with the same terms. Otherwise every rank throws.
inline void agree_on(MPI_Comm ranks, std::string_view disagreement, const std::function<terms()>& work) {
  const u64 rank = rank_in(ranks);
  terms mine;
  const auto [failure, why] = catch_any([&] { mine = work(); });
  std::array<char, 1024> message{};
  why.copy(message.data(), message.size() - 1);

  // The least of a number and the least of its complement are complements only if every rank has that number.
  constexpr i64 nobody = i64{1} << 32;
  const auto key = static_cast<i64>(std::hash<std::string>{}(mine.key)), size = static_cast<i64>(mine.size);
  std::array<i64, 5> least{failure ? static_cast<i64>(rank) : nobody, key, ~key, size, ~size};
  check(MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, ranks), "MPI_Allreduce");

  if (least[0] != nobody) {
    check(MPI_Bcast(message.data(), message.size(), MPI_CHAR, static_cast<int>(least[0]), ranks), "MPI_Bcast");
    if (failure) std::rethrow_exception(failure);
    fail(errc::remote_failure, "rank ", least[0], " failed: ", message.data());
  }
  if (least[1] != ~least[2] || least[3] != ~least[4])
    fail(errc::invalid_argument, "the ranks gave ", disagreement, "; give it the same");
}

/// The same for work that has no terms.
inline void together(MPI_Comm ranks, const std::function<void()>& work) {
  agree_on(ranks, "one call different arguments", [&] {
    work();
    return terms{};
  });
}

}  // namespace wavefold::detail::mpi
