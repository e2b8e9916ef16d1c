// Keys that have no order.
// Expects: complex numbers have no order; sort by a wf::map of them
#include <complex>
#include <wavefold/sort.hpp>

namespace wf = wavefold;

void order(const wf::buffer<std::complex<float>>& z) {
#ifdef MISTAKE
  const auto sorted = wf::sort(z);
#else
  const auto sorted = wf::sort_by(wf::map([](auto v) { return v.real(); }, z), z);
#endif
}
