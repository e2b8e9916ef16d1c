// An array with more numbers than a kernel takes.
// Expects: put more in a wf::buffer
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto input_from(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::map([](auto v, auto c) { return v * c[0]; }, x, std::array<float, 32>{});
#else
  return wf::map([](auto v, auto c) { return v * c[0]; }, x, std::array<float, 31>{});
#endif
}
