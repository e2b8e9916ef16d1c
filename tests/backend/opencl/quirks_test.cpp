// The faults of OpenCL drivers that CI lacks, each played by a real driver behind altered calls.
#include <doctest/doctest.h>

#include <set>

#include "backend/opencl/imagined_driver.hpp"

#include <tuple>

#include "backend/harness.hpp"
#include "backend/sample_kernels.hpp"
#include "support/opencl_application.hpp"

namespace wavefold::detail::backend::opencl::quirks_test {
namespace {

const api& real() { return installed().cl; }

/// The calls take no context, so this is global.
struct record {
  int refusals_left = 0;
  int launches_since_flush = 0;
  int most_launches_flushed = 0;
  bool enabled = false;
} seen;

std::shared_ptr<backend::device> open_like(const wavefold::device& listed, const api& calls) {
  seen = {};
  return open_with(calls, std::stoul(listed.info().id.substr(sizeof "opencl")));
}

cl_int answer_with(std::string_view answer, std::size_t room, void* to, std::size_t* size) {
  if (size != nullptr) *size = answer.size();
  if (to != nullptr) answer.copy(static_cast<char*>(to), room);
  return CL_SUCCESS;
}

TEST_CASE("a build that ends in CL_OUT_OF_RESOURCES gives way to a plainer kernel") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    api calls = real();
    calls.clBuildProgram = [](auto... all) {
      return seen.refusals_left-- > 0 ? CL_OUT_OF_RESOURCES : real().clBuildProgram(all...);
    };
    const auto driver = open_like(listed, calls);
    seen.refusals_left = 2;
    CHECK(test::refusal_of([&] { driver->build(test::update_kernel(), {}); }) == errc::build_failed);
    const auto dev =
        internals::make<wavefold::device>(make_engine(driver, test::with_defaults("opencl", {.cache_dir = ""})));
    CHECK(sum(wavefold::buffer<float>(dev, {1.0f, 2.0f})) == 3);
    CHECK(seen.refusals_left < 0);
  }
}

TEST_CASE("a kernel that clCreateKernel refuses, as Apple's does, gives way to a plainer one") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    api calls = real();
    calls.clCreateKernel = [](cl_program built, const char* name, cl_int* status) {
      *status = CL_INVALID_KERNEL;
      return seen.refusals_left-- > 0 ? nullptr : real().clCreateKernel(built, name, status);
    };
    const auto dev = internals::make<wavefold::device>(
        make_engine(open_like(listed, calls), test::with_defaults("opencl", {.cache_dir = ""})));
    seen.refusals_left = 1;
    CHECK(sum(wavefold::buffer<float>(dev, {1.0f, 2.0f})) == 3);
    CHECK(seen.refusals_left < 0);
  }
}

TEST_CASE("an update that shows only in the device's or the platform's version is another compiler") {
  std::set<std::string> compilers;
  for (const char* device_version : {"OpenCL 3.0 v1.r38p1", "OpenCL 3.0 v1.r40p0"}) {
    for (const char* platform_version : {"OpenCL 1.2 (Jun 2025)", "OpenCL 1.2 (Sep 2026)"}) {
      test::imagined_driver driver("ARM Platform", 0, "Mali-G78", device_version, "OpenCL C 3.0", "");
      driver.answers[CL_PLATFORM_VERSION] = platform_version;
      compilers.insert(driver.described().compiler_version);
    }
  }
  CHECK(compilers.size() == 4);
}

TEST_CASE("Apple's clEnqueueFillBuffer is always asked for an event") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    api calls = real();
    calls.clGetPlatformInfo = [](cl_platform_id, cl_platform_info, auto... rest) {
      return answer_with("Apple", rest...);
    };
    calls.clEnqueueFillBuffer = [](auto... all) {
      return std::get<8>(std::tuple(all...)) == nullptr ? CL_SUCCESS : real().clEnqueueFillBuffer(all...);
    };
    const auto driver = open_like(listed, calls);
    const binding ones = test::upload(*driver, std::vector<u32>(16, 1));
    driver->submit(test::launch(nullptr, 0, {ones}))->wait();
    CHECK(test::download(*driver, ones, 16) == std::vector<u32>(16, 0));
  }
}

TEST_CASE("an OpenCL extension's function is left alone unless the device lists the extension") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    api calls = real();
    calls.clGetDeviceInfo = [](cl_device_id id, cl_device_info what, auto... rest) {
      return what == CL_DEVICE_EXTENSIONS ? answer_with("", rest...) : real().clGetDeviceInfo(id, what, rest...);
    };
    calls.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char*) -> void* { return &seen; };
    const auto driver = open_like(listed, calls);
    REQUIRE((static_cast<device&>(*driver).home()->create_placed == nullptr));
    CHECK_FALSE(buffer_of(driver->allocate(64, placement::readback)).on_host);
  }
}

TEST_CASE("an OpenCL queue is flushed between launches that together would wake a watchdog") {
  for (const wavefold::device& listed : test::devices("opencl")) {
    api calls = real();
    calls.clEnqueueNDRangeKernel = [](auto... all) {
      seen.most_launches_flushed = std::max(seen.most_launches_flushed, ++seen.launches_since_flush);
      return real().clEnqueueNDRangeKernel(all...);
    };
    calls.clFlush = [](cl_command_queue handle) {
      seen.launches_since_flush = 0;
      return real().clFlush(handle);
    };
    const auto driver = open_like(listed, calls);
    const binding x = test::upload(*driver, std::vector<u32>(test::sample_group));
    const auto kernel = driver->build(test::update_kernel(), {});
    command_list list;
    for (int i = 0; i < 7; ++i) {
      list = test::launch(kernel, 1, {x}, {1, 1}, list);
      list.commands.back().work = driver->capabilities().max_submitted_work / 2;
    }
    driver->submit(list);
    CHECK(seen.most_launches_flushed == 2);
    CHECK(test::download(*driver, x, 1)[0] == 7);
  }
}

/// It exports none of OpenCL's calls, and hands them out once it is enabled.
struct pixel_wrapper {
  static void enable() { seen.enabled = true; }
  static void* find(const char* name) {
    return seen.enabled ? library(loader_names(this_system)).symbol(name) : nullptr;
  }

  void* symbol(std::string_view name) const {
    if (name == "enableOpenCL") return reinterpret_cast<void*>(&enable);
    return name == "loadOpenCLPointer" ? reinterpret_cast<void*>(&find) : nullptr;
  }
};

TEST_CASE("the OpenCL wrapper of Google's phones is looked for, enabled and asked for the calls") {
  if (test::devices("opencl").empty()) return;
  const auto names = loader_names(operating_system::android);
  CHECK(std::count(names.begin(), names.end(), std::string_view("libOpenCL-pixel.so")) == 1);
  seen = {};
  CHECK((load(pixel_wrapper{}).clBuildProgram == real().clBuildProgram));
  CHECK_FALSE(load(library({})));
}

}  // namespace
}  // namespace wavefold::detail::backend::opencl::quirks_test
