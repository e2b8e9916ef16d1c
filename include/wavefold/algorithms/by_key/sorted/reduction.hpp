// Reduces by key as steps: sort the entries by key, search for each key's first entry, and reduce those segments.
#pragma once

#include "wavefold/algorithms/by_key/sorted/entries.hpp"
#include "wavefold/algorithms/reduce/algorithm.hpp"

namespace wavefold::detail {

/// A `keyed_reducer` for the items of `sorted_entries`. They have no key, and their positions are no longer their
/// indices.
class sorted_reducer final : public adapter {
 public:
  explicit sorted_reducer(reducer_ptr keyed) : adapter("sorted", std::move(keyed)) { indexed = false; }

  ir::values lift(const batch& items) const override {
    batch keyed = items;
    for (item& i : keyed) i.parts.insert(i.parts.begin(), i.valid.owner->word(0));
    if (!inner->indexed) return inner->lift(keyed);
    std::vector<ir::values> states;
    for (item& i : keyed) {
      const ir::value index = i.parts.back();
      i.parts.pop_back();
      i.position = i.valid.owner->word(0);
      states.push_back(inner->advance(inner->lift({i}), index.type() == ir::type::int64 ? index : zero_extend(index)));
    }
    return fold_pairwise(std::move(states), [&](const ir::values& a, const ir::values& b) { return combine(a, b); });
  }
  ir::values advance(const ir::values& state, ir::value /*count*/) const override { return state; }
  const exact_form* exact() const override { return inner->exact(); }
};

/// Where the entries of `count` keys from `first` on begin, and where the last one's end. The keys rise, but a search
/// that gallops from the one before would leave a few keys too few lanes.
inline array offsets_of_keys(step_list& steps, const options& options, const array& labels, u64 first, u64 count) {
  array offsets = steps.temporary(index_type_for(labels.where.size()), count + 1);
  const input keys = sliced(iota_input(device_of(labels), labels.type, first + count + 1), first, count + 1, 1);
  const job search = searching(algorithm_of<search_family<false>>(), input_of(labels), keys, {&labels.type, 1},
                               {&labels.type, 1}, false, offsets.type);
  steps.add({search.algorithm, nullptr, options}, {search.in, search.groups, {&offsets, 1}});
  return offsets;
}

/// A segment's two offsets must lie in one allocation, so more keys than that holds are reduced in blocks.
inline void add_sorted_reduction_steps(step_list& steps, const task& what, const call& c) {
  if (c.outputs[0].where.size() == 0) return;
  const sorted_entries sorted(steps, what.options, c, what.op->indexed);
  const task reduction{segmented_reduction(), make_reducer<sorted_reducer>(what.op), what.options};
  const input items = sorted.items_for(*what.op);
  const u64 room = round_down(c.in.device->capabilities().max_allocation_bytes, backend::binding_alignment);
  const u64 keys = c.groups.keys->count, most = room / bytes_of(index_type_for(c.in.extents[0])) - 1;
  for (u64 first = 0; first < keys; first += most) {
    const u64 count = std::min(most, keys - first);
    std::vector<array> outputs(c.outputs.begin(), c.outputs.end());
    for (array& output : outputs) output.where = sliced(output.where, first, count, 1);
    const grouping segments{1, offsets_of_keys(steps, what.options, sorted.labels, first, count)};
    add_within_bindings(steps, reduction, {items, segments, outputs, c.unfinished});
  }
}

inline const algorithm& sorted_reduction() {
  static constexpr algorithm made{{}, add_sorted_reduction_steps};
  return made;
}

}  // namespace wavefold::detail
