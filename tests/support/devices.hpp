// The devices that tests run on, opened with tuning off and a cache under the build tree.
#pragma once

#include <string>
#include <string_view>
#include <vector>
#include <wavefold/wavefold.hpp>

#include "support/environment.hpp"

namespace wavefold::test {

/// Every device that WAVEFOLD_TEST_DEVICES admits, the host included, each opened once.
const std::vector<device>& devices();

/// Whether `devices` has been called and gave only the host.
bool opened_only_the_host();

/// For the end of `main`: Oclgrind crashes if it is called while statics are being destroyed.
void close_devices();

/// Those of one back end. Having none is a counted skip, and in CI a failure unless the back end was left out.
std::vector<device> devices(std::string_view backend);

/// OpenCL drivers for CPUs take up to a second for each kernel, so tests give them fewer.
bool builds_slowly(const device& dev);

/// Whether `on_quick_devices` takes the device. With WAVEFOLD_TEST_SLOW=1 it takes the slow ones too.
bool counts_as_quick(const device& dev);

/// Fills what `options` leaves unset with the tests' defaults. WAVEFOLD_TEST_LIMITS=minimal also lowers a Vulkan device
/// to the guaranteed minimum and an OpenCL device to plain 1.2.
device_options with_defaults(std::string_view id, device_options options = {});

/// A device of the caller's own, with those defaults.
device open(const std::string& id, const device_options& options = {});

}  // namespace wavefold::test
