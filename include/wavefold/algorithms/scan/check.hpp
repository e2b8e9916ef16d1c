// The check's rounds for a scan. The gaps between an output's rows are compared too, and must be untouched.
#pragma once

#include "wavefold/algorithms/scan/schedule.hpp"
#include "wavefold/verify/in_place_check.hpp"

namespace wavefold::detail {

/// A row of the one length is cut into pieces of at most the other, all of whole vectors at any rank.
inline constexpr u64 check_chain_length = 2400;
inline constexpr u64 check_piece_length = 1100;

/// A layout with all the axes that a kernel has code for, in about so many rows of about that length. The scanned axes
/// come first, as segments need.
inline synthetic_layout scan_layout(const kernels::kernel_spec& spec, u64 length, u64 rows) {
  const u32 scanned = spec.reduced_rank, rank = std::min<u32>(scanned + spec.kept_rank, max_rank);
  shape extents;
  for (u32 axis = 0; axis < rank; ++axis) {
    extents.push_back(axis + 1 == scanned ? divide_up(length, 1U << (scanned - 1))
                      : axis + 1 == rank  ? divide_up(rows, 1U << (rank - scanned - 1))
                                          : 2);
  }
  if (scanned > 1) extents[scanned - 1] = round_up(extents[scanned - 1], spec.width);
  return synthetic_layout::with_gaps(extents, scanned - 1, spec.width, spec.width);
}

/// Enough tiles for two levels of the tree that they look back in.
inline u64 withheld_length(const scan_spec& spec) {
  const u32 lanes = spec.tuning.workgroup_size;
  return u64{kernels::board_layout{lanes, 1}.radix() + 2} * lanes * spec.loads * spec.width + 3;
}

class scan_check {
 public:
  scan_check(kernel_check& checker, const scan_specs& specs, std::span<const built_kernel> built, std::size_t kernel)
      : checker_(checker), specs_(specs), built_(built), kernel_(kernel), spec_(specs.all[kernel]) {}

  void run() {
    const u64 lanes = spec_.tuning.workgroup_size, each = u64{spec_.loads} * spec_.width, tile = lanes * each;
    const u64 max_work = checker_.policy.max_work;
    checker_.set_launch(spec_.kept_rank == 0 ? 3 : 16);
    compare("rows that are split", 3 * tile + tile / 3 + 3, 2, yield::inclusive, data::random);
    // Every sum is disturbed by a lost term. A maximum, say, is not, unless the term is the one that decides it.
    if (checker_.work.op->builtin != ir::builtin::add) {
      compare("rare, rising values", 3 * tile + 3, 2, yield::inclusive, data::rising);
      compare("rare, falling values", 3 * tile + 3, 2, yield::exclusive, data::falling);
    }
    checker_.set_launch(2);
    if (spec_.kept_rank != 0) {
      compare("a lane for each row", each, lanes + 3, yield::exclusive, data::random);
      compare("narrow teams", 4 * each - 1, lanes / 2 + 1, yield::inclusive, data::random);
    }
    if (specs_.looks_back(kernel_)) {
      compare("tiles that look back", 6 * tile + 5, 1, yield::inclusive, data::random);
      withholds_ = true;
      compare("totals that are withheld", withheld_length(spec_), 1, yield::exclusive, data::random);
    }
    checker_.policy.max_work = check_piece_length;
    compare("rows that are cut into pieces", check_chain_length, 2, yield::exclusive, data::random);
    checker_.policy.max_work = max_work;
  }

 private:
  enum class data { random, rising, falling };

  u64 bits_for(data kind, std::size_t operand, u64 index, u64 room) const {
    const u64 random = checker_.random(operand, index);
    const u64 rise = random % 29 == 0 ? index * (~u64{0} / room) : 0;
    return kind == data::random ? random : kind == data::rising ? rise : ~rise;
  }

  /// Some elements lie before the segments and some after. Most are short, a few empty, and one spans several tiles.
  void add_segments(kernel_check::twins& t) const {
    const u64 length = t.here.extents[0];
    std::vector<u64> bounds{1};
    while (bounds.back() + 14 < length)
      bounds.push_back(bounds.back() + (bounds.size() == 20 ? (length - bounds.back()) * 3 / 4
                                                            : checker_.random(1, bounds.size()) % 13));
    checker_.add_offsets(t, bounds);
  }

  void compare(std::string_view round, u64 length, u64 rows, yield yields, data kind) {
    const synthetic_layout shaped = scan_layout(spec_, length, rows);
    kernel_check::twins t = checker_.make(spec_, shaped, [&](std::size_t o, scalar type, u64 i) {
      return benign_bits(type, bits_for(kind, o, i, shaped.room));
    });
    t.groups_there = t.groups_here = {.reduced_axes = (1U << spec_.reduced_rank) - 1, .yields = yields};
    if (spec_.segmented) add_segments(t);
    const auto placed = [&](std::vector<array> whole) {
      for (array& output : whole) output.where = shaped.where;
      return whole;
    };

    const std::vector<array> outputs = checker_.poisoned(checker_.queue, shaped.room);
    const auto schedule = [&](const input& in, std::span<const array> to) {
      const launch_target target = checker_.target();
      scan_scheduler(specs_, built_, target, kernel_, withholds_)
          .schedule(space_maker::reducing({in, t.groups_there, to}, true));
    };
    schedule(t.there, placed(outputs));
    const strictness how = checker_.work.op->exact() != nullptr && !spec_.map ? strictness::bits : strictness::rounding;
    checker_.judge_call(round, t.here, t.groups_here, outputs, how, placed);

    // Where the fields take several kernels, only one may overwrite the input.
    for (std::size_t writer = 1; writer < specs_.per_layout && kind == data::random; ++writer) {
      const scan_spec& writing = specs_.all[kernel_ + writer];
      in_place_check overwriting(checker_, spec_, t.there, shaped);
      for (u32 field = writing.first_field; field < writing.first_field + writing.field_count; ++field)
        overwriting.allow(field, spec_.wide_sinks[field]);
      overwriting.run(round, schedule);
    }
  }

  kernel_check& checker_;
  const scan_specs& specs_;
  std::span<const built_kernel> built_;
  std::size_t kernel_;
  const scan_spec& spec_;
  bool withholds_ = false;
};

}  // namespace wavefold::detail
