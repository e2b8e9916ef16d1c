// <wavefold/opencl.hpp>: adopting queues, wrapping buffers, and events in and out.
#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "support/opencl_application.hpp"

namespace wf = wavefold;
using wf::test::refusal_of;

namespace {

struct application {
  application(const cl::Device& id, cl_command_queue_properties properties)
      : context(id), queue(context, id, properties), dev(wf::opencl::adopt(queue, wf::test::with_defaults("opencl"))) {}

  cl::Buffer counting(std::size_t count, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0f);
    return {context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof(float), values.data()};
  }

  cl::Context context;
  cl::CommandQueue queue;
  wf::device dev;
};

/// On a queue in order, and on one out of order.
void in_every_application(void (*test)(const application&)) {
  static const std::vector<application> all = [] {
    std::vector<application> made;
    for (const wf::device& listed : wf::test::devices("opencl")) {
      const cl::Device id = wf::test::native_device(listed);
      made.emplace_back(id, 0);
      if ((id.getInfo<CL_DEVICE_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        made.emplace_back(id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
      }
    }
    return made;
  }();
  if (all.empty()) wf::test::skip("this run has no opencl device");
  for (const application& app : all) {
    INFO(app.dev.info().name, ", queue properties ", app.queue.getInfo<CL_QUEUE_PROPERTIES>());
    test(app);
  }
}

/// Holds work back until it is opened or dropped, so that a failed test does not hang.
struct closed_gate : cl::UserEvent {
  using cl::UserEvent::UserEvent;
  ~closed_gate() {
    if (getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE) setStatus(CL_COMPLETE);
  }
};

bool finished(const cl::Event& event) { return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE; }

TEST_CASE("reductions on an adopted queue are planned, and wait, behind a user event") {
  in_every_application([](const application& app) {
    constexpr std::size_t n = 100000;
    const cl::Buffer data = app.counting(n), results = app.counting(2);
    closed_gate verifier(app.context);
    const std::vector<cl::Event> gates{verifier};
    cl::Event filled;
    app.queue.enqueueFillBuffer(data, 3.0f, 0, n * sizeof(float), &gates, &filled);

    const wf::view<float> x = wf::opencl::wrap<float>(app.dev, data, 0, n);
    const wf::view<float> out = wf::opencl::wrap<float>(app.dev, results);
    const wf::plan sum(x, wf::op::sum);
    const cl::Event first = wf::opencl::enqueue(sum, x, out.slice(0, 1), {filled});
    const cl::Event second = wf::opencl::enqueue(sum, x.slice(0, n / 2), out.slice(1, 1));

    CHECK_FALSE(finished(first));
    CHECK_FALSE(finished(second));
    verifier.setStatus(CL_COMPLETE);
    second.wait();
    CHECK(finished(first));
    CHECK(out.read() == std::vector{300000.0f, 150000.0f});
  });
}

TEST_CASE("many calls in flight on an adopted queue take effect in order") {
  in_every_application([](const application& app) {
    constexpr std::uint64_t n = 100000, calls = 60;
    const wf::buffer<float> x(app.dev, std::vector(n, 1.0f)), out(app.dev, calls);
    const wf::plan sum(x, wf::op::sum);
    std::mt19937 random(1);
    std::vector<float> expected;
    for (std::uint64_t call = 0; call < calls; ++call) {
      if (call == calls / 2) x.write(std::vector(n, 2.0f));
      const std::uint64_t count = 1 + random() % n;
      sum.enqueue(x.slice(0, count), out.slice(call, 1));
      expected.push_back(static_cast<float>(call < calls / 2 ? count : 2 * count));
    }
    CHECK(out.read() == expected);
  });
}

TEST_CASE("a wrapped OpenCL buffer is retained, and read from its byte offset to its ragged end") {
  in_every_application([](const application& app) {
    for (const std::uint64_t k : {0U, 1U, 7U}) {
      const auto x = wf::opencl::wrap<float>(app.dev, app.counting(1000 + k).get(), 4 * k, 1000);
      CHECK(wf::sum(x) == static_cast<float>(499500 + 1000 * k));
    }
  });
}

TEST_CASE("an OpenCL buffer that cannot be wrapped as asked is refused") {
  in_every_application([](const application& app) {
    const cl::Buffer data = app.counting(10);
    const auto wrapping = [&](wf::detail::buffer_handle buffer, std::uint64_t offset, std::uint64_t count) {
      return refusal_of([&] { wf::opencl::wrap<float>(app.dev, buffer, offset, count); });
    };
    CHECK(wrapping(data, 40, 0) == wf::errc{});
    CHECK(wrapping(data, 2, 1) == wf::errc::invalid_argument);
    CHECK(wrapping(data, 4, 10) == wf::errc::out_of_range);
    CHECK(wrapping(data, 44, 0) == wf::errc::out_of_range);
    CHECK(wrapping(data, 0, std::uint64_t{1} << 62) == wf::errc::out_of_range);
    CHECK(wrapping(cl::Buffer(), 0, 0) == wf::errc::invalid_argument);
    const cl::Context other(app.queue.getInfo<CL_QUEUE_DEVICE>());
    CHECK(wrapping(cl::Buffer(other, CL_MEM_READ_WRITE, 4), 0, 1) == wf::errc::device_mismatch);
    CHECK(refusal_of([&] { wf::opencl::wrap<float>(wf::device("host"), data); }) == wf::errc::device_mismatch);
    CHECK(refusal_of([] { wf::opencl::adopt(cl::CommandQueue()); }) == wf::errc::invalid_argument);
    CHECK(wf::opencl::try_adopt(cl::CommandQueue()).error().code() == wf::errc::invalid_argument);
    CHECK(wf::opencl::native(*wf::opencl::try_adopt(app.queue, {.cache_dir = ""})) == app.queue);
    CHECK(data.getInfo<CL_MEM_REFERENCE_COUNT>() == 1);
  });
}

TEST_CASE("an OpenCL buffer in unaligned host memory is right or refused") {
  in_every_application([](const application& app) {
    alignas(64) static float values[1008];
    std::fill_n(values, 1008, 1.0f);
    const auto sum_from = [&](float* first) {
      return wf::sum(wf::opencl::wrap<float>(
          app.dev, cl::Buffer(app.context, cl_mem_flags{CL_MEM_USE_HOST_PTR}, std::size_t{4000}, first)));
    };
    CHECK(sum_from(values + 4) == 1000);
    if (app.dev.info().kind == wf::device_kind::discrete_gpu) {
      CHECK(sum_from(values + 1) == 1000);
    } else {
      CHECK(refusal_of([&] { sum_from(values + 1); }) == wf::errc::invalid_argument);
    }
  });
}

TEST_CASE("a refused OpenCL enqueue leaves no wait behind") {
  in_every_application([](const application& app) {
    const cl::Buffer data = app.counting(1000);
    const auto x = wf::opencl::wrap<float>(app.dev, data);
    const wf::buffer<float> out(app.dev, 1);
    const wf::plan sum(x, wf::op::sum);
    const closed_gate never(app.context);
    const auto enqueueing = [&](const wf::view<float>& to, const wf::opencl::wait_list& after) {
      return refusal_of([&] { wf::opencl::enqueue(sum, x, to, after); });
    };
    CHECK(enqueueing(wf::opencl::wrap<float>(app.dev, data, 0, 1), {never}) == wf::errc::invalid_argument);
    CHECK(enqueueing(wf::opencl::wrap<float>(app.dev, app.counting(1, CL_MEM_READ_ONLY)), {}) ==
          wf::errc::invalid_argument);
    CHECK(refusal_of([&] { wf::opencl::enqueue(sum, x, out, {cl::Event()}); }) == wf::errc::invalid_argument);
    CHECK(refusal_of([&] { wf::opencl::enqueue(wf::plan<float>(), x, out); }) == wf::errc::invalid_argument);
    wf::opencl::enqueue(sum, x, out).wait();
    CHECK(out.read()[0] == 499500);
  });
}

TEST_CASE("segments are enqueued behind raw OpenCL events") {
  in_every_application([](const application& app) {
    const wf::buffer<float> x(app.dev, {1, 2, 3}), out(app.dev, 2);
    const wf::segments by{wf::buffer<std::uint32_t>(app.dev, {0, 2, 3})};
    const wf::plan sums(x, wf::op::sum, by);
    closed_gate verifier(app.context);
    const cl::Event done = wf::opencl::enqueue(sums, x, by, out, std::vector<cl_event>{verifier()});
    CHECK_FALSE(finished(done));
    verifier.setStatus(CL_COMPLETE);
    CHECK(out.read() == std::vector{3.0f, 3.0f});
  });
}

TEST_CASE("a histogram in even bins is planned and enqueued while the queue is held up") {
  in_every_application([](const application& app) {
    const wf::view<float> x = wf::opencl::wrap<float>(app.dev, app.counting(10));
    const wf::buffer<std::uint64_t> counts(app.dev, 2);
    closed_gate gate(app.context);
    const std::vector<cl::Event> held{gate};
    app.queue.enqueueBarrierWithWaitList(&held);
    const cl::Event done = wf::opencl::enqueue(wf::plan(x, wf::bins{2, 0.5, 7}), x, counts);
    CHECK_FALSE(finished(done));
    gate.setStatus(CL_COMPLETE);
    CHECK(counts.read() == std::vector<std::uint64_t>{3, 4});
  });
}

TEST_CASE("a sub-buffer overlaps its parent and its siblings where their bytes do") {
  in_every_application([](const application& app) {
    cl::Buffer parent = app.counting(4096);
    const auto part_from = [&](std::size_t first) {
      const cl_buffer_region region{first * sizeof(float), 2048 * sizeof(float)};
      return wf::opencl::wrap<float>(app.dev,
                                     parent.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region));
    };
    const wf::view<float> whole = wf::opencl::wrap<float>(app.dev, parent), middle = part_from(1024);
    CHECK(refusal_of([&] { wf::assign(middle, whole.slice(0, 2048)); }) == wf::errc::invalid_argument);
    CHECK(refusal_of([&] { wf::assign(middle, part_from(2048)); }) == wf::errc::invalid_argument);
    wf::assign(part_from(0), part_from(2048));
    CHECK(whole.slice(2047, 2).read() == std::vector{4095.0f, 2048.0f});
  });
}

TEST_CASE("a buffer gives up its OpenCL handle unless the view is split over several") {
  for (const wf::device& listed : wf::test::devices("opencl")) {
    const wf::device dev = wf::test::open(listed.info().id, {.limits = {.allocation_bytes = 1 << 20}});
    const wf::buffer<float> x(dev, 300000);
    const wf::view<float> tail = x.slice(299990, 10);

    const auto [buffer, byte_offset] = wf::opencl::native(tail);
    wf::opencl::native(dev).enqueueFillBuffer(buffer, 5.0f, byte_offset, sizeof(float));

    CHECK(x.slice(299989, 3).read() == std::vector{0.0f, 5.0f, 0.0f});
    CHECK(refusal_of([&] { wf::opencl::native(x); }) == wf::errc::too_large);
    const wf::view<float> moved_tail = wf::opencl::wrap<float>(dev, buffer, byte_offset - sizeof(float), 10);
    CHECK(refusal_of([&] { wf::assign(tail, moved_tail); }) == wf::errc::invalid_argument);
  }
}

}  // namespace
