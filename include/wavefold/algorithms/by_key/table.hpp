// The table in scratch that a reduction by key accumulates into, and the kernel that turns its cells into results.
// There is one cell for each result, at key * columns + column.
#pragma once

#include <functional>

#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/results.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail::kernels {

/// The word of scratch at which the table begins.
inline constexpr u32 table_at = ticket_bytes / 4;

template <class Word>
struct table_arguments {
  Word cells;
};

/// The launch's positions index cells when finishing, and the table's columns when reading the input.
inline value cell_at(const context& k, const values& kept) {
  return step_along(k.g.positions.base_low + k.g.positions.first, kept, k.g.positions.kept_steps);
}

/// Loads the operator's state from `cell`, in a table of `cells` cells.
using cell_reader = std::function<values(ir::buffer scratch, value cell, value cells)>;

inline generated_kernel finish_kernel(const results_spec& spec, const cell_reader& read) {
  results_context k(spec);
  const value cells = k.declare_arguments<table_arguments>().cells;
  const ir::buffer scratch = k.bind(ir::access::read);
  for_each_task(k, k.g.outputs, [&](value output) {
    const values kept = k.kept_coordinates(output);
    k.deliver(kept, k.b.word(0), read(scratch, cell_at(k, kept), cells));
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
