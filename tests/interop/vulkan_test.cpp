// <wavefold/vulkan.hpp> and <wavefold/volk.hpp>: adopting, wrapping and recording.
#include <doctest/doctest.h>
#include <volk.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "interop/vulkan_scene.hpp"

namespace wavefold::test::vulkan_test {
namespace {

using namespace vulkan_scene;

TEST_CASE("a plan is recorded many times into one command buffer, which can be submitted again") {
  in_every_application([](const application& a) {
    constexpr u32 size = 70001, calls = 6;
    const app::buffer in(a.gpu, 4 * size, on_host), out(a.gpu, 4 * calls, on_host);
    const plan sum(a.wrap<u32>(in), op::sum_as<u32>);
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    std::mt19937 random(5);
    std::vector<std::pair<u32, u32>> ranges{{0, size}, {size - 1, 1}, {9, 0}};
    while (ranges.size() < calls) ranges.emplace_back(random() % 1000, random() % (size - 1000));
    std::vector<vulkan::recording> kept;
    for (const auto& [first, count] : ranges) {
      const view<u32> part = vulkan::wrap<u32>(a.dev, {in.handle, in.bytes}, 4 * first, count);
      kept.push_back(vulkan::record(handle, sum, part, a.wrap<u32>(out).slice(kept.size(), 1)));
    }
    end_for_host(commands, handle);

    for (int submission = 0; submission < 3; ++submission) {
      std::generate_n(in.data<u32>(), size, [&] { return static_cast<u32>(random()); });
      run(commands);
      for (u32 i = 0; i < calls; ++i) {
        const u32* first = in.data<u32>() + ranges[i].first;
        CHECK(out.data<u32>()[i] == std::accumulate(first, first + ranges[i].second, 0U));
      }
    }
  });
}

TEST_CASE("a recorded reduction by key, and a histogram, read their keys afresh at each submission") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 4 * 4, on_host), labels(a.gpu, 4 * 4, on_host), out(a.gpu, 8 * 5, on_host);
    const view<u32> x = a.wrap<u32>(in), key = a.wrap<u32>(labels);
    const view<u64> to = a.wrap<u64>(out);
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    const auto sums = vulkan::record(handle, plan(x, op::sum, keys{key, 2}), x, to.slice(0, 2));
    const auto products = vulkan::record(handle, plan(x, op::product, keys{x, 2}), x, keys{key, 2}, to.slice(2, 2));
    const auto counts = vulkan::record(handle, plan(key, bins{x.slice(0, 2)}), key, to.slice(4, 1));
    end_for_host(commands, handle);
    std::iota(in.data<u32>(), in.data<u32>() + 4, 1U);
    for (const auto& [given, wanted] :
         {std::pair{std::vector<u32>{0, 1, 1, 0}, std::vector<u64>{5, 5, 4, 6, 2}}, {{1, 1, 2, 1}, {0, 7, 1, 8, 4}}}) {
      std::ranges::copy(given, labels.data<u32>());
      run(commands);
      CHECK(std::vector(out.data<u64>(), out.data<u64>() + 5) == wanted);
    }
  });
}

TEST_CASE("a recorded count goes into one word of the application's buffer") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 4 * 4, on_host), out(a.gpu, 4 * 3, on_host);
    std::iota(in.data<u32>(), in.data<u32>() + 4, 0U);
    std::fill_n(out.data<u32>(), 3, 9U);
    const view<u32> x = a.wrap<u32>(in);
    record_and_run(a, plan(x, op::count_nonzero), x, a.wrap<u32>(out).slice(1, 1));
    CHECK(std::vector(out.data<u32>(), out.data<u32>() + 3) == std::vector<u32>{9, 3, 9});
  });
}

TEST_CASE("even bins reach a recorded histogram through no queue") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 4 * 4, on_host), out(a.gpu, 8 * 2, on_host);
    std::iota(in.data<float>(), in.data<float>() + 4, 1.0F);
    const view<float> x = a.wrap<float>(in);
    const plan checked(x, bins{2, 0, 1});
    const int submissions = intercepted.calls["vkQueueSubmit"];
    record_and_run(a, plan(x, bins{2, 0, 7}), x, a.wrap<u64>(out));
    CHECK(intercepted.calls["vkQueueSubmit"] == submissions);
    CHECK(std::vector(out.data<u64>(), out.data<u64>() + 2) == std::vector<u64>{3, 1});
  });
}

