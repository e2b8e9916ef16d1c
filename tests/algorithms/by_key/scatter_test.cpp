// Scatters, with and without an operator.
#include <complex>
#include <wavefold/kernels/spec.hpp>

#include "support/group_trial.hpp"
#include "support/least_device.hpp"
#include "support/trial_checks.hpp"

namespace wavefold::test::scatter_test {
namespace {

using floats = std::vector<float>;
using ints = std::vector<int>;

TEST_CASE("random scatters agree with plain loops, and touch nothing else") {
  on_quick_devices(
      [](const device& dev) { try_kinds<scatter_trial>(dev, {}, 0, dev.info().backend == "host" ? 48 : 8, 12000); });
}

TEST_CASE("the last entry for an index wins, and an operator takes the old value first") {
  on_every_device([](const device& dev) {
    const buffer<int> table(dev, {1, 2, 3, 4}), indices(dev, {2, -1, 0, 2, 4}), rows(dev, {5, 6, 7, 8, 9});
    scatter(table, indices, rows, op::sum);
    CHECK(table.read() == ints{8, 2, 16, 4});
    scatter(table, indices, rows, op::first);
    CHECK(table.read() == ints{8, 2, 16, 4});
    scatter(table, indices, rows);
    CHECK(table.read() == ints{7, 2, 8, 4});
    scatter(table, indices.slice(0, 0), rows.slice(0, 0));
    scatter(table.slice(0, 0), indices, rows, op::sum);
    CHECK(table.read() == ints{7, 2, 8, 4});
  });
}

TEST_CASE("scattered rows broadcast and convert, and indices have any shape and may not count") {
  on_quick_devices([](const device& dev) {
    const buffer<std::uint8_t> bytes(dev, 6);
    const buffer<std::int8_t> indices(dev, {0, 2, 2, -1});
    scatter(bytes.reshape({3, 2}), indices.reshape({2, 2}), buffer<float>(dev, {1.5F, 100}), op::sum);
    CHECK(bytes.read() == std::vector<std::uint8_t>{1, 100, 0, 0, 2, 200});
    scatter(bytes, where(indices, indices), 7);
    CHECK(bytes.read() == std::vector<std::uint8_t>{1, 100, 7, 0, 2, 200});
    const buffer<std::complex<float>> z(dev, {{1, 1}, {2, 2}, {0, 1}});
    scatter(z, indices, buffer<std::complex<float>>(dev, {{2, 0}, {0, 1}, {3, 0}, {9, 9}}), op::product);
    CHECK(z.read() == std::vector<std::complex<float>>{{2, 2}, {2, 2}, {-3, 0}});
  });
}

TEST_CASE("a few rows take a few launches however large the table is, and can be captured") {
  on_quick_devices([](const device& dev) {
    const view<float> table = buffer<float>(dev, 5000 * 64).reshape({5000, 64});
    const view<float> rows = buffer(dev, floats(200 * 64, 1)).reshape({200, 64});
    const auto indices = map([](auto i) { return i / 2 * 50; }, iota<int>(dev, 200));
    const sequence update = capture(dev, [&] { scatter(table, indices, rows, op::sum); });
    update.enqueue(2).wait();
    CHECK(table.slice(50, 1).read() == floats(64, 4));
    CHECK(table.slice(51, 1).read() == floats(64, 0));
    if (detail::kernels::most_bindings(detail::internals::of(dev)->capabilities()) < 8) return;
    CHECK(update.report().launches <= 4);
    CHECK(capture(dev, [&] { scatter(table, indices, rows); }).report().launches <= 2);
  });
}

TEST_CASE("a table that no binding holds is scattered into in parts") {
  on_quick_devices([](const device& real) {
    const device dev = with_least_limits(real);
    const buffer<int> indices(dev, {2, 0, 2});
    for (const steps& apart : {steps{700, 1}, steps{1, 3}}) {
      const view<float> table = buffer<float>(dev, 2100).strided(0, {3, 700}, apart);
      scatter(table, indices, buffer<float>(dev, {1, 2, 4}).reshape({3, 1}), op::sum);
      floats wanted(700, 2);
      wanted.resize(1400, 0);
      wanted.resize(2100, 5);
      CHECK(table.read() == wanted);
    }
  });
}

TEST_CASE("a scatter that does not fit or overlaps is refused, and changes nothing") {
  on_quick_devices([](const device& dev) {
    const buffer<int> table(dev, {0, 1, 2, 3}), two(dev, {1, 0});
    CHECK_REFUSED(invalid_argument, "overlaps the rows", scatter(table, two, table.slice(2, 2)));
    CHECK_REFUSED(invalid_argument, "overlaps the rows", scatter(table, two, gather(table, two), op::sum));
    CHECK_REFUSED(invalid_argument, "overlaps the indices", scatter(table, table.slice(0, 2), two));
    CHECK_REFUSED(invalid_argument, "overlaps itself", scatter(table.strided(0, {2, 2}, {1, 1}), two, 1));
    CHECK_REFUSED(shape_mismatch, "broadcast to", scatter(table, two, buffer<int>(dev, 3)));
    CHECK_REFUSED(shape_mismatch, "no axes", scatter(table.slice(0, 1).reshape({}), two, 1));
    CHECK_REFUSED(device_mismatch, "the indices", scatter(table, buffer<int>(open("host"), 2), 1));
    CHECK_REFUSED(invalid_argument, "no buffer", scatter(view<int>(), two, 1));
    const auto place = op::then(op::argmax, [](auto best) { return best.index; });
    CHECK_REFUSED(invalid_argument, "uses indices", scatter(table, two, two, place));
    CHECK(table.read() == ints{0, 1, 2, 3});
  });
}

}  // namespace
}  // namespace wavefold::test::scatter_test
