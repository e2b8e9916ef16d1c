// The family that runs a whole `map_along` in one kernel.
#pragma once

#include "wavefold/algorithms/map_along/check.hpp"
#include "wavefold/algorithms/map_along/host.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

class along_kernels final : public kernel_set {
 public:
  along_kernels(const request& work, const along_specifier& specifier)
      : kernel_set(kernel_family::map_along, {}), has_general_(work.general != nullptr) {
    add(specifier.specify());
    if (has_general_) add(specifier.specify_general());
    lowered = specs_[0].tuning;
  }

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    out.reserve(specs_.size());
    for (const along_spec& spec : specs_) out.push_back(kernels::along_kernel(spec).generate());
    return out;
  }

  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const override {
    return along_scheduler{specs_, built, has_general_, target}.schedule(space);
  }

  void check(kernel_check& checker) const override {
    for (std::size_t kernel = 0; kernel < specs_.size(); ++kernel) {
      if (!specs_[kernel].is_fold) along_check(checker, specs_, built, kernel).run();
    }
  }

 private:
  void add(along_spec spec) {
    specs_.push_back(spec);
    spec.is_fold = true;
    if (spec.splits() && !spec.tuning.single_launch) specs_.push_back(spec);
  }

  std::vector<along_spec> specs_;
  bool has_general_;
};

class map_along_family final : public family {
 public:
  constexpr map_along_family() : family(kernel_family::map_along) {}

  iteration_space space_of(const call& c, const reducer* /*op*/) const override { return row_space(c); }
  access_pattern pattern_of(const iteration_space& space) const override { return row_pattern(space); }
  u32 other_bindings(const call& c) const override {
    return static_cast<u32>(c.outputs.size()) + (c.groups.rows->is_one_pass() ? 1 : 0);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<along_kernels>(work, along_specifier(work, wanted, device));
  }
  u64 scratch_bytes(const request& work) const override { return work.rows->is_one_pass() ? mebibyte : ticket_bytes; }

  /// Rows that need the largest workgroup, each divided by its sum.
  tuning_case case_of(u64 elements) const override {
    constexpr u64 length = 16384;
    return {.extents = {std::max<u64>(elements / length, 2), length},
            .reduced_axes = 0b10,
            .yields = yield::mapped,
            .complete = normalise};
  }
  reducer_ptr tuning_operator() const override { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& /*in*/, const request& /*work*/,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::row_plan>(rewrite);
  }

 private:
  static void normalise(input& in, grouping& groups) {
    const scalar type = in.operands[0].type, real = is_floating(type) ? computed_as(type) : type;
    in.operands.push_back({{nullptr, real, stretch({}, in.extents)}, &supplied_operand});
    ir::builder b;
    const ir::value x = b.parameter(ir::type_of(type)), sum = b.parameter(x.type()), yes = b.truth(true);
    const ir::value scaled = ir::cast(is_floating(type) ? x * (1 / sum) : x - sum, real, type);
    in.map = std::make_shared<const ir::expression>(b.finish(ir::values{x, yes, scaled, yes, yes}));
    groups.rows = std::make_shared<const row_program>(row_program{.stages = {{make_sum({&type, 1}, {&real, 1}), 0, 1}},
                                                                  .first_output_part = 2,
                                                                  .needs_final_pass = true,
                                                                  .key = {}});
  }
};

}  // namespace wavefold::detail
