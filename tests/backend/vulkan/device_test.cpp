// What is particular to the Vulkan back end: which calls it makes, and how it takes the failure of each.
#include <doctest/doctest.h>
#include <volk.h>

#include "../examples/vulkan_application.hpp"
#include "backend/harness.hpp"
#include "backend/sample_kernels.hpp"
#include "backend/vulkan/intercept.hpp"
#include "support/devices.hpp"
#include "wavefold/backend/vulkan/device.hpp"

namespace wavefold::test::backend_vulkan_device_test {
namespace {

using words = std::vector<u32>;
using driver = std::shared_ptr<backend::device>;

std::size_t index_of(const device& listed) { return std::stoul(listed.info().id.substr(7)); }

driver open_intercepted(const device& like) { return backend::vulkan::open(index_of(like), intercepting_entry_point); }

/// It has no push descriptors.
driver adopt_intercepted(const app::gpu& gpu) {
  vulkan::device_handles handles = gpu.handles();
  handles.get_instance_proc_addr = intercepting_entry_point;
  return backend::vulkan::adopt(handles);
}

/// Makes the first call fail, then the second, and so on, until `action` gets through untouched.
template <class Action>
void fail_each_call(const Action& action) {
  for (int spared = 0;; ++spared) {
    intercepted.countdown = spared;
    const errc code = refusal_of(action);
    const bool untouched = std::exchange(intercepted.countdown, -1) >= 0;
    if (untouched) {
      REQUIRE(code == errc{});
      return;
    }
    // Where the back end can, it tries again by itself.
    const errc expected = intercepted.failure == VK_ERROR_UNKNOWN ? errc::driver_failure : errc::out_of_memory;
    CHECK((code == expected || code == errc{} || code == errc::build_failed));
  }
}

void use_every_call(backend::device& dev, const std::shared_ptr<backend::program>& kernel, u32 arguments) {
  const backend::binding x = upload(dev, words(sample_group, 1));
  const backend::binding large = upload(dev, words(20000));
  dev.make_image({detail::scalar::uint32, 2, 2, std::as_bytes(std::span<const u32>(words(16)))});
  words given(arguments);
  given[0] = 2;
  const backend::command_list twice = launch(kernel, 1, {x}, given, launch(nullptr, 0, {large}));
  dev.submit(twice)->ready();
  dev.time(twice);
  dev.submit(twice)->wait();
  CHECK(download(dev, x, 1)[0] == 8);
}

TEST_CASE("a failure of any Vulkan call is an error that leaks nothing and leaves the device usable") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu bare({.name = listed.info().name, .fast_features = false});
    intercepted = {};
    for (const VkResult failure : {VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_UNKNOWN}) {
      intercepted.failure = failure;
      driver dev;
      fail_each_call([&] { dev = failure == VK_ERROR_UNKNOWN ? open_intercepted(listed) : adopt_intercepted(bare); });
      const u32 arguments = failure == VK_ERROR_UNKNOWN ? 2 : 100;
      std::shared_ptr<backend::program> kernel;
      fail_each_call([&] { kernel = dev->build(update_kernel(arguments), {}); });
      fail_each_call([&] { kernel->binary(); });
      fail_each_call([&] { kernel->artifacts(); });
      // Calls that fill a pool are made only once, so counting alone would pass some of them by.
      for (const bool eager : {true, false}) {
        intercepted.eager = eager;
        fail_each_call([&] { use_every_call(*dev, kernel, arguments); });
      }
    }
    CHECK(intercepted.live_objects == 0);
    CHECK(intercepted.live_allocations == 0);
    intercepted.fallible.erase("vkQueueWaitIdle");  // Only a lost device gets there.
    if (listed.info().kind != device_kind::cpu) intercepted.fallible.erase("vkWaitForFences");  // Polling comes first.
    for (const std::string_view name : intercepted.fallible) {
      CHECK_MESSAGE(intercepted.failed.contains(name), std::string(name), " never failed");
    }
  }
}

TEST_CASE("a Vulkan device lost at any point gives device_lost, and is then dropped without a hang or a leak") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name});
    for (int spared = 0;; spared += 3) {
      intercepted = {};
      intercepted.failure = VK_ERROR_DEVICE_LOST;
      const errc code = refusal_of([&] {
        const driver dev = adopt_intercepted(gpu);
        const auto kernel = dev->build(update_kernel(), {});
        intercepted.countdown = spared;
        use_every_call(*dev, kernel, 2);
      });
      CHECK(intercepted.live_objects == 0);
      CHECK(intercepted.live_allocations == 0);
      if (code == errc{} && spared > 0) break;
      REQUIRE(code == errc::device_lost);
    }
  }
}

