// The one reader and writer of tuning text, which the embedded table, the disk cache and an export all share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavefold/tuning/format_1.hpp"

namespace wavefold::detail::tuning {

inline constexpr std::string_view format_name = "wavefold-tuning";
/// Every later release reads every earlier version. A new family, key or word needs no new version.
inline constexpr u32 format_version = 2;

struct selector_field {
  std::string_view name;
  std::string selector::*member;
};
inline constexpr selector_field selector_fields[] = {
    {"backend", &selector::backend},           {"kind", &selector::kind}, {"vendor", &selector::vendor},
    {"architecture", &selector::architecture}, {"name", &selector::name}, {"driver", &selector::driver}};

/// Null if no field has that name.
template <class Field, std::size_t Count>
const Field* field_named(const Field (&fields)[Count], std::string_view name) {
  for (const Field& field : fields) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

/// Whether a later release could write it as a family, key or word. Anything else is a mistake, and is refused.
inline bool is_name(std::string_view word) {
  return !word.empty() && word[0] >= 'a' &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == word.npos;
}

/// Whatever it cannot read is `errc::bad_table`, with the line's number.
class reader {
 public:
  explicit reader(std::string_view content) : in_(content) {}

  /// Reads the first line. Without this call, the text is sections of the current version.
  u32 version() {
    if (!in_.next_line() || in_.word() != format_name || !parse_whole(in_.word(), version_) || version_ == 0)
      in_.refuse("a table begins with '", format_name, " 1' or '", format_name, ' ', format_version, "'");
    if (version_ <= format_version) in_.end_line();
    return version_;
  }

  /// If `only` is given, the sections for other devices are passed over unread. If they `share_rows`, as in the
  /// embedded table, consecutive `device` lines all have the rows that follow.
  void read_sections(std::vector<section>& out, const device_info* only = nullptr, bool share_rows = false) {
    if (version_ > format_version)
      in_.refuse("version ", version_, " needs a newer release of Wavefold; this one reads up to ", format_version);
    std::string_view first = next_first_word();
    if (!first.empty() && first != "device") in_.refuse("a 'device' line must come before ", excerpt(first));
    while (!first.empty()) {
      const std::size_t named = out.size();
      do {
        section one{read_selector()};
        if (only == nullptr || one.devices.closeness(*only) != 0) out.push_back(std::move(one));
      } while ((first = next_first_word()) == "device" && share_rows);
      std::vector<row> rows;
      for (; !first.empty() && first != "device"; first = next_first_word()) {
        if (out.size() == named) continue;
        if (first == "passed" || first == "failed") {
          out.back().verdicts.push_back(read_verdict(first == "passed"));
        } else if (version_ == 1) {
          rows.push_back(read_format_1_row(first, in_));
        } else {
          read_row(first, rows, out.back().skipped_rows);
        }
      }
      for (section& s : std::span(out).subspan(named)) s.put_all(rows);
    }
  }

 private:
  /// Empty at the end of the text.
  std::string_view next_first_word() { return in_.next_line() ? in_.word() : ""; }

  selector read_selector() {
    selector out;
    while (in_.more_on_line()) {
      const std::string_view key = in_.key();
      const selector_field* field = field_named(selector_fields, key);
      if (field == nullptr || !in_.equals_sign()) {
        in_.refuse(excerpt(key), " is not backend, kind, vendor, architecture, name or driver followed by =\"value\"");
      }
      out.*field->member = in_.value();
    }
    if (!out.kind.empty() && out.kind != "cpu" && out.kind != "gpu") in_.refuse("kind must be cpu or gpu");
    return out;
  }

  verdict read_verdict(bool passed) {
    verdict out{0, passed};
    if (!parse_whole(in_.word(), out.kernels, 16)) in_.refuse("a verdict needs a hexadecimal fingerprint");
    in_.end_line();
    return out;
  }

  /// A bad value counts only in a row that is otherwise understood, as a new family or key may bring new ranges.
  void read_row(std::string_view family, std::vector<row>& rows, std::vector<std::string>& skipped) {
    if (!is_name(family)) in_.refuse("a row begins with a family's name in lower case, not ", excerpt(family));
    bool understood = family == any_family || family_named(family).has_value();
    cells found = cells_of({});
    cells given{};
    std::string spelled(family);
    std::string complaint;
    do {
      const std::string_view key = read_row_key(family);
      const std::string value = in_.value();
      u32 number = 0;
      spelled += text(' ', key, '=', is_name(value) || parse_whole(value, number) ? value : in_quotes(value));
      const row_field* field = field_named(row_fields, key);
      if (field == nullptr) {
        understood = false;
        continue;
      }
      const auto place = static_cast<std::size_t>(field - row_fields);
      if (given[place]++ != 0) in_.refuse(key, " is given twice");
      if (field->parse(value, found[place])) continue;
      if (!field->words.empty() && is_name(value)) understood = false;
      if (complaint.empty()) complaint = field->complaint(value);
    } while (in_.more_on_line());

    if (!understood) return skipped.push_back(std::move(spelled));
    if (!complaint.empty()) in_.refuse(complaint);
    rows.push_back(row_of(found));
    rows.back().family = family_named(family);
  }

  std::string_view read_row_key(std::string_view family) {
    if (!in_.more_on_line()) in_.refuse("the row of ", excerpt(family), " has no key=value");
    const std::string_view key = in_.key();
    if (!is_name(key) || !in_.equals_sign()) in_.refuse(excerpt(key), " is not a key in lower case followed by =value");
    // Skipping a misspelt device line would give its rows to the devices of the section before.
    if (field_named(selector_fields, key) != nullptr)
      in_.refuse(key, " belongs on a 'device' line, but this one begins with ", excerpt(family));
    return key;
  }

  scanner in_;
  u32 version_ = format_version;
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
  in.version();
  std::vector<section> out;
  in.read_sections(out);
  return out;
}

inline std::string device_line(const selector& devices) {
  std::string out = "device";
  for (const selector_field& field : selector_fields) {
    if (!(devices.*field.member).empty()) out += text(' ', field.name, '=', in_quotes(devices.*field.member));
  }
  return out + '\n';
}

inline std::string row_line(const row& r) {
  const cells values = cells_of(r);
  const cells defaults = cells_of({});
  std::string out(r.family ? to_string(*r.family) : any_family);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i >= fields_always_written && values[i] == defaults[i]) continue;
    const row_field& field = row_fields[i];
    out += text(' ', field.name, '=', field.words.empty() ? text(values[i]) : text(field.word_at(values[i])));
  }
  return out + '\n';
}

inline std::string write_section(const section& s) {
  std::string out = device_line(s.devices);
  for (const row& r : s.rows) out += row_line(r);
  for (const std::string& line : s.skipped_rows) out += line + '\n';
  for (const verdict& v : s.verdicts) out += text(v.passed ? "passed " : "failed ", hexadecimal(v.kernels), '\n');
  return out;
}

inline std::string write_table(std::span<const section> sections) {
  std::string out = text(format_name, ' ', format_version, '\n');
  for (const section& s : sections) out += '\n' + write_section(s);
  return out;
}

}  // namespace wavefold::detail::tuning
