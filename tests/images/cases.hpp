// What every family makes of an image, whichever API wrapped it, beside plain loops over its texels.
#pragma once

#include <random>

#include "support/checks.hpp"

namespace wavefold::test::images {

/// Wraps a new RGBA32F image of these texels, which lasts as long as the test.
using image_maker =
    std::function<image<float>(std::uint32_t width, std::uint32_t height, const std::vector<float>& texels)>;

/// Its channels are whole numbers below 64, so sums are exact and extremes tie.
struct picture {
  picture(const image_maker& make, std::uint32_t columns, std::uint32_t rows, unsigned seed)
      : width(columns), height(rows), texels(drawn(4 * columns * rows, seed)), frame(make(width, height, texels)) {}

  static std::vector<float> drawn(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<float> out(count);
    for (float& x : out) x = static_cast<float>(random() % 64);
    return out;
  }

  /// One channel, in row-major order.
  std::vector<float> plane(std::uint64_t channel, const rectangle& part) const {
    std::vector<float> out;
    for (std::uint64_t y = part.y; y < part.y + part.height; ++y) {
      for (std::uint64_t x = part.x; x < part.x + part.width; ++x) out.push_back(texels[4 * (y * width + x) + channel]);
    }
    return out;
  }
  std::vector<float> plane(std::uint64_t channel) const { return plane(channel, whole()); }
  rectangle whole() const { return {0, 0, width, height}; }

