// What <wavefold/vulkan.hpp> asks of the engine.
#pragma once

#include "wavefold/api/engine.hpp"
#include "wavefold/api/expected.hpp"
#include "wavefold/api/sequences.hpp"
#include "wavefold/api/vulkan_handles.hpp"
#include "wavefold/api/vulkan_image.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_vulkan(const vulkan::device_handles& handles);
WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_adopt_vulkan(const vulkan::device_handles& handles,
                                                                                const device_options& options);
WAVEFOLD_ENGINE_ENTRY array wrap_vulkan(const std::shared_ptr<device_engine>& on, const vulkan::sized_buffer& buffer,
                                        scalar type, u64 byte_offset, u64 count);
WAVEFOLD_ENGINE_ENTRY input wrap_vulkan_image(const std::shared_ptr<device_engine>& on,
                                              const vulkan::sampled_image& given, scalar component);
WAVEFOLD_ENGINE_ENTRY VkDescriptorBufferInfo unwrap_vulkan(const array& elements);
WAVEFOLD_ENGINE_ENTRY std::unique_ptr<backend::resource> record_vulkan(VkCommandBuffer commands,
                                                                       const plan_engine& plan, const call& c);
WAVEFOLD_ENGINE_ENTRY std::unique_ptr<backend::resource> record_vulkan(VkCommandBuffer commands,
                                                                       const sequence_ptr& captured);

inline auto recording_into(VkCommandBuffer commands) {
  return [commands](const plan_engine& engine, const call& c) { return record_vulkan(commands, engine, c); };
}

}  // namespace wavefold::detail
