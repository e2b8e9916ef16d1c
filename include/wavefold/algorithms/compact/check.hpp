// The check's rounds for a compaction. What lies beyond the kept elements is compared too, and must be untouched.
#pragma once

#include "wavefold/algorithms/compact/schedule.hpp"
#include "wavefold/algorithms/scan/check.hpp"

namespace wavefold::detail {

class packing_check {
 public:
  packing_check(kernel_check& checker, const scan_specs& specs, std::span<const built_kernel> built, std::size_t kernel)
      : checker_(checker), specs_(specs), built_(built), kernel_(kernel), spec_(specs.all[kernel]) {}

  void run() {
    const u64 tile = u64{spec_.tuning.workgroup_size} * spec_.loads * spec_.width, max_work = checker_.policy.max_work;
    checker_.set_launch(3);
    compare("several runs of tiles", 4 * tile + tile / 3 + 3, 5 * tile + 64);
    if (specs_.looks_back(kernel_)) {
      checker_.set_launch(2);
      compare("tiles that look back", 6 * tile + 5, 4 * tile);
      withholds_ = true;
      compare("counts that are withheld", withheld_length(spec_), withheld_length(spec_));
    }
    checker_.policy.max_work = check_piece_length;
    compare("an input in pieces, and outputs that are too short", check_chain_length, check_chain_length / 4);
    checker_.policy.max_work = max_work;
  }

 private:
  /// Half the elements are 0, so that masks are often false and keys often repeat.
  void compare(std::string_view round, u64 length, u64 room) {
    const kernel_check::twins t =
        checker_.make(spec_, scan_layout(spec_, length, 1), [&](std::size_t o, scalar type, u64 i) {
          const u64 bits = checker_.random(o, i);
          return bits % 2 == 0 ? 0 : benign_bits(type, bits);
        });
    const grouping groups{.yields = yield::packed};
    const auto placed = [&](std::vector<array> whole) {
      for (array& output : whole) output.where = {1, room, 1};
      whole.back().where = {1, {}, {}};
      return whole;
    };

    const std::vector<array> outputs = checker_.poisoned(checker_.queue, room + 2);
    const launch_target target = checker_.target();
    packing_scheduler(specs_, built_, target, kernel_, withholds_)
        .schedule(packing_space({t.there, groups, placed(outputs)}));
    checker_.judge_call(round, t.here, groups, outputs, spec_.map ? strictness::rounding : strictness::bits, placed);
  }

  kernel_check& checker_;
  const scan_specs& specs_;
  std::span<const built_kernel> built_;
  std::size_t kernel_;
  const scan_spec& spec_;
  bool withholds_ = false;
};

}  // namespace wavefold::detail
