// The kernels around the sort, which clear the table, list the keys, and reduce the sorted entries.
#pragma once

#include "wavefold/algorithms/by_key/sorted/sort.hpp"
#include "wavefold/kernels/load.hpp"

namespace wavefold::detail::kernels {

/// Gathers entries of one column by their indices.
class entry_source : source {
 public:
  using source::source;

  batch read(const values& entries) const {
    batch items;
    for (const value entry : entries) {
      const auto address = [&](std::size_t operand, u32 /*element*/) { return address_at(operand, {entry}); };
      items.push_back({fetch(address, [&](std::size_t /*operand*/) { return entry; })[0], k_.b.truth(true), entry});
    }
    apply_map(items);
    return items;
  }
};

inline generated_kernel clear_kernel(const kernel_spec& spec) {
  context k(spec, 0);
  const value cells = k.declare_arguments<table_arguments>().cells;
  const ir::buffer scratch = k.bind(ir::access::write);
  const values words = ir::to_words(spec.op->identity(k.b));
  for_each_task(k, cells, [&](value cell) { store_words(scratch, table_at + cell * words.size(), words); });
  return k.finish(0, 0);
}

template <class Word>
struct list_arguments {
  key_arguments<Word> keys;
  Word keys_at;
};

/// The entries that an invocation lists at once.
inline constexpr u32 listed_together = 4;

/// Writes each entry's key, or `no_key`. A mask may differ along a row, so masks are left to the reduction.
inline generated_kernel list_kernel(const kernel_spec& spec, const key_rule& rule) {
  context k(spec, 0);
  const list_arguments<value> a = k.declare_arguments<list_arguments>();
  const ir::buffer scratch = k.bind(ir::access::write);
  const key_finder finder(k, rule, a.keys);
  const entry_source input(k, {});
  for_each_task(k, ir::divide_up(k.g.length, listed_together), [&](value task) {
    values entries, keys;
    for (u32 i = 0; i < listed_together; ++i) entries.push_back(ir::lesser(task * listed_together + i, k.g.length - 1));
    for (const found_key& found : finder.find(input.read(entries)))
      keys.push_back(select(found.counts, found.key, no_key));
    scratch.store(a.keys_at / listed_together + task, keys);
  });
  return k.finish(0, 0);
}

template <class Word>
struct sorted_reduce_arguments {
  Word length, live_at;  ///< On the first level, the word at `live_at` counts the entries that the sort kept.
  Word keys_at, items_at;
  Word next_keys_at, next_states_at;
  Word table_columns;
  Word origin_low, origin_high;
};

/// The sorted entries that one invocation reduces, for one column.
inline constexpr u32 lane_tile_length = 32;

/// Each invocation reduces a lane tile of sorted entries, key by key. A key that begins in the tile is merged into the
/// table, so no two invocations of a launch write one cell. A key that continues from the previous tile leaves its
/// state for the next level, which is again sorted and `lane_tile_length` times shorter. So each cell takes its entries
/// in order, the tree depends on the keys alone, and the work is balanced however common a key is.
class sorted_reduce_kernel : context {
 public:
  explicit sorted_reduce_kernel(const kernel_spec& what)
      : context(what, 0),
        op_(*what.op),
        words_(state_words(op_)),
        a_(declare_arguments<sorted_reduce_arguments>()),
        scratch_(bind(ir::access::write)),
        live_(what.reads_states ? a_.length : scratch_.load(a_.live_at)),
        columns_(what.kept_rank == 0 ? b.word(1) : g.outputs) {}

  generated_kernel generate() {
    for_each_task(*this, ir::divide_up(a_.length, lane_tile_length) * columns_,
                  [&](value task) { reduce(task / columns_, task % columns_); });
    return finish(0, 0);
  }

 private:
  value key_at(value at) {
    return select(at < live_, scratch_.load(a_.keys_at + ir::lesser(at, a_.length - 1)), no_key);
  }

  void reduce(value lane_tile, value column) {
    const value begin = lane_tile * lane_tile_length;
    const value before = key_at(begin - 1);
    ir::when(lane_tile != 0 && column == 0,
             [&] { scratch_.store(a_.next_keys_at + lane_tile - 1, select(key_at(begin) == before, before, no_key)); });

    const values kept = kept_coordinates(column);
    const ir::variable key(before);
    const ir::variable continues(b.truth(true));
    const ir::variables state(op_.identity(b));
    const auto deliver = [&] {
      ir::when(key.get() != no_key, [&] {
        const values mine =
            spec.reads_states ? state.get() : op_.advance(state.get(), join(a_.origin_low, a_.origin_high));
        const value cell = table_at + (key.get() * a_.table_columns + cell_at(*this, kept)) * words_;
        ir::when(
            continues.get(), [&] { store(a_.next_states_at + ((lane_tile - 1) * columns_ + column) * words_, mine); },
            [&] { store(cell, op_.combine(load_state(scratch_, cell, op_), mine)); });
      });
    };
    ir::loop(begin, ir::lesser(begin + lane_tile_length, live_), spec.loads, [&](value first) {
      values keys = load_run(scratch_, (a_.keys_at + first) / spec.loads, spec.loads);
      for (u32 i = 1; i < keys.size(); ++i) keys[i] = select(first + i < live_, keys[i], no_key);
      for_each_key(keys, read(first, kept, column), [&](value next, const batch& items) {
        ir::when(next != key.get(), [&] {
          deliver();
          key.set(next);
          continues.set(b.truth(false));
          state.set(op_.identity(b));
        });
        state.set(op_.combine(state.get(), spec.reads_states ? combine_items(op_, items) : op_.lift(items)));
      });
    });
    deliver();
  }

  void store(value at, const values& state) const { store_words(scratch_, at, ir::to_words(state)); }

  batch read(value first, const values& kept, value column) {
    if (!spec.reads_states) {
      values entries = load_run(scratch_, (a_.items_at + first) / spec.loads, spec.loads);
      for (u32 i = 1; i < entries.size(); ++i) entries[i] = select(first + i < live_, entries[i], entries[0]);
      return entry_source(*this, kept).read(entries);
    }
    batch items;
    for (u32 i = 0; i < spec.loads; ++i) {
      const value at = a_.items_at + (ir::lesser(first + i, live_ - 1) * columns_ + column) * words_;
      items.push_back({load_state(scratch_, at, op_), b.truth(true), first});
    }
    return items;
  }

  /// Calls `use(key, items)` for each run of equal keys, with only that run's items valid. The loop runs on the device,
  /// so that the operator's code is emitted once.
  template <std::invocable<value, const batch&> Use>
  void for_each_key(const values& keys, const batch& items, const Use& use) {
    if (keys.size() == 1) return use(keys[0], items);
    const ir::variable taken(b.word(0));
    ir::loop_while(
        b, [&] { return taken.get() < keys.size(); },
        [&] {
          const value first = taken.get();
          batch run = items;
          value key = keys[0], end = first, is_member = b.truth(false);
          for (u32 i = 0; i < keys.size(); ++i) {
            is_member = first == i || (is_member && keys[i] == key);
            key = select(first == i, keys[i], key);
            end = end + as_word(is_member);
            run[i].valid = run[i].valid && is_member;
          }
          use(key, run);
          taken.set(end);
        });
  }

  const reducer& op_;
  const u32 words_;
  const sorted_reduce_arguments<value> a_;
  const ir::buffer scratch_;
  const value live_, columns_;
};

}  // namespace wavefold::detail::kernels
