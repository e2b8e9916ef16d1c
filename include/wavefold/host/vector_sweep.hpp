// The innermost loop of the host device's reductions: each lane folds a short run of batches into its state.
#pragma once

#include <optional>
#include <vector>

#include "wavefold/host/channels.hpp"
#include "wavefold/host/state_rows.hpp"

namespace wavefold::detail::host {

/// From a state's fields to the channels of its result.
inline ir::function trace_channels(const reducer& op) {
  ir::builder b;
  return b.finish(channel_rows(finished_words(op, field_parameters(b, op)), op.results));
}

/// An operator's steps as vector programs. Each takes a state's fields first.
struct vector_operator : vector_states {
  vector_operator(const input& in, const reducer& op)
      : vector_states(op),
        depth(depth_for(in)),
        indexed(op.indexed),
        batch_step(trace_step(in, op, depth, false)),
        masked_step(trace_step(in, op, 1, true)),
        finish(trace_channels(op)) {}

  u32 depth;  ///< The items of a batch.
  bool indexed;
  /// After the state they take an origin, a word for each item, and each item's channels. In a batch that word is the
  /// item's position. In a masked step, which has one item, it says whether that counts.
  vector_program batch_step, masked_step;
  vector_program finish;

 private:
  /// A long map gains nothing from a deep batch, and is copied for each item.
  static u32 depth_for(const input& in) { return in.map && in.map->whole()->code.size() > 1024 ? 2 : 16; }

  static ir::function trace_step(const input& in, const reducer& op, u32 depth, bool masked) {
    ir::builder b;
    const ir::values state = field_parameters(b, op);
    const ir::value origin = b.parameter(ir::type::int64);
    const ir::values words = word_parameters(b, depth);
    const ir::value valid = masked ? words[0] != 0 : b.truth(true);
    batch items = channel_items(b, in, depth);
    for (u32 i = 0; i < depth; ++i) {
      items[i].valid = items[i].valid && valid;
      if (op.indexed && !masked) items[i].position = words[i];
    }
    return b.finish(select(valid, op.combine(state, op.advance(op.lift(items), origin)), state));
  }
};

/// What the lanes take at each of a sequence of steps. It has one of two forms.
struct lane_plan {
  /// Along one range: at step s, lane l takes position s * lanes + l.
  lane_plan(const range& r, u32 depth)
      : along(r),
        lanes(std::bit_floor(std::clamp<u64>(r.size() / depth, lane_multiple, most_lanes))),
        full_steps(r.size() / lanes),
        steps(divide_up(r.size(), lanes)) {}

  /// Across several: at step s, lane l takes position s of range l.
  lane_plan(std::span<const range> ranges, const std::vector<input_channel>& channels)
      : across(ranges), lanes(ranges.size()), full_steps(ranges[0].size()), places(channels.size() * lanes) {
    for (const range& r : ranges) {
      full_steps = std::min(full_steps, r.size());
      steps = std::max(steps, r.size());
    }
    u64* place = places.data();
    for (const input_channel& c : channels) {
      bool adjacent = true;
      for (const range& r : ranges) {
        // Only segments have an origin, and they reduce one axis.
        *place = c.kept.at(r.kept, 1).place + r.origin * c.reduced.step();
        adjacent = adjacent && (&r == ranges.data() || place[0] == place[-1] + 1);
        ++place;
      }
      neighbours.push_back(adjacent ? 1 : 0);
    }
  }

  /// How far apart a lane's positions are.
  u64 stride() const { return across.empty() ? lanes : 1; }
  u64 position(u64 step, std::size_t lane) const { return across.empty() ? step * lanes + lane : step; }
  bool counts(u64 step, std::size_t lane) const {
    return position(step, lane) < (across.empty() ? along : across[lane]).size();
  }

