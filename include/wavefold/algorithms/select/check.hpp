// The on-device check of a selection. It lowers `select_bounds`, so that a few thousand elements take every code path.
#pragma once

#include "wavefold/algorithms/select/held/schedule.hpp"
#include "wavefold/algorithms/select/schedule.hpp"
#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

class select_check {
 public:
  select_check(kernel_check& checker, const select_specs& specs, const select_specs::readers& tried,
               std::span<const built_kernel> built)
      : checker_(checker), specs_(specs), tried_(tried), built_(built) {}

  void run() {
    checker_.set_launch(3);
    checker_.skips_declined_rounds = true;  // Such a call gets a plan with more kernels, and those are checked.
    if (tried_.whole_rows) {
      const select_spec& spec = *tried_.whole_rows;
      const u64 length = std::min<u64>(2 * spec.tile_elements() + spec.tile_elements() / 3 + 43, 6000);
      compare("whole rows", spec, std::max<u64>(length, spec.tile_elements() + 43), length < 6000 ? 5 : 2,
              {.short_row = 1 << 16});
      compare("rows of equal elements", spec, length, 2, {}, 3);
      compare("rows that are too short", spec, 3, 9, {});
    }
    if (!tried_.filter) return;
    const select_spec& spec = *tried_.filter;
    const u64 length = std::max<u64>(3 * spec.tile_elements() + spec.tile_elements() / 3 + 3, kernel_check::cut_row);
    if (specs_.long_segments) compare("long segments", spec, length, 2, {.short_segment = 8});
    compare("rows that are shared", spec, length, 2, {.short_row = 64, .one_group_row = 64});
    compare("lists that overflow", spec, length, 2, {.short_row = 64, .one_group_row = 64, .list_words = 64}, 3);
    if (spec.order().picks)
      compare("searches that are shared", spec, length, 2,
              {.short_row = 64, .one_group_row = 64, .one_group_search = 0}, 40);
    checker_.in_pieces([&](u64 row) {
      compare("rows that are cut into pieces", spec, row, 2, {.short_row = 64, .one_group_row = 64}, 40);
    });
  }

  void run_held_rows() {
    const held_rows_spec& spec = *specs_.held_rows;
    checker_.skips_declined_rounds = false;
    for (const u64 kinds : {0U, 3U}) {
      const kernel_check::mirrored_input t = make(spec, spec.team == 1 ? lanes_rows(spec) : teams_rows(spec), kinds);
      checker_.compare("rows that are held", t, t.result_shape(), spec.map ? strictness::rounding : strictness::bits,
                       [&](const call& c, const launch_target& target) {
                         return schedule_held_rows(spec, built_.back(), selection_space(c), target);
                       });
    }
  }

 private:
  /// A row of several axes has its least prime factor in the first.
  static synthetic_layout lanes_rows(const held_rows_spec& spec) {
    shape extents = row_extents(spec.reduced_rank, std::min<u32>(spec.reduced_rank + spec.kept_rank, max_rank), 1,
                                3 * spec.tile_rows() + 3);
    u64 factor = 2;
    while (spec.reduced_rank > 1 && spec.length % factor != 0) ++factor;
    for (u32 axis = 0; axis < spec.reduced_rank; ++axis) extents[axis] = axis == 0 ? factor : 1;
    extents[spec.reduced_rank - 1] = spec.reduced_rank > 1 ? spec.length / factor : spec.length;
    return synthetic_layout::with_gaps(extents, spec.reduced_rank - 1, 1, 1);
  }

  /// The longest that fit. Those of one axis begin inside a vector.
  static synthetic_layout teams_rows(const held_rows_spec& spec) {
    const u64 length = spec.reduced_rank == 1 ? spec.length - spec.width + 1
                                              : round_down(spec.length, spec.width << (spec.reduced_rank - 1));
    synthetic_layout shaped = row_layout(spec, length, 2 * spec.tile_rows() + 1);
    if (spec.reduced_rank == 1 && spec.width > 1) ++shaped.where.offset;
    return shaped;
  }

  ranking wanted() const {
    const rank_rule& order = specs_.results.ranks;
    if (order.picks) return {order, std::clamp<u64>((u64{1} << std::min<u32>(order.count_bits, 6)) - 1, 1, 37)};
    constexpr std::array<double, rank_rule::most_brackets> fractions{0.437, 1, 0.01, 0.75};
    return {order, order.brackets, {fractions.begin(), fractions.begin() + order.brackets}, order.brackets > 1};
  }

  /// If `kinds` is not 0, the elements have at most `kinds` distinct values.
  kernel_check::mirrored_input make(const kernels::kernel_spec& spec, const synthetic_layout& shaped, u64 kinds) {
    kernel_check::mirrored_input t = checker_.make(spec, shaped, [&](std::size_t o, scalar type, u64 i) {
      const u64 random = checker_.random(o, i);
      return benign_bits(type, kinds == 0 ? random : scrambled(random % kinds));
    });
    t.device_groups = {.reduced_axes = (1U << spec.reduced_rank) - 1,
                       .ranks = std::make_shared<const ranking>(wanted())};
    t.host_groups = t.device_groups;
    return t;
  }

  void compare(std::string_view round, const select_spec& spec, u64 length, u64 rows, select_bounds bounds,
               u64 kinds = 0) {
    // Unless a round asks for the kernel for long segments, slots are what it is to try.
    if (bounds.short_segment == select_bounds{}.short_segment) bounds.short_segment = 0;
    kernels::kernel_spec input_axes = spec;
    input_axes.kept_rank -= spec.segmented ? 1 : 0;
    synthetic_layout shaped = row_layout(input_axes, length, rows);
    if (spec.reduced_rank == 1 && spec.width > 1) ++shaped.where.offset;
    kernel_check::mirrored_input t = make(spec, shaped, kinds);
    // Some segments are empty, some short, and two long ones overlap.
    const u64 n = t.on_host.extents[0];
    if (spec.segmented) checker_.add_offsets(t, std::array<u64, 9>{1, 1, 6, 47, n - n / 5, n / 3, n - 2, n - 1, n + 3});

    checker_.compare(round, t, t.result_shape(), spec.map ? strictness::rounding : strictness::bits,
                     [&](const call& c, const launch_target& target) {
                       return select_scheduler(specs_, tried_, built_, target, bounds).schedule(selection_space(c));
                     });
  }

  kernel_check& checker_;
  const select_specs& specs_;
  const select_specs::readers& tried_;
  std::span<const built_kernel> built_;
};

}  // namespace wavefold::detail
