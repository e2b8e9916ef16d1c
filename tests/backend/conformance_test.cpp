// What every back end must do: each opcode, and each promise of backend::device, on every device.
#include <doctest/doctest.h>
#include <volk.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <thread>

#include "../examples/vulkan_application.hpp"
#include "backend/harness.hpp"
#include "backend/pure_cases.hpp"
#include "backend/sample_kernels.hpp"
#include "support/environment.hpp"
#include "wavefold/backend/opencl/device.hpp"
#include "wavefold/backend/vulkan/device.hpp"

namespace wavefold::test::conformance_test {
namespace {

using words = std::vector<u32>;

/// Each Vulkan device comes three times, because what an application leaves disabled selects other code.
struct subjects {
  subjects() {
    for (std::size_t index = 0; const device_info& info : listed("opencl", backend::opencl::list())) {
      if (selected(info.id)) all.push_back(backend::opencl::open(index));
      ++index;
    }
    for (std::size_t index = 0; const device_info& info : listed("vulkan", backend::vulkan::list())) {
      if (selected(info.id)) {
        all.push_back(backend::vulkan::open(index));
        auto model =
            app::tagged<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
        model.vulkanMemoryModel = VK_TRUE;
        for (const app::options& wanted :
             {app::options{info.name, VK_API_VERSION_1_1, false}, {info.name, VK_API_VERSION_1_2, false, &model}}) {
          all.push_back(backend::vulkan::adopt(applications.emplace_back(wanted).handles()));
        }
      }
      ++index;
    }
  }

  static std::vector<device_info> listed(const std::string& api, std::vector<device_info> found) {
    if (found.empty() && selected(api)) skip_missing("a driver for " + api);
    return found;
  }

