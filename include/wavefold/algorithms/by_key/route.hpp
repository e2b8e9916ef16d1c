// Chooses how a reduction by key runs: through a table of atomic totals, through private tables, or by sorting.
#pragma once

#include "wavefold/algorithms/by_key/atomic/family.hpp"
#include "wavefold/algorithms/by_key/private_table/family.hpp"
#include "wavefold/algorithms/by_key/sorted/reduction.hpp"
#include "wavefold/algorithms/relayout_steps.hpp"

namespace wavefold::detail {

class keyed_route {
 public:
  /// `in` has its keys as its first component, and `op` is a `keyed_reducer`.
  keyed_route(const input& in, const grouping& groups, const reducer& op)
      : in_(in),
        keys_(*groups.keys),
        op_(op),
        elements_(size_of(in.extents)),
        cells_(size_of(groups.result_shape(in.extents))) {}

  /// Histograms only count and add, so they need no route but the atomic table.
  const algorithm& choose() const {
    const bool is_atomic = kernels::atomic_form::exists(op_) && (!op_.indexed || elements_ < ~u32{0});
    const algorithm& table = is_atomic ? relaying_algorithm_of<tally_family>() : algorithm_of<partition_family>();
    if (!keys_.source && !is_atomic) {
      fail(errc::too_large, "a histogram's weights have more than ", kernels::atomic_form::most_fields,
           " real parts; sum them in several calls");
    }
    if (!keys_.source) return table;
    if (in_.device->info().backend == "host")
      return op_.builtin != ir::builtin::none || elements_ < least_to_sort_on_host ? table : sorted_reduction();
    const bool has_table =
        is_atomic ? !sorting_beats_atomics()
                  : in_.extents.rank() == 1 && partition_family::holds(cells_, op_, in_.device->capabilities());
    return has_table ? table : sorted_reduction();
  }

 private:
  /// Tracing the steps takes as long as the host's plain way does on this many elements.
  static constexpr u64 least_to_sort_on_host = 8192;
  /// With more cells than this, most atomics go to scratch and not to shared memory.
  static constexpr u64 most_cells_on_chip = 1 << 15;
  /// Sorting one index for a row of this many elements costs less than the row's atomics in scratch.
  static constexpr u64 least_columns_to_sort = 16;
  /// Below these sizes of the input and of the table, a sort's dozen launches take longer than the table does.
  static constexpr u64 least_elements_to_sort = 1 << 22, small_table_bytes = 32 << 20;
  /// What a sort's temporaries take for each entry, and so what a table may take for each element.
  static constexpr u64 sort_bytes_per_entry = 16;
  /// A table that scratch cannot hold is filled in blocks, each of which reads the input. It may take 4 blocks if its
  /// cells are plain counts or extremes, or number at most 2^20, whose words in use stay in a large GPU's cache.
  static constexpr u64 most_blocks = 4, most_cached_cells = 1 << 20;

  bool sorting_beats_atomics() const {
    if (cells_ <= most_cells_on_chip) return false;
    if (cells_ / keys_.count >= least_columns_to_sort && elements_ >= least_elements_to_sort) return true;
    composer sample({&in_, 1});
    const u64 cell_bytes =
        u64{4} * kernels::atomic_form(op_, {sample.parts, sample.b.truth(true), sample.b.word(0)}).words();
    const u64 scratch = device_capabilities{}.max_binding_bytes;
    if (cell_bytes <= 8) return cells_ * cell_bytes > most_blocks * scratch;
    const u64 blocks = cells_ <= most_cached_cells ? most_blocks : 1;
    return cells_ * cell_bytes > std::clamp(sort_bytes_per_entry * elements_, small_table_bytes, blocks * scratch);
  }

  const input& in_;
  const keying& keys_;
  const reducer& op_;
  u64 elements_, cells_;
};

}  // namespace wavefold::detail
