// The runs of equal keys in a sorted temporary: where each begins and ends, and scans that restart with each.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/validate.hpp"
#include "wavefold/ops/restarting.hpp"

namespace wavefold::detail {

/// One axis, with room for a neighbour on each side. The room before it keeps any vector aligned.
inline array padded_temporary(step_list& steps, scalar type, u64 length) {
  constexpr u64 padding = 64;
  return {steps.temporary(type, padding + length + 1).data, type, {padding, length, 1}};
}

enum class neighbour { before, after };

/// The first element's neighbour before it, and the last one's after it, hold anything.
inline input neighbours_in(array padded, neighbour side) {
  padded.where.offset = side == neighbour::before ? padded.where.offset - 1 : padded.where.offset + 1;
  return input_of(padded);
}

/// Whether each integer differs from its neighbour on that side, or has none: whether it begins, or ends, a run.
inline input run_bounds(const array& padded, neighbour side) {
  const u64 length = padded.where.size();
  const scalar type = length >> 32 == 0 ? scalar::uint32 : scalar::uint64;
  const std::array members{input_of(padded), neighbours_in(padded, side), iota_input(device_of(padded), type, length),
                           number_input(type, side == neighbour::before ? 0 : length - 1)};
  return composed(members, memo("run bounds"), [](composer& map) {
    return ir::values{map.parts[0] != map.parts[1] || map.parts[2] == map.parts[3]};
  });
}

/// Makes a scan restart with each run. An item's parts are whether it is a bound of its run, whether it counts, and
/// then the operator's own. An inclusive scan restarts at each run's first item. An exclusive one restarts with nothing
/// at each run's last item, whose own value it never needs.
class run_scan_reducer final : public adapter {
 public:
  /// The operator must not be `indexed`.
  run_scan_reducer(reducer_ptr op, yield yields)
      : adapter("runs", make_reducer<restarting_reducer>(std::move(op))), is_exclusive_(yields == yield::exclusive) {
    ir::add_to_key(key, is_exclusive_);
  }

  ir::values lift(const batch& items) const override {
    std::vector<ir::values> states;
    for (const item& i : items) {
      const ir::value is_bound = i.parts[0], counts = is_exclusive_ ? i.parts[1] && !is_bound : i.parts[1];
      const ir::values own = inner->lift({{{i.parts.begin() + 2, i.parts.end()}, i.valid && counts, i.position}});
      states.push_back(restarting_reducer::marked(own, i.valid && is_bound, i.position));
    }
    return fold_pairwise(std::move(states), [&](const ir::values& a, const ir::values& b) { return combine(a, b); });
  }

 private:
  bool is_exclusive_;
};

}  // namespace wavefold::detail
