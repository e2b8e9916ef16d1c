// What the kernels for windows are specialised for.
//
// An invocation takes a run of R neighbouring windows. All of them hold the same middle. Before it, each has a suffix
// of the R elements of the run's head, and after it a prefix of its tail (van Herk; Gil and Werman). That is three
// combines for each window, and nothing is subtracted.
//
// A short middle is read element by element. A long one is made of the totals of R elements, and those middles are
// again windows, over R times fewer states. So each further level costs 1 / R of the one before.
#pragma once

#include "wavefold/algorithms/family.hpp"

namespace wavefold::detail {

inline constexpr u32 longest_window_run = 16;
/// Up to this width, reading the middle from the cache costs less than a pass for its totals.
inline constexpr i64 widest_direct_window = 64;

inline window_class class_of(const windowing& windows) {
  return {static_cast<std::uint8_t>(std::bit_floor(std::min<u64>(static_cast<u64>(windows.width), longest_window_run))),
          windows.width > widest_direct_window, windows.step > 1};
}

/// The length of a run over the input's elements, and over states. A run's states stay within 128 registers. Where
/// there are few, the elements of its head and its tail count too.
struct window_runs {
  window_runs(const window_class& windows, u32 words_of_state, const device_capabilities& device)
      : state_words(words_of_state),
        of_elements(std::min({u32{windows.longest_run},
                              is_faster_in_halves(windows) ? longest_window_run / 2 : longest_window_run,
                              run_within(device.has_few_registers ? 56 / (state_words + 4) : 128 / state_words)})),
        of_states(run_within(64 / state_words)) {}

  u32 run_within(u32 wanted) const {
    return kernels::power_within(wanted, state_words <= 16 ? 4 : 2, longest_window_run);
  }

  /// Half runs leave room for more lanes. A wide window then has twice the totals, which only one word can afford.
  bool is_faster_in_halves(const window_class& windows) const {
    return windows.is_wide ? state_words == 1 : state_words > 4;
  }

  u32 state_words, of_elements, of_states;
};

struct windows_spec : kernels::kernel_spec {
  window_class windows;
  window_runs runs;
  /// Neighbouring lanes load and store neighbouring elements, and exchange them for runs through shared memory.
  bool is_staged = false;
};

inline windows_spec specify_windows(const request& work, const settings& wanted, const device_capabilities& device) {
  constexpr u32 most_lanes = 256;
  windows_spec spec{{kernels::without_combining(wanted, device), device, work.op, work.operands, work.map},
                    work.layout.windows,
                    {work.layout.windows, state_words(*work.op), device}};
  const auto fitting = static_cast<u32>(device.shared_bytes / 4 / (longest_window_run + 1));
  spec.tuning = kernels::within_bounds(spec.tuning, 1, std::min(most_lanes, fitting));
  spec.tuning.load_bytes = 4;
  spec.tuning.loads_in_flight = 1;
  spec.tuning.traversal = traversal::striped;
  spec.kept_rank = work.ranks()[0];
  spec.is_staged = work.layout.lies_in_rows && spec.tuning.workgroup_size > 1 && spec.runs.of_elements > 2 &&
                   spec.runs.of_states > 2;
  return spec;
}

}  // namespace wavefold::detail
