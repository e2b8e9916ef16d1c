// LayerNorm as a function of whole rows, which runs as one kernel.
#include <cmath>
#include <cstdio>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

/// In place. The gain and the bias have one element for each column.
void layer_norm(const wf::view<float>& matrix, const wf::view<float>& gain, const wf::view<float>& bias) {
  const auto normalize = [](auto x, auto g, auto b) {
    const auto row = wf::across(x, wf::op::moments);
    return (x - row.mean) * wf::rsqrt(row.variance() + 1e-5f) * g + b;
  };
  wf::assign(matrix, wf::map_along(normalize, wf::axes{1}, matrix, gain, bias));
}

int main() try {
  // Row r alternates 10000 - (r + 1) and 10000 + (r + 1), so before the gain and the bias it becomes -1, 1, -1, ...
  constexpr std::size_t rows = 5, columns = 1000;
  const auto sign = [](std::size_t i) { return i % 2 == 0 ? -1.0f : 1.0f; };
  std::vector<float> values(rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t r = i / columns;
    values[i] = 10000 + sign(i) * static_cast<float>(r + 1);
  }

  const wf::device dev;
  const auto matrix = wf::buffer(dev, values).reshape({rows, columns});
  const wf::buffer<float> gain(dev, std::vector(columns, 2.0f)), bias = wf::evaluate(wf::iota<float>(dev, columns));
  layer_norm(matrix, gain, bias);

  matrix.read(values);
  int wrong = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float wanted = 2 * sign(i) + static_cast<float>(i % columns);
    wrong += std::abs(values[i] - wanted) <= 2e-3f ? 0 : 1;
  }
  std::printf("%s: %d of %zu wrong\n", dev.info().name.c_str(), wrong, values.size());
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
