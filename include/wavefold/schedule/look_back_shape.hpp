// The launches of a scan that reads its input once.
#pragma once

#include <algorithm>
#include <bit>

#include "wavefold/kernels/prefix.hpp"
#include "wavefold/schedule/launch_policy.hpp"

namespace wavefold::detail {

class look_back_shape {
 public:
  /// The tile status may have `room_words` of scratch from word `status_at` on. If it `withholds`, tiles go in the
  /// worst order and give up at once.
  look_back_shape(const kernels::prefix_spec& spec, const launch_target& target, u64 length, u64 status_at,
                  u64 room_words, bool withholds)
      : target_(target),
        status_{spec.tuning.workgroup_size, spec.state_words},
        tiles_(divide_up(length, spec.tile_elements())),
        status_at_(status_at),
        room_words_(room_words),
        withholds_(withholds) {}

  /// Few tiles stay in the cache between two readings, which then take fewer launches.
  bool pays() const {
    const launch_policy& policy = target_.policy;
    return policy.traversal == traversal::striped && tiles_ > 2 * policy.busy_groups() && tiles_ <= policy.max_groups &&
           levels() <= kernels::tile_status_layout::levels && status_.words_for(tiles_) <= room_words_;
  }

  /// All passes but the first end at once unless a tile was left to them.
  template <std::invocable<u64, kernels::in_order_arguments<u32>, kernels::look_back_arguments<u32>> Launch>
  void schedule(const Launch& launch) const {
    target_.out.add_zeroing({target_.scratch, 4 * status_at_, 4 * status_.words_for(tiles_)});
    const u64 fewer = std::max(target_.policy.compute_units, divide_up(tiles_, most_tiles_to_repair));
    for (u32 pass = 0; pass <= levels(); ++pass) {
      const u64 groups = pass == 0 ? tiles_ : std::min(tiles_, fewer);
      launch(groups, {0, static_cast<u32>(tiles_), 1, target_.policy.share(tiles_, groups)},
             {static_cast<u32>(status_at_), pass, pass == 0 && !withholds_ ? patience : 1, withholds_ ? 1U : 0U});
    }
  }

 private:
  /// A look takes about half a microsecond on a GPU, and a tile that is running posts its total within a few.
  static constexpr u32 patience = 1024;
  /// For one workgroup. It bounds the iterations of its loops.
  static constexpr u64 most_tiles_to_repair = 128;

  u64 levels() const {
    return divide_up(static_cast<u64>(std::bit_width(tiles_ - 1)), static_cast<u64>(std::countr_zero(status_.radix())));
  }

  const launch_target& target_;
  kernels::tile_status_layout status_;
  u64 tiles_, status_at_, room_words_;
  bool withholds_;
};

}  // namespace wavefold::detail
