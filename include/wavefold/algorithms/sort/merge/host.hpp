// The check's oracle for the merge sort: the plain sort of each segment by itself. It takes no workspace.
#pragma once

#include "wavefold/algorithms/sort/host.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail::host {

class merge_oracle final : public plan_base {
 public:
  merge_oracle(const input& in, request work, const rewrite& change) : plan_base(kernel_family::short_sort) {
    work.results.pop_back();
    sorter_ = make_shared_opaque<sort_plan>(beginning_at(in, 0), work, change);
  }

  /// An element that is in no segment is one by itself, and its index counts from 0.
  void run(const call& c) const override {
    if (!c.groups.offsets) return void(sorter_->enqueue({c.in, c.groups, c.outputs.first(c.outputs.size() - 1)}));
    const array& offsets = *c.groups.offsets;
    const u64 length = c.in.extents[0], last = offsets.where.size() - 1;
    const auto bound = [&](u64 i) { return bound_at(offsets, i, length); };
    for (u64 i = 0; i < last; ++i) sort_part(c, bound(i), bound(i + 1) - bound(i), bound(i));
    for (u64 at = 0; at < length; ++at) {
      if (at < bound(0) || at >= bound(last)) sort_part(c, at, 1, 0);
    }
  }

 private:
  static input beginning_at(input in, u64 begin) {
    for (operand& o : in.operands) {
      if (o.kind == &supplied_operand) o = {{nullptr, o.type, stretch({begin, {}, {}}, in.extents)}, &number_operand};
    }
    return in;
  }

  void sort_part(const call& c, u64 first, u64 count, u64 begin) const {
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end() - 1);
    for (array& output : outputs) output.where = sliced(output.where, first, count, 1);
    const grouping rows{.reduced_axes = c.groups.reduced_axes, .yields = yield::mapped};
    sorter_->enqueue({beginning_at(sliced(c.in, first, count, 1), begin), rows, outputs});
  }

  std::shared_ptr<const plan_engine> sorter_;
};

}  // namespace wavefold::detail::host
