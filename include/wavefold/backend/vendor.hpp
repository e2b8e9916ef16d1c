// Names a vendor and an architecture by their PCI numbers, and holds the limits that no driver reports.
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

/// Empty unless the table has rows for it.
inline std::string_view architecture_of(std::string_view vendor, u32 pci_device) {
  struct range {
    std::string_view vendor;
    u32 first, last;
    std::string_view architecture;
  };
  static constexpr range known[] = {
      {"amd", 0x1304, 0x131d, "gcn2"},    // Kaveri
      {"amd", 0x6640, 0x665f, "gcn2"},    // Bonaire
      {"amd", 0x67a0, 0x67bf, "gcn2"},    // Hawaii
      {"amd", 0x9830, 0x985f, "gcn2"},    // Kabini, Mullins
      {"amd", 0x6900, 0x693f, "gcn3"},    // Iceland, Tonga
      {"amd", 0x7300, 0x730f, "gcn3"},    // Fiji
      {"amd", 0x9870, 0x98e4, "gcn3"},    // Carrizo, Stoney
      {"intel", 0x1900, 0x19ff, "gen9"},  // Skylake
      {"intel", 0x5900, 0x59ff, "gen9"},  // Kaby Lake
      {"intel", 0x3e00, 0x3eff, "gen9"},  // Coffee Lake
      {"intel", 0x9b00, 0x9bff, "gen9"},  // Comet Lake
  };
  for (const range& r : known) {
    if (r.vendor == vendor && r.first <= pci_device && pci_device <= r.last) return r.architecture;
  }
  return {};
}

inline bool cuts_long_loops(std::string_view device_name) { return device_name.starts_with("llvmpipe"); }

/// AMD's and Intel's compilers were seen to spill. The others are taken to.
inline bool has_few_registers(const device_info& device) {
  return device.vendor != "nvidia" && device.kind != device_kind::cpu;
}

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
