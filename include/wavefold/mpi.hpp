// One reduction over the ranks of an MPI communicator: each reduces on its own device, and the states are merged.
#pragma once

#include <mpi.h>

#include <array>
#include <cstring>
#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "wavefold/wavefold.hpp"

// Microsoft's MPI has a calling convention of its own on 32-bit Windows.
#ifdef MPIAPI
#define WAVEFOLD_MPI_CALL MPIAPI
#else
#define WAVEFOLD_MPI_CALL
#endif

namespace wavefold {
namespace detail::mpi {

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
  if (started == 0 || ended != 0) fail(errc::invalid_argument, "call allreduce between MPI_Init and MPI_Finalize");
  if (ranks == MPI_COMM_NULL) fail(errc::invalid_argument, "the communicator is null; call allreduce on members only");
  check(MPI_Comm_test_inter(ranks, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) {
    fail(errc::invalid_argument, "an intercommunicator has no order of ranks; join it with MPI_Intercomm_merge");
  }
  check(MPI_Comm_rank(ranks, &rank), "MPI_Comm_rank");
  return static_cast<u64>(rank);
}

/// Gives what `reduce` gives, if it succeeds on every rank with the same operator. Otherwise every rank throws.
inline unfinished agree_on(MPI_Comm ranks, const std::function<unfinished()>& reduce) {
  const u64 rank = rank_in(ranks);
  unfinished mine;
  const auto [failure, why] = catch_any([&] { mine = reduce(); });
  std::array<char, 1024> message{};
  why.copy(message.data(), message.size() - 1);

  // The least of a number and the least of its complement are complements only if every rank has that number.
  constexpr i64 nobody = i64{1} << 32;
  const auto key =
      static_cast<i64>(mine.op ? std::hash<std::string>{}(text(key_of(*mine.op), mine.extents, mine.edges)) : 0);
  const auto size = static_cast<i64>(mine.state.words.size());
  std::array<i64, 5> least{failure ? static_cast<i64>(rank) : nobody, key, ~key, size, ~size};
  check(MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT64_T, MPI_MIN, ranks), "MPI_Allreduce");

  if (least[0] != nobody) {
    check(MPI_Bcast(message.data(), message.size(), MPI_CHAR, static_cast<int>(least[0]), ranks), "MPI_Bcast");
    if (failure) std::rethrow_exception(failure);
    fail(errc::remote_failure, "rank ", least[0], " failed: ", message.data());
  }
  if (least[1] != ~least[2] || least[3] != ~least[4]) {
    fail(errc::invalid_argument,
         "the ranks gave allreduce different operators, types, bins or shapes of result; give it the same");
  }
  return mine;
}

template <class Handle, auto Free>
struct owned : immovable {
  explicit owned(Handle null_handle) : handle(null_handle), null(null_handle) {}
  ~owned() {
    if (handle != null) Free(&handle);
  }

  Handle handle;
  Handle null;
};

/// A state travels as its count and then its words.
inline void pack(const partial_state& state, std::byte* to) {
  std::memcpy(to, &state.count, sizeof(u64));
  std::memcpy(to + sizeof(u64), state.words.data(), state.words.size() * sizeof(u32));
}

inline partial_state unpack(const std::byte* from, std::size_t words) {
  partial_state state{std::vector<u32>(words)};
  std::memcpy(&state.count, from, sizeof(u64));
  std::memcpy(state.words.data(), from + sizeof(u64), words * sizeof(u32));
  return state;
}

inline std::size_t packed_bytes(const partial_state& state) { return sizeof(u64) + state.words.size() * sizeof(u32); }

inline unfinished in_state(const unfinished& model, partial_state state) {
  return {model.op, std::move(state), model.extents, model.device};
}

/// MPI gives a user's function no context but the datatype, so the operator is an attribute of that.
inline int operator_attribute() {
  static const int key = [] {
    int made = 0;
    check(MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &made, nullptr),
          "MPI_Type_create_keyval");
    return made;
  }();
  return key;
}

