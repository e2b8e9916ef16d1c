// <wavefold/workgroup_source.hpp>: its functions are built into OpenCL kernels and, by glslang, Vulkan ones, and run.
#include "../examples/vulkan_application.hpp"
// After volk.h, which must be the first to include Vulkan's headers.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iterator>
#include <random>

#include "support/opencl_application.hpp"
#include "wavefold/workgroup_source.hpp"

namespace wf = wavefold;
using wf::test::refusal_of;

namespace {

constexpr std::size_t slots = 8;
using lane_results = std::vector<std::array<float, slots>>;
/// Runs one workgroup of `body`, which is both OpenCL C and GLSL. It has `lane`, `PUT(slot, value)`, `TO(type, value)`,
/// and `SCRATCH` to end a call's arguments.
using runner = std::function<lane_results(const wf::kernel_source&, const std::string& body)>;

lane_results run_opencl(const wf::device& dev, const wf::kernel_source& source, const std::string& body) {
  cl::CommandQueue queue = wf::opencl::native(dev);
  const cl::Program program(
      queue.getInfo<CL_QUEUE_CONTEXT>(),
      "#define PUT(slot, value) results[8 * lane + slot] = (float)(value)\n#define TO(type, value) (type)(value)\n"
      "#define SCRATCH , scratch\n" +
          source.code + source.attributes +
          "kernel void run(global float* results) {\n"
          "local uint scratch[" +
          std::to_string(source.scratch_words) + "];\nuint lane = f_lane();\n" + body + "}");
  program.build(source.build_options.c_str());
  lane_results results(source.workgroup_size);
  const cl::Buffer out(queue, results.begin(), results.end(), false);
  const cl::NDRange size(source.workgroup_size);
  cl::KernelFunctor<cl::Buffer>(program, "run")({queue, size, size}, out);
  cl::copy(queue, out, results.begin(), results.end());
  return results;
}

std::string compile_glsl(const wf::kernel_source& source, const std::string& body) {
  const std::string path = (wf::test::scratch_directory("glsl") / std::to_string(std::random_device()())).string();
  std::ofstream(path + ".comp")
      << "#version 450\n"
      << source.code << source.attributes
      << "\n#define PUT(slot, value) results[8 * lane + slot] = float(value)\n#define TO(type, value) type(value)\n"
         "#define SCRATCH\nlayout(binding = 0) buffer block { float results[]; };\n"
         "void main() {\nuint lane = f_lane();\n"
      << body << "}\n";
  const std::string line = "glslangValidator --quiet --target-env vulkan1.1 -o '" + path + ".spv' '" + path + ".comp'";
  REQUIRE(std::system(line.c_str()) == 0);
  std::ifstream file(path + ".spv", std::ios::binary);
  std::string module{std::istreambuf_iterator<char>(file), {}};
  for (const char* extension : {".comp", ".spv"}) std::filesystem::remove(path + extension);
  return module;
}

lane_results run_vulkan(const app::gpu& gpu, const wf::kernel_source& source, const std::string& body) {
  const std::string code = compile_glsl(source, body);
  const VkShaderModuleCreateInfo module_info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                             reinterpret_cast<const std::uint32_t*>(code.data())};
  VkShaderModule shader{};
  app::must(vkCreateShaderModule(gpu.device, &module_info, nullptr, &shader));
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                                             nullptr};
  const VkDescriptorSetLayoutCreateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                                                 &binding};
  VkDescriptorSetLayout set_layout{};
  app::must(vkCreateDescriptorSetLayout(gpu.device, &set_info, nullptr, &set_layout));
  const VkPipelineLayoutCreateInfo layout_info{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 0, nullptr};
  auto info = app::tagged<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  app::must(vkCreatePipelineLayout(gpu.device, &layout_info, nullptr, &info.layout));
  info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                nullptr,
                0,
                VK_SHADER_STAGE_COMPUTE_BIT,
                shader,
                "main",
                nullptr};

  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      source.required_subgroup_size};
  if (source.required_subgroup_size != 0) {
    info.stage.pNext = &required;
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline{};
  app::must(vkCreateComputePipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));

  const app::buffer out(gpu, source.workgroup_size * slots * sizeof(float), app::buffer::place::host);
  const VkDescriptorPoolSize pool_size{binding.descriptorType, 1};
  const VkDescriptorPoolCreateInfo pool_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &pool_size};
  VkDescriptorPool pool{};
  app::must(vkCreateDescriptorPool(gpu.device, &pool_info, nullptr, &pool));
  const VkDescriptorSetAllocateInfo request{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                            &set_layout};
  VkDescriptorSet set{};
  app::must(vkAllocateDescriptorSets(gpu.device, &request, &set));
  const VkDescriptorBufferInfo range{out.handle, 0, out.bytes};
  const VkWriteDescriptorSet write{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, binding.descriptorType, nullptr, &range, nullptr};
  vkUpdateDescriptorSets(gpu.device, 1, &write, 0, nullptr);
  {
    const app::command_buffer commands(gpu);
    const VkCommandBuffer handle = commands.begin();
    vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(handle, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout, 0, 1, &set, 0, nullptr);
    vkCmdDispatch(handle, 1, 1, 1);
    app::barrier(handle, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                 VK_ACCESS_HOST_READ_BIT);
    commands.end();
    commands.submit();
    commands.wait();
  }
  vkDestroyDescriptorPool(gpu.device, pool, nullptr);
  vkDestroyPipeline(gpu.device, pipeline, nullptr);
  vkDestroyPipelineLayout(gpu.device, info.layout, nullptr);
  vkDestroyDescriptorSetLayout(gpu.device, set_layout, nullptr);
  vkDestroyShaderModule(gpu.device, shader, nullptr);
  const auto* first = out.data<lane_results::value_type>();
  return {first, first + source.workgroup_size};
}

