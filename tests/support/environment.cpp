// Reads the test run's environment variables and counts its skips.
#include "support/environment.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace wavefold::test {
namespace {

std::atomic<int>& skip_count() {
  static std::atomic<int> count;
  return count;
}

bool is_device_of(std::string_view id, std::string_view backend) { return id.substr(0, id.find(':')) == backend; }

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path scratch_directory(std::string_view name) {
  auto folder = std::filesystem::path(WAVEFOLD_TEST_SCRATCH) / name;
  std::filesystem::create_directories(folder);
  return folder;
}

bool selected(std::string_view id_or_backend) {
  std::istringstream list(environment("WAVEFOLD_TEST_DEVICES"));
  for (std::string item; std::getline(list, item, ',');) {
    if (item == id_or_backend || is_device_of(id_or_backend, item) || is_device_of(item, id_or_backend)) return true;
  }
  return list.view().empty();
}

void skip(std::string_view reason) {
  ++skip_count();
  std::printf("skipped: %s\n", std::string(reason).c_str());
}

void skip_missing(std::string_view what) {
  const std::string reason = std::string(what) + " is missing";
  if (!environment("CI").empty()) throw std::runtime_error(reason + ", and CI must test with it");
  skip(reason);
}

int skips() { return skip_count(); }

}  // namespace wavefold::test
