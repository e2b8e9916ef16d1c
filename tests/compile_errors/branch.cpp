// A lambda that branches on a traced value.
// Expects: write wf::select
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::sum(wf::map(
      [](auto a) {
        if (a < 0.0f) return -a;
        return a;
      },
      x));
#else
  return wf::sum(wf::map([](auto a) { return wf::select(a < 0.0f, -a, a); }, x));
#endif
}