bool has_glslang() {
  if (std::system("glslangValidator --version > /dev/null") == 0) return true;
  wf::test::skip_missing("glslangValidator");
  return false;
}

void on_every_device(const std::function<void(const wf::device&, const runner&)>& test) {
  for (const wf::device& dev : wf::test::devices("opencl")) {
    INFO(dev.info().id);
    test(dev, std::bind_front(run_opencl, dev));
  }
  for (const wf::device& listed : wf::test::devices("vulkan")) {
    if (!has_glslang()) return;
    for (const bool features : {true, false}) {
      INFO(listed.info().id, ", features ", features);
      const app::gpu gpu({.name = listed.info().name, .fast_features = features});
      test(wf::vulkan::adopt(gpu.handles(), wf::test::with_defaults("vulkan")),
           std::bind_front(run_vulkan, std::cref(gpu)));
    }
  }
}

/// Under each strategy that the device has: in workgroups of 64, or else of the tuned size.
template <class T, class Op>
void for_each_strategy(const wf::device& dev, const Op& op, const std::function<void(const wf::kernel_source&)>& test) {
  for (const wf::strategy way : {wf::strategy::shared_memory, wf::strategy::hybrid, wf::strategy::workgroup}) {
    INFO(to_string(way));
    wf::kernel_source source;
    wf::errc refusal = refusal_of([&] { source = wf::workgroup_source<T>(dev, op, "f", {64, way}); });
    if (refusal != wf::errc{}) refusal = refusal_of([&] { source = wf::workgroup_source<T>(dev, op, "f", {0, way}); });
    if (refusal == wf::errc::unsupported && way != wf::strategy::shared_memory) continue;
    REQUIRE(source.strategy == way);
    test(source);
  }
}

TEST_CASE("every lane gets a workgroup's sum and scans, a subgroup's sum and its partner's value, call after call") {
  on_every_device([](const wf::device& dev, const runner& run) {
    for_each_strategy<float>(dev, wf::op::sum, [&](const wf::kernel_source& source) {
      const lane_results got = run(source, R"(
        float x = TO(float, lane);
        PUT(0, f(x SCRATCH));
        PUT(1, f(1.0f SCRATCH));
        PUT(2, f_total(f_add(f_add(f_identity(), x), 2.0f) SCRATCH));
        PUT(3, f_subgroup(x SCRATCH));
        PUT(4, f_shuffle_xor(x, 3u SCRATCH));
        PUT(5, f_inclusive_scan(f_add(f_identity(), x) SCRATCH));
        PUT(6, f_exclusive_scan(f_add(f_identity(), 2.0f) SCRATCH));)");
      const std::size_t n = source.workgroup_size, width = source.subgroup_size, sum = n * (n - 1) / 2;
      for (std::size_t lane = 0; lane < n; ++lane) {
        const std::size_t expected[] = {sum,
                                        n,
                                        sum + 2 * n,
                                        lane / width * width * width + width * (width - 1) / 2,
                                        lane ^ (3 & (width - 1)),
                                        lane * (lane + 1) / 2,
                                        2 * lane};
        for (std::size_t slot = 0; slot < 7; ++slot) CHECK(got[lane][slot] == static_cast<float>(expected[slot]));
      }
    });
  });
}