  range along;
  std::span<const range> across;
  std::size_t lanes;
  u64 full_steps;  ///< In these, every lane has an element.
  u64 steps = 0;
  std::vector<u64> places;       ///< For each channel, of each lane's first element.
  std::vector<char> neighbours;  ///< For each channel, whether those follow one another.
};

/// One thread's frames. States are a row for each field.
class sweeper : public state_rows {
 public:
  sweeper(const vector_operator& op, const std::vector<input_channel>& channels, std::size_t lanes)
      : state_rows(op, lanes), op_(op), channels_(channels) {}

  row_block sweep(const lane_plan& plan, u64 step, u64 end) {
    row_block states = identities(plan.lanes);
    const u64 full_end = std::min(end, plan.full_steps);
    if (step + op_.depth <= full_end) {
      vector_frame& f = frame(batch_, op_.batch_step, op_.depth);
      for (u32 i = 0; i < op_.depth && op_.indexed; ++i) {
        fill_row(f.room(fields_ + 1 + i), plan.lanes, ir::type::int32, i * plan.stride());
      }
      for (; step + op_.depth <= full_end; step += op_.depth) take(f, plan, step, op_.depth, states);
    }
    for (; step < end; ++step) {
      vector_frame& f = frame(masked_, op_.masked_step, 1);
      std::byte* counts = f.room(fields_ + 1);
      fill_row(counts, plan.lanes, ir::type::int32, 1);
      for (std::size_t lane = 0; lane < plan.lanes && step >= plan.full_steps; ++lane) {
        write_lane(counts, lane, ir::type::int32, plan.counts(step, lane) ? 1 : 0);
      }
      take(f, plan, step, 1, states);
    }
    return states;
  }

 private:
  vector_frame& frame(std::optional<vector_frame>& f, const vector_program& code, u32 depth) const {
    return f ? *f : f.emplace(frame_over(channels_, code, fields_ + 1 + depth, lanes_));
  }

  /// Folds a batch of steps into the states.
  void take(vector_frame& f, const lane_plan& plan, u64 step, u32 depth, const row_block& states) {
    if (op_.indexed) {
      std::byte* const origins = f.room(fields_);
      const u64 first = plan.position(step, 0), rise = plan.position(step, 1) - first;
      for (std::size_t lane = 0, end = round_up(plan.lanes, lane_multiple); lane < end; ++lane) {
        write_lane(origins, lane, ir::type::int64, first + lane * rise);
      }
    }
    const std::byte* wanted = step < plan.full_steps ? nullptr : f.room(fields_ + 1);
    for (std::size_t i = 0; i < fields_; ++i) f.bind(i, states[i]);
    run_over(channels_, f, fields_ + 1 + depth, depth, plan.lanes,
             [&](std::size_t item, std::size_t c, const std::byte* shifts, std::byte* room) {
               return read(plan, c, step + item, wanted, shifts, room);
             });
    for (std::size_t i = 0; i < fields_; ++i) std::memcpy(states[i], f.result(i), plan.lanes * bytes_of_field(i));
  }

  const std::byte* read(const lane_plan& plan, std::size_t index, u64 step, const std::byte* wanted,
                        const std::byte* shifts, std::byte* room) const {
    const input_channel& c = channels_[index];
    if (plan.across.empty()) {
      const u64 first = step * plan.lanes;
      const auto count = static_cast<std::size_t>(std::min<u64>(plan.lanes, plan.along.size() - first));
      const u64 base = c.kept.at(plan.along.kept, 1).place;
      return c.read(c.reduced, base, plan.along.origin + first, count, plan.lanes, shifts, room);
    }
    const std::span places = std::span(plan.places).subspan(index * plan.lanes, plan.lanes);
    const u64 shift = c.reduced.at(step, 1).place;
    const bool whole = wanted == nullptr && shifts == nullptr && plan.neighbours[index] != 0;
    const std::byte* row = whole ? c.as_row(places[0] + shift, 1, plan.lanes) : nullptr;
    return row != nullptr ? row : c.read(places, shift, wanted, shifts, room);
  }

  const vector_operator& op_;
  const std::vector<input_channel>& channels_;
  std::optional<vector_frame> batch_, masked_;
};

}  // namespace wavefold::detail::host
