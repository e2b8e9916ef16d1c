// The check's rounds for a compaction. What lies beyond the kept elements is compared too, and must be untouched.
#pragma once

#include "wavefold/algorithms/compact/schedule.hpp"

namespace wavefold::detail {

class packing_check : public prefix_check {
 public:
  packing_check(kernel_check& checker, const prefix_choice& choice) : prefix_check(checker, choice) {}

  void run() {
    checker_.set_launch(3);
    compare("several runs of tiles", 4 * tile_ + tile_ / 3 + 3, 5 * tile_ + 64);
    if (looks_back()) {
      checker_.set_launch(2);
      compare("tiles that look back", 6 * tile_ + 5, 4 * tile_);
      choice_.withholds = true;
      compare("counts that are withheld", withheld_length(), withheld_length());
    }
    checker_.in_pieces(
        [&](u64 length) { compare("an input in pieces, and outputs that are too short", length, length / 4); });
  }

 private:
  /// Half the elements are 0, so that masks are often false and keys often repeat.
  void compare(std::string_view round, u64 length, u64 room) {
    kernel_check::mirrored_input t =
        checker_.make(spec_, row_layout(spec_, length, 1), [&](std::size_t o, scalar type, u64 i) {
          const u64 bits = checker_.random(o, i);
          return bits % 2 == 0 ? 0 : benign_bits(type, bits);
        });
    t.device_groups.yields = t.host_groups.yields = checker_.work.yields;
    const auto placed = [&](std::vector<array> whole) {
      for (array& output : whole) output.where = {1, room, 1};
      whole.back().where = {1, {}, {}};
      return whole;
    };
    const auto schedule = [&](const call& c, const launch_target& target) {
      return packing_scheduler(choice_, target).schedule(packing_space(c));
    };
    checker_.compare(round, t, room + 2, spec_.map ? strictness::rounding : strictness::bits, schedule, placed);
  }
};

}  // namespace wavefold::detail
