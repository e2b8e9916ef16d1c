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
    std::function<parts_needed(const iteration_space&)> parts_for;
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
      across = cut_evenly(space, {1, divide_up(space.outputs(), std::max<u64>(within_.carried_rows, 1))}, policy_);
    if (across) {
      for (std::size_t i = 0; i < across->ends.size(); ++i) add(across->part(space, i));
    } else {
      pieces_ += pieces.size();
      chains_.push_back(std::move(pieces));
    }
  }

  /// It stops at the first piece that has too many rows, and says how to cut them. All the pieces have the same rows.
  std::optional<axis_cut> cut_along(const iteration_space& space, chain& pieces) const {
    require_few_launches(pieces_ + pieces.size(), policy_);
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
    if (std::optional<axis_cut> to_fit = cut_to_fit(space, policy_)) return to_fit;
    parts_needed parts = within_.parts_for(space);
    parts.reduced = std::max(parts.reduced, divide_up(space.length(), within_.length));
    return cut_evenly(space, parts, policy_);
  }

  const launch_policy& policy_;
  const bounds& within_;
  std::vector<chain> chains_;
  std::size_t pieces_ = 0;
};

}  // namespace wavefold::detail
