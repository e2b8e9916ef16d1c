// The engine's entries for functions of whole rows.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/map_along/stages.hpp
/// Records a reduction of the terms, and sets a term for each part of its result.
WAVEFOLD_ENGINE_ENTRY void trace_across(std::span<const any_term> value, const reducer_ptr& op, any_term* result);

// algorithms/map_along/algorithm.hpp
using input_list = std::initializer_list<input>;
WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const per_axis<i64>& axes);
WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const array& offsets);
/// It is given `job_by_keys`, so that only a file which names keys compiles their kernels.
WAVEFOLD_ENGINE_ENTRY input mapped_along(input_list members, const any_lambda& lambda, const keying_ptr& keys,
                                         job (*by_key)(const input&, const keying_ptr&, const reducer_ptr&));

// ops/softmax.hpp
WAVEFOLD_ENGINE_ENTRY reducer_maker make_exp_sum;

}  // namespace wavefold::detail
