// What <wavefold/opencl.hpp> asks of the engine.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "wavefold/api/entries.hpp"
#include "wavefold/api/expected.hpp"
#include "wavefold/api/opencl_types.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_opencl(cl_command_queue queue);
WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_adopt_opencl(cl_command_queue queue,
                                                                                const device_options& options);
WAVEFOLD_ENGINE_ENTRY cl_command_queue share_opencl_queue(const device_engine& device);
/// Without a `count`, it takes all the elements that there is room for.
WAVEFOLD_ENGINE_ENTRY array wrap_opencl(const std::shared_ptr<device_engine>& device, cl_mem handle, scalar type,
                                        u64 byte_offset, std::optional<u64> count);
WAVEFOLD_ENGINE_ENTRY input wrap_opencl_image(const std::shared_ptr<device_engine>& device, cl_mem handle,
                                              scalar component);
/// The buffer that a view lies in, and the byte at which its first element begins.
WAVEFOLD_ENGINE_ENTRY std::pair<cl_mem, u64> unwrap_opencl(const array& view);
/// The caller gets a reference to the event.
WAVEFOLD_ENGINE_ENTRY cl_event enqueue_opencl(const plan_engine& plan, const call& c, std::span<const cl_event> after);

}  // namespace wavefold::detail
