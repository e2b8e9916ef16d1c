// The exhaustive search that the budgeted one is judged against: every kernel of a grid, at every number of workgroups.
#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>
#include <wavefold/engine/benchmark.hpp>

namespace wavefold::bench {

namespace tuning = detail::tuning;

/// The `coarse` grid leaves out the tree's form and the hybrid's order and shuffle width. Neither has duplicates.
inline std::vector<settings> grid(const detail::device_benchmark& benchmark,
                                  const detail::device_capabilities& capabilities, bool is_cpu, bool coarse) {
  std::vector<settings> all{{}};
  const auto vary = [&]<class T>(T settings::*field, const std::vector<T>& values) {
    std::vector<settings> wider;
    for (const T& value : values) {
      for (const settings& s : all) wider.emplace_back(s).*field = value;
    }
    all = wider;
  };
  using sizes = std::vector<std::uint32_t>;
  vary(&settings::strategy, {strategy::hybrid, strategy::shared_memory, strategy::workgroup});
  vary(&settings::workgroup_size, is_cpu ? sizes{1, 8, 32} : sizes{256, 512, 128, 1024});
  vary(&settings::loads_in_flight, {4, 8, 2});
  vary(&settings::load_bytes, is_cpu ? sizes{64, 32, 16} : sizes{16, 32, 8});
  vary(&settings::single_launch, {true, false});
  if (!coarse) {
    vary(&settings::unrolled_tree, {true, false});
    vary(&settings::order, {hybrid_order::subgroup_first, hybrid_order::subgroup_last});
    vary(&settings::shuffle_divisor, {1, 2, 4});
  }
  std::vector<settings> distinct;
  for (const settings& s : all) {
    if (!detail::kernels::can_run(s.strategy, capabilities, benchmark.work().op.get())) continue;
    const settings lowered =
        tuning::kernel_part(benchmark.work().family->specify(benchmark.work(), s, capabilities)->lowered);
    if (std::ranges::count(distinct, lowered) == 0) distinct.push_back(lowered);
  }
  return distinct;
}

/// Builds on every core. Gives the settings that were prepared before the deadline.
template <class Progress>
std::vector<settings> prepare_all(detail::device_benchmark& benchmark, detail::kernel_verifier& verifier,
                                  std::span<const settings> wanted, double deadline, const Progress& progress) {
  const std::size_t together = std::clamp(std::thread::hardware_concurrency(), 1U, 32U);
  std::vector<settings> prepared;
  for (std::size_t done = 0; done < wanted.size() && tuning::steady_seconds() < deadline; done += together) {
    const auto batch = wanted.subspan(done, std::min(together, wanted.size() - done));
    std::vector<std::future<bool>> built;
    for (const settings& s : batch) {
      built.push_back(std::async(std::launch::async, [&] { return !verifier.try_to_build(benchmark.drafted(s)); }));
    }
    for (const auto& each : built) each.wait();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (const auto s = built[i].get() ? benchmark.prepare(batch[i]) : std::nullopt) prepared.push_back(*s);
    }
    progress(done + batch.size());
  }
  return prepared;
}

struct final_times {
  tuning::runner chosen, best;
};

/// The fastest few of all then meet `chosen` on fresh samples, so that the best's time owes nothing to luck.
inline final_times compare_with_all(detail::device_benchmark& benchmark, tuning::size_class size,
                                    const settings& chosen, const std::vector<settings>& kernels) {
  std::vector<tuning::runner> field;
  for (settings s : kernels) {
    s.traversal = chosen.traversal;
    for (const std::uint32_t groups : {1U, 2U, 4U, 8U, 16U, 32U}) {
      s.groups_per_unit = groups;
      field.push_back({s});
    }
  }
  benchmark.seconds(chosen, size);
  benchmark.seconds(chosen, size);
  tuning::race(benchmark, size, field, {.rounds = 4}, [] { return false; });
  std::ranges::sort(field, {}, &tuning::runner::median);
  std::vector<tuning::runner> finalists{{chosen}};
  for (const tuning::runner& r : field) {
    if (finalists.size() <= 8 && r.settings != chosen && benchmark.verify(r.settings))
      finalists.push_back({r.settings});
  }
  for (int round = 0; round < 21; ++round) {
    for (tuning::runner& r : finalists) r.add(benchmark.seconds(r.settings, size));
  }
  return {finalists[0], std::ranges::min(finalists, {}, &tuning::runner::median)};
}

}  // namespace wavefold::bench
