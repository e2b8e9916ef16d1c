// Sequences on an application's Vulkan device: in its command buffers, and on its queue.
#include <volk.h>

#include "interop/vulkan_scene.hpp"
#include "support/checks.hpp"

namespace wavefold::test::vulkan_sequence_test {
namespace {

using namespace vulkan_scene;

TEST_CASE("a sequence is recorded several times into a command buffer that outlives it and is submitted again") {
  in_every_application([](const application& a) {
    constexpr u32 size = 70001;
    const app::buffer data(a.gpu, 4 * size, on_host), out(a.gpu, 8, on_host);
    const view<u32> x = a.wrap<u32>(data);
    const app::command_buffer commands(a.gpu);
    const VkCommandBuffer handle = commands.begin();
    std::vector<vulkan::recording> kept;
    {
      const sequence step = capture(a.dev, [&] {
        const buffer<u32> low = min(x, axes{0}), high = max(x, axes{0});
        assign(x, map([](auto v, auto l, auto h) { return v + h - l; }, inclusive_scan(x, op::max), low, high));
        assign(a.wrap<u64>(out), sum(x, axes{0}));
      });
      while (kept.size() < 2) kept.push_back(vulkan::record(handle, step));
      CHECK_REFUSED(invalid_argument, "record the sequence",
                    capture(a.dev, [&] { kept[0] = vulkan::record(handle, step); }));
      CHECK_REFUSED(invalid_argument, "null", vulkan::record(VK_NULL_HANDLE, step));
    }
    end_for_host(commands, handle);
    std::iota(data.data<u32>(), data.data<u32>() + size, 0U);
    for (const u64 runs : {2U, 4U}) {
      run(commands);
      CHECK(*out.data<u64>() == u64{size} * (size - 1) / 2 + runs * size * (size - 1));
    }
  });
}

TEST_CASE("a replay records nothing, and only launches whose memory overlaps have a barrier between them") {
  for (const device& listed : devices("vulkan")) {
    const application a({.name = listed.info().name}, true);
    const buffer x(a.dev, std::vector<int>(3000, 1));
    std::vector<buffer<std::int64_t>> totals(20);
    const auto barriers_of = [&](const std::function<void()>& calls) {
      calls();
      a.dev.wait();
      const int before = intercepted.calls["vkCmdPipelineBarrier"];
      const sequence captured = capture(a.dev, calls);
      return std::pair(captured, intercepted.calls["vkCmdPipelineBarrier"] - before);
    };
    const auto stores = [&](u64 apart) {
      return barriers_of([&] {
        for (u64 i = 0; i < 20; ++i) assign(x.slice(i * apart, 64), 1);
      });
    };
    CHECK(stores(1).second == stores(128).second + 19);

    const sequence step = barriers_of([&] {
                            for (buffer<std::int64_t>& total : totals) total = sum(x, axes{0});
                          }).first;
    const std::map<std::string, int> before(intercepted.calls.begin(), intercepted.calls.end());
    step.enqueue(10).wait();
    CHECK(intercepted.calls["vkCmdDispatch"] == before.at("vkCmdDispatch"));
    CHECK(intercepted.calls["vkQueueSubmit"] == before.at("vkQueueSubmit") + 1);
    for (const buffer<std::int64_t>& total : totals) CHECK(total.read()[0] == 3000);
  }
}

TEST_CASE("without a queue a sequence can only be recorded") {
  for (const device& listed : devices("vulkan")) {
    const application a({.name = listed.info().name}, false);
    const buffer<int> x(a.dev, 4);
    CHECK_REFUSED(unsupported, "without a queue", capture(a.dev, [&] { assign(x, 1); }).enqueue());
    CHECK_REFUSED(unsupported, "without a queue", profile(a.dev, [] {}));
    CHECK_REFUSED(unsupported, "without a queue", a.dev.wait());
  }
}

}  // namespace
}  // namespace wavefold::test::vulkan_sequence_test
