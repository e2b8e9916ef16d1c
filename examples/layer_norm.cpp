// LayerNorm as a reduction and an assignment, on any device. fused_layer_norm.cpp does it in one kernel of its own.
#include <cmath>
#include <cstdio>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

/// In place. The gain and the bias have one element for each column.
void layer_norm(const wf::view<float>& matrix, const wf::view<float>& gain, const wf::view<float>& bias) {
  const auto spread = [](auto m) { return std::tuple{m.mean, wf::rsqrt(m.variance() + 1e-5f)}; };
  const auto [means, scales] = wf::reduce(matrix, wf::op::then(wf::op::moments, spread), wf::axes{1}.keep());
  const auto normalize = [](auto x, auto mean, auto scale, auto g, auto b) { return (x - mean) * scale * g + b; };
  wf::assign(matrix, wf::map(normalize, matrix, means, scales, gain, bias));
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
