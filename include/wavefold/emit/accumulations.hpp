// Finds the floating-point operations that only add up terms, which a driver may reorder and fuse without harm.
#pragma once

#include <vector>

#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::emit {

/// Not 0 for each addition in a plain sum, and for each product that is a term of one.
///
/// Whatever depends on a rounding uses some value twice, as a compensated sum does, or has a constant, as rounding by a
/// large number and scaling against overflow do. So an operation is plain if it has no constant, has its operands to
/// itself, and its result goes to one place that does not look into it.
inline std::vector<char> plain_accumulations(const ir::function& f) {
  using ir::opcode;
  constexpr ir::id several = ir::no_id - 1;
  std::vector<ir::id> user(f.code.size(), ir::no_id);
  for (ir::id at = 0; at < f.code.size(); ++at) {
    for (const ir::id used : f.code[at].operands) {
      if (used != ir::no_id) user[used] = user[used] == ir::no_id || user[used] == at ? at : several;
    }
  }
  std::vector<char> plain(f.code.size());
  // Backwards, so that a value's user is decided first. A selection passes its user's verdict on.
  for (auto at = static_cast<ir::id>(f.code.size()); at-- > 0;) {
    const ir::instruction& i = f.code[at];
    if (!is_float(i.result) || user[at] >= several) continue;
    const opcode next = f.code[user[at]].op;
    const bool passed_on = next == opcode::add || next == opcode::select
                               ? plain[user[at]] != 0
                               : next == opcode::write || next == opcode::variable || next == opcode::subgroup_reduce;
    const auto is_own = [&](ir::id used) { return user[used] == at && f.code[used].op != opcode::constant; };
    const bool arithmetic = i.op == opcode::add || i.op == opcode::multiply;
    plain[at] = static_cast<char>(
        passed_on && (i.op == opcode::select || (arithmetic && is_own(i.operands[0]) && is_own(i.operands[1]))));
  }
  return plain;
}

}  // namespace wavefold::detail::emit
