// Views of five to eight axes that do not merge, against plain loops.
#include "support/checks.hpp"

namespace wavefold::test::many_axes_test {

constexpr std::array<std::uint64_t, 8> extents{2, 3, 2, 2, 3, 2, 2, 5};
constexpr std::array<std::int64_t, 8> apart{7, 2000, 41, 900, 1, 300, 150, 19};

/// Calls `visit` with each element's value and coordinates, in row-major order.
template <class Visit>
void for_each_element(const std::vector<int>& data, const Visit& visit) {
  for (std::uint64_t index = 0; index < 1440; ++index) {
    std::array<std::uint64_t, 8> at{};
    std::uint64_t place = 0;
    for (std::uint64_t axis = 8, rest = index; axis-- > 0; rest /= extents[axis]) {
      at[axis] = rest % extents[axis];
      place += at[axis] * static_cast<std::uint64_t>(apart[axis]);
    }
    visit(data[place], at);
  }
}

std::vector<int> scrambled_numbers() {
  std::vector<int> data(6000);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = static_cast<int>(i * 7919 % 6007);
  return data;
}

TEST_CASE("any of eight axes may be reduced") {
  const std::vector<int> data = scrambled_numbers();
  on_quick_devices([&](const device& dev) {
    const view<int> x = buffer(dev, data).strided(0, extents, apart);
    for (const unsigned reduced : {0b01010101U, 0b11111110U, 0b00001000U, 0b11111111U}) {
      INFO("axes ", reduced);
      std::vector<int> which;
      for (int axis = 0; axis < 8; ++axis) {
        if ((reduced >> axis & 1) != 0) which.push_back(axis);
      }
      std::vector<std::vector<int>> rows;
      for_each_element(data, [&](int value, const auto& at) {
        std::uint64_t row = 0;
        for (std::size_t axis = 0; axis < 8; ++axis)
          row = (reduced >> axis & 1) != 0 ? row : row * extents[axis] + at[axis];
        rows.resize(std::max<std::size_t>(rows.size(), row + 1));
        rows[row].push_back(value);
      });
      std::vector<std::int64_t> sums;
      std::vector<std::uint64_t> places;
      for (const std::vector<int>& row : rows) {
        sums.push_back(std::accumulate(row.begin(), row.end(), std::int64_t{0}));
        places.push_back(static_cast<std::uint64_t>(std::ranges::max_element(row) - row.begin()));
      }
      CHECK(sum(x, axes(which)).read() == sums);
      CHECK(std::get<1>(argmax(x, axes(which))).read() == places);
    }
  });
}

TEST_CASE("eight axes can be read, permuted and combined from many views") {
  const std::vector<int> data = scrambled_numbers();
  std::vector<int> elements, shifted_sums;
  for_each_element(data, [&](const int& value, const auto& /*at*/) {
    elements.push_back(value);
    shifted_sums.push_back(std::accumulate(&value, &value + 30, 0));
  });
  on_quick_devices([&](const device& dev) {
    const buffer all(dev, data);
    const view<int> x = all.strided(0, extents, apart);
    CHECK(x.read() == elements);
    const buffer<int> reversed = evaluate(x.permute({7, 6, 5, 4, 3, 2, 1, 0}));
    CHECK(reversed.shape() == shape{5, 2, 2, 3, 2, 2, 3, 2});
    CHECK(reversed.permute({7, 6, 5, 4, 3, 2, 1, 0}).read() == elements);

    lazy<int> total = zip(x);
    for (std::uint64_t first = 1; first < 30; ++first)
      total = map([](auto a, auto b) { return a + b; }, total, all.strided(first, extents, apart));
    CHECK(evaluate(total).read() == shifted_sums);
  });
}

}  // namespace wavefold::test::many_axes_test
