// Builds the compressed rows of a sparse matrix from unordered triples, adding those that share a place, and multiplies
// by it, all on the device.
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  constexpr std::uint32_t height = 300, width = 500, triples = 20000;
  std::vector<std::uint32_t> row_of(triples), column_of(triples);
  std::vector<float> term_of(triples), factors(width), wanted(height);
  for (std::uint32_t c = 0; c < width; ++c) factors[c] = static_cast<float>(c % 7);
  std::mt19937 random(1);
  for (std::uint32_t i = 0; i < triples; ++i) {
    row_of[i] = static_cast<std::uint32_t>(random() % (height / 2) * 2);  // The odd rows are empty.
    column_of[i] = static_cast<std::uint32_t>(random() % width);
    term_of[i] = static_cast<float>(1 + random() % 3);
    wanted[row_of[i]] += term_of[i] * factors[column_of[i]];
  }

  const wf::device dev;
  const auto [rows, columns, places] = wf::distinct(wf::zip(wf::buffer(dev, row_of), wf::buffer(dev, column_of)));
  const wf::buffer<float> values = wf::sum(wf::buffer(dev, term_of), wf::keys{places, rows.size()});
  const wf::buffer<std::uint64_t> offsets = wf::search_sorted(rows, wf::iota<std::uint32_t>(dev, height + 1));

  const wf::buffer x(dev, factors);
  const std::vector<float> product = wf::dot(values, wf::gather(x, columns), wf::segments{offsets}).read();
  std::printf("%u triples fill %zu places\n", triples, static_cast<std::size_t>(values.size()));
  return offsets.read().back() == values.size() && product == wanted ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
