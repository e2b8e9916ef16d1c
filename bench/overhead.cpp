// The host's time for enqueue, record and a replay, beside the bare API calls that would start the same launches.
#include <volk.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <functional>
#include <wavefold/opencl.hpp>
#include <wavefold/volk.hpp>

#include "../examples/vulkan_application.hpp"
#include "support/arguments.hpp"
#include "wavefold/backend/vulkan/encoder.hpp"

namespace wf = wavefold;

namespace {

using wf::detail::u32;
namespace backend = wf::detail::backend;

constexpr u32 batch = 16;
constexpr u32 elements = 4096;
constexpr u32 outputs = 256;  // More than a device remembers command buffers for.

/// `before` and `after` surround each batch of calls, and are not timed.
struct contender {
  std::function<void(u32)> call;
  std::function<void()> after;
  std::function<void()> before = [] {};
};

/// The two take turns, so that a drifting clock speed treats them alike.
void compare(const char* what, const contender& library, const contender& bare, u32 rounds) {
  std::vector<double> times[2];
  for (u32 round = 0; round < 2 * rounds; ++round) {
    const contender& next = round % 2 == 0 ? library : bare;
    next.before();
    const auto start = std::chrono::steady_clock::now();
    for (u32 i = 0; i < batch; ++i) next.call(round / 2 * batch + i);
    const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
    times[round % 2].push_back(spent.count() / batch);
    next.after();
  }
  for (std::vector<double>& sample : times) std::sort(sample.begin(), sample.end());
  const double ours = times[0][rounds / 2];
  const double theirs = times[1][rounds / 2];
  std::printf("| %-42s | %8.2f | %8.2f | %+8.2f |\n", what, ours, theirs, ours - theirs);
}

struct workload {
  explicit workload(const wf::device& dev)
      : x(dev, std::vector<float>(elements, 1)), out(dev, outputs), plan(x, wf::op::sum) {
    for (u32 i = 0; i < outputs; ++i) places.push_back(out.slice(i, 1));
    engine_of(wf::detail::internals::of(plan))
        .schedule({wf::detail::describe(x), {}, wf::detail::arrays_of(places[0])}, nullptr, launches);
  }

  /// Cycles through so many outputs.
  contender enqueueing(u32 cycle) {
    return {[this, cycle](u32 n) { done = plan.enqueue(x, places[n % cycle]); }, [this] { done.wait(); }};
  }

  void check() const {
    if (out.read()[0] != elements) throw std::runtime_error("the sum is wrong");
  }

  /// 50 calls, each of which must follow the one before.
  wf::sequence fifty_calls() const {
    return wf::capture(x.device(), [&] {
      for (u32 call = 0; call < 50; ++call) plan.enqueue(x, places[0]);
    });
  }

  wf::buffer<float> x, out;
  wf::plan<float> plan;
  std::vector<wf::view<float>> places;
  backend::command_list launches;
  wf::event done;
};

void print_heading(const wf::device& dev) {
  std::printf("\n%s: %s\n\n| %-42s | Wavefold |     Bare |    Extra |\n|---|---|---|---|\n", dev.info().backend.c_str(),
              dev.info().name.c_str(), "Microseconds of host time a call");
}

/// The plan's own pipelines, with every structure prepared beforehand.
class bare_launches {
 public:
  explicit bare_launches(const backend::command_list& list) : list_(list) {
    for (const backend::binding& b : list.bindings) {
      ranges_.push_back({backend::vulkan::native(*b.storage).handle(), b.offset, b.bytes});
    }
    for (const backend::command& c : list.commands) {
      for (u32 i = 0; i < c.binding_count; ++i) {
        writes_.push_back({VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, i, 0, 1,
                           VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, nullptr, &ranges_[c.first_binding + i], nullptr});
      }
    }
  }

  void record(VkCommandBuffer commands) const {
    const VkWriteDescriptorSet* writes = writes_.data();
    for (const backend::command& c : list_.commands) {
      const backend::vulkan::program& kernel = backend::vulkan::native(*c.kernel);
      app::barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline());
      vkCmdPushDescriptorSetKHR(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout(), 0, c.binding_count, writes);
      vkCmdPushConstants(commands, kernel.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 * c.argument_count,
                         list_.arguments_of(c).data());
      vkCmdDispatch(commands, c.groups, 1, 1);
      writes += c.binding_count;
    }
  }

 private:
  const backend::command_list& list_;
  std::vector<VkDescriptorBufferInfo> ranges_;
  std::vector<VkWriteDescriptorSet> writes_;
};

