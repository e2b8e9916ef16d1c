// From a spec to the kernel that a back end builds.
#pragma once

#include <vector>

#include "wavefold/ir/lower.hpp"
#include "wavefold/kernels/columns.hpp"
#include "wavefold/kernels/exact.hpp"
#include "wavefold/kernels/flat.hpp"
#include "wavefold/kernels/rows.hpp"
#include "wavefold/kernels/segments.hpp"

namespace wavefold::detail::kernels {

struct generated {
  ir::kernel kernel;
  std::vector<u32> arguments;  ///< For each of its parameters, which word of the geometry.
};

inline generated generate(const kernel_spec& spec) {
  context k(spec);
  switch (spec.family) {
    case kernel_family::short_rows: short_rows_kernel(k); break;
    case kernel_family::rows: rows_kernel(k); break;
    case kernel_family::columns: columns_kernel(k); break;
    case kernel_family::segments: segments_kernel(k); break;
    case kernel_family::exact: exact_kernel(k).build(); break;
    default: flat_kernel(k);
  }
  generated out{k.finish(), {}};
  ir::function& body = out.kernel.body;
  body = ir::lower(std::move(body), spec.device);
  for (ir::instruction& i : body.code) {
    if (i.op != ir::opcode::parameter) continue;
    out.arguments.push_back(static_cast<u32>(i.immediate));
    i.immediate = out.arguments.size() - 1;
  }
  body.parameters.resize(out.arguments.size());
  return out;
}

}  // namespace wavefold::detail::kernels
