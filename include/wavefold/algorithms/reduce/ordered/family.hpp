// The family that reduces by an operator that need not commute, whole or along axes. It walks each row in order.
#pragma once

#include "wavefold/algorithms/reduce/shared.hpp"
#include "wavefold/ops/ordered.hpp"
#include "wavefold/schedule/in_order_shape.hpp"

namespace wavefold::detail {

class ordered_family : public basic_reduction {
 public:
  constexpr ordered_family() : ordered_family(kernel_family::ordered, 0) {}

  bool accepts(const iteration_space& /*space*/, const reducer* op) const final { return op->ordered; }
  tuning_case case_of(u64 elements) const override { return {elements}; }
  reducer_ptr tuning_operator() const final { return wavefold::op::last.bind<float>().op; }

  const reduction_family& fold_family() const final { return unsegmented(); }
  /// Defined below. If it were virtual, GCC would emit the whole class in every file.
  static const reduction_family& unsegmented();
  /// Each load needs its own exchange between lanes, so a batch has at most 8.
  void shape_batch(reduction_spec& spec, u32 /*element_bytes*/) const final { spec.loads = std::min(spec.loads, 8U); }

  void write_kernel(kernels::reduction_context& k) const override {
    using kernels::in_order_pass;
    const in_order_pass rows(k, k.group, k.declare_arguments<kernels::in_order_arguments>(), true);
    const auto lift = [&](const in_order_pass::vector& v) {
      return kernels::states{k.spec.reads_states ? combine_items(k.op, v.items) : k.op.lift(v.items)};
    };
    rows.for_each_task([&](const in_order_pass::task& t) {
      const ir::values state = rows.reduce(t, lift, true);
      ir::when(t.is_live && rows.rank() == 0, [&] { k.deliver(t.kept, t.run, k.op.advance(state, k.origin())); });
    });
  }

  void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const override {
    const reduction_spec& spec = scheduler.specs.all[kernel];
    const u64 foldable = std::max<u64>(spec.tuning.workgroup_size * kernels::cascade_run, kernels::max_tiles_per_lane);
    const u64 room =
        std::min(scheduler.room_states(piece.free), spec.reads_states ? 0 : piece.space.outputs() * foldable);
    const in_order_shape shape(spec, scheduler.target.policy, piece.space,
                               {.state_room = room, .least_gain = 2, .head = head_of(spec, piece.space)});
    if (shape.parts.any() && !spec.reads_states) return scheduler.cut(piece, shape.parts);
    const auto launch = [&](const iteration_space& space, bool finishes) {
      scheduler.writer(kernel, space, finishes).launch(shape.groups_for(shape.runs), shape.arguments_for(shape.runs));
    };
    if (shape.runs == 1) return launch(piece.space, piece.finishes);
    launch(scheduler.into_states(piece.space, shape.runs, 0, piece.free), false);
    scheduler.fold(piece, shape.runs);
  }

  void cut_reduced(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) const final {
    scheduler.cut_reduced(piece, in_order(piece.space, parts, scheduler.target.policy), 1);
  }

  /// Teams of one lane, narrow teams, then rows that are split between teams.
  void check(reduction_check& checker) const override {
    const u64 each = u64{checker.spec.width} * checker.spec.loads;
    checker.check_shape(each, checker.lanes() + 3);
    checker.check_shape(7 * each - 1, 35);
    checker.checker.set_launch(checker.spec.kept_rank == 0 ? 3 : 16);
    checker.check_shape(4 * checker.tile() + 5, 2);
  }

 protected:
  constexpr ordered_family(kernel_family named, u32 own_bindings)
      : basic_reduction(named, {.own_bindings = own_bindings, .keeps_order = true}, kernels::cascade_run) {}

 private:
  /// The most elements that an aligned vector may have before a row's first.
  static u64 head_of(const reduction_spec& spec, const iteration_space& space) {
    u64 misaligned = 0;
    for (std::size_t i = 0; i < spec.operands.size(); ++i) {
      if (spec.operands[i].mode != kernels::load_mode::wide) continue;
      const strided_access records = records_of(space.accesses[i], spec.operands[i].field.spacing);
      misaligned |= records.first;
      for (u32 axis = 1; axis < space.rank; ++axis) misaligned |= static_cast<u64>(records.steps[axis]);
    }
    return misaligned % spec.width == 0 ? 0 : spec.width - 1;
  }
};

inline const reduction_family& ordered_family::unsegmented() { return the<ordered_family>; }

}  // namespace wavefold::detail
