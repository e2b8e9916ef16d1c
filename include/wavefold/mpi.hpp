// Reductions, scans and order statistics over the ranks of an MPI communicator, as if their inputs stood one after
// another. Each rank works on its own device, and what it sends does not grow with its share.
#pragma once

#include <mpi.h>

#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "wavefold/calls/mpi/picks.hpp"
#include "wavefold/calls/mpi/quantiles.hpp"
#include "wavefold/wavefold.hpp"

// Microsoft's MPI has a calling convention of its own on 32-bit Windows.
#ifdef MPIAPI
#define WAVEFOLD_MPI_CALL MPIAPI
#else
#define WAVEFOLD_MPI_CALL
#endif

namespace wavefold {
namespace detail::mpi {

inline terms terms_of(const unfinished& mine) {
  return {text(key_of(*mine.op), mine.extents, mine.edges), mine.state.words.size()};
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

enum class merging { all_ranks, earlier_ranks };

/// What the first rank gets of the earlier ones means nothing.
inline unfinished merge_ranks(MPI_Comm ranks, unfinished mine, merging which) {
  if (packed_bytes(mine.state) >> 31 != 0)
    fail(errc::too_large, "the results' states take 2 GiB or more, which MPI cannot count; reduce fewer in one call");
  std::vector<std::byte> packed(packed_bytes(mine.state));
  pack(mine.state, packed.data());
  owned<MPI_Datatype, MPI_Type_free> type(MPI_DATATYPE_NULL);
  check(MPI_Type_contiguous(static_cast<int>(packed.size()), MPI_BYTE, &type.handle), "MPI_Type_contiguous");
  check(MPI_Type_commit(&type.handle), "MPI_Type_commit");
  check(MPI_Type_set_attr(type.handle, operator_attribute(), &mine), "MPI_Type_set_attr");
  // An operation that does not commute is applied in the order of the ranks, which is how indices count.
  owned<MPI_Op, MPI_Op_free> op(MPI_OP_NULL);
  check(MPI_Op_create(merge_packed, /*commute=*/0, &op.handle), "MPI_Op_create");
  if (which == merging::all_ranks) {
    check(MPI_Allreduce(MPI_IN_PLACE, packed.data(), 1, type.handle, op.handle, ranks), "MPI_Allreduce");
  } else {
    check(MPI_Exscan(MPI_IN_PLACE, packed.data(), 1, type.handle, op.handle, ranks), "MPI_Exscan");
  }
  return in_state(mine, unpack(packed.data(), mine.state.words.size()));
}

template <class Result>
Result allreduce(MPI_Comm ranks, const std::function<unfinished()>& reduce) {
  unfinished mine;
  agree_on(ranks, "allreduce different operators, types, bins or shapes of result",
           [&] { return terms_of(mine = reduce()); });
  return wavefold::finish(internals::make<partial<Result>>(merge_ranks(ranks, std::move(mine), merging::all_ranks)));
}

template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> scan(MPI_Comm ranks, const In& input, const scan_recipe<Op>& recipe, const options& options) {
  unfinished mine;
  agree_on(ranks, "a scan different operators or types",
           [&] { return terms_of(mine = run_unfinished(describe(input), bind_for_buffers<In>(recipe.op), options)); });
  const unfinished earlier = merge_ranks(ranks, std::move(mine), merging::earlier_ranks);
  buffers_t<In, Op> out;
  together(ranks, [&] {
    const auto work = job_for(any_job{}, input, recipe);
    if (rank_in(ranks) == 0) return void(out = into_new_buffers<buffers_t<In, Op>>(work, options));
    out = allocate_buffers<buffers_t<In, Op>>(work.in, work.groups);
    scan_after(earlier, work, options, arrays_of(out));
  });
  return out;
}

/// The best of all are among each rank's best, and those stand in the order of their indices wherever they tie.
template <real_input In>
picked_t<In> pick(MPI_Comm ranks, const In& input, const std::function<picking_recipe()>& wanted,
                  const options& options) {
  using value_type = stored_t<real_element_t<In>>;
  picks<value_type> mine, all;
  agree_on(ranks, "top_k or bottom_k different counts or types", [&] {
    const auto [values, indices] = plain_call(options, input, wanted());
    mine = {values.read(), indices.read()};
    all = room_for_all(ranks, mine);
    return terms{text(traits_of(scalar_of<real_element_t<In>>).name, wanted().greatest ? " top" : " bottom"),
                 wanted().count};
  });
  gather_picks(ranks, input.size(), mine, all);
  picked_t<In> out;
  together(ranks, [&] {
    const device on = input.device();
    const auto is_picked = wavefold::map([](auto index) { return index != no_index; }, buffer<u64>(on, all.indices));
    const auto candidates = wavefold::where(buffer<value_type>(on, all.values), is_picked);
    const picks<value_type> best = all.at(std::get<1>(plain_call(options, candidates, wanted())).read());
    out = {buffer<value_type>(on, best.values), buffer<u64>(on, best.indices)};
  });
  return out;
}

/// A quantile of all is one of its two neighbours, so it has the bits that one device gives.
template <quantile_precision Result, real_input In>
std::vector<quantile_t<In, Result>> quantiles(MPI_Comm ranks, const In& input, const std::vector<double>& q,
                                              interpolation method, const options& options) {
  using element_type = real_element_t<In>;
  using result = quantile_t<In, Result>;
  agree_on(ranks, "quantiles different q, methods or types", [&] {
    job_for(any_job{}, input, op::quantiles_as<Result>(q, method));  // Refuses a bad q.
    terms mine{text(traits_of(scalar_of<element_type>).name, sizeof(result), static_cast<int>(method)), q.size()};
    for (const double each : q) mine.key += text(' ', bits_of(each));
    return mine;
  });
  key_search search(ranks, scalar_of<element_type>, [&](u64 prefix, u64 known, u32 shift) {
    const auto digits =
        internals::make<lazy<u32>>(key_digits(describe(input), scalar_of<element_type>, prefix, known, shift));
    return wavefold::histogram(digits, bins{key_search::digit_bins, 0U, key_search::digit_bins}, options).read();
  });
  std::vector<result> out(q.size(), std::numeric_limits<result>::quiet_NaN());
  for (std::size_t i = 0; i < q.size() && search.has_quantiles(); ++i) {
    const key_search::neighbours found = search.around(q[i], method);
    together(ranks, [&] {
      const std::array pair{number_with_key<element_type>(found.lower), number_with_key<element_type>(found.upper)};
      out[i] = wavefold::quantile<Result>(buffer(input.device(), pair), found.part, method, options);
    });
  }
  return out;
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

/// This rank's part of the scan of all the inputs, in new buffers of its own input's shape. Indices count through the
/// ranks.
template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> inclusive_scan(MPI_Comm ranks, const In& input, const Op& op, const options& options = {}) {
  return detail::mpi::scan(ranks, input, op::inclusive(op), options);
}

template <reduction_input In, reduction_operator Op>
buffers_t<In, Op> exclusive_scan(MPI_Comm ranks, const In& input, const Op& op, const options& options = {}) {
  return detail::mpi::scan(ranks, input, op::exclusive(op), options);
}

/// Every rank gets the k greatest of all, in new buffers on its input's device. Indices count through the ranks.
template <real_input In, std::integral K>
picked_t<In> top_k(MPI_Comm ranks, const In& input, K k, const options& options = {}) {
  return detail::mpi::pick(
      ranks, input, [k] { return op::top_k(k); }, options);
}

template <real_input In, std::integral K>
picked_t<In> bottom_k(MPI_Comm ranks, const In& input, K k, const options& options = {}) {
  return detail::mpi::pick(
      ranks, input, [k] { return op::bottom_k(k); }, options);
}

/// Every rank gets the bits that `wf::quantiles` would give for all the inputs on one device.
template <quantile_precision Result = void, real_input In>
std::vector<quantile_t<In, Result>> quantiles(MPI_Comm ranks, const In& input, const std::vector<double>& q,
                                              interpolation method, const options& options = {}) {
  return detail::mpi::quantiles<Result>(ranks, input, q, method, options);
}
template <quantile_precision Result = void, real_input In>
std::vector<quantile_t<In, Result>> quantiles(MPI_Comm ranks, const In& input, const std::vector<double>& q,
                                              const options& options = {}) {
  return mpi::quantiles<Result>(ranks, input, q, interpolation::linear, options);
}

template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> quantile(MPI_Comm ranks, const In& input, double q, interpolation method,
                                const options& options = {}) {
  return mpi::quantiles<Result>(ranks, input, {q}, method, options)[0];
}
template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> quantile(MPI_Comm ranks, const In& input, double q, const options& options = {}) {
  return mpi::quantile<Result>(ranks, input, q, interpolation::linear, options);
}

template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> median(MPI_Comm ranks, const In& input, interpolation method, const options& options = {}) {
  return mpi::quantile<Result>(ranks, input, 0.5, method, options);
}
template <quantile_precision Result = void, real_input In>
quantile_t<In, Result> median(MPI_Comm ranks, const In& input, const options& options = {}) {
  return mpi::median<Result>(ranks, input, interpolation::linear, options);
}

}  // namespace mpi
}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/algorithms/shares.hpp"
#include "wavefold/engine/include_part.hpp"
