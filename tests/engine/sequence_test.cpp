// Captured calls: what a replay gives, what it shares, and what a capture refuses.
#include <thread>

#include "support/checks.hpp"
#include "support/sequence_trial.hpp"
#include "support/watched_device.hpp"

namespace wavefold::test::sequence_test {
namespace {

constexpr auto plus = [](auto a, auto b) { return a + b; };

TEST_CASE("a capture launches nothing, and each replay runs on the data as it is then") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, {1, 2, 3});
    static_cast<void>(buffer<std::int64_t>(dev, {77}));  // Its memory goes to the total.
    buffer<std::int64_t> total;
    int step_size = 10;
    const sequence step = capture(dev, [&] {
      assign(x, map(plus, x, step_size));
      total = sum(x, axes{0});
    });
    step_size = 1000;
    CHECK(x.read() == std::vector{1, 2, 3});
    CHECK(total.read()[0] == 0);
    step.enqueue().wait();
    CHECK(total.read()[0] == 36);
    x.write({0, 0, 1});
    step.enqueue(150);
    step.enqueue(0);
    CHECK(total.read()[0] == 4501);
    CHECK(step.report().launches >= 2);
  });
}

TEST_CASE("random programs give the bits of their plain calls") {
  on_every_device([](const device& dev) {
    for (std::uint64_t kind = 0; kind < (builds_slowly(dev) ? 1U : 5U); ++kind) {
      for (std::uint64_t number = 0; number < 4; ++number) {
        CAPTURE(kind);
        CAPTURE(number);
        CHECK(sequence_trial(dev, {}, kind, 4 * kind + number, 40000) == "");
      }
    }
  });
}

TEST_CASE("a replay compiles, allocates and waits for nothing") {
  on_quick_devices([](const device& real) {
    const auto driver = std::make_shared<watched_driver>(real);
    const device dev = open_through(driver);
    const buffer x(dev, std::vector<float>(100000, 1));
    const sequence step = capture(dev, [&] { assign(x, map(plus, x, mean(evaluate(x), axes{0}))); });
    const auto before = std::tuple(driver->programs.size(), driver->allocations, driver->waits);
    step.enqueue(3);
    CHECK(std::tuple(driver->programs.size(), driver->allocations, driver->waits) == before);
    CHECK(x.read() == std::vector<float>(100000, 8));
  });
}

TEST_CASE("a hundred iterations take the scratch and the temporaries of one") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, std::vector<float>(70000, 1));
    const auto iterations = [&](int count) {
      return capture(dev, [&] {
        for (int i = 0; i < count; ++i)
          assign(x, map([](auto v, auto m) { return v / m; }, x, max(inclusive_scan(x, op::max), axes{0})));
      });
    };
    const sequence one = iterations(1), hundred = iterations(100);
    CHECK(hundred.report().launches == 100 * one.report().launches);
    CHECK(hundred.report().scratch_bytes == one.report().scratch_bytes);
    CHECK(hundred.report().temporary_bytes == one.report().temporary_bytes);
    CHECK(one.report().temporary_bytes >= 4 * x.size());
    CHECK(capture(dev, [&] { one.enqueue(100); }).report().scratch_bytes == one.report().scratch_bytes);
  });
}

TEST_CASE("a sequence keeps the memory that it uses, whatever is dropped") {
  on_every_device([](const device& dev) {
    const buffer<int> out(dev, 1000);
    sequence step;
    {
      buffer<int> in(dev, std::vector<int>(1000, 3));
      step = capture(dev, [&] {
        const buffer<int> twice = evaluate(map(plus, in, in));
        in = {};
        assign(out, map(plus, twice, evaluate(map(plus, out, 1))));
      });
    }
    const std::vector<int> marks(1000, -1);
    const std::vector<buffer<int>> later{buffer(dev, marks), buffer(dev, marks), buffer(dev, marks)};
    const event done = std::exchange(step, {}).enqueue(2);
    done.wait();
    CHECK(out.read() == std::vector<int>(1000, 14));
    for (const buffer<int>& each : later) CHECK(each.read() == marks);
  });
}

TEST_CASE("a sequence that is captured inside another keeps the outer one's buffers to itself") {
  on_quick_devices([](const device& dev) {
    const buffer<int> out(dev, 1);
    buffer<int> kept;
    sequence inner;
    const sequence outer = capture(dev, [&] {
      {
        const buffer<int> five = evaluate(map(plus, buffer<int>(dev, 1), 5));
        inner = capture(dev, [&] { assign(out, five); });
      }
      kept = evaluate(map(plus, evaluate(map(plus, out, 1)), 1));
    });
    outer.enqueue();
    inner.enqueue();
    CHECK(out.read()[0] == 5);
    CHECK(kept.read()[0] == 2);
  });
}

