// The sorts suite: sorts, and the selections and searches that lean on them, beside CUB, PyTorch and std::sort.
#include "peers/cuda/sorts.hpp"

#include "compare/key_distributions.hpp"
#include "compare/on_cores.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

constexpr const char *ints = "int32", *longs = "int64", *floats = "float32";

u64 count_of(const random_case& c) { return c.extents.size() == 1 ? c.extents[0] : c.extents[0] * c.extents[1]; }

template <class T>
operand keys_on_host(const std::string& distribution, u64 count) {
  return {make_dataset<T>(count, [r = recipe_for(distribution, count)](u64 i) {
    return key_at<T>(static_cast<std::uint32_t>(i), r.mask, r.shifts, r.slope, r.outlier);
  })};
}

/// The case must be dense, and any rows must be contiguous.
[[maybe_unused]] sort_job job_for_cub(const random_case& c) {
  const u64 count = count_of(c);
  const auto keys = c.type == floats ? keys_on_host<float>
                    : c.type == ints ? keys_on_host<std::int32_t>
                                     : keys_on_host<std::int64_t>;
  sort_job job{keys(c.input, count), c.type == floats, c.job == "sort_pairs"};
  if (c.grouping == "segments") {
    for (const std::int64_t offset : offsets_of(c)) job.offsets.push_back(static_cast<int>(offset));
  } else if (c.grouping == "axes") {
    for (u64 offset = 0; offset <= count; offset += c.extents[1]) job.offsets.push_back(static_cast<int>(offset));
  }
  return job;
}

row sort_row(const random_case& c, std::vector<target> targets) {
  row made = row_of(c, "case/sorts");
  made.targets = std::move(targets);
  made.peer_tolerance = 0;
  if constexpr (with_cuda) {
    if (std::ranges::count(made.targets, "CUB", &target::library) != 0)
      made.cuda_peers = [c] { return cub_sorts(job_for_cub(c)); };
  }
  // Below a million keys, scratch of a fixed size outweighs the keys.
  if (is_key_distribution(c.input) && count_of(c) >= 1 << 20) {
    const u64 entry_bytes = (c.type == longs ? 8U : 4U) + (c.job == "sort" ? 0U : c.job == "argsort" ? 8U : 4U);
    made.budgets = {{budget::unit::scratch_bytes, 2.5 * static_cast<double>(count_of(c) * entry_bytes)}};
  }
  return made;
}

/// std::sort works on a copy, since the library leaves its input as it is.
row on_one_core(const workload& shared) {
  constexpr u64 judged_count = 1 << 22;
  const u64 count = std::min(shared.count, judged_count);
  const operand x = keys_on_host<std::int32_t>("uniform", count);
  const auto standard_sort = [=, out = std::make_shared<std::vector<std::int32_t>>()] {
    out->assign(on_host<std::int32_t>(x), on_host<std::int32_t>(x) + count);
    std::sort(out->begin(), out->end());
    return std::span(*out);
  };
  const auto ours = [=](const device& dev, const options& /*chosen*/) {
    return planned{enter_on_cores(1, [keys = on_device<std::int32_t>(dev, x, count)] { return wavefold::sort(keys); })};
  };
  const auto reference = [=] {
    return answer{{tabulate_sample(count, [sorted = standard_sort()](u64 i) { return sorted[i]; }), 0}};
  };
  const auto peers = [=] {
    contender entry = enter_on_cores(1, standard_sort);
    entry.library = standard;
    entry.variant = "sort";
    return std::vector{entry};
  };
  return {.name = "one_core/sort",
          .bytes = count * sizeof(std::int32_t),
          .ours = ours,
          .reference = reference,
          .targets = {{.least = 2, .library = standard, .anywhere = count == judged_count}},
          .scratch_limit = no_scratch_limit,
          .host_peers = peers};
}

}  // namespace

