// A plan without its C++ type: the engine's plan, and what it promised to accept.
#pragma once

#include <memory>
#include <span>

#include "wavefold/call/entries.hpp"

namespace wavefold::detail {

/// Defined in `accept.hpp`. A null one is that of an empty plan.
struct planned;
using planned_ptr = std::shared_ptr<const planned>;

WAVEFOLD_ENGINE_ENTRY planned_ptr make_planned(const input& in, const reducer_ptr& op, const grouping& groups,
                                               const options& wishes);
WAVEFOLD_ENGINE_ENTRY const plan_engine& engine_of(const planned_ptr& plan);
/// The grouping for an input that the plan accepts, with other segment offsets if they are given.
WAVEFOLD_ENGINE_ENTRY grouping accept(const planned_ptr& plan, const input& in, const array* offsets);

/// A call of a plan that has passed every check.
template <std::size_t Outputs>
class checked_call {
 public:
  checked_call(const planned_ptr& plan, const input& in, std::array<array, Outputs> outputs,
               const array* offsets = nullptr)
      : in_(in), groups_(accept(plan, in, offsets)), outputs_(std::move(outputs)) {
    fit_outputs(in_, groups_, outputs_);
  }

  call get() const { return {in_, groups_, outputs_}; }

 private:
  const input& in_;
  grouping groups_;
  std::array<array, Outputs> outputs_;
};

}  // namespace wavefold::detail
