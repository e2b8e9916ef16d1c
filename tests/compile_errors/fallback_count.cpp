// More numbers for value_or than the input has components.
// Expects: one for each component
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto input_from(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::value_or(x, 0, 1);
#else
  return wf::value_or(wf::zip(x, x), 0, 1);
#endif
}
