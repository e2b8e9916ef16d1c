// Takes tuning text apart into lines, words and quoted values, and refuses a line by its number.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

#include "wavefold/core/error.hpp"
#include "wavefold/core/integer.hpp"

namespace wavefold::detail::tuning {

/// In quotes and in printable ASCII, so that no name can end its line or change with a file's encoding.
inline std::string in_quotes(std::string_view name) {
  std::string out = "\"";
  for (const char c : name) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    out += plain ? std::string(1, c) : "\\x" + hexadecimal(static_cast<unsigned char>(c), 2);
  }
  return out + '"';
}

/// The start of a user's text, for a message.
inline std::string excerpt(std::string_view found) { return in_quotes(found.substr(0, 40)); }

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

class scanner {
 public:
  explicit scanner(std::string_view content) : rest_(content) {}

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
  std::string_view word() { return more_on_line() ? take_until(line_, " \t#") : ""; }
  void end_line() {
    if (more_on_line()) refuse(excerpt(line_), " is left over at the end");
  }

  /// Of a `key=value`: the key, whether an equals sign and something more follow, and then the value.
  std::string_view key() { return more_on_line() ? take_until(line_, "= \t") : ""; }
  bool equals_sign() { return more_on_line() && take('=') && more_on_line(); }
  std::string value() { return take('"') ? read_quoted() : std::string(word()); }

  template <class... Pieces>
  [[noreturn]] void refuse(const Pieces&... pieces) const {
    fail(errc::bad_table, "line ", std::max(number_, u64{1}), " of the tuning table: ", pieces...);
  }

 private:
  bool take(char c) { return line_.starts_with(c) && (line_.remove_prefix(1), true); }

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

  std::string_view rest_;
  std::string_view line_;
  u64 number_ = 0;
};

}  // namespace wavefold::detail::tuning
