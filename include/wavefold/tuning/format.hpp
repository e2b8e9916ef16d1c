// The one reader and writer of tuning text, which the embedded table, the disk cache and an export all share.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "wavefold/core/error.hpp"
#include "wavefold/tuning/rows.hpp"

namespace wavefold::detail::tuning {

inline constexpr std::string_view format_name = "wavefold-tuning";
/// Every later release reads every earlier version.
inline constexpr u32 format_version = 1;

/// In quotes and in printable ASCII, so that no name can end its line or change with a file's encoding.
inline std::string in_quotes(std::string_view name) {
  std::string out = "\"";
  for (const char c : name) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    out += plain ? std::string(1, c) : "\\x" + hexadecimal(static_cast<unsigned char>(c), 2);
  }
  return out + '"';
}

/// Removes and returns what comes before the first of the `stops`.
inline std::string_view take_until(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

template <class Number>
bool parse_whole(std::string_view digits, Number& out, int base = 10) {
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), out, base);
  return failure == std::errc{} && end == digits.data() + digits.size();
}

/// A column of a row. It holds one of `words`, stored as its place in that list, or else a number from 1 to `most`.
struct column {
  std::string_view name;
  std::string_view words = {};
  u32 most = 0;
  bool power_of_two = true;
};

inline constexpr std::array<column, 16> columns{{
    {"family", "any flat short_rows rows columns segments exact"},
    {"element", {}, 1U << 16, false},
    {"state", {}, 1U << 16, false},
    {"size", "tiny small medium large huge"},
    {"origin", "measured published default"},
    {"strategy", "shared_memory hybrid workgroup"},
    {"workgroup", {}, 1U << 16},
    {"load", {}, 64},
    {"flight", {}, 16},
    {"groups", {}, 1U << 16, false},
    {"traversal", "striped contiguous"},
    {"tree", "rolled unrolled"},
    {"order", "first last"},
    {"divisor", {}, 4},
    {"launches", {}, 2},
    {"tiles", {}, 1U << 16, false},
}};
using cells = std::array<u32, columns.size()>;

inline cells cells_of(const row& r) {
  const auto place = [](auto choice) { return static_cast<u32>(choice); };
  const settings& s = r.settings;
  return {r.family ? place(*r.family) + 1 : 0,
          r.element_bytes,
          r.state_bytes,
          place(r.size),
          place(r.origin),
          place(s.strategy) - 1,
          s.workgroup_size,
          s.load_bytes,
          s.loads_in_flight,
          s.groups_per_unit,
          place(s.traversal),
          place(s.unrolled_tree),
          place(s.order),
          s.shuffle_divisor,
          s.single_launch ? 1U : 2U,
          s.tiles_per_lane};
}

inline row row_of(const cells& c) {
  return {c[0] == 0 ? std::nullopt : std::optional(static_cast<kernel_family>(c[0] - 1)),
          c[1],
          c[2],
          static_cast<size_class>(c[3]),
          static_cast<origin>(c[4]),
          {static_cast<strategy>(c[5] + 1), c[6], c[7], c[8], c[9], static_cast<traversal>(c[10]), c[11] != 0,
           static_cast<hybrid_order>(c[12]), c[13], c[14] == 1, c[15]}};
}

/// Empty past the end of the list.
inline std::string_view word_at(std::string_view words, u32 place) {
  for (; place > 0 && !words.empty(); --place) words.remove_prefix(std::min(words.find(' '), words.size() - 1) + 1);
  return take_until(words, " ");
}

struct selector_field {
  std::string_view name;
  std::string selector::*member;
};
inline constexpr std::array<selector_field, 6> selector_fields{{{"backend", &selector::backend},
                                                                {"kind", &selector::kind},
                                                                {"vendor", &selector::vendor},
                                                                {"architecture", &selector::architecture},
                                                                {"name", &selector::name},
                                                                {"driver", &selector::driver}}};

/// Takes text apart a line at a time. Whatever it cannot read is `errc::bad_table`, with the line's number.
class reader {
 public:
  explicit reader(std::string_view content) : rest_(content) {}

  u32 version() {
    u32 number = 0;
    if (!next_line() || word() != format_name || !parse_whole(word(), number) || number == 0)
      refuse("a table begins with '", format_name, ' ', format_version, "'");
    if (number <= format_version) end_line();
    return number;
  }

  /// If `only` is given, the sections for other devices are passed over unread.
  void read_sections(std::vector<section>& out, const device_info* only = nullptr) {
    bool skipping = false;
    while (next_line()) {
      const std::string_view first = word();
      if (first == "device") {
        section begun{read_selector()};
        skipping = only != nullptr && begun.devices.closeness(*only) == 0;
        if (!skipping) out.push_back(std::move(begun));
      } else if (!skipping) {
        if (out.empty()) refuse("a 'device' line must come before ", in_quotes(first.substr(0, 40)));
        read_entry(first, out.back());
      }
    }
  }

  template <class... Pieces>
  [[noreturn]] void refuse(const Pieces&... pieces) const {
    fail(errc::bad_table, "line ", std::max(number_, u64{1}), " of the tuning table: ", pieces...);
  }

