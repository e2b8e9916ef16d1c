// The results that -ffast-math puts at risk, given and compared as bits. Also built with -fno-rtti.
#include <bit>
#include <cstdio>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

namespace {

constexpr std::uint32_t one = 0x3f800000;
constexpr std::uint32_t big = 0x4b800000;  // 2^24
constexpr std::uint32_t minus = 0x80000000;
constexpr std::uint32_t infinity = 0x7f800000;
constexpr std::uint32_t quiet_nan = 0x7fc00000;

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

int failures_on(const wf::device& dev) {
  const auto floats = [&](std::initializer_list<std::uint32_t> words) {
    std::vector<float> values;
    for (const std::uint32_t word : words) values.push_back(std::bit_cast<float>(word));
    return wf::buffer<float>(dev, values);
  };
  int failures = 0;
  const auto check = [&](bool holds, const char* claim) {
    if (!holds) std::printf("%s: not true that %s\n", dev.info().id.c_str(), claim);
    failures += holds ? 0 : 1;
  };
  check(bits(wf::exact_sum(floats({big, one, minus | big}))) == one, "an exact sum keeps a small term");
  check(bits(wf::exact_sum(floats({1, 2, 4}))) == 7, "an exact sum keeps subnormals");
  check(bits(wf::sum(floats({infinity, one}))) == infinity, "a sum keeps an infinity");
  check((bits(wf::max(floats({one, quiet_nan, big}))) & ~minus) > infinity, "max propagates NaN");
  check(bits(wf::max(floats({0, 1}))) == 1, "max keeps a subnormal");
  check(bits(wf::min(floats({0, minus}))) == minus, "min orders the zeros");
  check(bits(wf::min(floats({}))) == infinity, "the min of nothing is infinite");
  check(wf::reduce(floats({quiet_nan, big, one}), wf::op::skip_nan(wf::op::argmin)).index == 2, "NaN is skipped");
  const float norm = wf::norm2(floats({bits(3e20f), bits(4e20f)}));
  check(bits(norm) > bits(4.999e20f) && bits(norm) < bits(5.001e20f), "norm2 does not overflow");
  const auto cancelled = wf::map([](auto a) { return (a + 16777216.0f) - 16777216.0f; }, floats({one}));
  check(bits(wf::sum(cancelled)) == 0, "a lambda is not reassociated");
  return failures;
}

}  // namespace

int main() {
  int failures = 0;
  for (const char* name : {"host", "vulkan", "opencl"}) failures += failures_on(wf::device(name));
  return failures;
}
