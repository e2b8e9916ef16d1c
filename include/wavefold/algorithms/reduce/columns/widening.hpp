// Reshapes a layout whose contiguous runs are too short or too odd for whole vectors into one with more columns. A
// factor of the first reduced axis becomes kept, and a fold reduces it afterwards. {n, 3} bytes along axis 0 become {n
// / 16, 48}, and {n, c, 49} along axes 0 and 2 become {n, 49 c}.
#pragma once

#include <numeric>
#include <optional>

#include "wavefold/schedule/iteration_space.hpp"

namespace wavefold::detail {

struct widening {
  /// None if widening would not pay, or if the operator needs the elements' positions.
  static std::optional<widening> of(const iteration_space& space) {
    if (space.kept_rank() == 0 || space.positions().steps != strided_access{}.steps) return std::nullopt;
    const strided_access& lead = space.lead();
    if (lead.parts == nullptr) return std::nullopt;
    const bool interleaved = lead.steps[space.reduced_rank] == 1;
    const u32 inner = interleaved ? space.reduced_rank : 0, outer = interleaved ? 0 : space.reduced_rank;
    const u64 run = space.extents[inner];
    const u64 run_bytes = run * lead.element_bytes;
    const bool is_awkward = run_bytes % vector_bytes != 0 || (!interleaved && run_bytes < short_run_bytes);
    const u64 least = !interleaved              ? least_elements
                      : lead.element_bytes == 1 ? least_interleaved_bytes
                                                : least_interleaved * lead.element_bytes;
    if (lead.steps[inner] != 1 || !is_awkward || space.product(0, space.rank) < least) return std::nullopt;
    for (u32 i = 0; i < space.operand_count; ++i) {
      if (space.accesses[i].steps[outer] != space.accesses[i].steps[inner] * static_cast<i64>(run)) return std::nullopt;
    }
    widening out{interleaved, run, 0, space.extents[0]};
    if (interleaved) {
      const u64 vector = vector_bytes / lead.element_bytes;
      out.parts = vector / std::gcd(vector, run);
      while (out.begin < out.parts && (lead.first + out.begin * run) % vector != 0) ++out.begin;
      if (out.begin == out.parts) return std::nullopt;
      if (lead.element_bytes == 1 && space.outputs() * out.parts <= few_columns &&
          space.product(0, space.rank) >= huge_bytes)
        out.parts *= filling_vectors;
      if (out.begin + out.parts >= out.end || space.outputs() * out.parts > most_states) return std::nullopt;
      out.end = out.begin + round_down(out.end - out.begin, out.parts);
    }
    if (out.parts > most_states || space.length() / space.extents[0] * (out.end - out.begin) < least_length * out.parts)
      return std::nullopt;
    return out;
  }

  /// The caller must replace the result's sinks.
  iteration_space widened(const iteration_space& narrow) const {
    iteration_space wide = narrow.cut(0, begin, end);
    wide.extents[wide.reduced_rank] *= parts;
    wide.extents[0] /= parts;
    for (strided_access& access : wide.accesses) {
      if (!interleaved) access.steps[wide.reduced_rank] = access.steps[0];
      access.steps[0] *= static_cast<i64>(parts);
    }
    if (!interleaved) {
      wide.remove(0);
      --wide.reduced_rank;
    }
    return wide;
  }

  bool interleaved;  ///< Of the two axes that are joined, the first kept axis has the smaller step.
  u64 parts;         ///< The states that each output gets.
  u64 begin, end;    ///< The aligned range of the first reduced axis. The widened space covers only that.

 private:
  static constexpr u64 vector_bytes = 16;
  static constexpr u64 short_run_bytes = 64;
  /// On smaller inputs the fold's launch and states cost more than vector loads gain. Interleaved columns need more:
  /// they load fairly well unwidened, the more so with large elements, and their ragged ends add two launches.
  static constexpr u64 least_elements = 1 << 21, least_interleaved = 1 << 23, least_interleaved_bytes = 1 << 25;
  static constexpr u64 least_length = 128;
  /// Team counts are powers of two, so 3 vectors of columns idle a quarter of the lanes, while 16 × 3 idle few. Byte
  /// inputs need every lane to keep enough loads in flight. Only a huge input has the scratch for those states.
  static constexpr u64 few_columns = 64, huge_bytes = 1 << 29, filling_vectors = 16;
  /// Bounds the states of one output, or of all interleaved outputs, to under 1 MiB for any common operator.
  static constexpr u64 most_states = 16384;
};

}  // namespace wavefold::detail
