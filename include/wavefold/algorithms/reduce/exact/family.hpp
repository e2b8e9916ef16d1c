// The family of one exact sum.
#pragma once

#include "wavefold/algorithms/reduce/exact/kernel.hpp"
#include "wavefold/algorithms/reduce/flat/family.hpp"
#include "wavefold/ops/exact.hpp"

namespace wavefold::detail {

class exact_family final : public flat_family {
 public:
  constexpr exact_family() : flat_family(kernel_family::exact, {.one_result = true, .finishes = false}) {}

  bool accepts(const iteration_space& space, const reducer* op) const override {
    return space.kept_rank() == 0 && op->exact() != nullptr;
  }
  reducer_ptr tuning_operator() const override { return wavefold::op::exact_sum.bind<float>().op; }

  /// The kernel's windows need shared memory. Without it, an exact sum runs in the flat kernel like any other operator.
  const reduction_family& runnable(const reducer& op, const settings& wanted,
                                   const device_capabilities& device) const override {
    const bool fits =
        op.exact() != nullptr && kernels::most_exact_lanes(*op.exact(), device) >= std::max(device.subgroup_size, 1U);
    if (fits && wanted.strategy != strategy::workgroup) return *this;
    return the<flat_family>;
  }

  reduction_limits limits(const reduction_spec& spec, reduction_limits /*usual*/) const override {
    const exact_form& form = *spec.op->exact();
    return {kernels::most_exact_lanes(form, spec.device), kernels::most_exact_items(form)};
  }

  void write_kernel(kernels::reduction_context& k) const override { kernels::exact_kernel(k).build(); }
};

}  // namespace wavefold::detail
