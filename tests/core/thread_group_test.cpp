// The host's threads: they last from call to call, pass on failures and the rounding mode, and are made anew after a
// fork.
#include "wavefold/core/thread_group.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "support/meeting.hpp"

namespace wavefold::detail::thread_group_test {
namespace {

constexpr u64 plenty = u64{1} << 30;

/// Runs `body` on a thread of the pool, which the caller has to wait for.
void on_a_helper(const std::function<void()>& body) {
  test::meeting both(2);
  thread_group(2).for_each(2, plenty, [&, caller = std::this_thread::get_id()](u64) {
    both.arrive_and_wait();
    if (std::this_thread::get_id() != caller) body();
  });
}

TEST_CASE("nested loops on the host's threads visit every index once") {
  std::vector<std::atomic<u32>> visits(30 * 30);
  const thread_group threads(4);
  threads.for_each(30, plenty, [&](u64 i) { threads.for_each(30, plenty, [&](u64 j) { ++visits[30 * i + j]; }); });
  CHECK(std::count(visits.begin(), visits.end(), 1U) == 30 * 30);
}

TEST_CASE("the host's threads last from call to call") {
  u32 most_calls = 0;
  for (u32 call = 0; call <= std::max(std::thread::hardware_concurrency(), 8U); ++call) {
    on_a_helper([&] {
      thread_local u32 calls = 0;
      most_calls = std::max(most_calls, ++calls);
    });
  }
  CHECK(most_calls > 1);
}

TEST_CASE("a helper computes in its caller's rounding mode, and its exception reaches the caller") {
  on_a_helper([] {});
  int mode = FE_TONEAREST;
  std::fesetround(FE_UPWARD);
  on_a_helper([&] { mode = std::fegetround(); });
  std::fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD);
  CHECK_THROWS_AS(on_a_helper([] { throw std::range_error("in a helper"); }), std::range_error);
}

// ThreadSanitizer ends a child of several threads that starts one.
#if !defined(_WIN32) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a forked child has helpers of its own") {
  on_a_helper([] {});
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    on_a_helper([] {});
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
#endif

}  // namespace
}  // namespace wavefold::detail::thread_group_test
