// A plan on OpenCL or Vulkan: built kernels, and the scratch and queue that they run with.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "wavefold/api/engine.hpp"
#include "wavefold/engine/workspace.hpp"

namespace wavefold::detail {

class device_plan final : public plan_engine {
 public:
  device_plan(built_kernels kernels, workspace& space, u64 scratch_bytes, settings_source source)
      : kernels_(std::move(kernels)), space_(space), scratch_(space.scratch(scratch_bytes)) {
    const kernels::kernel_spec& spec = kernels_.main.spec;
    report_ = {spec.tuning.strategy, spec.family, spec.tuning, source, spec.tuning.workgroup_size, 0, 0, scratch_bytes};
  }

  /// Completes the report from the launches that a box would get.
  void count_launches(iteration_space planned) {
    const auto imagined = std::make_shared<backend::memory>(report_.scratch_bytes, nullptr);
    backend::command_list list;
    // The outputs do not exist yet, so they are given imagined memory too.
    const strided_access output{.parts = &imagined, .element_bytes = 1};
    planned.accesses.resize(planned.first_sink());
    planned.accesses.insert(planned.accesses.end(), op().results.size(), output);
    scheduler(kernels_, {imagined, report_.scratch_bytes}, list).schedule(std::move(planned), true);
    for (const backend::command& c : list.commands) {
      if (c.kernel && report_.launches++ == 0) report_.groups = c.groups;
    }
  }

  /// Whether a box whose tracks fit needs no cutting either for the bounds on work and scratch.
  bool takes_whole(const iteration_space& b) const {
    const kernels::kernel_spec& spec = kernels_.main.spec;
    if (b.outputs() == 0) return true;
    if (spec.field_count == 0 && !spec.has_one_output()) return false;
    const u64 room = (report_.scratch_bytes - ticket_bytes) / 4;
    const auto uncut = [](const auto& s) { return s.reduced_parts <= 1 && s.kept_parts <= 1; };
    return b.segmented ? uncut(shape_segments(spec, b, kernels_.state_words, room))
                       : uncut(launch_shaper(spec).shape(b, room / kernels_.state_words));
  }

  const plan_report& report() const override { return report_; }

  void schedule(const call& c, const std::shared_ptr<backend::memory>& scratch,
                backend::command_list& out) const override {
    out.bindings.reserve(16);
    out.arguments.reserve(64);
    scheduler(kernels_, {scratch, report_.scratch_bytes}, out).schedule(space_of(c, op()), !c.unfinished);
  }

  void schedule(const call& c, backend::command_list& out) const override {
    require_queue();
    schedule(c, scratch_, out);
  }

  std::shared_ptr<backend::completion> enqueue(const call& c) const override {
    backend::command_list list;
    schedule(c, list);
    return space_.driver.submit(list);
  }

  void run(const input& in, std::span<result_field> out) const override {
    fetch(in, false, std::as_writable_bytes(out));
  }

  partial_state run_partial(const input& in) const override {
    partial_state state{std::vector<u32>(kernels_.state_words), size_of(in.extents)};
    fetch(in, true, std::as_writable_bytes(std::span(state.words)));
    return state;
  }

 private:
  const reducer& op() const { return *kernels_.main.spec.op; }

  void require_queue() const {
    if (!scratch_)
      fail(errc::unsupported, "this device was adopted without a queue; record the plan into a command buffer");
  }

  void fetch(const input& in, bool unfinished, std::span<std::byte> out) const {
    require_queue();
    if (out.size() > workspace::readback_bytes) {
      fail(errc::too_large, "the result takes ", out.size(), " bytes, and at most ", workspace::readback_bytes,
           " can be returned; fuse fewer operators");
    }
    const workspace::loan readback(space_);
    std::vector<array> outputs;
    for (std::size_t field = 0; field < (unfinished ? 1 : op().results.size()); ++field) {
      const scalar type = unfinished ? scalar::uint32 : op().results[field];
      outputs.push_back({readback.place, type, {field * sizeof(result_field) / bytes_of(type), {}, {}}});
    }
    backend::command_list list;
    schedule({in, grouping{}, outputs, unfinished}, list);
    space_.driver.run(list, readback.place->parts[0], out);
  }

  built_kernels kernels_;
  workspace& space_;
  std::shared_ptr<backend::memory> scratch_;
  plan_report report_;
};

}  // namespace wavefold::detail
