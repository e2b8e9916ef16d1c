// A buffer's bytes, which may be spread over several of the device's allocations.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "wavefold/api/input.hpp"
#include "wavefold/backend/device.hpp"

namespace wavefold::detail {

struct storage {
  std::shared_ptr<device_engine> device;  ///< Null for the tuner's private data.
  std::vector<std::shared_ptr<backend::memory>> parts;
  u64 part_bytes = 0;  ///< Of every part but the last. Where there are several, a multiple of 256.

  /// Calls `visit(part, offset in the part, offset in the range, bytes)` for each piece of a range of bytes.
  template <class Visit>
  void for_each_piece(u64 offset, u64 bytes, const Visit& visit) const {
    for (u64 done = 0; done < bytes;) {
      const u64 within = (offset + done) % part_bytes;
      const u64 count = std::min(bytes - done, part_bytes - within);
      visit(parts[(offset + done) / part_bytes], within, done, count);
      done += count;
    }
  }
};

/// Each part is padded to 64 bytes, so that the widest load that touches an element stays inside it.
inline std::shared_ptr<storage> allocate_storage(backend::device& driver, const device_capabilities& limits,
                                                 u64 bytes) {
  if (bytes > driver.info().memory_bytes) {
    fail(errc::out_of_memory, "a buffer of ", bytes, " bytes cannot fit the ", driver.info().memory_bytes, " bytes of ",
         driver.info().id);
  }
  auto out = std::make_shared<storage>();
  out->part_bytes = round_down(limits.max_allocation_bytes, backend::binding_alignment);
  for (u64 done = 0; done < bytes; done += out->part_bytes) {
    const u64 part = round_up(std::min(bytes - done, out->part_bytes), 64);
    out->parts.push_back(driver.allocate(part, backend::placement::device));
  }
  return out;
}

}  // namespace wavefold::detail
