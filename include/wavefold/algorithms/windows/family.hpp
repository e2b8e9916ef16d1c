// The family that reduces windows, and its check.
#pragma once

#include "wavefold/algorithms/windows/host.hpp"
#include "wavefold/algorithms/windows/schedule.hpp"
#include "wavefold/algorithms/windows/vector_host.hpp"
#include "wavefold/ops/sum.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

inline grouping grouping_by(windowing windows) {
  grouping out{1U << windows.axis, {}, true};
  out.windows = std::make_shared<const windowing>(std::move(windows));
  return out;
}

class windows_kernels final : public kernel_set {
 public:
  explicit windows_kernels(windows_spec spec)
      : kernel_set(kernel_family::windows, spec.tuning), spec_(std::move(spec)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    using kernels::window_pass, kernels::windows_kernel;
    std::vector<kernels::generated_kernel> out{windows_kernel(spec_, window_pass::windows).generate()};
    if (!spec_.windows.is_wide) return out;
    windows_spec of_states = spec_;
    of_states.operands.clear();
    of_states.map = nullptr;
    of_states.reads_states = true;
    out.push_back(windows_kernel(spec_, window_pass::totals).generate().in_role("totals"));
    out.push_back(windows_kernel(of_states, window_pass::windows).generate().in_role("middles"));
    out.push_back(windows_kernel(of_states, window_pass::totals).generate().in_role("totals_of_totals"));
    return out;
  }

  /// `steps.hpp` has cut the call, since pieces overlap and may need copies.
  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    windows_scheduler(spec_, built, space, target).schedule();
    return true;
  }

  void check(kernel_check& checker) const override {
    checker.set_launch(2);
    const i64 run = spec_.runs.of_elements, least = spec_.windows.longest_run;
    const u64 tile = u64{spec_.tuning.workgroup_size} * spec_.runs.of_elements;
    compare(checker, "windows along rows", 2 * least - 1, tile + 37, false);
    if (spec_.kept_rank != 0) compare(checker, "windows down columns", least, 75, true);
    if (spec_.windows.is_wide) compare(checker, "wide windows", (widest_direct_window + 3) * run + 1, 1300, false);
  }

 private:
  void compare(kernel_check& checker, std::string_view round, i64 width, u64 length, bool interleaves) const {
    const shape extents = row_extents(1, 1 + spec_.kept_rank, length, 3);
    const auto shaped = synthetic_layout::with_gaps(extents, interleaves ? spec_.kept_rank : 0, 1, 1);
    kernel_check::mirrored_input t = checker.make(
        spec_, shaped, [&](std::size_t o, scalar type, u64 i) { return benign_bits(type, checker.random(o, i)); });
    windowing windows{0, width, spec_.windows.is_stepped ? 3 : 1, width - 1, width / 2, 5};
    t.device_groups = t.host_groups = grouping_by(windows);
    const auto slide = [&](const call& c, const launch_target& target) {
      iteration_space space = windows_space(c);
      windows.totals = private_array(checker.queue, scalar::uint32, words_of_totals(space, spec_.runs) + 1, {});
      space.windows = &windows;
      return schedule(std::move(space), true, target);
    };
    const bool is_exact = spec_.op->exact() != nullptr && !spec_.map;
    checker.compare(round, t, t.result_shape(), is_exact ? strictness::bits : strictness::rounding, slide);
  }

  windows_spec spec_;
};

class windows_family final : public family {
 public:
  constexpr windows_family() : family(kernel_family::windows) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return windows_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = access_pattern::general(space.kept_rank(), 1);
    out.lies_in_rows = interleaved_rows(space) <= most_staged_rows;
    out.windows = class_of(*space.windows);
    return out;
  }
  u32 other_bindings(const call& c) const override {
    return static_cast<u32>(c.outputs.size()) + (class_of(*c.groups.windows).is_wide ? 1 : 0);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<windows_kernels>(specify_windows(work, wanted, device));
  }
  u64 scratch_bytes(const request& /*work*/) const override { return ticket_bytes; }

  tuning_case case_of(u64 elements) const override {
    const auto slide = [](input& /*in*/, grouping& groups) { groups = grouping_by({.width = 24, .before = 23}); };
    return {.extents = elements, .reduced_axes = 0b1, .complete = slide};
  }
  reducer_ptr tuning_operator() const override { return wavefold::op::sum.bind<float>().op; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::windows_plan>(in, *work.op, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::vector_windows_plan>(in, *work.op);
  }
};

}  // namespace wavefold::detail
