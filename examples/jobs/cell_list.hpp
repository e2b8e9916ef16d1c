// Sorts particles into a grid of cells, and sums a smoothing kernel over each one's neighbours.
#pragma once

#include <cstdint>
#include <tuple>
#include <wavefold/wavefold.hpp>

namespace jobs {

namespace wf = wavefold;

/// The particles are in the order of their cells.
struct densities {
  wf::buffer<std::uint32_t> particle;
  wf::buffer<float> density;
};

/// The grid has an empty layer of cells on every side, so every particle has 27 cells around it.
inline constexpr auto cell_of = [](auto x, auto y, auto z, auto cells) {
  const auto along = [&](auto v) { return wf::minimum(wf::cast<std::uint32_t>(v * cells), cells - 1) + 1; };
  return (along(z) * (cells + 2) + along(y)) * (cells + 2) + along(x);
};

/// Those cells are 9 rows of 3, and the particles of each row lie together.
inline constexpr auto first_cell_of_row = [](auto cell, auto row, auto side) {
  return cell + ((row / 3 - 1) * side + row % 3 - 1) * side - 1;
};

/// It falls to 0 at the width of a cell.
inline constexpr auto smoothed = [](auto x, auto y, auto z, auto x2, auto y2, auto z2, auto cells) {
  const auto squared = (x - x2) * (x - x2) + (y - y2) * (y - y2) + (z - z2) * (z - z2);
  const auto nearness = wf::maximum(1 - squared * (cells * cells), 0);
  return nearness * nearness * nearness;
};

/// The positions lie in the unit cube, which has `cells` along each edge. It waits once, for the number of pairs.
inline densities sum_over_neighbours(const wf::view<float>& x, const wf::view<float>& y, const wf::view<float>& z,
                                     std::uint32_t cells) {
  using u32 = std::uint32_t;
  const wf::device& dev = x.device();
  const std::uint64_t n = x.size();
  const u32 side = cells + 2;
  const auto [cell, xs, ys, zs, particle] =
      wf::sort_by(wf::map(cell_of, x, y, z, cells), wf::zip(x, y, z, wf::iota<u32>(dev, n)));
  const wf::buffer<std::uint64_t> starts = wf::search_sorted(cell, wf::iota<u32>(dev, side * side * side + 1));

  // Each row of cells of each particle is a segment of the list of all pairs.
  const auto first = wf::map(first_cell_of_row, cell.reshape({n, 1}), wf::iota<u32>(dev, 9), side);
  const auto range = [](auto begin, auto end) { return std::tuple{wf::cast<u32>(begin), wf::cast<u32>(end - begin)}; };
  const auto [begins, counts] =
      wf::evaluate(wf::map(range, wf::gather(starts, first), wf::gather(starts.slice(3, starts.size() - 3), first)));
  const wf::buffer<std::uint64_t> offsets = wf::offsets_of(counts.reshape(9 * n));
  const std::uint64_t pairs = offsets.slice(9 * n, 1).read()[0];

  const auto row = wf::segment_of(offsets, pairs);
  const auto self = wf::map([](auto r) { return wf::cast<u32>(r) / 9; }, row);
  const auto other =
      wf::map([](auto pair, auto begin, auto offset) { return begin + (pair - wf::cast<u32>(offset)); },
              wf::iota<u32>(dev, pairs), wf::gather(wf::zip(begins.reshape(9 * n), offsets.slice(0, 9 * n)), row));
  const auto position = wf::zip(xs, ys, zs);
  const auto terms = wf::map(smoothed, wf::gather(position, self), wf::gather(position, other), cells);
  return {particle, wf::sum(terms, wf::segments{offsets.slice_axis(0, 0, n + 1, 9)})};
}

}  // namespace jobs
