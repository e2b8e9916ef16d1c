// Copies between host memory and a view of any layout.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

/// Calls `visit(first index, its place, count, step)` for each evenly stepped run of a view, in order.
template <class Visit>
void for_each_run(const layout& where, const Visit& visit) {
  const u64 size = where.size();
  if (size == 0) return;
  if (const std::optional<i64> step = where.even_step()) return visit(u64{0}, where.offset, size, *step);
  const std::size_t inner = where.extents.rank() - 1;
  for (u64 index = 0; index < size; index += where.extents[inner]) {
    visit(index, where.place_of(index), where.extents[inner], where.steps[inner]);
  }
}

inline void read_bytes(const storage& from, u64 offset, std::span<std::byte> to) {
  from.for_each_piece(offset, to.size(), [&](const auto& part, u64 within, u64 done, u64 count) {
    from.device->driver().read(part, within, to.subspan(done, count));
  });
}

inline void write_bytes(const storage& to, u64 offset, std::span<const std::byte> from) {
  to.for_each_piece(offset, from.size(), [&](const auto& part, u64 within, u64 done, u64 count) {
    to.device->driver().write(part, within, from.subspan(done, count));
  });
}

/// Elements that lie apart are picked from a window of the buffer, so that a copy is not a trip for each.
inline void read_array(const array& from, std::span<std::byte> to) {
  constexpr u64 window_bytes = u64{1} << 20;
  const u64 size = bytes_of(from.type);
  std::vector<std::byte> window;
  u64 window_at = 0;
  for_each_run(from.where, [&](u64 index, u64 place, u64 count, i64 step) {
    if (step == 1 && (count * size >= 4096 || count * size == to.size())) {
      return read_bytes(*from.data, place * size, to.subspan(index * size, count * size));
    }
    for (u64 i = 0; i < count; ++i, place += static_cast<u64>(step)) {
      if (place * size - window_at >= window.size()) {
        window_at = round_down(place * size, window_bytes);
        window.resize(std::min(window_bytes, (from.where.span().last + 1) * size - window_at));
        read_bytes(*from.data, window_at, window);
      }
      std::memcpy(&to[(index + i) * size], &window[place * size - window_at], size);
    }
  });
}

/// Writes only the view's own elements, in order.
inline void write_array(const array& to, std::span<const std::byte> from) {
  const u64 size = bytes_of(to.type);
  for_each_run(to.where, [&](u64 index, u64 place, u64 count, i64 step) {
    const u64 together = step == 1 ? count : 1;
    for (u64 i = 0; i < count; i += together, place += static_cast<u64>(step)) {
      write_bytes(*to.data, place * size, from.subspan((index + i) * size, together * size));
    }
  });
}

/// So many elements of a view, from `first` on.
inline array run_of(const array& view, u64 first, u64 count) {
  if (count != 0) device_of(view);  // Refuses a view that has no buffer.
  return first == 0 && count == view.where.size() ? view
                                                  : array{view.data, view.type, strided(view.where, {first, count, 1})};
}

WAVEFOLD_ENGINE_ENTRY void read_elements(const array& from, u64 first, std::span<std::byte> to) {
  read_array(run_of(from, first, to.size() / bytes_of(from.type)), to);
}

WAVEFOLD_ENGINE_ENTRY void write_elements(const array& to, u64 first, std::span<const std::byte> from) {
  write_array(run_of(to, first, from.size() / bytes_of(to.type)), from);
}

WAVEFOLD_ENGINE_ENTRY array allocate_array(const std::shared_ptr<device_engine>& device, scalar type,
                                           const shape& extents) {
  const u64 bytes = size_of(extents) * bytes_of(type);
  array out{allocate_storage(device->driver(), device->capabilities(), bytes), type, layout::dense(extents)};
  out.data->device = device;
  return out;
}

WAVEFOLD_ENGINE_ENTRY array zeroed(array fresh) {
  backend::command_list list;
  for (const std::shared_ptr<backend::memory>& part : fresh.data->parts) list.add_zeroing({part, 0, part->bytes});
  backend::device& driver = fresh.data->device->driver();
  if (!list.commands.empty() && driver.private_queue() != nullptr) driver.submit(list);
  return fresh;
}

}  // namespace wavefold::detail
