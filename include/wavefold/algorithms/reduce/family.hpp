// The interface of the reduction families.
#pragma once

#include "wavefold/algorithms/family.hpp"
#include "wavefold/algorithms/reduce/context.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

class reduction_check;
class reduction_scheduler;

/// A piece's place in a sequence of pieces that carry states forward. The carried states are the space's last access.
struct piece_carry {
  bool has_earlier = false, has_later = false;
  u64 disorder_at = 0;  ///< The word of scratch that is not 0 if the segments' bounds ever decrease.

  bool is_used() const { return has_earlier || has_later; }
};

/// A part of a call that fits one launch's bindings.
struct reduction_piece {
  const iteration_space& space;
  bool finishes;  ///< If not, the piece has one sink, which takes states.
  u64 free;       ///< The first word of scratch that is not in use.
  piece_carry carry = {};
};

/// What the shared code must know of a family's kernel.
struct reduction_traits {
  bool one_result = false;      ///< The whole workgroup is one team.
  bool across_outputs = false;  ///< Vectors run along the first kept axis, not the first reduced one.
  bool peels = true;            ///< The kernel masks a row's misaligned head and ragged tail.
  bool splits = true;           ///< Several workgroups may share an output, each writing a partial state.
  bool finishes = true;         ///< The kernel can write results. If not, a fold always follows.
  bool takes_tickets = false;   ///< The kernel can fold the partial states in the same launch.
  u32 own_bindings = 0;
  bool keeps_order = false;  ///< Serves operators that do not commute, so no other family may replace it.
  bool takes_tiles = false;  ///< The kernel walks an image in rectangles.
};

/// The largest workgroup, and the most elements in a batch.
struct reduction_limits {
  u32 lanes, items;
};

class reduction_family : public family {
 public:
  /// An output, and for segments their offsets and the scratch.
  u32 other_bindings(const call& c) const final { return c.groups.offsets ? 3 : 1; }

  /// This family, or its fallback if the settings or the device do not suit it.
  virtual const reduction_family& runnable(const reducer& /*op*/, const settings& /*wanted*/,
                                           const device_capabilities& /*device*/) const {
    return *this;
  }
  /// The family whose kernel merges this family's partial states.
  virtual const reduction_family& fold_family() const = 0;
  virtual reduction_limits limits(const reduction_spec& /*spec*/, reduction_limits usual) const { return usual; }
  /// Rearranges a batch that was chosen as `loads` vectors of one output.
  virtual void shape_batch(reduction_spec& /*spec*/, u32 /*element_bytes*/) const {}
  /// Whether an input that is not cut needs no fold kernel.
  virtual bool folds_itself(const reduction_spec& spec) const {
    return (spec.folds_splits && traits.one_result) || !traits.splits;
  }
  /// Whether the main kernel `spec` gets a separate kernel for its first pass.
  virtual bool has_first_pass_kernel(const reduction_spec& /*spec*/) const { return false; }
  /// Whether this family's kernel is correct on a space, even one that another family would be chosen for.
  virtual bool can_take(const iteration_space& /*space*/) const { return true; }

  virtual void write_kernel(kernels::reduction_context& k) const = 0;
  virtual void schedule(reduction_scheduler& scheduler, std::size_t kernel, const reduction_piece& piece) const = 0;
  virtual void cut_reduced(reduction_scheduler& scheduler, const reduction_piece& piece,
                           const axis_cut& parts) const = 0;
  virtual void check(reduction_check& checker) const = 0;

  const reduction_traits traits;

 protected:
  constexpr reduction_family(kernel_family named, reduction_traits facts, u32 most_tiles = 1)
      : family(named, most_tiles), traits(facts) {}
  ~reduction_family() = default;
};

/// In order: the main kernel, the general kernel if any, the folds, and the first-pass kernel if any.
struct reduction_specs {
  std::vector<reduction_spec> all;
  bool has_general = false;  ///< The general kernel takes the layouts that the main kernel does not.
  u32 state_words = 0;

  /// There are several folds if one kernel cannot bind all the fields of the result.
  std::size_t first_fold() const { return has_general ? 2 : 1; }
  std::size_t end_of_folds() const { return all.size() - (all.back().is_first_pass ? 1 : 0); }
};

}  // namespace wavefold::detail
