// What a search times: a typical call of a kernel family on private data, through the plan that would serve a user.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "wavefold/engine/device_plan.hpp"
#include "wavefold/tuning/search.hpp"
#include "wavefold/tuning/table.hpp"
#include "wavefold/verify/kernel_verifier.hpp"

namespace wavefold::detail {

struct benchmark_subject {
  kernel_family family = kernel_family::flat;
  reducer_ptr op;
  scalar type = scalar::float32;
  u32 operands = 1;
  /// Of an operand. A first call should not take more of the memory, and this is well past any cache.
  u64 most_bytes = u64{256} << 20;

  static benchmark_subject float_sum(kernel_family family) {
    return {family, family == kernel_family::exact ? wavefold::op::exact_sum.bind<float>().op
                                                   : wavefold::op::sum.bind<float>().op};
  }
};

class device_benchmark final : public tuning::benchmark {
 public:
  device_benchmark(backend::device& private_queue, kernel_verifier& verifier, benchmark_subject subject)
      : private_queue_(private_queue), verifier_(verifier), subject_(std::move(subject)), space_(private_queue, true) {
    const call c = sample_of(tuning::size_class::tiny).get();
    const iteration_space whole = space_of(c, *subject_.op);
    work_ = request_of(c, subject_.op, whole, pattern_of(whole), false);
  }

  const request& work() const { return work_; }

  /// The size at which a class is timed. It is below the class where the device has no room for that.
  u64 bytes_at(tuning::size_class size) const {
    const device_capabilities& limits = private_queue_.capabilities();
    return std::bit_floor(std::min({tuning::typical_bytes(size), subject_.most_bytes, limits.max_binding_bytes,
                                    limits.max_allocation_bytes, private_queue_.info().memory_bytes / 16}));
  }

  /// A search's starting point: what the table gives a device that it does not know.
  std::vector<tuning::standing> defaults(std::vector<tuning::section> table) const {
    for (tuning::section& s : table)
      std::erase_if(s.rows, [](const auto& r) { return r.origin == tuning::origin::measured; });
    std::vector<tuning::standing> out;
    for (u32 i = 0; i < tuning::size_classes; ++i) {
      const auto size = static_cast<tuning::size_class>(i);
      const tuning::workload load{subject_.family, work_.element_bytes, state_bytes(), bytes_at(size)};
      if (tuning::class_of(load.input_bytes) != size) break;
      out.push_back({size, tuning::look_up(table, private_queue_.info(), load, strategy::automatic).settings});
    }
    return out;
  }

  tuning::search_terms terms(const device_options& options) const {
    // On a CPU a larger workgroup only takes longer to build.
    const u32 largest = private_queue_.info().kind == device_kind::cpu ? 64 : 1024;
    return {subject_.family, options.tune_seconds, tuning::steady_seconds, options.on_progress, largest};
  }

  tuning::row row_for(const tuning::standing& won) const {
    return {subject_.family, work_.element_bytes, state_bytes(), won.size, tuning::origin::measured, won.settings};
  }

  std::optional<settings> prepare(const settings& wanted) override {
    if (!can_run(wanted.strategy, verifier_.capabilities(), *work_.op)) return std::nullopt;
    draft d = drafted(wanted);
    const settings lowered = d.lowered();
    if (find(lowered) != nullptr) return lowered;
    if (verifier_.try_to_build(d)) return std::nullopt;
    prepared_.push_back(std::move(d));
    seconds(lowered, tuning::size_class::tiny);  // Some drivers finish compiling at the first launch.
    return lowered;
  }

  bool verify(const settings& prepared) override { return verifier_.passes(work_, relaunched(prepared)); }

  /// Calls are queued back to back and timed by the host, whose cost of a launch decides the small sizes.
  double seconds(const settings& prepared, tuning::size_class size) override {
    sample& s = sample_of(size);
    request sized = work_;
    sized.input_bytes = bytes_at(size);
    const device_plan plan(relaunched(prepared).kernels, space_, scratch_bytes_for(sized), settings_source::search);
    if (!plan.takes_whole(space_of(s.get(), *work_.op))) return tuning::never;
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
    return draft(specify(work_, wanted, unbounded));
  }

 private:
  static constexpr double sample_seconds = 400e-6;

  struct sample {
    input in;
    grouping groups;
    std::vector<array> outputs;
    u32 calls = 1;
    u32 timings = 0;

    call get() const { return {in, groups, outputs}; }
  };

  u32 state_bytes() const { return 4 * state_words(*work_.op); }

  draft* find(const settings& s) {
    for (draft& d : prepared_) {
      if (tuning::kernel_part(d.lowered()) == tuning::kernel_part(s)) return &d;
    }
    return nullptr;
  }

  const draft& relaunched(const settings& s) {
    draft& d = *find(s);
    d.kernels.main.spec.tuning = s;
    for (built_kernel& fold : d.kernels.folds) {
      fold.spec.tuning.groups_per_unit = s.groups_per_unit;
      fold.spec.tuning.traversal = s.traversal;
      fold.spec.tuning.tiles_per_lane = s.tiles_per_lane;
    }
    return d;
  }

  /// Rows of 4 or 1024, 1024 columns, or segments of 64 on average.
  sample& sample_of(tuning::size_class size) {
    std::optional<sample>& known = samples_[static_cast<std::size_t>(size)];
    if (known) return *known;
    const u64 count = bytes_at(size) / bytes_of(subject_.type);
    sample s{{nullptr, {count}, {}, nullptr}, {}, {}};
    switch (subject_.family) {
      case kernel_family::short_rows:
        s.in.extents = {count / 4, 4};
        s.groups = {2};
        break;
      case kernel_family::rows:
        s.in.extents = {count / 1024, 1024};
        s.groups = {2};
        break;
      case kernel_family::columns:
        s.in.extents = {count / 1024, 1024};
        s.groups = {1};
        break;
      case kernel_family::segments: {
        const auto bounds = made_up(scalar::uint32, count / 64 + 1, [](u64 i) { return 64 * i + scrambled(i) % 64; });
        s.groups = {1, private_array(private_queue_, scalar::uint32, {count / 64 + 1}, bounds)};
        break;
      }
      default: break;
    }
    const auto data = made_up(subject_.type, 4096, [&](u64 i) { return benign_bits(subject_.type, scrambled(i)); });
    for (u32 i = 0; i < subject_.operands; ++i)
      s.in.operands.push_back({private_array(private_queue_, subject_.type, s.in.extents, data)});
    for (const scalar type : subject_.op->results)
      s.outputs.push_back(private_array(private_queue_, type, s.groups.result_shape(s.in.extents), {}));
    return known.emplace(std::move(s));
  }

  backend::device& private_queue_;
  kernel_verifier& verifier_;
  const benchmark_subject subject_;
  workspace space_;
  std::array<std::optional<sample>, tuning::size_classes> samples_;
  request work_;
  std::vector<draft> prepared_;
};

}  // namespace wavefold::detail
