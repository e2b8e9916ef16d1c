// The fields of a tuning row after its family: their keys, the values that each may hold, and their places in a `row`.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <string_view>

#include "wavefold/tuning/rows.hpp"
#include "wavefold/tuning/scanner.hpp"

namespace wavefold::detail::tuning {

/// It holds one of `words`, stored as its place in that list, or else a number from `least` to `most`.
struct row_field {
  std::string_view name;
  std::string_view words = {};
  u32 least = 0;
  u32 most = 0;
  bool power_of_two = false;

  /// Empty past the end of the list.
  std::string_view word_at(u32 place) const {
    std::string_view rest = words;
    for (; place > 0 && !rest.empty(); --place) rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
    return take_until(rest, " ");
  }

  bool parse(std::string_view value, u32& cell) const {
    if (words.empty()) {
      return parse_whole(value, cell) && cell >= least && cell <= most && (!power_of_two || std::has_single_bit(cell));
    }
    for (cell = 0; !word_at(cell).empty(); ++cell) {
      if (word_at(cell) == value) return true;
    }
    return false;
  }

  /// For a value that does not parse.
  std::string complaint(std::string_view value) const {
    const std::string start = text(name, " is ", excerpt(value), ", but must be ");
    if (!words.empty()) return text(start, "one of: ", words);
    return text(start, power_of_two ? "a power of two" : "a whole number", " from ", least, " to ", most);
  }
};

/// The settings are spelled as `to_string` spells them, so those of a log line can be pasted into a row.
inline constexpr row_field row_fields[] = {
    {"element", {}, 1, 1U << 16},
    {"state", {}, 1, 1U << 16},
    {"size", "tiny small medium large huge"},
    {"origin", "measured published default"},
    {"strategy", "shared_memory hybrid workgroup"},
    {"workgroup_size", {}, 1, 1U << 16, true},
    {"load_bytes", {}, 4, 64, true},
    {"loads_in_flight", {}, 1, 16, true},
    {"groups_per_unit", {}, 1, 1U << 16},
    {"traversal", "striped contiguous"},
    {"unrolled_tree", {}, 0, 1},
    {"order", "subgroup_first subgroup_last"},
    {"shuffle_divisor", {}, 1, 4, true},
    {"single_launch", {}, 0, 1},
    {"tiles_per_lane", {}, 1, 1U << 16},
    {"tile_width", {}, 1, 1024, true},
};
/// The rest are written only where they differ from the default. So a field that a later release appends does not hide
/// the rows that leave it alone from this one.
inline constexpr std::size_t fields_always_written = 9;

using cells = std::array<u32, std::size(row_fields)>;

inline cells cells_of(const row& r) {
  const auto place = [](auto choice) { return static_cast<u32>(choice); };
  const settings& s = r.settings;
  return {r.element_bytes,       r.state_bytes,          place(r.size),          place(r.origin),
          place(s.strategy) - 1, s.workgroup_size,       s.load_bytes,           s.loads_in_flight,
          s.groups_per_unit,     place(s.traversal),     place(s.unrolled_tree), place(s.order),
          s.shuffle_divisor,     place(s.single_launch), s.tiles_per_lane,       s.tile_width};
}

inline row row_of(const cells& c) {
  return {std::nullopt,
          c[0],
          c[1],
          static_cast<size_class>(c[2]),
          static_cast<origin>(c[3]),
          {static_cast<strategy>(c[4] + 1), c[5], c[6], c[7], c[8], static_cast<traversal>(c[9]), c[10] != 0,
           static_cast<hybrid_order>(c[11]), c[12], c[13] != 0, c[14], c[15]}};
}

/// Stands in a row for every family.
inline constexpr std::string_view any_family = "any";

/// Nothing for `any_family`, or for a name that this release does not know.
inline std::optional<kernel_family> family_named(std::string_view name) {
  for (const named_family& entry : kernel_families) {
    if (entry.name == name) return entry.family;
  }
  return std::nullopt;
}

}  // namespace wavefold::detail::tuning
