// Forks, exits or unloads a plug-in while a device is in use, and prints what became of each call.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <thread>
#include <wavefold/wavefold.hpp>

namespace {

namespace wf = wavefold;

const char* device_name = nullptr;
const char* cache_folder = "";

wf::buffer<float> fresh_numbers(const char* on = device_name) {
  return {wf::device(on, {.cache_dir = cache_folder, .tune = wf::tune_mode::off}), {1.0f, 2.0f, 4.0f}};
}

template <class Call>
void report(const char* name, const Call& call) {
  try {
    std::printf("%s %s;", name, call() ? "right" : "wrong");
  } catch (const wf::error& failure) {
    const std::string_view what = failure.what();
    const bool says_why = what.find("forked") != what.npos || what.find("exiting") != what.npos;
    std::printf("%s %s;", name, failure.code() == wf::errc::device_lost && says_why ? "refused" : failure.what());
  }
  std::fflush(stdout);
}

/// Older than every global of the drivers, and so destroyed after them.
struct held_until_exit {
  std::optional<wf::buffer<float>> numbers;
  std::optional<wf::plan<float>> planned;
  void (*last_words)() = nullptr;

  ~held_until_exit() {
    if (last_words != nullptr) last_words();
  }
} held;

bool sums() { return wf::sum(*held.numbers) == 7; }

void start() {
  held.numbers = fresh_numbers();
  report("start", sums);
}

void use_in_every_way() {
  report("warm", sums);
  report("read", [] { return held.numbers->read()[2] == 4; });
  report("cold", [] { return wf::max(*held.numbers) == 4; });
  report("open", [] { return wf::sum(fresh_numbers()) == 7; });
  report("host", [] { return wf::sum(fresh_numbers("host")) == 7; });
}

/// A hang ends in SIGALRM.
constexpr unsigned patience_seconds = 240;

template <class Body>
void in_child(const Body& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(patience_seconds / 2);
    body();
    std::exit(0);
  }
  int status = -1;
  report("child", [&] { return waitpid(child, &status, 0) == child && status == 0; });
}

void forks() {
  in_child(start);
  start();
  const wf::buffer<float> total(held.numbers->device(), 1);
  const wf::event queued = wf::plan(*held.numbers, wf::op::sum).enqueue(*held.numbers, total);
  in_child([] {});
  in_child([&] {
    report("wait", [&] { return queued.wait(), queued.ready(); });
    report("allocate", [&] { return wf::buffer<float>(total.device(), 5).size() == 5; });
    use_in_every_way();
    held.numbers.reset();
  });
  report("parent", [&] { return total.read()[0] == 7 && sums(); });
}

void unloads(const char* path) {
  start();
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) std::abort();
  using entry = float (*)(const wf::buffer<float>*, std::optional<wf::buffer<float>>*);
  std::optional<wf::buffer<float>> gift;
  report("plug-in", [&] { return reinterpret_cast<entry>(dlsym(plugin, "largest"))(&*held.numbers, &gift) == 4; });
  dlclose(plugin);
  report("its plan", [] { return wf::max(*held.numbers) == 4; });
  report("its buffer", [&] { return wf::sum(*gift) == 9; });
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  alarm(patience_seconds);
  const std::string_view scene = arguments[1];
  device_name = arguments[2];
  const char* path = count > 3 ? arguments[3] : "";
  if (scene == "fork") {
    forks();
  } else if (scene == "atexit") {
    std::atexit(use_in_every_way);
    start();
  } else if (scene == "atexit_after_opening") {
    held.numbers = fresh_numbers();
    std::atexit(use_in_every_way);
    report("start", sums);
  } else if (scene == "destructor") {
    held.last_words = use_in_every_way;
    std::thread(start).join();
  } else if (scene == "only_at_exit") {
    std::atexit(start);
  } else if (scene == "planned") {
    cache_folder = path;
    held.numbers = fresh_numbers();
    held.planned = wf::plan(*held.numbers, wf::op::sum);
    std::atexit([] { report("run", [] { return held.planned->run(*held.numbers) == 7; }); });
  } else if (scene == "plug-in") {
    unloads(path);
  } else {
    return 2;
  }
}
