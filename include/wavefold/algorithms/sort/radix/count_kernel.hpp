// Counts the digits of each run of a radix pass, and of each batch of runs.
#pragma once

#include "wavefold/algorithms/sort/radix/context.hpp"

namespace wavefold::detail::kernels {

class radix_count_kernel : radix_context {
 public:
  explicit radix_count_kernel(const radix_spec& what) : radix_context(what, 0) {}

  /// Neighbouring lanes count in different copies, so that equal digits seldom meet on one word.
  generated_kernel count_runs() {
    const u32 copies = std::min(lanes, 8U);
    const run mine(*this);
    ir::loop(lane, digit_count * copies, lanes, [&](value at) { shared_store(at, b.word(0)); });
    group.barrier();
    ir::loop(mine.begin, mine.end, own.tile, [&](value first) {
      std::vector<sorted_row::record> records;
      for (u32 i = 0; i < spec.loads; ++i) records.push_back(mine.at(first + i * lanes + lane));
      for (const sorted_row::record& r : records)
        shared_fetch_add(*this, digit_of(r) * copies + lane % copies, as_word(r.counts));
    });
    group.barrier();
    ir::loop(lane, digit_count, lanes, [&](value digit) {
      value total = b.word(0);
      for (u32 copy = 0; copy < copies; ++copy)
        total = total + shared_load(digit * copies + (lane / 4 + copy) % copies);
      scratch.store(counts_of(mine.row, mine.index) + digit, total);
    });
    return finish(group.pinned_subgroup_size(), digit_count * copies).in_role("count");
  }

  /// A workgroup for each batch.
  generated_kernel add_batches() {
    const value row = group_id() / a.batches, batch = group_id() % a.batches, first = batch * runs_in_a_batch;
    ir::loop(lane, digit_count, lanes, [&](value digit) {
      const values sums =
          sums_of(counts_of(row, first) + digit, ir::lesser(a.runs - first, runs_in_a_batch), b.word(0));
      scratch.store(counts_of(row, a.runs + batch) + digit, sums[0]);
    });
    return finish(group.pinned_subgroup_size(), 0).in_role("batches");
  }
};

}  // namespace wavefold::detail::kernels
