// A grouping that the algorithm does not take.
// Expects: inclusive_scan takes no windows: they overlap
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

void roll(const wf::buffer<float>& x) {
#ifdef MISTAKE
  const auto sums = wf::inclusive_scan(x, wf::op::sum, wf::windows{.width = 3});
#else
  const auto sums = wf::reduce(x, wf::op::sum, wf::windows{.width = 3});
#endif
}
