// The host device's one loop over elements: a function of each is traced once, and run on a row of them at a time.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "wavefold/host/channels.hpp"

namespace wavefold::detail::host {

/// The same elements with the kept axes first, so that each result's elements follow one another.
inline layout results_in_turn(const layout& given, const grouping& groups) {
  layout out{given.offset, {}, {}};
  for (const bool is_reduced : {false, true}) {
    for (std::size_t axis = 0; axis < given.extents.rank(); ++axis) {
      if (groups.reduces(axis) != is_reduced) continue;
      out.extents.push_back(given.extents[axis]);
      out.steps.push_back(given.steps[axis]);
    }
  }
  return out;
}

inline std::vector<array> results_in_turn(std::span<const array> given, const grouping& groups) {
  std::vector<array> out(given.begin(), given.end());
  for (array& each : out) each.where = results_in_turn(each.where, groups);
  return out;
}

inline std::vector<input_channel> channels_in_turn(input in, const grouping& groups) {
  for (operand& o : in.operands) o.where = results_in_turn(o.where, groups);
  in.extents = in.operands[0].where.extents;
  return input_channel::all_of(in, {});
}

/// `trace` takes an element and parameters of the `extra` types, which come first, and gives the rows that are wanted.
template <std::invocable<const item&, const ir::values&> Trace>
vector_program trace_rows(const input& in, std::initializer_list<ir::type> extra, const Trace& trace,
                          passed_through passing = passed_through::copied) {
  ir::builder b;
  ir::values given;
  for (const ir::type t : extra) given.push_back(b.parameter(t));
  return vector_program(b.finish(trace(channel_items(b, in, 1)[0], given)), passing);
}

/// One thread's frame of such a program, over channels that reduce all their axes.
class element_rows : public vector_frame {
 public:
  element_rows(const vector_program& code, const std::vector<input_channel>& channels)
      : vector_frame(frame_over(channels, code, code.parameter_count() - channels.size(), most_lanes)),
        channels_(channels),
        first_channel_(code.parameter_count() - channels.size()) {}

  /// Runs it on up to `most_lanes` elements from `first` on.
  void read(u64 first, std::size_t count) {
    const auto of_channel = [&](std::size_t /*item*/, std::size_t i, const std::byte* shifts, std::byte* to) {
      const input_channel& from = channels_[i];
      return from.read(from.reduced, from.kept.at(0, 1).place, first, count, count, shifts, to);
    };
    run_over(channels_, *this, first_channel_, 1, count, of_channel);
  }

  /// Calls `use` with the first element and the length of each row, once that has been run.
  template <std::invocable<u64, std::size_t> Use>
  void for_each_row(u64 first, u64 end, const Use& use) {
    for (; first < end; first += most_lanes) {
      const auto count = static_cast<std::size_t>(std::min<u64>(most_lanes, end - first));
      read(first, count);
      use(first, count);
    }
  }

 private:
  const std::vector<input_channel>& channels_;
  std::size_t first_channel_;
};

/// Threads take blocks in rising order, and do one short step of each, such as passing on a total, in that order too.
class block_chain {
 public:
  explicit block_chain(u64 blocks) : blocks_(blocks) {}

  /// `work` takes blocks until there are none. The blocks have about `elements` in all.
  void run(u64 elements, const std::function<void()>& work) {
    thread_group(hardware_threads())
        .for_each(std::min<u64>(hardware_threads(), blocks_), elements, [&](u64 /*thread*/) {
          try {
            work();
          } catch (...) {
            has_failed_ = true;
            throw;
          }
        });
  }

  std::optional<u64> take() {
    const u64 block = taken_++;
    return block < blocks_ && !has_failed_ ? std::optional(block) : std::nullopt;
  }

  template <std::invocable Step>
  void in_turn(u64 block, const Step& step) {
    while (turn_ != block && !has_failed_) std::this_thread::yield();
    if (!has_failed_) step();
    turn_ = block + 1;
  }

 private:
  const u64 blocks_;
  std::atomic<u64> taken_ = 0, turn_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace wavefold::detail::host
