// Numbers, table rows and files as the tools write them.
#pragma once

#include <array>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wavefold::bench {

inline std::string fixed(double value, int decimals) {
  std::array<char, 400> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr};
}

inline std::string significant(double value, int count) {
  std::array<char, 64> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, count).ptr};
}

inline std::string markdown_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += ' ';
    for (const char c : cell) {
      if (std::string_view("|<\\`*[").find(c) != std::string_view::npos) row += '\\';
      row += c == '\n' || c == '\r' ? ' ' : c;
    }
    row += " |";
  }
  return row + '\n';
}

inline std::string markdown_header(const std::vector<std::string>& cells) {
  return markdown_row(cells) + markdown_row(std::vector<std::string>(cells.size(), "---"));
}

inline std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    const std::string_view quote = cell.find_first_of(",\"\r\n") == std::string::npos ? "" : "\"";
    if (&cell != cells.data()) row += ',';
    row += quote;
    for (const char c : cell) row.append(c == '"' ? 2 : 1, c);
    row += quote;
  }
  return row + '\n';
}

/// Replaces the file, making its folder if need be.
inline void save(const std::filesystem::path& path, std::string_view content) {
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

}  // namespace wavefold::bench
