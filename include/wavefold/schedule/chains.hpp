// Cuts a space whose rows must be taken in order. A chain is the pieces of the same rows, from first to last, and each
// piece hands a state for each row on to the next.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

using chain = std::vector<iteration_space>;

class chain_cutter {
 public:
  struct bounds {
    u64 carried_rows;  ///< The most that a chain of several pieces may have.
    u64 length;        ///< Of a piece.
    std::function<excess(const iteration_space&)> excess_of;
  };

  static std::vector<chain> cut(const iteration_space& whole, const launch_policy& policy, const bounds& within) {
    chain_cutter cutter(policy, within);
    cutter.add(whole);
    return std::move(cutter.chains_);
  }

 private:
  chain_cutter(const launch_policy& policy, const bounds& within) : policy_(policy), within_(within) {}

  void add(const iteration_space& space) {
    chain pieces;
    std::optional<axis_cut> across = cut_along(space, pieces);
    if (!across && pieces.size() > 1 && space.outputs() > within_.carried_rows)
      across = cut_across(space, divide_up(space.outputs(), std::max<u64>(within_.carried_rows, 1)));
    if (across) {
      for (std::size_t i = 0; i < across->ends.size(); ++i) add(across->part(space, i));
    } else {
      pieces_ += pieces.size();
      chains_.push_back(std::move(pieces));
    }
  }

  /// It stops at the first piece that has too many rows, and says how to cut them. All the pieces have the same rows.
  std::optional<axis_cut> cut_along(const iteration_space& space, chain& pieces) const {
    if (pieces_ + pieces.size() > max_commands) refuse_to_cut(policy_);
    std::optional<axis_cut> wanted = cut_for(space);
    if (!wanted) pieces.push_back(space);
    if (!wanted || wanted->axis >= space.reduced_rank) return wanted;
    const axis_cut parts = in_order(space, std::move(*wanted), policy_);
    for (std::size_t i = 0; i < parts.ends.size(); ++i) {
      if (std::optional<axis_cut> across = cut_along(parts.part(space, i), pieces)) return across;
    }
    return std::nullopt;
  }

  std::optional<axis_cut> cut_for(const iteration_space& space) const {
    if (const strided_access* access = misfit(space, policy_.max_binding_bytes))
      return cut_to_fit(space, *access, policy_);
    const excess over = within_.excess_of(space);
    const u64 along = std::max(over.parts_along, divide_up(space.length(), within_.length));
    if (along > 1) return cut_evenly(space, 0, space.reduced_rank, along, policy_);
    if (over.parts_across > 1) return cut_across(space, over.parts_across);
    return std::nullopt;
  }

  axis_cut cut_across(const iteration_space& space, u64 parts) const {
    if (space.kept_rank() == 0) refuse_to_cut(policy_);
    return cut_evenly(space, space.reduced_rank, space.rank, parts, policy_);
  }

  const launch_policy& policy_;
  const bounds& within_;
  std::vector<chain> chains_;
  std::size_t pieces_ = 0;
};

}  // namespace wavefold::detail
