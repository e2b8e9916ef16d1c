// Scatters as steps. The entries are sorted by index, and the last of each run is stored; under an operator it is first
// replaced by the scan of its run. Many entries for few rows are reduced by key instead.
#pragma once

#include "wavefold/algorithms/by_key/algorithm.hpp"
#include "wavefold/algorithms/indexed_store/algorithm.hpp"
#include "wavefold/api/scattering.hpp"
#include "wavefold/ops/fuse.hpp"
#include "wavefold/ops/ordered.hpp"

namespace wavefold::detail {

/// An item's parts are whether its old value counts, that value, whether its entry counts, and that entry.
class update_reducer final : public adapter {
 public:
  explicit update_reducer(reducer_ptr wrapped) : adapter("update", std::move(wrapped)) {}

  ir::values lift(const batch& items) const override {
    batch both;
    for (const item& i : items) {
      const auto middle = i.parts.begin() + std::ssize(i.parts) / 2;
      both.push_back({{i.parts.begin() + 1, middle}, i.valid && i.parts[0], i.position});
      both.push_back({{middle + 1, i.parts.end()}, i.valid && middle[0], i.position});
    }
    return inner->lift(both);
  }
};

/// The call's input has the indices as its first component, and its one output is the table.
class scatter_steps {
 public:
  scatter_steps(step_list& steps, const task& what, const call& c)
      : steps_(steps), options_(what.options), c_(c), table_(c.outputs[0]) {}

  void add(const reducer_ptr& op) const {
    if (size_of(c_.in.extents) == 0 || table_.where.size() == 0) return;
    // Where a mask differs along a row, each column has its own last entry.
    if (!op && is_guarded(c_.in)) return add(make_last({&table_.type, 1}, {}));
    if (!op) return store_last_entries();
    const bool is_crowded = c_.in.extents[0] / table_.where.extents[0] >= least_entries_per_row;
    is_crowded&& state_words(*op) <= most_state_words ? reduce_by_key(op) : scan_runs(op);
  }

 private:
  /// With this many entries for each row, a pass over the table costs less than one over the entries.
  static constexpr u64 least_entries_per_row = 4;
  /// With their count, such states take 32 bytes.
  static constexpr u32 most_state_words = 6;

  void store_at_run_ends(const array& labels, const input& values) const {
    const input is_last = as_column(run_bounds(labels, neighbour::after), values);
    add_indexed_store(steps_, options_, table_, labels, masked(values, is_last));
  }

  void store_last_entries() const {
    const sorted_entries sorted(steps_, options_, c_, false);
    store_at_run_ends(sorted.labels, sorted.values);
  }

  /// The first entry of each run brings the old value. If some elements may not count, a second field says whether any
  /// of a run did.
  void scan_runs(const reducer_ptr& op) const {
    const sorted_entries sorted(steps_, options_, c_, false);
    const std::array members{as_column(run_bounds(sorted.labels, neighbour::before), c_.in),
                             zero_filled(gathered(input_of(table_), input_of(sorted.labels), sorted.labels.type)),
                             with_guard_as_part(sorted.values)};
    composer map(members);
    map.parts.insert(map.parts.begin(), {map.parts[0], map.b.truth(true)});
    reducer_ptr update = make_reducer<update_reducer>(op);
    if (is_guarded(c_.in)) {
      const auto entry_counts = [](const ir::values& parts) { return ir::values{parts[parts.size() / 2]}; };
      const reducer_ptr any = make_reducer<extremum_reducer>(scalar::boolean, true);
      update = make_fused({update, make_reducer<mapped_reducer>("counted", any, entry_counts)}, {});
    }
    const std::vector<array> fields = scanned_runs(steps_, update, options_, map.with(map.parts), yield::inclusive);
    const input results = in_types(input_of(fields[0]), {&fields[0].type, 1}, {&table_.type, 1});
    store_at_run_ends(sorted.labels, fields.size() == 1 ? results : masked(results, input_of(fields[1])));
  }

