// A plan on OpenCL or Vulkan: built kernels, and the scratch and queue that they run with.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/schedule/workspace.hpp"

namespace wavefold::detail {

/// Outputs for the one result of a call that waits.
class readback {
 public:
  readback(workspace& space, const reducer& op, bool unfinished, std::span<std::byte> out)
      : space_(ready_to_wait(space)), loan_(space), out_(out) {
    if (out.size() > workspace::readback_bytes) {
      fail(errc::too_large, "the result takes ", out.size(), " bytes, and at most ", workspace::readback_bytes,
           " can be returned; fuse fewer operators");
    }
    for (std::size_t field = 0; field < (unfinished ? 1 : op.results.size()); ++field) {
      const scalar type = unfinished ? scalar::uint32 : op.results[field];
      outputs.push_back({loan_.place, type, {field * sizeof(result_field) / bytes_of(type), {}, {}}});
    }
  }

  void run(backend::command_list list) const { space_.run(std::move(list), loan_.place->parts[0], out_); }

  std::vector<array> outputs;

 private:
  static const workspace& ready_to_wait(const workspace& space) {
    refuse_fetch_in_capture();
    space.destination();
    return space;
  }

  const workspace& space_;
  workspace::loan loan_;
  std::span<std::byte> out_;
};

class device_plan final : public plan_engine {
 public:
  device_plan(const request& work, std::shared_ptr<const kernel_set> kernels, const device_capabilities& device,
              workspace& space, settings_source source)
      : family_(*work.family),
        op_(work.op),
        kernels_(std::move(kernels)),
        policy_(kernels_->lowered, device),
        space_(space) {
    const settings& s = kernels_->lowered;
    report_ = {s.strategy, kernels_->name, s, source, s.workgroup_size, 0, 0, family_.scratch_bytes(work)};
    scratch_ = space.scratch(report_.scratch_bytes);
  }

  /// Completes the report from the launches that a space would get.
  void count_launches(iteration_space planned) {
    const auto imagined = std::make_shared<backend::memory>(report_.scratch_bytes, nullptr);
    backend::command_list list;
    kernels_->schedule(std::move(planned), true, {policy_, imagined, report_.scratch_bytes, list});
    for (const backend::command& c : list.commands) {
      if (c.kernel && report_.launches++ == 0) report_.groups = c.groups;
    }
  }

  /// False if the space must be cut, and the plan was made without the kernels for that.
  bool try_to_schedule(iteration_space space, bool finishes, const std::shared_ptr<backend::memory>& given,
                       backend::command_list& out) const {
    const std::shared_ptr<backend::memory>& scratch = given ? given : scratch_;
    out.bindings.reserve(16);
    out.arguments.reserve(64);
    return kernels_->schedule(std::move(space), finishes,
                              {policy_, scratch, std::min(report_.scratch_bytes, scratch->bytes), out});
  }

  const plan_report& report() const override { return report_; }

  void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                backend::command_list& out) const override {
    try_to_schedule(family_.space_of(c, op_.get()), !c.unfinished, scratch, out);
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    backend::command_list list;
    schedule(c, nullptr, list);
    return space_.submit(std::move(list));
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const override {
    const readback result(space_, *op_, unfinished, out);
    backend::command_list list;
    schedule({in, grouping{}, result.outputs, unfinished}, nullptr, list);
    result.run(std::move(list));
  }

 private:
  const family& family_;
  reducer_ptr op_;
  std::shared_ptr<const kernel_set> kernels_;
  launch_policy policy_;
  workspace& space_;
  std::shared_ptr<backend::memory> scratch_;
  plan_report report_;
};

}  // namespace wavefold::detail
