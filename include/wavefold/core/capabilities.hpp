// What a device is and what it can do, as plain structs that name no API.
#pragma once

#include <cstdint>
#include <string>

#include "wavefold/core/integer.hpp"

namespace wavefold {

enum class device_kind { discrete_gpu, integrated_gpu, cpu, other };

struct device_info {
  std::string id;            ///< "opencl:0", "vulkan:1" or "host".
  std::string name;          ///< As the driver gives it.
  std::string backend;       ///< "opencl", "vulkan" or "host".
  std::string vendor;        ///< "nvidia", "amd", "intel", "arm", "qualcomm", "apple" or "other".
  std::string architecture;  ///< Such as "gcn2", "gcn3", "rdna" or "gen9". Empty if unknown.
  std::string driver;        ///< The driver's name and version.
  device_kind kind = device_kind::other;
  std::uint64_t memory_bytes = 0;
};

namespace detail {

/// The defaults are the least that any device offers.
struct device_capabilities {
  u32 compute_units = 1;
  u32 max_workgroup_size = 1;
  u32 max_groups = 65535;
  u32 shared_bytes = 16384;
  u32 max_buffers = 4;  ///< Bound to one kernel.
  u64 max_binding_bytes = u64{1} << 27;
  u64 max_allocation_bytes = u64{1} << 25;
  u64 max_work = u64{1} << 30;            ///< The elements that one launch may touch without waking a watchdog.
  u64 max_submitted_work = u64{1} << 30;  ///< The same for the launches that are submitted together.

  u32 subgroup_size = 0;            ///< As reported, which may not be what runs. 0 without subgroups.
  bool pins_subgroup_size = false;  ///< A kernel can demand full subgroups of exactly `subgroup_size`.
  u32 max_pinned_subgroups = ~0U;   ///< In the workgroup of such a kernel.
  bool subgroup_shuffle = false;    ///< Of 32-bit words.
  bool subgroup_reduce = false;     ///< Add and unsigned maximum, on 32-bit integers, float and double.
  bool subgroup_reduce_64 = false;  ///< The same on 64-bit integers.
  bool workgroup_reduce = false;    ///< The same over a workgroup, on every type that the device has.
  /// Those built-ins add floats in the same order at every call. Vulkan promises that, and OpenCL expressly does not.
  bool repeats_float_builtins = false;
  bool single_launch = false;  ///< A workgroup can read what another of the same launch has released.
  bool int64 = false;
  bool float64 = false;
  bool converts_half_exactly = false;  ///< Its built-in conversions keep subnormals, and round to nearest even.
  bool cuts_long_loops = false;     ///< It silently stops an invocation after 65535 loop iterations, as lavapipe does.
  bool full_range_math = false;     ///< Doubles divide and take roots to their own precision.
  bool full_range_exp = false;      ///< `exp` and `exp2` take any float.
  bool fuses_multiply_add = false;  ///< `fma` rounds once.
  bool images = false;              ///< Kernels can fetch texels.
  bool has_few_registers = false;   ///< A lane that holds over about 64 words spills.
};

}  // namespace detail
}  // namespace wavefold