std::vector<row> sorts_suite(const workload& shared) {
  const u64 large = shared.count / 4;  // 2^26 at full size.
  const auto scaled = [&](u64 at_full_size) { return std::max<u64>(at_full_size >> (full_size - shared.size), 1); };
  std::vector<row> rows;
  const auto add_whole = [&](const char* job, const char* type, const char* keys, u64 count, const target& goal) {
    rows.push_back(sort_row({job, 0, type, keys, {count}, "dense", "whole"}, {goal}));
  };
  const target cub = level_with("CUB"), pytorch = level_with("PyTorch"), twice_pytorch{2, "PyTorch"};

  add_whole("sort", ints, "uniform", large, {1.25, "CUB"});
  add_whole("sort", floats, "normal", large, cub);
  add_whole("sort", longs, "uniform", large, {2, "CUB"});
  add_whole("sort_pairs", longs, "uniform", large, {1.5, "CUB"});
  add_whole("sort_pairs", ints, "uniform", large, cub);
  add_whole("argsort", floats, "normal", large, {1.7, "PyTorch"});
  add_whole("argsort", longs, "uniform", large, {2.5, "PyTorch"});

  for (const u64 count : {u64{1000}, u64{10'000}, scaled(100'000), scaled(1 << 20), scaled(1 << 23), shared.count})
    add_whole("sort", ints, "uniform", count, {0.9, "CUB"});
  for (const u64 count : {u64{30'001}, scaled(400'009), scaled(3'000'017)})
    add_whole("sort_pairs", floats, "normal", count, {0.9, "CUB"});

  for (const char* keys : {"sorted", "reversed", "constant", "few", "zipf", "low_bits", "high_bits", "outlier"})
    add_whole("sort", ints, keys, large, {0.5, "CUB"});
  add_whole("sort_pairs", ints, "zipf", large, {0.5, "CUB"});

  const u64 in_rows = large / 2;
  const auto add_rows = [&](const char* job, u64 length, std::vector<target> targets) {
    const u64 height = std::max<u64>(in_rows / length, 1);
    rows.push_back(sort_row({job, 0, floats, "normal", {height, length}, "dense", "axes", {1}}, std::move(targets)));
  };
  for (const u64 length : {8U, 32U, 100U, 1000U, 4096U, 20'000U, 131'072U})
    add_rows("sort_pairs", length, {twice_pytorch, cub});
  for (const u64 length : {257U, 50'257U}) add_rows("sort", length, {twice_pytorch, cub});
  add_rows("argsort", 2048, {twice_pytorch});
  rows.push_back(
      sort_row({"argsort", 0, floats, "normal", {1000, in_rows / 1000}, "dense", "axes", {0}}, {twice_pytorch}));
  for (const auto& [spread, mean_length] : {std::pair("ragged", 32U), {"power", 64U}, {"ragged", 30'000U}}) {
    const u64 groups = std::max<u64>(in_rows / mean_length, 1);
    rows.push_back(sort_row({"sort_pairs", 0, floats, "normal", {in_rows}, "dense", "segments", {}, spread, groups},
                            {twice_pytorch, cub}));
  }

  const auto add_plain = [&](const char* job, u64 parameter, u64 count, const target& goal) {
    rows.push_back(sort_row({job, scaled(parameter), floats, "plain", {scaled(count)}, "dense", "whole"}, {goal}));
  };
  add_plain("top_k", 20'000, 1 << 24, pytorch);
  add_plain("top_k", 1 << 21, 1 << 24, pytorch);
  add_plain("top_k", 2'000'000, 2'000'000, pytorch);
  add_plain("search_sorted", 1 << 20, 1 << 26, {1.5, "PyTorch"});
  rows.push_back(sort_row({"quantiles", 99, floats, "plain", {scaled(16'000'000)}, "dense", "whole"}, {twice_pytorch}));

  rows.push_back(on_one_core(shared));
  return rows;
}

}  // namespace wavefold::bench
