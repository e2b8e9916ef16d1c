// A sum and a dot on every device, checked and timed.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

namespace {

bool first_steps() {
  wf::device dev;  // the best one here
  wf::buffer<float> x(dev, {3.0f, -1.0f, 4.0f, 1.5f});

  float total = wf::sum(x);             // 7.5
  float squares = wf::dot(x, x);        // 28.25
  auto [value, index] = wf::argmax(x);  // 4 at 2

  return total == 7.5f && squares == 28.25f && value == 4 && index == 2;
}

template <class Input>
bool show(const char* name, wf::plan<float> plan, const Input& input, std::size_t bytes, double expected) {
  plan.run(input);
  const auto start = std::chrono::steady_clock::now();
  const double result = plan.run(input);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  const bool right = std::fabs(result - expected) <= 1e-5 * expected;
  std::printf("  %s = %-10.0f %-5s  %-13s %8.2f GB/s\n", name, result, right ? "right" : "WRONG",
              std::string(to_string(plan.report().strategy)).c_str(), static_cast<double>(bytes) / spent.count() / 1e9);
  return right;
}

bool sum_and_dot(const wf::device& dev) {
  const std::size_t count = std::size_t{1} << (dev.info().kind == wf::device_kind::cpu ? 22 : 25);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 4);
  const wf::buffer<float> x(dev, values);
  const wf::buffer<float> y(dev, values);
  const auto both = wf::zip(x, y);
  const double fours = static_cast<double>(count) / 4;
  const bool sum_right = show("sum", wf::plan(x, wf::op::sum), x, count * sizeof(float), fours * (1 + 2 + 3));
  const bool dot_right = show("dot", wf::plan(both, wf::op::dot), both, 2 * count * sizeof(float), fours * (1 + 4 + 9));
  return sum_right && dot_right;
}

}  // namespace

int main() try {
  bool right = first_steps();
  for (const wf::device_info& info : wf::list_devices()) {
    std::printf("%s: %s\n", info.id.c_str(), info.name.c_str());
    right = sum_and_dot(wf::device(info.id)) && right;
  }
  std::puts(right ? "Every answer is right." : "An answer is WRONG.");
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
