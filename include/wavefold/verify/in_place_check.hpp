// Checks a kernel whose outputs may be its operands. Each call runs twice, into copies of the operands and into the
// operands themselves, and must leave the same bytes in the whole of each allocation.
#pragma once

#include "wavefold/verify/kernel_check.hpp"

namespace wavefold::detail {

class in_place_check {
 public:
  /// `t` is a round's input, and `shaped` the layout of its outputs.
  in_place_check(kernel_check& checker, const kernel_check::mirrored_input& t, const synthetic_layout& shaped)
      : checker_(checker),
        in_(t.on_device),
        groups_(t.device_groups),
        shaped_(shaped),
        operands_of_(checker.work.results.size()) {}

  /// Lets an output overwrite each operand that a caller could give in its place. If the kernel stores it in vectors,
  /// that is an operand of its own layout.
  void allow(std::size_t output, bool is_wide) {
    for (std::size_t i = 0; i < in_.operands.size(); ++i) {
      const operand& o = in_.operands[i];
      const bool is_plain = o.kind == &buffer_operand && !o.moved.shift && std::ranges::count(o.where.steps, 0) == 0;
      const std::size_t finest = finest_axis(shaped_.where);
      // The first output decides the order of the axes, so it is never the transposed one.
      const bool is_placed_alike = is_wide
                                       ? o.where.steps == shaped_.where.steps && o.where.offset == shaped_.where.offset
                                       : output != 0 || finest_axis(o.where) == finest;
      if (is_plain && is_placed_alike && bytes_of(o.type) == bytes_of(checker_.work.results[output]))
        operands_of_[output].push_back(i);
    }
  }

  /// Each output meets each of its operands in turn.
  void run(std::string_view round, const kernel_check::scheduler& schedule) const {
    std::size_t turns = 0;
    for (const std::vector<std::size_t>& each : operands_of_) turns = std::max(turns, each.size());
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::vector<std::vector<std::byte>> apart = outputs_after(turn, false, schedule);
      if (outputs_after(turn, true, schedule) != apart)
        checker_.note_fault(round, "which changes when an output is one of the operands");
    }
  }

 private:
  static std::size_t finest_axis(const layout& where) {
    return static_cast<std::size_t>(std::min_element(where.steps.begin(), where.steps.end()) - where.steps.begin());
  }

  std::vector<std::vector<std::byte>> outputs_after(std::size_t turn, bool in_place,
                                                    const kernel_check::scheduler& schedule) const {
    input in = in_;
    // A multiple of 64 elements has no padding, whose bytes would be unspecified.
    std::vector<array> outputs = checker_.poisoned(checker_.queue, round_up(shaped_.room, 64));
    std::vector<bool> is_taken(in.operands.size());
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      outputs[output].where = shaped_.where;
      const std::vector<std::size_t>& choices = operands_of_[output];
      if (choices.empty()) continue;
      const std::size_t chosen = choices[(turn + output) % choices.size()];
      if (is_taken[chosen]) continue;
      is_taken[chosen] = true;
      input copy = in;
      checker_.move_into(checker_.bytes_in(*in.operands[chosen].data),
                         kernel_check::sharers_of(copy, chosen - in.operands[chosen].shares_back));
      outputs[output].data = copy.operands[chosen].data;
      outputs[output].where = in.operands[chosen].where;
      if (in_place) in = copy;
    }
    schedule({in, groups_, outputs}, checker_.target());
    std::vector<std::vector<std::byte>> out;
    if (!checker_.run_scheduled()) return out;
    for (const array& output : outputs) out.push_back(checker_.bytes_in(*output.data));
    return out;
  }

  kernel_check& checker_;
  const input& in_;
  const grouping& groups_;
  const synthetic_layout& shaped_;
  std::vector<std::vector<std::size_t>> operands_of_;  ///< For each output, those that it may overwrite.
};

}  // namespace wavefold::detail
