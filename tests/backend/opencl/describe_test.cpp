// What the back end makes of the answers of drivers that a machine without GPUs cannot have.
#include "wavefold/backend/opencl/describe.hpp"

#include <doctest/doctest.h>

#include <array>

#include "backend/opencl/imagined_driver.hpp"

namespace wavefold::detail::backend::opencl::describe_test {
namespace {

using calls = emit::opencl_dialect::subgroup_calls;
using test::imagined_driver;

TEST_CASE("NVIDIA's platform gets warps through PTX, and another driver for its cards does not") {
  imagined_driver driver("NVIDIA CUDA", 0x10de, "NVIDIA H100", "OpenCL 3.0 CUDA", "OpenCL C 1.2 ", "cl_khr_fp64");
  const description own = driver.described();
  CHECK(own.dialect.subgroups == calls::ptx);
  CHECK(own.info.vendor == "nvidia");
  CHECK(own.info.kind == device_kind::discrete_gpu);
  CHECK(own.capabilities.subgroup_size == 32);
  CHECK((own.capabilities.pins_subgroup_size && own.capabilities.subgroup_shuffle && own.capabilities.single_launch &&
         own.capabilities.float64));
  CHECK_FALSE((own.capabilities.subgroup_reduce || own.capabilities.workgroup_reduce));
  CHECK(own.capabilities.max_binding_bytes == (sizeof(void*) == 8 ? u64{1} << 32 : (u64{1} << 32) - 256));

  driver.answers[CL_PLATFORM_NAME] = "rusticl";
  const description other = driver.described();
  CHECK(other.dialect.subgroups == calls::none);
  CHECK_FALSE(other.capabilities.single_launch);
  CHECK(other.language_option == "-cl-std=CL1.2");
}

TEST_CASE("OpenCL 2.0 with cl_khr_subgroups has built-ins but no shuffles") {
  imagined_driver driver("AMD Accelerated Parallel Processing", 0x1002, "Hawaii", "OpenCL 2.0 AMD-APP", "OpenCL C 2.0 ",
                         "cl_khr_subgroups cl_amd_device_attribute_query");
  driver.set(0x4043, cl_uint{64});
  const description d = driver.described();
  CHECK(d.language_option == "-cl-std=CL2.0");
  CHECK(d.info.architecture == "gcn2");
  CHECK(d.capabilities.subgroup_size == 64);
  CHECK((d.capabilities.subgroup_reduce && d.capabilities.workgroup_reduce && d.capabilities.single_launch));
  CHECK_FALSE((d.capabilities.subgroup_shuffle || d.capabilities.float64 || d.dialect.size_attribute));
}

TEST_CASE("Intel's subgroups serve under OpenCL 1.2, pinned at a size that is listed") {
  imagined_driver driver("Intel(R) OpenCL", 0x8086, "Intel(R) HD Graphics 530", "OpenCL 1.2 ", "OpenCL C 1.2 ",
                         "cl_intel_subgroups cl_intel_required_subgroup_size");
  driver.set(0x4108, std::array<std::size_t, 3>{8, 16, 32});
  const description d = driver.described();
  CHECK(d.dialect.subgroups == calls::intel);
  CHECK(d.info.architecture == "gen9");
  CHECK(d.capabilities.subgroup_size == 16);
  CHECK((d.capabilities.pins_subgroup_size && d.dialect.size_attribute));
  CHECK_FALSE((d.capabilities.workgroup_reduce || d.capabilities.single_launch));

  driver.set(0x4108, std::array<std::size_t, 2>{64, 32});
  CHECK(driver.described().capabilities.subgroup_size == 32);
}

TEST_CASE("an OpenCL extension is not taken for one whose name it begins with") {
  imagined_driver driver("Some", 0, "GPU", "OpenCL 1.2", "OpenCL C 1.2", "cl_intel_subgroups_short cl_khr_fp64x");
  CHECK(driver.described().capabilities.subgroup_size == 0);
  CHECK_FALSE(driver.described().capabilities.float64);
}

TEST_CASE("an integrated OpenCL GPU is given less work at once than a discrete one, and a phone's the least") {
  imagined_driver driver("Some", 0x1002, "GPU", "OpenCL 1.2", "OpenCL C 1.2", "");
  driver.set(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{128});
  const device_capabilities discrete = driver.described().capabilities;
  driver.set(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{1});
  const device_capabilities integrated = driver.described().capabilities;
  driver.answers[CL_DEVICE_VENDOR] = "QUALCOMM";
  const device_capabilities phone = driver.described().capabilities;
  CHECK(discrete.max_submitted_work > discrete.max_work);
  CHECK(discrete.max_work == device_capabilities{}.max_work);
  CHECK(integrated.max_submitted_work < discrete.max_work);
  CHECK(phone.max_submitted_work < integrated.max_work);
  CHECK(phone.max_work == phone.max_submitted_work);
}

TEST_CASE("an OpenCL 1.1 device is not usable") {
  CHECK_FALSE(imagined_driver("Clover", 0x1002, "GPU", "OpenCL 1.1 Mesa", "OpenCL C 1.1", "").described().usable);
}

TEST_CASE("an architecture is told from an OpenCL device's name") {
  CHECK(architecture_of("amd", "Fiji") == "gcn3");
  CHECK(architecture_of("amd", "gfx1030") == "rdna");
  CHECK(architecture_of("amd", "gfx90a:sramecc+") == "");
  CHECK(architecture_of("intel", "Intel(R) UHD Graphics 620") == "gen9");
  CHECK(architecture_of("intel", "Intel(R) HD Graphics 6000") == "");
  CHECK(architecture_of("intel", "Intel(R) UHD Graphics [0x9b41]") == "gen9");
  CHECK(architecture_of("intel", "Intel(R) Graphics [0x46a6]") == "");
  CHECK(architecture_of("intel", "Intel(R) Graphics [0x") == "");
}

}  // namespace
}  // namespace wavefold::detail::backend::opencl::describe_test