  std::deque<app::gpu> applications;
  std::vector<std::shared_ptr<backend::device>> all;
};

void on_every_device(void (*test)(backend::device&)) {
  static const subjects under_test;
  if (under_test.all.empty()) skip("this run has no OpenCL or Vulkan device");
  for (std::size_t subject = 0; subject < under_test.all.size(); ++subject) {
    INFO("subject ", subject, ", ", under_test.all[subject]->info().name);
    test(*under_test.all[subject]);
  }
}

words counting(std::size_t count, u32 first = 0) {
  words out(count);
  std::iota(out.begin(), out.end(), first);
  return out;
}

bool agrees(const pure_case& c, u64 got, u64 expected) {
  if (!is_float(c.result)) return got == expected;
  const auto number = [&](u64 bits) -> double {
    return c.result == ir::type::float32 ? from_bits<float>(bits) : from_bits<double>(bits);
  };
  if (c.tolerance == 0) return got == expected || (std::isnan(number(got)) && std::isnan(number(expected)));
  return std::abs(number(got) - number(expected)) <= c.tolerance * std::abs(number(expected));
}

TEST_CASE("every pure opcode means on a device what it means in C++") {
  on_every_device([](backend::device& dev) {
    constexpr u32 rows = 200;
    const std::vector<pure_case> cases = pure_cases(dev.capabilities());
    std::mt19937_64 random(1);
    std::vector<u64> in(rows * cases.size() * 3);
    for (std::size_t at = 0; at < in.size(); ++at) {
      const auto& operands = cases[at / 3 % cases.size()].operands;
      if (at % 3 < operands.size()) in[at] = operands[at % 3].second(static_cast<u32>(at / 3 / cases.size()), random);
    }
    const backend::binding out = upload(dev, std::vector<u64>(in.size() / 3));
    dev.submit(launch(dev.build(pure_kernel(cases), {}), rows, {upload(dev, in), out}));
    const std::vector<u64> got = download<u64>(dev, out, in.size() / 3);
    for (std::size_t n = 0; n < cases.size(); ++n) {
      const auto expected = [&](std::size_t at) {
        return cases[n].expected(in[3 * at], in[3 * at + 1], in[3 * at + 2]);
      };
      std::size_t at = n;  // The first row that is wrong, or else the last.
      while (at + cases.size() < got.size() && agrees(cases[n], got[at], expected(at))) at += cases.size();
      INFO("opcode ", static_cast<int>(cases[n].op), " to type ", static_cast<int>(cases[n].result), " of ", in[3 * at],
           ", ", in[3 * at + 1], " gave ", got[at], " for ", expected(at));
      CHECK(agrees(cases[n], got[at], expected(at)));
    }
  });
}

TEST_CASE("loads and stores of every width, and atomics touch exactly their own bytes") {
  on_every_device([](backend::device& dev) {
    constexpr u32 count = 2 * sample_group;
    words in(4 * count);
    std::generate(in.begin(), in.end(), [random = std::mt19937(2)]() mutable { return static_cast<u32>(random()); });
    std::vector<std::uint8_t> bytes(1024, 0x55);
    const std::vector bindings{upload(dev, in), upload(dev, words(12 * count)), upload(dev, bytes),
                               upload(dev, words(count + 4))};
    dev.submit(launch(dev.build(memory_kernel(), {}), 2, bindings));

    words loaded;
    for (u32 i = 0; i < count; ++i) {
      loaded.insert(loaded.end(),
                    {in[i], in[2 * i], in[2 * i + 1], in[4 * i], in[4 * i + 1], in[4 * i + 2], in[4 * i + 3],
                     in[i / 4] >> i % 4 * 8 & 0xff, in[i / 2] >> i % 2 * 16 & 0xffff, 2, 0, 0});
      bytes[i + 1] = bytes[2 * (i + 201)] = static_cast<std::uint8_t>(i);
      bytes[2 * (i + 201) + 1] = 0xbc;
    }
    words totals(count + 2, 7);  // Each old value of the counter came up once.
    totals[0] = count * (count - 1) / 2;
    totals[1] = count;
    totals.insert(totals.end(), {0b101010101, 63U << 26});
    CHECK(download(dev, bindings[1], loaded.size()) == loaded);
    CHECK(download<std::uint8_t>(dev, bindings[2], bytes.size()) == bytes);
    CHECK(download(dev, bindings[3], totals.size()) == totals);
  });
}

TEST_CASE("nested loops and branches run as written, and float arithmetic is not reassociated") {
  on_every_device([](backend::device& dev) {
    const backend::binding out = upload(dev, words(2 * sample_group));
    dev.submit(launch(dev.build(control_kernel(), {}), 1, {out}, {std::bit_cast<u32>(0x1p24F)}));
    words expected;
    for (u32 i = 0, steps = 0; i < sample_group; ++i) {
      for (u32 n = i; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
      const float lost_to_even[] = {0, 1, 0, -1};
      expected.insert(expected.end(), {steps, std::bit_cast<u32>(lost_to_even[i % 4])});
    }
    CHECK(download(dev, out, expected.size()) == expected);
  });
}

TEST_CASE("barriers order shared memory and buffers within a workgroup") {
  on_every_device([](backend::device& dev) {
    const backend::binding out = upload(dev, words(9 * sample_group));
    dev.submit(launch(dev.build(shared_kernel(), {}), 3, {out}));
    words expected;
    for (u32 i = 0; i < 3 * sample_group; ++i)
      expected.insert(expected.end(), {i ^ (sample_group - 1), 2016 + (63U << 26), i});
    CHECK(download(dev, out, expected.size()) == expected);
  });
}

TEST_CASE("the workgroup with the last ticket sees what all the others wrote, run after run") {
  on_every_device([](backend::device& dev) {
    if (!dev.capabilities().single_launch) return skip("a device has no single launch");
    const auto kernel = dev.build(ticket_kernel(), {});
    const backend::binding partials = upload(dev, words(301));
    const backend::binding result{dev.allocate(64, backend::placement::readback), 0, 64};
    for (u32 round = 0; round < 100; ++round) {
      u32 total = 0;
      dev.run(launch(kernel, 300, {partials, result}, {round}), result.storage,
              std::as_writable_bytes(std::span(&total, 1)));
      REQUIRE(total == 44850 + 300 * round);
    }
  });
}

/// Assumes nothing about which invocations make up a subgroup: the kernel tells.
void check_collectives(backend::device& dev, ir::opcode over) {
  const detail::device_capabilities& capabilities = dev.capabilities();
  const bool subgroup = over == ir::opcode::subgroup_reduce;
  const backend::binding out = upload(dev, words(sample_group * collective_words));
  dev.submit(launch(dev.build(collective_kernel(capabilities, over), {}), 1, {out}));
  const auto got = download<std::array<u32, collective_words>>(dev, out, sample_group);
  for (const auto& mine : got) {
    u32 members = 0, total = 0, largest = 0, beside = 0, earlier = 0, highest_subgroup = 0;
    for (u32 i = 0; i < sample_group; ++i) {
      highest_subgroup = std::max(highest_subgroup, got[i][its_subgroup]);
      if (got[i][its_subgroup] != mine[its_subgroup]) continue;
      ++members;
      total += largest = i + 1;
      if (subgroup ? got[i][its_lane] < mine[its_lane] : &got[i] < &mine) earlier += i + 1;
      if (got[i][its_lane] == (mine[its_lane] ^ 1U)) beside = i + 1;
    }
    if (subgroup) REQUIRE(mine[subgroups] == highest_subgroup + 1);
    if (subgroup && capabilities.pins_subgroup_size) REQUIRE(members == capabilities.subgroup_size);
    if (subgroup && capabilities.subgroup_shuffle) REQUIRE(mine[neighbour] == beside);
    if (subgroup && !capabilities.subgroup_reduce) continue;
    REQUIRE(words{mine[word_sum], mine[float_sum], mine[word_maximum]} == words{total, total, largest << 25});
    REQUIRE(mine[earlier_sum] == earlier);
    if (capabilities.float64) REQUIRE(mine[double_sum] == total);
    if (subgroup ? capabilities.subgroup_reduce_64 : capabilities.int64) REQUIRE(mine[wide_maximum] == largest << 25);
  }
}

TEST_CASE("subgroup and workgroup built-ins do what the capabilities promise") {
  on_every_device([](backend::device& dev) {
    if (dev.capabilities().subgroup_size != 0) check_collectives(dev, ir::opcode::subgroup_reduce);
    if (dev.capabilities().workgroup_reduce) check_collectives(dev, ir::opcode::workgroup_reduce);
    if (dev.capabilities().subgroup_size == 0) skip("a device has no subgroups");
  });
}

TEST_CASE("a kernel takes a hundred arguments, different in each launch") {
  on_every_device([](backend::device& dev) {
    const auto kernel = dev.build(update_kernel(100), {});
    const backend::binding x = upload(dev, words(sample_group, 5));
    dev.submit(launch(kernel, 1, {x}, words(100, 2), launch(kernel, 1, {x}, counting(100, 3))));
    dev.submit(launch(kernel, 1, {x}, words(100, 1)));
    CHECK(download(dev, x, sample_group) == words(sample_group, (5 * 3 + 328350 + 3 * 4950) * 2 + 2 * 4950 + 4950));
  });
}

TEST_CASE("copies take any offset and size, beyond what is staged at once") {
  on_every_device([](backend::device& dev) {
    std::vector<std::uint8_t> model((17 << 20) + 64);
    const backend::binding x = upload(dev, model);
    std::mt19937 random(3);
    for (const std::size_t size :
         {std::size_t{1}, std::size_t{4099}, model.size() - 61, std::size_t{2}, std::size_t{0}}) {
      const std::size_t offset = random() % 61;
      const auto piece = std::span(model).subspan(offset, size);
      for (std::size_t i = 0; i < size; i += 1 + i / 1000) piece[i] = static_cast<std::uint8_t>(random());
      dev.write(x.storage, offset, std::as_bytes(piece));
    }
    CHECK(download<std::uint8_t>(dev, x, model.size()) == model);
    CHECK(download<std::uint8_t>(dev, {x.storage, 33, 0}, 3) == std::vector(&model[33], &model[36]));
  });
}

TEST_CASE("launches, zeroing and copies take effect in order, each on its own range") {
  on_every_device([](backend::device& dev) {
    const auto kernel = dev.build(update_kernel(), {});
    const backend::binding x = upload(dev, words(3 * sample_group, 9));
    const backend::binding middle{x.storage, 256, 256};
    dev.submit(launch(kernel, 1, {middle}, {3, 4}, launch(nullptr, 0, {middle}, {}, launch(kernel, 3, {x}, {2, 1}))));
    words expected(3 * sample_group, 19);
    std::fill_n(expected.begin() + sample_group, sample_group, 4);
    CHECK(download(dev, x, expected.size()) == expected);

    // Some lists repeat, at once or much later, and some never do.
    std::mt19937 random(4);
    u32 model = 19;
    std::shared_ptr<backend::completion> last;
    for (u32 i = 0; i < 600; ++i) {
      const u32 step = static_cast<u32>(random() % (i < 300 ? 3 : 80));
      last = dev.submit(launch(kernel, 1, {x}, {3, step}));
      model = model * 3 + step;
      if (random() % 50 == 0) last->wait();
    }
    while (!last->ready()) std::this_thread::yield();
    CHECK(download(dev, x, 1)[0] == model);
    const double seconds = dev.time(launch(kernel, 1, {x}, {1, 1}));
    CHECK((seconds >= 0 && seconds < 60));
    CHECK(download(dev, x, 1)[0] == model + 1);
  });
}

TEST_CASE("a program rebuilds from its binary, or in spite of a foreign one, and may be dropped in flight") {
  on_every_device([](backend::device& dev) {
    const auto first = dev.build(update_kernel(), {});
    CHECK(!first->artifacts().at(0).content.empty());
    const backend::binding x = upload(dev, words(sample_group, 1));
    for (const std::string& binary : {first->binary(), std::string(64, 'x')}) {
      const backend::binding dropped = upload(dev, words(sample_group));
      const auto again = dev.build(update_kernel(), binary);
      dev.submit(launch(again, 1, {x}, {2, 1}, launch(again, 1, {dropped}, {1, 1})));
    }
    CHECK(download(dev, x, 1)[0] == 7);
  });
}

TEST_CASE("threads share a device and a program") {
  on_every_device([](backend::device& dev) {
    const auto kernel = dev.build(update_kernel(), {});
    words totals(4);
    std::vector<std::thread> threads;
    for (u32 t = 0; t < totals.size(); ++t) {
      threads.emplace_back([&, t] {
        const backend::binding x = upload(dev, words(sample_group));
        for (u32 i = 0; i < 50; ++i) {
          const auto done = dev.submit(launch(kernel, 1, {x}, {1, t + 1}));
          if (i % 5 == t) done->wait();
        }
        totals[t] = download(dev, x, 1)[0];
      });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(totals == words{50, 100, 150, 200});
  });
}

TEST_CASE("a workgroup beyond the device's limit is unsupported") {
  on_every_device([](backend::device& dev) {
    ir::kernel huge = update_kernel();
    huge.workgroup_size = 2 * dev.capabilities().max_workgroup_size;
    CHECK(refusal_of([&] { dev.build(huge, {}); }) == errc::unsupported);
  });
}

}  // namespace
}  // namespace wavefold::test::conformance_test
