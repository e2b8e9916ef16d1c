// The jobs suite: whole jobs, each beside the same job in PyTorch.
#include "compare/random_case.hpp"

namespace wavefold::bench {

std::vector<row> jobs_suite(const workload& shared) {
  const auto scaled = [&](u64 at_full_size) { return std::max<u64>(at_full_size >> (full_size - shared.size), 64); };
  std::vector<row> rows;
  const auto add = [&](const char* job, u64 parameter, std::vector<u64> extents, double times_pytorch) {
    rows.push_back(row_of({job, parameter, "float32", "plain", std::move(extents), "dense", "whole"}, "case/jobs"));
    rows.back().targets = {{times_pytorch, "PyTorch"}};
  };
  const u64 million = scaled(1'000'000);
  add("job_sampling", 0, {32, scaled(128256)}, 3);
  add("job_solver", std::min<u64>(2000, million), {4 * million}, 1);
  add("job_k_means", 64, {million, 32}, 1);
  add("job_cell_list", static_cast<u64>(std::cbrt(static_cast<double>(million) / 2)), {million}, 2);
  add("job_group_by", 1000, {shared.count / 4}, 3);
  add("job_median", 0, {scaled(2160), 3840, 3}, 2);
  add("job_blur", 15, {scaled(2160), 3840, 3}, 2);
  return rows;
}

}  // namespace wavefold::bench
