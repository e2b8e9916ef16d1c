// A lambda with fewer parameters than map has arguments.
// Expects: parameter for each argument
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::sum(wf::map([](auto a) { return a; }, x, x));
#else
  return wf::sum(wf::map([](auto a, auto b) { return a + b; }, x, x));
#endif
}