void measure_vulkan(const wf::device& dev, u32 rounds) {
  const app::gpu gpu({.name = dev.info().name});
  if (!gpu.enabled.push_descriptor) throw std::runtime_error("the bare Vulkan calls need VK_KHR_push_descriptor");
  volkLoadDevice(gpu.device);  // Straight to the driver, as the library's calls go.
  workload own(dev);
  workload adopted(wf::volk::adopt(gpu.handles()));
  const bare_launches bare(adopted.launches);
  std::deque<app::command_buffer> ring;
  while (ring.size() < batch) ring.emplace_back(gpu);

  const auto wait = [&] { ring.back().wait(); };
  const auto resubmit = [&](u32 n) { ring[n % batch].submit(); };
  const auto record_and_submit = [&](u32 n) {
    bare.record(ring[n % batch].begin());
    ring[n % batch].end();
    resubmit(n);
  };
  print_heading(dev);
  compare("enqueue, new arguments", own.enqueueing(outputs), {record_and_submit, wait}, rounds);
  compare("enqueue, the same call again", own.enqueueing(1), {resubmit, wait}, rounds);
  compare("enqueue on an adopted queue, new arguments", adopted.enqueueing(outputs), {record_and_submit, wait}, rounds);
  compare("enqueue on an adopted queue, the same call", adopted.enqueueing(1), {resubmit, wait}, rounds);

  VkCommandBuffer commands = VK_NULL_HANDLE;
  wf::vulkan::recording kept[batch];
  const auto begin = [&] { commands = ring[0].begin(); };
  const auto finish = [&] {
    ring[0].end();
    ring[0].submit();
    ring[0].wait();
  };
  const auto record = [&](u32 n) {
    kept[n % batch] = wf::vulkan::record(commands, adopted.plan, adopted.x, adopted.places[n % outputs]);
  };
  compare("record", {record, finish, begin}, {[&](u32) { bare.record(commands); }, finish, begin}, rounds);

  const wf::sequence replayed = own.fifty_calls(), adopted_replay = adopted.fifty_calls();
  for (const app::command_buffer& each : ring) {
    commands = each.begin();
    for (u32 call = 0; call < 50; ++call) bare.record(commands);
    each.end();
  }
  const auto to_end = [&](u32 n) { resubmit(n), ring[n % batch].wait(); };
  compare("a replay of 50 calls", {[&](u32) { replayed.enqueue(); }, [&] { dev.wait(); }}, {resubmit, wait}, rounds);
  compare("the same, start to end, adopted", {[&](u32) { adopted_replay.enqueue().wait(); }, [] {}}, {to_end, [] {}},
          rounds);
  own.check();
  adopted.check();
}

void must(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("an OpenCL call gave " + std::to_string(status));
}

/// A kernel that does nothing, with as many arguments as a launch of the plan has.
cl::Kernel kernel_like(const backend::command& launch, const cl::Context& context) {
  std::string source = "kernel void bare(global uint* b0";
  for (u32 i = 1; i < launch.binding_count; ++i) source += ", global uint* b" + std::to_string(i);
  for (u32 i = 0; i < launch.argument_count; ++i) source += ", uint a" + std::to_string(i);
  cl::Program program(context, source + ") {}");
  must(program.build(""));
  return {program, "bare"};
}

void measure_opencl(const wf::device& dev, u32 rounds) {
  workload own(dev);
  const cl::Buffer memory = wf::opencl::native(own.x).buffer;
  const auto context = memory.getInfo<CL_MEM_CONTEXT>();
  const cl::CommandQueue queue(
      clCreateCommandQueueWithProperties(context(), context.getInfo<CL_CONTEXT_DEVICES>()[0](), nullptr, nullptr));
  workload adopted(wf::opencl::adopt(queue));
  const backend::command& model = own.launches.commands.front();
  cl::Kernel kernel = kernel_like(model, context);

  const auto launch = [&](u32 n, cl::Event* done) {
    for (const backend::command& c : own.launches.commands) {
      for (u32 i = 0; i < model.binding_count; ++i) must(kernel.setArg(i, memory));
      for (u32 i = 0; i < model.argument_count; ++i) must(kernel.setArg(model.binding_count + i, n));
      const u32 size = own.plan.report().workgroup_size;
      must(queue.enqueueNDRangeKernel(kernel, cl::NullRange, c.groups * size, size, nullptr, done));
    }
  };
  const auto finish = [&] { must(queue.finish()); };
  cl::Event done;
  print_heading(dev);
  compare("enqueue, new arguments", own.enqueueing(outputs), {[&](u32 n) { launch(n, nullptr); }, finish}, rounds);
  compare("enqueue on an adopted queue, with an event", adopted.enqueueing(outputs),
          {[&](u32 n) { launch(n, &done); }, finish}, rounds);
  const wf::sequence replayed = own.fifty_calls();
  const auto bound_once = [&](u32 /*n*/) {
    const u32 size = own.plan.report().workgroup_size;
    for (std::size_t i = 0; i < 50 * own.launches.commands.size(); ++i)
      must(queue.enqueueNDRangeKernel(kernel, cl::NullRange, model.groups * size, size));
  };
  compare("a replay of 50 calls", {[&](u32) { replayed.enqueue(); }, [&] { dev.wait(); }}, {bound_once, finish},
          rounds);
  own.check();
  adopted.check();
}

}  // namespace

int main(int argc, char** argv) {
  const char* const summary = "Times the host's side of enqueue and record beside the bare API calls, as medians.";
  return wf::bench::run_tool(argc, argv, summary, [](wf::bench::arguments& given) {
    std::vector<std::string> names = given.texts("--device", "A device to measure; may be repeated (default: all)");
    const u32 rounds = given.number("--rounds", 300U, "Batches of 16 calls for each figure");
    given.finish();
    if (rounds == 0) throw std::invalid_argument("--rounds must be positive");
    for (const wf::device_info& info : names.empty() ? wf::list_devices() : std::vector<wf::device_info>()) {
      if (info.backend != "host") names.push_back(info.id);
    }
    for (const std::string& name : names) {
      const wf::device dev(name);
      (dev.info().backend == "vulkan" ? measure_vulkan : measure_opencl)(dev, rounds);
    }
    return 0;
  });
}
