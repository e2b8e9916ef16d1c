// From a box of any size to commands. A box that passes a binding, an allocation or the bound on a launch's work is
// cut: along a kept axis into independent parts, or along a reduced one into parts whose states a fold merges.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/engine/launch.hpp"
#include "wavefold/engine/segment_shape.hpp"

namespace wavefold::detail {

/// Scratch starts with the ticket of single launches, which is 0 before and after every call. The rest is a stack.
inline constexpr u64 ticket_bytes = backend::binding_alignment;

struct built_kernels {
  built_kernel main;
  std::optional<built_kernel> general;
  std::vector<built_kernel> folds;
  u32 state_words = 0;
};

/// Whether a track lies in one allocation and one binding, with addresses of 31 bits.
inline bool fits(const iteration_space& b, const strided_access& t, const device_capabilities& device) {
  const reach span = b.span_of(t);
  if (t.parts == nullptr) return span.last - span.first < max_launch_elements;
  const u64 begin = round_down(span.first * t.element_bytes, backend::binding_alignment);
  const u64 end = round_up((span.last + 1) * t.element_bytes, max_vector);
  // Scratch is exempt from a limit that the caller lowered, and below any real one.
  if (t.part_bytes == strided_access{}.part_bytes) return true;
  return begin / t.part_bytes == (end - 1) / t.part_bytes &&
         end - begin <= std::min(device.max_binding_bytes, u64{1} << 31);
}

/// The sinks come first, because the folds of a reduced cut need them to fit.
inline const strided_access* misfit(const iteration_space& b, const device_capabilities& device) {
  for (std::size_t i = b.accesses.size(); i-- > (b.length() == 0 ? b.operand_count : 0);) {
    if (!fits(b, b.accesses[i], device)) return &b.accesses[i];
  }
  return nullptr;
}

class scheduler {
 public:
  /// A plan keeps to its own size of scratch, however large the memory is, so that it always adds in the same order.
  struct scratch_space {
    const std::shared_ptr<backend::memory>& memory;
    u64 bytes;
  };

  scheduler(const built_kernels& kernels, const scratch_space& scratch, backend::command_list& out)
      : kernels_(kernels),
        device_(kernels.main.spec.device),
        scratch_(scratch.memory),
        scratch_words_(scratch.bytes / 4),
        out_(out) {}

  void schedule(iteration_space whole, bool finishes) {
    if (whole.outputs() == 0) return;
    if (!finishes) whole.accesses.back().record = kernels_.state_words - 1;
    reduce(whole, finishes, ticket_bytes / 4);
  }

 private:
  using cuts = std::vector<u64>;  ///< Where each part ends.
  static constexpr std::size_t max_parts = 64;
  static constexpr std::size_t max_commands = std::size_t{1} << 18;

  u64 room_words(u64 free) const { return scratch_words_ - std::min(free, scratch_words_); }

  /// `free` is the first word of scratch that is not in use.
  void reduce(const iteration_space& b, bool finishes, u64 free) {
    if (out_.commands.size() > max_commands) refuse();
    if (const strided_access* t = misfit(b, device_)) return cut_to_fit(b, *t, finishes, free);
    const built_kernel& kernel =
        kernels_.general && !serves(kernels_.main.spec, pattern_of(b)) ? *kernels_.general : kernels_.main;
    const bool must_fold = finishes && kernel.spec.field_count == 0;
    if (must_fold && !kernel.spec.has_one_output()) return cut_reduced(b, 0, {b.extents[0]}, finishes, free);
    if (b.segmented) return reduce_segments(kernel, b, finishes, free);

    const launch_shape s = launch_shaper(kernel.spec).shape(b, room_words(free) / kernels_.state_words);
    if (cut_evenly(b, s.reduced_parts, s.kept_parts, finishes, free)) return;
    if (!must_fold && (s.splits == 1 || kernel.spec.tuning.single_launch)) return launch(kernel, b, s, finishes, free);
    launch(kernel, into_states(b, s.splits, 0, free), s, false, free);
    fold(b, s.splits, finishes, free);
  }

