// Any operator by key without a sort, where all the cells' states fit shared memory. A small workgroup reads a run of
// the entries in order, and keeps a table of its own. Lanes that meet on a key combine first, and the last of them
// updates the table. The tables are then folded in order. So each cell takes its entries in their order, in a tree that
// depends on the keys alone.
#pragma once

#include "wavefold/algorithms/by_key/sorted/kernel.hpp"
#include "wavefold/ir/bits.hpp"
#include "wavefold/kernels/accumulate.hpp"

namespace wavefold::detail::kernels {

struct ledger_shape {
  static constexpr u32 lanes = 32;  ///< A word has a mark for each.
  /// The entries of a workgroup. A cell is updated at most once for each round of the lanes, which bounds its
  /// roundings.
  static constexpr u32 run = 128 * lanes;
  static constexpr u32 fan_in = 32;  ///< Of a fold.
  /// A key is two digits, and each value of each digit has a word of marks.
  static constexpr u32 low_keys = 64, high_keys = 128, mark_words = low_keys + high_keys;

  /// A compute unit holds few of these workgroups, so each hides its own latency. It loads for so many turns at once,
  /// and a turn is a few rounds side by side.
  static constexpr u32 turns = 4;

  bool fits(const device_capabilities& device) const {
    return words <= most_state_words && cells <= low_keys * high_keys &&
           shared_words() <= std::min(device.shared_bytes / 4, most_words);
  }

  u32 rounds() const { return power_within(8 / words, 1, 4); }
  u32 post_words() const { return (words + 1) * lanes; }
  u32 steps_at() const { return rounds() * mark_words; }
  u32 posts_at() const { return steps_at() + lanes; }
  u32 table_at() const { return posts_at() + 2 * rounds() * post_words(); }
  u32 shared_words() const { return table_at() + cells * words; }

  u32 cells;
  u32 words;  ///< Of a state.

  /// More would leave a compute unit too few lanes.
  static constexpr u32 most_words = 10 << 10, most_state_words = 16;
};

template <class Word>
struct ledger_arguments {
  key_arguments<Word> keys;
  Word tables_at;
  Word origin_low, origin_high;
};

/// Each word of the states has a row, in shared memory and in scratch.
class ledger_kernel : context {
 public:
  ledger_kernel(const kernel_spec& what, const ledger_shape& shape, const key_rule& rule)
      : context(what, 0),
        shape_(shape),
        op_(*what.op),
        a_(declare_arguments<ledger_arguments>()),
        scratch_(bind(ir::access::write)),
        finder_(*this, rule, a_.keys),
        lane_(lane_of(*this)) {}

  generated_kernel generate() {
    const value cells = a_.keys.count, begin = group_id() * ledger_shape::run;
    ir::loop(lane_, shape_.posts_at(), lanes, [&](value at) { shared_store(at, b.word(0)); });
    for_each_cell([&](value cell) { store(shape_.table_at(), shape_.cells, cell, op_.identity(b)); });
    workgroup_barrier(*this);
    const u32 turn = shape_.rounds() * lanes;
    const value end = ir::lesser(begin + ledger_shape::run, g.length);
    ir::loop(begin, end, ledger_shape::turns * turn, [&](value first) {
      const ir::variables in_hand(read(first));
      ir::loop(first, ir::lesser(first + ledger_shape::turns * turn, end), turn, [&](value /*place*/) {
        std::vector<entry> entries = take_turn(in_hand);
        combine_earlier(entries, find_earlier(entries));
        for (const entry& e : entries) enter(e);
      });
    });
    for_each_cell([&](value cell) {
      const values state =
          op_.advance(load(shape_.table_at(), shape_.cells, cell), join(a_.origin_low, a_.origin_high));
      ir::when(cell < cells, [&] {
        store_words(scratch_, a_.tables_at + group_id() * cells * shape_.words + cell, ir::to_words(state), cells);
      });
    });
    return finish(0, shape_.shared_words());
  }

 private:
  static constexpr u32 lanes = ledger_shape::lanes, nobody = lanes;

  struct entry {
    value key, counts;
    values state;
    value earlier = {};  ///< The nearest lane before it with its key whose state it lacks, or `nobody`.
    value is_last = {};  ///< Of the lanes with its key.
  };

  void store(u32 rows_at, u32 row_words, value place, const values& state) const {
    for (u32 row = 0; const value word : ir::to_words(state)) shared_store(place, word, rows_at + row++ * row_words);
  }
  values load(u32 rows_at, u32 row_words, value place) {
    values words;
    for (u32 row = 0; row < shape_.words; ++row) words.push_back(shared_load(place, rows_at + row * row_words));
    return ir::from_words(op_.identity(b), words);
  }

  /// Those in use, and some more.
  template <std::invocable<value> Use>
  void for_each_cell(const Use& use) {
    const u32 together = std::min(shape_.cells, 2 * shape_.rounds() * lanes);
    ir::loop(lane_, a_.keys.count, together, [&](value first) {
      for (u32 further = 0; further < together; further += lanes) use(first + further);
    });
  }

  /// For each round its key, or `no_key`, and then its state.
  values read(value first) {
    values wanted, places, out;
    for (u32 round = 0; round < ledger_shape::turns * shape_.rounds(); ++round)
      places.push_back(ir::lesser(wanted.emplace_back(first + lane_ + round * lanes), g.length - 1));
    const batch items = entry_source(*this, {}).read(places);
    const std::vector<found_key> keys = finder_.find(items);
    for (std::size_t i = 0; i < items.size(); ++i) {
      out.push_back(select(keys[i].counts && items[i].valid && wanted[i] < g.length, keys[i].key, no_key));
      for (const value field : op_.lift({{items[i].parts, b.truth(true), items[i].position}})) out.push_back(field);
    }
    return out;
  }

