// One input for an operator of two.
// Expects: join them with wf::zip
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::reduce(x, wf::op::dot);
#else
  return wf::reduce(wf::zip(x, x), wf::op::dot);
#endif
}
