// What the environment asks of a test run: which devices, where files go, and how a skip is counted.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wavefold::test {

/// The variable's value; empty if it is unset.
std::string environment(const char* name);

/// A folder of that name under the build tree, made if need be. It outlives the run.
std::filesystem::path scratch_directory(std::string_view name);

/// Whether WAVEFOLD_TEST_DEVICES, a comma list of ids or back ends, admits a device id or any device of a back end.
bool selected(std::string_view id_or_backend);

/// Counts and prints something that cannot be tested here, such as a type that the device lacks. The caller moves on.
void skip(std::string_view reason);

/// Skips for want of a driver or tool. When CI is set it throws instead, which fails the test: CI installs them all.
void skip_missing(std::string_view what);

int skips();

}  // namespace wavefold::test
