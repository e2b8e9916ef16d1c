// The groups suite: keys of any values, rows and millions of keys, order statistics by key, scatters and windows.
#include "compare/random_case.hpp"
#include "peers/cuda/sorts.hpp"

namespace wavefold::bench {
namespace {

/// The case's keys must be uniform.
[[maybe_unused]] std::vector<contender> cub_sums_by_any_key(const random_case& c) {
  using u32 = std::uint32_t;
  const auto id = [groups = static_cast<u32>(c.groups)](u64 i) {
    return id_of_label(hashed(static_cast<u32>(i), 3U) % groups);
  };
  const auto value = [](u64 i) { return static_cast<float>(hashed(static_cast<u32>(i), 0U) >> 8) * 0x1p-24F; };
  if constexpr (with_cuda)
    return cub_sort_and_reduce({make_dataset<u64>(c.extents[0], id)}, {make_dataset<float>(c.extents[0], value)});
  return {};
}

/// Rows that count the same bytes have a ratio of times.
void count_bytes_as(u64 bytes, row& counted) {
  counted.ours = [bytes, make = counted.ours](const device& dev, const options& chosen) {
    planned made = make(dev, chosen);
    made.bytes = bytes;
    return made;
  };
}

}  // namespace

std::vector<row> groups_suite(const workload& shared) {
  const u64 n = shared.count / 4;  // 2^26 at full size.
  const auto scaled = [&](u64 at_full_size) { return std::max<u64>(at_full_size >> (full_size - shared.size), 2); };
  std::vector<row> rows;
  const auto add = [&](const random_case& c, std::vector<target> targets) -> row& {
    rows.push_back(row_of(c, "case/groups"));
    rows.back().targets = std::move(targets);
    return rows.back();
  };
  const auto by_key = [&](const char* job, std::vector<u64> extents, u64 count, const char* spread = "uniform") {
    return random_case{job, 0, "float32", "plain", std::move(extents), "dense", "keys", {}, spread, scaled(count)};
  };

  for (const auto& [count, times_cub] : {std::pair(100U, 5.0), {100'000U, 2.0}, {10'000'000U, 1.0}}) {
    const random_case c = by_key("distinct_sum", {n}, count);
    add(c, {{times_cub, "CUB"}}).cuda_peers = [c] { return cub_sums_by_any_key(c); };
  }
  for (const char* job : {"sum", "scatter"}) {
    add(by_key(job, {n / 16, 16}, 1'000'000), {level_with("PyTorch")});
    add(by_key(job, {n / 128, 128}, 100), {level_with("PyTorch")});
    add(by_key(job, {n / 2048, 768}, 50257, "zipf"), {level_with("PyTorch")});
    add(by_key(job, {n / 4096, 4096}, 1000), {level_with("PyTorch")});
  }
  for (const u64 count : {50'000U, 1'000'000U, 10'000'000U}) {
    random_case c = by_key("sum", {n}, count);
    add(c, {{0.9, "PyTorch"}});
    c.type = "float64";
    add(c, {{0.6, "PyTorch"}});
  }
  add(by_key("scatter", {200, 4096}, 128256), {}).budgets = {{budget::unit::launches, 3},
                                                             {budget::unit::microseconds, 30}};

  for (const u64 count : {100U, 1'000'000U}) {
    count_bytes_as(8 * n, add(by_key("sort_by_key", {n}, count), {}));
    const target near_the_sort{1 / 1.5, our_library, rows.back().name};
    for (const auto& [job, k] : {std::pair("median", 0U), {"top_k", 3U}, {"cumsum", 0U}}) {
      random_case c = by_key(job, {n}, count);
      c.parameter = k;
      count_bytes_as(8 * n, add(c, {near_the_sort}));
    }
  }

  const auto rolling = [](const char* job, u64 width, std::vector<u64> extents) {
    const u64 fitting = std::min(width, extents[0] / 2);
    return random_case{job, fitting, "float32", "plain", std::move(extents), "dense", "windows", {0}};
  };
  for (const auto& [job, share] : {std::pair("sum", 0.5), {"mean", 0.5}, {"max", 0.5}, {"stddev", 0.25}}) {
    for (const u64 width : {2U, 16U, 1000U, 100'000U})
      add(rolling(job, width, {n}), {{share, our_library, copy_floor}});
    add(rolling(job, 100, {n / 1024, 1024}), {{share, our_library, copy_floor}});
  }
  for (const u64 width : {5U, 31U}) add(rolling("median", width, {n / 4}), {{3, "PyTorch"}});
  return rows;
}

}  // namespace wavefold::bench
