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

inline void add_sorted_reduction_steps(step_list& steps, const task& what, const call& c) {
  if (c.outputs[0].where.size() == 0) return;
  const sorted_entries sorted(steps, what.options, c, what.op->indexed);
  const array offsets = steps.temporary(index_type_for(c.in.extents[0]), c.groups.keys->count + 1);
  // The keys rise, but a search that gallops from the last would leave a few keys too few lanes.
  const std::array type{sorted.labels.type};
  const job search =
      searching(algorithm_of<search_family<false>>(), input_of(sorted.labels),
                iota_input(c.in.device, type[0], offsets.where.extents), type, type, false, offsets.type);
  steps.add({search.algorithm, nullptr, what.options}, {search.in, search.groups, {&offsets, 1}});
  add_within_bindings(steps, {segmented_reduction(), make_reducer<sorted_reducer>(what.op), what.options},
                      {sorted.items_for(*what.op), {1, offsets}, c.outputs, c.unfinished});
}

inline const algorithm& sorted_reduction() {
  static constexpr algorithm made{{}, add_sorted_reduction_steps};
  return made;
}

}  // namespace wavefold::detail
