// Chooses the kernels of a scan or a compaction for a request.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/prefix.hpp"

namespace wavefold::detail {

using kernels::prefix_spec;

/// A scan's vectors start where its rows do, so that it reads and writes the same ones.
inline access_pattern prefix_pattern(const iteration_space& space) {
  access_pattern out = access_pattern::with_ranks(space.kept_rank(), space.reduced_rank);
  vector_finder(space, {.ragged = space.reduced_rank == 1}).describe_operands(out);
  vector_finder(space, {.reads_whole_tail = false, .ragged = space.reduced_rank == 1}).describe_sinks(out);
  if (space.kept_rank() != 0)
    out.longest_row = static_cast<std::uint8_t>(space.length() <= 16 ? std::bit_ceil(space.length()) : 0);
  return out;
}

/// The kernels for the planned layout and then, if the plan needs them, as many for any layout. They are built in that
/// order, then the one that looks back if there is one, and last any of the algorithm's own.
struct prefix_specs {
  std::vector<prefix_spec> all;
  std::size_t per_layout = 0;

  /// Only the planned layout's kernel can look back, and only if it writes all the fields.
  bool looks_back(std::size_t first_kernel) const {
    return first_kernel == 0 && all[0].tuning.single_launch && per_layout == 2;
  }

  /// The first of the kernels that take a piece. A check names those that it prefers.
  std::optional<std::size_t> for_piece(const iteration_space& piece, std::size_t preferred) const {
    if (serves_rows(all[preferred], prefix_pattern(piece))) return preferred;
    return all.size() > per_layout ? std::optional(per_layout) : std::nullopt;
  }
};

class prefix_specifier {
 public:
  /// `op` stands in for the request's. Each element of a tile takes `staged_words` of shared memory.
  prefix_specifier(const request& work, reducer_ptr op, const settings& wanted, const device_capabilities& device,
                   u32 staged_words = 0)
      : work_(work), op_(std::move(op)), device_(device), words_(state_words(*op_)), is_staged_(staged_words != 0) {
    // The built-in scans whole workgroups only, so kernels with smaller teams prefer a workgroup of one subgroup.
    if (work.ranks()[0] != 0 && !is_staged_ && device.subgroup_shuffle) device_.workgroup_reduce = false;
    const u32 shared_words = std::min(device.shared_bytes, most_shared_bytes) / 4;
    tuning_ = kernels::lowered_for_scans(
        wanted, device_, *op_,
        std::min(kernels::most_lanes_for_state(words_), shared_words / std::max(words_, staged_words)));
    tuning_.unrolled_tree = tuning_.unrolled_tree && !kernels::is_large_state(words_);
    const u32 lanes = tuning_.workgroup_size;
    tuning_.single_launch = tuning_.single_launch && device.single_launch && tuning_.traversal == traversal::striped &&
                            work.layout.kept_rank == (work.layout.segmented ? 1 : 0) &&
                            words_ <= (is_staged_ ? 1 : most_posted_words) && lanes >= least_lanes_to_look_back &&
                            lanes * words_ < shared_words;
    most_items_ = kernels::power_within(batch_words / words_, 1, tuning_.workgroup_size == 1 ? 16 : 32);
    if (!is_staged_) return;
    most_staged_ = std::bit_floor(shared_words / staged_words);
    // Looking back takes as long for a tile of any size.
    if (!tuning_.single_launch) most_items_ = kernels::power_within(most_staged_ / lanes, 1, most_items_);
  }

  /// The kernels write the first `fields` of the result.
  prefix_specs specify(u32 fields) const {
    prefix_specs out;
    add_kernels(out.all, work_.layout, fields);
    out.per_layout = out.all.size();
    if (work_.general != nullptr) add_kernels(out.all, work_.any_layout(), fields);
    return out;
  }

 private:
  /// A lane holds a state for each of its elements, in up to about 64 registers.
  static constexpr u32 batch_words = 64;
  /// Within this, a compute unit holds several workgroups. Compaction tiles of over 8192 elements were slower on an
  /// H100.
  static constexpr u32 most_shared_bytes = 32768;
  /// Looking back needs a few lanes for each level of its tree, and suits only small states. In a compaction that is a
  /// bare count: with the three words of `runs`, it was slower than reading twice.
  static constexpr u32 most_posted_words = 5;
  static constexpr u32 least_lanes_to_look_back = 16;
  /// A vector's elements are combined one after another, so this bounds their roundings.
  static constexpr u32 most_width = 16;
  static constexpr u32 few_items = 4;

  /// The kernel for the totals, then as many as it takes to bind the fields.
  void add_kernels(std::vector<prefix_spec>& to, const access_pattern& layout, u32 fields) const {
    prefix_spec spec{
        {tuning_, device_, op_, work_.operands, work_.map}, work_.layout.segmented, work_.yields == yield::runs};
    spec.kept_rank = is_staged_ ? 0 : layout.kept_rank - (spec.segmented ? 1 : 0);
    spec.reduced_rank = layout.reduced_rank;
    spec.state_words = words_;
    spec.most_staged = most_staged_;
    spec.lifts_vectors = !is_staged_ && !spec.segmented && work_.input_bytes >= mebibyte && combines_at_length(*op_);
    choose_vectors(spec, layout);
    to.push_back(spec);
    const u32 free_bindings = kernels::most_bindings(device_) - binding_count(work_.operands) - 1;
    for (; spec.first_field < fields; spec.first_field += spec.field_count) {
      spec.field_count = std::min(fields - spec.first_field, free_bindings);
      to.push_back(spec);
    }
  }

  /// A vector is `load_bytes` of the input, but no more than 4 elements if its results would then be longer.
  void choose_vectors(prefix_spec& spec, const access_pattern& layout) const {
    u32 widest = 1;
    for (const scalar type : work_.results) widest = std::max(widest, is_staged_ ? 1 : bytes_of(type));
    u32 items =
        kernels::power_within(tuning_.load_bytes * tuning_.loads_in_flight / work_.element_bytes, 1, most_items_);
    if (layout.longest_row != 0) items = std::min<u32>(items, layout.longest_row);
    // A small input waits for a lane's chain of slow combines.
    if (!is_staged_ && work_.input_bytes < mebibyte && combines_at_length(*op_)) items = std::min(items, few_items);
    const u32 load_bytes = spec.lifts_vectors ? max_vector : tuning_.load_bytes;
    const u32 width = kernels::power_within(load_bytes / work_.element_bytes, 1,
                                            std::min({items, most_width, std::max(load_bytes / widest, 4U)}));
    // Over several axes, only a wide access shows that the rows are whole vectors.
    use_vectors(spec, layout, width, work_.results, spec.reduced_rank == 1);
    spec.loads = std::min(items / spec.width, spec.reduced_rank > 1 ? 4U : 8U);
  }

  const request& work_;
  reducer_ptr op_;
  device_capabilities device_;
  u32 words_;
  bool is_staged_;
  settings tuning_;
  u32 most_items_ = 1, most_staged_ = 0;
};

}  // namespace wavefold::detail