TEST_CASE("a repeated Vulkan call reuses its command buffer, and calls behind a busy device all take effect") {
  for (const device& listed : devices("vulkan")) {
    intercepted = {};
    const driver dev = open_intercepted(listed);
    const backend::binding x = upload(*dev, words(sample_group));
    const backend::command_list list = launch(dev->build(update_kernel(), {}), 1, {x}, {1, 1});
    dev->submit(list)->wait();
    intercepted.calls.clear();
    for (int i = 0; i < 100; ++i) dev->submit(list)->wait();
    CHECK(intercepted.calls["vkQueueSubmit"] == 100);
    CHECK(intercepted.calls["vkBeginCommandBuffer"] == 0);
    for (int i = 0; i < 100; ++i) dev->submit(list);
    CHECK(download(*dev, x, 1)[0] == 201);
  }
}

TEST_CASE("Vulkan command buffers and fences stop growing even if nobody waits") {
  for (const device& listed : devices("vulkan")) {
    intercepted = {};
    const driver dev = open_intercepted(listed);
    const backend::binding x = upload(*dev, words(sample_group));
    const auto kernel = dev->build(update_kernel(), {});
    intercepted.calls.clear();
    for (u32 i = 0; i < 6000; ++i) dev->submit(launch(kernel, 1, {x}, {1, i}));
    CHECK(intercepted.calls["vkAllocateCommandBuffers"] <= 4200);
    CHECK(intercepted.calls["vkCreateFence"] <= 530);
    CHECK(intercepted.calls["vkAllocateMemory"] == 0);
    CHECK(download(*dev, x, 1)[0] == 5999 * 3000);
  }
}

TEST_CASE("small Vulkan buffers share allocations without sharing bytes, and dropped ones are freed") {
  for (const device& listed : devices("vulkan")) {
    intercepted = {};
    const driver dev = open_intercepted(listed);
    std::vector<backend::binding> small;
    const auto content = [](u32 i) { return words(1 + i % 3 * 50, i); };
    for (u32 i = 0; i < 500; ++i) {
      small.push_back(upload(*dev, content(i)));
      if (i % 7 == 6) small[i - 4] = upload(*dev, content(i - 4));
    }
    CHECK(intercepted.live_allocations < 16);
    for (u32 i = 0; i < small.size(); ++i) REQUIRE(download(*dev, small[i], content(i).size()) == content(i));
    small.clear();
    const int kept = intercepted.live_allocations;
    CHECK(kept <= 5);

    dev->submit(launch(nullptr, 0, {{dev->allocate(1 << 20, backend::placement::device), 0, 256}}))->wait();
    CHECK(intercepted.live_allocations == kept);
    intercepted.calls.clear();
    CHECK(refusal_of([&] { dev->allocate(u64{1} << 50, backend::placement::device); }) == errc::out_of_memory);
    CHECK(intercepted.calls["vkAllocateMemory"] == 0);
  }
}

/// Older than every global of the drivers and layers, and so destroyed after them.
std::vector<std::pair<driver, backend::command_list>> kept_until_exit;

// The verdict is the program's exit status. Debian's validation layer crashes if it is called that late.
TEST_CASE("the program exits cleanly with a Vulkan device in a global and its work in flight") {
  for (const device& listed : devices("vulkan")) {
    const driver dev = backend::vulkan::open(index_of(listed));
    const backend::binding x = upload(*dev, words(sample_group));
    const backend::command_list list = launch(dev->build(update_kernel(), {}), 1, {x}, {1, 1});
    dev->submit(list);
    CHECK(download(*dev, x, 1)[0] == 1);
    dev->submit(list);
    kept_until_exit.emplace_back(dev, list);
  }
}

TEST_CASE("without a Vulkan loader there are no devices") {
  CHECK(backend::vulkan::list(nullptr).empty());
  CHECK(refusal_of([] { backend::vulkan::open(0, nullptr); }) == errc::no_device);
}

TEST_CASE("float modes are set only for widths that the device lets differ") {
  using backend::vulkan::float_widths;
  CHECK(float_widths(1, 0, 0, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) == 16);
  CHECK(float_widths(1, 1, 0, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY) == 32);
  CHECK(float_widths(1, 0, 1, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY) == 16 + 64);
  CHECK(float_widths(1, 1, 0, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) == 0);
  CHECK(float_widths(1, 1, 1, VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) == 16 + 32 + 64);
}

TEST_CASE("a Vulkan device's architecture is told from its number or its subgroups") {
  using backend::vulkan::architecture_of;
  CHECK(architecture_of("amd", 0x67b0, 64) == "gcn2");
  CHECK(architecture_of("amd", 0x7300, 64) == "gcn3");
  CHECK(architecture_of("amd", 0x73bf, 32) == "rdna");
  CHECK(architecture_of("intel", 0x1912, 8) == "gen9");
  CHECK(architecture_of("nvidia", 0x1912, 32).empty());
}

}  // namespace
}  // namespace wavefold::test::backend_vulkan_device_test
