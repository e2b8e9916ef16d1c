// Every kernel family on input small enough for an interpreter or a sanitizer, with several workgroups and ragged ends.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <wavefold/data/image.hpp>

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

/// Runs plans, and notes the family of each.
struct family_log {
  template <class In, class... How>
  auto run(const In& input, const How&... how) {
    const wf::plan plan(input, how...);
    families.insert(plan.report().family);
    return plan.run(input);
  }

  std::set<wf::kernel_family> families;
};

void check_whole_reductions(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(20011);
  const auto x = wf::buffer<float>(dev, values).slice(3, 20005);
  CHECK(log.run(x, wf::op::sum) == total(values, 3, 20005));
  CHECK(log.run(x, wf::op::exact_sum) == total(values, 3, 20005));
  CHECK(log.run(x, wf::op::argmax).index == 97);
  CHECK(log.run(x, wf::op::last) == values[20007]);
}

void check_rows_and_columns(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(12000);
  const wf::buffer<float> x(dev, values);
  for (const std::size_t width : {3U, 100U, 6000U}) {
    INFO("width ", width);
    const std::size_t height = values.size() / width;
    std::vector<float> rows(height);
    std::vector<float> columns(width);
    for (std::size_t i = 0; i < values.size(); ++i) {
      rows[i / width] += values[i];
      columns[i % width] += values[i];
    }
    CHECK(log.run(x.reshape({height, width}), wf::op::sum, wf::axes{1}).read() == rows);
    CHECK(log.run(x.reshape({height, width}), wf::op::sum, wf::axes{0}).read() == columns);
  }
}

/// Empty, short and long ones.
void check_segments(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(12000);
  const std::vector<std::uint32_t> ends{0, 0, 5, 6, 11000, 11000, 11999};
  std::vector<float> sums, lasts, running(ends.back());
  for (std::size_t s = 1; s < ends.size(); ++s) {
    sums.push_back(total(values, ends[s - 1], ends[s] - ends[s - 1]));
    lasts.push_back(ends[s] == ends[s - 1] ? 0 : values[ends[s] - 1]);
    std::partial_sum(values.data() + ends[s - 1], values.data() + ends[s], running.data() + ends[s - 1]);
  }
  const wf::buffer<float> x(dev, values);
  const wf::buffer<std::uint32_t> offsets(dev, ends);
  CHECK(log.run(x, wf::op::sum, wf::segments{offsets}).read() == sums);
  CHECK(log.run(x, wf::op::last, wf::segments{offsets}).read() == lasts);
  CHECK(log.run(x, wf::op::inclusive(wf::op::sum), wf::segments{offsets}).slice(0, ends.back()).read() == running);
}

/// Some keys are far out of range.
void check_keys(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(3001);
  std::vector<std::int32_t> labels;
  std::vector<float> sums(3);
  for (std::size_t i = 0; i < values.size(); ++i) {
    labels.push_back(i % 5 == 3 ? -7 : i % 5 == 4 ? 1 << 30 : static_cast<std::int32_t>(i % 5));
    if (i % 5 < 3) sums[i % 5] += values[i];
  }
  const wf::buffer x(dev, values);
  const wf::buffer keys(dev, labels);
  CHECK(log.run(x, wf::op::sum, wf::keys{keys, 3}).read() == sums);
  CHECK(log.run(x, wf::op::sum, wf::keys{keys, 20000}).slice(0, 3).read() == sums);
  CHECK(std::get<1>(log.run(keys, wf::op::argmin, wf::keys{keys, 3})).read() == std::vector<std::uint64_t>{0, 1, 2});
  CHECK(log.run(keys, wf::bins{2, 0, 3}).read() == std::vector<std::uint64_t>{1201, 600});
  // No atomic instruction keeps the order, so these take private tables.
  CHECK(log.run(x, wf::op::last, wf::keys{keys, 3}).read() == std::vector{values[3000], values[2996], values[2997]});
}

void check_scans(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(12000);
  const wf::buffer<float> x(dev, values);
  const auto running_sum = wf::op::inclusive(wf::op::sum);
  std::vector<float> running(values.size());
  std::partial_sum(values.begin(), values.end(), running.begin());
  CHECK(log.run(x, running_sum).read() == running);
  for (const std::size_t width : {3U, 6000U}) {
    INFO("width ", width);
    for (std::size_t i = 0; i < values.size(); ++i) running[i] = values[i] + (i % width == 0 ? 0 : running[i - 1]);
    CHECK(log.run(x.reshape({values.size() / width, width}), running_sum, wf::axes{1}).read() == running);
  }
}

void check_compaction(const wf::device& dev, family_log& log) {
  std::vector<float> values = counting(12001);
  const wf::buffer<float> x(dev, values);
  std::erase(values, 0.0F);
  const auto [kept, count] = log.run(wf::where(x, x), wf::op::compact);
  CHECK(count.read() == std::vector<std::uint64_t>{values.size()});
  CHECK(kept.slice(0, values.size()).read() == values);
}

