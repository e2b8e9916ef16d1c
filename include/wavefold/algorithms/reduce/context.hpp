// What a reduction's kernel is specialised for.
#pragma once

#include "wavefold/kernels/results.hpp"

namespace wavefold::detail {

class reduction_family;

struct reduction_spec : kernels::results_spec {
  const reduction_family* family = nullptr;
  scalar offset_type = scalar::uint32;
  bool may_be_cut = false;     ///< The kernel has the code to carry segments' states between pieces of the input.
  bool folds_splits = false;   ///< The last workgroup to arrive at an output can fold its partial states.
  bool is_first_pass = false;  ///< The kernel runs only the first pass over segments.
  u32 outputs_in_flight = 1;   ///< The outputs that a team reduces at once.
  u32 splits_in_flight = 1;    ///< The partial states per output that a lane of such a fold loads at once.
};

namespace kernels {

struct reduction_context : results_context {
  explicit reduction_context(const reduction_spec& what) : results_context(what), reduction(what) {}

  const reduction_spec& reduction;
};

}  // namespace kernels
}  // namespace wavefold::detail