  std::uint32_t width, height;
  std::vector<float> texels;
  image<float> frame;
};

inline lazy<float> green_of(const image<float>& frame) {
  return map([](auto, auto g, auto, auto) { return g; }, frame);
}

inline float total_of(const std::vector<float>& values) { return std::accumulate(values.begin(), values.end(), 0.0f); }

inline void check_means(const image_maker& make) {
  const picture p(make, 150, 77, 1);
  for (const rectangle& part : {p.whole(), {3, 5, 140, 70}}) {
    const auto [r, g, b, a] = mean(region(p.frame, part));
    for (std::uint64_t channel = 0; const float got : {r, g, b, a}) {
      const std::vector<float> plane = p.plane(channel++, part);
      CHECK(got == doctest::Approx(total_of(plane) / static_cast<float>(plane.size())).epsilon(1e-6));
    }
  }
}

/// The weights are a buffer, which is read in vectors.
inline void check_histogram(const image_maker& make) {
  const picture p(make, 148, 77, 2);
  const std::vector<std::uint32_t> weights = counting<std::uint32_t>(p.frame.size());
  std::vector<std::uint64_t> expected(16);
  for (std::size_t i = 0; const float g : p.plane(1)) expected[static_cast<std::size_t>(g) / 4] += weights[i++];
  const buffer<std::uint32_t> on_device(p.frame.device(), weights);
  CHECK(histogram(green_of(p.frame), bins{16, 0, 64}, on_device.reshape({77, 148})).read() == expected);
}

inline void check_assignment(const image_maker& make) {
  const picture one(make, 72, 41, 3), other(make, 90, 50, 4);
  const rectangle part{11, 2, 72, 41};
  const auto mixed = [](auto r, auto, auto, auto a, auto, auto g, auto b, auto) { return r * g - a * b; };
  const std::vector<float> r = one.plane(0), a = one.plane(3), g = other.plane(1, part), b = other.plane(2, part);
  std::vector<float> expected;
  for (std::size_t i = 0; i < r.size(); ++i) expected.push_back(r[i] * g[i] - a[i] * b[i]);
  CHECK(evaluate(map(mixed, one.frame, region(other.frame, part))).read() == expected);
}

/// One plan for each shape of tile takes regions of every size, the empty and the thin among them.
inline void check_tiles(const image_maker& make) {
  const picture p(make, 131, 70, 5);
  std::mt19937 random(6);
  for (const std::uint32_t tile_width : {1U, 8U, 1024U}) {
    const settings tuned{.workgroup_size = 32, .loads_in_flight = 2, .groups_per_unit = 2, .tile_width = tile_width};
    const plan planned(green_of(p.frame), op::fuse(op::sum, op::argmax), {.settings = tuned});
    CHECK(planned.report().settings.tile_width == tile_width);
    std::vector<rectangle> parts{p.whole(),       {130, 0, 1, 70}, {0, 69, 131, 1},
                                 {130, 69, 1, 1}, {131, 70, 0, 0}, {2, 3, 0, 40}};
    while (parts.size() < 30) {
      const std::uint64_t x = random() % 131, y = random() % 70;
      parts.push_back({x, y, 1 + random() % (131 - x), 1 + random() % (70 - y)});
    }
    for (const rectangle& part : parts) {
      INFO(tile_width, " lanes wide: ", part.width, " x ", part.height, " at ", part.x, ", ", part.y);
      const std::vector<float> green = p.plane(1, part);
      const auto [total, top] = planned.run(green_of(region(p.frame, part)));
      CHECK(total == total_of(green));
      CHECK(top.index ==
            (green.empty() ? no_index : static_cast<std::uint64_t>(std::ranges::max_element(green) - green.begin())));
    }
  }
}

/// Kernels find a texel's row by a reciprocal of the width.
inline void check_widths(const image_maker& make) {
  for (const std::uint32_t width : {1U, 2U, 3U, 64U, 65U, 4095U}) {
    const picture p(make, width, 7, width);
    const lazy<float> in_one_row = green_of(p.frame).reshape({p.frame.size()});
    std::vector<float> expected = p.plane(1);
    CHECK(evaluate(in_one_row, brief()).read() == expected);
    std::ranges::reverse(expected);
    CHECK(evaluate(in_one_row.slice(expected.size() - 1, expected.size(), -1), brief()).read() == expected);
  }
}

inline void check_groupings(const image_maker& make) {
  const picture p(make, 37, 21, 7);
  const device dev = p.frame.device();
  const lazy<float> green = green_of(p.frame);
  const std::vector<float> red = p.plane(0), values = p.plane(1);
  std::vector<float> rows(p.height), columns(p.width), halves(2), by_key(5), last_by_key(5);
  for (std::size_t i = 0; i < values.size(); ++i) {
    rows[i / p.width] += values[i];
    columns[i % p.width] += values[i];
    halves[i < 300 ? 0 : 1] += values[i];
    by_key[static_cast<std::size_t>(red[i]) % 5] += values[i];
    last_by_key[static_cast<std::size_t>(red[i]) % 5] = values[i];
  }
  CHECK(sum(green, axes{1}, brief()).read() == rows);
  CHECK(sum(green, axes{0}, brief()).read() == columns);
  CHECK(sum(green.permute({1, 0}), axes{1}, brief()).read() == columns);
  CHECK(evaluate(green.permute({1, 0}), brief()).slice(5, 1).read() == p.plane(1, {5, 0, 1, 21}));
  CHECK(exact_sum(green, brief()) == total_of(values));
  CHECK(reduce(green, op::last, brief()) == values.back());

  const lazy<float> flat = green.reshape({values.size()});
  CHECK(sum(flat, segments{buffer<int>(dev, {0, 300, 37 * 21})}, brief()).read() == halves);
  const auto label = [](auto r, auto, auto, auto) { return cast<std::uint32_t>(r) % 5u; };
  const keys labels{map(label, p.frame).reshape({values.size()}), 5};
  CHECK(sum(flat, labels, brief()).read() == by_key);
  CHECK(reduce(flat, op::last, labels, brief()).read() == last_by_key);
}

inline void check_scans_and_choices(const image_maker& make) {
  const picture p(make, 37, 21, 8);
  const device dev = p.frame.device();
  const lazy<float> green = green_of(p.frame);
  const std::vector<float> values = p.plane(1);
  std::vector<float> running(values.size()), downwards = values, kept;
  std::partial_sum(values.begin(), values.end(), running.begin());
  for (std::size_t i = p.width; i < values.size(); ++i) downwards[i] += downwards[i - p.width];
  std::ranges::copy_if(values, std::back_inserter(kept), [](float g) { return g != 0; });
  CHECK(inclusive_scan(green, op::sum, brief()).read() == running);
  CHECK(inclusive_scan(green, op::sum, axes{0}, brief()).read() == downwards);
  CHECK(compact(where(green, green), brief()).read() == kept);

  const auto counts = map([](auto g) { return cast<int>(g); }, green).reshape({values.size()});
  CHECK(offsets_of(counts.slice(0, 1), brief()).read() ==
        std::vector<std::uint64_t>{0, static_cast<std::uint64_t>(values[0])});
  CHECK(sum(gather(green, buffer<int>(dev, {20, -1, 3, 21})), brief()) ==
        total_of(p.plane(1, {0, 20, 37, 1})) + total_of(p.plane(1, {0, 3, 37, 1})));
  // A region and a gather of one image share its binding.
  const auto both =
      map([](auto a, auto b) { return a + b; }, region(green, {0, 5, 37, 2}), gather(green, buffer<int>(dev, {20, 3})));
  CHECK(sum(both, brief()) == total_of(p.plane(1, {0, 5, 37, 2})) + total_of(p.plane(1, {0, 20, 37, 1})) +
                                  total_of(p.plane(1, {0, 3, 37, 1})));
  CHECK(sum(first_n(green, buffer<int>(dev, std::vector{9})), brief()) == total_of(p.plane(1, {0, 0, 37, 9})));
}

inline void check_order_statistics(const image_maker& make) {
  const picture p(make, 37, 21, 9);
  std::vector<float> values = p.plane(1);
  const auto first_peak = static_cast<std::uint64_t>(std::ranges::max_element(values) - values.begin());
  CHECK(std::get<1>(top_k(green_of(p.frame), 1, brief())).read() == std::vector{first_peak});
  std::ranges::sort(values);
  CHECK(median(green_of(p.frame), brief()) == values[values.size() / 2]);
}

inline void check_regions_are_refused(const image<float>& frame) {
  const std::uint64_t height = frame.shape()[0], width = frame.shape()[1];
  CHECK_REFUSED(out_of_range, "lies outside", region(frame, {1, 0, width, height}));
  CHECK_REFUSED(out_of_range, "lies outside", region(frame, {0, height + 1, 0, 0}));
  CHECK_REFUSED(out_of_range, "lies outside", region(frame, {1, 0, ~std::uint64_t{0}, 1}));
  CHECK_REFUSED(out_of_range, "leaves the", frame.slice(1, height));
  CHECK_REFUSED(shape_mismatch, "rows and columns", region(frame.reshape({frame.size()}), {}));
}

}  // namespace wavefold::test::images
