// The families that scan. They share their kernels, and differ in the shapes that they are tuned for.
#pragma once

#include "wavefold/algorithms/scan/check.hpp"
#include "wavefold/algorithms/scan/host.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

class scan_kernels final : public kernel_set {
 public:
  scan_kernels(kernel_family family, scan_specs specs, scalar offset_type)
      : specs_(std::move(specs)), offset_type_(offset_type) {
    name = family;
    lowered = specs_.all[0].tuning;
  }

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.all.size() + 2);
    for (const scan_spec& spec : specs_.all) out.push_back(kernels::scan_kernel(spec).generate());
    if (const std::optional<scan_spec> once = specs_.looking_back())
      out.push_back(kernels::scan_kernel(*once).generate());
    const scan_spec& first = specs_.all[0];
    if (first.segmented)
      out.push_back(kernels::mark_kernel({first.tuning, first.device, nullptr, {{&buffer_operand, offset_type_}}, {}}));
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    return scan_scheduler(specs_, built, target).schedule(space);
  }

  void check(kernel_check& checker) const override {
    for (std::size_t kernel = 0; kernel < specs_.all.size(); kernel += specs_.per_layout)
      scan_check(checker, specs_, built, kernel).run();
  }

 private:
  scan_specs specs_;
  scalar offset_type_;
};

/// One row: the whole input.
class scan_family : public family {
 public:
  constexpr scan_family() : scan_family(kernel_family::scan) {}

  /// Offsets are the inclusive scan, one place on.
  iteration_space space_of(const call& c, const reducer* /*op*/) const final {
    iteration_space space = space_maker::reducing(c, true);
    if (c.groups.yields != yield::offsets) return space;
    strided_access& sink = space.accesses.back();
    sink.first += static_cast<u64>(sink.steps[0] = c.outputs[0].where.steps[0]);
    return space;
  }
  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return space.kept_rank() == 0; }

  access_pattern pattern_of(const iteration_space& space) const final {
    if (!space.segmented) return scan_pattern(space);
    access_pattern out = scan_pattern(without_segments(space));
    ++out.kept_rank;
    return out;
  }
  bool suits(const settings& tuned, const device_capabilities& device) const final {
    return name == kernel_family::scan || kernels::workgroup::has_teams(tuned, device);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const final {
    const bool segmented = name == kernel_family::segmented_scan;
    const auto fields = static_cast<u32>(work.results.size());
    const scan_specifier specifier(work, segmented ? make_reducer<restarting_reducer>(work.op) : work.op, wanted,
                                   device, kept_rank_of(work) != 0);
    scan_specs specs;
    specifier.add_kernels(specs.all, work.layout, fields, segmented);
    specs.per_layout = specs.all.size();
    if (work.general != nullptr)
      specifier.add_kernels(specs.all, access_pattern::general(work.general_ranks[0], work.general_ranks[1]), fields,
                            segmented);
    return make_shared_opaque<scan_kernels>(name, std::move(specs), work.offset_type);
  }

  u64 scratch_bytes(const request& work) const final { return scan_scratch_bytes(work); }

  tuning_case case_of(u64 elements) const override {
    return {.extents = elements, .reduced_axes = 0b1, .yields = yield::inclusive};
  }
  reducer_ptr tuning_operator() const final { return wavefold::op::sum.bind<float>().op; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const reducer_ptr& op, scalar_list /*results*/,
                                               const host::rewrite& rewrite) const final {
    return make_shared_opaque<host::scan_plan>(name, in, op, rewrite);
  }

 protected:
  constexpr explicit scan_family(kernel_family named) : family(named, kernels::cascade_run) {}

 private:
  static u32 kept_rank_of(const request& work) {
    return work.general != nullptr ? work.general_ranks[0] : work.layout.kept_rank;
  }
};

/// Rows so short that the lanes of a subgroup should share several.
class short_scan_family final : public scan_family {
 public:
  constexpr short_scan_family() : scan_family(kernel_family::short_scan) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override {
    return space.length() * space.lead().element_bytes <= most_row_bytes && space.lead().steps[0] == 1;
  }
  tuning_case case_of(u64 elements) const override {
    return {.extents = {elements / 16, 16}, .reduced_axes = 0b10, .yields = yield::inclusive};
  }

 private:
  static constexpr u64 most_row_bytes = 256;
};

class axis_scan_family final : public scan_family {
 public:
  constexpr axis_scan_family() : scan_family(kernel_family::axis_scan) {}

  bool accepts(const iteration_space& /*space*/, const reducer* /*op*/) const override { return true; }
  tuning_case case_of(u64 elements) const override {
    return {.extents = {elements / 1024, 1024}, .reduced_axes = 0b10, .yields = yield::inclusive};
  }
};

class segmented_scan_family final : public scan_family {
 public:
  constexpr segmented_scan_family() : scan_family(kernel_family::segmented_scan) {}

  bool accepts(const iteration_space& /*space*/, const reducer* /*op*/) const override { return true; }
  tuning_case case_of(u64 elements) const override {
    constexpr u64 mean = 64;
    tuning_case out{.extents = elements, .reduced_axes = 0b1, .yields = yield::inclusive};
    for (u64 i = 0; i <= elements / mean; ++i) out.offsets.push_back(static_cast<u32>(mean * i + scrambled(i) % mean));
    return out;
  }
};

}  // namespace wavefold::detail