  void launch(const built_kernel& kernel, const iteration_space& b, const launch_shape& s, bool finishes, u64 free) {
    launch_writer writer(kernel, b, finishes, scratch_, s.groups == 1, out_);
    writer.g.splits = s.splits;
    writer.g.tiles = s.tiles;
    writer.g.rounds = s.rounds;
    writer.g.partials_at = static_cast<u32>(free);
    writer.launch(s.lanes, s.groups);
  }

  void reduce_segments(const built_kernel& kernel, const iteration_space& b, bool finishes, u64 free) {
    const u64 first = round_up(free, backend::binding_alignment / 4);
    const segment_shape s = shape_segments(kernel.spec, b, kernels_.state_words, room_words(first));
    if (cut_evenly(b, s.reduced_parts, s.kept_parts, finishes, free)) return;
    if (s.pass_count > 1) out_.add_zeroing({scratch_, 4 * first, 4 * u64{s.states_at}});
    launch_writer writer(kernel, b, finishes, scratch_, false, out_);
    const auto at = static_cast<u32>(first);
    writer.g.segments = {writer.g.segments.offsets,
                         static_cast<u32>(b.offsets().record),
                         static_cast<u32>(b.product(b.reduced_rank, b.rank - 1)),
                         0,
                         s.small_limit,
                         s.medium_limit,
                         s.block_bits,
                         s.blocks,
                         s.list_capacity,
                         at,
                         at + segment_shape::marks_at,
                         at + s.lists_at,
                         at + s.states_at};
    for (const segment_shape::pass& pass : std::span(s.passes).first(s.pass_count)) {
      writer.g.segments.pass = static_cast<u32>(pass.which);
      writer.launch(pass.lanes, pass.groups);
    }
  }

  /// In scratch each output has `parts` states in a row. This is the track of the `part`-th.
  strided_access states_track(const iteration_space& b, u64 parts, u64 part, u64 at) const {
    const u32 words = kernels_.state_words;
    strided_access out{.parts = &scratch_,
                       .element_bytes = 4,
                       .record = static_cast<i64>((parts - part) * words - 1),
                       .first = at + part * words};
    for (u32 axis = b.reduced_rank; axis < b.rank; ++axis) {
      out.steps[axis] = static_cast<i64>(b.product(b.reduced_rank, axis) * parts * words);
    }
    return out;
  }

  iteration_space into_states(iteration_space b, u64 parts, u64 part, u64 at) const {
    b.accesses.resize(b.first_sink());
    b.accesses.push_back(states_track(b, parts, part, at));
    return b;
  }

  /// Merges the states at `at` into the sinks of `b`.
  void fold(const iteration_space& b, u64 parts, bool finishes, u64 at) {
    iteration_space states{.rank = b.kept_rank() + 1, .reduced_rank = 1, .operand_count = 1, .accesses = {}};
    states.accesses = {states_track(b, parts, 0, at), {}, {}};
    states.accesses.insert(states.accesses.end(), b.accesses.begin() + b.first_sink(), b.accesses.end());
    std::copy_n(b.extents.begin() + b.reduced_rank, b.kept_rank(), states.extents.begin() + 1);
    for (strided_access& t : states.accesses) {
      for (u32 axis = 1; axis < states.rank; ++axis) t.steps[axis] = t.steps[axis - 1 + b.reduced_rank];
    }
    states.extents[0] = parts;
    states.accesses[0].steps[0] = kernels_.state_words;
    states.accesses[0].record = kernels_.state_words - 1;
    for (const built_kernel& kernel : std::span(kernels_.folds).first(finishes ? kernels_.folds.size() : 1)) {
      launch(kernel, states, launch_shaper(kernel.spec).shape(states, 0), finishes, at);
    }
  }

