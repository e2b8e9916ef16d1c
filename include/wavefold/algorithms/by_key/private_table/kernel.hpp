// Reduces by key with any operator and no sort, if the states of all cells fit shared memory. A workgroup of 32 lanes
// reads a run of entries in order into its private table. Lanes with equal keys combine first, and the last such lane
// updates the table. The tables are then folded in order. So each cell takes its entries in order, in a tree that
// depends on the keys alone.
#pragma once

#include "wavefold/algorithms/by_key/key_finder.hpp"
#include "wavefold/algorithms/by_key/table.hpp"
#include "wavefold/ir/bits.hpp"
#include "wavefold/kernels/accumulate.hpp"
#include "wavefold/kernels/load.hpp"

namespace wavefold::detail::kernels {

struct private_table_shape {
  static constexpr u32 lanes = 32;  ///< One for each bit of a match mask.
  /// The entries of a workgroup, in 128 rounds. A round updates a cell at most once, which bounds rounding error.
  static constexpr u32 run = 128 * lanes;
  static constexpr u32 fan_in = 32;  ///< The tables that a fold merges into one.
  /// A key is split into a low and a high digit, and each value of each digit has a match mask.
  static constexpr u32 low_keys = 64, high_keys = 128, mask_words = low_keys + high_keys;

  /// A compute unit holds few of these workgroups, so each hides its own latency by loading 4 stages at once. A stage
  /// is `rounds()` rounds, interleaved, and a round is one entry for each lane.
  static constexpr u32 stages = 4;

  bool fits(const device_capabilities& device) const {
    return words <= most_state_words && cells <= low_keys * high_keys &&
           shared_words() <= std::min(device.shared_bytes / 4, most_words);
  }

  u32 rounds() const { return power_within(8 / words, 1, 4); }
  u32 exchange_words() const { return (words + 1) * lanes; }
  u32 steps_at() const { return rounds() * mask_words; }
  u32 exchange_at() const { return steps_at() + lanes; }
  u32 table_at() const { return exchange_at() + 2 * rounds() * exchange_words(); }
  u32 shared_words() const { return table_at() + cells * words; }

  u32 cells;
  u32 words;  ///< The words of one state.

  /// More shared memory or a larger state would leave a compute unit too few lanes.
  static constexpr u32 most_words = 10 << 10, most_state_words = 16;
};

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
struct private_table_arguments {
  key_arguments<Word> keys;
  Word tables_at;
  Word origin_low, origin_high;
};

/// Each word of the states has a row, in shared memory and in scratch.
class private_table_kernel : context {
 public:
  private_table_kernel(const kernel_spec& what, const private_table_shape& shape, const key_rule& rule)
      : context(what, 0),
        shape_(shape),
        op_(*what.op),
        a_(declare_arguments<private_table_arguments>()),
        scratch_(bind(ir::access::write)),
        finder_(*this, rule, a_.keys),
        lane_(lane_of(*this)) {}

