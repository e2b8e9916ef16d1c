// Reductions by operators that do not commute, against plain loops.
#include <complex>

#include "support/trial_checks.hpp"

namespace wavefold::test::ordered_test {
namespace {

using floats = std::vector<float>;

TEST_CASE("ordered reductions of any shape, layout and grouping agree with a loop") {
  on_every_device(
      [](const device& dev) { try_kinds<ordered_reduction_trial>(dev, {}, 0, builds_slowly(dev) ? 3 : 14); });
}

TEST_CASE("every strategy keeps the order") {
  on_quick_devices([](const device& dev) {
    for (const strategy way : general_strategies_of(dev))
      try_kinds<ordered_reduction_trial>(dev, {way}, 20 + 3 * static_cast<std::uint64_t>(way), 3);
  });
}

TEST_CASE("an ordered reduction is cut to fit small bindings, allocations and workgroups, and the fewest buffers") {
  on_quick_devices([](const device& real) {
    try_kinds<ordered_reduction_trial>(open(real.info().id, {.limits = {12, 1024, 4, 8192, 16384}}), {}, 40, 10, 6000);
  });
}

TEST_CASE("first and last follow the view's order, skip what does not count, and give 0 for nothing") {
  on_quick_devices([](const device& dev) {
    floats data(9001, nan);
    data[4000] = 1;
    data[4001] = 2;
    data[7000] = 3;
    const buffer x(dev, data);
    const auto ends = op::skip_nan(op::fuse(op::first, op::last, op::argmin));
    CHECK(reduce(x, ends) == std::tuple{1.0F, 3.0F, arg_result<float>{1, 4000}});
    CHECK(reduce(x.slice(9000, 9001, -1), ends) == std::tuple{3.0F, 1.0F, arg_result<float>{1, 5000}});
    CHECK(reduce(x.slice(0, 0), op::last) == 0);
    CHECK(inclusive_scan(x.slice(3999, 4), op::skip_nan(op::last)).read() == floats{0, 1, 2, 2});
    using complex = std::complex<float>;
    CHECK(reduce(buffer<complex>(dev, {{1, 2}, {3, 4}}), op::last) == complex{3, 4});
    const buffer<std::int8_t> bytes(dev, {-1, 2, -3, 4, -5, 6});
    CHECK(reduce(bytes.reshape({2, 3}), op::last, axes{0}).read() == std::vector<std::int8_t>{4, -5, 6});
  });
}

TEST_CASE("segments that overlap or run backwards are each reduced in order") {
  on_quick_devices([](const device& dev) {
    const buffer x(dev, counting<int>(9000, 1));
    const auto [first, last] =
        reduce(x, op::fuse(op::first, op::last), segments{buffer<int>(dev, {5, 8000, -2, 9999, 7})});
    CHECK(first.read() == std::vector{6, 0, 1, 0});
    CHECK(last.read() == std::vector{8000, 0, 9000, 0});
  });
}

TEST_CASE("partial results merge in order, and the log has no complaint about commuting") {
  on_quick_devices([](const device& real) {
    std::string log;
    const device dev = open(real.info().id, {.log = true, .on_log = [&](std::string_view line) { log += line; }});
    // The state is a number's decimal digits, and ten to the power of their count.
    const auto digits = op::ordered(std::tuple{0, 1}, [](auto a, auto b) {
      return std::tuple{std::get<0>(a) * std::get<1>(b) + std::get<0>(b), std::get<1>(a) * std::get<1>(b)};
    });
    const auto x = map([](auto digit) { return std::tuple{digit, 0 * digit + 10}; }, buffer(dev, counting<int>(9, 1)));
    const auto head = reduce_partial(x.slice(0, 4), digits), rest = reduce_partial(x.slice(4, 5), digits);
    CHECK(std::get<0>(finish(merge(head, rest))) == 123456789);
    CHECK(std::get<0>(finish(merge(rest, head))) == 567891234);
    CHECK(log.find("commute") == std::string::npos);
    CHECK(log.find("struck off") == std::string::npos);
  });
}

}  // namespace
}  // namespace wavefold::test::ordered_test
