// The check's rounds for a kernel that stores. The gaps between an output's rows are compared too, and must be
// untouched.
#pragma once

#include "wavefold/algorithms/store/schedule.hpp"
#include "wavefold/verify/in_place_check.hpp"

namespace wavefold::detail {

class store_check {
 public:
  store_check(kernel_check& checker, std::span<const store_spec> specs, std::span<const built_kernel> built,
              std::size_t kernel)
      : checker_(checker), specs_(specs), built_(built), kernel_(kernel), spec_(specs[kernel]) {}

  void run() {
    checker_.set_launch(2);
    const u64 side = spec_.tile_side;
    if (side != 0) return compare("transposed tiles", side + 2 * spec_.width, side + 3, 0);
    const u64 length = 3 * spec_.tile_elements() + spec_.tile_elements() / 3 + 3;
    const shape plane =
        spec_.tiled ? tiled_extents(spec_, length) : shape{3, spec_.peels() ? length : divide_up(length, 3)};
    compare("several tiles", plane[1], plane[0], 1);
    compare("a short input with a head and a tail", spec_.width + 2, 3, spec_.width - 1);
  }

 private:
  /// Without a map any bits must survive, so they are random.
  void compare(std::string_view round, u64 length, u64 rows, u64 offset) {
    const u64 unit = spec_.peels() ? 1 : spec_.width;
    const u32 rank = spec_.kept_rank, across = spec_.row_rank, last = rank - 1;
    shape extents;
    for (u32 axis = rank; axis-- > 0;) {
      const u64 in_row = axis + 1 < across ? 3 : round_up(divide_up(length, 2 * across - 1), unit);
      extents.push_back(axis < across ? in_row : axis == across ? rows : 2);
    }
    // The axes of a row follow each other without gaps, except in the operands that are not loaded as vectors.
    const synthetic_layout gapped = synthetic_layout::with_gaps(extents, last, spec_.width, round_up(offset, unit));
    synthetic_layout shaped = gapped;
    for (u32 axis = 1; axis < across; ++axis) shaped.where.steps[last - axis] = row_major(extents)[last - axis];
    const synthetic_layout turned =
        synthetic_layout::with_gaps(extents, last - (spec_.tile_side != 0 ? across : 0), 1, 0);
    shaped.room = std::max(shaped.room, turned.room);
    kernel_check::mirrored_input t = checker_.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      return spec_.map ? benign_bits(type, checker_.random(o, i)) : checker_.random(o, i);
    });
    for (std::size_t i = 0; i < spec_.operands.size(); ++i) {
      if (spec_.operands[i].mode != kernels::load_mode::gathered || !spec_.operands[i].kind->varies) continue;
      t.on_device.operands[i].where = t.on_host.operands[i].where = (spec_.transposed[i] ? turned : gapped).where;
    }
    t.device_groups = t.host_groups = grouping::elementwise();
    const auto schedule = [&](const call& c, const launch_target& target) {
      store_scheduler{specs_, built_, target}.launch(kernel_, space_maker::elementwise(c));
      return true;
    };
    checker_.compare(round, t, shaped.room, spec_.map ? strictness::rounding : strictness::bits, schedule, shaped);

    in_place_check overwriting(checker_, t, shaped);
    for (std::size_t i = 0; i < spec_.results.size(); ++i) overwriting.allow(i, spec_.wide_sinks[i]);
    overwriting.run(round, schedule);
  }

  kernel_check& checker_;
  std::span<const store_spec> specs_;
  std::span<const built_kernel> built_;
  std::size_t kernel_;
  const store_spec& spec_;
};

}  // namespace wavefold::detail
