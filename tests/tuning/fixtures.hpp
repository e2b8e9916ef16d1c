// Surroundings that a test has for a while: a cache folder of its own, and a foreign locale.
#pragma once

#include <clocale>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <locale>
#include <random>
#include <string>
#include <vector>

#include "support/environment.hpp"

namespace wavefold::test {

struct temporary_folder {
  temporary_folder() = default;
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string name() const { return path.string(); }
  std::vector<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(path), std::filesystem::directory_iterator()};
  }

  const std::filesystem::path path = scratch_directory("tuning-" + std::to_string(std::random_device()()));
};

/// A decimal comma and digit grouping, in the C locale too where German is installed.
class comma_locale {
 public:
  comma_locale() { std::setlocale(LC_ALL, "de_DE.UTF-8"); }
  comma_locale(const comma_locale&) = delete;
  comma_locale& operator=(const comma_locale&) = delete;
  ~comma_locale() { std::locale::global(before_); }

 private:
  struct grouped : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\1"; }
  };
  std::locale before_ = std::locale::global(std::locale(std::locale::classic(), new grouped));
};

inline std::string content_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace wavefold::test
