// An integer identity for floats.
// Expects: the identity is narrower than the input
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto reduce_with(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::reduce(x, wf::op::custom(0, [](auto a, auto b) { return a + b; }));
#else
  return wf::reduce(x, wf::op::custom(0.0f, [](auto a, auto b) { return a + b; }));
#endif
}
