// Plans that are made in the background, while the device's other calls go on.
#pragma once

#include <memory>

#include "wavefold/calls/failures.hpp"

namespace wavefold {

/// A cheap shared handle, safe to use from several threads. Dropping the last copy waits for the plan. A default one
/// has an empty plan.
template <class Result>
class pending_plan {
 public:
  pending_plan() = default;

  // There is no moved-from state to mind.
  pending_plan(const pending_plan&) = default;
  pending_plan& operator=(const pending_plan&) = default;
  ~pending_plan() = default;

  /// Whether the plan has been made or has failed.
  bool ready() const { return done_.ready(); }

  /// Both wait. The first fails as the plan's constructor would have.
  plan<Result> get() const { return try_get().value(); }
  expected<plan<Result>> try_get() const {
    done_.wait();
    return *made_;
  }

 private:
  friend detail::internals;

  template <std::invocable Make>
  pending_plan(detail::internals /*key*/, const Make& make)
      : done_(detail::internals::make<event>(detail::start_in_background([made = made_, make] { *made = make(); }))) {}

  std::shared_ptr<expected<plan<Result>>> made_ = std::make_shared<expected<plan<Result>>>(plan<Result>());
  event done_;
};

namespace detail {

template <class Result>
pending_plan<Result> pending(const plan<Result>&);

template <class... Arguments>
using pending_plan_of = decltype(detail::pending(std::declval<plan_of<Arguments...>>()));

}  // namespace detail

/// Takes the arguments of `try_plan`, which it copies, and returns at once. Each plan has a thread of its own.
template <reduction_input In, class... Rest>
[[nodiscard]] detail::pending_plan_of<In, Rest...> plan_async(const In& input, const Rest&... rest) {
  return detail::internals::make<detail::pending_plan_of<In, Rest...>>(
      [input, rest...] { return wavefold::try_plan(input, rest...); });
}

}  // namespace wavefold