TEST_CASE("a plan of several steps is recorded, and its temporary is not given to later buffers") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 4 * 34, on_host), out(a.gpu, 8 * 4, on_host);
    std::iota(in.data<u32>(), in.data<u32>() + 34, 0U);
    // Each wrapping takes a binding, and no kernel has more than 32.
    lazy<u32> counts = map([](auto v) { return v; }, a.wrap<u32>(in).slice(0, 3));
    for (u64 i = 1; i < 32; ++i)
      counts = map([](auto sum, auto v) { return sum + v; }, counts, a.wrap<u32>(in).slice(i, 3));
    const plan offsets(counts, op::offsets);
    const u64 pooled = a.dev.pooled_bytes();
    record_and_run(a, offsets, counts, a.wrap<u64>(out));
    CHECK(std::vector(out.data<u64>(), out.data<u64>() + 4) == std::vector<u64>{0, 496, 1024, 1584});
    CHECK(a.dev.pooled_bytes() < pooled);
  });
}

TEST_CASE("recording with frames in flight neither submits, compiles nor allocates") {
  in_every_application([](const application& a) {
    constexpr u32 frames = 3, size = 20000;
    const app::buffer in(a.gpu, 4 * size, on_host), out(a.gpu, 256 * frames, on_host);
    std::fill_n(in.data<float>(), size, 1.0F);
    const plan sum(a.wrap<float>(in), op::sum);
    vulkan::recording kept[frames];
    const app::command_buffer commands[frames] = {app::command_buffer(a.gpu), app::command_buffer(a.gpu),
                                                  app::command_buffer(a.gpu)};
    for (u32 n = 0; n < 20; ++n) {
      const u32 f = n % frames;
      if (n == frames + 1) intercepted.calls.clear();
      commands[f].wait();
      if (n >= frames) CHECK(out.data<float>()[64 * f] == static_cast<float>(size - (n - frames)));
      const VkCommandBuffer handle = commands[f].begin();
      kept[f] = vulkan::record(handle, sum, a.wrap<float>(in).slice(0, size - n), a.wrap<float>(out).slice(64 * f, 1));
      end_for_host(commands[f], handle);
      commands[f].submit();
    }
    for (const auto& call : intercepted.calls) {
      const std::string_view name = call.first;
      const bool records =
          name.starts_with("vkCmd") || name.ends_with("DescriptorSets") || name == "vkResetDescriptorPool";
      CHECK_MESSAGE(records, std::string(name));
    }
  });
}

TEST_CASE("recordings clear their scratch until one of them has run, and not after") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 400000, on_host), out(a.gpu, 4, on_host);
    const plan sum(a.wrap<float>(in), op::sum);
    const auto clears = [&](float each, bool submits) {
      std::fill_n(in.data<float>(), 100000, each);
      intercepted.calls.clear();
      const app::command_buffer commands(a.gpu);
      const VkCommandBuffer handle = commands.begin();
      const vulkan::recording kept = vulkan::record(handle, sum, a.wrap<float>(in), a.wrap<float>(out));
      end_for_host(commands, handle);
      if (submits) {
        run(commands);
        CHECK(*out.data<float>() == 100000 * each);
      }
      return intercepted.calls["vkCmdFillBuffer"] != 0;
    };
    CHECK(clears(1, false));
    CHECK(clears(2, true));
    CHECK_FALSE(clears(3, true));
    CHECK_FALSE(clears(4, false));
    CHECK_FALSE(clears(5, true));
  });
}

