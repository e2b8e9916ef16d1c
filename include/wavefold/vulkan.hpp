// Reductions on an application's own Vulkan device, in its buffers and its command buffers.
#pragma once

#ifdef WAVEFOLD_NO_VULKAN
#error "<wavefold/vulkan.hpp> needs the Vulkan back end, which WAVEFOLD_NO_VULKAN leaves out"
#endif

#include "wavefold/wavefold.hpp"
// Second, so that the headers which the two share are read with min and max out of the way.
#include "wavefold/api/vulkan.hpp"

namespace wavefold::vulkan {

/// The instance and the device must outlive everything that is made on the result.
inline device adopt(const device_handles& handles, const device_options& options = {}) {
  return detail::internals::make<device>(detail::make_engine(detail::adopt_vulkan(handles), options));
}

/// The same, but it returns its error.
inline expected<device> try_adopt(const device_handles& handles, const device_options& options = {}) {
  return detail::as_handle<device>(detail::try_adopt_vulkan(handles, options));
}

/// `count` elements of a storage buffer, which must outlive the work that uses them. Nothing is copied.
template <element T>
view<T> wrap(const device& on, const sized_buffer& buffer, VkDeviceSize byte_offset, std::uint64_t count) {
  return detail::internals::make<view<T>>(
      detail::wrap_vulkan(detail::internals::of(on), buffer, detail::scalar_of<T>, byte_offset, count));
}

/// All the elements that the buffer has room for.
template <element T>
view<T> wrap(const device& on, const sized_buffer& buffer) {
  return wrap<T>(on, buffer, 0, buffer.bytes / sizeof(T));
}

/// The texels of a view, which must outlive the work that uses them, as `texelFetch` gives them. Nothing is copied.
template <texel_component T>
image<T> wrap_image(const device& on, const sampled_image& given) {
  return detail::internals::make<image<T>>(
      detail::wrap_vulkan_image(detail::internals::of(on), given, detail::scalar_of<T>));
}

/// The buffer that a view lies in, and its bytes there from the lowest element to the highest.
template <element T>
VkDescriptorBufferInfo native(const view<T>& elements) {
  return detail::unwrap_vulkan(detail::internals::of(elements));
}

/// Owns the scratch, descriptors, pipelines and library buffers of one recorded call or sequence. Keep it until the
/// command buffer has finished for the last time. Dropping it passes the scratch and descriptors on to later
/// recordings.
class [[nodiscard]] recording {
 public:
  recording() = default;

 private:
  friend detail::internals;
  recording(detail::internals, std::unique_ptr<detail::backend::resource> held) : inside_(std::move(held)) {}

  std::unique_ptr<detail::backend::resource> inside_;
};

/// As `plan::enqueue`, into a command buffer that is recording outside a render pass. It never submits, waits, compiles
/// or tunes. It replaces the compute pipeline, the compute descriptor sets and the push constants. Inputs and outputs
/// are touched only by the compute shader stage, and a failure records nothing.
template <class Result, reduction_input In, detail::outputs_for<Result> Outputs>
recording record(VkCommandBuffer commands, const plan<Result>& planned, const In& input, const Outputs& outputs) {
  return detail::internals::make<recording>(detail::start_checked<Result>(detail::internals::of(planned), input, {},
                                                                          outputs, detail::recording_into(commands)));
}

template <class Result, reduction_input In, segments_or_keys By, detail::outputs_for<Result> Outputs>
recording record(VkCommandBuffer commands, const plan<Result>& planned, const In& input, const By& by,
                 const Outputs& outputs) {
  return detail::internals::make<recording>(detail::start_checked<Result>(
      detail::internals::of(planned), input, detail::regroup(by), outputs, detail::recording_into(commands)));
}

/// One replay of a sequence. It uses the sequence's scratch and buffers, so it must not run beside another replay.
inline recording record(VkCommandBuffer commands, const sequence& captured) {
  return detail::internals::make<recording>(detail::record_vulkan(commands, detail::internals::of(captured)));
}

}  // namespace wavefold::vulkan

#define WAVEFOLD_ENGINE_PART "wavefold/interop/vulkan.hpp"
#include "wavefold/engine/include_part.hpp"
