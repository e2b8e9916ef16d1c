// Makes plans, and holds their calls to what was planned.
#pragma once

#include <memory>
#include <string>

#include "wavefold/data/keys.hpp"
#include "wavefold/data/validate.hpp"
#include "wavefold/engine/attempts.hpp"
#include "wavefold/engine/narrowing_plan.hpp"
#include "wavefold/engine/stepped_plan.hpp"

namespace wavefold::detail {

struct planned {
  std::shared_ptr<device_engine> device;  ///< First, so that it outlives the engine's plan.
  std::shared_ptr<const plan_engine> engine;
  grouping groups;
  shape extents;  ///< Of the input, after any broadcast to an assignment's outputs.
  std::size_t given_rank;
  std::string key = {};
  std::vector<scalar> stored_types = {};  ///< Of an assignment's outputs. A reduction has none.
  bool evaluates = false;                 ///< It gives 0 for the elements that do not count.
  std::size_t counts = 0;                 ///< How many of its last outputs are counts or offsets.
};

/// An operator is bound to the components' types, and an assignment converts from them, so they count too. An input
/// whose operands had to be merged is known by its steps alone, since other buffers merge otherwise.
inline std::string key_of(const input& in, scalar_list components) {
  const std::optional<u64> digest = in.map ? in.map->rewired_digest() : std::nullopt;
  std::string key = digest ? text(*digest) : "";
  if (!digest) add_to_key(key, in);
  for (const scalar type : components) key += static_cast<char>(type);
  return key;
}

WAVEFOLD_ENGINE_ENTRY planned_ptr make_plan(job work, scalar_list components, const options& options) {
  return made_or_reported([&]() -> planned_ptr {
    input& in = work.in;
    planned made{in.device, nullptr, work.groups, {}, in.extents.rank(), key_of(in, components)};
    if (work.op) {
      work.outputs = imagined_outputs(in, work.groups, *work.op);
      const yield yields = work.groups.yields;
      made.counts = yields == yield::runs ? 2 : yields >= yield::offsets || work.op->gives_count ? 1 : 0;
    } else if (work.groups.order) {
      for (const scalar type : work.groups.order->results())
        work.outputs.push_back(imagined_output(in, work.groups, type));
    } else {
      made.evaluates = !work.outputs[0].data;
      for (array& output : work.outputs) {
        if (!output.data) output = imagined_output(in, made.groups, output.type);
        made.stored_types.push_back(output.type);
      }
      in = fit_assignment(made.evaluates ? zero_filled(in) : in, components, work.outputs);
    }
    made.extents = in.extents;
    made.engine =
        std::make_shared<stepped_plan>(task{work.algorithm, work.op, options}, call{in, work.groups, work.outputs});
    return std::make_shared<planned>(std::move(made));
  });
}

WAVEFOLD_ENGINE_ENTRY const plan_engine& engine_of(const planned_ptr& plan) {
  if (!plan) fail(errc::invalid_argument, "this plan is empty: it was default-constructed or moved from");
  return *plan->engine;
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<const plan_engine> narrowing_engine_of(const planned_ptr& plan,
                                                                             scalar_list fields,
                                                                             std::span<const array> outputs) {
  std::vector<std::size_t> narrow;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const scalar type = outputs[i].type;
    if (type == fields[i]) continue;
    if (i + plan->counts < outputs.size()) {
      fail(errc::invalid_argument, "output ", i, " is a view of ", traits_of(type).name,
           ", and only a plan of counts or offsets writes 32 bits; give a view of uint64_t");
    }
    if (plan->groups.yields != yield::offsets && size_of(plan->extents) > ir::highest_of(type)) {
      fail(errc::too_large, "a plan for ", size_of(plan->extents), " elements could overflow output ", i,
           ", a view of ", traits_of(type).name, "; give a view of uint64_t, or plan for fewer");
    }
    narrow.push_back(i);
  }
  return make_shared_opaque<narrowing_plan>(plan->engine, std::move(narrow));
}

inline void require_within_plan(const planned& plan, const shape& extents) {
  if (size_of(extents) > size_of(plan.extents) || extents.rank() > plan.extents.rank()) {
    fail(errc::too_large, "the plan was made for the shape ", plan.extents, ", and the input ", extents,
         " is larger; plan for the largest");
  }
}

inline grouping regrouped(const planned& plan, const input& in, const regrouping& by) {
  const grouping& planned = plan.groups;
  if (by.offsets != nullptr && (!planned.offsets || planned.offsets->type != by.offsets->type)) {
    fail(errc::invalid_argument, "the plan was not made for segments with offsets of ",
         traits_of(by.offsets->type).name);
  }
  if (by.keys && (!planned.keys || !planned.keys->source || planned.keys->rule != by.keys->rule))
    fail(errc::invalid_argument, "the plan was not made for such keys of ", traits_of(by.keys->rule.type).name);
  if (by.keys && by.keys->count > planned.keys->count) {
    fail(errc::too_large, "the plan was made for ", planned.keys->count, " keys, and the call has ", by.keys->count,
         "; plan for the most");
  }
  if (planned.keys) return by_keys(in, by.keys ? by.keys : planned.keys);
  return by.offsets != nullptr ? over_segments(in, *by.offsets) : planned;
}

WAVEFOLD_ENGINE_ENTRY accepted accept(const planned_ptr& plan, const input& in, scalar_list components,
                                      const regrouping& by, std::span<array> outputs) {
  engine_of(plan);  // Refuses an empty one.
  const bool assigns = !plan->stored_types.empty();
  require_same_device(*plan->device, *in.device, "the plan and the input");
  if (in.extents.rank() != plan->given_rank) {
    fail(errc::shape_mismatch, "the plan was made for the shape ", plan->extents, ", and the input ", in.extents,
         " has another rank");
  }
  accepted out{in, {}, regrouped(*plan, in, by)};
  if (out.groups.keys) out.adapted = with_keys(in, *out.groups.keys);
  if (key_of(out.in(), components) != plan->key)
    fail(errc::invalid_argument, "the input's expression or types are not those planned; make a plan for it");
  require_within_plan(*plan, in.extents);

  out.groups.yields = plan->groups.yields;
  out.groups.ranks = plan->groups.ranks;
  out.groups.order = plan->groups.order;
  out.leaves_gaps = out.groups.packs();
  if (assigns) {
    input stored = plan->evaluates ? zero_filled(in) : in;
    out.leaves_gaps = is_guarded(stored);
    out.adapted = outputs.empty() ? in_types(std::move(stored), components, plan->stored_types)
                                  : fit_assignment(std::move(stored), components, outputs);
    require_within_plan(*plan, out.adapted->extents);
  } else if (!outputs.empty()) {
    fit_outputs(out.in(), out.groups, outputs, out.groups.scans());
  }
  return out;
}

WAVEFOLD_ENGINE_ENTRY void fill_gaps(const accepted& checked, std::span<const array> fresh) {
  for (std::size_t i = 0; i < fresh.size() && checked.leaves_gaps; ++i) {
    if (checked.groups.yields != yield::runs || i + 2 != fresh.size()) {
      zeroed(fresh[i]);
      continue;
    }
    // Offsets that repeat the end make empty segments.
    std::array offsets{fresh[i]};
    const input end = number_input(scalar::uint64, size_of(checked.given.extents));
    const input repeated = fit_assignment(end, scalars<u64>, offsets);
    enqueue_once({assignment(), nullptr, {}}, {repeated, grouping::elementwise(), offsets});
  }
}

}  // namespace wavefold::detail
