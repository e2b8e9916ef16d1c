// A plan without its C++ type: the engine's plan, and what it promised to accept.
#pragma once

#include <array>
#include <concepts>
#include <memory>

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

/// Defined in `accept.hpp`. A null one is that of an empty plan.
struct planned;
using planned_ptr = std::shared_ptr<const planned>;

WAVEFOLD_ENGINE_ENTRY planned_ptr make_planned(const input& in, const reducer_ptr& op, const grouping& groups,
                                               const options& options);
WAVEFOLD_ENGINE_ENTRY const plan_engine& engine_of(const planned_ptr& plan);
/// The grouping for an input that the plan accepts, with other segment offsets if they are given.
WAVEFOLD_ENGINE_ENTRY grouping accept(const planned_ptr& plan, const input& in, const array* offsets);

/// Gives `start` the engine's plan and the call, once that has passed every check.
template <std::size_t Outputs, std::invocable<const plan_engine&, const call&> Start>
auto start_checked(const planned_ptr& plan, const input& in, const array* offsets, std::array<array, Outputs> outputs,
                   const Start& start) {
  const grouping groups = accept(plan, in, offsets);
  fit_outputs(in, groups, outputs);
  return start(engine_of(plan), call{in, groups, outputs});
}

}  // namespace wavefold::detail
