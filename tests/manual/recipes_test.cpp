// The recipes of the manual that no example holds, with their answers checked.
#include <cmath>

#include "support/checks.hpp"

namespace wf = wavefold;

TEST_CASE("the recipe for softmax is right where exp would overflow, and on masked and huge logits") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const float masked = -wf::test::infinity;
    const auto logits =
        wf::buffer<float>(dev, {0, std::log(3.0F), 500, 500, -1e9F, -1e9F, 3e7F, 3e7F, masked, 2}).reshape({5, 2});

    const auto peaks = wf::max(logits, wf::axes{1}.keep());
    const auto weights = wf::map([](auto v, auto peak) { return wf::exp(v - peak); }, logits, peaks);
    const auto totals = wf::sum(weights, wf::axes{1}.keep());
    const auto softmax = wf::evaluate(wf::map([](auto w, auto total) { return w / total; }, weights, totals));
    const std::vector<float> found = softmax.read(), right{0.25F, 0.75F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0, 1};
    for (std::size_t i = 0; i < right.size(); ++i) CHECK(found.at(i) == doctest::Approx(right[i]).epsilon(1e-6));
  });
}

TEST_CASE("the recipe for a count on the device follows the count from call to call") {
  const wf::device dev = wf::test::open("host");
  const wf::buffer<float> energy(dev, {4, -1, 2, 6});

  const auto alive = wf::where(energy, wf::map([](auto e) { return e > 0; }, energy));
  const wf::buffer<float> packed(dev, energy.size()), mean(dev, 1);
  const wf::buffer<std::uint64_t> count(dev, 1);
  const auto live = wf::first_n(packed, count);
  const wf::plan pack(alive, wf::op::compact);
  const wf::plan average(live, wf::op::mean);
  const auto frame = [&] {
    pack.enqueue(alive, std::tuple{packed, count});
    average.enqueue(live, mean);
  };
  frame();
  CHECK(mean.read()[0] == 4);
  energy.write({-1, 9, -1, -1});
  frame();
  CHECK(mean.read()[0] == 9);
}
