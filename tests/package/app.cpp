// An application outside the checkout. It prints the back ends on which a sum comes out right, and a bad
// plan is refused.
#include <cstdio>
#include <set>
#include <wavefold/wavefold.hpp>

int main() {
  std::set<std::string> backends;
  for (const wavefold::device_info& info : wavefold::list_devices()) {
    const wavefold::buffer<float> x(wavefold::device(info.id), {1.0f, 2.0f, 4.0f});
    if (wavefold::sum(x) != 7) return 1;
    if (wavefold::try_plan(x, wavefold::op::sum, wavefold::axes{1})) return 2;
    backends.insert(info.backend);
  }
  for (const std::string& backend : backends) std::printf("%s;", backend.c_str());
}
