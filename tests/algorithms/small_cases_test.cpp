// Every kernel family on input small enough for an interpreter or a sanitizer, with several workgroups and ragged ends.
#include <doctest/doctest.h>

#include <algorithm>

#include "support/devices.hpp"

namespace wf = wavefold;

namespace {

std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % 101);
  return values;
}

float total(const std::vector<float>& values, std::size_t first, std::size_t count) {
  float sum = 0;
  for (std::size_t i = 0; i < count; ++i) sum += values[first + i];
  return sum;
}

}  // namespace

TEST_CASE("small flat reductions at an odd offset are right") {
  const std::vector<float> values = counting(20011);
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    const auto x = wf::buffer<float>(dev, values).slice(3, 20005);
    CHECK(wf::sum(x) == total(values, 3, 20005));
    CHECK(wf::exact_sum(x) == total(values, 3, 20005));
    CHECK(wf::argmax(x).index == 97);
  }
}

TEST_CASE("small sums along rows and columns are right") {
  const std::vector<float> values = counting(12000);
  for (const wf::device& dev : wf::test::devices()) {
    const wf::buffer<float> x(dev, values);
    for (const std::size_t width : {3U, 100U, 6000U}) {
      INFO(dev.info().id, ", width ", width);
      const std::size_t height = values.size() / width;
      std::vector<float> rows(height);
      std::vector<float> columns(width);
      for (std::size_t i = 0; i < values.size(); ++i) {
        rows[i / width] += values[i];
        columns[i % width] += values[i];
      }
      CHECK(wf::sum(x.reshape({height, width}), wf::axes{1}).read() == rows);
      CHECK(wf::sum(x.reshape({height, width}), wf::axes{0}).read() == columns);
    }
  }
}

TEST_CASE("small sums over empty, short and long segments are right") {
  const std::vector<float> values = counting(12000);
  const std::vector<std::uint32_t> ends{0, 0, 5, 6, 11000, 11000, 11999};
  std::vector<float> expected;
  for (std::size_t s = 1; s < ends.size(); ++s) expected.push_back(total(values, ends[s - 1], ends[s] - ends[s - 1]));
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    const wf::buffer<std::uint32_t> offsets(dev, ends);
    CHECK(wf::sum(wf::buffer<float>(dev, values), wf::segments{offsets}).read() == expected);
  }
}

TEST_CASE("small reductions by key and histograms are right, with keys far out of range") {
  const std::vector<float> values = counting(3001);
  std::vector<std::int32_t> labels;
  std::vector<float> sums(3);
  for (std::size_t i = 0; i < values.size(); ++i) {
    labels.push_back(i % 5 == 3 ? -7 : i % 5 == 4 ? 1 << 30 : static_cast<std::int32_t>(i % 5));
    if (i % 5 < 3) sums[i % 5] += values[i];
  }
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    const wf::buffer x(dev, values);
    const wf::buffer keys(dev, labels);
    CHECK(wf::sum(x, wf::keys{keys, 3}).read() == sums);
    CHECK(wf::sum(x, wf::keys{keys, 20000}).slice(0, 3).read() == sums);
    CHECK(std::get<1>(wf::argmin(keys, wf::keys{keys, 3})).read() == std::vector<std::uint64_t>{0, 1, 2});
    CHECK(wf::histogram(keys, wf::bins{2, 0, 3}).read() == std::vector<std::uint64_t>{1201, 600});
  }
}

TEST_CASE("small selections are right, by one workgroup and by several") {
  const std::vector<float> values = counting(16500);
  std::vector<float> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    const wf::buffer x(dev, values);
    CHECK(wf::median(x) == (sorted[8249] + sorted[8250]) / 2);
    CHECK(std::get<0>(wf::bottom_k(x.slice(0, 300), 9)).read()[0] == *std::min_element(&values[0], &values[300]));
  }
}

TEST_CASE("a small gather is right, with indices far out of range") {
  const std::vector<float> values = counting(64);
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    const wf::buffer<std::int32_t> indices(dev, {15, -1, 16, 1 << 30, 0, -(1 << 30)});
    const auto picked = wf::gather(wf::buffer(dev, values).reshape({16, 4}), indices);
    CHECK(wf::sum(picked) == total(values, 60, 4) + total(values, 0, 4));
    CHECK(wf::evaluate(picked).slice(0, 2).read() ==
          std::vector<float>{values[60], values[61], values[62], values[63], 0, 0, 0, 0});
  }
}
