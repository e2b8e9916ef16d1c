// Plans in the background. A gate holds one at each of its slow steps, while the device's other calls must go on.
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "support/checks.hpp"
#include "support/forwarding_driver.hpp"

namespace wf = wavefold;

namespace wavefold::test::plan_async_test {
namespace {

/// Once armed, it holds the first thread to pass. It gives up after a minute, so that a fault fails and does not hang.
class gate {
 public:
  void arm() { set(state::armed); }
  void open() { set(state::open); }

  void pass() {
    std::unique_lock lock(mutex_);
    if (state_ != state::armed) return;
    state_ = state::holding;
    changed_.notify_all();
    changed_.wait_for(lock, patience, [&] { return state_ == state::open; });
    state_ = state::open;
  }

  /// Waits for a thread to arrive. False if it has gone again.
  bool holds() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [&] { return state_ != state::armed; });
    return state_ == state::holding;
  }

 private:
  enum class state { open, armed, holding };
  static constexpr std::chrono::seconds patience{60};

  void set(state next) {
    const std::lock_guard lock(mutex_);
    state_ = next;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  state state_ = state::open;
};

class gated_driver final : public bench::forwarding_driver {
 public:
  using forwarding_driver::forwarding_driver;

  program_ptr build(const detail::ir::kernel& kernel, const std::string& binary) override {
    ++builds;
    building.pass();
    return real().build(kernel, binary);
  }
  void read(const memory_ptr& from, std::uint64_t at, std::span<std::byte> to) override {
    reading.pass();
    real().read(from, at, to);
  }
  memory_ptr allocate(std::uint64_t bytes, detail::backend::placement where) override {
    allocating.pass();
    return real().allocate(bytes, where);
  }