TEST_CASE("an operator that does not commute meets the lanes in order") {
  on_every_device([&](const wf::device& dev, const runner& run) {
    for_each_strategy<float>(dev, wf::op::fuse(wf::op::first, wf::op::last), [&](const wf::kernel_source& source) {
      const lane_results got = run(source, R"(
        f_state mine = f_identity();
        if (lane % 4u != 0u) mine = f_add(mine, TO(float, lane));
        f_result all_lanes = f_total(mine SCRATCH);
        PUT(0, all_lanes.field0); PUT(1, all_lanes.field1);
        PUT(2, f_exclusive_scan(mine SCRATCH).field1);
        PUT(3, f_subgroup(TO(float, lane) SCRATCH).field1);)");
      for (std::size_t lane = 2; lane < got.size(); ++lane) {
        const std::size_t expected[] = {1, got.size() - 1, lane - (lane % 4 == 1 ? 2 : 1),
                                        lane | (source.subgroup_size - 1)};
        for (std::size_t slot = 0; slot < 4; ++slot) CHECK(got[lane][slot] == static_cast<float>(expected[slot]));
      }
    });
  });
}

TEST_CASE("every lane gets the same bits of a result with several fields and an index") {
  const auto op = wf::op::then(wf::op::fuse(wf::op::argmin, wf::op::moments), [](auto least, auto spread) {
    return std::tuple{least.value, wf::cast<std::uint32_t>(least.index), spread.mean, spread.variance()};
  });
  on_every_device([&](const wf::device& dev, const runner& run) {
    for_each_strategy<std::int32_t>(dev, op, [&](const wf::kernel_source& source) {
      const lane_results got = run(source, R"(
        int x = TO(int, (lane * 37u + 11u) % 23u) * 1001 - 7000;
        f_result r = f(x, lane + 500u SCRATCH);
        PUT(0, r.field0); PUT(1, r.field1); PUT(2, r.field2); PUT(3, r.field3);
        PUT(4, f_subgroup(x, lane SCRATCH).field3);)");
      std::vector<double> x;
      for (std::size_t lane = 0; lane < got.size(); ++lane)
        x.push_back(static_cast<double>((lane * 37 + 11) % 23) * 1001 - 7000);
      double mean = 0, variance = 0;
      for (const double term : x) mean += term / static_cast<double>(x.size());
      for (const double term : x) variance += (term - mean) * (term - mean) / static_cast<double>(x.size());
      const auto least = std::min_element(x.begin(), x.end());
      CHECK(got[0][0] == *least);
      CHECK(got[0][1] == static_cast<float>(least - x.begin() + 500));
      CHECK(got[0][2] == doctest::Approx(mean));
      CHECK(got[0][3] == doctest::Approx(variance));
      for (std::size_t lane = 0; lane < got.size(); ++lane) {
        CHECK(std::equal(got[0].begin(), got[0].begin() + 4, got[lane].begin()));
        CHECK(got[lane][4] == got[lane - lane % source.subgroup_size][4]);
      }
    });
  });
}

TEST_CASE("exact sums, norms and logsumexp work in a user's kernel") {
  on_every_device([](const wf::device& dev, const runner& run) {
    const auto op = wf::op::fuse(wf::op::exact_sum, wf::op::norm2, wf::op::logsumexp, wf::op::all);
    const lane_results got = run(wf::workgroup_source<float>(dev, op, "f", {.workgroup_size = 4}), R"(
        f_result r = f(lane == 0u ? 3e20f : lane == 2u ? -3e20f : 0.25f SCRATCH);
        PUT(0, r.field0); PUT(1, r.field1); PUT(2, r.field2); PUT(3, r.field3);)");
    CHECK(got[3][0] == 0.5f);
    CHECK(got[3][1] == doctest::Approx(3e20 * std::sqrt(2.0)));
    CHECK(got[3][2] == 3e20f);
    CHECK(got[3][3] == 1);
  });
}

TEST_CASE("GLSL for doubles and for several components compiles") {
  for (const wf::device& dev : wf::test::devices("vulkan")) {
    if (!dev.supports<double>() || !has_glslang()) return wf::test::skip("no double in GLSL");
    const auto op = wf::op::fuse(wf::op::dot, wf::op::logsumexp);
    const wf::kernel_source source = wf::workgroup_source<double, std::int64_t>(dev, op, "f");
    CHECK_FALSE(compile_glsl(source, "PUT(0, f_total(f_identity()).field0);").empty());
  }
}

TEST_CASE("a name that is no identifier, a bad size and the host are refused source") {
  for (const wf::device& dev : wf::test::devices()) {
    const auto asking = [&](std::string_view name, std::uint32_t size) {
      return refusal_of([&] { wf::workgroup_source<float>(dev, wf::op::sum, name, {size}); });
    };
    for (const char* name :
         {"", "2x", "a b", "f(){}", "a\nb", "$a", "gl_sum", "gl", "a__b", "sum_", "float", "\xc3\xa9"}) {
      CHECK(asking(name, 0) == wf::errc::invalid_argument);
    }
    if (dev.info().backend != "host") CHECK(asking("f", 96) == wf::errc::invalid_argument);
    CHECK(asking("f", 1U << 20) == wf::errc::unsupported);
  }
}

}  // namespace
