// Finds the part of a state that some fields of the result depend on, so that a kernel for those can leave the rest.
#pragma once

#include <vector>

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// For each word of the state, whether it can reach those fields through `combine`, `advance` and `finish`.
inline std::vector<char> words_needed_for(const reducer& op, u32 first_field, u32 field_count) {
  ir::builder b;
  ir::values earlier = op.identity(b), later = earlier;
  for (ir::value& field : earlier) field = b.parameter(field.type());
  for (ir::value& field : later) field = b.parameter(field.type());
  const ir::values combined = op.combine(earlier, later);
  const ir::values parts = op.finish(op.advance(earlier, b.parameter(ir::type::int64)));

  ir::values roots;
  for (u32 field = 0, part = 0; field < first_field + field_count; ++field) {
    for (const u32 end = part + ir::parts_of(op.results[field]); part < end; ++part) {
      if (field >= first_field) roots.push_back(parts[part]);
    }
  }
  std::vector<char> needed(earlier.size());
  for (std::size_t known = 0; known != roots.size();) {
    known = roots.size();
    for (const ir::instruction& i : b.finish(roots).code) {
      if (i.op != ir::opcode::parameter || i.immediate == 2 * needed.size()) continue;
      const auto field = static_cast<std::size_t>(i.immediate % needed.size());
      if (needed[field] == 0) roots.push_back(combined[field]);
      needed[field] = 1;
    }
  }
  std::vector<char> words;
  for (std::size_t i = 0; i < needed.size(); ++i) words.insert(words.end(), ir::words_of(earlier[i].type()), needed[i]);
  return words;
}

}  // namespace wavefold::detail
