// Complex numbers compared by size.
// Expects: complex numbers have no order
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

auto input_from(const wf::buffer<std::complex<float>>& x) {
#ifdef MISTAKE
  return wf::map([](auto z) { return z < 1; }, x);
#else
  return wf::map([](auto z) { return wf::abs(z) < 1; }, x);
#endif
}
