// Scans on the host device, a row of lanes at a time. `host.hpp` does the same plainly, as the check's oracle.
//
// Rows that lie side by side get a lane each. Any others are laid end to end and cut into blocks, in which each lane
// takes 32 neighbouring elements. Either way the tree depends on the shape alone, so threads never change a result.
#pragma once

#include <vector>

#include "wavefold/algorithms/scan/rows.hpp"
#include "wavefold/host/plan_base.hpp"
#include "wavefold/host/state_rows.hpp"
#include "wavefold/ops/restarting.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

struct vector_scan_code : vector_states {
  /// The first parameters of `lift`. Only a `restarting_reducer` needs the flags, and only an indexed one the position.
  enum parameter : std::size_t { is_head, is_counted, position };

  vector_scan_code(const input& in, const reducer& op, bool restarting)
      : vector_states(op),
        restarts(restarting),
        indexed(op.indexed),
        lift(trace_rows(
            in, {ir::type::int32, ir::type::int32, ir::type::int64},
            [&](item element, const ir::values& given) {
              if (restarts) element.valid = element.valid && given[is_counted] != 0;
              const ir::values own = op.lift({element});
              const ir::value origin = given[position].owner->word(0);
              return op.advance(restarts ? restarting_reducer::marked(own, given[is_head] != 0, origin) : own,
                                given[position]);
            },
            passed_through::borrowed)),
        finish(trace_finish(op), passed_through::borrowed) {}

  bool restarts, indexed;
  vector_program lift;
  vector_program finish;  ///< After a state, it takes whether to give the result for no elements instead.

 private:
  ir::function trace_finish(const reducer& op) const {
    ir::builder b;
    const ir::values state = field_parameters(b, op);
    const ir::value is_empty = b.parameter(ir::type::int32) != 0;
    return b.finish(
        channel_rows(finished_words(op, restarts ? select(is_empty, op.identity(b), state) : state), op.results));
  }
};

/// The total of the runs so far. Runs merge as a binary counter carries, so rounding errors grow with their logarithm.
class running_totals {
 public:
  void clear() { levels_.clear(); }
  /// Null before the first run.
  const row_block* total() const { return levels_.empty() ? nullptr : &levels_.back().up_to_its_end; }

  void add(state_rows& states, const row_block& from, std::size_t first, std::size_t lanes) {
    level next{1, states.identities(lanes), states.identities(lanes)};
    states.copy(next.own, 0, from, first, lanes);
    for (; !levels_.empty() && levels_.back().runs == next.runs; levels_.pop_back(), next.runs *= 2)
      states.combine(next.own, 0, levels_.back().own, next.own, 0, lanes);
    states.combine(next.up_to_its_end, 0, levels_.empty() ? next.up_to_its_end : *total(), next.own, 0, lanes);
    levels_.push_back(std::move(next));
  }

 private:
  struct level {
    u64 runs;
    row_block own, up_to_its_end;
  };
  std::vector<level> levels_;
};

/// One thread's part of a scan.
class vector_scanner : state_rows {
 public:
  static constexpr std::size_t depth = 32, block_size = depth * most_lanes;

  vector_scanner(const vector_scan_code& code, const scanned_rows& rows, const std::vector<input_channel>& channels,
                 const output_channels& outputs)
      : state_rows(code, most_lanes),
        code_(code),
        rows_(rows),
        outputs_(outputs),
        lift_(code.lift, channels),
        finish_(code.finish, most_lanes) {}

  /// Scans `lanes` rows whose elements are `pitch` apart, from the element `first` on.
  void scan_columns(u64 first, std::size_t lanes, u64 pitch) {
    running_totals earlier;
    for (u64 at = 0; at < rows_.length; ++at, first += pitch) {
      if (at % depth == 0) {
        if (at != 0) earlier.add(*this, totals_, 0, lanes);
        at != 0 ? copy(running_, 0, *earlier.total(), 0, lanes) : reset(running_, lanes);
        reset(totals_, lanes);
      }
      mark(lanes, [at](std::size_t /*lane*/) { return at; });
      lift_.read(first, lanes);
      for (std::size_t i = 0; i < fields_; ++i) std::memcpy(own_[i], lift_.result(i), lanes * bytes_of_field(i));
      if (rows_.exclusive) deliver(running_, first, lanes);
      combine(running_, own_, 0, lanes);
      if (!rows_.exclusive) deliver(running_, first, lanes);
      if (rows_.length > depth) combine(totals_, own_, 0, lanes);
    }
  }

