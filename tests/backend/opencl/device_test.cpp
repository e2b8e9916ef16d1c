// What is particular to the OpenCL back end: skipped arguments, lazy events, and its dialects on real drivers.
#include <doctest/doctest.h>

#include <array>
#include <functional>
#include <tuple>

#include "support/opencl_application.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::detail::backend::opencl::device_test {
namespace {

constexpr u32 lanes = 16;
using lane_words = std::array<u32, lanes>;

struct call_counts {
  int arguments = 0;
  int events = 0;
} counted;

api counting_calls() {
  api cl = installed().cl;
  cl.clSetKernelArg = [](auto... all) {
    ++counted.arguments;
    return installed().cl.clSetKernelArg(all...);
  };
  cl.clEnqueueNDRangeKernel = [](auto... all) {
    counted.events += std::get<8>(std::tuple(all...)) != nullptr ? 1 : 0;
    return installed().cl.clEnqueueNDRangeKernel(all...);
  };
  return cl;
}

template <class Test>
void on_each_device(const api& cl, const Test& test) {
  if (list().empty()) return test::skip_missing("a driver for opencl");
  if (!test::selected("opencl")) return test::skip("this run has no opencl device");
  for (std::size_t index = 0; index < list().size(); ++index) {
    if (!test::selected(list()[index].id)) continue;
    INFO(list()[index].name);
    test(static_cast<device&>(*open_with(cl, index)));
  }
}

/// Stores its parameter plus the local id, or what `change` makes of that.
template <class Change = std::identity>
ir::kernel ramp(u32 subgroup_size = 0, const Change& change = {}) {
  ir::builder b;
  const ir::value lane = b.emit(ir::opcode::local_id, ir::type::int32);
  ir::buffer{0}.store(lane, change(b.parameter(ir::type::int32) + lane));
  return {b.finish(), {ir::access::write}, lanes, subgroup_size, 0};
}

command_list launch(const std::shared_ptr<program>& kernel, const std::shared_ptr<memory>& to, u32 first,
                    u64 offset = 0) {
  return {{{kernel, 1, 0, 1, 0, 1}}, {{to, offset, sizeof(lane_words)}}, {first}};
}

lane_words contents(device& dev, const std::shared_ptr<memory>& from, u64 offset = 0) {
  lane_words words{};
  dev.read(from, offset, std::as_writable_bytes(std::span(words)));
  return words;
}

TEST_CASE("an OpenCL launch sets only the arguments that changed, and makes no event") {
  on_each_device(counting_calls(), [](device& dev) {
    const auto kernel = dev.build(ramp(), {});
    const auto out = dev.allocate(512, placement::device);
    dev.submit(launch(kernel, out, 1));
    counted = {};
    dev.submit(launch(kernel, out, 1));
    CHECK(counted.arguments == 0);
    dev.submit(launch(kernel, out, 7, 256))->wait();
    CHECK(counted.arguments == 1);
    CHECK(counted.events == 0);
    CHECK(contents(dev, out)[5] == 6);
    CHECK(contents(dev, out, 256)[5] == 12);
  });
}

TEST_CASE("an idle binding is left out of an OpenCL launch, and comes back for the next that uses it") {
  on_each_device(counting_calls(), [](device& dev) {
    ir::builder b;
    const ir::value word = b.parameter(ir::type::int32);
    ir::when(word != 0, [&] { ir::buffer{0}.store(b.word(0), word); });
    const auto kernel = dev.build({b.finish(), {ir::access::write}, 1, 0, 0}, {});
    const auto out = dev.allocate(64, placement::device);
    command_list idle = launch(kernel, out, 0);
    idle.bindings[0].idle = true;
    for (u32 round = 1; round <= 2; ++round) {
      counted = {};
      dev.submit(idle);
      dev.submit(idle);
      CHECK(counted.arguments == 2);  // The null and the word, once each.
      dev.submit(launch(kernel, out, round));
      CHECK(contents(dev, out)[0] == round);
    }
  });
}

TEST_CASE("an OpenCL buffer that takes a dropped one's place is bound afresh") {
  on_each_device(counting_calls(), [](device& dev) {
    const auto kernel = dev.build(ramp(), {});
    dev.submit(launch(kernel, dev.allocate(64, placement::device), 9))->wait();
    for (int round = 0; round < 8; ++round) {
      const auto out = dev.allocate(64, placement::device);
      counted = {};
      dev.submit(launch(kernel, out, 9));
      CHECK(counted.arguments == 1);
      CHECK(contents(dev, out)[0] == 9);
    }
  });
}

TEST_CASE("an OpenCL completion does not wait for what was enqueued behind a later gate") {
  on_each_device(installed().cl, [](device& dev) {
    const auto kernel = dev.build(ramp(), {});
    const auto out = dev.allocate(512, placement::device);
    const auto earlier = dev.submit(launch(kernel, out, 1));
    const auto release = own(clCreateUserEvent(dev.home()->handle.get(), nullptr), clReleaseEvent);
    cl_event events[] = {release.get()};
    dev.calls().share();
    const auto later = dev.calls().submit(launch(kernel, out, 2), events);
    earlier->wait();
    CHECK_FALSE(later->ready());
    clSetUserEventStatus(release.get(), CL_COMPLETE);
    later->wait();
    CHECK(contents(dev, out)[0] == 2);
  });
}

TEST_CASE("an OpenCL completion outlives its device") {
  std::vector<std::shared_ptr<completion>> pending;
  on_each_device(installed().cl, [&](device& dev) {
    pending.push_back(dev.submit(launch(dev.build(ramp(), {}), dev.allocate(64, placement::device), 1)));
  });
  for (const auto& done : pending) CHECK(done->ready());
}

TEST_CASE("OpenCL buffers together cannot pass the device's memory") {
  on_each_device(installed().cl, [](device& dev) {
    dev.home()->facts.info.memory_bytes = 1024;
    auto first = dev.allocate(768, placement::device);
    CHECK(test::refusal_of([&] { dev.allocate(512, placement::device); }) == errc::out_of_memory);
    CHECK(test::refusal_of([&] { dev.allocate(~u64{63}, placement::device); }) == errc::out_of_memory);
    first.reset();
    CHECK(dev.allocate(1024, placement::device)->bytes == 1024);
  });
}

TEST_CASE("an OpenCL kernel that demands subgroups wider than its workgroup is refused") {
  on_each_device(installed().cl, [](device& dev) {
    CHECK(test::refusal_of([&] { dev.build(ramp(2 * lanes), {}); }) == errc::unsupported);
  });
}

TEST_CASE("a failed OpenCL build carries the driver's log") {
  api cl = installed().cl;
  cl.clCreateProgramWithSource = [](cl_context home, cl_uint, const char**, const std::size_t*, cl_int* status) {
    const char* source = "kernel void wavefold() { planted_mistake = 1; }";
    return installed().cl.clCreateProgramWithSource(home, 1, &source, nullptr, status);
  };
  on_each_device(cl, [](device& dev) {
    CHECK_THROWS_WITH_AS(dev.build(ramp(), {}), doctest::Contains("planted_mistake"), error);
  });
}

TEST_CASE("Intel's shuffles run where the driver has them beside the standard ones") {
  on_each_device(installed().cl, [](device& dev) {
    const std::string extensions =
        query_bytes("clGetDeviceInfo", clGetDeviceInfo, dev.home()->id, cl_device_info{CL_DEVICE_EXTENSIONS});
    if (!mentions(extensions, "cl_intel_subgroups ")) return test::skip("no cl_intel_subgroups");
    dev.home()->facts.dialect.subgroups = emit::opencl_dialect::subgroup_calls::intel;
    const auto swapped = [](ir::value word) { return ir::shuffle_xor(word, word.owner->word(3)); };
    const auto out = dev.allocate(64, placement::device);
    dev.submit(launch(dev.build(ramp(dev.capabilities().subgroup_size, swapped), {}), out, 100));
    const lane_words words = contents(dev, out);
    for (u32 lane = 0; lane < lanes; ++lane) CHECK(words[lane] == 100 + (lane ^ 3));
  });
}

}  // namespace
}  // namespace wavefold::detail::backend::opencl::device_test
