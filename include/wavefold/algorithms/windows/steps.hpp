// Cuts a call over windows into pieces that the family's kernels can bind. Pieces along the windows' axis overlap.
#pragma once

#include "wavefold/algorithms/binder.hpp"
#include "wavefold/algorithms/relayout_steps.hpp"
#include "wavefold/algorithms/windows/family.hpp"
#include "wavefold/ops/fewer_fields.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {

class window_steps {
 public:
  window_steps(step_list& to, const task& what, const call& c)
      : to_(to),
        what_{relaying_algorithm_of<windows_family>(), what.op, what.options},
        device_(c.in.device->capabilities()),
        axis_(c.groups.windows->axis),
        runs_(class_of(*c.groups.windows), to.is_host() ? 1 : state_words(*what.op), device_),
        most_bytes_(round_down(std::min({device_.max_binding_bytes, device_.max_allocation_bytes, u64{1} << 30}), 64) -
                    4) {}

  void add(const call& c) {
    piece whole{c.in, *c.groups.windows, {c.outputs.begin(), c.outputs.end()}};
    for (std::size_t i = 0; i < whole.in.operands.size(); ++i) {
      if (is_far(whole.in.operands[i])) fetch_far_operand(to_, whole.in, i);
    }
    add_piece(part_of(whole, axis_, 0, whole.results()[axis_]));
  }

 private:
  /// Totals beyond this are made in pieces, where the windows are narrow enough for that.
  static constexpr u64 preferred_bytes_of_totals = 256 * mebibyte;

  struct piece {
    input in;
    windowing windows;
    std::vector<array> outputs;

    const shape& results() const { return outputs[0].where.extents; }
  };

  /// Some of the results along an axis. Along the windows', the input keeps what they cover, and at least one element.
  piece part_of(piece p, std::size_t axis, u64 first, u64 count) const {
    for (array& output : p.outputs) output.where = sliced(output.where, first, count, 1, static_cast<i64>(axis));
    if (axis == axis_) {
      const auto length = static_cast<i64>(p.in.extents[axis]);
      const i64 begin = p.windows.begin_of(first), end = p.windows.begin_of(first + count - 1) + p.windows.width;
      const i64 low = std::clamp<i64>(begin, 0, length - 1), high = std::clamp(end, low + 1, length);
      p.windows.before = low - begin;
      p.windows.after = end - high;
      p.windows.origin += first = static_cast<u64>(low);
      count = static_cast<u64>(high - low);
    }
    p.in = sliced(std::move(p.in), first, count, 1, static_cast<i64>(axis));
    return p;
  }

  void add_halves(const piece& p, std::size_t axis) {
    const u64 count = p.results()[axis];
    add_piece(part_of(p, axis, 0, count / 2));
    add_piece(part_of(p, axis, count / 2, count - count / 2));
  }

  void add_piece(piece p) {
    const u64 length = p.in.extents[axis_], count = p.results()[axis_];
    const sliding_windows all(p.windows, length, count);
    // Long steps through the padding would be mostly windows that nobody wants.
    if (all.starts > 16 * (length + count)) return add_halves(p, axis_);
    if (to_.is_host()) return to_.add(what_, {p.in, grouping_by(p.windows), p.outputs});

    const grouping groups = grouping_by(p.windows);
    const iteration_space space = windows_space({p.in, groups, p.outputs});
    const u64 bytes = 4 * words_of_totals(space, runs_), work = (all.starts + all.width) * space.outputs();
    const strided_access* const unfit = misfit(space, device_.max_binding_bytes);
    const bool must_cut = unfit != nullptr || bytes > most_bytes_ || work >> 30 != 0;
    if (!must_cut && bytes <= preferred_bytes_of_totals && work <= device_.max_work) return add_fitting(p, bytes);

    const auto which = unfit != nullptr ? static_cast<std::size_t>(unfit - space.accesses.data()) : 0;
    const bool is_output = unfit != nullptr && which >= space.first_sink();
    const layout where = is_output          ? p.outputs[which - space.first_sink()].where
                         : unfit != nullptr ? p.in.operands[which].where
                                            : layout::dense(p.results());
    // Once the pieces are mostly overlap, halving them gains nothing.
    const bool can_halve = count > 1 && (is_output || all.starts > all.width);
    if (const std::optional<std::size_t> axis = furthest_axis(where, can_halve)) {
      const bool helps = can_halve || unfit == nullptr || *axis == furthest_axis(where, true);
      if (helps || is_output || !can_copy(p.in.operands[which])) return add_halves(p, *axis);
    }
    if (!must_cut) return add_fitting(p, bytes);
    if (unfit == nullptr || is_output || !can_copy(p.in.operands[which])) {
      fail(errc::too_large, "windows of width ", p.windows.width, " do not fit the device's bindings of ", most_bytes_,
           " bytes; use narrower ones, a scan, or the host device");
    }
    operand& o = p.in.operands[which];
    const array copy = to_.temporary(o.type, o.where.extents);
    to_.assign(copy, input_of(o));
    o = stored(copy);
    add_piece(std::move(p));
  }

  std::optional<std::size_t> furthest_axis(const layout& where, bool admits_windows) const {
    std::optional<std::size_t> found;
    const auto reach = [&](std::size_t axis) { return (where.extents[axis] - 1) * magnitude(where.steps[axis]); };
    for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
      if (reach(axis) > (found ? reach(*found) : 0) && (admits_windows || axis != axis_)) found = axis;
    }
    return found;
  }

  bool can_copy(const operand& o) const {
    return o.kind == &buffer_operand && !o.moved.shift && o.where.size() * bytes_of(o.type) <= most_bytes_;
  }

  /// Where the outputs leave too few bindings, each field is a call of its own.
  void add_fitting(piece& p, u64 bytes_of_totals) {
    if (class_of(p.windows).is_wide) p.windows.totals = to_.temporary(scalar::uint32, bytes_of_totals / 4 + 1);
    const grouping groups = grouping_by(p.windows);
    const call whole{p.in, groups, p.outputs};
    if (p.outputs.size() == 1 || to_.excess_bindings(what_, whole) == 0) return to_.add(what_, whole);
    for (std::size_t field = 0; field < p.outputs.size(); ++field) {
      std::vector<char> is_kept(p.outputs.size());
      is_kept[field] = 1;
      to_.add({what_.algorithm, make_reducer<fewer_fields_reducer>(what_.op, is_kept), what_.options},
              {p.in, groups, {&p.outputs[field], 1}});
    }
  }

  step_list& to_;
  const task what_;
  const device_capabilities& device_;
  const std::size_t axis_;
  const window_runs runs_;
  const u64 most_bytes_;  ///< Of a temporary, less the one word that the totals have to spare.
};

}  // namespace wavefold::detail
