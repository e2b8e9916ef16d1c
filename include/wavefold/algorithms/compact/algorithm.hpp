// Compaction: the elements that count, or the first of each run of equal ones.
#pragma once

#include "wavefold/algorithms/compact/family.hpp"
#include "wavefold/algorithms/relayout_steps.hpp"
#include "wavefold/api/scans.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY const algorithm& compaction() { return relaying_algorithm_of<compaction_family>(); }

/// Enqueues a job whose last output is a count, and gives the array for that.
inline array enqueue_counted(std::vector<array> outputs, const job& work, const options& options) {
  outputs.push_back(allocate_array(work.in.device, scalar::uint64, {}));
  enqueue_once({work.algorithm, work.op, options}, {work.in, work.groups, outputs});
  return outputs.back();
}

/// The same, and waits for the count.
inline u64 counted_into(const std::vector<array>& outputs, const job& work, const options& options) {
  u64 count = 0;
  read_elements(enqueue_counted(outputs, work, options), 0, std::as_writable_bytes(std::span(&count, 1)));
  return count;
}

/// A first call counts, so the arrays are no longer than they need be. If it has room for them all, a copy takes the
/// place of the second call. It has that for a small input, and for a few runs, whose passes over the input are slow.
WAVEFOLD_ENGINE_ENTRY std::vector<array> packed_exactly(const job& work, scalar_list types, const options& options) {
  constexpr u64 elements_for_a_run = 32, small_input = 1 << 18;
  const bool finds_runs = work.groups.yields == yield::runs;
  const auto with_room = [&](u64 room) {
    std::vector<array> out;
    for (const scalar& type : types)
      out.push_back(allocate_array(work.in.device, type, room + (finds_runs && &type == &types.back() ? 1 : 0)));
    return out;
  };
  const u64 size = size_of(work.in.extents);
  const u64 guess = size <= small_input ? size : finds_runs ? size / elements_for_a_run : 0;
  std::vector<array> first = with_room(guess);
  const u64 count = counted_into(first, work, options);
  if (count == guess) return first;
  if (count > guess) first.clear();
  std::vector<array> out = with_room(count);
  for (std::size_t i = 0; i < first.size(); ++i)
    assign_once(out[i], sliced(input_of(first[i]), 0, out[i].where.size(), 1));
  if (count > guess) enqueue_counted(out, work, options);
  return out;
}

}  // namespace wavefold::detail