/// By several workgroups, and by one.
void check_selections(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(16500);
  std::vector<float> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  const wf::buffer x(dev, values);
  CHECK(log.run(x, wf::op::median) == (sorted[8249] + sorted[8250]) / 2);
  CHECK(std::get<0>(log.run(x.slice(0, 300), wf::op::bottom_k(9))).read() ==
        std::vector<float>{0, 0, 0, 1, 1, 1, 2, 2, 2});
}

/// Some indices are far out of range.
void check_gather(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(64);
  const wf::buffer<std::int32_t> indices(dev, {15, -1, 16, 1 << 30, 0, -(1 << 30)});
  const auto picked = wf::gather(wf::buffer(dev, values).reshape({16, 4}), indices);
  CHECK(log.run(picked, wf::op::sum) == total(values, 60, 4) + total(values, 0, 4));
  CHECK(log.run(picked).slice(0, 2).read() ==
        std::vector<float>{values[60], values[61], values[62], values[63], 0, 0, 0, 0});
}

void check_rows(const wf::device& dev, family_log& log) {
  const auto above_least = [](auto v) { return v - wf::across(v, wf::op::min); };
  const wf::buffer<float> x(dev, {5, 7, 6, 1, 0, 4});
  CHECK(log.run(wf::map_along(above_least, wf::axes{1}, x.reshape({2, 3}))).read() ==
        std::vector<float>{0, 2, 1, 1, 0, 4});
  const wf::segments pairs{wf::buffer<int>(dev, {0, 2, 4, 6})};
  CHECK(wf::evaluate(wf::map_along(above_least, pairs, x)).read() == std::vector<float>{0, 2, 5, 0, 0, 4});
  log.families.insert(wf::kernel_family::search);
}

void check_sorts(const wf::device& dev, family_log& log) {
  const wf::buffer<std::uint8_t> x(dev, {5, 7, 6, 1, 0, 4});
  CHECK(log.run(x, wf::op::sort).read() == std::vector<std::uint8_t>{0, 1, 4, 5, 6, 7});
  const auto falling = wf::map([](auto i) { return wf::cast<std::uint8_t>(4099 - i); }, wf::iota<int>(dev, 4100));
  CHECK(log.run(falling, wf::op::argsort).slice(0, 2).read() == std::vector<std::uint64_t>{3, 259});
}

void check_windows(const wf::device& dev, family_log& log) {
  const std::vector<float> values = counting(1500);
  std::vector<float> sums;
  for (std::size_t first = 0; first + 300 <= values.size(); ++first) sums.push_back(total(values, first, 300));
  CHECK(log.run(wf::buffer(dev, values), wf::op::sum, wf::windows{.width = 300}).read() == sums);
}

void check_scan_by_keys(const wf::device& dev, family_log& log) {
  const wf::buffer<float> x(dev, {1, 2, 4, 8, 16});
  const wf::keys by{wf::buffer<int>(dev, {1, 0, -1, 1, 0}), 2};
  CHECK(log.run(x, wf::op::inclusive(wf::op::sum), by).read() == std::vector<float>{1, 2, 0, 9, 18});
}

/// The back end makes the image, so that this file needs neither API's headers.
void check_image(const wf::device& dev, family_log& log) {
  constexpr std::uint32_t width = 67, height = 35;
  const std::vector<float> channels = counting(std::size_t{4} * width * height);
  std::array<float, 4> sums{};
  for (std::size_t i = 0; i < channels.size(); ++i) sums[i % 4] += channels[i];
  const auto& engine = wf::detail::internals::of(dev);
  constexpr auto type = wf::detail::scalar::float32;
  const auto texels = engine->driver().make_image({type, width, height, std::as_bytes(std::span(channels))});
  const auto image = wf::detail::internals::make<wf::image<float>>(
      wf::detail::image_input(engine, {texels, type, width, height}, type));
  CHECK(log.run(image, wf::op::sum) == std::tuple{sums[0], sums[1], sums[2], sums[3]});
}

}  // namespace

// CI's checkers and most of its drivers rely on this case to reach every family, so a new family must be added to it.
TEST_CASE("every kernel family is right on small input") {
  for (const wf::device& dev : wf::test::devices()) {
    INFO(dev.info().id);
    family_log log;
    check_whole_reductions(dev, log);
    check_rows_and_columns(dev, log);
    check_segments(dev, log);
    check_keys(dev, log);
    check_scans(dev, log);
    check_compaction(dev, log);
    check_selections(dev, log);
    check_gather(dev, log);
    check_rows(dev, log);
    check_sorts(dev, log);
    check_windows(dev, log);
    check_scan_by_keys(dev, log);
    if (dev.info().id == "host") continue;  // It has no kernels, and no images.
    const bool has_images = wf::detail::internals::of(dev)->capabilities().images;
    if (has_images) {
      check_image(dev, log);
    } else {
      wf::test::skip(dev.info().id + " has no images");
    }
    for (const auto& entry : wf::detail::kernel_families) {
      if (entry.family == wf::kernel_family::image && !has_images) continue;
      INFO("the family ", std::string(entry.name));
      CHECK(log.families.contains(entry.family));
    }
  }
}
