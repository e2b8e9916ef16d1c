// The families that scan, which share their kernels.
#pragma once

#include "wavefold/algorithms/scan/check.hpp"
#include "wavefold/algorithms/scan/host.hpp"
#include "wavefold/algorithms/scan/vector_host.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

class scan_kernels final : public prefix_kernels<kernels::scan_kernel, scan_scheduler, scan_check> {
 public:
  scan_kernels(kernel_family family, prefix_specs specs, scalar offset_type)
      : prefix_kernels(family, std::move(specs)), offset_type_(offset_type) {}

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out = prefix_kernels::generate();
    const prefix_spec& first = specs_.all[0];
    if (first.segmented)
      out.push_back(kernels::mark_kernel({first.tuning, first.device, nullptr, {{&buffer_operand, offset_type_}}, {}})
                        .in_role("marks"));
    return out;
  }

 private:
  scalar offset_type_;
};

/// The families of scans differ only in the spaces that they accept and the shapes that they are tuned for.
class scan_family : public family {
 public:
  constexpr explicit scan_family(kernel_family named) : family(named, kernels::cascade_run) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const final { return space_maker::reducing(c, true); }
  /// `scan` takes one row, and `short_scan` rows of up to 256 bytes, several of which share a subgroup.
  bool accepts(const iteration_space& space, const reducer* /*op*/) const override {
    if (name == kernel_family::short_scan)
      return space.length() * space.lead().element_bytes <= 256 && space.lead().steps[0] == 1;
    return name != kernel_family::scan || space.kept_rank() == 0;
  }

  access_pattern pattern_of(const iteration_space& space) const final {
    if (!space.segmented) return prefix_pattern(space);
    access_pattern out = prefix_pattern(without_segments(space));
    ++out.kept_rank;
    out.segmented = true;
    return out;
  }
  /// An output and the scratch.
  u32 other_bindings(const call& /*c*/) const final { return 2; }
  bool suits(const settings& tuned, const device_capabilities& device) const final {
    return name == kernel_family::scan || kernels::workgroup::has_teams(tuned, device);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const final {
    const reducer_ptr op = work.layout.segmented ? make_reducer<restarting_reducer>(work.op) : work.op;
    return make_shared_opaque<scan_kernels>(
        name, prefix_specifier(work, op, wanted, device).specify(static_cast<u32>(work.results.size())),
        work.offset_type);
  }

  u64 scratch_bytes(const request& work) const final { return scratch_for_input(work.input_bytes, 128); }

  tuning_case case_of(u64 elements) const override {
    if (name == kernel_family::segmented_scan) return tuning_case::of_segments(elements, yield::inclusive);
    if (name == kernel_family::scan) return {.extents = elements, .reduced_axes = 0b1, .yields = yield::inclusive};
    const u64 length = name == kernel_family::short_scan ? 16 : 1024;
    return {.extents = {elements / length, length}, .reduced_axes = 0b10, .yields = yield::inclusive};
  }
  reducer_ptr tuning_operator() const final { return wavefold::op::sum.bind<float>().op; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const final {
    return make_shared_opaque<host::scan_plan>(name, in, work.op, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const final {
    return make_shared_opaque<host::vector_scan_plan>(name, in, work.op);
  }
};

template <kernel_family Name>
struct scan_family_named final : scan_family {
  constexpr scan_family_named() : scan_family(Name) {}
};
using whole_scan_family = scan_family_named<kernel_family::scan>;
using short_scan_family = scan_family_named<kernel_family::short_scan>;
using axis_scan_family = scan_family_named<kernel_family::axis_scan>;
using segmented_scan_family = scan_family_named<kernel_family::segmented_scan>;

}  // namespace wavefold::detail