  gate building, reading, allocating;
  std::atomic<int> builds = 0;
};

device open_gated(const std::shared_ptr<gated_driver>& driver, device_options options = {}) {
  options.cache_dir = "";
  return detail::internals::make<device>(detail::make_engine(driver, with_defaults(driver->info().id, options)));
}

/// Warm calls and cold ones, and all else that could want what a plan in the making holds.
void use_meanwhile(const buffer<float>& x, const plan<float>& summing) {
  const device dev = x.device();
  CHECK(sum(x, brief()) == 7);
  const buffer<float> out(dev, 1);
  summing.enqueue(x, out).wait();
  CHECK(out.read()[0] == 7);
  CHECK(min(x, brief()) == 1);
  dev.import_tuning(dev.export_tuning());
}

TEST_CASE("other threads' calls go on while a plan is compiled or checked") {
  for (const device& real : devices("vulkan")) {
    for (gate gated_driver::*const step : {&gated_driver::building, &gated_driver::reading}) {
      const auto driver = std::make_shared<gated_driver>(real);
      gate& held = *driver.*step;
      const buffer<float> x(open_gated(driver), {1, 2, 4});
      const plan summing(x, op::sum, brief());
      REQUIRE(sum(x, brief()) == 7);
      held.arm();
      const pending_plan largest = plan_async(x, op::max, brief());
      CHECK(held.holds());
      use_meanwhile(x, summing);
      CHECK_FALSE(largest.ready());
      CHECK(held.holds());
      held.open();
      CHECK(largest.get().run(x) == 4);
      CHECK(largest.ready());
    }
  }
}

TEST_CASE("other threads' calls go on while a plan is tuned, or grows the scratch") {
  for (const device& real : devices("vulkan")) {
    const auto driver = std::make_shared<gated_driver>(real);
    gate searching;
    const device dev = open_gated(
        driver,
        {.tune = tune_mode::force, .tune_seconds = 0, .on_progress = [&](const tune_progress&) { searching.pass(); }});
    const buffer<float> x(dev, {1, 2, 4}), large(dev, std::vector<float>(1 << 18, 1));
    const plan summing(x, op::sum, brief());
    searching.arm();
    const pending_plan tuned = plan_async(large, op::sum);
    CHECK(searching.holds());
    use_meanwhile(x, summing);
    CHECK(searching.holds());
    searching.open();
    CHECK(tuned.get().run(large) == 1 << 18);

    // Its kernels have been checked, so all that the second allocates is more scratch.
    const auto rows = [&](std::uint64_t count) { return large.strided(0, {count, 1 << 12}, {0, 1}); };
    const plan few(rows(2), op::sum, axes{1}, brief());
    REQUIRE(sum(x, brief()) == 7);
    const int builds = driver->builds;
    driver->allocating.arm();
    const pending_plan many = plan_async(rows(1 << 16), op::sum, axes{1}, brief());
    CHECK(driver->allocating.holds());
    CHECK(sum(x, brief()) == 7);
    CHECK(driver->allocating.holds());
    driver->allocating.open();
    CHECK(many.get().report().scratch_bytes > few.report().scratch_bytes);
    CHECK(driver->builds.load() == builds);
  }
}

TEST_CASE("threads that want one plan build its kernels once") {
  for (const device& real : devices("vulkan")) {
    const auto builds_for = [&](std::size_t plans) {
      const auto driver = std::make_shared<gated_driver>(real);
      const buffer<float> x(open_gated(driver), {1, 2, 4});
      std::vector<pending_plan<float>> all(plans);
      for (pending_plan<float>& each : all) each = plan_async(x, op::sum, brief());
      for (const pending_plan<float>& each : all) CHECK(each.get().run(x) == 7);
      return driver->builds.load();
    };
    CHECK(builds_for(6) == builds_for(1));
  }
}

TEST_CASE("rows that are imported while another thread plans apply to the next call") {
  for (const device& real : devices("vulkan")) {
    const auto driver = std::make_shared<gated_driver>(real);
    const buffer<float> x(open_gated(driver), {1, 2, 4});
    const auto source = [&] {
      return detail::plan_once({detail::whole_reduction(), op::sum.bind<float>().op, {}}, detail::describe(x))
          ->report()
          .source;
    };
    driver->building.arm();
    std::thread early(source);
    CHECK(driver->building.holds());
    x.device().import_tuning(
        detail::text("wavefold-tuning 1\ndevice name=\"", real.info().name, "\"\n",
                     "flat 4 4 large measured shared_memory 32 8 1 2 striped rolled first 1 1 1\n"));
    driver->building.open();
    early.join();
    CHECK(source() == settings_source::cache);
  }
}

TEST_CASE("plans on several threads at once are right, and outlive their arguments") {
  on_every_device([](const device& real) {
    const device dev = open(real.info().id, {.cache_dir = ""});
    const auto data = [&] { return buffer<float>(dev, {1, 2, 4}); };
    const pending_plan summing = plan_async(data(), op::sum, brief());
    const pending_plan copying = plan_async(data());
    CHECK(summing.get().run(data()) == 7);
    CHECK(copying.get().run(data()).read() == std::vector<float>{1, 2, 4});
  });
}

TEST_CASE("a failure on a plan's thread reaches whoever asks for the plan") {
  const buffer<float> x(open("host"), 3);
  const pending_plan refused = plan_async(x, op::sum, axes{1});
  CHECK_REFUSED(invalid_argument, "axis", refused.get());
  CHECK(refused.try_get().error().code() == errc::invalid_argument);
  CHECK_REFUSED(invalid_argument, "empty", pending_plan<float>().get().run(x));
  for (const device& real : devices("vulkan")) {
    const auto on_log = [](std::string_view) { throw std::logic_error("the application's"); };
    const buffer<float> y(open(real.info().id, {.log = true, .on_log = on_log}), 3);
    CHECK_THROWS_AS(plan_async(y, op::sum, brief()).get(), std::logic_error);
  }
}

TEST_CASE("the manual's frames go on until the plan's thread is done") {
  const device dev = open("host");
  const buffer<float> luminance(dev, {1, 3}), exposure(dev, 1);
  const wf::pending_plan meter = wf::plan_async(luminance, wf::op::mean);
  const auto frame = [&] {
    if (meter.ready()) meter.get().enqueue(luminance, exposure);
  };
  while (exposure.read()[0] == 0) frame();
  CHECK(exposure.read()[0] == 2);
}

}  // namespace
}  // namespace wavefold::test::plan_async_test
