// The family of one result.
#pragma once

#include "wavefold/algorithms/reduce/flat/check.hpp"
#include "wavefold/algorithms/reduce/flat/kernel.hpp"

namespace wavefold::detail {

class flat_family : public team_family {
 public:
  constexpr flat_family() : team_family(kernel_family::flat, {.one_result = true, .takes_tickets = true}) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return space.kept_rank() == 0; }
  tuning_case case_of(u64 elements) const override { return {elements}; }

  const reduction_family& fold_family() const override { return the<flat_family>; }
  void write_kernel(kernels::reduction_context& k) const override { kernels::flat_kernel(k); }
  void check(reduction_check& checker) const override { one_result_check(checker).run(); }

 protected:
  using team_family::team_family;

 private:
  u64 team_lanes(const team_sizes& sizes, u64 /*vectors*/, u64 /*tasks*/) const override { return sizes.workgroup(); }
};

}  // namespace wavefold::detail
