// A buffer's bytes, which may be spread over several of the device's allocations.
#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <vector>

#include "wavefold/api/input.hpp"
#include "wavefold/backend/device.hpp"

namespace wavefold::detail {

struct job;

/// The bytes from `first` up to `end` of a buffer.
struct byte_range {
  u64 first, end;

  static byte_range of(const reach& elements, u64 size) { return {elements.first * size, (elements.last + 1) * size}; }
  byte_range with(const byte_range& other) const { return {std::min(first, other.first), std::max(end, other.end)}; }
  /// As it would be bound: from a binding's alignment to the end of the widest load.
  byte_range aligned() const { return {round_down(first, backend::binding_alignment), round_up(end, 64)}; }
  u64 size() const { return end - first; }
  /// Whether it lies in one allocation and one binding, with addresses of 31 bits.
  bool fits(u64 part_bytes, u64 max_binding_bytes) const {
    const byte_range bound = aligned();
    return bound.first / part_bytes == (bound.end - 1) / part_bytes &&
           bound.size() <= std::min(max_binding_bytes, u64{1} << 31);
  }
};

struct storage {
  std::shared_ptr<device_engine> device;  ///< Null for the tuner's private data.
  std::vector<std::shared_ptr<backend::memory>> parts;
  u64 part_bytes = 0;  ///< Of every part but the last. Where there are several, a multiple of 256.
  u64 start = 0;  ///< The byte at which kernels find element 0. Only a check puts several buffers in one allocation.
  /// If set, it has no memory and stands for output `field` of this job (`data/deferred.hpp`).
  std::shared_ptr<const job> source = {};
  u32 field = 0;

  /// With `arrival` it does not wait, and leaves its end there.
  void read(backend::device& driver, u64 offset, std::span<std::byte> to,
            std::shared_ptr<backend::completion>* arrival = nullptr) const {
    for (std::size_t count = 0; !to.empty(); offset += count, to = to.subspan(count)) {
      count = within_part(offset, to.size());
      if (arrival == nullptr) driver.read(part_at(offset), offset % part_bytes, to.first(count));
      if (arrival != nullptr) *arrival = driver.read_async(part_at(offset), offset % part_bytes, to.first(count));
    }
  }

  void write(backend::device& driver, u64 offset, std::span<const std::byte> from) const {
    for (std::size_t count = 0; !from.empty(); offset += count, from = from.subspan(count)) {
      count = within_part(offset, from.size());
      driver.write(part_at(offset), offset % part_bytes, from.first(count));
    }
  }

  const std::shared_ptr<backend::memory>& part_at(u64 offset) const {
    return parts[static_cast<std::size_t>(offset / part_bytes)];
  }
  /// How many of the `bytes` from `offset` on lie in one part.
  std::size_t within_part(u64 offset, std::size_t bytes) const {
    return static_cast<std::size_t>(std::min<u64>(bytes, part_bytes - offset % part_bytes));
  }
};

/// Gives `out` its parts from `allocate(bytes)`. Each is padded to 64 bytes, so that the widest load that touches an
/// element stays inside it.
template <std::invocable<u64> Allocate>
void allocate_parts(storage& out, const device_info& device, const device_capabilities& limits, u64 bytes,
                    const Allocate& allocate) {
  if (bytes > device.memory_bytes)
    fail(errc::out_of_memory, "a buffer of ", bytes, " bytes cannot fit the ", device.memory_bytes, " bytes of ",
         device.id);
  out.part_bytes = round_down(limits.max_allocation_bytes, backend::binding_alignment);
  for (u64 done = 0; done < bytes; done += out.part_bytes)
    out.parts.push_back(allocate(round_up(std::min(bytes - done, out.part_bytes), 64)));
}

/// Straight from the driver, for the engine's own use.
inline std::shared_ptr<storage> allocate_storage(backend::device& driver, const device_capabilities& limits,
                                                 u64 bytes) {
  auto out = std::make_shared<storage>();
  allocate_parts(*out, driver.info(), limits, bytes,
                 [&](u64 part) { return driver.allocate(part, backend::placement::device); });
  return out;
}

}  // namespace wavefold::detail