TEST_CASE("segments and results of several fields are recorded, and outlive their plan") {
  in_every_application([](const application& a) {
    const app::buffer all(a.gpu, 1024, on_host);
    const std::int32_t given[] = {3, -1, 7, 2, 9, 0, 2, 2, 5};
    std::copy_n(given, 9, all.data<std::int32_t>());
    const view<std::int32_t> words = a.wrap<std::int32_t>(all);
    const segments by(words.slice(5, 4));
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    const vulkan::recording kept = vulkan::record(handle, plan(words.slice(0, 5), op::minmax, by), words.slice(0, 5),
                                                  by, std::tuple{words.slice(64, 3), words.slice(128, 3)});
    end_for_host(commands, handle);
    run(commands);
    const std::int32_t* got = all.data<std::int32_t>();
    CHECK(std::vector(got + 64, got + 67) == std::vector{-1, INT32_MAX, 2});
    CHECK(std::vector(got + 128, got + 131) == std::vector{3, INT32_MIN, 9});
  });
}

TEST_CASE("a dropped buffer that was recorded, or whose handle was taken, is not given out again") {
  for (const device& listed : devices("vulkan")) {
    const application a({.name = listed.info().name}, true);
    const app::buffer out(a.gpu, 4, on_host);
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    vulkan::recording kept;
    {
      const buffer x(a.dev, std::vector<u32>(1000, 3)), y(a.dev, std::vector<u32>(1000));
      kept = vulkan::record(handle, plan(x, op::sum_as<u32>), x, a.wrap<u32>(out));
      vulkan::native(y);
    }
    end_for_host(commands, handle);
    CHECK(a.dev.pooled_bytes() == 0);
    CHECK(buffer(a.dev, std::vector<u32>(1000, 5)).read()[0] == 5);
    run(commands);
    CHECK(a.wrap<u32>(out).read()[0] == 3000);
  }
}

TEST_CASE("a recorded call over first_n reads its count afresh at each submission") {
  in_every_application([](const application& a) {
    const app::buffer count(a.gpu, 4, on_host), out(a.gpu, 4, on_host);
    const auto live = first_n(iota<u32>(a.dev, 60000), a.wrap<u32>(count));
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    const vulkan::recording kept = vulkan::record(handle, plan(live, op::sum_as<u32>), live, a.wrap<u32>(out));
    end_for_host(commands, handle);
    for (const u32 n : {50001U, 4U}) {
      count.data<u32>()[0] = n;
      run(commands);
      CHECK(out.data<u32>()[0] == n * (n - 1) / 2);
    }
  });
}

TEST_CASE("a VkBuffer made in the place of a destroyed one is not mistaken for it") {
  in_every_application([](const application& a) {
    const app::buffer out(a.gpu, 4, on_host);
    plan<float> sum;
    for (int round = 1; round <= 5; ++round) {
      const app::buffer in(a.gpu, 4000, on_host);
      std::fill_n(in.data<float>(), 1000, static_cast<float>(round));
      if (round == 1) sum = plan(a.wrap<float>(in), op::sum);
      record_and_run(a, sum, a.wrap<float>(in), a.wrap<float>(out));
      CHECK(*out.data<float>() == 1000.0F * static_cast<float>(round));
      if (a.gpu.enabled.push_descriptor) CHECK(sum.run(a.wrap<float>(in)) == 1000.0F * static_cast<float>(round));
    }
  });
}

TEST_CASE("a recording that fails leaves the command buffer as it was") {
  in_every_application([](const application& a) {
    const app::buffer in(a.gpu, 400000, on_host), out(a.gpu, 4, on_host);
    std::fill_n(in.data<float>(), 100000, 0.5F);
    const plan sum(a.wrap<float>(in), op::sum);
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    vulkan::recording kept;
    const auto attempt = [&] { kept = vulkan::record(handle, sum, a.wrap<float>(in), a.wrap<float>(out)); };
    intercepted.calls.clear();
    for (int spared = 0; intercepted.countdown = spared, refusal_of(attempt) == errc::out_of_memory; ++spared) {
      for (const auto& [name, count] : intercepted.calls) CHECK(!name.starts_with("vkCmd"));
    }
    intercepted.countdown = -1;
    CHECK(intercepted.failed.contains("vkAllocateMemory"));
    end_for_host(commands, handle);
    run(commands);
    CHECK(*out.data<float>() == 50000);
  });
}

