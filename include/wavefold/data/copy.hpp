// Allocates buffers, and gives them their first contents.
#pragma once

#include <span>

#include "wavefold/api/entries.hpp"
#include "wavefold/data/diversion.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

struct pooled_storage : storage, private immovable {
  ~pooled_storage() {
    diversion* const capture = diversion::capturing();
    for (memory_pool::block& part : parts) {
      if (capture != nullptr) capture->note_dropped(part);
      device->pool().give_back(std::move(part));
    }
  }
};

WAVEFOLD_ENGINE_ENTRY void write_dense(const array& to, std::span<const std::byte> from) {
  refuse_write_in_capture();
  to.data->write(to.data->device->driver(), to.where.offset * bytes_of(to.type), from);
}

WAVEFOLD_ENGINE_ENTRY array allocate_array(const std::shared_ptr<device_engine>& device, scalar type,
                                           const shape& extents) {
  auto data = std::make_shared<pooled_storage>();
  data->device = device;
  diversion* const diverted = diversion::of_calls_on(*device);
  allocate_parts(*data, device->info(), device->capabilities(), size_of(extents) * bytes_of(type), [&](u64 part) {
    return diverted != nullptr ? diverted->take(part, data->part_bytes) : device->pool().take(part, data->part_bytes);
  });
  return {std::move(data), type, layout::dense(extents)};
}

WAVEFOLD_ENGINE_ENTRY array zeroed(array fresh) {
  backend::command_list list;
  for (const std::shared_ptr<backend::memory>& part : fresh.data->parts) list.add_zeroing({part, 0, part->bytes});
  backend::device& driver = fresh.data->device->driver();
  if (diversion* const diverted = diversion::of_calls_on(*fresh.data->device)) {
    diverted->add({std::move(list)});
  } else if (!list.commands.empty() && driver.private_queue() != nullptr) {
    driver.submit(list);
  }
  return fresh;
}

}  // namespace wavefold::detail
