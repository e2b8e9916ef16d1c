// The bounding box of every mesh in one call, straight from an interleaved vertex buffer.
#include <cstdint>
#include <cstdio>
#include <vector>
#include <wavefold/wavefold.hpp>

namespace wf = wavefold;

int main() try {
  // A vertex is a position, a normal and texture coordinates. Mesh m fills the cube from m to 2m + 1.
  constexpr std::size_t pitch = 8;
  std::vector<float> vertices;
  std::vector<std::uint32_t> first_vertex{0};
  for (const std::uint32_t count : {8u, 3000u, 24u, 100000u}) {
    const auto mesh = static_cast<float>(first_vertex.size() - 1);
    for (std::uint32_t i = 0; i < count; ++i) {
      const auto corner = [&](int axis) { return (i >> axis & 1) != 0 ? 2 * mesh + 1 : mesh; };
      vertices.insert(vertices.end(), {corner(0), corner(1), corner(2), 0, 0, -1, 99, 99});
    }
    first_vertex.push_back(first_vertex.back() + count);
  }

  const wf::device dev;
  const auto positions = wf::buffer(dev, vertices).strided(0, {first_vertex.back(), 3}, {pitch, 1});
  const auto [lows, highs] = wf::minmax(positions, wf::segments{wf::buffer(dev, first_vertex)});

  const std::vector<float> low = lows.read();
  const std::vector<float> high = highs.read();
  for (std::size_t i = 0; i < low.size(); i += 3) {
    std::printf("mesh %zu: (%g, %g, %g) to (%g, %g, %g)\n", i / 3, low[i], low[i + 1], low[i + 2], high[i], high[i + 1],
                high[i + 2]);
  }
  const bool right = low == std::vector<float>{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3} &&
                     high == std::vector<float>{1, 1, 1, 3, 3, 3, 5, 5, 5, 7, 7, 7};
  return right ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
