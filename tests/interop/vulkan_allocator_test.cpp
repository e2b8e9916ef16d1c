// An adopted Vulkan device with the application's allocator and allocation callbacks.
#include <doctest/doctest.h>
#include <volk.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "../examples/vulkan_application.hpp"
#include "backend/vulkan/intercept.hpp"
#include "support/checks.hpp"

namespace wf = wavefold;

namespace wavefold::test::vulkan_allocator_test {
namespace {

/// Gives each buffer an allocation of its own, but not the start of it.
class application_heap {
 public:
  explicit application_heap(const app::gpu& on) : gpu_(on) {}

  VkResult allocate(const vulkan::memory_request& request, vulkan::allocation& out) {
    if (refuses) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    CHECK(request.buffer != VkBuffer{});
    VkPhysicalDeviceMemoryProperties offered{};
    vkGetPhysicalDeviceMemoryProperties(gpu_.physical_device, &offered);
    std::uint32_t type = 0;
    while ((request.requirements.memoryTypeBits >> type & 1U) == 0 ||
           (offered.memoryTypes[type].propertyFlags & request.required) != request.required)
      ++type;
    out.offset = 3 * request.requirements.alignment;
    out.user_data = this;
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                    out.offset + request.requirements.size, type};
    app::must(vkAllocateMemory(gpu_.device, &info, nullptr, &out.memory));
    if ((request.required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
      app::must(vkMapMemory(gpu_.device, out.memory, 0, VK_WHOLE_SIZE, 0, &out.mapped));
      out.mapped = static_cast<std::byte*>(out.mapped) + out.offset;
    }
    ++made;
    ++live;
    spoil(out);
    return VK_SUCCESS;
  }

  void release(const vulkan::allocation& place) {
    CHECK(place.user_data == this);
    vkFreeMemory(gpu_.device, place.memory, nullptr);
    --live;
  }

  int made = 0, live = 0;
  bool refuses = false;
  void (*spoil)(vulkan::allocation&) = [](vulkan::allocation&) {};

 private:
  const app::gpu& gpu_;
};

/// Host memory that counts its blocks, each of which comes after a note of itself.
struct counted_host_memory {
  struct note {
    void* start;
    std::size_t bytes;
  };

  static void* VKAPI_CALL allocate(void* self, std::size_t bytes, std::size_t alignment, VkSystemAllocationScope) {
    std::size_t room = bytes + alignment;
    void* const start = std::malloc(sizeof(note) + room);
    void* block = static_cast<note*>(start) + 1;
    std::align(alignment, bytes, block, room);
    const note made{start, bytes};
    std::memcpy(static_cast<std::byte*>(block) - sizeof made, &made, sizeof made);
    ++static_cast<counted_host_memory*>(self)->live;
    return block;
  }
  static note note_of(void* block) {
    note found{};
    std::memcpy(&found, static_cast<std::byte*>(block) - sizeof found, sizeof found);
    return found;
  }
  static void VKAPI_CALL release(void* self, void* block) {
    if (block == nullptr) return;
    std::free(note_of(block).start);
    --static_cast<counted_host_memory*>(self)->live;
  }
  static void* VKAPI_CALL reallocate(void* self, void* old, std::size_t bytes, std::size_t alignment,
                                     VkSystemAllocationScope scope) {
    void* const block = bytes == 0 ? nullptr : allocate(self, bytes, alignment, scope);
    if (old != nullptr && block != nullptr) std::memcpy(block, old, std::min(bytes, note_of(old).bytes));
    release(self, old);
    return block;
  }

