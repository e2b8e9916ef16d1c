// Reduces an input that comes in pieces: each to an unfinished state, and the states merged on the host.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/algorithms/reduce/algorithm.hpp"
#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY unfinished run_unfinished(const input& in, const reducer_ptr& op, const options& options) {
  partial_state state{std::vector<u32>(state_words(*op)), size_of(in.extents)};
  fetch_once({whole_reduction(), op, options}, in, true, std::as_writable_bytes(std::span(state.words)));
  return {op, std::move(state)};
}

WAVEFOLD_ENGINE_ENTRY unfinished run_unfinished(const task& what, const input& in, const grouping& groups) {
  refuse_in_capture("reduce_partial", "use wf::reduce, which leaves its results in buffers");
  const shape extents = groups.result_shape(in.extents);
  const u64 results = size_of(extents);
  // A power of two apart, so that no state lies across two allocations.
  const std::size_t words = state_words(*what.op), pitch = std::bit_ceil(words);
  const array room = allocate_array(in.device, scalar::uint32, {results, pitch});
  array states{room.data, room.type, layout::dense(extents)};
  for (std::size_t axis = 0; axis < extents.rank(); ++axis) states.where.steps[axis] *= static_cast<i64>(pitch);
  enqueue_once(what, {in, groups, {&states, 1}, true});

  partial_state state{std::vector<u32>(static_cast<std::size_t>(results) * pitch), 1};
  read_elements(room, 0, std::as_writable_bytes(std::span(state.words)));
  for (std::size_t i = 1; i < results; ++i) std::memmove(&state.words[i * words], &state.words[i * pitch], 4 * words);
  state.words.resize(static_cast<std::size_t>(results) * words);
  state.count = groups.length_in(in.extents);
  return {what.op, std::move(state), extents, in.device};
}

WAVEFOLD_ENGINE_ENTRY const std::string& key_of(const reducer& op) { return op.key; }

WAVEFOLD_ENGINE_ENTRY unfinished merged(const unfinished& earlier, const unfinished& later) {
  if (!earlier.op || !later.op) return earlier.op ? earlier : later;
  if (earlier.op->key != later.op->key) {
    fail(errc::invalid_argument,
         "these partial results come from different operators or element types, so they cannot be merged");
  }
  if (!earlier.device) return {earlier.op, host::merge(*earlier.op, earlier.state, later.state)};
  if (earlier.extents != later.extents) {
    fail(errc::shape_mismatch, "these partial results have the shapes ", earlier.extents, " and ", later.extents,
         ", so they cannot be merged");
  }
  if (earlier.edges != later.edges)
    fail(errc::invalid_argument, "these partial results have different bins, so they cannot be merged");
  const trap_guard masked;
  const host::many_states states(*earlier.op);
  unfinished both = earlier;
  std::vector<host::many_states::pair> pairs;
  for (std::size_t at = 0; at < both.state.words.size(); at += states.words())
    pairs.push_back({&both.state.words[at], &later.state.words[at]});
  states.merge(pairs, earlier.state.count);
  both.state.count += later.state.count;
  return both;
}

inline const reducer& operator_of_partial(const unfinished& whole) {
  if (!whole.op)
    fail(errc::invalid_argument, "a default partial has no operator to finish; merge at least one piece into it");
  return *whole.op;
}

WAVEFOLD_ENGINE_ENTRY void finish_fields(const unfinished& whole, std::span<result_field> out) {
  host::finish(operator_of_partial(whole), whole.state, out);
}

WAVEFOLD_ENGINE_ENTRY std::vector<array> finish_arrays(const unfinished& whole, std::shared_ptr<device_engine> device) {
  const trap_guard masked;
  const host::many_states states(operator_of_partial(whole));
  if (!device) device = whole.device;
  host::device memory;
  std::vector<array> out;
  for (const scalar type : whole.op->results) {
    out.push_back({allocate_storage(memory, memory.capabilities(), size_of(whole.extents) * bytes_of(type)), type,
                   layout::dense(whole.extents)});
  }
  states.finish([&](u64 i) { return &whole.state.words[static_cast<std::size_t>(i) * states.words()]; }, out);
  for (array& field : out) {
    std::vector<std::byte> bytes(static_cast<std::size_t>(size_of(whole.extents)) * bytes_of(field.type));
    field.data->read(memory, 0, bytes);
    field = allocate_array(device, field.type, whole.extents);
    write_dense(field, bytes);
  }
  return out;
}

inline u64 size_of(const host_operand& o) { return o.bytes.size() / bytes_of(o.type); }

WAVEFOLD_ENGINE_ENTRY unfinished stream(const std::shared_ptr<device_engine>& device,
                                        std::initializer_list<host_operand> operands, const reducer_ptr& op,
                                        const options& options) {
  constexpr u64 piece_bytes = u64{32} << 20;
  const u64 size = size_of(*operands.begin());
  u64 bytes_each = 0;
  for (const host_operand& o : operands) {
    if (size_of(o) != size)
      fail(errc::shape_mismatch, "the host ranges have ", size, " and ", size_of(o), " elements; they must be equal");
    bytes_each += bytes_of(o.type);
  }
  const u64 piece = std::min(size, std::min(piece_bytes, device->capabilities().max_allocation_bytes) / bytes_each);
  input in{device, piece, {}, nullptr};
  for (const host_operand& o : operands) in.operands.push_back(stored(allocate_array(device, o.type, piece)));

  // Pieces merge as a binary counter carries, which continues the kernels' cascade.
  std::vector<unfinished> pending;
  for (u64 first = 0; first < size || pending.empty(); first += piece) {
    in.extents[0] = std::min(piece, size - first);
    const host_operand* from = operands.begin();
    for (operand& o : in.operands) {
      o.where.extents = in.extents;
      write_dense(o, from++->bytes.subspan(static_cast<std::size_t>(first) * bytes_of(o.type),
                                           static_cast<std::size_t>(in.extents[0]) * bytes_of(o.type)));
    }
    unfinished next = run_unfinished(in, op, options);
    for (; !pending.empty() && (pending.back().state.count <= next.state.count || first + piece >= size);
         pending.pop_back()) {
      next = merged(pending.back(), next);
    }
    pending.push_back(std::move(next));
  }
  return pending[0];
}

}  // namespace wavefold::detail
