// Plans: what they accept, what they refuse, and the order in which their work takes effect.
#include "support/checks.hpp"

namespace wavefold::test::plan_test {

using floats = std::vector<float>;

TEST_CASE("a plan takes other buffers, offsets, steps and sizes, and gives the same bits each run") {
  floats values(50000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1 / static_cast<float>(i + 1);
  on_every_device([&](const device& dev) {
    const buffer x(dev, values);
    const plan summing(x, op::sum);
    static_assert(std::same_as<decltype(summing), const plan<float>>);
    const float first = summing.run(x);
    CHECK(first == doctest::Approx(11.397003949).epsilon(1e-6));
    const buffer y(dev, counting<float>(2000));
    CHECK(summing.run(y) == 1999000);
    CHECK(summing.run(y.slice(3, 4)) == 18);
    CHECK(summing.run(y.slice(1999, 1000, -2)) == 1000000);
    CHECK(summing.run(y.slice(2, 50000, 0)) == 100000);
    CHECK(summing.run(y.slice(0, 0)) == 0);
    for (int run = 0; run < 50; ++run) CHECK(summing.run(x) == first);
  });
}

TEST_CASE("calls take effect in order, and an input may be dropped or overwritten in flight") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, 5000);
    const buffer<float> sums(dev, 21);
    const plan summing(x, op::sum);
    for (unsigned i = 0; i < 10; ++i) {
      x.write(floats(5000, static_cast<float>(i)));
      summing.enqueue(x, sums.slice(i, 1));
      summing.enqueue(buffer(dev, floats(5000, 1)), sums.slice(10 + i, 1));
    }
    const event done = summing.enqueue(sums.slice(0, 20), sums.slice(20, 1));
    done.wait();
    CHECK(done.ready());
    CHECK(sums.read()[9] == 45000);
    CHECK(sums.read()[20] == 275000);
  });
}

TEST_CASE("one plan is right 10000 times over while its input changes") {
  on_every_device([](const device& dev) {
    const buffer<float> x(dev, floats(1500, 1));
    const buffer<float> sums(dev, 10000);
    const plan summing(x, op::sum, brief());
    floats wanted;
    for (std::size_t run = 0; run < sums.size(); ++run) {
      wanted.push_back(static_cast<float>(1500 - run * 7 % 1000));
      summing.enqueue(x.slice(0, 1500 - run * 7 % 1000), sums.slice(run, 1));
    }
    CHECK(sums.read() == wanted);
  });
}

TEST_CASE("a plan writes several fields to views that interleave") {
  on_quick_devices([](const device& dev) {
    const auto m = buffer<std::int8_t>(dev, {1, -2, 3, 6, 5, 4}).reshape({2, 3});
    const buffer<std::int8_t> out(dev, {9, 9, 9, 9, 9, 9});
    const plan bounds(m, op::minmax, axes{1}, brief());
    bounds.enqueue(m, std::tuple{out.slice(1, 2, 2), out.slice(2, 2, 2)});
    CHECK(out.read() == std::vector<std::int8_t>{9, -2, 3, 4, 6, 9});
    CHECK(std::get<1>(bounds.run(m.reshape({3, 2}))).read() == std::vector<std::int8_t>{1, 6, 5});
    CHECK_REFUSED(invalid_argument, "another output", bounds.enqueue(m, std::tuple{out.slice(0, 2), out.slice(1, 2)}));
    CHECK_REFUSED(invalid_argument, "itself", bounds.enqueue(m, std::tuple{out.slice(0, 2, 0), out.slice(1, 2)}));
  });
}

TEST_CASE("a plan over segments reads its offsets when it runs, or takes others") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 4});
    const buffer<int> offsets(dev, 3);
    const plan summing(x, op::sum, segments{offsets}, brief());
    offsets.write({0, 1, 4});
    CHECK(summing.run(x).read() == floats{1, 9});
    CHECK(summing.run(x, segments{buffer<int>(dev, {0, 1, 2, 3, 4})}).read() == x.read());
    CHECK_REFUSED(invalid_argument, "offsets of uint64_t", summing.run(x, segments{buffer<std::uint64_t>(dev, 3)}));
  });
}

TEST_CASE("a plan refuses what it was not made for, writes nothing, and still works") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {1, 2, 3, 4, 5});
    const buffer<float> out(dev, {123, 123});
    const auto four = x.slice(0, 4);
    const plan summing(four, op::sum);
    const device other = open("host");
    CHECK_REFUSED(too_large, "plan for the largest", summing.enqueue(x, out.slice(0, 1)));
    CHECK_REFUSED(shape_mismatch, "rank", summing.run(four.reshape({2, 2})));
    CHECK_REFUSED(invalid_argument, "not those planned", summing.run(buffer<half>(dev, 4)));
    CHECK_REFUSED(invalid_argument, "not those planned", summing.run(map([](auto a) { return a + a; }, four)));
    CHECK_REFUSED(device_mismatch, "the plan and the input", summing.run(buffer<float>(other, 4)));
    CHECK_REFUSED(device_mismatch, "the output", summing.enqueue(four, buffer<float>(other, 1)));
    CHECK_REFUSED(shape_mismatch, "the output has the shape {2}", summing.enqueue(four, out));
    CHECK_REFUSED(invalid_argument, "overlaps the input", summing.enqueue(four, x.slice(3, 1)));
    CHECK_REFUSED(invalid_argument, "not made for segments",
                  summing.enqueue(four, segments{buffer<int>(dev, 2)}, out.slice(0, 1)));
    CHECK_REFUSED(invalid_argument, "empty", plan<float>().run(x));
    CHECK(out.read() == floats{123, 123});
    summing.enqueue(four, x.slice(4, 1));
    CHECK(x.read() == floats{1, 2, 3, 4, 10});
  });
}

}  // namespace wavefold::test::plan_test
