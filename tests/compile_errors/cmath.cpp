// A function of <cmath> in a lambda.
// Expects: write wf::tanh(x), not std::tanh(x)
#include <cmath>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::sum(wf::map([](auto v) { return std::tanh(v); }, x));
#else
  return wf::sum(wf::map([](auto v) { return wf::tanh(v); }, x));
#endif
}
