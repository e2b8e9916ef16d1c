// Shares out runs of windows. A team takes neighbouring runs of a few interleaved rows, which are one stretch of
// memory. Its lanes load and store that side by side, and exchange elements so that each works on one run.
#pragma once

#include "wavefold/algorithms/windows/spec.hpp"
#include "wavefold/kernels/invocations.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct window_teams {
  Word columns;        ///< The rows that interleave.
  Word runs;           ///< Of a row.
  Word across, along;  ///< A team's rows, which divide `columns`, and its runs in each.
  Word tasks;          ///< Each is done by one team.
};

/// What one lane does for a task. A lane that is not wanted repeats another's loads.
struct window_task {
  value outer, column;
  value first_run, run;  ///< Its team's, and its own.
  value is_wanted;
};

class window_team {
 public:
  /// Unless it `is_staged`, a team is one lane.
  window_team(context& k, const window_teams<value>& shape, u32 run, bool is_staged)
      : k_(k),
        shape_(shape),
        run_(run),
        is_staged_(is_staged),
        across_(is_staged ? shape.across : k.b.word(1)),
        along_(is_staged ? shape.along : k.b.word(1)),
        teams_(k.b.word(k.spec.tuning.workgroup_size) / (across_ * along_)) {
    const value lane = lane_of(k), size = across_ * along_, rank = is_staged ? lane % size : k.b.word(0);
    is_member_ = is_staged ? lane < teams_ * size : k.b.truth(true);
    team_ = is_staged ? ir::lesser(lane / size, teams_ - 1) : lane;
    column_ = rank % across_;
    rank_along_ = rank / across_;
  }

  u32 shared_words() const { return is_staged_ ? k_.spec.tuning.workgroup_size * (run_ + 1) : 0; }

  template <std::invocable<const window_task&> Work>
  void for_each_task(const Work& work) {
    const bool has_rows = k_.spec.kept_rank != 0;
    const value wide = shape_.columns / across_, deep = (shape_.runs + along_ - 1) / along_;
    ir::loop(k_.group_id() * teams_, shape_.tasks, k_.group_count() * teams_, [&](value first) {
      const value task = ir::lesser(first + team_, shape_.tasks - 1);
      const value strip = has_rows ? task / wide : task, outer = has_rows ? strip / deep : k_.b.word(0);
      const value first_run = (strip - outer * deep) * along_;
      work({outer, has_rows ? (task - strip * wide) * across_ + column_ : k_.b.word(0), first_run,
            first_run + rank_along_, is_member_ && first + team_ < shape_.tasks});
    });
  }

  /// The place in its row of the j-th element that this lane loads or stores.
  value shared_place(const window_task& task, u32 j) const { return task.first_run * run_ + loaded_place(j); }

  /// From the words of the elements that each lane loads to those of its run, and back.
  void gather_runs(std::vector<values>& elements) { exchange(elements, true); }
  void spread_runs(std::vector<values>& elements) { exchange(elements, false); }

 private:
  value loaded_place(u32 j) const { return rank_along_ + along_ * j; }

  /// A gap after each run puts the lanes on different banks.
  value slot(u32 j, bool in_own_run) const {
    const value place = in_own_run ? rank_along_ * (run_ + 1) + j : loaded_place(j) + loaded_place(j) / run_;
    return (team_ * along_ * (run_ + 1) + place) * across_ + column_;
  }

  /// A word at a time, so that shared memory does not grow with the element.
  void exchange(std::vector<values>& elements, bool into_runs) {
    for (std::size_t word = 0; word < elements[0].size() && is_staged_; ++word) {
      ir::when(is_member_, [&] {
        for (u32 j = 0; j < run_; ++j) shared_store(slot(j, !into_runs), elements[j][word]);
      });
      workgroup_barrier(k_);
      for (u32 j = 0; j < run_; ++j) elements[j][word] = shared_load(slot(j, into_runs));
      workgroup_barrier(k_);
    }
  }

  context& k_;
  const window_teams<value> shape_;
  const u32 run_;
  const bool is_staged_;
  const value across_, along_, teams_;
  value is_member_, team_, column_, rank_along_;
};

}  // namespace wavefold::detail::kernels
