// The faults and limits of Vulkan drivers that CI lacks, each played by a real driver in disguise.
#include <doctest/doctest.h>

#include <algorithm>

#include "backend/harness.hpp"
#include "backend/sample_kernels.hpp"
#include "backend/vulkan/disguise.hpp"
#include "support/devices.hpp"
#include "wavefold/backend/vulkan/device.hpp"

namespace wavefold::test::backend_vulkan_quirks_test {
namespace {

using words = std::vector<u32>;
using driver = std::shared_ptr<backend::device>;

driver open_disguised(const device& like) {
  return backend::vulkan::open(std::stoul(like.info().id.substr(sizeof "vulkan")), disguise::entry_point);
}

device engine_on(const driver& dev) {
  return detail::internals::make<device>(detail::make_engine(dev, with_defaults("vulkan", {.cache_dir = ""})));
}

void pose_as(disguise& fake, VkPhysicalDeviceType type, u32 vendor) {
  WAVEFOLD_REPLACE(fake, vkGetPhysicalDeviceProperties, [=](auto real, auto physical, auto* out) {
    real(physical, out);
    out->deviceType = type;
    out->vendorID = vendor;
  });
}

TEST_CASE("a Vulkan compiler that gives up, however it says so, gives way to a plainer kernel") {
  for (const device& listed : devices("vulkan")) {
    for (const VkResult excuse : {VK_INCOMPLETE, VK_SUCCESS, VK_ERROR_OUT_OF_HOST_MEMORY}) {
      disguise fake;
      int refusals_left = 2;
      WAVEFOLD_REPLACE(fake, vkCreateComputePipelines,
                       [&](auto real, auto... all) { return refusals_left-- > 0 ? excuse : real(all...); });
      const driver dev = open_disguised(listed);
      CHECK(refusal_of([&] { dev->build(update_kernel(), {}); }) == errc::build_failed);
      CHECK(sum(buffer<float>(engine_on(dev), {1.0f, 2.0f})) == 3);
      CHECK(refusals_left < 0);
    }
  }
}

TEST_CASE("another driverVersion or pipelineCacheUUID is another compiler, whose binaries are not taken") {
  for (const device& listed : devices("vulkan")) {
    disguise fake;
    const driver before = open_disguised(listed);
    const std::string binary = before->build(update_kernel(), {})->binary();
    CHECK(before->build(update_kernel(), binary)->is_from_binary);
    for (const bool in_uuid : {false, true}) {
      WAVEFOLD_REPLACE(fake, vkGetPhysicalDeviceProperties, [=](auto real, auto physical, auto* out) {
        real(physical, out);
        in_uuid ? ++out->pipelineCacheUUID[3] : ++out->driverVersion;
      });
      const driver after = open_disguised(listed);
      CHECK(after->compiler_version() != before->compiler_version());
      CHECK(after->build(update_kernel(), binary)->is_from_binary == !in_uuid);
    }
  }
}

TEST_CASE("thousands of buffers fit in few Vulkan allocations, whose limit is kept") {
  for (const device& listed : devices("vulkan")) {
    constexpr int limit = 150;
    int live = 0;
    disguise fake;
    WAVEFOLD_REPLACE(fake, vkGetPhysicalDeviceProperties, [](auto real, auto physical, auto* out) {
      real(physical, out);
      out->limits.maxMemoryAllocationCount = limit;
    });
    WAVEFOLD_REPLACE(fake, vkAllocateMemory, [&](auto real, auto... all) { return ++live, real(all...); });
    WAVEFOLD_REPLACE(fake, vkFreeMemory, [&](auto real, auto... all) { --live, real(all...); });
    const driver dev = open_disguised(listed);
    std::vector<std::shared_ptr<backend::memory>> held;
    const auto add = [&] { held.push_back(dev->allocate(33024, backend::placement::device)); };
    while (held.size() < 5000) add();
    CHECK(live < 100);
    for (const u32 i : {0U, 4998U, 4999U})
      dev->write(held[i], 0, std::as_bytes(std::span(words(8256, i).data(), 8256)));
    for (const u32 i : {0U, 4998U, 4999U}) CHECK(download(*dev, {held[i], 0, 33024}, 8256) == words(8256, i));

    const std::optional<error> failure = failure_of([&] {
      while (held.size() < 64 * limit + 1) add();
    });
    CHECK((failure && std::string_view(failure->what()).find("150 allocations") != std::string_view::npos));
    CHECK(live == limit);
    held.clear();
    CHECK(live < 5);
  }
}

TEST_CASE("an empty pipeline cache is made from a null pointer") {
  for (const device& listed : devices("vulkan")) {
    disguise fake;
    WAVEFOLD_REPLACE(fake, vkCreatePipelineCache, [](auto real, VkDevice on, auto* info, auto... rest) {
      const bool points_to_nothing = info->initialDataSize == 0 && info->pInitialData != nullptr;
      return points_to_nothing ? VK_ERROR_INITIALIZATION_FAILED : real(on, info, rest...);
    });
    CHECK(refusal_of([&] { open_disguised(listed)->build(update_kernel(), {}); }) == errc{});
  }
}

TEST_CASE("a Vulkan submission holds no more work than a watchdog allows, and a phone's allows the least") {
  for (const device& listed : devices("vulkan")) {
    disguise fake;
    pose_as(fake, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, 0x5143);
    std::map<VkCommandBuffer, u32> recorded;
    words submitted;  // The launches of each submission.
    bool busy = false;
    WAVEFOLD_REPLACE(fake, vkBeginCommandBuffer, [&](auto real, VkCommandBuffer commands, auto* info) {
      recorded[commands] = 0;
      return real(commands, info);
    });
    WAVEFOLD_REPLACE(fake, vkCmdDispatch, [&](auto real, VkCommandBuffer commands, auto... groups) {
      ++recorded[commands];
      real(commands, groups...);
    });
    WAVEFOLD_REPLACE(fake, vkQueueSubmit, [&](auto real, VkQueue queue, u32 count, auto* info, VkFence fence) {
      submitted.push_back(recorded[*info->pCommandBuffers]);
      return real(queue, count, info, fence);
    });
    WAVEFOLD_REPLACE(fake, vkGetFenceStatus,
                     [&](auto real, auto... all) { return busy ? VK_NOT_READY : real(all...); });

    const driver dev = open_disguised(listed);
    const u64 bound = dev->capabilities().max_submitted_work;
    CHECK(bound <= detail::device_capabilities{}.max_work / 16);
    const backend::binding x = upload(*dev, words(sample_group));
    const auto kernel = dev->build(update_kernel(), {});
    const auto call = [&](u32 launches, u64 work) {
      backend::command_list list;
      for (u32 i = 0; i < launches; ++i) list = launch(kernel, 1, {x}, {1, 1}, list);
      for (backend::command& c : list.commands) c.work = work;
      return list;
    };
    const auto most_gathered = [&](u64 work) {
      submitted.clear();
      busy = true;
      for (int i = 0; i < 100; ++i) dev->submit(call(1, work));
      busy = false;
      dev->run({}, nullptr, {});
      return *std::max_element(submitted.begin(), submitted.end());
    };
    CHECK(most_gathered(bound / 3) == 3);
    CHECK(most_gathered(1000) == 64);

    submitted.clear();
    dev->submit(call(7, bound / 3))->wait();
    CHECK(dev->time(call(2, bound)) > 0);
    dev->run(call(2, 2 * bound), nullptr, {});
    std::erase(submitted, 0U);
    CHECK(submitted == words{3, 3, 1, 1, 1, 1, 1});
    CHECK(download(*dev, x, 1)[0] == 211);
  }
}

TEST_CASE("an APU's buffers go on into the host's heap when its small local one is full, and a card's do not") {
  constexpr u64 mebibyte = 1 << 20;
  constexpr VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  for (const device& listed : devices("vulkan")) {
    for (const bool integrated : {true, false}) {
      disguise fake;
      pose_as(fake, integrated ? VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, 0x1002);
      u32 real_type = 0;  // Stands behind both.
      u64 local_bytes = 0;
      WAVEFOLD_REPLACE(fake, vkGetPhysicalDeviceMemoryProperties, [&](auto real, auto physical, auto* out) {
        real(physical, out);
        for (real_type = 0; (out->memoryTypes[real_type].propertyFlags & coherent) != coherent;) ++real_type;
        *out = {
            2, {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}, {coherent, 1}}, 2, {{4 * mebibyte, 1}, {64 * mebibyte, 0}}};
      });
      WAVEFOLD_REPLACE(fake, vkGetBufferMemoryRequirements, [](auto real, VkDevice on, VkBuffer of, auto* needs) {
        real(on, of, needs);
        needs->memoryTypeBits = 3;
      });
      WAVEFOLD_REPLACE(fake, vkAllocateMemory, [&](auto real, VkDevice on, auto* given, auto... rest) {
        VkMemoryAllocateInfo info = *given;
        if (std::exchange(info.memoryTypeIndex, real_type) == 0) {
          if (local_bytes + info.allocationSize > 4 * mebibyte) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
          local_bytes += info.allocationSize;
        }
        return real(on, &info, rest...);
      });

      const driver dev = open_disguised(listed);
      CHECK(dev->info().memory_bytes == (integrated ? 64 : 4) * mebibyte);
      CHECK(dev->capabilities().max_allocation_bytes == dev->info().memory_bytes);
      const auto first = dev->allocate(3 * mebibyte, backend::placement::device);
      for (const u64 bytes : {3 * mebibyte, 8 * mebibyte}) {
        const words content(bytes / 4, 7);
        const errc code = refusal_of([&] { CHECK(download(*dev, upload(*dev, content), content.size()) == content); });
        CHECK(code == (integrated ? errc{} : errc::out_of_memory));
      }
      CHECK(local_bytes == 3 * mebibyte);
    }
  }
}

/// Lists the extension that marks MoltenVK, and hides it again from the real driver.
void pose_as_metal(disguise& fake) {
  WAVEFOLD_REPLACE(fake, vkEnumerateDeviceExtensionProperties,
                   [](auto real, auto physical, const char* layer, u32* count, VkExtensionProperties* items) {
                     const VkResult result = real(physical, layer, count, items);
                     if (items != nullptr) items[*count] = {"VK_KHR_portability_subset", 1};
                     ++*count;
                     return result;
                   });
  WAVEFOLD_REPLACE(fake, vkCreateDevice, [](auto real, auto physical, auto* given, auto... rest) {
    VkDeviceCreateInfo info = *given;
    CHECK(info.ppEnabledExtensionNames[--info.enabledExtensionCount] == std::string_view("VK_KHR_portability_subset"));
    return real(physical, &info, rest...);
  });
}

TEST_CASE("over Metal there are no 64-bit subgroup operations, and a rounding error is still kept") {
  for (const device& listed : devices("vulkan")) {
    disguise fake;
    pose_as_metal(fake);
    const driver dev = open_disguised(listed);
    CHECK_FALSE((dev->capabilities().subgroup_reduce_64 || dev->capabilities().single_launch));
    CHECK(static_cast<backend::vulkan::device&>(*dev).shared()->target.exact_math_is_slow);

    const buffer<float> x(engine_on(dev), {0x1p-30f, 0x1p-31f});
    const buffer<float> y(x.device(), {1.0f, 1.0f});
    CHECK(dot(x, y) == 0x3p-31f);
    CHECK(sum(map([](auto small, auto large) { return small - ((large + small) - large); }, x, y)) == 0x3p-31f);
  }
}

TEST_CASE("on macOS the Vulkan loader is also looked for where the system does not search") {
  using backend::operating_system;
  const auto names = backend::vulkan::loader_names(operating_system::apple);
  for (const std::string_view folder : {"/usr/local/lib/", "/opt/homebrew/lib/", "MoltenVK.framework/"}) {
    CHECK(std::any_of(names.begin(), names.end(), [&](std::string_view name) { return name.starts_with(folder); }));
  }
  if (devices("vulkan").empty()) return;
  std::vector<const char*> in_turn(names.begin(), names.end());
  in_turn.push_back(backend::vulkan::loader_names(backend::this_system)[0]);
  CHECK(backend::library(in_turn).symbol("vkGetInstanceProcAddr") != nullptr);
}

}  // namespace
}  // namespace wavefold::test::backend_vulkan_quirks_test