TEST_CASE("other threads' calls run during a capture, and replays from several threads all count") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, 5000), y(dev, {4});
    const sequence step = capture(dev, [&] {
      assign(x, evaluate(map(plus, x, 1)));
      std::thread([&] { assign(y, map(plus, y, 1)); }).join();
    });
    CHECK(y.read()[0] == 5);
    std::vector<std::thread> threads;
    while (threads.size() < 4) {
      threads.emplace_back([&] {
        for (int i = 0; i < 25; ++i) step.enqueue();
      });
    }
    for (std::thread& each : threads) each.join();
    CHECK(x.read() == std::vector<int>(5000, 100));
    CHECK(y.read()[0] == 5);
  });
}

TEST_CASE("what a capture refuses leaves the data and the device as they were") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3}), elsewhere(device("host"), {7});
    const plan total(x, op::sum);
    const sequence foreign = capture(elsewhere.device(), [&] { assign(elsewhere, 0); });
    std::vector<float> room(3);
    const auto after_a_store = [&](const std::function<void()>& call) {
      return capture(dev, [&] {
        assign(x, 9);
        call();
      });
    };
    CHECK_REFUSED(invalid_argument, "wf::axes", after_a_store([&] { sum(x); }));
    CHECK_REFUSED(invalid_argument, "plan::enqueue", after_a_store([&] { total.run(x); }));
    CHECK_REFUSED(invalid_argument, "wf::axes", after_a_store([&] { median(x); }));
    CHECK_REFUSED(invalid_argument, "wf::axes", after_a_store([&] { quantiles(x, {0.5}); }));
    CHECK_REFUSED(invalid_argument, "op::compact", after_a_store([&] { compact(x); }));
    CHECK_REFUSED(invalid_argument, "op::runs", after_a_store([&] { runs(x); }));
    CHECK_REFUSED(invalid_argument, "wf::plan", after_a_store([&] { histogram(x, bins{x}); }));
    CHECK_REFUSED(invalid_argument, "wf::reduce", after_a_store([&] { reduce_partial(x, bins{2, 0, 1}); }));
    CHECK_REFUSED(invalid_argument, "read cannot", after_a_store([&] { x.read(); }));
    CHECK_REFUSED(invalid_argument, "read_async", after_a_store([&] { x.read_async(room); }));
    CHECK_REFUSED(invalid_argument, "wf::assign", after_a_store([&] { x.write(room); }));
    CHECK_REFUSED(invalid_argument, "from the host", after_a_store([&] { static_cast<void>(buffer(dev, room)); }));
    CHECK_REFUSED(invalid_argument, "device::wait", after_a_store([&] { dev.wait(); }));
    CHECK_REFUSED(invalid_argument, "event::wait",
                  after_a_store([&] { total.enqueue(x, buffer<float>(dev, 1)).wait(); }));
    CHECK_REFUSED(invalid_argument, "profile", after_a_store([&] { profile(dev, [] {}); }));
    CHECK_REFUSED(device_mismatch, "another device", after_a_store([&] { assign(elsewhere, 0); }));
    CHECK_REFUSED(device_mismatch, "another device", after_a_store([&] { foreign.enqueue(); }));
    CHECK_THROWS_AS(after_a_store([] { throw std::domain_error("mine"); }), std::domain_error);
    CHECK(total.run(x) == 6);
    CHECK(elsewhere.read()[0] == 7);
  });
}

TEST_CASE("an empty sequence, a negative count and too many launches are refused") {
  const device dev("host");
  const buffer<int> x(dev, 1);
  const sequence step = capture(dev, [&] { static_cast<void>(buffer<int>(dev, 1)); });
  CHECK_REFUSED(invalid_argument, "empty", sequence().enqueue());
  CHECK_REFUSED(invalid_argument, "below 0", step.enqueue(-1));
  CHECK_REFUSED(too_large, "enqueue(times)", capture(dev, [&] { step.enqueue(std::uint64_t{1} << 60); }));
  CHECK(capture(dev, [] {}).enqueue(std::uint64_t{1} << 60).ready());
}

}  // namespace
}  // namespace wavefold::test::sequence_test
