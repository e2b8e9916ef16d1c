// The engine's entry for `scatter`.
#pragma once

#include "wavefold/api/entries.hpp"

namespace wavefold::detail {

// algorithms/scatter/algorithm.hpp
/// `op` is null if the last entry wins. Otherwise it is bound to the table's type, and has one field.
WAVEFOLD_ENGINE_ENTRY void scatter_rows(const array& table, const input& indices, scalar index_type, const input& rows,
                                        scalar row_type, const reducer_ptr& op, const options& options);

}  // namespace wavefold::detail
