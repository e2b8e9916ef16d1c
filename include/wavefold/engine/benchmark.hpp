// What a search times: a typical call of a kernel family on private data, through the plan that would serve a user.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "wavefold/engine/device_plan.hpp"
#include "wavefold/engine/heater.hpp"
#include "wavefold/tuning/search.hpp"
#include "wavefold/tuning/table.hpp"
#include "wavefold/verify/kernel_verifier.hpp"

namespace wavefold::detail {

struct benchmark_subject {
  const detail::family* family;
  reducer_ptr op = family->tuning_operator();
  scalar type = scalar::float32;
  /// Of the input. A first call should not take more of the memory, and this is well past any cache.
  u64 most_bytes = u64{256} << 20;
};

class device_benchmark final : public tuning::benchmark {
 public:
  device_benchmark(backend::device& private_queue, kernel_verifier& verifier, benchmark_subject subject)
      : private_queue_(private_queue), verifier_(verifier), subject_(std::move(subject)), space_(private_queue) {
    const call c = timed_call(tuning::size_class::tiny);
    const iteration_space whole = subject_.family->space_of(c, subject_.op.get());
    work_ = request_of(*subject_.family, c, subject_.op, whole, subject_.family->pattern_of(whole));
    work_.layout.entry_bits = std::max(work_.layout.entry_bits, subject_.family->case_of(least_elements).entry_bits);
  }

  const request& work() const { return work_; }

  /// The size at which a class is timed. It is below the class where the device has no room for that.
  u64 bytes_at(tuning::size_class size) const {
    const device_capabilities& limits = private_queue_.capabilities();
    return std::bit_floor(std::min({tuning::typical_bytes(size), subject_.most_bytes, limits.max_binding_bytes,
                                    limits.max_allocation_bytes, private_queue_.info().memory_bytes / 16}));
  }

  call timed_call(tuning::size_class size) { return sample_of(size).get(); }

  /// A search's starting point: what the table gives a device that it does not know.
  std::vector<tuning::standing> defaults(std::vector<tuning::section> table) const {
    for (tuning::section& s : table)
      std::erase_if(s.rows, [](const auto& r) { return r.origin == tuning::origin::measured; });
    std::vector<tuning::standing> out;
    for (u32 i = 0; i < tuning::size_classes; ++i) {
      const auto size = static_cast<tuning::size_class>(i);
      const tuning::workload load{subject_.family->name, work_.element_bytes, work_.state_bytes(), bytes_at(size)};
      if (tuning::class_of(load.input_bytes) != size) break;
      out.push_back({size, tuning::look_up(table, private_queue_.info(), load, strategy::automatic).settings});
    }
    return out;
  }

  tuning::search_terms terms(const device_options& options) const {
    // On a CPU a larger workgroup only takes longer to build.
    const u32 largest = private_queue_.info().kind == device_kind::cpu ? 64 : 1024;
    return {subject_.family->name,
            options.tune_seconds,
            tuning::steady_seconds,
            options.on_progress,
            largest,
            {},
            subject_.family->most_tiles_per_lane,
            work_.layout.tiled};
  }

  tuning::row row_for(const tuning::standing& won) const {
    return {subject_.family->name,    work_.element_bytes, work_.state_bytes(), won.size,
            tuning::origin::measured, won.settings};
  }

  std::optional<settings> prepare(const settings& wanted) override {
    if (!kernels::can_run(wanted.strategy, verifier_.capabilities(), work_.op.get())) return std::nullopt;
    std::optional<heater> busy(std::in_place, private_queue_, spare_, prepared_.empty() ? warm_up_seconds : 0);
    draft d = drafted(wanted);
    const settings lowered = d.lowered();
    if (find(lowered) != nullptr) return lowered;
    if (verifier_.try_to_build(d)) return std::nullopt;
    busy.reset();
    prepared_.push_back(std::move(d));
    seconds(lowered, tuning::size_class::tiny);  // Some drivers finish compiling at the first launch.
    return lowered;
  }

  bool verify(const settings& prepared) override {
    const heater busy(private_queue_, spare_);
    return verifier_.passes(work_, relaunched(prepared));
  }

