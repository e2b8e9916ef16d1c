// What a reduction's kernel is specialised for.
#pragma once

#include "wavefold/kernels/results.hpp"

namespace wavefold::detail {

class reduction_family;

struct reduction_spec : kernels::results_spec {
  const reduction_family* family = nullptr;
  scalar offset_type = scalar::uint32;
  bool may_be_cut = false;     ///< It can take one of several pieces of segments, and carry states between them.
  bool folds_splits = false;   ///< The last workgroup to arrive at an output can fold the others' states.
  bool is_first_pass = false;  ///< It is the main kernel's first pass alone.
  u32 outputs_in_flight = 1;   ///< The outputs that a team reduces at once.
  u32 splits_in_flight = 1;    ///< The partial states of each output that a lane loads at once to fold them.
};

namespace kernels {

struct reduction_context : results_context {
  explicit reduction_context(const reduction_spec& what) : results_context(what), reduction(what) {}

  const reduction_spec& reduction;
};

}  // namespace kernels
}  // namespace wavefold::detail
