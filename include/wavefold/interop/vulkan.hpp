// The engine's entry points for an application's own Vulkan device, buffers and command buffers.
#pragma once

#include "wavefold/api/entries.hpp"
#include "wavefold/api/vulkan.hpp"
#include "wavefold/backend/vulkan/device.hpp"
#include "wavefold/engine/scheduler.hpp"

namespace wavefold::detail {

inline const backend::vulkan::device& adopted_vulkan(const device_engine& on, std::string_view action) {
  const backend::device& driver = on.driver();
  if (driver.info().id != backend::vulkan::adopted_id) {
    fail(errc::device_mismatch, "cannot ", action, " on ", driver.info().id, "; use a device from vulkan::adopt");
  }
  return static_cast<const backend::vulkan::device&>(driver);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_vulkan(const vulkan::device_handles& handles) {
  return backend::vulkan::adopt(handles);
}

WAVEFOLD_ENGINE_ENTRY array wrap_vulkan(const std::shared_ptr<device_engine>& on, const vulkan::sized_buffer& buffer,
                                        scalar type, u64 byte_offset, u64 count) {
  const backend::vulkan::device& driver = adopted_vulkan(*on, "wrap a VkBuffer");
  const u64 size = bytes_of(type);
  if (buffer.handle == VK_NULL_HANDLE || buffer.bytes > max_elements) {
    fail(errc::invalid_argument, "wrapping needs a VkBuffer and the size that it was created with, not VK_WHOLE_SIZE");
  }
  if (byte_offset % size != 0) {
    fail(errc::invalid_argument, "the byte offset ", byte_offset, " is not a multiple of ", size, ", the size of ",
         traits_of(type).name);
  }
  const u64 usable = round_down(buffer.bytes, 4);
  if (byte_offset > usable || count > (usable - byte_offset) / size) {
    fail(errc::out_of_range, count, " elements of ", traits_of(type).name, " from byte ", byte_offset,
         " leave a VkBuffer of ", buffer.bytes,
         " bytes; kernels read whole words, so its size must cover the last one");
  }
  auto whole = std::make_shared<backend::vulkan::memory>(driver.shared(), usable, buffer.handle);
  layout where = layout::dense(count);
  where.offset = byte_offset / size;
  return {std::make_shared<storage>(
              storage{on, {std::move(whole)}, round_up(buffer.bytes + 1, backend::binding_alignment)}),
          type, where};
}

WAVEFOLD_ENGINE_ENTRY VkDescriptorBufferInfo unwrap_vulkan(const array& elements) {
  adopted_vulkan(*device_of(elements), "give out a VkBuffer");
  if (elements.where.size() == 0) fail(errc::invalid_argument, "an empty view lies in no VkBuffer");
  const storage& data = *elements.data;
  const u64 size = bytes_of(elements.type);
  const u64 begin = elements.where.span().first * size;
  const u64 end = (elements.where.span().last + 1) * size;
  if (begin / data.part_bytes != (end - 1) / data.part_bytes) {
    fail(errc::too_large, "the view is spread over several VkBuffers of ", data.part_bytes,
         " bytes; ask for a slice of it");
  }
  return {backend::vulkan::native(*data.parts[begin / data.part_bytes]).handle(), begin % data.part_bytes, end - begin};
}

WAVEFOLD_ENGINE_ENTRY std::unique_ptr<backend::resource> record_vulkan(VkCommandBuffer commands,
                                                                       const plan_engine& plan, const call& c) {
  const backend::vulkan::device& driver = adopted_vulkan(*c.in.device, "record into a VkCommandBuffer");
  if (commands == VK_NULL_HANDLE)
    fail(errc::invalid_argument, "the command buffer is null; pass one that is recording");
  auto made = std::make_unique<backend::vulkan::recording>(driver.shared(), driver.recordings());
  made->record(commands, plan.report().scratch_bytes, ticket_bytes,
               [&](const std::shared_ptr<backend::memory>& scratch, backend::command_list& list) {
                 plan.schedule(c, scratch, list);
               });
  return made;
}

}  // namespace wavefold::detail
