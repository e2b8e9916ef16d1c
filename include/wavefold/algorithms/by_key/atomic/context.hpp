// What the steps of the atomic kernel share: its arguments, each item's cell, and the layout of shared memory.
#pragma once

#include "wavefold/algorithms/by_key/atomic/scratch_table.hpp"
#include "wavefold/algorithms/by_key/atomic/spec.hpp"
#include "wavefold/algorithms/by_key/key_finder.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct atomic_arguments {
  key_arguments<Word> keys;
  Word cells, columns;
  sharing<Word> tiles;
  Word is_first;        ///< 1 in the first launch since the table was cleared.
  Word words_to_clear;  ///< Of the table. If not 0, the launch has one workgroup.
  Word first_entry;     ///< The index of the piece's first entry.
  Word pass;
};

/// Whether an item counts, its cell, and its term for each total.
struct keyed_item {
  value counts, cell;
  values terms;
};

class atomic_context : public context {
 public:
  explicit atomic_context(const atomic_spec& what)
      : context(what, 0),
        own(what),
        table(what.table),
        totals(what.form->totals),
        lanes(what.tuning.workgroup_size),
        a(declare_arguments<atomic_arguments>()),
        scratch(bind(ir::access::write), a.cells),
        lane(lane_of(*this)),
        finder_(*this, what.rule, a.keys) {
    ir::loop(lane, a.words_to_clear, lanes, [&](value word) { scratch.clear(word); });
    workgroup_barrier(*this, true);
  }

  std::vector<keyed_item> locate(const batch& items) const {
    const std::vector<found_key> keys = finder_.find(items);
    std::vector<keyed_item> out;
    for (std::size_t i = 0; i < items.size(); ++i) {
      item one = items[i];
      value cell = keys[i].key;
      if (!spec.dense_positions) {
        const value position = g.positions.base_low + one.position;
        if (spec.op->indexed) one.position = position / a.columns;
        cell = cell * a.columns + (spec.op->indexed ? position - one.position * a.columns : position);
      }
      one.position = one.position + a.first_entry;
      out.push_back({one.valid && keys[i].counts, cell, own.form->terms(one)});
    }
    return out;
  }

  /// A cell's slot in a cache. Each workgroup has its own hash, so two common cells collide in few workgroups.
  value hashed_slot(value cell) { return multiply_high(cell * ((2 * group_id() + 1) * 0x9e3779b1U), table.slots); }
  u32 tags_at() const { return table.words - table.row_words(); }

  void shared_max(value at, value word) const {
    lanes > 1 ? void(shared_atomic_max(at, word)) : shared_store(at, greater(shared_load(at), word));
  }

  const atomic_spec& own;
  const shared_table& table;
  const std::vector<total>& totals;
  const u32 lanes;
  const atomic_arguments<value> a;
  const scratch_table scratch;
  const value lane;

 private:
  const key_finder finder_;
};

}  // namespace wavefold::detail::kernels