  /// Each element's unfinished state and count go to a temporary, and an assignment puts the old value before them.
  void reduce_by_key(const reducer_ptr& op) const {
    const reducer_ptr counted = make_reducer<keyed_reducer>(make_fused({op, make_element_count({}, {})}, {}));
    const u32 words = state_words(*counted);
    array states = temporary_records(steps_, table_.where.extents, words);
    steps_.add({keyed_route(c_.in, c_.groups, *counted).choose(), counted, options_},
               {c_.in, c_.groups, {&states, 1}, true});

    input both = input_of(table_);
    for (; states.where.offset < words; ++states.where.offset) both.operands.push_back(stored(states));
    composer map({&both, 1});
    const auto first_word = map.parts.end() - words;
    ir::values state = ir::from_words(counted->identity(map.b), {first_word, map.parts.end()});
    map.require(state.back() != 0);
    state.pop_back();
    const ir::values old = op->lift({{{map.parts.begin(), first_word}, map.b.truth(true), map.b.word(0)}});
    steps_.assign(table_, in_types(map.with(op->finish(op->combine(old, state))), op->results, {&table_.type, 1}));
  }

  step_list& steps_;
  const options& options_;
  const call& c_;
  const array& table_;
};

inline void add_scatter_steps(step_list& steps, const task& what, const call& c) {
  scatter_steps(steps, what, c).add(what.op);
}

/// The rows in the table's type, as one entry for each index.
inline input rows_for(const array& table, const input& indices, input rows, scalar row_type) {
  const shape& extents = table.where.extents;
  if (extents.rank() == 0) fail(errc::shape_mismatch, "scatter writes entries of axis 0, and the table has no axes");
  if (indices.extents.rank() + extents.rank() - 1 > max_rank) {
    fail(errc::shape_mismatch, "scattering into ", extents, " by indices of shape ", indices.extents,
         " would take rows of more than ", max_rank, " axes");
  }
  shape wanted = indices.extents, flat = size_of(indices.extents);
  for (std::size_t axis = 1; axis < extents.rank(); ++axis) {
    wanted.push_back(extents[axis]);
    flat.push_back(extents[axis]);
  }
  if (!broadcasts_to(rows.extents, wanted)) {
    fail(errc::shape_mismatch, "the rows have the shape ", rows.extents, ", and indices of shape ", indices.extents,
         " into the table ", extents, " need rows that broadcast to ", wanted);
  }
  if (!rows.device) rows.device = table.data->device;
  rows.extents = wanted;
  for (operand& o : rows.operands) o.where = stretch(o.where, wanted);
  return in_types(reshaped(std::move(rows), flat), {&row_type, 1}, {&table.type, 1});
}

inline void require_apart(const array& table, const input& in, std::string_view name) {
  require_same_device(*table.data->device, *in.device, text("the table and the ", name));
  if (std::ranges::any_of(in.operands, [&](const operand& o) { return may_overlap(table, reachable(o)); })) {
    fail(errc::invalid_argument, "the table of shape ", table.where.extents, " overlaps the ", name,
         "; wf::evaluate them first");
  }
}

WAVEFOLD_ENGINE_ENTRY void scatter_rows(const array& table, const input& indices, scalar index_type, const input& rows,
                                        scalar row_type, const reducer_ptr& op, const options& options) {
  static constexpr algorithm made{{}, add_scatter_steps};
  device_of(table);  // A view with no buffer is told so.
  if (op && op->indexed)
    fail(errc::invalid_argument, "scatter takes no operator that uses indices, since an old value has none");
  const input entries = rows_for(table, indices, rows, row_type);
  require_apart(table, indices, "indices");
  require_apart(table, entries, "rows");
  if (may_repeat(table.where)) {
    fail(errc::invalid_argument, "the table of shape ", table.where.extents,
         " overlaps itself; give it memory of its own");
  }
  const keying_ptr keys = keying_of(reshaped(indices, entries.extents[0]), index_type, table.where.extents[0]);
  enqueue_once({made, op, options}, {with_keys(entries, *keys), by_keys(entries, keys), {&table, 1}});
}

}  // namespace wavefold::detail