 private:
  void read_entry(std::string_view first, section& into) {
    if (first == "passed" || first == "failed") {
      verdict& v = into.verdicts.emplace_back(verdict{0, first == "passed"});
      if (!parse_whole(word(), v.kernels, 16)) refuse("a verdict needs a hexadecimal fingerprint");
    } else {
      cells c{};
      for (std::size_t i = 0; i < c.size(); ++i) c[i] = read_cell(columns[i], i == 0 ? first : word());
      const row read = row_of(c);
      if (read.settings.load_bytes < 4) refuse("load must be at least 4");
      into.put(read);
    }
    end_line();
  }

  u32 read_cell(const column& c, std::string_view cell) const {
    if (cell.empty()) refuse("the row ends before its column '", c.name, "'");
    u32 value = 0;
    if (!c.words.empty()) {
      while (!word_at(c.words, value).empty() && word_at(c.words, value) != cell) ++value;
      if (word_at(c.words, value).empty())
        refuse(c.name, " is ", in_quotes(cell.substr(0, 40)), ", but must be one of: ", c.words);
    } else if (!parse_whole(cell, value) || value == 0 || value > c.most ||
               (c.power_of_two && !std::has_single_bit(value))) {
      refuse(c.name, " is ", in_quotes(cell.substr(0, 40)), ", but must be a ",
             c.power_of_two ? "power of two" : "whole number", " from 1 to ", c.most);
    }
    return value;
  }

  selector read_selector() {
    selector out;
    while (more_on_line()) {
      const std::string_view key = take_until(line_, "= \t");
      const auto* field = selector_fields.data();
      while (field != &selector_fields.back() && field->name != key) ++field;
      if (field->name != key || !more_on_line() || !take('=') || !more_on_line()) {
        refuse(in_quotes(key.substr(0, 40)), " is not backend, kind, vendor, architecture, name or driver followed by ",
               "=\"value\"");
      }
      out.*field->member = take('"') ? read_quoted() : std::string(word());
    }
    if (!out.kind.empty() && out.kind != "cpu" && out.kind != "gpu") refuse("kind must be cpu or gpu");
    return out;
  }

  std::string read_quoted() {
    std::string out(take_until(line_, "\"\\"));
    while (!take('"')) {
      if (!take('\\')) refuse("a closing quote is missing");
      unsigned char byte = 0;
      if (!take('x') || line_.size() < 2 || !parse_whole(line_.substr(0, 2), byte, 16))
        refuse("a backslash must begin a byte such as \\x22");
      line_.remove_prefix(2);
      out += static_cast<char>(byte);
      out += take_until(line_, "\"\\");
    }
    return out;
  }

  /// Moves to the next line that has more than a comment.
  bool next_line() {
    while (!rest_.empty()) {
      line_ = take_until(rest_, "\r\n");
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : rest_.empty() ? 0 : 1);
      if (line_.starts_with("\xef\xbb\xbf")) line_.remove_prefix(3);
      ++number_;
      if (more_on_line()) return true;
    }
    return false;
  }
  bool more_on_line() {
    line_.remove_prefix(std::min(line_.find_first_not_of(" \t"), line_.size()));
    return !line_.empty() && line_[0] != '#';
  }
  bool take(char c) { return line_.starts_with(c) && (line_.remove_prefix(1), true); }
  std::string_view word() { return more_on_line() ? take_until(line_, " \t#") : ""; }
  void end_line() {
    if (more_on_line()) refuse(in_quotes(line_.substr(0, 40)), " is left over at the end");
  }

  std::string_view rest_;
  std::string_view line_;
  u64 number_ = 0;
};

inline std::vector<section> read_table(std::string_view content) {
  // Windows PowerShell saves as UTF-16. A table is ASCII, so the low bytes are all of it.
  std::string low_bytes;
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) {
    const std::size_t low = content[0] == '\xff' ? 0 : 1;
    for (std::size_t i = 2; i + 1 < content.size(); i += 2)
      low_bytes += content[i + 1 - low] == 0 ? content[i + low] : '?';
    content = low_bytes;
  }
  reader in(content);
  if (const u32 version = in.version(); version > format_version)
    in.refuse("version ", version, " needs a newer release of Wavefold; this one reads up to ", format_version);
  std::vector<section> out;
  in.read_sections(out);
  return out;
}

inline std::string write_section(const section& s) {
  std::string out = "device";
  for (const selector_field& field : selector_fields) {
    if (!(s.devices.*field.member).empty()) out += text(' ', field.name, '=', in_quotes(s.devices.*field.member));
  }
  std::vector<std::string> lines(s.rows.empty() ? 0 : s.rows.size() + 1);
  for (std::size_t c = 0; c < columns.size() && !lines.empty(); ++c) {
    std::size_t start = 0;
    for (const std::string& line : lines) start = std::max(start, line.size() + (c == 0 ? 0 : 1));
    for (std::string& line : lines) line.resize(start, ' ');
    lines[0] += text(c == 0 ? "#" : "", columns[c].name);
    for (std::size_t r = 0; r < s.rows.size(); ++r) {
      const u32 cell = cells_of(s.rows[r])[c];
      lines[r + 1] += columns[c].words.empty() ? text(cell) : text(word_at(columns[c].words, cell));
    }
  }
  for (const std::string& line : lines) out += '\n' + line;
  for (const verdict& v : s.verdicts) out += text('\n', v.passed ? "passed " : "failed ", hexadecimal(v.kernels));
  return out + '\n';
}

inline std::string write_table(std::span<const section> sections) {
  std::string out = text(format_name, ' ', format_version, '\n');
  for (const section& s : sections) out += '\n' + write_section(s);
  return out;
}

}  // namespace wavefold::detail::tuning