  generated_kernel generate() {
    const value cells = a_.keys.count, begin = group_id() * private_table_shape::run;
    ir::loop(lane_, shape_.exchange_at(), lanes, [&](value at) { shared_store(at, b.word(0)); });
    for_each_cell([&](value cell) { store(shape_.table_at(), shape_.cells, cell, op_.identity(b)); });
    workgroup_barrier(*this);
    const u32 stage_length = shape_.rounds() * lanes, prefetch_length = private_table_shape::stages * stage_length;
    const value end = ir::lesser(begin + private_table_shape::run, g.length);
    ir::loop(begin, end, prefetch_length, [&](value first) {
      const ir::variables prefetched(read(first));
      ir::loop(first, ir::lesser(first + prefetch_length, end), stage_length, [&](value /*place*/) {
        std::vector<entry> entries = next_stage(prefetched);
        combine_equal_keys(entries, link_equal_keys(entries));
        for (const entry& e : entries) update_table(e);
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
  static constexpr u32 lanes = private_table_shape::lanes, no_lane = lanes;

  struct entry {
    value key, counts;
    values state;
    value predecessor = {};  ///< The nearest earlier lane with this key whose state is not yet included, or `no_lane`.
    value is_last = {};      ///< Whether no later lane has this key.
  };

  void store(u32 rows_at, u32 row_words, value place, const values& state) const {
    for (u32 row = 0; const value word : ir::to_words(state)) shared_store(place, word, rows_at + row++ * row_words);
  }
  values load(u32 rows_at, u32 row_words, value place) {
    values words;
    for (u32 row = 0; row < shape_.words; ++row) words.push_back(shared_load(place, rows_at + row * row_words));
    return ir::from_words(op_.identity(b), words);
  }

  /// Visits the cells in use, rounded up to a multiple of the unrolling.
  template <std::invocable<value> Use>
  void for_each_cell(const Use& use) {
    const u32 together = std::min(shape_.cells, 2 * shape_.rounds() * lanes);
    ir::loop(lane_, a_.keys.count, together, [&](value first) {
      for (u32 further = 0; further < together; further += lanes) use(first + further);
    });
  }

  /// For each round of the prefetched stages: the lane's key, or `no_key`, and then its state.
  values read(value first) {
    values wanted, places, out;
    for (u32 round = 0; round < private_table_shape::stages * shape_.rounds(); ++round)
      places.push_back(ir::lesser(wanted.emplace_back(first + lane_ + round * lanes), g.length - 1));
    const batch items = entry_source(*this, {}).read(places);
    const std::vector<found_key> keys = finder_.find(items);
    for (std::size_t i = 0; i < items.size(); ++i) {
      out.push_back(select(keys[i].counts && items[i].valid && wanted[i] < g.length, keys[i].key, no_key));
      for (const value field : op_.lift({{items[i].parts, b.truth(true), items[i].position}})) out.push_back(field);
    }
    return out;
  }

  /// Removes the first stage. Registers cannot be indexed, so the later stages move up.
  std::vector<entry> next_stage(const ir::variables& prefetched) const {
    values all = prefetched.get();
    const auto each = static_cast<std::ptrdiff_t>(all.size() / private_table_shape::stages / shape_.rounds());
    std::vector<entry> out;
    auto next = all.begin();
    for (; out.size() < shape_.rounds(); next += each) out.push_back({*next, *next != no_key, {next + 1, next + each}});
    std::copy(next, all.end(), all.begin());
    prefetched.set(all);
    return out;
  }

  /// Links each lane to the previous lane with its key. Returns the steps of pointer jumping that the longest list
  /// needs.
  value link_equal_keys(std::vector<entry>& entries) {
    const value own = b.word(1) << lane_, steps_at = b.word(shape_.steps_at());
    values words, masks;
    for (u32 at = 0; const entry& e : entries) {
      words.push_back(e.key % private_table_shape::low_keys + at);
      words.push_back(e.key / private_table_shape::low_keys % private_table_shape::high_keys +
                      (at + private_table_shape::low_keys));
      at += private_table_shape::mask_words;
    }
    for (std::size_t i = 0; i < words.size(); ++i) shared_atomic_add(words[i], select(entries[i / 2].counts, own, 0));
    ir::when(lane_ == 0, [&] { shared_store(steps_at, b.word(0)); });
    workgroup_barrier(*this);
    for (const value word : words) masks.push_back(shared_load(word));
    value most = b.word(0);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const value same = select(entries[i].counts, masks[2 * i] & masks[2 * i + 1], own), before = same & (own - 1);
      entries[i].predecessor = select(before == 0, no_lane, 31 - leading_zeros(before));
      entries[i].is_last = (same >> lane_) == 1;
      most = greater(most, ir::popcount(before, scalar::uint32));
    }
    ir::when(most != 0, [&] { shared_atomic_max(steps_at, 32 - leading_zeros(most)); });
    workgroup_barrier(*this);
    // The last lane in each mask clears the mask.
    for (std::size_t i = 0; i < words.size(); ++i)
      ir::when((masks[i] >> lane_) == 1, [&] { shared_store(words[i], b.word(0)); });
    return shared_load(steps_at);
  }

  /// Pointer jumping: at each step a lane combines its predecessor's state with its own, and takes that lane's
  /// predecessor. Steps alternate between two exchange buffers, so one barrier a step is enough.
  void combine_equal_keys(std::vector<entry>& entries, value steps) {
    std::vector<ir::variables> totals;
    std::vector<ir::variable> predecessor;
    for (const entry& e : entries) {
      totals.emplace_back(e.state);
      predecessor.emplace_back(e.predecessor);
    }
    const auto exchange_of = [&](u32 round) { return shape_.exchange_at() + 2 * round * shape_.exchange_words(); };
    ir::loop(b.word(0), steps, 1, [&](value step) {
      const value set = step % 2 * shape_.exchange_words();
      for (u32 round = 0; round < entries.size(); ++round) {
        ir::when(!entries[round].is_last, [&] {
          shared_store(set + lane_, predecessor[round].get(), exchange_of(round));
          store(exchange_of(round) + lanes, lanes, set + lane_, totals[round].get());
        });
      }
      workgroup_barrier(*this);
      for (u32 round = 0; round < entries.size(); ++round) {
        const value other = predecessor[round].get();
        ir::when(other != no_lane, [&] {
          totals[round].set(op_.combine(load(exchange_of(round) + lanes, lanes, set + other), totals[round].get()));
          predecessor[round].set(shared_load(set + other, exchange_of(round)));
        });
      }
    });
    for (u32 round = 0; round < entries.size(); ++round) entries[round].state = totals[round].get();
  }

  void update_table(const entry& e) {
    ir::when(e.counts && e.is_last, [&] {
      store(shape_.table_at(), shape_.cells, e.key, op_.combine(load(shape_.table_at(), shape_.cells, e.key), e.state));
    });
    workgroup_barrier(*this);
  }

  const private_table_shape shape_;
  const reducer& op_;
  const private_table_arguments<value> a_;
  const ir::buffer scratch_;
  const key_finder finder_;
  const value lane_;
};

template <class Word>
struct table_fold_arguments {
  Word tables_at, cells;
  Word tables, spacing;  ///< The number of tables left, and their stride in tables.
};

/// Folds each `fan_in` tables into the first of them. The last level merges its result into the cells.
inline generated_kernel table_fold_kernel(const kernel_spec& spec) {
  context k(spec, 0);
  const table_fold_arguments<value> a = k.declare_arguments<table_fold_arguments>();
  const ir::buffer scratch = k.bind(ir::access::write);
  const reducer& op = *spec.op;
  const u32 words = state_words(op);
  for_each_task(k, ir::divide_up(a.tables, private_table_shape::fan_in) * a.cells, [&](value task) {
    const value first = task / a.cells * private_table_shape::fan_in, cell = task % a.cells;
    const value step = a.spacing * a.cells * words, at = a.tables_at + first * step + cell;
    const values total = accumulate_scratch(k, *k.spec.op, scratch, {k.b.word(0), k.b.word(0)}, at, step,
                                            ir::lesser(a.tables - first, private_table_shape::fan_in), a.cells);
    ir::when(
        a.tables > private_table_shape::fan_in, [&] { store_words(scratch, at, ir::to_words(total), a.cells); },
        [&] {
          const value own = table_at + cell * words;
          store_words(scratch, own, ir::to_words(op.combine(load_state(scratch, own, op), total)));
        });
  });
  return k.finish(0, 0);
}

}  // namespace wavefold::detail::kernels
