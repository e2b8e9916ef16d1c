// The embedded table: the settings that a device starts from before anything is known from running on it.
#pragma once

#include <vector>

#include "wavefold/tuning/format.hpp"
#include "wavefold/tuning/table_rows.hpp"

namespace wavefold::detail::tuning {

struct choice {
  wavefold::settings settings;
  settings_source source = settings_source::nearest_default;
};

/// A row replaces the one for the same devices and workload.
inline void add_rows(std::vector<section>& table, const selector& devices, std::span<const row> rows) {
  const auto into = std::ranges::find(table, devices, &section::devices);
  (into != table.end() ? *into : table.emplace_back(section{devices})).put_all(rows);
}

/// Adds the blocks of the embedded table to the sections of its devices, or only of those that admit `device`. A block
/// is some `device` lines, and then the rows that they all have. Under a line that names no card or driver, a measured
/// row is a default.
inline void read_blocks(std::string_view blocks, std::vector<section>& out, const device_info* device = nullptr) {
  std::vector<section> all;
  reader(blocks).read_sections(all, device, true);
  for (section& s : all) {
    for (row& r : s.rows)
      r.origin = r.origin == origin::measured && s.devices.is_generic() ? origin::by_default : r.origin;
    add_rows(out, s.devices, s.rows);
  }
}

/// The table's sections that admit the device; or all of them, given none.
inline std::vector<section> embedded_sections(const device_info* device) {
  std::vector<section> out;
  for (const std::string_view blocks : table_rows) read_blocks(blocks, out, device);
  return out;
}

/// Given a device's sections, whether the table knows it for the family, or with none given, for any.
inline bool has_measured_rows(std::span<const section> table, std::optional<kernel_family> family = {}) {
  for (const section& s : table) {
    for (const row& r : s.rows) {
      if (r.origin == origin::measured && (!family || !r.family || r.family == family)) return true;
    }
  }
  return false;
}

/// Only a measured row counts as the device's own. A published one is a starting point, like a default. The settings
/// are not yet lowered to the device's limits.
inline choice look_up(std::span<const section> table, const device_info& device, const workload& work,
                      strategy wanted) {
  const row* found = nearest_row(rows_for(table, device, work.family), work);
  const bool own = found != nullptr && found->origin == origin::measured;
  return {suited_to(wanted, found != nullptr ? found->settings : settings{}),
          own ? settings_source::table : settings_source::nearest_default};
}

}  // namespace wavefold::detail::tuning
