// What the families of sorting kernels share: their spaces, their check and their host plans.
#pragma once

#include "wavefold/algorithms/sort/host.hpp"
#include "wavefold/schedule/cutting.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

/// The last `extras` outputs are temporaries with sizes of their own, which their accesses reach as one record each.
inline iteration_space sort_space(const call& c, std::size_t extras = 0) {
  const grouping rows{.reduced_axes = c.groups.reduced_axes, .yields = yield::mapped};
  iteration_space space = space_maker::reducing({c.in, rows, c.outputs.first(c.outputs.size() - extras)}, true);
  space.accesses[space.operand_count] = {};  // The positions served only to keep the axes in order.
  const auto as_one_record = [](const array& dense) {
    strided_access access = strided_access::of(dense);
    access.record = static_cast<i64>(dense.where.size() - 1);
    return access;
  };
  if (c.groups.offsets) space.accesses[space.operand_count + 1] = as_one_record(*c.groups.offsets);
  for (const array& extra : c.outputs.last(extras)) space.accesses.push_back(as_one_record(extra));
  return space;
}

/// Rows for a check, and the layout of their outputs.
struct rows_to_sort {
  /// With `few_keys` most elements tie, which shows whether they keep their order.
  rows_to_sort(kernel_check& checker, const sort_spec& spec, u64 length, u64 rows, bool few_keys) {
    const u32 reduced = spec.reduced_rank;
    shape extents = row_extents(reduced, std::min<u32>(reduced + spec.kept_rank, max_rank), length, rows);
    if (reduced > 1) extents[reduced - 1] = length >> (reduced - 1);
    shaped = synthetic_layout::with_gaps(extents, reduced - 1, 1, 1);
    data = checker.make(spec, shaped, [&](std::size_t o, scalar type, u64 i) {
      const u64 random = few_keys ? scrambled(checker.random(o, i) % 3) : checker.random(o, i);
      return is_floating(type) ? benign_bits(type, random) : random;
    });
    data.device_groups = data.host_groups = {.reduced_axes = (1U << reduced) - 1, .yields = yield::mapped};
  }

  synthetic_layout shaped;
  kernel_check::mirrored_input data;
};

template <std::derived_from<sort_spec> Spec>
class sort_kernels : public kernel_set {
 public:
  /// The steps of a sort see to it that every operand and output fits a binding, so only the rows are divided.
  bool schedule(iteration_space space, bool /*finishes*/, const launch_target& target) const final {
    const auto further_cut = [&](const iteration_space& piece) {
      const u64 rows = std::max<u64>(std::min(target.policy.max_work / piece.length(), most_rows(piece, target)), 1);
      return cut_evenly(piece, parts_needed{1, divide_up(piece.outputs(), rows)}, target.policy);
    };
    return for_each_piece(space, target.policy, further_cut,
                          [&](const iteration_space& piece) { return launch(piece, target), true; });
  }

 protected:
  sort_kernels(kernel_family family, Spec specified)
      : kernel_set(family, specified.tuning), spec_(std::move(specified)) {}

  void compare(kernel_check& checker, std::string_view round, u64 length, u64 rows, bool few_keys) const {
    if (length >> (spec_.reduced_rank - 1) == 0) return;
    const rows_to_sort made(checker, spec_, length, rows, few_keys);
    const auto sort = [&](const call& c, const launch_target& target) { return schedule(sort_space(c), true, target); };
    checker.compare(round, made.data, made.shaped.room, strictness::bits, sort, made.shaped);
  }

  const Spec spec_;

 private:
  virtual u64 most_rows(const iteration_space& space, const launch_target& target) const = 0;
  virtual void launch(const iteration_space& space, const launch_target& target) const = 0;
};

class sort_family : public family {
 public:
  iteration_space space_of(const call& c, const reducer* /*op*/) const final { return sort_space(c); }
  reducer_ptr tuning_operator() const final { return nullptr; }

  std::shared_ptr<const plan_engine> host_plan(const input& in, const request& work,
                                               const host::rewrite& rewrite) const final {
    return make_shared_opaque<host::sort_plan>(in, work, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const final {
    return make_shared_opaque<host::sort_plan>(in, work, std::nullopt);
  }

 protected:
  using family::family;
  ~sort_family() = default;

  /// Each element's key is that many of its own low bits.
  template <u32 Bits>
  static void key_by_bits(input& in, grouping& groups) {
    ir::builder b;
    const ir::value x = b.parameter(ir::type_of(in.operands[0].type));
    in.map = std::make_shared<const ir::expression>(b.finish(ir::values{ir::to_words({&x, 1})[0], x}));
    groups.order = std::make_shared<const ordering>(ordering{.types = {}, .key_bits = Bits});
  }
};

}  // namespace wavefold::detail
