// A plan without its C++ type: the engine's plan, and what it promised to accept.
#pragma once

#include <memory>
#include <span>

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

/// Defined in `engine/accept.hpp`. A null one is that of an empty plan.
struct planned;
using planned_ptr = std::shared_ptr<const planned>;

/// `components` are those of the input that the plan's calls are to give.
WAVEFOLD_ENGINE_ENTRY planned_ptr make_plan(job work, scalar_list components, const options& options);
WAVEFOLD_ENGINE_ENTRY const plan_engine& engine_of(const planned_ptr& plan);

/// A call that a plan has accepted.
struct accepted {
  const input& given;
  std::optional<input> adapted;  ///< Broadcast and converted for an assignment's outputs, or joined with its keys.
  grouping groups;
  bool leaves_gaps = false;  ///< Some of the outputs' elements may not be written.

  const input& in() const { return adapted ? *adapted : given; }
};

/// Segment offsets or keys that a call brings, in place of those that its plan was made with.
struct regrouping {
  const array* offsets = nullptr;
  keying_ptr keys = {};
};

/// Checks a call against the plan, and fits its outputs to the result. With no outputs, new ones are to follow.
WAVEFOLD_ENGINE_ENTRY accepted accept(const planned_ptr& plan, const input& in, scalar_list components,
                                      const regrouping& by, std::span<array> outputs);
/// The plan for a call that gives 32-bit outputs where the result's `fields` have 64 bits. It refuses any but counts
/// and offsets, and a count that may not fit.
WAVEFOLD_ENGINE_ENTRY std::shared_ptr<const plan_engine> narrowing_engine_of(const planned_ptr& plan,
                                                                             scalar_list fields,
                                                                             std::span<const array> outputs);
/// Sets the elements of a call's new buffers that it may leave unwritten, so that they never show older data.
WAVEFOLD_ENGINE_ENTRY void fill_gaps(const accepted& checked, std::span<const array> fresh);

}  // namespace wavefold::detail
