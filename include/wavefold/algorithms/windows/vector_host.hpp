// Windows on the host device, a row of lanes at a time. `host.hpp` does the same plainly, as the check's oracle, and
// describes the method. Here the states at even and at odd places are first put apart, so that only neighbours meet.
#pragma once

#include "wavefold/algorithms/windows/geometry.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/state_rows.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

/// One thread's way to the states of all whole windows over some states.
class window_slider : public state_rows {
 public:
  explicit window_slider(const vector_states& code) : state_rows(code, most_lanes) {}

  /// A combination may read a whole vector that begins at the last state.
  row_block room_for(std::size_t count) const { return identities(count + lane_multiple); }

  /// The first of the `count` states become those of the windows.
  void slide(const row_block& states, std::size_t count, std::size_t width) {
    if (width == 1) return;
    const std::size_t windows = count - width + 1, pairs = (width - 1) / 2;
    if (pairs == 0) return combine(states, 0, states, states, 1, windows);
    const row_block even = room_for(count / 2 + 1), odd = room_for(count / 2);
    copy_stepped(even, 0, 1, states, 0, 2, (count + 1) / 2);
    copy_stepped(odd, 0, 1, states, 1, 2, count / 2);
    const row_block from_even = room_for(count / 2), from_odd = room_for(count / 2);
    combine(from_even, 0, even, odd, 0, count / 2);
    slide(from_even, count / 2, pairs);

    combine(from_odd, 0, odd, from_even, 1, windows / 2);
    combine(from_even, 0, from_even, even, pairs, (windows + 1) / 2);
    if (width % 2 == 0) {
      combine(from_even, 0, from_even, odd, pairs, (windows + 1) / 2);
      combine(from_odd, 0, from_odd, even, pairs + 1, windows / 2);
    }
    copy_stepped(states, 0, 2, from_even, 0, 1, (windows + 1) / 2);
    copy_stepped(states, 1, 2, from_odd, 0, 1, windows / 2);
  }
};

class vector_windows_plan final : public plan_base {
 public:
  vector_windows_plan(const input& in, const reducer& op)
      : plan_base(kernel_family::windows),
        states_(op),
        is_indexed_(op.indexed),
        lift_(trace_rows(in, {ir::type::int64},
                         [&](const item& element, const ir::values& position) {
                           return op.advance(op.lift({element}), position[0]);
                         })),
        finish_(trace_finish(op)) {}

  void run(const call& c) const override {
    const job work(c);
    const u64 starts = size_of(c.in.extents) / work.length * work.pitch - work.all.width + 1;
    const u64 each = std::max<u64>(4096, 2 * work.all.width);
    thread_group(hardware_threads()).for_each(divide_up(starts, each), starts, [&](u64 task) {
      const u64 first = task * each;
      const auto width = static_cast<std::size_t>(work.all.width);
      const auto count = static_cast<std::size_t>(std::min(each, starts - first));
      window_slider slider(states_);
      const row_block states = lifted(work, slider, first, count + width - 1);
      slider.slide(states, count + width - 1, width);
      write(work, slider, states, first, count);
    });
  }

 private:
  /// A call's padded rows, laid end to end. Each has `pitch` places.
  struct job {
    explicit job(const call& c)
        : windows(*c.groups.windows),
          length(c.in.extents[windows.axis]),
          results(c.outputs[0].where.extents[windows.axis]),
          all(windows, length, results),
          pitch(all.starts + all.width - 1),
          channels(channels_in_turn(c.in, c.groups)),
          outputs(results_in_turn(c.outputs, c.groups)) {}

    /// Of the elements of all rows, the first that is not before a place of this one.
    u64 element_at(u64 row, u64 place) const {
      const i64 position =
          static_cast<i64>(std::clamp(place, row * pitch, (row + 1) * pitch) - row * pitch) + all.begin;
      return row * length + std::min(static_cast<u64>(std::max<i64>(position, 0)), length);
    }

    const windowing& windows;
    u64 length, results;
    sliding_windows all;
    u64 pitch;
    std::vector<input_channel> channels;
    output_channels outputs;
  };

  /// After a state, it takes the index of the call's first element.
  static ir::function trace_finish(const reducer& op) {
    ir::builder b;
    const ir::values state = field_parameters(b, op);
    return b.finish(channel_rows(finished_words(op, op.advance(state, b.parameter(ir::type::int64))), op.results));
  }

  /// The states of `count` places from `first` on.
  row_block lifted(const job& work, const window_slider& slider, u64 first, std::size_t count) const {
    row_block states = slider.room_for(count);
    element_rows rows(lift_, work.channels);
    const u64 end = first + count, last_element = work.element_at((end - 1) / work.pitch, end);
    for (u64 at = work.element_at(first / work.pitch, first); at < last_element; at += most_lanes) {
      const auto lanes = static_cast<std::size_t>(std::min<u64>(most_lanes, last_element - at));
      for (u64 lane = 0, position = at % work.length; is_indexed_ && lane < lanes; ++lane)
        set_lane(rows.room(0), static_cast<std::size_t>(lane),
                 std::exchange(position, position + 1 == work.length ? 0 : position + 1));
      rows.read(at, lanes);
      for (u64 row = at / work.length; row * work.length < at + lanes; ++row) {
        const u64 from = std::max(at, work.element_at(row, first)),
                  to = std::min(at + lanes, work.element_at(row, end));
        const u64 place = row * work.pitch + (from - row * work.length) - static_cast<u64>(work.all.begin);
        for (std::size_t i = 0; i < states_.fields.size() && from < to; ++i) {
          const std::size_t size = slider.bytes_of_field(i);
          std::memcpy(states[i] + (place - first) * size, rows.result(i) + (from - at) * size,
                      static_cast<std::size_t>(to - from) * size);
        }
      }
    }
    return states;
  }

  /// Of the states of the windows from place `first` on, it moves those that are wanted to the front and finishes them.
  void write(const job& work, const window_slider& slider, const row_block& states, u64 first,
             std::size_t count) const {
    const auto step = static_cast<u64>(work.windows.step);
    const auto windows_before = [&](u64 row, u64 place) {
      return std::min(work.results, divide_up(place - std::min(place, row * work.pitch), step));
    };
    const u64 first_row = first / work.pitch,
              first_result = first_row * work.results + windows_before(first_row, first);
    std::size_t kept = 0;
    for (u64 row = first_row; row * work.pitch < first + count; ++row) {
      const u64 window = windows_before(row, first);
      const auto some = static_cast<std::size_t>(windows_before(row, first + count) - window);
      const auto at = static_cast<std::size_t>(row * work.pitch + window * step - first);
      if (at != kept || step != 1)
        slider.copy_stepped(states, kept, 1, states, at, static_cast<std::size_t>(step), some);
      kept += some;
    }
    const std::size_t fields = states_.fields.size();
    vector_frame finish(finish_, most_lanes);
    fill_row(finish.room(fields), most_lanes, ir::type::int64, work.windows.origin);
    for (std::size_t done = 0; done < kept; done += most_lanes) {
      for (std::size_t i = 0; i < fields; ++i) finish.bind(i, states[i] + done * slider.bytes_of_field(i));
      finish.run(std::min(most_lanes, kept - done));
      work.outputs.write(finish, first_result + done, std::min(most_lanes, kept - done));
    }
  }

  vector_states states_;
  bool is_indexed_;
  vector_program lift_, finish_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
