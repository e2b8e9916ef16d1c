// The family of rows of any lengths.
#pragma once

#include "wavefold/algorithms/reduce/rows/family.hpp"
#include "wavefold/algorithms/reduce/segments/carry.hpp"
#include "wavefold/algorithms/reduce/segments/passes.hpp"

namespace wavefold::detail {

class segments_family final : public basic_reduction {
 public:
  constexpr segments_family() : basic_reduction(kernel_family::segments, {.own_bindings = 2}, kernels::cascade_run) {}

  bool accepts(const iteration_space& space, const reducer* /*op*/) const override { return space.segmented; }

  tuning_case case_of(u64 elements) const override { return tuning_case::of_segments(elements, yield::total); }

  /// A masked element of a gather still costs its load, which may miss the cache.
  reduction_limits limits(const reduction_spec& spec, reduction_limits usual) const override {
    const bool gathers =
        std::ranges::any_of(spec.operands, [](const kernels::operand_spec& o) { return o.shift != nullptr; });
    return {usual.lanes, gathers ? std::min(usual.items, 8U) : usual.items};
  }

  const reduction_family& fold_family() const override { return the<rows_family>; }
  bool folds_itself(const reduction_spec& /*spec*/) const override { return true; }
  bool has_first_pass_kernel(const reduction_spec& spec) const override { return kernels::per_lane_pass::exists(spec); }
  void write_kernel(kernels::reduction_context& k) const override { kernels::segments_kernel(k); }

  void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const override {
    const launch_target& target = scheduler.target;
    const u64 first = round_up(piece.free, backend::binding_alignment / 4);
    const bool has_first_pass = kernel == 0 && scheduler.specs.all.back().is_first_pass && !piece.carry.is_used();
    segment_passes passes({scheduler.specs.all[kernel], target.policy, piece.space}, first, scheduler.room_words(first),
                          has_first_pass);
    if (passes.parts.any()) return scheduler.cut(piece, passes.parts);
    if (passes.words_to_clear() != 0) target.out.add_zeroing({target.scratch, 4 * first, 4 * passes.words_to_clear()});

    const auto bound_writer = [&](std::size_t which) {
      launch_writer writer = scheduler.writer(which, piece.space, piece.finishes);
      passes.arguments.segments = kernels::segment_bindings::bind(writer, piece.space);
      return writer;
    };
    const auto launch = [&](launch_writer& writer, const segment_passes::pass& pass) {
      passes.arguments.pass = static_cast<u32>(pass.which);
      passes.arguments.lane_bits = static_cast<u32>(std::countr_zero(pass.lanes));
      writer.launch(pass.groups, passes.arguments);
    };
    if (passes.starts_per_lane) {
      launch_writer first_pass = bound_writer(scheduler.specs.end_of_folds());
      launch(first_pass, passes.launches()[0]);
    }
    launch_writer writer = bound_writer(kernel);
    if (piece.carry.is_used()) {
      passes.arguments.carry = {piece.carry.has_earlier, piece.carry.has_later,
                                static_cast<u32>(piece.carry.disorder_at),
                                writer.in_scratch(piece.space.accesses.back())};
    }
    if (piece.carry.has_earlier) launch(writer, {kernels::segment_pass::locate, 1, 1});
    for (const segment_passes::pass& pass : passes.launches().subspan(passes.starts_per_lane ? 1 : 0))
      launch(writer, pass);
  }

  void cut_reduced(reduction_scheduler& scheduler, const reduction_piece& piece, const axis_cut& parts) const override {
    reduce_with_carry(scheduler, piece, parts);
  }

  void check(reduction_check& checker) const override {
    checker.make_offsets = mixed_offsets;
    checker.check_shape(9 * checker.tile() + 6000, 2, 16);
    checker.check_benign("segments of one lane each", 600, 2);
    if (checker.spec.width == 1 && checker.spec.kept_rank > 1) checker.check_interleaved(checker.tile() + 3000, 5);
    checker.make_offsets = similar_offsets;
    checker.check_benign("short segments that lanes hand to teams", 2 * count * checker.tile() / checker.lanes(), 2);
  }

 private:
  static constexpr u64 count = 300;

  /// Segments of any length up to twice the mean.
  static std::vector<u64> similar_offsets(u64 length, u64 seed) {
    const u64 mean = std::max<u64>(length / count, 1);
    std::vector<u64> bounds;
    for (u64 i = 0; i < count; ++i) bounds.push_back(i * mean + scrambled(seed + i) % mean);
    return bounds;
  }

  /// Mostly short or empty segments, and a few long enough to reach each later pass.
  static std::vector<u64> mixed_offsets(u64 length, u64 seed) {
    std::vector<u64> bounds;
    for (u64 i = 0, bound = 0; i < count; ++i) {
      const u64 size = i == count - 1 ? length
                       : i % 64 == 63 ? 2 * i
                       : i == 200     ? length / 16
                                      : scrambled(seed + i) % 13;
      bounds.push_back(bound = std::min(bound + size, length));
    }
    return bounds;
  }
};

}  // namespace wavefold::detail
