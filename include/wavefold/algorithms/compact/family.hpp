// The family that keeps some elements, in order. Its operator is a `counter`, which decides what is kept.
#pragma once

#include "wavefold/algorithms/compact/check.hpp"
#include "wavefold/algorithms/compact/host.hpp"
#include "wavefold/algorithms/compact/vector_host.hpp"
#include "wavefold/ops/counting.hpp"

namespace wavefold::detail {

class packing_kernels final : public prefix_kernels<kernels::packing_kernel, packing_scheduler, packing_check> {
 public:
  using prefix_kernels::prefix_kernels;

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out = prefix_kernels::generate();
    const prefix_spec& first = specs_.all[0];
    prefix_spec closing{{first.tuning, first.device, first.op, {}, {}}, false, first.finds_runs};
    closing.field_count = first.finds_runs ? 2 : 1;
    closing.state_words = first.state_words;
    out.push_back(kernels::packing_kernel(closing).close().in_role("count"));
    return out;
  }
};

class compaction_family final : public family {
 public:
  constexpr compaction_family() : family(kernel_family::compaction, kernels::cascade_run) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return packing_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override {
    return prefix_pattern(without_sinks(space));
  }
  /// An output and the scratch. The last kernel has no operands, and two outputs.
  u32 other_bindings(const call& /*c*/) const override { return 2; }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    const u32 staged_words = kernels::packing_kernel::staged_words(work.results, work.yields == yield::runs);
    return make_shared_opaque<packing_kernels>(name, prefix_specifier(work, work.op, wanted, device, staged_words)
                                                         .specify(static_cast<u32>(work.results.size()) - 1));
  }
  u64 scratch_bytes(const request& work) const override { return scratch_for_input(work.input_bytes, 128); }

  tuning_case case_of(u64 elements) const override {
    return {.extents = elements, .reduced_axes = 0b1, .yields = yield::packed};
  }
  reducer_ptr tuning_operator() const override { return make_kept_counter(scalars<float>); }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::packing_plan>(in, work, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    return make_shared_opaque<host::vector_packing_plan>(in, work);
  }
};

}  // namespace wavefold::detail