  /// Lifts the elements of a block, and scans the lanes' totals.
  void load(u64 first, std::size_t count) {
    first_ = first;
    count_ = count;
    while (steps_.size() < depth) steps_.push_back(identities(most_lanes));
    for (std::size_t done = 0; done < count; done += most_lanes) {
      const std::size_t some = std::min(most_lanes, count - done);
      mark_along(first + done, some);
      lift_.read(first + done, some);
      for (std::size_t field = 0; field < fields_; ++field) transpose<true>(field, lift_.result(field), done, some);
    }
    const std::size_t lanes = last_lane() + 1;
    copy(totals_, 0, steps_[0], 0, lanes);
    for (std::size_t step = 1; step < depth; ++step) combine(totals_, steps_[step], 0, lanes);
    for (std::size_t apart = 1; apart < lanes; apart *= 2)
      combine(totals_, apart, totals_, totals_, apart, lanes - apart);
  }

  /// Hands the block's total on to `earlier`, and keeps what that held before.
  void join(running_totals& earlier) {
    earlier.total() != nullptr ? spread(running_, *earlier.total(), most_lanes) : reset(running_, most_lanes);
    earlier.add(*this, totals_, last_lane(), 1);
  }

  void store() {
    const std::size_t lanes = last_lane() + 1;
    combine(running_, 1, running_, totals_, 0, lanes - 1);
    for (row_block& step : steps_) {
      combine(step, 0, running_, step, 0, lanes);
      rows_.exclusive ? std::swap(step, running_) : copy(running_, 0, step, 0, lanes);
    }
    for (std::size_t done = 0; done < count_; done += most_lanes) {
      const std::size_t some = std::min(most_lanes, count_ - done);
      for (std::size_t field = 0; field < fields_; ++field) transpose<false>(field, own_[field], done, some);
      if (rows_.exclusive) mark_along(first_ + done, some);
      deliver(own_, first_ + done, some);
    }
  }

 private:
  std::size_t last_lane() const { return (count_ - 1) / depth; }

  /// Moves a field of `count` elements, from the block's element `first` on, between a row and the rows of the steps.
  template <bool IntoSteps, class Byte>
  void transpose(std::size_t field, Byte* row, std::size_t first, std::size_t count) {
    by_lane_size(bytes_of_field(field), [&]<class Word>(Word) {
      for (std::size_t step = 0; step < depth; step += 4) {
        transpose_steps<IntoSteps, Word>(
            {steps_[step][field], steps_[step + 1][field], steps_[step + 2][field], steps_[step + 3][field]},
            first / depth, row + step * sizeof(Word), count - std::min(count, step));
      }
    });
  }

  /// The same for four steps, whose elements are neighbours in the row.
  template <bool IntoSteps, class Word, class Byte>
  static void transpose_steps(std::array<std::byte*, 4> steps, std::size_t lane, Byte* row, std::size_t count) {
    const auto in_row = [=](std::size_t at) { return row + at * sizeof(Word); };
    std::size_t at = 0;
    for (; at + 3 * depth + 4 <= count; at += 4 * depth, lane += 4) {
      const std::size_t from = lane * sizeof(Word);
      const std::array runs{in_row(at), in_row(at + depth), in_row(at + 2 * depth), in_row(at + 3 * depth)};
      const std::array lanes{steps[0] + from, steps[1] + from, steps[2] + from, steps[3] + from};
      if constexpr (IntoSteps) {
        transpose_square<Word>(runs, lanes);
      } else {
        transpose_square<Word>(lanes, runs);
      }
    }
    for (; at < count; at += depth, ++lane) {
      for (std::size_t i = 0; i < 4 && at + i < count; ++i) {
        if constexpr (IntoSteps) {
          set_lane(steps[i], lane, lane_of<Word>(row, at + i));
        } else {
          set_lane(row, at + i, lane_of<Word>(steps[i], lane));
        }
      }
    }
  }

