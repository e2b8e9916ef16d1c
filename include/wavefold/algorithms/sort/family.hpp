// What the two families of sorting kernels share: their spaces, their check and their host plans.
#pragma once

#include "wavefold/algorithms/sort/host.hpp"
#include "wavefold/schedule/cutting.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

inline iteration_space sort_space(const call& c) {
  iteration_space space = space_maker::reducing(c, true);
  space.accesses[space.operand_count] = {};  // The positions served only to keep the axes in order.
  return space;
}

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
  sort_kernels(kernel_family family, sort_spec specified)
      : kernel_set(family, specified.tuning), spec_(std::move(specified)) {}

  /// With `few_keys` most elements tie, which shows whether they keep their order.
  void compare(kernel_check& checker, std::string_view round, u64 length, u64 rows, bool few_keys) const {
    const u32 reduced = spec_.reduced_rank;
    shape extents = row_extents(reduced, std::min<u32>(reduced + spec_.kept_rank, max_rank), length, rows);
    if (reduced > 1) extents[reduced - 1] = length >> (reduced - 1);
    if (extents[reduced - 1] == 0) return;
    const synthetic_layout shaped = synthetic_layout::with_gaps(extents, reduced - 1, 1, 1);
    kernel_check::mirrored_input t = checker.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      const u64 random = checker.random(o, i);
      return is_floating(type) ? benign_bits(type, few_keys ? scrambled(random % 3) : random)
             : few_keys        ? scrambled(random % 3)
                               : random;
    });
    t.device_groups = t.host_groups = {.reduced_axes = (1U << reduced) - 1, .yields = yield::mapped};
    const auto sort = [&](const call& c, const launch_target& target) { return schedule(sort_space(c), true, target); };
    checker.compare(round, t, shaped.room, strictness::bits, sort, shaped);
  }

  const sort_spec spec_;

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
    return make_shared_opaque<host::sort_plan>(in, work, key_mask_, rewrite);
  }
  std::shared_ptr<const plan_engine> fast_host_plan(const input& in, const request& work) const final {
    return make_shared_opaque<host::sort_plan>(in, work, ~0U, std::nullopt);
  }

 protected:
  constexpr sort_family(kernel_family named, u32 key_mask) : family(named), key_mask_(key_mask) {}
  ~sort_family() = default;

  /// Each element's key is its own first word, that many times.
  template <u32 Words>
  static void key_by_bits(input& in, grouping& /*groups*/) {
    ir::builder b;
    const ir::value x = b.parameter(ir::type_of(in.operands[0].type));
    ir::values results(Words, ir::to_words({&x, 1})[0]);
    results.push_back(x);
    in.map = std::make_shared<const ir::expression>(b.finish(results));
  }

 private:
  u32 key_mask_;
};

}  // namespace wavefold::detail
