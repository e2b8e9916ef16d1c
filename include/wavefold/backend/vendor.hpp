// Names a vendor by its PCI number, which both APIs report, and holds the limits that no driver reports.
#pragma once

#include <string_view>

#include "wavefold/core/capabilities.hpp"

namespace wavefold::detail::backend {

inline std::string_view vendor_of(u32 pci_vendor) {
  switch (pci_vendor) {
    case 0x10de: return "nvidia";
    case 0x1002:
    case 0x1022: return "amd";
    case 0x8086: return "intel";
    case 0x13b5: return "arm";
    case 0x5143: return "qualcomm";
    case 0x106b: return "apple";
    default: return "other";
  }
}

inline bool cuts_long_loops(std::string_view device_name) { return device_name.starts_with("llvmpipe"); }

/// A watchdog resets a GPU whose submission runs too long: after 2 s under amdgpu, and 0.5 s on an Adreno. The bounds
/// are estimates. At 10 GB/s, a phone reads its bound of floats in 13 ms and another integrated GPU in 54 ms, which
/// leaves room for operators that cost thirty times a sum.
inline void bound_work(const device_info& device, device_capabilities& capabilities) {
  if (device.kind == device_kind::cpu) return;
  if (device.kind == device_kind::discrete_gpu) {
    // A large GPU would lose a few percent to the gaps between submissions of one launch each.
    if (capabilities.compute_units > 16) capabilities.max_submitted_work = u64{capabilities.compute_units} << 26;
    return;
  }
  const bool phone = device.vendor == "arm" || device.vendor == "qualcomm" || device.vendor == "other";
  capabilities.max_work = capabilities.max_submitted_work = u64{1} << (phone ? 25 : 27);
}

}  // namespace wavefold::detail::backend
