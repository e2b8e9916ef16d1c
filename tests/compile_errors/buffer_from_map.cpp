// A buffer constructed from a lazy input.
// Expects: write wf::evaluate(input)
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

wf::buffer<float> doubled(const wf::buffer<float>& x) {
  const auto twice = wf::map([](auto v) { return v + v; }, x);
#ifdef MISTAKE
  return wf::buffer<float>(x.device(), twice);
#else
  return wf::evaluate(twice);
#endif
}