  /// Calls are queued back to back and timed by the host, whose cost of a launch decides the small sizes.
  double seconds(const settings& prepared, tuning::size_class size) override {
    sample& s = sample_of(size);
    request sized = work_;
    sized.input_bytes = bytes_at(size);
    iteration_space whole = subject_.family->space_of(s.get(), work_.op.get());
    sized.layout.entry_bits = subject_.family->pattern_of(whole).entry_bits;  // It may size the scratch.
    const draft& d = relaunched(prepared);
    const device_plan plan(sized, d.kernels, d.device, space_, settings_source::search);
    backend::command_list trial;
    if (!plan.try_to_schedule(std::move(whole), true, nullptr, trial)) return tuning::never;
    const double began = tuning::steady_seconds();
    for (u32 i = 1; i < s.calls; ++i) plan.enqueue(s.get());
    plan.enqueue(s.get())->wait();
    const double each = (tuning::steady_seconds() - began) / s.calls;
    // The wait is shared by the calls, so their number must settle early and then stay the same for every candidate.
    if (++s.timings <= 2) s.calls = static_cast<u32>(std::clamp(sample_seconds / each, 1.0, 32.0));
    return each;
  }

  draft drafted(const settings& wanted) const {
    device_capabilities unbounded = verifier_.capabilities();
    unbounded.max_binding_bytes = private_queue_.capabilities().max_binding_bytes;
    return {work_, wanted, unbounded};
  }

 private:
  static constexpr double sample_seconds = 400e-6;
  static constexpr double warm_up_seconds = 0.3;
  static constexpr u64 least_elements = 4096;

  struct sample {
    input in;
    grouping groups;
    std::vector<array> outputs;
    u32 calls = 1;
    u32 timings = 0;

    call get() const { return {in, groups, outputs}; }
  };

  draft* find(const settings& s) {
    for (draft& d : prepared_) {
      if (tuning::kernel_part(d.lowered()) == tuning::kernel_part(s)) return &d;
    }
    return nullptr;
  }

  const draft& relaunched(const settings& s) {
    draft& d = *find(s);
    d.kernels->lowered = s;
    return d;
  }

  sample& sample_of(tuning::size_class size) {
    std::optional<sample>& known = samples_[static_cast<std::size_t>(size)];
    if (known) return *known;
    const tuning_case typical = subject_.family->case_of(bytes_at(size) / bytes_of(subject_.type));
    sample s{
        {nullptr, typical.extents, {}, nullptr}, {.reduced_axes = typical.reduced_axes, .yields = typical.yields}, {}};
    s.groups.ranks = typical.ranks;
    if (!typical.offsets.empty()) {
      s.groups.offsets = private_array(private_queue_, scalar::uint32, {typical.offsets.size()},
                                       std::as_bytes(std::span(typical.offsets)));
    }
    if (!typical.keys.empty()) {
      s.groups.keys = std::make_shared<const keying>(keying{typical.key_count});
      s.in.operands.push_back(
          stored(private_array(private_queue_, scalar::uint32, s.in.extents, std::as_bytes(std::span(typical.keys)))));
    }
    const auto data = made_up(subject_.type, 4096, [&](u64 i) { return benign_bits(subject_.type, scrambled(i)); });
    s.in.operands.push_back(typical.is_image
                                ? private_image(private_queue_, subject_.type, s.in.extents, data)
                                : stored(private_array(private_queue_, subject_.type, s.in.extents, data)));
    if (typical.complete != nullptr) typical.complete(s.in, s.groups);
    const std::vector<scalar> results =
        subject_.op ? subject_.op->results : std::vector{typical.result.value_or(subject_.type)};
    for (const scalar& type : results) {
      const shape extents = s.groups.result_shape(s.in.extents, &type == &results.back());
      s.outputs.push_back(private_array(private_queue_, type, extents, {}));
    }
    return known.emplace(std::move(s));
  }

  backend::device& private_queue_;
  kernel_verifier& verifier_;
  const benchmark_subject subject_;
  workspace space_;
  const std::shared_ptr<backend::memory> spare_ = heater::spare_for(private_queue_);
  std::array<std::optional<sample>, tuning::size_classes> samples_;
  request work_;
  std::vector<draft> prepared_;
};

}  // namespace wavefold::detail
