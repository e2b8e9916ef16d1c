// Reduces an input that comes in pieces: each to an unfinished state, and the states merged on the host.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/host/state.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY unfinished run_unfinished(const input& in, const reducer_ptr& op, const options& options) {
  partial_state state{std::vector<u32>(state_words(*op)), size_of(in.extents)};
  fetch_once({whole_reduction(), op, options}, in, true, std::as_writable_bytes(std::span(state.words)));
  return {op, std::move(state)};
}

WAVEFOLD_ENGINE_ENTRY const std::string& key_of(const reducer& op) { return op.key; }

WAVEFOLD_ENGINE_ENTRY unfinished merged(const unfinished& earlier, const unfinished& later) {
  if (!earlier.op || !later.op) return earlier.op ? earlier : later;
  if (earlier.op->key != later.op->key) {
    fail(errc::invalid_argument,
         "these partial results come from different operators or element types, so they cannot be merged");
  }
  return {earlier.op, host::merge(*earlier.op, earlier.state, later.state)};
}

WAVEFOLD_ENGINE_ENTRY void finish_fields(const unfinished& whole, std::span<result_field> out) {
  if (!whole.op)
    fail(errc::invalid_argument, "a default partial has no operator to finish; merge at least one piece into it");
  host::finish(*whole.op, whole.state, out);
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
