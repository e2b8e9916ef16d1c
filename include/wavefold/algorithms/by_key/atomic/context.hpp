// What the steps of a tally's kernel share: its arguments, where an item goes, and how shared memory is laid out.
#pragma once

#include "wavefold/algorithms/by_key/atomic/scratch_table.hpp"
#include "wavefold/algorithms/by_key/atomic/spec.hpp"
#include "wavefold/algorithms/by_key/key_finder.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct tally_arguments {
  key_arguments<Word> keys;
  Word cells, columns;
  sharing<Word> tiles;
  Word is_first;     ///< Of the launches since the table was cleared.
  Word first_entry;  ///< Of the piece.
  Word pass;
};

/// An item's cell, and its terms.
struct placed {
  value counts, cell;
  values terms;
};

class tally_context : public context {
 public:
  explicit tally_context(const tally_spec& what)
      : context(what, 0),
        own(what),
        table(what.table),
        totals(what.form->totals),
        lanes(what.tuning.workgroup_size),
        a(declare_arguments<tally_arguments>()),
        scratch(bind(ir::access::write), a.cells),
        lane(lane_of(*this)),
        finder_(*this, what.rule, a.keys) {}

  std::vector<placed> place(const batch& items) const {
    const std::vector<found_key> keys = finder_.find(items);
    std::vector<placed> out;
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

  /// In a cache. Each workgroup hashes in its own way, so two common cells share a slot in few of them.
  value hashed_slot(value cell) { return multiply_high(cell * ((2 * group_id() + 1) * 0x9e3779b1U), table.slots); }
  u32 tags_at() const { return table.words - table.row_words(); }

  void raise(value at, value word) const {
    lanes > 1 ? void(shared_atomic_max(at, word)) : shared_store(at, greater(shared_load(at), word));
  }

  const tally_spec& own;
  const shared_table& table;
  const std::vector<total>& totals;
  const u32 lanes;
  const tally_arguments<value> a;
  const scratch_table scratch;
  const value lane;

 private:
  const key_finder finder_;
};

}  // namespace wavefold::detail::kernels
