// A plan as the list of its steps' plans.
#pragma once

#include "wavefold/algorithms/relayout.hpp"
#include "wavefold/engine/entries.hpp"

namespace wavefold::detail {

class stepped_plan final : public plan_engine {
 public:
  /// For any call of this one's expression and rank, up to its size.
  stepped_plan(const task& what, const call& c) : options_(what.options), what_{what.algorithm, what.op, options_} {
    is_one_step_ = !c.in.map || !c.in.map->rewired_digest();
    step_list(c.in.device, step_list::merging::if_needed, [&](const task& step, const call& data) {
      is_one_step_ = is_one_step_ && &data.in == &c.in && &step == &what;
      add(step, data);
    }).add(what, c);
    is_one_step_ = is_one_step_ && !steps_.empty();
  }

  /// The last step's, with the launches of all and the largest scratch.
  const plan_report& report() const override { return report_; }

  void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                backend::command_list& out) const override {
    if (is_direct(c)) return steps_[0].plan->schedule(c, scratch, out);
    if (engine::of(*c.in.device).is_host()) host::device::refuse_kernels();
    scheduled(c, scratch, out).expose_temporaries();
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    if (is_direct(c)) return steps_[0].plan->enqueue(c);
    if (engine::of(*c.in.device).is_host()) {
      enqueue_once(what_, c);
      return nullptr;
    }
    backend::command_list list;
    const step_list held = scheduled(c, nullptr, list);
    return engine::of(*c.in.device).space().submit(std::move(list));
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    if (is_direct({in, grouping{}, {}})) return steps_[0].plan->fetch(in, unfinished, out);
    engine& device = engine::of(*in.device);
    if (device.is_host()) return fetch_once(what_, in, unfinished, out);
    const readback result(device.space(), *what_.op, unfinished, out);
    backend::command_list list;
    const step_list held = scheduled({in, grouping{}, result.outputs, unfinished}, nullptr, list);
    result.run(std::move(list));
  }

 private:
  struct planned_step {
    const detail::algorithm* algorithm;
    std::string key;
    u64 size;
    std::shared_ptr<const plan_engine> plan;
  };

  static std::string key_of(const task& step, const call& data) {
    std::string key = step.op ? step.op->key : "";
    add_to_key(key, data.in);
    const grouping& groups = data.groups;
    key += {static_cast<char>(groups.reduced_axes), static_cast<char>(groups.yields),
            static_cast<char>(groups.offsets ? groups.offsets->type : scalar::boolean)};
    if (!step.op && !groups.rows && groups.yields == yield::mapped)
      key += static_cast<char>(std::bit_width(groups.length_in(data.in.extents) - 1));
    key += key_of_program(groups);
    for (std::size_t i = 0; i < data.outputs.size() && !step.op; ++i) key += static_cast<char>(data.outputs[i].type);
    return key;
  }

  /// Most calls are one step on their own input, and need no list.
  bool is_direct(const call& c) const {
    return is_one_step_ && !(what_.algorithm.add_relaid && relayout(what_, c, false).is_needed());
  }

  std::shared_ptr<const plan_engine> plan_for(const task& step, const call& data) const {
    const std::string key = key_of(step, data);
    const auto found = std::ranges::find_if(steps_, [&](const planned_step& s) {
      return s.algorithm == &step.algorithm && s.key == key && s.size >= size_of(data.in.extents);
    });
    return found != steps_.end() ? found->plan : nullptr;
  }

  void add(const task& step, const call& data) {
    std::shared_ptr<const plan_engine> plan = plan_for(step, data);
    if (!plan) {
      plan = engine::of(*data.in.device).plan(step, data);
      steps_.push_back({&step.algorithm, key_of(step, data), size_of(data.in.extents), plan});
    }
    const plan_report before = std::exchange(report_, plan->report());
    report_.launches += before.launches;
    report_.scratch_bytes = std::max(report_.scratch_bytes, before.scratch_bytes);
  }

  /// A call whose operands share or lie otherwise than the planned ones may have other steps. Those run as plain calls
  /// do.
  step_list scheduled(const call& c, const std::shared_ptr<backend::memory>& scratch,
                      backend::command_list& out) const {
    step_list all(c.in.device, step_list::merging::if_needed, [&](const task& step, const call& data) {
      const std::shared_ptr<const plan_engine> plan = plan_for(step, data);
      plan ? plan->schedule(data, scratch, out) : engine::of(*data.in.device).schedule(step, data, out, scratch);
    });
    all.add(what_, c);
    return all;
  }

  const options options_;
  const task what_;
  std::vector<planned_step> steps_;
  bool is_one_step_ = false;
  plan_report report_;
};

}  // namespace wavefold::detail
