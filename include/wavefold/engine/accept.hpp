// Makes plans, and holds their calls to what was planned.
#pragma once

#include <memory>
#include <string>

#include "wavefold/api/planned.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/key.hpp"

namespace wavefold::detail {

struct planned {
  std::shared_ptr<device_engine> device;  ///< First, so that it outlives the engine's plan.
  std::shared_ptr<const plan_engine> engine;
  grouping groups;
  shape extents;
  std::string key;
};

WAVEFOLD_ENGINE_ENTRY planned_ptr make_planned(const input& in, const reducer_ptr& op, const grouping& groups,
                                               const options& options) {
  planned made{in.device, in.device->plan(in, op, groups, options, plan_use::repeated), groups, in.extents, {}};
  add_to_key(made.key, in);
  return std::make_shared<planned>(std::move(made));
}

WAVEFOLD_ENGINE_ENTRY const plan_engine& engine_of(const planned_ptr& plan) {
  if (!plan) fail(errc::invalid_argument, "this plan is empty: it was default-constructed or moved from");
  return *plan->engine;
}

WAVEFOLD_ENGINE_ENTRY grouping accept(const planned_ptr& plan, const input& in, const array* offsets) {
  engine_of(plan);  // Refuses an empty one.
  require_same_device(*plan->device, *in.device, "the plan and the input");
  if (in.extents.rank() != plan->extents.rank()) {
    fail(errc::shape_mismatch, "the plan was made for the shape ", plan->extents, ", and the input ", in.extents,
         " has another rank");
  }
  std::string key;
  add_to_key(key, in);
  if (key != plan->key)
    fail(errc::invalid_argument, "the input's expression or types are not those planned; make a plan for it");
  if (size_of(in.extents) > size_of(plan->extents)) {
    fail(errc::too_large, "the plan was made for the shape ", plan->extents, ", and the input ", in.extents,
         " is larger; plan for the largest");
  }
  if (offsets == nullptr) return plan->groups;
  if (!plan->groups.offsets || plan->groups.offsets->type != offsets->type) {
    fail(errc::invalid_argument, "the plan was not made for segments with offsets of ", traits_of(offsets->type).name);
  }
  return over_segments(in, *offsets);
}

}  // namespace wavefold::detail
