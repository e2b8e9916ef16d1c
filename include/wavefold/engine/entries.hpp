// Where plain calls, and calls on a device itself, enter the engine.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/engine/device.hpp"

namespace wavefold::detail {

/// Has `submit` take the commands of a plain call while its temporaries are still held. The host runs each step at
/// once, and puts the call's own result into `fetched`, if that is given.
template <std::invocable<backend::command_list> Submit>
void run_once(const task& what, const call& c, const Submit& submit, std::span<std::byte> fetched = {}) {
  engine& device = engine::of(*c.in.device);
  backend::command_list list;
  step_list all(c.in.device, step_list::merging::always, [&](const task& step, const call& data) {
    if (!device.is_host()) return device.schedule(step, data, list);
    const std::shared_ptr<const plan_engine> plan = device.plain_plan(step, data);
    if (fetched.empty() || data.outputs.data() != c.outputs.data()) return void(plan->enqueue(data));
    plan->fetch(data.in, data.unfinished, fetched);
  });
  all.add(what, c);
  if (!device.is_host()) submit(std::move(list));
}

WAVEFOLD_ENGINE_ENTRY void enqueue_once(const task& what, const call& c) {
  const workspace& space = engine::of(*c.in.device).space();
  space.destination();  // A call that can go nowhere compiles nothing.
  run_once(what, c, [&](backend::command_list list) { space.submit(std::move(list)); });
}

WAVEFOLD_ENGINE_ENTRY void fetch_once(const task& what, const input& in, bool unfinished, std::span<std::byte> out) {
  const readback result(engine::of(*in.device).space(), *what.op, unfinished, out);
  const auto run = [&](backend::command_list list) { result.run(std::move(list)); };
  run_once(what, {in, grouping{}, result.outputs, unfinished}, run, out);
}

WAVEFOLD_ENGINE_ENTRY std::shared_ptr<const plan_engine> plan_once(const task& what, const input& in) {
  engine& device = engine::of(*in.device);
  return device.plain_plan(what, {in, grouping{}, imagined_outputs(in, {}, *what.op)});
}

WAVEFOLD_ENGINE_ENTRY bool supports_strategy(const device_engine& device, strategy choice) {
  return kernels::can_run(choice, device.capabilities(), nullptr);
}

WAVEFOLD_ENGINE_ENTRY void refuse_in_capture(std::string_view call, std::string_view instead) {
  if (diversion::capturing() != nullptr)
    fail(errc::invalid_argument, call, " cannot be captured, since a replay never returns to the host; ", instead);
}

WAVEFOLD_ENGINE_ENTRY void wait_for(device_engine& device) {
  refuse_in_capture("device::wait", "wait after the sequence's enqueue");
  engine::of(device).space().destination();
  device.driver().submit({})->wait();
}

WAVEFOLD_ENGINE_ENTRY u64 pooled_bytes(device_engine& device) {
  device.pool().age();
  return device.pool().held_bytes();
}

WAVEFOLD_ENGINE_ENTRY void trim_pool(device_engine& device, u64 kept_bytes) { device.pool().trim(kept_bytes); }

WAVEFOLD_ENGINE_ENTRY std::string export_rows(device_engine& device) { return engine::of(device).export_rows(); }

WAVEFOLD_ENGINE_ENTRY void import_rows(device_engine& device, std::string_view table) {
  engine::of(device).change_rows([&](chooser& rows) { rows.import_rows(table); });
}

}  // namespace wavefold::detail
