// Which parameters a pure function's values depend on.
#pragma once

#include <span>
#include <vector>

#include "wavefold/ir/kernel.hpp"

namespace wavefold::detail::ir {

/// For each parameter, whether any of the results depends on it.
inline std::vector<char> parameters_behind(const function& f, std::span<const id> results) {
  std::vector<char> is_live(f.code.size()), is_used(f.parameters.size());
  for (const id at : results) is_live[at] = 1;
  for (std::size_t at = f.code.size(); at-- > 0;) {
    if (is_live[at] == 0) continue;
    const instruction& i = f.code[at];
    if (i.op == opcode::parameter) is_used[static_cast<std::size_t>(i.immediate)] = 1;
    for (const id operand : i.operands) {
      if (operand != no_id) is_live[operand] = 1;
    }
  }
  return is_used;
}

}  // namespace wavefold::detail::ir
