// What a search's kernel is specialised for.
//
// Its input has the queries' operands; then the index to try, which the kernel supplies; then those of the table,
// gathered by that index, of which the first is the table's length. The map says whether that element of the table
// comes before the query.
#pragma once

#include "wavefold/algorithms/family.hpp"

namespace wavefold::detail {

/// Where the index stands among some operands, or their specs.
template <std::ranges::random_access_range Operands>
std::size_t probe_among(const Operands& operands) {
  const auto is_supplied = [](const auto& o) { return o.kind == &supplied_operand; };
  return static_cast<std::size_t>(std::ranges::find_if(operands, is_supplied) - operands.begin());
}

struct search_spec : kernels::kernel_spec {
  scalar result = scalar::uint64;
  /// A lane takes `loads` queries in rising order, and searches onwards from each result. Otherwise it takes that many
  /// side by side.
  bool queries_rise = false;
  /// The first levels of every search, whose elements a workgroup keeps in shared memory.
  u32 cached_levels = 0;

  u32 tile_queries() const { return tuning.workgroup_size * loads; }
  std::size_t probe() const { return probe_among(operands); }
  bool is_cached(std::size_t i) const { return i > probe() && operands[i].kind->varies; }
  u32 cached_words() const {
    u32 words = 0;
    for (std::size_t i = 0; i < operands.size(); ++i)
      words +=
          is_cached(i) ? operands[i].kind->parts(operands[i].type) * ir::words_of(ir::type_of(operands[i].type)) : 0;
    return words;
  }
};

inline search_spec specify_search(const request& work, const settings& wanted, const device_capabilities& device) {
  constexpr u32 most_cached_levels = 13, rising_run = 32;
  constexpr u64 least_queries_to_cache = 1 << 21;
  search_spec spec{{kernels::without_combining(wanted, device), device, nullptr, work.operands, work.map},
                   work.results[0]};
  spec.tuning.load_bytes = 4;
  spec.kept_rank = std::max(work.ranks()[0], 1U);
  spec.reduced_rank = 0;
  spec.queries_rise = work.layout.queries_rise;
  spec.loads = spec.queries_rise ? rising_run : std::min(spec.tuning.loads_in_flight, 4U);
  const bool has_many = work.input_bytes / work.element_bytes >= least_queries_to_cache;
  if (has_many && !spec.queries_rise && spec.tuning.workgroup_size > 1 && spec.cached_words() != 0)
    spec.cached_levels = std::min<u32>(
        most_cached_levels, static_cast<u32>(std::bit_width(device.shared_bytes / 4 / spec.cached_words())) - 1);
  // The last steps of a search read one cache line, which must stay in the cache between them. So a compute unit runs
  // few searches at once, in one workgroup.
  if (spec.cached_levels != 0)
    spec.tuning.workgroup_size = std::bit_floor(std::min(device.max_workgroup_size, 1024U)), spec.loads = 1;
  return spec;
}

}  // namespace wavefold::detail
