// An application with a Vulkan device of its own, which the library adopts through an entry point that counts calls.
#pragma once

#include <doctest/doctest.h>
#include <volk.h>

#include "../examples/vulkan_application.hpp"
#include "backend/harness.hpp"
#include "backend/vulkan/intercept.hpp"
#include "support/devices.hpp"

namespace wavefold::test::vulkan_scene {

inline constexpr auto on_host = app::buffer::place::host;

struct application {
  application(const app::options& wanted, bool with_queue) : gpu(wanted), dev(adopt(with_queue)) {}

  device adopt(bool with_queue) const {
    intercepted = {};
    vulkan::device_handles handles = gpu.handles();
    handles.get_instance_proc_addr = intercepting_entry_point;
    if (!with_queue) handles.queue = VK_NULL_HANDLE;
    return vulkan::adopt(handles, with_defaults("vulkan"));
  }

  template <class T>
  view<T> wrap(const app::buffer& whole) const {
    return vulkan::wrap<T>(dev, {whole.handle, whole.bytes});
  }

  app::gpu gpu;
  device dev;
};

/// With a queue and the features that make it fast; and with neither, on Vulkan 1.1.
inline void in_every_application(void (*test)(const application&)) {
  for (const device& listed : devices("vulkan")) {
    test({{.name = listed.info().name}, true});
    INFO("with no queue and no features");
    test({{.name = listed.info().name, .api_version = VK_API_VERSION_1_1, .fast_features = false}, false});
    CHECK(intercepted.calls["vkQueueSubmit"] == 0);
    CHECK(intercepted.live_objects == 0);
  }
}

inline void end_for_host(const app::command_buffer& commands, VkCommandBuffer handle) {
  app::barrier(handle, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
               VK_ACCESS_HOST_READ_BIT);
  commands.end();
}

inline void run(const app::command_buffer& commands) {
  commands.submit();
  commands.wait();
}

template <class... Arguments>
void record_and_run(const application& a, const Arguments&... arguments) {
  const app::command_buffer commands(a.gpu);
  const VkCommandBuffer handle = commands.begin();
  const vulkan::recording kept = vulkan::record(handle, arguments...);
  end_for_host(commands, handle);
  run(commands);
}

}  // namespace wavefold::test::vulkan_scene
