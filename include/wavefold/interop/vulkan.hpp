// The engine's entry points for an application's own Vulkan device, buffers and command buffers.
#pragma once

#include "wavefold/api/vulkan.hpp"
#include "wavefold/backend/vulkan/device.hpp"
#include "wavefold/data/image.hpp"
#include "wavefold/engine/attempts.hpp"
#include "wavefold/engine/sequence.hpp"
#include "wavefold/interop/views.hpp"

namespace wavefold::detail {

inline const backend::vulkan::device& adopted_vulkan(const device_engine& on, std::string_view action) {
  const backend::device& driver = on.driver();
  if (driver.info().id != backend::vulkan::adopted_id) {
    fail(errc::device_mismatch, "cannot ", action, " on ", driver.info().id, "; use a device from vulkan::adopt");
  }
  return static_cast<const backend::vulkan::device&>(driver);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_vulkan(const vulkan::device_handles& handles) {
  const trap_guard masked;
  return backend::vulkan::adopt(handles);
}

WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_adopt_vulkan(const vulkan::device_handles& handles,
                                                                                const device_options& options) {
  return attempt([&] { return make_engine(adopt_vulkan(handles), options); });
}

WAVEFOLD_ENGINE_ENTRY array wrap_vulkan(const std::shared_ptr<device_engine>& on, const vulkan::sized_buffer& buffer,
                                        scalar type, u64 byte_offset, u64 count) {
  const backend::vulkan::device& driver = adopted_vulkan(*on, "wrap a VkBuffer");
  if (buffer.handle == VK_NULL_HANDLE || buffer.bytes > max_elements) {
    fail(errc::invalid_argument, "wrapping needs a VkBuffer and the size that it was created with, not VK_WHOLE_SIZE");
  }
  return wrapped_view(
      on, std::make_shared<backend::vulkan::memory>(driver.shared(), round_down(buffer.bytes, 4), buffer.handle), type,
      byte_offset, count,
      text("a VkBuffer of ", buffer.bytes, " bytes; kernels read whole words, so they can use a buffer"));
}

WAVEFOLD_ENGINE_ENTRY input wrap_vulkan_image(const std::shared_ptr<device_engine>& on,
                                              const vulkan::sampled_image& given, scalar component) {
  const backend::vulkan::shared_context& context = adopted_vulkan(*on, "wrap a VkImageView").shared();
  context->require_driver();
  const scalar fetched = backend::vulkan::require_readable(given, component, context->physical);
  return image_input(on, {std::make_shared<backend::vulkan::image>(context, given), fetched, given.width, given.height},
                     component);
}

WAVEFOLD_ENGINE_ENTRY VkDescriptorBufferInfo unwrap_vulkan(const array& elements) {
  adopted_vulkan(*device_of(elements), "give out a VkBuffer");
  VkBuffer handle = backend::vulkan::native(*memory_of(elements, "VkBuffer")).handle();
  const auto [first, last] = elements.where.span();
  const u64 size = bytes_of(elements.type);
  return {handle, first * size % elements.data->part_bytes, (last + 1 - first) * size};
}

inline std::unique_ptr<backend::vulkan::recording> start_recording(VkCommandBuffer commands, const device_engine& on) {
  refuse_in_capture("vulkan::record", "use enqueue inside the capture, and record the sequence");
  const backend::vulkan::device& driver = adopted_vulkan(on, "record into a VkCommandBuffer");
  if (commands == VK_NULL_HANDLE)
    fail(errc::invalid_argument, "the command buffer is null; pass one that is recording");
  return std::make_unique<backend::vulkan::recording>(driver.shared(), driver.recordings());
}

WAVEFOLD_ENGINE_ENTRY std::unique_ptr<backend::resource> record_vulkan(VkCommandBuffer commands,
                                                                       const sequence_ptr& captured) {
  auto made = start_recording(commands, *engine_of(captured).device);
  made->record(commands, captured->to_record());
  return made;
}

WAVEFOLD_ENGINE_ENTRY std::unique_ptr<backend::resource> record_vulkan(VkCommandBuffer commands,
                                                                       const plan_engine& plan, const call& c) {
  auto made = start_recording(commands, *c.in.device);
  made->record(commands, plan.report().scratch_bytes, ticket_bytes,
               [&](const std::shared_ptr<backend::memory>& scratch, backend::command_list& list) {
                 plan.schedule(c, scratch, list);
                 for (const backend::binding& b : list.bindings) b.storage->is_exposed = true;
               });
  return made;
}

}  // namespace wavefold::detail
