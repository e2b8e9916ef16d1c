// The sequences suite: replays of 50 small calls, beside the same plain calls.
#include "compare/random_case.hpp"

namespace wavefold::bench {
namespace {

constexpr u64 calls = 50, elements = 4096;

/// Each takes an input of zeros, and gives a function that makes the calls and gives their last result.
using program = std::function<std::function<view<float>()>(const buffer<float>&)>;

std::function<view<float>()> dependent(const buffer<float>& x) {
  return [x, y = evaluate(x)] {
    for (u64 i = 0; i < calls; ++i) assign(y, map([](auto v) { return v + 1; }, i == 0 ? x : y));
    return y.slice(0, 1);
  };
}

std::function<view<float>()> independent(const buffer<float>& x) {
  return [x, totals = std::vector<buffer<float>>(calls)]() mutable -> view<float> {
    for (buffer<float>& total : totals) total = mean(map([](auto v) { return v + 50; }, x), axes{0});
    return totals.back();
  };
}

row row_for(const std::string& name, const program& make, double least_gain) {
  const auto plain = [=](const device& dev, const options& /*chosen*/) {
    return enter_call(dev, {[run = make(buffer<float>(dev, elements))] { return std::vector<any_field>{run()}; }});
  };
  const auto replayed = [=](const device& dev, const options& /*chosen*/) {
    view<float> result;
    const sequence step = capture(dev, [&, run = make(buffer<float>(dev, elements))] { result = run(); });
    return enter_call(dev, {[=] { return step.enqueue(), std::vector<any_field>{result}; }});
  };
  return {.name = name,
          .bytes = calls * elements * sizeof(float),
          .ours = replayed,
          .reference =
              [] {
                return std::vector<expected_field>{{{1, 50}, 0}};
              },
          .targets = {{.least = least_gain, .library = "plain calls", .backend = "vulkan"}},
          .scratch_limit = no_scratch_limit,
          .alternatives = {{"plain calls", plain}}};
}

}  // namespace

std::vector<row> sequence_suite(const workload& /*shared*/) {
  return {row_for("replay/dependent", dependent, 2), row_for("replay/independent", independent, 3)};
}

}  // namespace wavefold::bench