TEST_CASE("a range that kernels cannot address is refused, and the last bytes of a buffer are not") {
  in_every_application([](const application& a) {
    const app::buffer odd(a.gpu, 1006, on_host), out(a.gpu, 8, on_host);
    const vulkan::sized_buffer sized{odd.handle, odd.bytes};
    CHECK(refusal_of([&] { vulkan::wrap<float>(a.dev, sized, 2, 1); }) == errc::invalid_argument);
    CHECK(refusal_of([&] { vulkan::wrap<float>(a.dev, {VK_NULL_HANDLE, 4}); }) == errc::invalid_argument);
    CHECK(refusal_of([&] { vulkan::wrap<float>(a.dev, {odd.handle, VK_WHOLE_SIZE}); }) == errc::invalid_argument);
    CHECK(refusal_of([&] { vulkan::wrap<std::uint8_t>(a.dev, sized, 0, 1005); }) == errc::out_of_range);
    CHECK(refusal_of([&] { vulkan::wrap<float>(a.dev, sized, 2000, 0); }) == errc::out_of_range);
    CHECK(refusal_of([&] { vulkan::wrap<float>(a.dev, sized, 4, u64{1} << 62); }) == errc::out_of_range);

    std::fill_n(odd.data<std::uint8_t>(), odd.bytes, 3);
    const auto bytes = vulkan::wrap<std::uint8_t>(a.dev, sized, 3, 1001);
    const plan sum(bytes, op::sum);
    record_and_run(a, sum, bytes, a.wrap<u64>(out));
    CHECK(*out.data<u64>() == 3003);
    const view<u64> inside_input = vulkan::wrap<u64>(a.dev, sized, 8, 1);
    CHECK(refusal_of([&] { record_and_run(a, sum, bytes, inside_input); }) == errc::invalid_argument);
    CHECK(refusal_of([&] { (void)vulkan::record(VK_NULL_HANDLE, sum, bytes, a.wrap<u64>(out)); }) ==
          errc::invalid_argument);
  });
}

TEST_CASE("without a queue or features, whatever needs them is refused and plans are the plain kind") {
  for (const device& listed : devices("vulkan")) {
    const application a({.name = listed.info().name, .fast_features = false}, false);
    const app::buffer in(a.gpu, 4000, on_host);
    const view<float> x = a.wrap<float>(in);
    device_options no_cache;
    no_cache.cache_dir = "";
    vulkan::device_handles handles = a.gpu.handles();
    handles.queue = VK_NULL_HANDLE;
    const plan unchecked(iota<float>(volk::adopt(handles, no_cache), 1 << 20), op::sum);
    CHECK(unchecked.report().strategy == strategy::shared_memory);
    CHECK(!unchecked.report().settings.single_launch);
    CHECK(!a.dev.supports<double>());
    CHECK(refusal_of([&] { sum(x); }) == errc::unsupported);
    CHECK(refusal_of([&] { x.read(); }) == errc::unsupported);
    CHECK(refusal_of([&] { plan(x.slice(1, 9), op::sum).enqueue(x.slice(1, 9), x.slice(0, 1)); }) == errc::unsupported);
  }
}

TEST_CASE("handles that cannot be right are refused") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name, .fast_features = false});
    const auto adopting = [&](void (*spoil)(vulkan::device_handles&)) {
      vulkan::device_handles handles = gpu.handles();
      spoil(handles);
      return refusal_of([&] { vulkan::adopt(handles); });
    };
    CHECK(adopting([](auto& h) { h.device = VK_NULL_HANDLE; }) == errc::invalid_argument);
    CHECK(adopting([](auto& h) { h.get_instance_proc_addr = nullptr; }) == errc::invalid_argument);
    CHECK(adopting([](auto& h) { h.api_version = VK_API_VERSION_1_0; }) == errc::unsupported);
    CHECK(adopting([](auto& h) { h.queue_family = 99; }) == errc::invalid_argument);
    CHECK(adopting([](auto& h) { h.enabled.push_descriptor = true; }) == errc::invalid_argument);

    const app::buffer in(gpu, 4, on_host);
    CHECK(refusal_of([&] { vulkan::wrap<float>(listed, {in.handle, 4}); }) == errc::device_mismatch);
    CHECK(refusal_of([&] { vulkan::native(buffer<float>(listed, 4)); }) == errc::device_mismatch);
  }
}

