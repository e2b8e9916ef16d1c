// Rows of any lengths, balanced on the device, in up to four passes with ever wider teams:
//
//   all     Looks at every segment. It reduces the small ones and lists the rest.
//   medium  Reduces the listed medium segments, lists the large ones, and marks the aligned blocks inside those.
//   blocks  Reduces each marked block to a state, so that a giant segment keeps the whole device busy.
//   large   Reduces the second list: a segment's head, its blocks' states and its tail.
//
// A block's state belongs to no segment, and if a list overflows, the next pass looks at every segment. So bounds that
// decrease or overlap cost only time. The order of a list changes no result.
//
// Merge-path, tried in CUDA on an H200, reached 0.755 of a flat sum on power-law segments against 0.71 here, but took
// 15% longer on segments of 16 and needs sorted offsets.
#pragma once

#include "wavefold/algorithms/reduce/segments/agent.hpp"

namespace wavefold::detail::kernels {

/// A first pass with a lane for each segment. A subgroup waits for its longest segment, so lanes reduce only those up
/// to `per_lane_limit`, and list the other small segments in shared memory for teams of the same workgroup.
class per_lane_pass {
 public:
  static constexpr u32 team_bits = 3;

  /// This pass is bound by instructions, so with a small state it gets its own kernel. In one kernel with the other
  /// passes it worsened NVIDIA's register allocation, and slowed those passes by 5%.
  static bool exists(const reduction_spec& spec) { return spec.tuning.workgroup_size > 1 && spec.state_words <= 4; }

  static bool has_teams(const reduction_spec& spec) {
    const u32 size = spec.tuning.workgroup_size;
    return workgroup::has_teams(spec.tuning, spec.device) && spec.tuning.strategy != strategy::workgroup &&
           size > 1U << team_bits && 4 * shared_words(spec) <= spec.device.shared_bytes;
  }

  per_lane_pass(reduction_context& k, const segment_arguments<value>& arguments, segment_bindings bound)
      : k_(k),
        s_(arguments),
        bound_(bound),
        size_(k.group.size()),
        counter_(k.b.word(size_ * k.reduction.state_words)) {}

  void build() const {
    if (!has_teams(k_.reduction)) return agent(0).build();
    k_.group.reserve_shared(shared_words(k_.reduction));
    ir::when(k_.group.index() == 0, [&] { shared_store(counter_, k_.b.word(0)); });
    k_.group.barrier();
    // The counter is never reset, which saves a barrier.
    const ir::variable listed(k_.b.word(0));
    const value rounds = ir::divide_up(k_.g.outputs, size_), stride = k_.group_count() * rounds_for_a_list;
    ir::loop(k_.group_id(), rounds, stride, [&](value first) {
      const value listed_before = listed.get();
      ir::loop(first, ir::lesser(first + stride, rounds), k_.group_count(),
               [&](value round) { reduce_in_lane(round * size_ + k_.group.index(), listed_before); });
      k_.group.barrier();
      listed.set(shared_load(counter_));
      reduce_in_teams(listed.get() - listed_before);
      k_.group.barrier();
    });
  }

 private:
  static constexpr u32 rounds_for_a_list = 4;

  /// The tree's slots, the counter and the list.
  static u32 shared_words(const reduction_spec& spec) {
    return spec.tuning.workgroup_size * (spec.state_words + rounds_for_a_list) + 1;
  }

  segment_agent agent(u32 lane_bits) const {
    return {k_, s_, bound_, k_.b.word(static_cast<u32>(segment_pass::all)), k_.b.word(lane_bits), false};
  }

  void reduce_in_lane(value task, value listed_before) const {
    agent(0).run(ir::lesser(task, k_.g.outputs - 1), task < k_.g.outputs, [&](value is_small, value length) {
      const value is_listed = is_small && length > s_.per_lane_limit;
      ir::when(is_listed,
               [&] { shared_store(counter_ + 1 + (shared_atomic_add(counter_, k_.b.word(1)) - listed_before), task); });
      return is_small && !is_listed;
    });
  }

  void reduce_in_teams(value count) const {
    ir::loop(k_.b.word(0), count, size_ >> team_bits, [&](value first) {
      segment_agent teams = agent(team_bits);
      const value entry = first + teams.team_index();
      teams.run(shared_load(counter_ + 1 + ir::lesser(entry, count - 1)), entry < count);
    });
  }

  reduction_context& k_;
  const segment_arguments<value>& s_;
  segment_bindings bound_;
  u32 size_;
  value counter_;
};

inline void segments_kernel(reduction_context& k) {
  const segment_arguments<value> a = k.declare_arguments<segment_arguments>();
  const segment_bindings bound(k);
  if (k.reduction.is_first_pass) return per_lane_pass(k, a, bound).build();
  ir::when(
      k.b.truth(k.reduction.may_be_cut) && a.pass == static_cast<u32>(segment_pass::locate),
      [&] { locate_segments(k, a, bound); },
      [&] { segment_agent(k, a, bound, a.pass, a.lane_bits, k.reduction.may_be_cut).build(); });
}

}  // namespace wavefold::detail::kernels
