// The family that keeps some elements, in order. Its operator is a `counter`, which says which.
#pragma once

#include "wavefold/algorithms/compact/check.hpp"
#include "wavefold/algorithms/compact/host.hpp"

namespace wavefold::detail {

class packing_kernels final : public kernel_set {
 public:
  explicit packing_kernels(scan_specs specs) : specs_(std::move(specs)) {
    name = kernel_family::compaction;
    lowered = specs_.all[0].tuning;
  }

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.all.size() + 2);
    for (const scan_spec& spec : specs_.all)
      out.push_back(spec.field_count == 0 ? kernels::scan_kernel(spec).generate()
                                          : kernels::packing_kernel(spec).pack());
    if (const std::optional<scan_spec> once = specs_.looking_back())
      out.push_back(kernels::packing_kernel(*once).pack());
    scan_spec closing{{specs_.all[0].tuning, specs_.all[0].device, specs_.all[0].op, {}, {}}};
    closing.field_count = static_cast<const counter&>(*closing.op).gives_bounds ? 2 : 1;
    out.push_back(kernels::packing_kernel(closing).close());
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    return packing_scheduler(specs_, built, target).schedule(space);
  }

  void check(kernel_check& checker) const override {
    for (std::size_t kernel = 0; kernel < specs_.all.size(); kernel += specs_.per_layout)
      packing_check(checker, specs_, built, kernel).run();
  }

 private:
  scan_specs specs_;
};

class compaction_family final : public family {
 public:
  constexpr compaction_family() : family(kernel_family::compaction, kernels::cascade_run) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return packing_space(c); }
  bool accepts(const iteration_space& /*space*/, const reducer* /*op*/) const override { return true; }
  access_pattern pattern_of(const iteration_space& space) const override { return scan_pattern(without_sinks(space)); }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    const auto fields = static_cast<u32>(work.results.size()) - 1;
    const scan_specifier specifier(work, work.op, wanted, device, false,
                                   kernels::packing_kernel::staged_words(static_cast<const counter&>(*work.op)));
    scan_specs specs;
    specifier.add_kernels(specs.all, work.layout, fields, false);
    specs.per_layout = specs.all.size();
    if (work.general != nullptr)
      specifier.add_kernels(specs.all, access_pattern::general(0, work.general_ranks[1]), fields, false);
    return make_shared_opaque<packing_kernels>(std::move(specs));
  }
  u64 scratch_bytes(const request& work) const override { return scan_scratch_bytes(work); }

  tuning_case case_of(u64 elements) const override {
    return {.extents = elements, .reduced_axes = 0b1, .yields = yield::packed};
  }
  reducer_ptr tuning_operator() const override { return make_kept_counter(scalars<float>); }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const reducer_ptr& op, scalar_list /*results*/,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::packing_plan>(in, static_cast<const counter&>(*op), rewrite);
  }
};

}  // namespace wavefold::detail
