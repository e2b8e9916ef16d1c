// A `map_along` as one function, for the kernel that runs all of it.
//
// The input's map takes the results of the reductions as supplied operands. It gives, for each stage in turn, the parts
// to reduce and whether they count; then the outputs' parts; then whether the row counts, and whether the element does.
// A stage's parts depend only on the results of earlier stages.
#pragma once

#include <string>
#include <vector>

#include "wavefold/api/input.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

struct row_program {
  /// All the `across` calls that share an exchange. Its results are the next supplied operands.
  struct stage {
    reducer_ptr op;
    u32 first_part, parts;  ///< Among the map's results.
  };

  bool is_row_output(std::size_t output) const { return output < 32 && (row_outputs >> output & 1) != 0; }
  bool is_one_pass() const { return stages.size() == 1 && !needs_final_pass; }
  u32 most_state_words() const {
    u32 words = 0;
    for (const stage& s : stages) words = std::max(words, state_words(*s.op));
    return words;
  }

  std::vector<stage> stages;
  u32 first_output_part = 0;
  u32 row_outputs = 0;            ///< A bit for each output that has one element for each row.
  bool needs_final_pass = false;  ///< Another output depends on the last stage.
  bool is_indexed = false;        ///< A stage's operator is.
  u64 longest_row = 0;            ///< That a kernel must take.
  std::string key;
};

/// Some of a function's results. If it `is_guarded`, the last of them says whether the others count.
inline ir::function with_results(const ir::function& whole, std::span<const ir::id> results, bool is_guarded) {
  ir::function picked = whole;
  picked.results.assign(results.begin(), results.end());
  ir::builder b;
  ir::values parameters;
  for (const ir::type t : whole.parameters) parameters.push_back(b.parameter(t));
  ir::function out = b.finish(b.call(picked, parameters));
  out.is_guarded = is_guarded;
  return out;
}

inline std::vector<scalar> types_of(std::span<const array> outputs) {
  std::vector<scalar> types;
  for (const array& output : outputs) types.push_back(output.type);
  return types;
}

/// The parts of the outputs that have one element for each row, or else of the others; and then whether they count.
inline std::vector<ir::id> written_results(const ir::function& whole, const row_program& program, scalar_list types,
                                           bool of_rows) {
  std::vector<ir::id> found;
  const ir::id* part = &whole.results[program.first_output_part];
  for (std::size_t i = 0; i < types.size(); part += ir::parts_of(types[i++])) {
    if (program.is_row_output(i) == of_rows) found.insert(found.end(), part, part + ir::parts_of(types[i]));
  }
  found.push_back(part[of_rows ? 0 : 1]);
  return found;
}

/// The guarded map that gives what a stage reduces.
inline ir::function map_of(const row_program::stage& s, const ir::function& whole) {
  return with_results(whole, std::span(whole.results).subspan(s.first_part, s.parts + 1), true);
}

}  // namespace wavefold::detail
