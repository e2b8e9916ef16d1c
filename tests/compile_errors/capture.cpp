// A lambda that captures a number.
// Expects: pass the value as an argument
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x, float scale) {
#ifdef MISTAKE
  return wf::sum(wf::map([scale](auto a) { return a * scale; }, x));
#else
  return wf::sum(wf::map([](auto a, auto k) { return a * k; }, x, scale));
#endif
}
