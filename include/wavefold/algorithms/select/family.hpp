// The families of order statistics, which serve the calls whose grouping has `ranks`.
#pragma once

#include "wavefold/algorithms/select/check.hpp"
#include "wavefold/algorithms/select/control_kernel.hpp"
#include "wavefold/algorithms/select/filter_kernel.hpp"
#include "wavefold/algorithms/select/held/planes_kernel.hpp"
#include "wavefold/algorithms/select/held/registers_kernel.hpp"
#include "wavefold/algorithms/select/host.hpp"
#include "wavefold/algorithms/select/passes_kernel.hpp"
#include "wavefold/algorithms/select/vector_host.hpp"
#include "wavefold/algorithms/select/whole_rows_kernel.hpp"

namespace wavefold::detail {

class select_kernels final : public kernel_set {
 public:
  select_kernels(kernel_family family, select_specs specs)
      : kernel_set(family, specs.lowered), specs_(std::move(specs)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    for (const select_specs::readers* each : {&specs_.preferred, &specs_.general}) {
      if (each->whole_rows) out.push_back(kernels::whole_rows_kernel(*each->whole_rows).generate());
      if (each->filter) out.push_back(kernels::filter_kernel(*each->filter).generate().in_role("filter"));
    }
    if (specs_.passes) out.push_back(kernels::passes_kernel(*specs_.passes).generate().in_role("passes"));
    if (specs_.control) out.push_back(kernels::control_kernel(*specs_.control).generate().in_role("control"));
    if (specs_.long_segments)
      out.push_back(kernels::whole_rows_kernel(*specs_.long_segments).generate().in_role("long"));
    if (specs_.searches()) out.push_back(kernels::results_kernel(specs_.results).generate().in_role("results"));
    if (const std::optional<held_rows_spec>& held = specs_.held_rows)
      out.push_back(held->team == 1 ? kernels::register_rows_kernel(*held).generate()
                                    : kernels::bit_planes_kernel(*held).generate());
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    if (specs_.held_rows && schedule_held_rows(*specs_.held_rows, built.back(), space, target)) return true;
    return specs_.searches() && select_scheduler(specs_, specs_.preferred, built, target).schedule(std::move(space));
  }

  void check(kernel_check& checker) const override {
    for (const select_specs::readers* each : {&specs_.preferred, &specs_.general})
      select_check(checker, specs_, *each, built).run();
    if (specs_.held_rows) select_check(checker, specs_, specs_.preferred, built).run_held_rows();
  }

 private:
  select_specs specs_;
};

class selection_family : public family {
 public:
  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return selection_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override { return selection_pattern(space); }
  /// The scratch, and any offsets. The kernel that writes the results has no operands.
  u32 other_bindings(const call& c) const override { return c.groups.offsets ? 2 : 1; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<select_kernels>(
        name, select_specifier(work, wanted, device).specify(name == kernel_family::short_select));
  }
  u64 scratch_bytes(const request& work) const override { return selection_scratch_bytes(work); }

  reducer_ptr tuning_operator() const override { return make_reducer<best_key_reducer>(rank_rule{scalar::float32}); }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::select_plan>(in, ranker(work.layout.ranks), rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::vector_select_plan>(in, ranker(work.layout.ranks));
  }

 protected:
  using family::family;
  ~selection_family() = default;

  static tuning_case medians_of(const shape& extents) {
    return {.extents = extents,
            .reduced_axes = 0b10,
            .ranks = std::make_shared<const ranking>(ranking{{scalar::float32}, 1, {0.5}, false})};
  }
};

/// Rows short enough for one workgroup each.
class short_select_family final : public selection_family {
 public:
  constexpr short_select_family() : selection_family(kernel_family::short_select) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return are_short(space); }
  /// Shorter rows would not fill a large workgroup, so the tuner could not compare workgroup sizes.
  tuning_case case_of(u64 elements) const override { return medians_of({std::max<u64>(elements / 16384, 2), 16384}); }
};

/// Rows that many workgroups share, and segments that may be as long as such rows.
class select_family final : public selection_family {
 public:
  constexpr select_family() : selection_family(kernel_family::select, kernels::cascade_run) {}

  /// A shorter row would be held on the chip.
  tuning_case case_of(u64 elements) const override {
    tuning_case out = medians_of({1, std::max<u64>(elements, 8192)});
    out.entry_bits = most_entry_bits;
    return out;
  }
};

}  // namespace wavefold::detail
