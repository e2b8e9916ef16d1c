// A plan on the host device. It runs a family's plan at once, unless the thread's calls are diverted.
#pragma once

#include "wavefold/data/diversion.hpp"
#include "wavefold/host/counted.hpp"

namespace wavefold::detail {

class host_plan final : public plan_engine {
 public:
  host_plan(std::shared_ptr<const plan_engine> inner, std::string name)
      : inner_(std::move(inner)), name_(std::move(name)) {}

  const plan_report& report() const override { return inner_->report(); }

  void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                backend::command_list& out) const override {
    inner_->schedule(c, scratch, out);
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    diversion* const diverted = diversion::of_calls_on(*c.in.device);
    c.in.device->pool().age();
    if (diverted == nullptr) return run(*inner_, c);
    ready_call later{{}, {}, name_};
    // The copies hold the memory and not the buffers, so that a capture sees when a buffer is dropped.
    const auto detach = [&](array& used) {
      if (!used.data) return;
      used.data = std::make_shared<storage>(*used.data);
      for (const std::shared_ptr<backend::memory>& part : used.data->parts) later.list.bindings.push_back({part});
    };
    input in = c.in;
    grouping groups = c.groups;
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
    for (operand& o : in.operands) detach(o);
    for (array& output : outputs) detach(output);
    if (groups.offsets) detach(*groups.offsets);
    later.host_work = [plan = inner_, in, groups, outputs, unfinished = c.unfinished] {
      run(*plan, {in, groups, outputs, unfinished});
    };
    diverted->add(std::move(later));
    return nullptr;
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    refuse_fetch_in_capture();
    in.device->pool().age();
    const auto work = [&] {
      const std::optional<input> counted = host::counted_part(in, {});
      inner_->fetch(counted ? *counted : in, unfinished, out);
    };
    diversion* const diverted = diversion::of_calls_on(*in.device);
    diverted != nullptr ? diverted->add({{}, work, name_}) : work();
  }

 private:
  static std::shared_ptr<backend::completion> run(const plan_engine& plan, const call& c) {
    const std::optional<input> counted = host::counted_part(c.in, c.groups);
    return plan.enqueue({counted ? *counted : c.in, c.groups, c.outputs, c.unfinished});
  }

  std::shared_ptr<const plan_engine> inner_;
  std::string name_;
};

}  // namespace wavefold::detail