  /// `next_position` is called for each lane in turn.
  template <std::invocable<std::size_t> Position>
  void mark(std::size_t lanes, Position next_position) {
    if (!code_.restarts && !code_.indexed) return;
    std::byte *const heads = lift_.room(code_.is_head), *const counted = lift_.room(code_.is_counted);
    std::byte* const positions = lift_.room(code_.position);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const u64 at = next_position(lane);
      set_lane<u32>(heads, lane, rows_.is_head(at) ? 1 : 0);
      set_lane<u32>(counted, lane, rows_.is_counted(at) ? 1 : 0);
      set_lane(positions, lane, at);
    }
  }
  void mark_along(u64 first, std::size_t lanes) {
    mark(lanes, [at = first % rows_.length, length = rows_.length](std::size_t /*lane*/) mutable {
      return std::exchange(at, at + 1 == length ? 0 : at + 1);
    });
  }

  void deliver(const row_block& states, u64 first, std::size_t count) {
    for (std::size_t i = 0; i < fields_; ++i) finish_.bind(i, states[i]);
    finish_.bind(fields_, rows_.exclusive ? lift_.room(code_.is_head) : zeros_.data());
    finish_.run(count);
    outputs_.write(finish_, first, count);
  }

  const vector_scan_code& code_;
  const scanned_rows& rows_;
  const output_channels& outputs_;
  element_rows lift_;
  vector_frame finish_;
  const std::array<std::byte, 4 * most_lanes> zeros_{};
  row_block own_ = identities(most_lanes), running_ = identities(most_lanes);
  row_block totals_ = identities(most_lanes + lane_multiple);
  std::vector<row_block> steps_;  ///< Of a block: lane l of step s has the element l * depth + s.
  u64 first_ = 0;
  std::size_t count_ = 0;
};

class vector_scan_plan final : public plan_base {
 public:
  vector_scan_plan(kernel_family family, const input& in, const reducer_ptr& op)
      : plan_base(family), plain_(in, *op, false), restarting_(in, restarting_reducer(op), true) {}

  void run(const call& c) const override {
    const scanned_rows rows(c);
    if (rows.data.size() == 0) return;
    u64 columns = 1;
    for (std::size_t axis = c.groups.last_reduced(c.in.extents) + 1; axis < c.in.extents.rank(); ++axis)
      columns *= c.in.extents[axis];
    columns >= 2 * lane_multiple ? scan_columns(c, rows, columns) : scan_blocks(c, rows);
  }

 private:
  void scan_columns(const call& c, const scanned_rows& rows, u64 columns) const {
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const output_channels outputs(c.outputs);
    const u64 strips = divide_up(columns, most_lanes), plane = rows.length * columns;
    block_chain tasks(rows.data.size() / plane * strips);
    tasks.run(rows.data.size(), [&] {
      vector_scanner scanner(rows.heads.empty() ? plain_ : restarting_, rows, channels, outputs);
      while (const std::optional<u64> task = tasks.take()) {
        const u64 column = *task % strips * most_lanes;
        scanner.scan_columns(*task / strips * plane + column,
                             static_cast<std::size_t>(std::min<u64>(most_lanes, columns - column)), columns);
      }
    });
  }

  /// Long rows begin new blocks, and so need no flags to restart them.
  void scan_blocks(const call& c, const scanned_rows& rows) const {
    constexpr u64 size = vector_scanner::block_size;
    const std::vector<input_channel> channels = channels_in_turn(c.in, c.groups);
    const output_channels outputs(rows.outputs);
    const bool restarts = !rows.heads.empty() || (rows.length < size / 4 && rows.length != rows.data.size());
    const u64 length = restarts ? rows.data.size() : rows.length, each = divide_up(length, size);
    block_chain blocks(rows.data.size() / length * each);
    running_totals earlier;
    blocks.run(rows.data.size(), [&] {
      vector_scanner scanner(restarts ? restarting_ : plain_, rows, channels, outputs);
      while (const std::optional<u64> block = blocks.take()) {
        const u64 at = *block % each * size;
        scanner.load(*block / each * length + at, static_cast<std::size_t>(std::min(size, length - at)));
        blocks.in_turn(*block, [&] {
          if (at == 0) earlier.clear();
          scanner.join(earlier);
        });
        scanner.store();
      }
    });
  }

  vector_scan_code plain_, restarting_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
