// The reduction `max`, called on two numbers in a lambda.
// Expects: for two numbers write wf::minimum(a, b) or wf::maximum(a, b)
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

template <class A, class B>
auto min(A a, B b) {
  return wf::minimum(a, b);
}

float rectified_sum(const wf::buffer<float>& x) {
#ifdef MISTAKE
  return wf::sum(wf::map([](auto v) { return wf::max(v, 0.f); }, x));
#else
  // The program's own `min` wins over the library's, which its argument also finds.
  return wf::sum(wf::map([](auto v) { return min(wf::maximum(v, 0.f), 6.f); }, x));
#endif
}
