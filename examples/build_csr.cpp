// Builds the compressed rows of a sparse matrix from a dense one, and multiplies by it, all on the device.
#include <cstdint>
#include <cstdio>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  // Row r has an entry in every column that is a multiple of r + 2, and every fifth row is empty.
  constexpr std::size_t height = 300, width = 500;
  std::vector<float> entries(height * width), factors(width), wanted(height);
  for (std::size_t c = 0; c < width; ++c) factors[c] = static_cast<float>(c % 7);
  for (std::size_t r = 0; r < height; ++r) {
    for (std::size_t c = 0; c < width && r % 5 != 4; c += r + 2) {
      entries[r * width + c] = static_cast<float>(1 + c % 3);
      wanted[r] += entries[r * width + c] * factors[c];
    }
  }

  const wf::device dev;
  const auto dense = wf::buffer(dev, entries).reshape({height, width});
  const wf::buffer<std::uint64_t> rows = wf::offsets_of(wf::count_nonzero(dense, wf::axes{1}));
  const auto [values, columns] = wf::compact(wf::where(wf::zip(dense, wf::iota<std::uint32_t>(dev, width)), dense));

  const wf::buffer x(dev, factors);
  const std::vector<float> product = wf::dot(values, wf::gather(x, columns), wf::segments{rows}).read();
  std::printf("%zu of %zu entries are stored\n", static_cast<std::size_t>(values.size()), entries.size());
  return rows.read().back() == values.size() && product == wanted ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
