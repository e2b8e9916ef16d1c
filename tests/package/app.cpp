// An application outside the checkout. It prints the back ends on which a sum comes out right.
#include <cstdio>
#include <set>
#include <wavefold/wavefold.hpp>

int main() {
  std::set<std::string> backends;
  for (const wavefold::device_info& info : wavefold::list_devices()) {
    const wavefold::buffer<float> x(wavefold::device(info.id), {1.0f, 2.0f, 4.0f});
    if (wavefold::sum(x) != 7) return 1;
    backends.insert(info.backend);
  }
  for (const std::string& backend : backends) std::printf("%s;", backend.c_str());
}