/// Only memory can run out here, and an exception must not unwind through MPI.
inline void WAVEFOLD_MPI_CALL merge_packed(void* earlier, void* later, int* count, MPI_Datatype* type) noexcept {
  const unfinished* model = nullptr;
  int found = 0;
  MPI_Type_get_attr(*type, operator_attribute(), static_cast<void*>(&model), &found);
  const std::size_t words = model->state.words.size();
  for (std::size_t i = 0; i < static_cast<std::size_t>(*count); ++i) {
    const std::byte* first = static_cast<const std::byte*>(earlier) + i * packed_bytes(model->state);
    std::byte* second = static_cast<std::byte*>(later) + i * packed_bytes(model->state);
    pack(merged(in_state(*model, unpack(first, words)), in_state(*model, unpack(second, words))).state, second);
  }
}

inline unfinished merge_ranks(MPI_Comm ranks, unfinished mine) {
  if (packed_bytes(mine.state) >> 31 != 0)
    fail(errc::too_large, "the results' states take 2 GiB or more, which MPI cannot count; reduce fewer in one call");
  std::vector<std::byte> packed(packed_bytes(mine.state));
  pack(mine.state, packed.data());
  owned<MPI_Datatype, MPI_Type_free> type(MPI_DATATYPE_NULL);
  check(MPI_Type_contiguous(static_cast<int>(packed.size()), MPI_BYTE, &type.handle), "MPI_Type_contiguous");
  check(MPI_Type_commit(&type.handle), "MPI_Type_commit");
  check(MPI_Type_set_attr(type.handle, operator_attribute(), &mine), "MPI_Type_set_attr");
  // An operation that does not commute is applied in the order of the ranks, which is how indices count.
  owned<MPI_Op, MPI_Op_free> merging(MPI_OP_NULL);
  check(MPI_Op_create(merge_packed, /*commute=*/0, &merging.handle), "MPI_Op_create");
  check(MPI_Allreduce(MPI_IN_PLACE, packed.data(), 1, type.handle, merging.handle, ranks), "MPI_Allreduce");
  return in_state(mine, unpack(packed.data(), mine.state.words.size()));
}

template <class Result>
Result allreduce(MPI_Comm ranks, const std::function<unfinished()>& reduce) {
  return wavefold::finish(internals::make<partial<Result>>(merge_ranks(ranks, agree_on(ranks, reduce))));
}

}  // namespace detail::mpi

namespace mpi {

/// As `reduce` of all the ranks' inputs, one after another. Every rank calls it, with the same operator and element
/// types, and gets the result. If one fails it throws its own error, and the others throw `errc::remote_failure`.
template <reduction_input In, reduction_operator Op>
result_t<In, Op> allreduce(MPI_Comm ranks, const In& input, const Op& op, const options& options = {}) {
  return detail::mpi::allreduce<result_t<In, Op>>(
      ranks, [&] { return detail::internals::of(wavefold::reduce_partial(input, op, options)); });
}

/// Along axes or by key, to new buffers on the input's device. The results must have one shape on every rank.
template <reduction_input In, reduction_operator Op, class By>
requires std::same_as<By, axes> || std::same_as<By, keys> buffers_t<In, Op> allreduce(MPI_Comm ranks, const In& input,
                                                                                      const Op& op, const By& by,
                                                                                      const options& options = {}) {
  return detail::mpi::allreduce<buffers_t<In, Op>>(
      ranks, [&] { return detail::internals::of(wavefold::reduce_partial(input, op, by, options)); });
}

/// The `histogram` of all the ranks' inputs.
template <real_input In>
buffer<std::uint64_t> allreduce(MPI_Comm ranks, const In& input, const bins& by, const options& options = {}) {
  return detail::mpi::allreduce<buffer<std::uint64_t>>(
      ranks, [&] { return detail::internals::of(wavefold::reduce_partial(input, by, options)); });
}

template <real_input In, reduction_input Weights>
weighted_t<Weights> allreduce(MPI_Comm ranks, const In& input, const bins& by, const Weights& weights,
                              const options& options = {}) {
  return detail::mpi::allreduce<weighted_t<Weights>>(
      ranks, [&] { return detail::internals::of(wavefold::reduce_partial(input, by, weights, options)); });
}

/// The same for a rank that has merged several devices or pieces of its own.
template <class Result>
Result allreduce(MPI_Comm ranks, const partial<Result>& mine) {
  return detail::mpi::allreduce<Result>(ranks, [&] {
    if (!detail::internals::of(mine).op) {
      detail::fail(errc::invalid_argument, "a default partial has no operator; on a rank with no data, pass the ",
                   "reduce_partial of an empty buffer");
    }
    return detail::internals::of(mine);
  });
}

}  // namespace mpi
}  // namespace wavefold
