// The exact suite: correctly rounded sums and dots beside the peers' plain ones.
#include "compare/library.hpp"
#include "compare/reference.hpp"
#include "support/exact_reference.hpp"

namespace wavefold::bench {
namespace {

constexpr u64 exact_scratch_limit = u64{16} << 20;

/// Every finite exponent. The second half cancels the large terms of the first, so that the sum is finite and tiny.
std::shared_ptr<dataset> every_exponent(u64 count) {
  return make_dataset<float>(count, [middle = count / 2](u64 i) {
    const u64 bits = random_bits(6, i & (middle - 1));
    const u64 exponent = (bits >> 32) % 255;
    const u64 flip = i >= middle && exponent > 16 ? 0x80000000U : 0;
    return std::bit_cast<float>(static_cast<std::uint32_t>(((bits & 0x807fffffU) | exponent << 23) ^ flip));
  });
}

template <class T>
row exact_sum_row(const std::string& name, const operand& x, u64 count, const target& goal) {
  const auto reference = [=] {
    const auto add = [at = on_host<T>(x)](exact_total& total, u64 i) { total.add(at[i]); };
    return answer{{{exact_parallel_sum<T>(count, add)}, 0}};
  };
  return {.name = name,
          .bytes = count * sizeof(T),
          .ours = whole<T, T>(x, count, op::exact_sum),
          .reference = reference,
          .jobs = goal.row.empty() ? std::vector<job>{{task::sum, count, x}, {task::repeatable_sum, count, x}}
                                   : std::vector<job>{},
          .targets = {goal},
          .scratch_limit = exact_scratch_limit};
}

/// Of one half of the data with the other.
template <class T>
row exact_dot_row(const std::string& name, const operand& x, u64 count, const target& goal) {
  const operand y{x.data, count};
  const auto reference = [=] {
    const auto add = [a = on_host<T>(x), b = on_host<T>(y)](exact_total& total, u64 i) {
      total.add_product(a[i], b[i]);
    };
    return answer{{{exact_parallel_sum<T>(count, add)}, 0}};
  };
  return {.name = name,
          .bytes = 2 * count * sizeof(T),
          .ours = whole_pair<T>(x, y, count, op::exact_dot),
          .reference = reference,
          .jobs = {{task::dot, count, x, y}},
          .targets = {goal},
          .scratch_limit = exact_scratch_limit};
}

}  // namespace

std::vector<row> exact_suite(const workload& shared) {
  const u64 count = shared.count;
  const operand floats{shared.floats};
  const operand doubles{uniform<double>(count / 2, 7)};
  return {
      exact_sum_row<float>("exact_sum/float", floats, count, {shared.on_h200 ? 0.9 : 0.95, "CUB"}),
      exact_sum_row<float>("exact_sum/every_exponent", {every_exponent(count)}, count, {0.8, "CUB", shared.flat_sum()}),
      exact_dot_row<float>("exact_dot/float", floats, count / 2, {0.7, "cuBLAS"}),
      exact_sum_row<double>("exact_sum/double", doubles, count / 2, {0.7, "CUB"}),
      exact_dot_row<double>("exact_dot/double", doubles, count / 4, {0.4, "cuBLAS"}),
  };
}

}  // namespace wavefold::bench
