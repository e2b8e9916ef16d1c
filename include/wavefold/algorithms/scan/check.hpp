// The check's rounds for a scan. The gaps between an output's rows are compared too, and must be untouched.
#pragma once

#include "wavefold/algorithms/scan/schedule.hpp"
#include "wavefold/verify/in_place_check.hpp"

namespace wavefold::detail {

class scan_check : public prefix_check {
 public:
  scan_check(kernel_check& checker, const prefix_choice& choice) : prefix_check(checker, choice) {}

  void run() {
    const u64 lanes = spec_.tuning.workgroup_size, each = tile_ / lanes;
    checker_.set_launch(spec_.kept_rank == 0 ? 3 : 16);
    compare("rows that are split", 3 * tile_ + tile_ / 3 + 3, 2, yield::inclusive, data::random);
    // Every sum is disturbed by a lost term. A maximum, say, is not, unless the term is the one that decides it.
    if (checker_.work.op->builtin != ir::builtin::add) {
      compare("rare, rising values", 3 * tile_ + 3, 2, yield::inclusive, data::rising);
      compare("rare, falling values", 3 * tile_ + 3, 2, yield::exclusive, data::falling);
    }
    checker_.set_launch(2);
    if (spec_.kept_rank != 0) {
      compare("a lane for each row", each, lanes + 3, yield::exclusive, data::random);
      compare("narrow teams", 4 * each - 1, lanes / 2 + 1, yield::inclusive, data::random);
    }
    if (looks_back()) {
      compare("tiles that look back", 6 * tile_ + 5, 1, yield::inclusive, data::random);
      choice_.withholds = true;
      compare("totals that are withheld", withheld_length(), 1, yield::exclusive, data::random);
    }
    checker_.in_pieces(
        [&](u64 length) { compare("rows that are cut into pieces", length, 2, yield::exclusive, data::random); });
  }

 private:
  enum class data { random, rising, falling };

  u64 bits_for(data kind, std::size_t operand, u64 index, u64 room) const {
    const u64 random = checker_.random(operand, index);
    const u64 rise = random % 29 == 0 ? index * (~u64{0} / room) : 0;
    return kind == data::random ? random : kind == data::rising ? rise : ~rise;
  }

  /// Some elements lie before the segments and some after. Most are short, a few empty, and one spans several tiles.
  void add_segments(kernel_check::mirrored_input& t) const {
    const u64 length = t.on_host.extents[0];
    std::vector<u64> bounds{1};
    while (bounds.back() + 14 < length)
      bounds.push_back(bounds.back() + (bounds.size() == 20 ? (length - bounds.back()) * 3 / 4
                                                            : checker_.random(1, bounds.size()) % 13));
    checker_.add_offsets(t, bounds);
  }

  void compare(std::string_view round, u64 length, u64 rows, yield yields, data kind) {
    const synthetic_layout shaped = row_layout(spec_, length, rows);
    kernel_check::mirrored_input t = checker_.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      return benign_bits(type, bits_for(kind, o, i, shaped.room));
    });
    t.device_groups = t.host_groups = {.reduced_axes = (1U << spec_.reduced_rank) - 1, .yields = yields};
    if (spec_.segmented) add_segments(t);

    const auto schedule = [&](const call& c, const launch_target& target) {
      return scan_scheduler(choice_, target).schedule(space_maker::reducing(c, true));
    };
    const strictness how = checker_.work.op->exact() != nullptr && !spec_.map ? strictness::bits : strictness::rounding;
    checker_.compare(round, t, shaped.room, how, schedule, shaped);

    // Where the fields take several kernels, only one may overwrite the input.
    for (std::size_t writer = 1; writer < choice_.specs.per_layout && kind == data::random; ++writer) {
      const prefix_spec& writing = choice_.specs.all[choice_.preferred + writer];
      in_place_check overwriting(checker_, t, shaped);
      for (u32 field = writing.first_field; field < writing.first_field + writing.field_count; ++field)
        overwriting.allow(field, spec_.wide_sinks[field]);
      overwriting.run(round, schedule);
    }
  }
};

}  // namespace wavefold::detail
