// Finds the ten rows of a table of 16-bit embeddings that are nearest to a query, by cosine, reading the table once.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  constexpr std::size_t rows = 5000;
  constexpr std::size_t width = 128;
  constexpr std::size_t wanted = 1234;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<wf::half> embeddings(rows * width);
  for (wf::half& value : embeddings) value = normal(random);
  std::vector<float> noisy_copy(width);
  for (std::size_t i = 0; i < width; ++i) noisy_copy[i] = embeddings[wanted * width + i] + 0.3f * normal(random);

  const wf::device dev;
  const auto table = wf::buffer(dev, embeddings).reshape({rows, width});
  const wf::buffer query(dev, noisy_copy);

  // The query is broadcast over the rows. Each row gives its dot with the query and its own squared length.
  const auto terms = wf::map([](auto e, auto q) { return std::tuple{e * q, e * e}; }, table, query);
  const auto score = wf::op::then(wf::op::sum, [](auto dot, auto squares) { return dot / wf::sqrt(squares); });
  const wf::buffer<float> scores = wf::reduce(terms, score, wf::axes{1});
  const auto [best, nearest] = wf::top_k(scores, 10);

  const std::vector<float> found = best.read();
  const std::vector<std::uint64_t> which = nearest.read();
  const float length = wf::norm2(query);
  for (std::size_t i = 0; i < found.size(); ++i)
    std::printf("row %4zu has a cosine of %.3f\n", static_cast<std::size_t>(which[i]), found[i] / length);

  std::vector<float> sorted = scores.read();
  std::sort(sorted.rbegin(), sorted.rend());
  const bool is_right = which[0] == wanted && found[0] > 0.9f * length && found[0] < length;
  return is_right && std::equal(found.begin(), found.end(), sorted.begin()) ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
