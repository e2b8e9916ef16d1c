// A plan with a grouping that its algorithm does not take.
// Expects: only reductions and quantiles take windows
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

void roll(const wf::buffer<float>& x) {
#ifdef MISTAKE
  const wf::plan best(x, wf::op::top_k(2), wf::windows{.width = 3});
#else
  const wf::plan best(x, wf::op::quantiles({0.5, 1}), wf::windows{.width = 3});
#endif
}
