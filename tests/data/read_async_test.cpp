// Reads that do not wait, and the ways to wait for them.
#include "support/checks.hpp"

namespace wavefold::test::read_async_test {
namespace {

TEST_CASE("each read sees the calls before it and none after, and arrives with any later wait") {
  on_every_device([](const device& dev) {
    const buffer<int> x(dev, 1);
    const sequence step = capture(dev, [&] { assign(x, map([](auto v) { return v + 1; }, x)); });
    const std::function<void()> waits[] = {[&] { dev.wait(); }, [&] { step.enqueue().wait(); }, [&] { x.read(); }};
    for (const std::function<void()>& wait : waits) {
      x.write({0});
      std::vector<int> seen(900, -1);
      for (int& each : seen) {
        x.read_async({&each, 1});
        step.enqueue();
      }
      wait();
      CHECK(seen == counting<int>(900));
    }
  });
}

TEST_CASE("a view of any layout is read from any element on, and may be dropped meanwhile") {
  on_every_device([](const device& dev) {
    std::vector<int> columns(5), every_third(40000);
    const event first = buffer(dev, counting<int>(6)).strided(0, {3, 2}, {1, 3}).read_async(columns, 1);
    const event second = buffer(dev, counting<int>(120000)).slice(0, 40000, 3).read_async(every_third);
    while (!second.ready()) {
    }
    CHECK(first.ready());
    CHECK(columns == std::vector{3, 1, 4, 2, 5});
    CHECK(std::ranges::equal(every_third, counting<int>(40000), {}, {}, [](int i) { return 3 * i; }));
    CHECK(buffer<int>(dev, 1).read_async({}).ready());
    CHECK_REFUSED(out_of_range, "leaves", buffer<int>(dev, 4).read_async(columns));
  });
}

TEST_CASE("a read that is larger than the staging memory arrives whole, between small ones") {
  on_every_device([](const device& dev) {
    const std::vector<int> values = counting<int>(13'000'001);
    const buffer x(dev, values);
    std::vector<int> all(values.size()), ends(2);
    x.read_async(std::span(ends).first(1), 5);
    x.read_async(all);
    x.read_async(std::span(ends).last(1), 7).wait();
    CHECK((all == values));
    CHECK(ends == std::vector{5, 7});
  });
}

}  // namespace
}  // namespace wavefold::test::read_async_test
