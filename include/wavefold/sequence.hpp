// Any calls, captured once and replayed; and the time that each of their launches takes.
#pragma once

#include "wavefold/calls/common.hpp"
// Second, so that the headers which the two share are read with min and max out of the way.
#include "wavefold/api/sequences.hpp"

namespace wavefold {

/// A cheap shared handle, safe to use from several threads. It keeps alive what its calls use, and may be dropped in
/// flight.
class sequence {
 public:
  sequence() = default;

  /// Runs the calls on the data as it is then, with the plain numbers and shapes of the capture. It never compiles or
  /// allocates, and waits only as `plan::enqueue` may.
  event enqueue() const { return enqueue(1); }
  template <std::integral Count>
  event enqueue(Count times) const {
    return detail::internals::make<event>(detail::replay(inside_, detail::count_from(times, "replays")));
  }

  const sequence_report& report() const { return detail::report_of(inside_); }

 private:
  friend detail::internals;
  sequence(detail::internals, detail::sequence_ptr captured) : inside_(std::move(captured)) {}

  detail::sequence_ptr inside_;
};

/// Calls `calls` once. The calls that it makes on this thread are checked, compiled and given memory, and not launched.
/// One that would wait for the device, or copy to or from the host, is refused.
template <std::invocable Calls>
[[nodiscard]] sequence capture(const device& on, Calls&& calls) {
  return detail::internals::make<sequence>(detail::capture_calls(detail::internals::of(on), [&] { calls(); }));
}

/// Calls `calls` once, and gives the launches that it makes on this device and thread, timed by the device's clock.
/// Each launch runs alone and is waited for.
template <std::invocable Calls>
std::vector<timed_launch> profile(const device& on, Calls&& calls) {
  return detail::profile_calls(*detail::internals::of(on), [&] { calls(); });
}

}  // namespace wavefold

#define WAVEFOLD_ENGINE_PART "wavefold/engine/capture.hpp"
#include "wavefold/engine/include_part.hpp"

#define WAVEFOLD_ENGINE_PART "wavefold/engine/profile.hpp"
#include "wavefold/engine/include_part.hpp"
