// The shape, grouping and layouts of a random case that has at most one reduced axis.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "support/trial_data.hpp"

namespace wavefold::test {

struct scene {
  using uint64_t = std::uint64_t;

  scene(uint64_t kind, uint64_t seed, uint64_t most) : style(kind, 1), random(seed, 2) {
    const uint64_t rank = style.one_in(10) ? 5 + style.below(4) : style.among({1U, 1U, 2U, 2U, 3U, 4U});
    by = style.among({grouped_by::whole, grouped_by::axes, grouped_by::axes, grouped_by::segments});
    axis = by == grouped_by::axes ? style.below(rank) : 0;
    planned = style.one_in(3);
    read = style.one_in(2) ? layout_style{.alignment = 16} : layout_style::draw(style, rank);
    written = style.one_in(2) ? read : layout_style::draw(style, rank);
    for (auto& spread : written.spread) spread += spread == 0 ? 1 : 0;
    std::vector<uint64_t> sizes;
    for (uint64_t left = random.one_in(4) ? 1 + random.below(most) : most; sizes.size() < rank;) {
      const uint64_t limit =
          sizes.size() + 1 == rank ? left : std::min(left, rank > 4 ? 3 : uint64_t{2} << random.below(9));
      sizes.push_back(random.one_in(60) ? 0 : 1 + random.below(limit));
      if (random.one_in(2) && sizes.back() > 16) sizes.back() &= ~uint64_t{15};
      left /= std::max<uint64_t>(sizes.back(), 1);
    }
    std::swap(sizes.back(), sizes[random.below(rank)]);
    extents = shape(sizes);
    size = std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies<>());
    length = by == grouped_by::whole ? size : sizes[axis];
    for (std::size_t later = axis + 1; later < rank && by != grouped_by::whole; ++later) inner *= sizes[later];
    for (std::size_t earlier = 0; earlier < axis; ++earlier) outer *= sizes[earlier];
    draw_bounds();
  }

  /// They may begin below 0 or late, and end early or past the input.
  void draw_bounds() {
    bounds = {0, static_cast<std::int64_t>(length)};
    if (by != grouped_by::segments) return;
    bounds = {random.one_in(2) ? 0 : static_cast<std::int64_t>(random.below(9)) - 3};
    const uint64_t scale = 1 + random.below(13), end = length - std::min(length, random.below(3));
    while (bounds.back() < static_cast<std::int64_t>(end))
      bounds.push_back(bounds.back() + static_cast<std::int64_t>(random.below(uint64_t{2} << random.below(scale))));
    if (random.one_in(3) && bounds.size() > 1) bounds.pop_back();
  }

  void keep_bounds(uint64_t most) {
    if (bounds.size() > most) bounds.erase(bounds.begin() + 1, bounds.end() - static_cast<std::ptrdiff_t>(most - 1));
  }

  uint64_t bound(std::size_t i) const {
    return std::min(static_cast<uint64_t>(std::max<std::int64_t>(bounds[i], 0)), length);
  }

  /// A view of the elements that `next` gives, which `values` gets in row-major order.
  template <class T, std::invocable Next>
  view<T> draw(const device& dev, std::vector<T>& values, Next next) {
    const laid_out where(extents, read, random);
    std::vector<T> all(where.room);
    std::ranges::generate(all, next);
    for (const uint64_t place : places_of(where.at)) values.push_back(all[place]);
    return buffer(dev, all).strided(where.at.first, extents, where.at.apart);
  }

  /// They are random integers, at times in long runs.
  template <class T>
  view<T> draw(const device& dev, std::vector<T>& values) {
    return draw(dev, values, [this, range = random.among({2U, 250U, ~0U}), latest = T{}]() mutable {
      return latest = range == 250 && !random.one_in(40) ? latest : static_cast<T>(random.below(range));
    });
  }

  /// Gives `use` the axes or segments, or nothing.
  auto with_grouping(const device& dev, const auto& use) const {
    if (by == grouped_by::whole) return use();
    return by == grouped_by::axes ? use(axes{axis}) : use(segments{buffer(dev, bounds)});
  }

  std::string describe(const std::string& fault) const {
    if (fault.empty()) return {};
    return detail::text("shape ", extents, ", grouping ", static_cast<int>(by), ", axis ", axis, ", planned ", planned,
                        ": ", fault);
  }

  dice style, random;
  grouped_by by;
  std::size_t axis;
  bool planned;
  layout_style read, written;
  shape extents;
  uint64_t size, length, inner = 1, outer = 1;
  std::vector<std::int64_t> bounds;
};

}  // namespace wavefold::test
