// Windows on the host. The padded rows are laid end to end, and each thread takes a stretch of them. A window is at
// most one element, then a window over the totals of pairs, then at most two elements. So its cost does not depend on
// its width, and its tree is as deep as the width's logarithm.
#pragma once

#include "wavefold/algorithms/windows/geometry.hpp"
#include "wavefold/core/thread_group.hpp"
#include "wavefold/host/element_program.hpp"
#include "wavefold/host/plan_base.hpp"

namespace wavefold::detail::host {

class windows_plan final : public plan_base {
 public:
  windows_plan(const input& in, const reducer& op, const rewrite& change)
      : plan_base(kernel_family::windows),
        identity_(identity_words(op)),
        lift_(in, change,
              [&](const item& element, ir::value at) { return to_words(op.advance(op.lift({element}), at)); }),
        combine_(trace_combine(op), change),
        finish_(trace_advanced_finish(op), change) {}

  void run(const call& c) const override {
    const windowing& windows = *c.groups.windows;
    const elements data(c.in, c.groups);
    const sliding_windows all(windows, data.reduced_count(), c.outputs[0].where.extents[windows.axis]);
    const u64 pitch = all.starts + all.width - 1, starts = data.result_count() * pitch - all.width + 1;
    const u64 each = std::max<u64>(8192, 2 * all.width);
    thread_group(hardware_threads()).for_each(divide_up(starts, each), starts, [&](u64 task) {
      const u64 first = task * each, count = std::min(each, starts - first);
      frame combining(combine_, lanes);
      write(c, all, first, slide(combining, lifted(data, all, first, count + all.width - 1), all.width));
    });
  }

 private:
  static constexpr std::size_t lanes = 256;
  /// An index that stands for the identity.
  static constexpr u64 none = ~u64{0};

  static ir::function trace_advanced_finish(const reducer& op) {
    ir::builder b;
    const ir::values state = state_parameters(b, op);
    return b.finish(finished_words(op, op.advance(state, b.parameter(ir::type::int64))));
  }

  static u64 size_of(const lane_states& states) { return states.rows[0].size(); }

  /// The states of `count` places from `first` on.
  lane_states lifted(const elements& data, const sliding_windows& all, u64 first, u64 count) const {
    lane_states out(identity_, static_cast<std::size_t>(count));
    const u64 pitch = all.starts + all.width - 1;
    for (u64 row = first / pitch; row * pitch < first + count; ++row) {
      const auto position_of = [&](u64 place) {
        const i64 at = static_cast<i64>(std::clamp(place, row * pitch, (row + 1) * pitch) - row * pitch) + all.begin;
        return std::min(static_cast<u64>(std::max<i64>(at, 0)), data.reduced_count());
      };
      const range inside{row, 0, position_of(first), position_of(first + count)};
      if (inside.size() == 0) continue;
      lift_.for_each_block(data, inside, [&](const frame& f, u64 position, std::size_t size) {
        out.take(f, 0, static_cast<std::size_t>(row * pitch + position - static_cast<u64>(all.begin) - first), size);
      });
    }
    return out;
  }

  template <std::invocable<u64> Index>
  void give(frame& f, std::size_t parameter, const lane_states& from, const Index& index, u64 first) const {
    for (std::size_t word = 0; word < identity_.size(); ++word) {
      u64* const to = f.parameter(parameter + word);
      const std::vector<u64>& row = from.rows[word];
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const u64 at = index(first + lane);
        to[lane] = at < row.size() ? row[static_cast<std::size_t>(at)] : identity_[word];
      }
    }
  }

  /// State i is that of `a` at `in_a(i)`, combined with that of `b` at `in_b(i)`.
  template <std::invocable<u64> InA, std::invocable<u64> InB>
  lane_states combined(frame& f, u64 count, const lane_states& a, const InA& in_a, const lane_states& b,
                       const InB& in_b) const {
    lane_states out(identity_, static_cast<std::size_t>(count));
    for (std::size_t first = 0; first < count; first += lanes) {
      give(f, 0, a, in_a, first);
      give(f, identity_.size(), b, in_b, first);
      f.run();
      out.take(f, 0, first, static_cast<std::size_t>(std::min<u64>(lanes, count - first)));
    }
    return out;
  }

  /// The state of every whole window of the states.
  lane_states slide(frame& f, lane_states states, u64 width) const {
    if (width == 1) return states;
    const u64 count = size_of(states) - width + 1, pairs = (width - 1) / 2;
    const auto same = [](u64 i) { return i; };
    if (pairs == 0) return combined(f, count, states, same, states, [](u64 i) { return i + 1; });
    const auto even = [](u64 i) { return 2 * i; };
    const auto odd = [](u64 i) { return 2 * i + 1; };
    const auto head = [](u64 i) { return i % 2 == 1 ? i : none; };
    const lane_states middles = slide(f, combined(f, size_of(states) / 2, states, even, states, odd), pairs);
    lane_states out = combined(f, count, states, head, middles, [](u64 i) { return (i + 1) / 2; });
    for (u64 next = 2 * pairs; next < width; ++next)
      out =
          combined(f, count, out, same, states, [&](u64 i) { return i % 2 + next < width ? i + i % 2 + next : none; });
    return out;
  }

  /// Of the states of the windows from place `first` on, it finishes those that are wanted.
  void write(const call& c, const sliding_windows& all, u64 first, const lane_states& states) const {
    const windowing& windows = *c.groups.windows;
    const shape& extents = c.outputs[0].where.extents;
    const u64 pitch = all.starts + all.width - 1, step = static_cast<u64>(windows.step), end = first + size_of(states);
    u64 inner = 1;
    for (std::size_t axis = windows.axis + 1; axis < extents.rank(); ++axis) inner *= extents[axis];
    frame f(finish_, static_cast<std::size_t>(std::min<u64>(lanes, extents[windows.axis])));
    for (u64 row = first / pitch; row * pitch < end; ++row) {
      const u64 last = std::min(extents[windows.axis], divide_up(end - row * pitch, step));
      for (u64 window = divide_up(first - std::min(first, row * pitch), step); window < last; window += lanes) {
        const auto count = static_cast<std::size_t>(std::min<u64>(lanes, last - window));
        for (std::size_t lane = 0; lane < count; ++lane) {
          const auto at = static_cast<std::size_t>(row * pitch + (window + lane) * step - first);
          for (std::size_t word = 0; word < identity_.size(); ++word) f.parameter(word)[lane] = states.rows[word][at];
          f.parameter(identity_.size())[lane] = windows.origin;
        }
        f.run();
        store_results(f, c.outputs, (row / inner * extents[windows.axis] + window) * inner + row % inner, count,
                      nullptr, inner);
      }
    }
  }

  std::vector<u32> identity_;
  element_program lift_;
  program combine_, finish_;
};

}  // namespace wavefold::detail::host
