// The family of counts, sums, means, variances and extremes by key, and of histograms, with integer atomics.
#pragma once

#include "wavefold/algorithms/by_key/atomic/schedule.hpp"
#include "wavefold/algorithms/by_key/family.hpp"

namespace wavefold::detail {

class tally_family final : public keyed_family {
 public:
  constexpr tally_family() : keyed_family(kernel_family::tally) {}

  access_pattern pattern_of(const iteration_space& space) const override {
    access_pattern out = ranks_and_keys(space);
    iteration_space piece = space;
    --piece.rank;
    out.is_sparse = space.outputs() > few_cells &&
                    piece.product(0, piece.rank) <= std::min(elements_for_a_cell * space.outputs(), few_elements);
    describe_loads(as_one_run(std::move(piece)), out);
    return out;
  }

  std::shared_ptr<kernel_set> specify(const request& work, const settings& wanted,
                                      const device_capabilities& device) const override {
    return make_shared_opaque<atomic_kernels>(work, wanted, device);
  }

  u64 scratch_bytes(const request& work) const override {
    return scratch_for(u64{4} * kernels::form_of(work)->words() * ((u64{1} << work.layout.cell_bits) + 1));
  }

  tuning_case case_of(u64 elements) const override { return case_with(1024, elements); }
  reducer_ptr tuning_operator() const override { return make_reducer<keyed_reducer>(op::sum.bind<float>().op); }

 private:
  /// With over 4096 cells, at most 64 elements for each and 2^21 in all, atomics in scratch take less time than
  /// clearing and flushing a table in each workgroup.
  static constexpr u64 few_cells = 4096, elements_for_a_cell = 64, few_elements = 1 << 21;
};

}  // namespace wavefold::detail
