// Contenders that run on a given number of the host's cores.
#pragma once

#ifdef __linux__
#include <sched.h>
#endif

#include <filesystem>

#include "compare/sampled.hpp"

namespace wavefold::bench {

inline constexpr const char* standard = "Standard C++";

#ifdef __linux__
/// While it lives, every thread of the process keeps to the first `cores` of those that it may use.
class confinement {
 public:
  explicit confinement(int cores) {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    if (CPU_COUNT(&allowed_) < cores) throw std::runtime_error("too few cores");
    cpu_set_t chosen = allowed_;
    for (std::size_t cpu = CPU_SETSIZE; CPU_COUNT(&chosen) > cores;) {
      --cpu;
      CPU_CLR(cpu, &chosen);
    }
    apply(chosen);
  }
  confinement(const confinement&) = delete;
  confinement& operator=(const confinement&) = delete;
  ~confinement() { apply(allowed_); }

 private:
  static void apply(const cpu_set_t& cores) {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      sched_setaffinity(std::stoi(thread.path().filename()), sizeof cores, &cores);
    }
  }

  cpu_set_t allowed_{};
};
#else
struct confinement {
  explicit confinement(int /*cores*/) { throw std::runtime_error("threads can be kept to their cores only on Linux"); }
};
#endif

/// A plain loop's many results.
template <class T>
contender enter_looped(const std::function<std::span<T>()>& call) {
  const auto kept = std::make_shared<std::span<T>>();
  contender entry;
  entry.enqueue = [=] { *kept = call(); };
  entry.poison = [=] { std::ranges::fill(*kept, T(-7)); };
  entry.read = [=] {
    std::vector<T> sample;
    for (const u64 place : sampled_places(kept->size())) sample.push_back((*kept)[place]);
    return std::vector{to_field(std::move(sample))};
  };
  return entry;
}

/// Confined from the first call of a batch until the wait.
template <class Call>
contender enter_on_cores(int cores, Call call) {
  const auto confined = std::make_shared<std::optional<confinement>>();
  const auto confined_call = [=] {
    if (!*confined) confined->emplace(cores);
    return call();
  };
  contender entry;
  if constexpr (requires { call().subspan(0); }) {
    entry = enter_looped<typename decltype(call())::element_type>(confined_call);
  } else if constexpr (requires { call().read(); }) {
    entry = enter_plain(confined_call);
  } else {
    entry = enter_waiting(confined_call);
  }
  entry.wait = [=] { confined->reset(); };
  return entry;
}

}  // namespace wavefold::bench
