// A struct as the state of a custom operator.
// Expects: a struct cannot be a custom state or a lambda's result; write a std::tuple
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

struct totals {
  float mass, moment;
};

float centre_of_mass(const wf::buffer<float>& masses, const wf::buffer<float>& moments) {
#ifdef MISTAKE
  const auto add = [](auto a, auto b) { return totals{a.mass + b.mass, a.moment + b.moment}; };
  const totals all = wf::reduce(wf::zip(masses, moments), wf::op::custom(totals{}, add));
  return all.moment / all.mass;
#else
  const auto add = [](auto a, auto b) { return std::array{a[0] + b[0], a[1] + b[1]}; };
  const auto all = wf::reduce(wf::zip(masses, moments), wf::op::custom(std::array{0.f, 0.f}, add));
  return all[1] / all[0];
#endif
}
