// The choices suite: sums under `where` and `first_n`, and sparse products beside cuSPARSE's through PyTorch.
#include <cmath>

#include "compare/library.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

using entry_index = std::uint32_t;

row masked_sum(const workload& shared) {
  const u64 count = shared.count;
  const operand x{shared.floats};
  const operand mask{
      make_dataset<std::uint8_t>(count, [](u64 i) { return static_cast<std::uint8_t>(random_bits(31, i) & 1); })};
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter<float>(dev, chosen, 1,
                        where(on_device<float>(dev, x, count), on_device<std::uint8_t>(dev, mask, count)), op::sum);
  };
  const auto reference = [=] {
    const auto term = [at = on_host<float>(x), counts = on_host<std::uint8_t>(mask)](u64 i) {
      return counts[i] != 0 ? at[i] : 0;
    };
    return answer{{{serial_sum(0, count, term)}}};
  };
  return {"where/half", 5 * count, ours, reference, {}, {shared.share_of_flat_sum(0.93)}};
}

row limited_sum(const workload& shared) {
  const u64 count = shared.count, live = count / 4 * 3 + 1;
  const operand x{shared.floats};
  const auto ours = [=](const device& dev, const options& chosen) {
    return enter<float>(dev, chosen, 1, first_n(on_device<float>(dev, x, count), buffer<u64>(dev, {live})), op::sum);
  };
  const auto reference = [=] {
    return answer{{{serial_sum(0, live, [at = on_host<float>(x)](u64 i) { return at[i]; })}}};
  };
  return {"first_n/three_quarters", 4 * live, ours, reference, {}, {shared.share_of_flat_sum(0.93)}};
}

/// A square matrix whose rows end at `ends`, after a first 0.
template <class Column>
row sparse_product(const workload& shared, const std::string& name, const std::vector<entry_index>& ends,
                   Column column_of) {
  const u64 height = ends.size() - 1, entries = ends.back();
  const operand values{shared.floats}, x{uniform<float>(height, 32)},
      columns{make_dataset<entry_index>(entries, column_of)};
  const operand offsets{make_dataset<entry_index>(
      ends.size(), [kept = std::make_shared<std::vector<entry_index>>(ends)](u64 i) { return (*kept)[i]; })};
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto picked = gather(on_device<float>(dev, x, height), on_device<entry_index>(dev, columns, entries));
    return enter<float>(dev, chosen, height, zip(on_device<float>(dev, values, entries), picked), op::dot,
                        segments{on_device<entry_index>(dev, offsets, height + 1)});
  };
  const auto reference = [=] {
    const auto term = [a = on_host<float>(values), b = on_host<float>(x), at = on_host<entry_index>(columns)](u64 i) {
      return double{a[i]} * b[at[i]];
    };
    return answer{{tabulate(height, [&, bounds = on_host<entry_index>(offsets)](u64 r) {
      return serial_sum(bounds[r], bounds[r + 1], term);
    })}};
  };
  return {name, 8 * entries + 12 * height, ours, reference, {}, {{0.9, "PyTorch"}}, (u64{1} << 20) + entries / 12};
}

/// Each cell of a cube and its six neighbours, which wrap around in row-major order.
row stencil_product(const workload& shared, u64 entries) {
  const auto side = static_cast<u64>(std::cbrt(static_cast<double>(entries) / 7));
  const u64 cells = side * side * side;
  std::vector<entry_index> ends;
  for (u64 cell = 0; cell <= cells; ++cell) ends.push_back(static_cast<entry_index>(7 * cell));
  const std::array<u64, 7> apart{cells - side * side, cells - side, cells - 1, 0, 1, side, side * side};
  return sparse_product(shared, "csr/stencil", ends,
                        [=](u64 i) { return static_cast<entry_index>((i / 7 + apart[i % 7]) % cells); });
}

/// The chance of a row longer than n is 4 / n, up to a 64th of the entries. Its columns are random.
row graph_product(const workload& shared, u64 entries) {
  std::vector<entry_index> ends{0};
  while (ends.back() < entries) {
    const auto length = static_cast<u64>(4 / (random_unit(33, ends.size()) + 256 / static_cast<double>(entries)));
    ends.push_back(static_cast<entry_index>(std::min(entries, ends.back() + length)));
  }
  return sparse_product(shared, "csr/power_law", ends, [height = ends.size() - 1](u64 i) {
    return static_cast<entry_index>(random_bits(34, i) % height);
  });
}

}  // namespace

std::vector<row> choices_suite(const workload& shared) {
  return {masked_sum(shared), limited_sum(shared), stencil_product(shared, shared.count / 4),
          graph_product(shared, shared.count / 4)};
}

}  // namespace wavefold::bench
