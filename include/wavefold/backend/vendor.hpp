// Names a vendor by its PCI number, which both APIs report.
#pragma once

#include <string_view>

#include "wavefold/core/integer.hpp"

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

}  // namespace wavefold::detail::backend
