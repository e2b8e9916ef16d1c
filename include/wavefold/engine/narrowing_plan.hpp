// Runs a plan whose counts or offsets go into 32-bit outputs. Its kernels write their 64 bits into temporaries, and an
// assignment narrows each.
#pragma once

#include "wavefold/data/validate.hpp"
#include "wavefold/engine/entries.hpp"

namespace wavefold::detail {

class narrowing_plan final : public plan_engine {
 public:
  /// `narrow` lists the outputs that have 32 bits.
  narrowing_plan(std::shared_ptr<const plan_engine> inner, std::vector<std::size_t> narrow)
      : inner_(std::move(inner)), narrow_(std::move(narrow)) {}

  const plan_report& report() const override { return inner_->report(); }

  void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                backend::command_list& out) const override {
    scheduled(c, scratch, out).expose_temporaries();
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    engine& device = engine::of(*c.in.device);
    if (device.is_host()) {
      step_list steps(c.in.device, step_list::merging::always, enqueue_once);
      add_steps(steps, c, [&](const call& wide) { inner_->enqueue(wide); });
      return nullptr;
    }
    backend::command_list list;
    const step_list held = scheduled(c, nullptr, list);
    return device.space().submit(std::move(list));
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    inner_->fetch(in, unfinished, out);
  }

 private:
  step_list scheduled(const call& c, const std::shared_ptr<backend::memory>& scratch,
                      backend::command_list& out) const {
    step_list steps(c.in.device, step_list::merging::always, [&](const task& step, const call& data) {
      engine::of(*data.in.device).schedule(step, data, out, scratch);
    });
    add_steps(steps, c, [&](const call& wide) { inner_->schedule(wide, scratch, out); });
    return steps;
  }

  template <std::invocable<const call&> Run>
  void add_steps(step_list& steps, const call& c, const Run& run_inner) const {
    std::vector<array> wide(c.outputs.begin(), c.outputs.end());
    for (const std::size_t i : narrow_) wide[i] = steps.temporary(scalar::uint64, wide[i].where.extents);
    run_inner({c.in, c.groups, wide});
    for (const std::size_t i : narrow_) {
      const bool holds_runs = c.groups.yields == yield::runs && i + 1 != wide.size();
      steps.assign(c.outputs[i], saturated(holds_runs ? written_offsets(wide[i], wide.back()) : input_of(wide[i]),
                                           c.outputs[i].type));
    }
  }

  /// r runs have r + 1 offsets, and the rest of the output stays as it was.
  static input written_offsets(const array& offsets, const array& runs) {
    const std::array members{input_of(offsets), iota_input(device_of(offsets), scalar::uint64, offsets.where.extents),
                             input_of(runs)};
    composer map(members);
    map.require(map.parts[1] <= ir::cast(map.parts[2], runs.type, scalar::uint64));
    return map.with({map.parts[0]});
  }

  /// Only the offsets of given counts can pass the limit, since no plan knows their sum. They then still never fall.
  static input saturated(const input& wide, scalar type) {
    composer map({&wide, 1});
    return map.with({low(ir::lesser(map.parts[0], ir::highest_of(type)))});
  }

  std::shared_ptr<const plan_engine> inner_;
  std::vector<std::size_t> narrow_;
};

}  // namespace wavefold::detail
