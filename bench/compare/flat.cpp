// The flat suite: float sums and dots from a thousand elements to a billion.
#include "compare/library.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

std::vector<target> sum_targets(int size) {
  std::vector<target> targets;
  if (size <= 20) {
    targets.push_back({.least = 1 / 1.3, .library = "CUB", .timing = timing::to_host});
    targets.push_back({.least = 2.5, .library = "Boost.Compute", .timing = timing::to_host});
  }
  if (size >= 16 && size <= 20) {
    targets.push_back({.least = 1.4, .library = "CUB", .backend = "opencl"});
    targets.push_back({.least = 1.15, .library = "CUB", .backend = "vulkan"});
  }
  if (size == 24) {
    targets.push_back({.least = 0.95, .library = "CUB", .backend = "opencl"});
    targets.push_back({.least = 0.9, .library = "CUB", .backend = "vulkan"});
    targets.push_back({.least = 4, .library = "Boost.Compute", .backend = "opencl", .on_cpu = true});
  }
  if (size == full_size) targets.push_back(level_with("CUB"));
  return targets;
}

row sum_row(const operand& x, int size) {
  const u64 count = u64{1} << size;
  return {.name = (x.first == 0 ? "sum/2^" : "odd_offset/2^") + std::to_string(size),
          .bytes = count * sizeof(float),
          .ours = whole<float, float>(x, count, op::sum),
          .reference = sum_reference<float>(x, count),
          .jobs = {{task::sum, count, x}},
          .targets = x.first == 0 ? sum_targets(size) : std::vector{level_with("CUB")}};
}

row dot_row(const operand& x, const operand& y, int size) {
  const u64 count = u64{1} << size;
  std::vector<target> targets{{1, "CLBlast"}};
  if (size == full_size) targets.push_back(level_with("cuBLAS"));
  return {.name = "dot/2^" + std::to_string(size),
          .bytes = 2 * count * sizeof(float),
          .ours = whole_pair<float>(x, y, count, op::dot),
          .reference = dot_reference(x, y, count),
          .jobs = {{task::dot, count, x, y}},
          .targets = targets};
}

}  // namespace

std::vector<row> flat_suite(const workload& shared) {
  const operand x{shared.floats};
  const operand y{uniform<float>(shared.count, 2)};
  const auto large = uniform<float>(4 * shared.count, 3);
  std::vector<row> rows;
  for (int size = 10; size < shared.size; size += 2) rows.push_back(sum_row(x, size));
  rows.push_back(sum_row(x, shared.size));
  rows.push_back(sum_row({shared.floats, 1}, shared.size));
  for (int size = 10; size < shared.size; size += 2) rows.push_back(dot_row(x, y, size));
  rows.push_back(dot_row(x, y, shared.size));
  rows.push_back(dot_row({large}, {large, 2 * shared.count}, shared.size + 1));
  rows.push_back(sum_row({large}, shared.size + 2));
  return rows;
}

}  // namespace wavefold::bench
