// The launches for a space of windows that fits its bindings: totals on the way down the levels, windows on the way up.
#pragma once

#include "wavefold/algorithms/windows/geometry.hpp"
#include "wavefold/algorithms/windows/kernel.hpp"

namespace wavefold::detail {

class windows_scheduler {
 public:
  /// The kernels are those for windows and for totals over the input, and then the same over states.
  windows_scheduler(const windows_spec& spec, std::span<const built_kernel> built, const iteration_space& space,
                    const launch_target& target)
      : spec_(spec), built_(built), space_(space), target_(target), columns_(interleaved_rows(space)) {}

  void schedule() {
    const windowing& windows = *space_.windows;
    const u64 count = windows.count_in(space_.length());
    const sliding_windows all(windows, space_.length(), count);
    arguments a{};
    a.begin = static_cast<u32>(all.begin);
    a.step = count > 1 ? static_cast<u32>(windows.step) : 1;
    for (std::size_t i = 0; i < space_.sinks().size() && count > 1; ++i)
      a.sink_steps[i] = static_cast<u32>(space_.sinks()[i].record / static_cast<i64>(count - 1));
    add_level({all.starts, all.width, spec_.runs.of_elements}, a, false);
  }

 private:
  using arguments = kernels::window_arguments<u32>;

  /// `a` says where the level's elements begin and where its results go.
  void add_level(const window_level& level, arguments a, bool reads_states) {
    a.width = static_cast<u32>(level.width);
    a.starts = static_cast<u32>(level.starts);
    a.middle_states = a.totals_in_middle = static_cast<u32>(level.totals_in_middle());
    if (level.totals() != 0) {
      arguments totals = a;
      totals.begin += level.run;
      a.middles = totals.to = take_planes(level.totals());
      launch(kernels::window_pass::totals, reads_states, totals, level.totals());
    }
    if (level.has_next()) {
      arguments next{};
      next.from = a.middles;
      a.middles = next.to = take_planes(level.runs());
      a.middle_states = 1;
      add_level(level.next(spec_.runs), next, true);
    }
    launch(kernels::window_pass::windows, reads_states, a, level.runs());
  }

  kernels::state_planes<u32> take_planes(u64 length) {
    const u64 first = std::exchange(used_words_, used_words_ + length * space_.outputs() * spec_.runs.state_words);
    return {static_cast<u32>(first), static_cast<u32>(length)};
  }

  void launch(kernels::window_pass pass, bool reads_states, arguments a, u64 runs) const {
    constexpr u64 team_lanes = 32, most_rounds = max_iterations / 64;
    const u64 lanes = spec_.tuning.workgroup_size;
    u64 across = 1, along = 1;
    if (spec_.is_staged && columns_ <= std::min(most_staged_rows, lanes)) {
      across = columns_;
      along = std::min(runs, std::min(across == 1 ? team_lanes : 2 * team_lanes, lanes) / across);
    }
    const u64 tasks = space_.outputs() / across * divide_up(runs, along);
    const u64 rounds = divide_up(tasks, lanes / (across * along));
    const u64 groups = std::max(std::min(rounds, target_.policy.busy_groups()), divide_up(rounds, most_rounds));
    a.teams = {static_cast<u32>(columns_), static_cast<u32>(runs), static_cast<u32>(across), static_cast<u32>(along),
               static_cast<u32>(tasks)};

    iteration_space bound = space_;
    bound.accesses[bound.operand_count] = {.first = space_.windows->origin};
    if (reads_states) bound.operand_count = 0;
    const bool is_totals = pass == kernels::window_pass::totals;
    launch_writer writer(built_[(reads_states ? 2U : 0U) + (is_totals ? 1U : 0U)], bound,
                         space_.sinks().first(reads_states || is_totals ? 0 : space_.sinks().size()), target_);
    if (spec_.windows.is_wide) {
      strided_access totals = strided_access::of(space_.windows->totals);
      totals.record = static_cast<i64>(space_.windows->totals.where.size() - 1);
      writer.bind(totals);
    }
    writer.launch(std::min(groups, target_.policy.max_groups), a);
  }

  const windows_spec& spec_;
  const std::span<const built_kernel> built_;
  const iteration_space& space_;
  const launch_target& target_;
  const u64 columns_;
  u64 used_words_ = 0;
};

}  // namespace wavefold::detail