  /// Cuts along the axis on which the track reaches furthest, each part as long as fits.
  void cut_to_fit(const iteration_space& b, const strided_access& t, bool finishes, u64 free) {
    u32 axis = 0;
    const auto reach_along = [&](u32 a) { return (std::max<u64>(b.extents[a], 1) - 1) * magnitude(t.steps[a]); };
    for (u32 other = 1; other < b.rank; ++other) axis = reach_along(other) > reach_along(axis) ? other : axis;
    if (reach_along(axis) == 0 && &t == &b.offsets()) {
      fail(errc::too_large, "a segment's two offsets lie in different allocations or bindings of the device; keep ",
           "the offsets in a buffer of their own, or reduce fewer segments in one call");
    }
    if (reach_along(axis) == 0) refuse();
    iteration_space probe = b;
    strided_access rest = t;
    cuts ends;
    for (u64 begin = 0; begin < b.extents[axis]; begin = ends.back()) {
      rest.first = t.first + begin * static_cast<u64>(t.steps[axis]);
      u64 count = 1;
      for (u64 more = std::bit_floor(b.extents[axis] - begin); more != 0; more /= 2) {
        probe.extents[axis] = count + more;
        if (begin + count + more <= b.extents[axis] && fits(probe, rest, device_)) count += more;
      }
      ends.push_back(begin + count);
      if (ends.size() > max_commands) refuse();
    }
    cut(b, axis, ends, finishes, free);
  }

  bool cut_evenly(const iteration_space& b, u64 reduced_parts, u64 kept_parts, bool finishes, u64 free) {
    if (reduced_parts <= 1 && kept_parts <= 1) return false;
    const bool reduced = reduced_parts > 1;
    const u64* first = b.extents.data() + (reduced ? 0 : b.reduced_rank);
    const auto axis = static_cast<u32>(std::max_element(first, first + (reduced ? b.reduced_rank : b.kept_rank())) -
                                       b.extents.data());
    const u64 extent = b.extents[axis];
    if (extent <= 1) refuse();
    const u64 each = divide_up(extent, std::min<u64>(reduced ? reduced_parts : kept_parts, max_parts));
    cuts ends;
    // Whole vectors keep the parts' loads wide.
    for (u64 end = 0; end < extent;)
      ends.push_back(end = std::min(extent, end + (each > 8 * max_vector ? round_up(each, max_vector) : each)));
    cut(b, axis, ends, finishes, free);
    return true;
  }

  void cut(const iteration_space& b, u32 axis, const cuts& ends, bool finishes, u64 free) {
    if (axis < b.reduced_rank) return cut_reduced(b, axis, ends, finishes, free);
    for (std::size_t i = 0; i < ends.size(); ++i)
      reduce(b.cut(axis, i == 0 ? 0 : ends[i - 1], ends[i]), finishes, free);
  }

  /// At most `max_parts` at each level, which continues the cascade to any length.
  void cut_reduced(const iteration_space& b, u32 axis, const cuts& ends, bool finishes, u64 free) {
    const std::size_t together = divide_up(ends.size(), max_parts);
    const u64 parts = divide_up(ends.size(), together);
    const u64 words = parts * kernels_.state_words;
    const u64 most_outputs = room_words(free) / 2 / words;
    if (most_outputs == 0) refuse();
    if (cut_evenly(b, 1, divide_up(b.outputs(), most_outputs), finishes, free)) return;
    for (u64 part = 0; part < parts; ++part) {
      const u64 begin = part == 0 ? 0 : ends[part * together - 1];
      const u64 end = ends[std::min<u64>((part + 1) * together, ends.size()) - 1];
      reduce(into_states(b.cut(axis, begin, end), parts, part, free), false, free + b.outputs() * words);
    }
    fold(b, parts, finishes, free);
  }

  [[noreturn]] void refuse() const {
    fail(errc::too_large, "this layout cannot be split to fit the device's bindings of ", device_.max_binding_bytes,
         " bytes; reduce it in parts");
  }

  const built_kernels& kernels_;
  const device_capabilities& device_;
  const std::shared_ptr<backend::memory>& scratch_;
  u64 scratch_words_;
  backend::command_list& out_;
};

}  // namespace wavefold::detail
