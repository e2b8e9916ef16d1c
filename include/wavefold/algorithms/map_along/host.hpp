// Runs a `row_program` plainly on the host, as the check's oracle: a reduction for each stage, and then assignments.
#pragma once

#include "wavefold/algorithms/map_along/fusion.hpp"
#include "wavefold/algorithms/store/algorithm.hpp"
#include "wavefold/host/plan.hpp"

namespace wavefold::detail::host {

class row_plan final : public plan_base {
 public:
  explicit row_plan(rewrite change) : plan_base(kernel_family::map_along), change_(std::move(change)) {}

  void run(const call& c) const override {
    const row_program& program = *c.groups.rows;
    const grouping rows{c.groups.reduced_axes, {}, true};
    device memory;
    input in = c.in;
    for (const row_program::stage& stage : program.stages) {
      input reduced = in;
      reduced.map = std::make_shared<const ir::expression>(map_of(stage, *in.map->whole()));
      std::vector<array> results;
      for (const scalar type : stage.op->results) {
        const array& result = results.emplace_back(private_array(memory, type, rows.result_shape(in.extents), {}));
        *std::ranges::find(in.operands, &supplied_operand, &operand::kind) =
            stored({result.data, type, stretch(result.where, in.extents)});
      }
      plan(reduced, stage.op, hardware_threads(), change_).run({reduced, rows, results});
    }
    for (const bool of_rows : {false, true}) {
      const plain_assignment part(in, program, c.outputs, rows.reduced_axes, of_rows);
      if (!part.outputs.empty())
        store_plan(part.in, types_of(part.outputs), change_).run({part.in, grouping::elementwise(), part.outputs});
    }
  }

 private:
  rewrite change_;
};

}  // namespace wavefold::detail::host
