// An application's floating-point traps: nothing that the library or a driver computes on its behalf may spring them.
#include <cfenv>

#include "support/checks.hpp"

namespace wavefold::test::traps_test {
namespace {

#ifdef __GLIBC__

class enabled_traps {
 public:
  static constexpr int wanted = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;

  enabled_traps() {
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(wanted);
  }
  enabled_traps(const enabled_traps&) = delete;
  enabled_traps& operator=(const enabled_traps&) = delete;
  ~enabled_traps() { fedisableexcept(FE_ALL_EXCEPT); }
};

TEST_CASE("with floating-point traps enabled, a sum of reciprocals is right and the traps stay enabled") {
  for (const device& known : devices()) {
    INFO(known.info().id);
    const enabled_traps traps;
    if (fegetexcept() != enabled_traps::wanted) return skip("this processor has no floating-point traps");
    const device dev(known.info().id, {.cache_dir = "", .tune = tune_mode::off});
    const auto reciprocal = [](auto a) { return 1 / a; };
    CHECK(sum(map(reciprocal, buffer<float>(dev, {1.0F, 2.0F, 4.0F}))) == 1.75F);
    // Enough for several threads, each of which divides by zero.
    CHECK(sum(map(reciprocal, buffer<float>(dev, 1 << 19))) == infinity);
    CHECK(fegetexcept() == enabled_traps::wanted);
  }
}

#endif

}  // namespace
}  // namespace wavefold::test::traps_test
