// Makes an input a graph: operands that are equal become one, and so does all that is computed from them alike.
#pragma once

#include "wavefold/data/memo.hpp"
#include "wavefold/data/operand_kinds.hpp"

namespace wavefold::detail {

inline void add_parameters(ir::builder& b, std::span<const operand> operands, ir::values& parts) {
  for (const operand& o : operands) {
    for (u32 part = 0; part < o.kind->parts(o.type); ++part) parts.push_back(b.parameter(ir::type_of(o.type)));
  }
}

/// Whether two operands of one input are equal, but for any gather's shift. The two kinds of entry have the same
/// values.
inline bool are_alike(const operand& a, const operand& b) {
  const bool is_one_kind = a.kind == b.kind || (is_entry(a.kind) && is_entry(b.kind));
  if (a.data != b.data || !is_one_kind || a.type != b.type || a.where.offset != b.where.offset) return false;
  for (std::size_t axis = 0; axis < a.where.extents.rank(); ++axis) {
    if (a.where.extents[axis] > 1 && a.where.steps[axis] != b.where.steps[axis]) return false;
  }
  return !a.moved.shift == !b.moved.shift;
}

class operand_merger {
 public:
  /// A caller's numbers that happen to be equal are merged only `with_numbers`, since that changes the kernel.
  static input merged(const input& in, bool with_numbers) {
    operand_merger m(in, with_numbers);
    for (std::size_t i = 0; i < in.operands.size(); ++i) m.add(i);
    if (m.kept_.size() == in.operands.size()) return in;
    memo known("rewired");
    known.add_source(in.map.get());
    for (const u32 part : m.wiring_) known.add(part);
    for (const ir::value part : m.parts_) known.add(part.type());
    const auto rewire = [&] {
      if (in.map) return ir::expression(*in.map, m.wiring_);
      ir::builder b;
      ir::values parts;
      add_parameters(b, in.operands, parts);
      return ir::expression(ir::expression(b.finish(parts)), m.wiring_);
    };
    return {in.device, in.extents, std::move(m.kept_), known.recall(in.device, rewire),
            in.binder, in.along,   in.row_axes};
  }

 private:
  operand_merger(const input& in, bool with_numbers) : given_(in.operands), with_numbers_(with_numbers) {}

  void add(std::size_t index) {
    operand o = given_[index];
    ir::id shift = ir::no_id;
    if (o.moved.shift) {
      ir::values earlier;
      for (const u32 part : wiring_) earlier.push_back(parts_[part]);
      const ir::value distance = shift_of(*o.moved.shift, earlier);
      o.moved.shift = std::make_shared<const ir::function>(shifts_.finish({&distance, 1}));
      shift = distance.id;
    }
    std::size_t same = 0;
    while (same < kept_.size() && !(shift == kept_shifts_[same] && are_alike(o, kept_[same]) && may_merge(index, same)))
      ++same;
    if (same == kept_.size()) {
      first_parts_.push_back(static_cast<u32>(parts_.size()));
      add_parameters(shifts_, {&o, 1}, parts_);
      kept_shifts_.push_back(shift);
      kept_.push_back(o);
    }
    for (u32 part = 0; part < o.kind->parts(o.type); ++part) wiring_.push_back(first_parts_[same] + part);
    latest_ = same;
  }

  /// An entry and its limit must stay neighbours, so they merge only as a pair.
  bool may_merge(std::size_t index, std::size_t with) const {
    const operand_kind* kind = given_[index].kind;
    if (is_entry(kind)) return are_alike(given_[index + 1], kept_[with + 1]);
    if (kind == &limit_operand) return with == latest_ + 1;
    // A search finds its table's length just after the index that it supplies.
    if (kind == &supplied_operand ||
        (index != 0 && given_[index - 1].kind == &supplied_operand && kind == &entries_operand))
      return false;
    return kind != &number_operand || with_numbers_;
  }

  std::span<const operand> given_;
  bool with_numbers_;
  std::vector<operand> kept_;
  std::size_t latest_ = 0;  ///< The kept operand that stands for the last one added.
  /// Every gather's shift is traced on the parts of the kept operands, so equal shifts are one instruction.
  ir::builder shifts_;
  ir::values parts_;
  std::vector<ir::id> kept_shifts_;
  std::vector<u32> first_parts_, wiring_;
};

}  // namespace wavefold::detail
