// The table in scratch that a reduction by key gathers into, with a cell for each result, and the kernel that turns
// cells into results. Cell key * columns + column belongs to one element of a key's row.
#pragma once

#include <functional>

#include "wavefold/algorithms/family.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/results.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail::kernels {

/// The word of scratch at which the table begins.
inline constexpr u32 table_at = ticket_bytes / 4;

template <class Word>
struct table_arguments {
  Word cells;
};

/// The launch's positions count cells, or in its input the columns of cells.
inline value cell_at(const context& k, const values& kept) {
  return step_along(k.g.positions.base_low + k.g.positions.first, kept, k.g.positions.kept_steps);
}

/// The state in a cell, given the number of cells.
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