TEST_CASE("work on an adopted queue takes its lock, and is ordered with the application's own") {
  struct counting_lock {
    void lock() {
      ++taken;
      submissions_before = intercepted.calls["vkQueueSubmit"];
    }
    void unlock() { guarded += intercepted.calls["vkQueueSubmit"] - submissions_before; }
    int taken = 0, submissions_before = 0, guarded = 0;
  };
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name});
    const app::buffer seen(gpu, 4, on_host);
    intercepted = {};
    counting_lock queue_mutex;
    vulkan::device_handles handles = gpu.handles();
    handles.get_instance_proc_addr = intercepting_entry_point;
    handles.lock = &queue_mutex;
    const device dev = vulkan::adopt(handles, with_defaults("vulkan"));
    const buffer<u32> x(dev, 1000), total(dev, 4);
    const plan sum(x.slice(10, 900), op::sum_as<u32>);

    const app::command_buffer before(gpu), after(gpu);
    const VkDescriptorBufferInfo range = vulkan::native(x.slice(100, 50));
    vkCmdFillBuffer(before.begin(), range.buffer, range.offset, range.range, 7);
    before.end();
    before.submit();
    sum.enqueue(x.slice(10, 900), total.slice(2, 1));
    const VkDescriptorBufferInfo result = vulkan::native(total.slice(2, 1));
    const VkBufferCopy region{result.offset, 0, result.range};
    const VkCommandBuffer handle = after.begin();
    vkCmdCopyBuffer(handle, result.buffer, seen.handle, 1, &region);
    app::barrier(handle, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                 VK_ACCESS_HOST_READ_BIT);
    after.end();
    run(after);
    CHECK(*seen.data<u32>() == 350);
    CHECK(queue_mutex.taken > 0);
    CHECK(queue_mutex.guarded == intercepted.calls["vkQueueSubmit"]);
  }
}

TEST_CASE("a buffer that is split over allocations gives out the VkBuffer of each part, but not of the whole") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name});
    device_options small;
    small.limits.allocation_bytes = 4096;
    const buffer<float> x(volk::adopt(gpu.handles(), with_defaults("vulkan", small)), 3000);
    CHECK(refusal_of([&] { vulkan::native(x); }) == errc::too_large);
    CHECK(refusal_of([&] { vulkan::native(x.slice(5, 0)); }) == errc::invalid_argument);
    const VkDescriptorBufferInfo second = vulkan::native(x.slice(1030, 3, -2));
    CHECK(second.buffer != vulkan::native(x.slice(0, 1024)).buffer);
    CHECK(second.offset == 8);
    CHECK(second.range == 20);
  }
}

TEST_CASE("the enabled features are read from a VkDeviceCreateInfo in either spelling") {
  auto model = app::tagged<VkPhysicalDeviceVulkanMemoryModelFeatures>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES);
  auto newer = app::tagged<VkPhysicalDeviceVulkan13Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  auto core = app::tagged<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  auto info = app::tagged<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  CHECK(vulkan::features_of(info) == vulkan::features{});
  model.vulkanMemoryModel = newer.computeFullSubgroups = core.features.shaderFloat64 = VK_TRUE;
  info.pNext = &core;
  core.pNext = &newer;
  newer.pNext = &model;
  const char* const extensions[] = {"VK_KHR_swapchain", "VK_KHR_push_descriptor"};
  info.enabledExtensionCount = 2;
  info.ppEnabledExtensionNames = extensions;
  CHECK(vulkan::features_of(info) == vulkan::features{.shader_float64 = true,
                                                      .compute_full_subgroups = true,
                                                      .vulkan_memory_model = true,
                                                      .push_descriptor = true});
}

}  // namespace
}  // namespace wavefold::test::vulkan_test
