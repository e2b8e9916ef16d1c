// The check's rounds for kernels with one result, in which a fault in a single lane is easily hidden.
#pragma once

#include "wavefold/algorithms/reduce/check.hpp"

namespace wavefold::detail {

class one_result_check {
 public:
  explicit one_result_check(reduction_check& shared) : r_(shared), checker_(shared.checker), spec_(shared.spec) {}

  void run() {
    if (spec_.reduced_rank == 1) check_many_groups(std::min(checker_.busy_groups, r_.lanes() + 1));
    checker_.set_launch(2);
    r_.check_benign("several tiles", 2 * r_.tile() + r_.tile() / 3 + 3, 1);
    // The rounds above must do for a kernel whose wide loads or blocks need several axes.
    const bool needs_axes = spec_.reduced_rank > 1 && (spec_.width > 1 || spec_.blocked);
    if (!r_.hides_losses() || r_.first_buffer() == spec_.operands.size() || needs_axes) return;
    check_spikes(false);
    check_spikes(true);
  }

 private:
  /// Gives every lane of the final fold a partial state. The data is periodic, so the host only doubles one state.
  void check_many_groups(u64 groups) {
    constexpr u64 period = 1031;
    const u64 shared_room = checker_.queue.capabilities().max_binding_bytes / 32 / spec_.operands.size();
    const u64 most = std::min<u64>({1 << 21, checker_.policy.max_work / 4, shared_room});
    const u64 repeats = std::bit_ceil(divide_up(std::min(groups * r_.tile(), most), period));
    checker_.set_launch(groups);
    kernel_check::mirrored_input t = r_.make(r_.layout_for(period * repeats, 1, 0), r_.benign(), period);
    make_iotas_constant(t);
    t.on_host.extents[0] = period;
    const std::vector<array> outputs = checker_.poisoned(checker_.queue, {});
    r_.schedule({t.on_device, t.device_groups, outputs}, checker_.target());
    checker_.judge("many workgroups", t.on_host, outputs, r_.usual_strictness(), [&](const plan_engine& reference) {
      partial_state state{std::vector<u32>(state_words(r_.op)), period};
      reference.fetch(t.on_host, true, std::as_writable_bytes(std::span(state.words)));
      while (state.count < period * repeats) state = host::merge(r_.op, state, state);
      std::vector<result_field> expected(outputs.size());
      host::finish(r_.op, state, expected);
      return expected;
    });
  }

  /// Slides the view over one outlier, so that the outlier falls in every lane in turn. Only a position in the result
  /// changes, so the host computes two answers and extrapolates.
  void check_spikes(bool is_dip) {
    const layout whole = spec_.tiled ? synthetic_layout::with_gaps(tiled_extents(spec_, 0), 1, 1, 0).where
                                     : layout::dense(2 * r_.tile() + 2 * spec_.width + 3);
    const u64 length = whole.size(), spike = round_up(whole.span().last + 1, max_vector);
    kernel_check::mirrored_input t = r_.make({whole, 2 * spike}, [&](std::size_t o, scalar type, u64 i) {
      return o != r_.first_buffer() || (i == spike) != is_dip ? bits_of_one(type) : 0;
    });
    make_iotas_constant(t);
    const auto move_to = [&](input& in, u64 position) {
      for (std::size_t o = 0; o < in.operands.size(); ++o) {
        const auto [spacing, field] = spec_.operands[o].field;
        layout& where = in.operands[o].where;
        if (where.steps[0] != 0) where.offset = (spike - whole.place_of(position)) * spacing + field;
      }
    };
    // Position 0 is left out: a losing outlier there would change which of the tied winners comes first.
    std::vector<u64> positions{1, 2, length - 2, length - 1};
    for (u64 lane = 0; lane < std::max<u64>(r_.lanes(), 2 * spec_.loads); ++lane) {
      const u64 vector = lane % r_.lanes() + r_.lanes() * ((lane + 1) % (2 * spec_.loads));
      const kernels::tile_shape tile(spec_);
      const u64 in_tile = vector / tile.columns % tile.rows * whole.extents[1] + vector % tile.columns;
      positions.push_back(std::max<u64>(spec_.tiled ? in_tile : vector * spec_.width, 1));
    }

    const std::vector<array> outputs = checker_.poisoned(checker_.queue, {positions.size()});
    std::vector<array> one = outputs;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      move_to(t.on_device, positions[i]);
      for (array& output : one) output.where = {i, {}, {}};
      r_.schedule({t.on_device, t.device_groups, one}, checker_.target());
    }
    checker_.judge(
        "one odd element in each lane", t.on_host, outputs, r_.usual_strictness(), [&](const plan_engine& reference) {
          const auto answer_at = [&](u64 position) {
            std::vector<result_field> fields(outputs.size());
            move_to(t.on_host, position);
            reference.fetch(t.on_host, false, std::as_writable_bytes(std::span(fields)));
            return fields;
          };
          const std::vector<result_field> first = answer_at(1), second = r_.op.indexed ? answer_at(2) : first;
          std::vector<result_field> expected;
          for (std::size_t field = 0; field < first.size(); ++field) {
            // A lambda may map the position to anything, so the host then computes every answer.
            const bool moves = second[field] != first[field];
            for (const u64 position : positions) {
              if (moves && r_.op.has_user_code) {
                expected.push_back(answer_at(position)[field]);
              } else {
                const bool is_position = !is_floating(outputs[field].type) && second[field][0] == first[field][0] + 1;
                expected.emplace_back(first[field])[0] += is_position ? static_cast<u32>(position - 1) : 0;
              }
            }
          }
          return expected;
        });
  }

  static void make_iotas_constant(kernel_check::mirrored_input& t) {
    for (input* in : {&t.on_device, &t.on_host}) {
      for (operand& o : in->operands) {
        if (o.kind->varies && !o.kind->is_stored) o.where = stretch({1, {}, {}}, in->extents);
      }
    }
  }

  reduction_check& r_;
  kernel_check& checker_;
  const reduction_spec& spec_;
};

}  // namespace wavefold::detail
