// Partial results, and host data streamed through a device.
#include <cmath>

#include "support/checks.hpp"

namespace wavefold::test::partial_test {

TEST_CASE("partial results from different devices merge, and indices count through them") {
  const std::vector<float> values{3, 8, 1, 8, 9, 9, 2};
  const buffer on_host(open("host"), values);
  on_every_device([&](const device& dev) {
    const buffer x(dev, values);
    const auto head = reduce_partial(on_host.slice(0, 3), op::argmax);
    const auto tail = reduce_partial(x.slice(3, 4), op::argmax, brief());
    const auto nothing = reduce_partial(x.slice(3, 0), op::argmax, brief());
    CHECK(finish(tail) == arg_result<float>{9, 1});
    CHECK(finish(merge(head, tail)) == arg_result<float>{9, 4});
    CHECK(finish(merge(tail, head)) == arg_result<float>{9, 1});
    CHECK(finish(merge(merge(nothing, head), merge({}, merge(tail, nothing)))) == arg_result<float>{9, 4});
    CHECK(finish(nothing).index == no_index);
    CHECK(merge(head, tail).count() == 7);
  });
}

TEST_CASE("partial results are merged before they are rounded or finished") {
  on_quick_devices([](const device& dev) {
    const buffer<float> x(dev, {0x1p24F, 1, -0x1p24F});
    const auto in_two = [&](const auto& op) {
      return finish(merge(reduce_partial(x.slice(0, 2), op, brief()), reduce_partial(x.slice(2, 1), op, brief())));
    };
    CHECK(in_two(op::exact_sum) == 1);
    CHECK(in_two(op::then(op::count_nonzero, [](auto n) { return n * n; })) == 9);
  });
}

TEST_CASE("partial results of different operators do not merge, and a default one does not finish") {
  const buffer<float> x(open("host"), {1, 2});
  CHECK_REFUSED(invalid_argument, "different operators", merge(reduce_partial(x, op::sum), reduce_partial(x, op::max)));
  CHECK_REFUSED(invalid_argument, "default partial", finish(partial<float>()));
}

TEST_CASE("host data of any length is reduced through a device in pieces") {
  on_quick_devices([](const device& real) {
    const device dev = open(real.info().id, {.limits = {.allocation_bytes = 1024}});
    for (const std::size_t size : {0U, 1U, 255U, 256U, 257U, 768U, 1795U}) {
      INFO("size ", size);
      const std::vector<int> values = counting<int>(size, 1);
      const auto n = static_cast<std::int64_t>(size);
      CHECK(sum(dev, values, brief()) == n * (n + 1) / 2);
      CHECK(argmax(dev, std::span(values), brief()).index == (size != 0 ? size - 1 : no_index));
      CHECK(dot(dev, values, std::vector<std::int8_t>(size, -2), brief()) == -n * (n + 1));
    }
    CHECK_REFUSED(shape_mismatch, "3 and 2", dot(dev, std::array{1, 2, 3}, std::array{1, 2}));
  });
}

TEST_CASE("a sum of many pieces of host data keeps its error bound") {
  const device dev = open("host", {.limits = {.allocation_bytes = 256}});
  const std::vector<float> values(1 << 18, 0.1F);
  CHECK(std::fabs(sum(dev, values) / (0x1p18F * 0.1F) - 1) <= 128 * 0x1p-23F);
}

}  // namespace wavefold::test::partial_test