  std::atomic<int> live = 0;
  VkAllocationCallbacks callbacks{this, allocate, reallocate, release, nullptr, nullptr};
};

vulkan::device_handles watched_handles(const app::gpu& gpu) {
  intercepted = {};
  vulkan::device_handles handles = gpu.handles();
  handles.get_instance_proc_addr = intercepting_entry_point;
  return handles;
}

vulkan::device_handles with_heap(vulkan::device_handles handles, application_heap& heap) {
  handles.allocator = {
      .allocate = [&](const wf::vulkan::memory_request& request,
                      wf::vulkan::allocation& out) { return heap.allocate(request, out); },
      .release = [&](const wf::vulkan::allocation& place) { heap.release(place); },
  };
  return handles;
}

/// Buffers, staging, scratch, a check, a result for the host and a recording: all that takes memory.
void use_every_kind_of_memory(const app::gpu& gpu, const device& dev) {
  const buffer x(dev, counting<std::uint32_t>(20000));
  const buffer<std::uint32_t> out(dev, 1);
  const plan summing(x, op::sum_as<std::uint32_t>, brief());
  CHECK(summing.run(x) == 19999 * 10000);
  const app::command_buffer commands(gpu);
  const vulkan::recording kept = vulkan::record(commands.begin(), summing, x.slice(0, 101), out);
  commands.end();
  commands.submit();
  commands.wait();
  CHECK(out.read()[0] == 5050);
}

TEST_CASE("with the application's allocator the library takes no device memory itself, and gives all of it back") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name});
    application_heap heap(gpu);
    use_every_kind_of_memory(
        gpu, vulkan::adopt(with_heap(watched_handles(gpu), heap), with_defaults("vulkan", {.cache_dir = ""})));
    for (const char* call : {"vkAllocateMemory", "vkMapMemory", "vkFreeMemory"}) CHECK(intercepted.calls[call] == 0);
    CHECK(heap.made > 0);
    CHECK(heap.made == intercepted.calls["vkCreateBuffer"]);
    CHECK(heap.live == 0);
  }
}

TEST_CASE("every object is created and destroyed with the application's allocation callbacks") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name, .fast_features = false});
    counted_host_memory host;
    vulkan::device_handles handles = watched_handles(gpu);
    VkAllocationCallbacks short_lived = host.callbacks;
    handles.allocation_callbacks = &short_lived;
    {
      const device dev = vulkan::adopt(handles, with_defaults("vulkan"));
      short_lived = {};
      use_every_kind_of_memory(gpu, dev);
    }
    CHECK(intercepted.calls["vkAllocateMemory"] > 0);
    CHECK(intercepted.without_callbacks.empty());
    CHECK(host.live == 0);
    static_cast<void>(vulkan::adopt(watched_handles(gpu), with_defaults("vulkan")));
    CHECK(intercepted.without_callbacks.contains("vkCreateCommandPool"));
  }
}

TEST_CASE("an allocator's refusals and mistakes are errors, and the device goes on") {
  for (const device& listed : devices("vulkan")) {
    const app::gpu gpu({.name = listed.info().name});
    application_heap heap(gpu);
    vulkan::device_handles handles = with_heap(gpu.handles(), heap);
    {
      const device dev = *volk::try_adopt(handles, with_defaults("vulkan", {.max_pooled_bytes = 0}));
      heap.refuses = true;
      CHECK_REFUSED(out_of_memory, "the application's allocator", buffer<int>(dev, 4));
      heap.refuses = false;
      heap.spoil = [](vulkan::allocation& place) { ++place.offset; };
      CHECK_REFUSED(invalid_argument, "not aligned", buffer<int>(dev, 4));
      heap.spoil = [](vulkan::allocation& place) { place.mapped = nullptr; };
      CHECK_REFUSED(invalid_argument, "not mapped", buffer<int>(dev, {1, 2}));
      heap.spoil = [](vulkan::allocation&) {};
      CHECK(buffer<int>(dev, {1, 2}).read() == std::vector{1, 2});
    }
    CHECK(heap.live == 0);
    handles.allocator.allocate = [](const vulkan::memory_request&, vulkan::allocation&) { return VK_SUCCESS; };
    CHECK_REFUSED(invalid_argument, "no memory", buffer<int>(vulkan::adopt(handles, with_defaults("vulkan")), 4));
    handles.allocator.release = {};
    CHECK_REFUSED(invalid_argument, "only one of", *vulkan::try_adopt(handles));
  }
}

}  // namespace
}  // namespace wavefold::test::vulkan_allocator_test
