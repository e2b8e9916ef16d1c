// Reads a row of tuning format 1, which has 16 columns in a fixed order. Users keep such files, so nothing here
// changes.
#pragma once

#include <string_view>

#include "wavefold/tuning/fields.hpp"

namespace wavefold::detail::tuning {

/// After the family, they are in the order of the first `row_fields`.
inline constexpr row_field format_1_columns[] = {
    {"family", "any flat short_rows rows columns segments exact"},
    {"element", {}, 1, 1U << 16},
    {"state", {}, 1, 1U << 16},
    {"size", "tiny small medium large huge"},
    {"origin", "measured published default"},
    {"strategy", "shared_memory hybrid workgroup"},
    {"workgroup", {}, 1, 1U << 16, true},
    {"load", {}, 1, 64, true},
    {"flight", {}, 1, 16, true},
    {"groups", {}, 1, 1U << 16},
    {"traversal", "striped contiguous"},
    {"tree", "rolled unrolled"},
    {"order", "first last"},
    {"divisor", {}, 1, 4, true},
    {"launches", {}, 1, 2, true},
    {"tiles", {}, 1, 1U << 16},
};

/// `family` is the line's first word, which has been taken.
inline row read_format_1_row(std::string_view family, scanner& in) {
  cells found = cells_of({});
  for (std::size_t i = 0; i < std::size(format_1_columns); ++i) {
    const row_field& column = format_1_columns[i];
    const std::string_view value = i == 0 ? family : in.word();
    if (value.empty()) in.refuse("the row ends before its column '", column.name, "'");
    u32 cell = 0;
    if (!column.parse(value, cell)) in.refuse(column.complaint(value));
    if (i > 0) found[i - 1] = column.name == "launches" ? 2 - cell : cell;
  }
  row read = row_of(found);
  read.family = family_named(family);
  if (read.settings.load_bytes < 4) in.refuse("load must be at least 4");
  in.end_line();
  return read;
}

}  // namespace wavefold::detail::tuning
