// The engine's entry points for an application's own OpenCL queue, buffers and events.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "wavefold/api/opencl.hpp"
#include "wavefold/backend/opencl/device.hpp"
#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

inline backend::opencl::device& opencl_driver(const device_engine& device) {
  backend::device& driver = device.driver();
  if (driver.info().backend != "opencl") {
    fail(errc::device_mismatch, driver.info().id, " is not an OpenCL device; use one from wf::opencl::adopt");
  }
  return static_cast<backend::opencl::device&>(driver);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_opencl(cl_command_queue queue) {
  return backend::opencl::adopt(queue);
}

WAVEFOLD_ENGINE_ENTRY cl_command_queue share_opencl_queue(const device_engine& device) {
  return opencl_driver(device).calls().share();
}

WAVEFOLD_ENGINE_ENTRY array wrap_opencl(const std::shared_ptr<device_engine>& device, cl_mem handle, scalar type,
                                        u64 byte_offset, std::optional<u64> count) {
  const std::shared_ptr<backend::memory> part = wrap_buffer(opencl_driver(*device).home(), handle);
  const u64 size = bytes_of(type);
  if (byte_offset % size != 0) {
    fail(errc::invalid_argument, "the byte offset ", byte_offset, " is not a multiple of the ", size, " bytes of a ",
         traits_of(type).name);
  }
  if (byte_offset > part->bytes || count > (part->bytes - byte_offset) / size) {
    fail(errc::out_of_range, count.value_or(0), " elements of ", size, " bytes from byte ", byte_offset,
         " pass the end of an OpenCL buffer of ", part->bytes, " bytes");
  }
  layout where = layout::dense(count.value_or((part->bytes - byte_offset) / size));
  where.offset = byte_offset / size;
  return {std::make_shared<storage>(storage{device, {part}, round_up(part->bytes, backend::binding_alignment)}), type,
          where};
}

WAVEFOLD_ENGINE_ENTRY std::pair<cl_mem, u64> unwrap_opencl(const array& view) {
  opencl_driver(*device_of(view));
  if (view.where.size() == 0) fail(errc::invalid_argument, "an empty view has no OpenCL buffer");
  const u64 size = bytes_of(view.type);
  const u64 part_bytes = view.data->part_bytes;
  const u64 part = view.where.span().first * size / part_bytes;
  if (view.where.span().last * size / part_bytes != part) {
    fail(errc::too_large, "this view is split over several OpenCL buffers of ", part_bytes / size,
         " elements each; take the handle of one slice at a time");
  }
  return {backend::opencl::buffer_of(view.data->parts[part]).native(), view.where.offset * size % part_bytes};
}

WAVEFOLD_ENGINE_ENTRY cl_event enqueue_opencl(const plan_engine& plan, const call& c, std::span<const cl_event> after) {
  backend::opencl::device& driver = opencl_driver(*c.in.device);
  backend::command_list list;
  plan.schedule(c, list);
  driver.calls().share();
  const std::shared_ptr<backend::opencl::marker> done = driver.calls().submit(list, after);
  cl_event event = done->native();
  backend::opencl::check(driver.home()->cl.clRetainEvent(event), "clRetainEvent");
  return event;
}

}  // namespace wavefold::detail
