// Merges contributed rows into the embedded table and writes it out as table_rows.hpp.
#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
#include <wavefold/tuning/table.hpp>

namespace wavefold::bench {

namespace tuning = detail::tuning;

inline void sort_rows(std::vector<tuning::section>& table) {
  for (tuning::section& s : table) std::ranges::sort(s.rows, {}, &tuning::row::workload_key);
}

/// A contributed row replaces the one for the same devices and workload. Verdicts hold for one machine and are dropped.
inline void merge(std::vector<tuning::section>& table, const std::vector<tuning::section>& contributed) {
  for (const tuning::section& added : contributed) {
    if (!added.skipped_rows.empty())
      throw std::invalid_argument("this row has an unknown family, key or word: " + added.skipped_rows[0]);
    tuning::add_rows(table, added.devices, added.rows);
  }
  sort_rows(table);
}

/// The rows of a header that `table_header` wrote. They are read from the file, which may be newer than the tool.
inline std::vector<tuning::section> rows_in_header(std::string_view header) {
  constexpr std::string_view opening = "R\"rows(";
  std::vector<tuning::section> table;
  for (std::size_t at = 0; (at = header.find(opening, at)) != std::string_view::npos;) {
    at += opening.size();
    tuning::read_blocks(header.substr(at, header.find(")rows\"", at) - at), table);
  }
  sort_rows(table);
  if (table.empty()) throw std::invalid_argument("--header must name the table's header, table_rows.hpp");
  return table;
}

/// Each row is written once, under the `device` lines of all that have it.
inline std::string table_header(const std::vector<tuning::section>& table) {
  std::string out =
      "// The embedded table's rows, written by `wavefold-tune --merge`. docs/tuning.md explains the keys.\n"
      "#pragma once\n\n#include <string_view>\n\nnamespace wavefold::detail::tuning {\n\n"
      "// clang-format off\ninline constexpr std::string_view table_rows[] = {\n";
  std::map<std::string, std::string> devices_of;
  for (const tuning::section& s : table) {
    for (const tuning::row& r : s.rows) devices_of[tuning::row_line(r)] += tuning::device_line(s.devices);
  }
  // A default that repeats a measured row joins it.
  for (const tuning::section& s : table) {
    for (tuning::row r : s.rows) {
      if (r.origin != tuning::origin::by_default || !s.devices.is_generic()) continue;
      const std::string own = tuning::row_line(r), line = tuning::device_line(s.devices);
      r.origin = tuning::origin::measured;
      const auto measured = devices_of.find(tuning::row_line(r));
      if (measured == devices_of.end() || devices_of[own] != line) continue;
      measured->second += line;
      devices_of.erase(own);
    }
  }
  std::map<std::string, std::string> rows_of;
  for (const auto& [row, devices] : devices_of) rows_of[devices] += row;
  // Microsoft's compiler takes at most 16 KiB in one literal.
  std::vector<std::string> literals(1);
  for (const auto& [devices, rows] : rows_of) {
    if (devices.find(")rows\"") != std::string::npos)
      throw std::invalid_argument("a device's name cannot end in )rows");
    if (literals.back().size() + devices.size() + rows.size() > 16000) literals.emplace_back();
    literals.back() += devices + rows;
  }
  for (const std::string& blocks : literals) out += "R\"rows(\n" + blocks + ")rows\",\n";
  return out + "};\n// clang-format on\n\n}  // namespace wavefold::detail::tuning\n";
}

}  // namespace wavefold::bench
