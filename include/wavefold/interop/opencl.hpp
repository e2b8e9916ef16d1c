// The engine's entry points for an application's own OpenCL queue, buffers and events.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "wavefold/api/opencl.hpp"
#include "wavefold/backend/opencl/device.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/diversion.hpp"
#include "wavefold/data/image.hpp"
#include "wavefold/engine/attempts.hpp"
#include "wavefold/interop/views.hpp"

namespace wavefold::detail {

inline backend::opencl::device& opencl_driver(const device_engine& device) {
  backend::device& driver = device.driver();
  if (driver.info().backend != "opencl") {
    fail(errc::device_mismatch, driver.info().id, " is not an OpenCL device; use one from wf::opencl::adopt");
  }
  return static_cast<backend::opencl::device&>(driver);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<backend::device> adopt_opencl(cl_command_queue queue) {
  const trap_guard masked;
  return backend::opencl::adopt(queue);
}

WAVEFOLD_ENGINE_ENTRY expected<std::shared_ptr<device_engine>> try_adopt_opencl(cl_command_queue queue,
                                                                                const device_options& options) {
  return attempt([&] { return make_engine(adopt_opencl(queue), options); });
}

WAVEFOLD_ENGINE_ENTRY cl_command_queue share_opencl_queue(const device_engine& device) {
  return opencl_driver(device).calls().share();
}

WAVEFOLD_ENGINE_ENTRY array wrap_opencl(const std::shared_ptr<device_engine>& device, cl_mem handle, scalar type,
                                        u64 byte_offset, std::optional<u64> count) {
  return wrapped_view(device, wrap_buffer(opencl_driver(*device).home(), handle), type, byte_offset, count,
                      "an OpenCL buffer");
}

WAVEFOLD_ENGINE_ENTRY input wrap_opencl_image(const std::shared_ptr<device_engine>& device, cl_mem handle,
                                              scalar component) {
  const std::shared_ptr<backend::opencl::context>& home = opencl_driver(*device).home();
  const backend::opencl::image_facts is(*home, handle);
  backend::opencl::check(home->cl.clRetainMemObject(handle), "clRetainMemObject");
  input texels = image_input(device, {hold_image(home, handle, is.width, is.height), is.component, is.width, is.height},
                             component);
  if (!home->facts.pocl || component == scalar::float32) return texels;
  // PoCL gives 0 for the missing alpha of an integer format. The 1 is a launch argument, so one plan serves all
  // formats.
  const std::initializer_list<input> members{texels, number_input(component, is.has_alpha ? 0 : 1)};
  composer mended(members);
  return mended.with({mended.parts[0], mended.parts[1], mended.parts[2], mended.parts[3] | mended.parts[4]});
}

WAVEFOLD_ENGINE_ENTRY std::pair<cl_mem, u64> unwrap_opencl(const array& view) {
  opencl_driver(*device_of(view));
  return {backend::opencl::buffer_of(memory_of(view, "OpenCL buffer")).native(),
          view.where.offset * bytes_of(view.type) % view.data->part_bytes};
}

WAVEFOLD_ENGINE_ENTRY cl_event enqueue_opencl(const plan_engine& plan, const call& c, std::span<const cl_event> after) {
  refuse_in_capture("opencl::enqueue", "use plan::enqueue");
  backend::opencl::device& driver = opencl_driver(*c.in.device);
  backend::command_list list;
  plan.schedule(c, nullptr, list);
  driver.calls().share();
  if (diversion* const profiled = diversion::of_calls_on(*c.in.device)) {
    driver.calls().submit({}, after);
    profiled->add({std::exchange(list, {})});
  }
  const std::shared_ptr<backend::opencl::marker> done = driver.calls().submit(list, after);
  cl_event event = done->native();
  backend::opencl::check(driver.home()->cl.clRetainEvent(event), "clRetainEvent");
  return event;
}

}  // namespace wavefold::detail
