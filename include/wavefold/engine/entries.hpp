// Where plain calls, and calls on a device itself, enter the engine.
#pragma once

#include "wavefold/algorithms/every_family.hpp"
#include "wavefold/engine/device.hpp"

namespace wavefold::detail {

WAVEFOLD_ENGINE_ENTRY void enqueue_once(const task& what, const call& c) {
  engine& device = engine::of(*c.in.device);
  backend::device& queue = device.space().queue();
  backend::command_list list;
  const std::shared_ptr<const plan_engine> plan = device.prepare(what, c, list);
  device.is_host() ? plan->enqueue(c) : queue.submit(list);
}

WAVEFOLD_ENGINE_ENTRY void fetch_once(const task& what, const input& in, bool unfinished, std::span<std::byte> out) {
  engine& device = engine::of(*in.device);
  const readback result(device.space(), *what.op, unfinished, out);
  backend::command_list list;
  const std::shared_ptr<const plan_engine> plan =
      device.prepare(what, {in, grouping{}, result.outputs, unfinished}, list);
  device.is_host() ? plan->fetch(in, unfinished, out) : result.run(list);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<const plan_engine> plan_once(const task& what, const input& in) {
  engine& device = engine::of(*in.device);
  return device.plain_plan(what, {in, grouping{}, imagined_outputs(in, {}, *what.op)});
}

WAVEFOLD_ENGINE_ENTRY bool supports_strategy(const device_engine& device, strategy choice) {
  return kernels::can_run(choice, device.capabilities(), nullptr);
}

WAVEFOLD_ENGINE_ENTRY u64 pooled_bytes(device_engine& device) { return device.pool().held_bytes(); }

WAVEFOLD_ENGINE_ENTRY void trim_pool(device_engine& device, u64 kept_bytes) { device.pool().trim(kept_bytes); }

WAVEFOLD_ENGINE_ENTRY void tune_families(device_engine& device) {
  engine::of(device).change_rows([](chooser& rows) {
    for (const family* each : every_family()) rows.search_if_due(*each);
  });
}

WAVEFOLD_ENGINE_ENTRY std::string export_rows(device_engine& device) { return engine::of(device).export_rows(); }

WAVEFOLD_ENGINE_ENTRY void import_rows(device_engine& device, std::string_view table) {
  engine::of(device).change_rows([&](chooser& rows) { rows.import_rows(table); });
}

}  // namespace wavefold::detail
