// The tuning policy: everything about a kernel and its launch that may change its speed but not its meaning.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "wavefold/core/text.hpp"

namespace wavefold {

/// How the invocations of a workgroup combine their states.
enum class strategy { automatic, shared_memory, hybrid, workgroup };

/// Whether neighbouring workgroups take neighbouring tiles, or each takes one run of them, as a CPU's caches need.
enum class traversal { striped, contiguous };

/// Whether the hybrid uses its subgroups before the shared memory or after it.
enum class hybrid_order { subgroup_first, subgroup_last };

/// The kernels. A call's operator and layout pick one.
enum class kernel_family {
  flat,
  short_rows,
  rows,
  columns,
  segments,
  exact,
  store,
  tally,
  partition,
  scan,
  short_scan,
  axis_scan,
  segmented_scan,
  compaction,
  ordered,
  ordered_segments,
  select,
  short_select,
  image,
  map_along,
  search,
  sort,
  short_sort,
  windows,
  indexed_store
};

namespace detail {

struct named_family {
  kernel_family family;
  std::string_view name;            ///< In logs and tuning rows. Users keep those rows, so a name never changes.
  std::string_view algorithm = {};  ///< In the names of its kernels, unless its own name says it.
};

/// The one table of families, in the order of the enumeration.
inline constexpr named_family kernel_families[] = {
    {kernel_family::flat, "flat", "reduce"},
    {kernel_family::short_rows, "short_rows", "reduce"},
    {kernel_family::rows, "rows", "reduce"},
    {kernel_family::columns, "columns", "reduce"},
    {kernel_family::segments, "segments", "reduce"},
    {kernel_family::exact, "exact", "reduce"},
    {kernel_family::store, "store"},
    {kernel_family::tally, "tally", "by_key"},
    {kernel_family::partition, "partition", "by_key"},
    {kernel_family::scan, "scan"},
    {kernel_family::short_scan, "short_scan"},
    {kernel_family::axis_scan, "axis_scan"},
    {kernel_family::segmented_scan, "segmented_scan"},
    {kernel_family::compaction, "compaction"},
    {kernel_family::ordered, "ordered", "reduce"},
    {kernel_family::ordered_segments, "ordered_segments", "reduce"},
    {kernel_family::select, "select"},
    {kernel_family::short_select, "short_select"},
    {kernel_family::image, "image", "reduce"},
    {kernel_family::map_along, "map_along"},
    {kernel_family::search, "search"},
    {kernel_family::sort, "sort"},
    {kernel_family::short_sort, "short_sort"},
    {kernel_family::windows, "windows"},
    {kernel_family::indexed_store, "indexed_store"},
};

}  // namespace detail

/// Where a plan's settings came from.
enum class settings_source { caller, cache, table, search, nearest_default };

/// Sizes are powers of two. They are upper bounds: a plan lowers what the device or the operator cannot take.
struct settings {
  wavefold::strategy strategy = strategy::shared_memory;
  std::uint32_t workgroup_size = 256;
  std::uint32_t load_bytes = 16;      ///< What an invocation reads from one place, 4 to 64.
  std::uint32_t loads_in_flight = 4;  ///< Loads issued before any is used, 1 to 16.
  std::uint32_t groups_per_unit = 8;  ///< Workgroups launched per compute unit. Any positive number.
  wavefold::traversal traversal = traversal::striped;
  bool unrolled_tree = true;
  hybrid_order order = hybrid_order::subgroup_first;
  std::uint32_t shuffle_divisor = 1;  ///< The hybrid shuffles over a full (1), half (2) or quarter (4) subgroup.
  bool single_launch = true;          ///< The last workgroup to arrive folds the partial results.
  std::uint32_t tiles_per_lane = 1;   ///< A row or segment gets more lanes once each would have more tiles than this.
  std::uint32_t tile_width = 16;      ///< Lanes side by side in a tile of an image. The rest go below them.

  friend bool operator==(const settings&, const settings&) = default;
};

constexpr std::string_view to_string(strategy choice) {
  switch (choice) {
    case strategy::shared_memory: return "shared_memory";
    case strategy::hybrid: return "hybrid";
    case strategy::workgroup: return "workgroup";
    default: return "automatic";
  }
}

constexpr std::string_view to_string(traversal choice) {
  return choice == traversal::striped ? "striped" : "contiguous";
}

constexpr std::string_view to_string(hybrid_order choice) {
  return choice == hybrid_order::subgroup_first ? "subgroup_first" : "subgroup_last";
}

constexpr std::string_view to_string(kernel_family family) {
  for (const detail::named_family& entry : detail::kernel_families) {
    if (entry.family == family) return entry.name;
  }
  return "unknown";
}

constexpr std::string_view to_string(settings_source source) {
  switch (source) {
    case settings_source::caller: return "caller";
    case settings_source::cache: return "cache";
    case settings_source::table: return "table";
    case settings_source::search: return "search";
    default: return "default";
  }
}

inline std::string to_string(const settings& s) {
  return detail::text("strategy=", to_string(s.strategy), " workgroup_size=", s.workgroup_size,
                      " load_bytes=", s.load_bytes, " loads_in_flight=", s.loads_in_flight,
                      " groups_per_unit=", s.groups_per_unit, " traversal=", to_string(s.traversal),
                      " unrolled_tree=", s.unrolled_tree, " order=", to_string(s.order),
                      " shuffle_divisor=", s.shuffle_divisor, " single_launch=", s.single_launch,
                      " tiles_per_lane=", s.tiles_per_lane, " tile_width=", s.tile_width);
}

}  // namespace wavefold
