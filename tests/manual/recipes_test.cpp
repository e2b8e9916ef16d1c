// The recipes of the manual that no example holds, with their answers checked.
#include <cmath>

#include "support/checks.hpp"

namespace wf = wavefold;

TEST_CASE("the recipe for softmax is right where exp would overflow, and on masked and huge logits") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const float masked = -wf::test::infinity;
    const auto logits =
        wf::buffer<float>(dev, {0, std::log(3.0F), 500, 500, -1e9F, -1e9F, 3e7F, 3e7F, masked, 2}).reshape({5, 2});

    const wf::buffer<float> probabilities = wf::evaluate(wf::softmax(logits, wf::axes{1}));
    const std::vector<float> found = probabilities.read();
    const std::vector<float> right{0.25F, 0.75F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0, 1};
    for (std::size_t i = 0; i < right.size(); ++i) CHECK(found.at(i) == doctest::Approx(right[i]).epsilon(1e-6));
  });
}

TEST_CASE("the recipe for cross-entropy gives each row's loss") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const std::size_t rows = 3, classes = 2;
    const auto logits =
        wf::buffer<float>(dev, {0, std::log(3.0F), -1e9F, -1e9F, -wf::test::infinity, 2}).reshape({3, 2});
    const wf::buffer<std::uint32_t> targets(dev, {0, 1, 1});

    const auto loss = [](auto v, auto column, auto target) {
      const auto shifted = v - wf::across(v, wf::op::max);
      const auto picked = wf::across(wf::select(column == target, shifted, 0.0f), wf::op::sum);
      return wf::log(wf::across(wf::exp(shifted), wf::op::sum)) - picked;
    };
    const auto columns = wf::iota<std::uint32_t>(dev, classes);
    const wf::buffer<float> losses(dev, rows);
    wf::assign(losses, wf::map_along(loss, wf::axes{1}, logits, columns, targets.reshape({rows, 1})));
    const std::vector<float> found = losses.read(), right{std::log(4.0F), std::log(2.0F), 0};
    for (std::size_t i = 0; i < rows; ++i) CHECK(found[i] == doctest::Approx(right[i]).epsilon(1e-6));
  });
}

TEST_CASE("the recipe for a count on the device follows the count from call to call") {
  const wf::device dev = wf::test::open("host");
  const wf::buffer<float> energy(dev, {4, -1, 2, 6});

  const auto alive = wf::where(energy, wf::map([](auto e) { return e > 0; }, energy));
  const wf::buffer<float> packed(dev, energy.size());
  const wf::buffer<std::uint64_t> count(dev, 1);
  wf::buffer<float> mean;
  const wf::sequence frame = wf::capture(dev, [&] {
    wf::plan(alive, wf::op::compact).enqueue(alive, std::tuple{packed, count});
    mean = wf::mean(wf::first_n(packed, count), wf::axes{0});
  });
  frame.enqueue();
  CHECK(mean.read()[0] == 4);
  energy.write({-1, 9, -1, -1});
  frame.enqueue();
  CHECK(mean.read()[0] == 9);
}

TEST_CASE("compacting a dense matrix gives its entries and their columns") {
  wf::test::on_quick_devices([](const wf::device& dev) {
    const std::size_t width = 3;
    const auto dense = wf::buffer<float>(dev, {0, 5, 0, 7, 0, 9}).reshape({2, width});

    const auto [values, columns] = wf::compact(wf::where(wf::zip(dense, wf::iota<std::uint32_t>(dev, width)), dense));
    CHECK(values.read() == std::vector<float>{5, 7, 9});
    CHECK(columns.read() == std::vector<std::uint32_t>{1, 0, 2});
  });
}
