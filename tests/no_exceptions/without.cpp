// A program that is compiled with -fno-exceptions. Usage: PROGRAM SCENE DEVICE. It prints what happened.
#include <cstdio>
#include <cstdlib>
#include <wavefold/vulkan.hpp>

#include "no_exceptions/scenes.hpp"

namespace wf = wavefold;

namespace {

void say(const char* what, bool right) { std::printf("%s %s;", what, right ? "right" : "WRONG"); }

template <class T>
bool gives(wf::errc code, const wf::expected<T>& outcome) {
  return !outcome && outcome.error().code() == code;
}

[[noreturn]] void report_crash(const char* message) {
  std::printf("handled %s", message);
  std::_Exit(3);
}

void sum_along_bad_axis(const wf::buffer<float>& x) { wf::sum(x, wf::axes{3}); }

/// The pool gets a buffer's memory only once nothing refers to it.
template <class Action>
bool lets_go(const wf::device& dev, const Action& action) {
  dev.trim_pool();
  const bool right = action(*wf::try_allocate<double>(dev, 4096), *wf::try_allocate<int>(dev, 4096));
  return right && dev.pooled_bytes() == 4096 * (sizeof(double) + sizeof(int));
}

void return_errors(const char* name) {
  const wf::device dev = *wf::try_open(name, {.disable = "float64"});
  say("open", gives(wf::errc::no_device, wf::try_open("nothing")));
  say("adopt", gives(wf::errc::invalid_argument, wf::vulkan::try_adopt({})));
  say("allocate", gives(wf::errc::out_of_memory, wf::try_allocate<float>(dev, std::uint64_t{1} << 50)));
  say("axes", lets_go(dev, [](const auto& /*x*/, const auto& labels) {
        return gives(wf::errc::invalid_argument, wf::try_plan(labels, wf::op::sum, wf::axes{3}));
      }));
  say("plan", lets_go(dev, [](const auto& x, const auto& labels) {
        return gives(wf::errc::unsupported, wf::try_plan(x, wf::op::sum, wf::keys{labels, 2}));
      }));
  say("background", lets_go(dev, [](const auto& x, const auto& /*labels*/) {
        return gives(wf::errc::unsupported, wf::plan_async(x, x).try_get());
      }));
}

int sum_carefully(const char* name) {
  const std::vector<float> data{1, 2, 4};
  const wf::expected<wf::device> dev = wf::try_open(name);
  if (!dev) return std::printf("%s\n", dev.error().what());
  const wf::expected<wf::buffer<float>> x = wf::try_allocate(*dev, data);
  if (!x) return std::printf("%s\n", x.error().what());
  const wf::expected<wf::plan<float>> summing = wf::try_plan(*x, wf::op::sum);
  if (!summing) return std::printf("%s\n", summing.error().what());
  const float total = summing->run(*x);
  say("sum", total == 7);
  return 0;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const std::string_view scene = arguments[1];
  if (scene == "returned") {
    return_errors(arguments[2]);
    return sum_carefully(arguments[2]);
  }

  const wf::buffer<float> x(wf::device(arguments[2]), {1, 2, 4});
  if (scene == "default") sum_along_bad_axis(x);
  if (scene == "unchecked") static_cast<void>(*wf::try_open("nothing"));

  std::set_terminate([] { report_crash("by the application's terminate"); });
  wf::set_failure_handler([](const wf::error& failure) { report_crash(failure.what()); });
  if (scene == "mixed") {
    say("caught", wf::test::catches_bad_axis(x));
    sum_along_bad_axis(x);
  }
  if (scene == "template") wf::keys(wf::iota<int>(x.device(), 3), -1);
  if (scene == "behind_noexcept") wf::test::call_behind_noexcept(sum_along_bad_axis, x);
  if (scene == "something_else") wf::test::throw_something_else();
  if (scene == "returning") {
    say("earlier", wf::set_failure_handler([](const wf::error&) { std::printf("returning;"); }) != nullptr);
    sum_along_bad_axis(x);
  }
  std::printf("went on");
}
