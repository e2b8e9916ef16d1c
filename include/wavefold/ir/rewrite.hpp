// Builds a function anew, an instruction at a time.
#pragma once

#include <array>

#include "wavefold/ir/builder.hpp"

namespace wavefold::detail::ir {

inline value emit_like(builder& b, const instruction& i, type result, value x, value y = {}, value z = {}) {
  return b.emit(i.op, result, x, y, z, i.immediate, i.buffer);
}

/// `replace` takes an instruction, the copies of its operands and those of all earlier instructions.
template <std::invocable<builder&, const instruction&, std::array<value, 3>, const values&> Replace>
function rewritten(const function& f, const Replace& replace) {
  builder b;
  for (const type t : f.parameters) b.parameter(t);
  values copy;
  for (const instruction& i : f.code) {
    const auto source = [&](std::size_t k) { return i.operands[k] == no_id ? value{} : copy[i.operands[k]]; };
    copy.push_back(replace(b, i, {source(0), source(1), source(2)}, copy));
  }
  values results;
  for (const id result : f.results) results.push_back(copy[result]);
  return b.finish(results);
}

}  // namespace wavefold::detail::ir
