// The check's rounds for a kernel of `map_along`. The gaps between an output's rows are compared too.
#pragma once

#include "wavefold/algorithms/map_along/schedule.hpp"
#include "wavefold/verify/in_place_check.hpp"

namespace wavefold::detail {

inline iteration_space row_space(const call& c) { return space_maker::reducing(c, c.groups.rows->is_indexed); }

class along_check {
 public:
  along_check(kernel_check& checker, std::span<const along_spec> specs, std::span<const built_kernel> built,
              std::size_t kernel)
      : checker_(checker), specs_(specs), built_(built), kernel_(kernel), spec_(specs[kernel]) {}

  void run() {
    checker_.results_may_cancel = true;
    checker_.set_launch(2);
    const u64 tile = spec_.tile_length(), many = 2 * spec_.rows_per_group() + spec_.rows_per_lane();
    compare("the longest rows", spec_.is_resident ? spec_.most_length : 2 * tile + tile / 3 + 1, many, spec_.width - 1);
    checker_.set_launch(6);
    if (spec_.splits()) compare("rows that workgroups share", 5 * tile + 1, spec_.rows_per_lane(), 1);
    if (!spec_.is_resident || spec_.least_length < spec_.most_length)
      compare("the shortest rows", spec_.least_length, spec_.rows_per_lane(), 1);
  }

 private:
  /// The kept axes come first. The last of each kind is long, and the others have an extent of 2 if that fits.
  shape extents_for(u64 length, u64 rows) const {
    const u64 unit = spec_.in_columns || spec_.is_ragged ? 1 : spec_.width;
    length = length == spec_.most_length ? round_down(length, unit) : round_up(length, unit);
    shape extents;
    for (u32 axis = spec_.kept_rank; axis-- > 0;) extents.push_back(axis == 0 ? rows : axis == 1 ? 2 : 1);
    for (u32 axis = spec_.reduced_rank; axis-- > 1;) {
      extents.push_back(length % (2 * unit) == 0 ? 2 : 1);
      length /= extents[extents.rank() - 1];
    }
    extents.push_back(length);
    return extents;
  }

  layout constant_along_rows(layout where) const {
    for (std::size_t axis = spec_.kept_rank; axis < where.steps.rank(); ++axis) where.steps[axis] = 0;
    return where;
  }

  void compare(std::string_view round, u64 length, u64 rows, u64 skew) {
    const shape extents = extents_for(length, rows);
    const std::size_t along = spec_.in_columns ? spec_.kept_rank - 1 : extents.rank() - 1;
    synthetic_layout shaped =
        synthetic_layout::with_gaps(extents, along, spec_.width, spec_.is_ragged ? skew : spec_.width);
    shaped.room += spec_.width;
    if (spec_.is_packed) shaped.where.steps = layout::dense(extents).steps;
    kernel_check::mirrored_input t = checker_.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      // One float in 64 is 8 times the others, so that each lane's share changes its row's result.
      const u64 random = checker_.random(o, i), bits = benign_bits(type, random);
      return is_floating(type) && random % 64 == 0 ? bits + (u64{3} << std::countr_zero(bits_of_one(type))) : bits;
    });
    const u32 of_rows =
        operands_behind(spec_.operands, *spec_.map, written_results(*spec_.map, *spec_.rows, spec_.results, true));
    for (std::size_t i = 0; i < spec_.operands.size(); ++i) {
      layout& where = t.on_device.operands[i].where;
      if (spec_.operands[i].mode == kernels::load_mode::shifted) where.offset += skew;
      if ((of_rows >> i & 1) != 0) where = constant_along_rows(where);
      t.on_host.operands[i].where = where;
    }
    t.device_groups =
        t.host_groups = {.reduced_axes = ~0U << spec_.kept_rank, .yields = yield::mapped, .rows = spec_.rows};
    const auto placed = [&](std::vector<array> outputs) {
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (spec_.rows->is_row_output(i)) outputs[i].where = constant_along_rows(outputs[i].where);
      }
      return outputs;
    };
    const auto schedule = [&](const call& c, const launch_target& target) {
      const std::vector<array> outputs = placed({c.outputs.begin(), c.outputs.end()});
      along_scheduler{specs_, built_, false, target}.launch(kernel_, row_space({c.in, c.groups, outputs}));
      return true;
    };
    checker_.compare(round, t, shaped.room, strictness::rounding, schedule,
                     [&](std::vector<array> outputs) { return placed(shaped(std::move(outputs))); });

    in_place_check overwriting(checker_, t, shaped);
    for (std::size_t i = 0; i < spec_.results.size(); ++i) {
      if (!spec_.rows->is_row_output(i)) overwriting.allow(i, spec_.wide_sinks[i]);
    }
    overwriting.run(round, schedule);
  }

  kernel_check& checker_;
  std::span<const along_spec> specs_;
  std::span<const built_kernel> built_;
  std::size_t kernel_;
  const along_spec& spec_;
};

}  // namespace wavefold::detail
