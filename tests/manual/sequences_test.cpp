// The code that the manual quotes for sequences, with its answers checked.
#include <cmath>

#include "support/checks.hpp"

namespace wf = wavefold;

TEST_CASE("the manual's loop finds an eigenvalue, and can be watched and profiled") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const auto matrix = wf::buffer<float>(dev, {2, 1, 1, 2}).reshape({2, 2});
    const wf::buffer<float> x(dev, {1, 0});

    wf::buffer<float> norm;
    const wf::sequence step = wf::capture(dev, [&] {  // power iteration
      const wf::buffer<float> y = wf::dot(matrix, x, wf::axes{1});
      norm = wf::norm2(y, wf::axes{0});
      wf::assign(x, wf::map([](auto v, auto n) { return v / n; }, y, norm));
    });
    step.enqueue(50);  // does not wait
    const float eigenvalue = norm.read()[0];
    CHECK(eigenvalue == doctest::Approx(3));

    x.write({1, 0});
    float latest = 0, previous = 0;
    do {
      previous = latest;
      step.enqueue(10);
      const wf::event arrived = norm.read_async({&latest, 1});
      step.enqueue(10);  // These run while the host looks at the norm.
      arrived.wait();
    } while (std::abs(latest - previous) > 1e-5f * latest);
    CHECK(latest == doctest::Approx(3));

    const std::vector<wf::timed_launch> times = wf::profile(dev, [&] { step.enqueue(); });
    REQUIRE(times.size() >= 3);
    CHECK(times.back().name == "store");
  });
}