  /// Registers cannot be indexed, so the later turns move up.
  std::vector<entry> take_turn(const ir::variables& in_hand) const {
    values all = in_hand.get();
    const auto each = static_cast<std::ptrdiff_t>(all.size() / ledger_shape::turns / shape_.rounds());
    std::vector<entry> out;
    auto next = all.begin();
    for (; out.size() < shape_.rounds(); next += each) out.push_back({*next, *next != no_key, {next + 1, next + each}});
    std::copy(next, all.end(), all.begin());
    in_hand.set(all);
    return out;
  }

  /// Gives the steps that the lanes with the commonest key need to combine.
  value find_earlier(std::vector<entry>& entries) {
    const value own = b.word(1) << lane_, steps_at = b.word(shape_.steps_at());
    values words, marks;
    for (u32 at = 0; const entry& e : entries) {
      words.push_back(e.key % ledger_shape::low_keys + at);
      words.push_back(e.key / ledger_shape::low_keys % ledger_shape::high_keys + (at + ledger_shape::low_keys));
      at += ledger_shape::mark_words;
    }
    for (std::size_t i = 0; i < words.size(); ++i) shared_atomic_add(words[i], select(entries[i / 2].counts, own, 0));
    ir::when(lane_ == 0, [&] { shared_store(steps_at, b.word(0)); });
    workgroup_barrier(*this);
    for (const value word : words) marks.push_back(shared_load(word));
    value most = b.word(0);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const value same = select(entries[i].counts, marks[2 * i] & marks[2 * i + 1], own), before = same & (own - 1);
      entries[i].earlier = select(before == 0, nobody, 31 - leading_zeros(before));
      entries[i].is_last = (same >> lane_) == 1;
      most = greater(most, ir::popcount(before, scalar::uint32));
    }
    ir::when(most != 0, [&] { shared_atomic_max(steps_at, 32 - leading_zeros(most)); });
    workgroup_barrier(*this);
    // The last lane that marked a word clears it.
    for (std::size_t i = 0; i < words.size(); ++i)
      ir::when((marks[i] >> lane_) == 1, [&] { shared_store(words[i], b.word(0)); });
    return shared_load(steps_at);
  }

  /// At each step a lane takes over the state of its earlier one, and that one's earlier one. The steps use two sets of
  /// posts in turn, so one barrier is enough.
  void combine_earlier(std::vector<entry>& entries, value steps) {
    std::vector<ir::variables> totals;
    std::vector<ir::variable> earlier;
    for (const entry& e : entries) {
      totals.emplace_back(e.state);
      earlier.emplace_back(e.earlier);
    }
    const auto posts_of = [&](u32 round) { return shape_.posts_at() + 2 * round * shape_.post_words(); };
    ir::loop(b.word(0), steps, 1, [&](value step) {
      const value set = step % 2 * shape_.post_words();
      for (u32 round = 0; round < entries.size(); ++round) {
        ir::when(!entries[round].is_last, [&] {
          shared_store(set + lane_, earlier[round].get(), posts_of(round));
          store(posts_of(round) + lanes, lanes, set + lane_, totals[round].get());
        });
      }
      workgroup_barrier(*this);
      for (u32 round = 0; round < entries.size(); ++round) {
        const value other = earlier[round].get();
        ir::when(other != nobody, [&] {
          totals[round].set(op_.combine(load(posts_of(round) + lanes, lanes, set + other), totals[round].get()));
          earlier[round].set(shared_load(set + other, posts_of(round)));
        });
      }
    });
    for (u32 round = 0; round < entries.size(); ++round) entries[round].state = totals[round].get();
  }

  void enter(const entry& e) {
    ir::when(e.counts && e.is_last, [&] {
      store(shape_.table_at(), shape_.cells, e.key, op_.combine(load(shape_.table_at(), shape_.cells, e.key), e.state));
    });
    workgroup_barrier(*this);
  }

  const ledger_shape shape_;
  const reducer& op_;
  const ledger_arguments<value> a_;
  const ir::buffer scratch_;
  const key_finder finder_;
  const value lane_;
};

template <class Word>
struct ledger_fold_arguments {
  Word tables_at, cells;
  Word tables, spacing;  ///< Those that are left, and how many tables apart they lie.
};

/// Folds each few tables into their first. The last that is left goes into the cells.
inline generated_kernel ledger_fold_kernel(const kernel_spec& spec) {
  context k(spec, 0);
  const ledger_fold_arguments<value> a = k.declare_arguments<ledger_fold_arguments>();
  const ir::buffer scratch = k.bind(ir::access::write);
  const reducer& op = *spec.op;
  const u32 words = state_words(op);
  for_each_task(k, ir::divide_up(a.tables, ledger_shape::fan_in) * a.cells, [&](value task) {
    const value first = task / a.cells * ledger_shape::fan_in, cell = task % a.cells;
    const value step = a.spacing * a.cells * words, at = a.tables_at + first * step + cell;
    const values total = accumulate_scratch(k, scratch, {k.b.word(0), k.b.word(0)}, at, step,
                                            ir::lesser(a.tables - first, ledger_shape::fan_in), a.cells);
    ir::when(
        a.tables > ledger_shape::fan_in, [&] { store_words(scratch, at, ir::to_words(total), a.cells); },
        [&] {
          const value own = table_at + cell * words;
          store_words(scratch, own, ir::to_words(op.combine(load_state(scratch, own, op), total)));
        });
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
