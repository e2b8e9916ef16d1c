// A float times a double literal.
// Expects: write 0.1f
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::sum(wf::map([](auto a) { return a * 0.1; }, x));
#else
  return wf::sum(wf::map([](auto a) { return a * 0.1f; }, x));
#endif
}
