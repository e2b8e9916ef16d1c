// The part of the family interface that all reductions implement alike.
#pragma once

#include "wavefold/algorithms/reduce/check.hpp"
#include "wavefold/algorithms/reduce/specify.hpp"
#include "wavefold/host/plan.hpp"
#include "wavefold/host/vector_plan.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

class reduction_kernels final : public kernel_set {
 public:
  explicit reduction_kernels(reduction_specs specs)
      : kernel_set(specs.all[0].family->name, specs.all[0].tuning), specs_(std::move(specs)) {}

  std::vector<kernels::generated_kernel> generate() const override {
    std::vector<kernels::generated_kernel> out;
    for (const reduction_spec& spec : specs_.all) {
      kernels::reduction_context k(spec);
      spec.family->write_kernel(k);
      const std::string_view role = spec.reads_states ? "fold" : spec.is_first_pass ? "first_pass" : "";
      out.push_back(k.finish(k.group.pinned_subgroup_size(), k.group.shared_words()).in_role(role));
    }
    return out;
  }

  bool schedule(iteration_space space, bool finishes, const launch_target& target) const override {
    return reduction_scheduler(specs_, built, target).schedule(std::move(space), finishes);
  }

  void check(kernel_check& checker) const override {
    reduction_check main(checker, specs_, built, 0);
    main.check_kernel();
    if (!specs_.has_general) return;
    main.check_folds();
    reduction_check(checker, specs_, built, 1).check_kernel();
  }

 private:
  reduction_specs specs_;
};

class basic_reduction : public reduction_family {
 public:
  iteration_space space_of(const call& c, const reducer* op) const override {
    if (op->ordered) return space_maker::reducing(c, true);
    iteration_space space = space_maker::reducing(c, op->indexed, true);
    space.pair_transposed_axes(space.reduced_rank, kernels::blocks::rows);
    return space;
  }

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
    const strided_access& positions = space.positions();
    for (u32 axis = 0; axis < space.reduced_rank && positions.steps != strided_access{}.steps; ++axis) {
      out.dense_positions = out.dense_positions && positions.steps[axis] == static_cast<i64>(space.product(0, axis));
    }
    vector_finder vectors(space,
                          {traits.across_outputs ? space.reduced_rank : 0, traits.peels && space.reduced_rank == 1});
    for (u32 i = 0; i < space.operand_count; ++i) {
      vectors.describe_operand(i, out);
      out.transposed[i] = !traits.across_outputs && !traits.keeps_order && space.reduced_rank > 1 &&
                          space.lies_along(space.accesses[i], 1, kernels::blocks::rows);
    }
    out.dense_positions = out.dense_positions && !out.has_transposed();
    out.tiled = traits.takes_tiles && space.crosses_image() && !out.has_transposed();
    return out;
  }

  /// Without shuffles, as on ROCm, the subgroup strategies allow no team size between one lane and the workgroup.
  bool suits(const settings& tuned, const device_capabilities& device) const override {
    return traits.one_result || kernels::workgroup::has_teams(tuned, device);
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<reduction_kernels>(reduction_specifier(work, wanted, device).specify(*this));
  }

  /// 1 MiB for one result, at any size. Many results get 1/64 of the input on top, up to 16 MiB in all.
  u64 scratch_bytes(const request& work) const override {
    return work.ranks()[0] == 0 ? mebibyte : scratch_for_input(work.input_bytes, 64);
  }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const override {
    return make_shared_opaque<host::plan>(in, work.op, hardware_threads(), rewrite);
  }

  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const override {
    if (!host::vector_plan::serves(*work.op)) return host_plan(in, work, {});
    return make_shared_opaque<host::vector_plan>(in, work.op);
  }

  reducer_ptr tuning_operator() const override { return wavefold::op::sum.bind<float>().op; }

  void cut_reduced(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) const override {
    scheduler.cut_reduced(piece, parts, 1);
  }

 protected:
  using reduction_family::reduction_family;
  ~basic_reduction() = default;
};

}  // namespace wavefold::detail
