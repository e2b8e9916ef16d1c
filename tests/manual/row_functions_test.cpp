// The code that the manual quotes for row functions, with its answers checked.
#include "support/checks.hpp"

namespace wf = wavefold;

TEST_CASE("the manual's row functions give what it says") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const wf::buffer<float> x(dev, {1, 3, 2, 6});
    const auto centre = [](auto v) { return v - wf::across(v, wf::op::mean); };
    const auto by_row = wf::evaluate(wf::map_along(centre, wf::axes{1}, x.reshape({2, 2})));  // -1 1, -2 2
    const wf::buffer<int> labels(dev, {0, 1, 0, 1});
    const auto by_key = wf::evaluate(wf::map_along(centre, wf::keys{labels, 2}, x));  // -0.5 -1.5 0.5 1.5
    CHECK(by_row.read() == std::vector<float>{-1, 1, -2, 2});
    CHECK(by_key.read() == std::vector<float>{-0.5, -1.5, 0.5, 1.5});
  });
}

TEST_CASE("the manual's update gives its squared norm") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const wf::buffer<float> r(dev, {5, 6}), q(dev, {1, 1}), alpha(dev, {3});

    const auto update = [](auto u, auto v, auto a) {
      const auto next = u - a * v;
      return std::tuple{next, wf::across(next * next, wf::op::sum)};
    };
    const wf::buffer<float> r_r(dev, 1);
    wf::assign(std::tuple{r, r_r}, wf::map_along(update, wf::axes{0}, r, q, alpha));
    CHECK(r.read() == std::vector<float>{2, 3});
    CHECK(r_r.read()[0] == 13);
  });
}
