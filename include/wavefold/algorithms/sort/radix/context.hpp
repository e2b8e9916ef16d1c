// One pass of a stable radix sort. Each workgroup owns a run of a row. One launch counts each run's digits and another
// moves its elements, so no workgroup waits for another and no optional capability is needed.
#pragma once

#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/workgroup.hpp"

namespace wavefold::detail {

/// Shared memory has, in this order: what a scan needs; a table with a word for each strip and digit, whose place the
/// staged elements then take; where each staged sector goes; a flag; and two or four words for each digit.
struct radix_spec : sort_spec {
  /// Up to 16 neighbouring lanes are a strip, which takes consecutive elements.
  u32 strip() const { return std::min(lanes(), 16U); }
  u32 table_words() const { return lanes() / strip() * digit_count; }
  /// The whole sectors of a tile, with what earlier tiles have left over.
  u32 due_words() const { return tile + (sector - 1) * digit_count; }
  u32 leftover_words() const { return sector > 1 ? sector * digit_count : 0; }
  /// The cell, and the staged word, of the elements that do not count.
  u32 spare() const { return std::max(table_words(), due_words() + leftover_words()); }

  u32 table_at() const { return lanes(); }
  u32 targets_at() const { return table_at() + spare() + 1; }
  u32 digits_at() const { return targets_at() + due_words() / sector; }
  u32 shared_words() const { return digits_at() + (sector > 1 ? 4 : 2) * digit_count + 1; }

  /// The elements that are written together, to an aligned place.
  u32 sector = 1;
};

namespace kernels {

/// Scratch has a row's digit counts for each of its runs and then, if there are several, for each batch of 32 runs.
inline constexpr u32 runs_in_a_batch = 32, most_runs = runs_in_a_batch * runs_in_a_batch;

template <class Word>
struct radix_arguments {
  Word runs, batches;  ///< Of each row. There are no batches if the runs are no more than one.
  Word counts_at;      ///< A word of scratch.
};

class radix_context : public context {
 protected:
  radix_context(const radix_spec& what, std::size_t sink_count)
      : context(what, sink_count),
        own(what),
        lanes(what.lanes()),
        a(declare_arguments<radix_arguments>()),
        scratch(bind(ir::access::write)),
        group(b, what.tuning, what.device, *what.op),
        lane(group.index()) {}

  /// A workgroup's elements. Under `first_n`, the runs share only those that count.
  struct run {
    explicit run(radix_context& k)
        : row(k.group_id() / k.a.runs), index(k.group_id() % k.a.runs), elements(k, k.own, row) {
      const value length = elements.counted_length();
      const value each = ir::divide_up(ir::divide_up(length, k.own.tile), k.a.runs) * k.own.tile;
      begin = index * each;
      end = ir::lesser(begin + each, length);
    }

    sorted_row::record at(value position) const {
      sorted_row::record r = elements.at(ir::lesser(position, end - 1));
      r.counts = r.counts && position < end;
      return r;
    }

    value row, index, begin, end;
    sorted_row elements;
  };

  static value digit_of(const sorted_row::record& r) { return r.key[0] & (digit_count - 1); }
  value counts_of(value row, value index) const {
    return a.counts_at + (row * (a.runs + a.batches) + index) * digit_count;
  }

  /// Of up to 32 counts of one digit: the sum of all, and of the first `earlier`.
  values sums_of(value first, value count, value earlier) {
    constexpr u32 together = 8;
    const ir::variables sums({b.word(0), b.word(0)});
    ir::loop(b.word(0), count, together, [&](value from) {
      values next = sums.get();
      for (u32 i = 0; i < together; ++i) {
        const value found = scratch.load(first + ir::lesser(from + i, count - 1) * digit_count);
        next = {next[0] + select(from + i < count, found, 0), next[1] + select(from + i < earlier, found, 0)};
      }
      sums.set(next);
    });
    return sums.get();
  }

  const radix_spec& own;
  const u32 lanes;
  const radix_arguments<value> a;
  const ir::buffer scratch;
  workgroup group;
  const value lane;
};

}  // namespace kernels
}  // namespace wavefold::detail
