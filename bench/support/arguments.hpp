// The tools' command line: each option is declared where it is read, and --help is made from the declarations.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wavefold::bench {

/// The non-empty pieces of `text` between separators.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

/// All of `text` as a number. `what` names it in the error.
template <class Number>
Number parse_number(std::string_view text, std::string_view what) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size()) {
    throw std::invalid_argument(std::string(what) + " needs a number, not '" + std::string(text) + "'");
  }
  return number;
}

/// Read every option, then call `finish`. Values are given as `--name VALUE` or `--name=VALUE`.
class arguments {
 public:
  arguments(int argc, char** argv, const std::string& summary)
      : words_(argv + 1, argv + argc), help_("Usage: " + std::string(argv[0]) + " [OPTION]...\n" + summary + "\n\n") {}

  bool flag(const std::string& name, const std::string& help) {
    describe(name, help);
    return std::erase(words_, name) > 0;
  }

  /// Every value of an option that may be repeated.
  std::vector<std::string> texts(const std::string& name, const std::string& help) {
    describe(name + " VALUE", help);
    std::vector<std::string> values;
    std::vector<std::string> rest;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (words_[i].starts_with(name + "=")) {
        values.push_back(words_[i].substr(name.size() + 1));
      } else if (words_[i] == name) {
        if (++i == words_.size()) throw std::invalid_argument(name + " needs a value");
        values.push_back(words_[i]);
      } else {
        rest.push_back(words_[i]);
      }
    }
    words_ = rest;
    return values;
  }

  std::string text(const std::string& name, const std::string& fallback, const std::string& help) {
    const auto values = texts(name, fallback.empty() ? help : help + " (default " + fallback + ")");
    return values.empty() ? fallback : values.back();
  }

  template <class Number>
  Number number(const std::string& name, Number fallback, const std::string& help) {
    std::string shown(32, ' ');
    const char* end = std::to_chars(shown.data(), shown.data() + shown.size(), fallback).ptr;
    shown.resize(static_cast<std::size_t>(end - shown.data()));
    return parse_number<Number>(text(name, shown, help), name);
  }

  /// Prints the help and ends the program if it was asked for, and refuses any word that no option took.
  void finish() {
    if (flag("--help", "Show this text")) {
      std::fputs(help_.c_str(), stdout);
      std::exit(0);
    }
    if (!words_.empty()) throw std::invalid_argument("unknown option '" + words_.front() + "'; --help lists them");
  }

 private:
  void describe(std::string usage, const std::string& help) {
    usage.resize(std::max<std::size_t>(usage.size() + 2, 24), ' ');
    help_ += "  " + usage + help + "\n";
  }

  std::vector<std::string> words_;
  std::string help_;
};

/// A tool's whole `main`: gives the exit status of `body(arguments&)`, or prints what it throws and gives 2.
template <class Body>
int run_tool(int argc, char** argv, const std::string& summary, Body body) noexcept {
  try {
    arguments given(argc, argv, summary);
    return body(given);
  } catch (const std::exception& failure) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s\n", argv[0], failure.what());
    return 2;
  }
}

}  // namespace wavefold::bench
