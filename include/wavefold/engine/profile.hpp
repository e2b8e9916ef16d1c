// Runs a thread's calls one launch at a time, and times each.
#pragma once

#include "wavefold/engine/sequence.hpp"

namespace wavefold::detail {

class profiler final : public diversion {
 public:
  explicit profiler(device_engine& on) : diversion(on, false), space_(on.driver()) {}

  /// Other threads' calls may come between two launches, so these cannot use the device's scratch.
  void add(ready_call next) override {
    if (next.host_work) {
      const double began = tuning::steady_seconds();
      next.host_work();
      return times.push_back({next.host_name, tuning::steady_seconds() - began});
    }
    if (const u64 used = scratch_used(next.list); used != 0)
      next.list = with_scratch(std::move(next.list), space_.scratch(round_up(used, mebibyte)), 0);
    for (backend::command c : next.list.commands) {
      const std::span<const backend::binding> bindings = next.list.bindings_of(c);
      const std::span<const u32> arguments = next.list.arguments_of(c);
      c.first_binding = c.first_argument = 0;
      const double seconds =
          device.driver().time({{c}, {bindings.begin(), bindings.end()}, {arguments.begin(), arguments.end()}});
      times.push_back({c.kernel ? c.kernel->name : "fill", seconds});
    }
  }

  std::vector<timed_launch> times;

 private:
  workspace space_;
};

WAVEFOLD_ENGINE_ENTRY std::vector<timed_launch> profile_calls(device_engine& device,
                                                              const std::function<void()>& calls) {
  refuse_in_capture("wf::profile", "profile the sequence's enqueue");
  engine::of(device).space().destination();
  profiler timer(device);
  calls();
  return std::move(timer.times);
}

}  // namespace wavefold::detail
