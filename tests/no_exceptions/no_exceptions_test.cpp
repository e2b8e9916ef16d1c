// Runs each scene of without.cpp as a process of its own, linked before and after a file with exceptions.
#include <doctest/doctest.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "support/devices.hpp"

namespace wavefold::test::no_exceptions_test {
namespace {

/// Khronos's OpenCL loader cuts this list short where it lies, so a later child would see only its first driver.
const std::string drivers_at_start = environment("OCL_ICD_FILENAMES");

/// All that the scene prints, and then how it ended.
std::string ending_of(const char* program, const std::string& scene, const std::string& on) {
  const auto folder = std::filesystem::absolute(doctest::getContextOptions()->binary_name.c_str()).parent_path();
  const std::string command =
      detail::text("ulimit -c 0; ", drivers_at_start.empty() ? "" : "OCL_ICD_FILENAMES='" + drivers_at_start + "' ",
                   "WAVEFOLD_CACHE_DIR= exec \"", (folder / program).string(), "\" ", scene, ' ', on, " 2>&1");
  std::FILE* output = popen(command.c_str(), "r");
  REQUIRE(output != nullptr);
  std::string printed;
  for (int c = 0; (c = std::fgetc(output)) != EOF;) printed += static_cast<char>(c);
  const int status = pclose(output);
  if (WIFEXITED(status)) return detail::text(printed, "|exit ", WEXITSTATUS(status));
  return printed + (WTERMSIG(status) == SIGABRT ? "|abort" : "|crash");
}

/// Which file comes first decides whose copy of each template the linker keeps.
std::string in_either_order(const std::string& scene) {
  std::string ending = ending_of("wavefold-without-first", scene, "host");
  CHECK(ending_of("wavefold-with-first", scene, "host") == ending);
  return ending;
}

std::string bad_axis_message() { return try_plan(buffer<float>(device("host"), 3), op::sum, axes{3}).error().what(); }

TEST_CASE("without exceptions, the forms that return their errors keep nothing alive, and the device goes on") {
  for (const device& dev : devices()) {
    const std::string ending = ending_of("wavefold-without-first", "returned", dev.info().id);
    INFO(ending);  // A driver may print too.
    CHECK(ending.find("WRONG") == ending.npos);
    CHECK(ending.ends_with("sum right;|exit 0"));
  }
}

TEST_CASE("without exceptions, a failure prints its message and aborts") {
  CHECK(in_either_order("default") == bad_axis_message() + "\n|abort");
  const std::string unchecked = ending_of("wavefold-without-first", "unchecked", "host");
  CHECK(unchecked.find("wavefold: no device matches \"nothing\"") != unchecked.npos);
  CHECK(unchecked.find("wavefold: wavefold:") == unchecked.npos);
  CHECK(unchecked.ends_with("|abort"));
}

TEST_CASE("the handler gets the failures of a file without exceptions, and a file with them catches its own") {
  CHECK(in_either_order("mixed") == "caught right;handled " + bad_axis_message() + "|exit 3");
  CHECK(in_either_order("template") == "handled wavefold: the number of keys is -1, below 0|exit 3");
  CHECK(in_either_order("behind_noexcept") == "handled " + bad_axis_message() + "|exit 3");
}

TEST_CASE("a handler that returns aborts, and other exceptions are left to the application") {
  CHECK(in_either_order("returning") == "earlier right;returning;|abort");
  CHECK(in_either_order("something_else") == "handled by the application's terminate|exit 3");
}

}  // namespace
}  // namespace wavefold::test::no_exceptions_test
