// What a kernel that stores elements is specialised for, and how that follows from a request.
#pragma once

#include <algorithm>

#include "wavefold/algorithms/family.hpp"

namespace wavefold::detail {

struct store_spec : kernels::kernel_spec {
  std::vector<scalar> results = {};
  /// The side of the tiles in which `transposed` operands pass through shared memory; 0 if none does.
  u32 tile_side = 0;
  std::array<bool, max_operands> transposed = {};
  u32 row_rank = 1, tile_rank = 1;  ///< As in `access_pattern`.

  /// Whether the kernel takes a misaligned head and a ragged tail. If not, every row is whole vectors.
  bool peels() const { return kept_rank == row_rank; }
  u32 tile_elements() const { return tile_side != 0 ? tile_side * tile_side : tuning.workgroup_size * loads * width; }
  /// A row of a tile is padded by a word, so that a column's elements lie in different banks.
  u32 tile_words() const { return tile_side * (tile_side + 1); }
  u32 shared_words() const {
    u32 words = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) words += transposed[i] ? (bytes_of(operands[i].type) + 3) / 4 : 0;
    return words * tile_words();
  }
};

class store_specifier {
 public:
  store_specifier(const request& work, const settings& wanted, const device_capabilities& device)
      : work_(work), device_(device), tuning_(kernels::without_combining(wanted, device)) {}

  store_spec specify(const access_pattern& layout) const {
    store_spec spec{{tuning_, device_, nullptr, work_.operands, work_.map}, work_.results};
    spec.kept_rank = layout.kept_rank;
    spec.reduced_rank = 0;
    spec.tiled = layout.tiled;
    spec.row_rank = layout.row_rank;
    spec.tile_rank = layout.tile_rank;
    choose_tiles(spec, layout);
    choose_vectors(spec, layout);
    return spec;
  }

 private:
  /// Tiles of 64 make runs of 256 bytes on both sides. A side under 8 gives runs shorter than a memory sector.
  static constexpr u32 most_tile_side = 64;
  static constexpr u32 least_tile_side = 8;
  /// A compute unit then holds more tiles, and loads some while it stores others.
  static constexpr u32 most_tile_lanes = 256;
  /// The map is copied for each element of a batch, up to about 4096 instructions in all.
  static constexpr u32 batch_instructions = 4096;

  void choose_tiles(store_spec& spec, const access_pattern& layout) const {
    spec.transposed = layout.transposed;
    spec.tile_side = most_tile_side;
    while (4 * spec.shared_words() > device_.shared_bytes) spec.tile_side /= 2;
    if (spec.shared_words() != 0 && spec.tile_side >= least_tile_side) {
      spec.tuning.workgroup_size = std::min(spec.tuning.workgroup_size, most_tile_lanes);
      return;
    }
    spec.tile_side = 0;
    spec.transposed = {};
  }

  /// A vector is `load_bytes` of the widest type, but at least a word of each output.
  void choose_vectors(store_spec& spec, const access_pattern& layout) const {
    u32 widest = 1, narrowest = 4, allowed = 1;
    for (std::size_t i = 0; i < spec.operands.size(); ++i) {
      if (spec.operands[i].kind->is_stored) widest = std::max(widest, bytes_of(spec.operands[i].type));
      allowed = std::max<u32>(allowed, layout.widths[i]);
    }
    for (std::size_t i = 0; i < spec.results.size(); ++i) {
      widest = std::max(widest, bytes_of(spec.results[i]));
      narrowest = std::min(narrowest, bytes_of(spec.results[i]));
      allowed = std::max<u32>(allowed, layout.sink_widths[i]);
    }
    const u32 in_flight = std::max(tuning_.load_bytes * tuning_.loads_in_flight / widest, 4 / narrowest);
    const u32 items =
        kernels::power_within(batch_instructions / static_cast<u32>(work_.map ? work_.map->code.size() + 1 : 1), 1,
                              std::min(in_flight, 128U));
    if (spec.tile_side != 0) allowed = std::min(allowed, spec.tile_side);
    const u32 width =
        kernels::power_within(std::max(tuning_.load_bytes / widest, 4 / narrowest), 1, std::min(allowed, items));
    use_vectors(spec, layout, width, spec.results);
    // With several axes, each vector's coordinates take registers too.
    spec.loads = std::min(items / spec.width, spec.kept_rank > 1 ? 4U : 16U);
  }

  const request& work_;
  const device_capabilities& device_;
  settings tuning_;
};

}  // namespace wavefold::detail
