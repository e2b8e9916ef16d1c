// One pass of a stable radix sort. Each workgroup owns a run of a row. One launch counts each run's digits and another
// moves its elements, so no workgroup waits for another and no optional capability is needed.
#pragma once

#include "wavefold/algorithms/sort/spec.hpp"
#include "wavefold/ir/bits.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/team_scan.hpp"

namespace wavefold::detail::kernels {

/// Scratch has a row's digit counts for each of its runs and then, if there are several, for each batch of 32 runs.
inline constexpr u32 runs_in_a_batch = 32, most_runs = runs_in_a_batch * runs_in_a_batch;

template <class Word>
struct radix_arguments {
  Word runs, batches;  ///< Of each row. There are no batches if the runs are no more than one.
  Word counts_at;      ///< A word of scratch.
};

class radix_kernel : context {
 public:
  /// Up to 16 neighbouring lanes are a strip, which takes consecutive elements.
  static u32 strip_of(u32 lanes) { return std::min(lanes, 16U); }

  radix_kernel(const sort_spec& what, bool moves)
      : context(what, moves ? what.results.size() : 0),
        own_(what),
        lanes_(what.lanes()),
        a_(declare_arguments<radix_arguments>()),
        scratch_(bind(ir::access::write)),
        group_(b, what.tuning, what.device, *what.op),
        lane_(group_.index()) {}

  /// Neighbouring lanes count in different copies, so that equal digits seldom meet on one word.
  generated_kernel count() {
    const u32 copies = std::min(lanes_, 8U);
    const run own(*this);
    ir::loop(lane_, digit_count * copies, lanes_, [&](value at) { shared_store(at, b.word(0)); });
    group_.barrier();
    ir::loop(own.begin, own.end, own_.tile, [&](value first) {
      std::vector<sorted_row::record> records;
      for (u32 i = 0; i < spec.loads; ++i) records.push_back(own.at(first + i * lanes_ + lane_));
      for (const sorted_row::record& r : records)
        shared_fetch_add(*this, digit_of(r) * copies + lane_ % copies, as_word(r.counts));
    });
    group_.barrier();
    ir::loop(lane_, digit_count, lanes_, [&](value digit) {
      value total = b.word(0);
      for (u32 copy = 0; copy < copies; ++copy)
        total = total + shared_load(digit * copies + (lane_ / 4 + copy) % copies);
      scratch_.store(counts_of(own.row, own.index) + digit, total);
    });
    return finish(group_.pinned_subgroup_size(), digit_count * copies).in_role("count");
  }

  /// A workgroup for each batch.
  generated_kernel add_batches() {
    const value row = group_id() / a_.batches, batch = group_id() % a_.batches, first = batch * runs_in_a_batch;
    ir::loop(lane_, digit_count, lanes_, [&](value digit) {
      const values sums =
          sums_of(counts_of(row, first) + digit, ir::lesser(a_.runs - first, runs_in_a_batch), b.word(0));
      scratch_.store(counts_of(row, a_.runs + batch) + digit, sums[0]);
    });
    return finish(group_.pinned_subgroup_size(), 0).in_role("batches");
  }

  generated_kernel move() {
    const run own(*this);
    const value is_one_digit = find_starts(own);
    if (lanes_ == 1) {
      ir::loop(own.begin, own.end, 1, [&](value position) {
        const sorted_row::record r = own.at(position);
        ir::when(r.counts, [&] { own.elements.write(shared_fetch_add(*this, next_at() + digit_of(r), b.word(1)), r); });
      });
    } else {
      ir::loop(own.begin, own.end, own_.tile, [&](value first) {
        ir::when(
            is_one_digit, [&] { copy_tile(own, first); }, [&] { move_tile(own, first); });
      });
    }
    return finish(group_.pinned_subgroup_size(), flag_at() + 1).in_role("move");
  }

 private:
  /// A workgroup's elements. Under `first_n`, the runs share only those that count.
  struct run {
    explicit run(radix_kernel& k)
        : row(k.group_id() / k.a_.runs), index(k.group_id() % k.a_.runs), elements(k, k.own_, row) {
      const value length = elements.counted_length();
      const value each = ir::divide_up(ir::divide_up(length, k.own_.tile), k.a_.runs) * k.own_.tile;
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

  // Shared memory has what a scan needs; a table with a word for each strip and digit, through which the elements pass
  // afterwards; the position that each goes to; where each digit's next element goes; that less its place in the tile;
  // and a flag. The elements that do not count have one more word, after the table and after the positions.
  u32 strips() const { return lanes_ / strip_of(lanes_); }
  u32 spare() const { return strips() * digit_count; }
  u32 table_at() const { return lanes_; }
  u32 positions_at() const { return table_at() + spare() + 1; }
  u32 next_at() const { return positions_at() + spare() + 1; }
  u32 offsets_at() const { return next_at() + digit_count; }
  u32 flag_at() const { return offsets_at() + digit_count; }

  static value digit_of(const sorted_row::record& r) { return r.key[0] & (digit_count - 1); }
  value counts_of(value row, value index) const {
    return a_.counts_at + (row * (a_.runs + a_.batches) + index) * digit_count;
  }

  /// Of up to 32 counts of one digit: the sum of all, and of the first `earlier`.
  values sums_of(value first, value count, value earlier) {
    constexpr u32 together = 8;
    const ir::variables sums({b.word(0), b.word(0)});
    ir::loop(b.word(0), count, together, [&](value from) {
      values next = sums.get();
      for (u32 i = 0; i < together; ++i) {
        const value found = scratch_.load(first + ir::lesser(from + i, count - 1) * digit_count);
        next = {next[0] + select(from + i < count, found, 0), next[1] + select(from + i < earlier, found, 0)};
      }
      sums.set(next);
    });
    return sums.get();
  }

  /// Each lane has neighbouring digits.
  template <std::invocable<value> Visit>
  void for_own_digits(const Visit& visit) {
    const u32 each = digit_count / lanes_;
    each == 1 ? visit(lane_) : ir::loop(lane_ * each, (lane_ + 1) * each, 1, visit);
  }

  scanned scan(value count) {
    const value lane_bits = b.word(static_cast<u32>(std::countr_zero(lanes_)));
    return team_scan(group_, spec.tuning, spec.device, *spec.op, lane_bits)({count});
  }

  /// Sets where this run's first element of each digit goes. It gives whether the whole row has one digit.
  value find_starts(const run& own) {
    const value is_batched = a_.batches != 0, batch = own.index / runs_in_a_batch, within = own.index % runs_in_a_batch;
    ir::when(lane_ == 0, [&] { shared_store(b.word(flag_at()), b.word(0)); });
    group_.barrier();
    const ir::variable before(b.word(0));
    for_own_digits([&](value digit) {
      const values of_runs =
          sums_of(counts_of(own.row, own.index - within) + digit, select(is_batched, within, a_.runs), within);
      const values of_batches = sums_of(counts_of(own.row, a_.runs) + digit, a_.batches, batch);
      const value total = select(is_batched, of_batches[0], of_runs[0]);
      shared_store(digit, before.get() + of_batches[1] + of_runs[1], next_at());
      before.set(before.get() + total);
      ir::when(total == g.length, [&] { shared_store(b.word(flag_at()), b.word(1)); });
    });
    const value start = scan(before.get()).before[0];
    for_own_digits([&](value digit) { shared_store(digit, shared_load(digit, next_at()) + start, next_at()); });
    group_.barrier();
    return shared_load(b.word(flag_at())) != 0;
  }

  void copy_tile(const run& own, value first) {
    std::vector<sorted_row::record> records;
    for (u32 i = 0; i < spec.loads; ++i) records.push_back(own.at(first + i * lanes_ + lane_));
    for (u32 i = 0; i < spec.loads; ++i)
      ir::when(records[i].counts, [&] { own.elements.write(first + i * lanes_ + lane_, records[i]); });
  }

  /// An element is loaded once for its digit, and again for each output, which saves a third of the registers.
  void move_tile(const run& own, value first) {
    const u32 strip = strip_of(lanes_);
    const auto record = [&](u32 i) { return own.at(first + (lane_ / strip * spec.loads + i) * strip + lane_ % strip); };
    values cells;
    for (u32 i = 0; i < spec.loads; ++i) {
      const sorted_row::record r = record(i);
      cells.push_back(select(r.counts, lane_ / strip * digit_count + digit_of(r), spare()));
    }
    for (u32 at = 0; at < spare(); at += lanes_) shared_store(lane_, b.word(0), table_at() + at);
    group_.barrier();
    values places = rank_in_strips(cells);
    const value count = scan_table();
    for (u32 i = 0; i < spec.loads; ++i) {
      places[i] = select(cells[i] == spare(), spare(), places[i] + shared_load(cells[i], table_at()));
      shared_store(places[i], places[i] + shared_load(cells[i] % digit_count, offsets_at()), positions_at());
    }
    for (std::size_t output = 0; output < sinks.size(); ++output) {
      std::vector<values> elements;
      for (u32 i = 0; i < spec.loads; ++i) elements.push_back(record(i).outputs[output]);
      for (std::size_t word = 0; word < elements[0].size(); ++word) {
        group_.barrier();
        for (u32 i = 0; i < spec.loads; ++i) shared_store(places[i], elements[i][word], table_at());
        group_.barrier();
        for (u32 i = 0; i < spec.loads; ++i) elements[i][word] = shared_load(lane_, table_at() + i * lanes_);
      }
      for (u32 i = 0; i < spec.loads; ++i) {
        ir::when(i * lanes_ + lane_ < count,
                 [&] { own.elements.write(output, shared_load(lane_, positions_at() + i * lanes_), elements[i]); });
      }
    }
    group_.barrier();
  }

  /// How many earlier elements of its strip have each element's digit. A cell's upper half counts them. In each round,
  /// its lower half shows which lanes have just added one; the highest of those takes their bits out again.
  values rank_in_strips(const values& cells) {
    const value bit = b.word(1) << lane_ % strip_of(lanes_);
    values ranks;
    for (const value& at : cells) {
      shared_atomic_add(at + table_at(), bit + 0x10000);
      group_.barrier();
      const value cell = shared_load(at, table_at()), peers = cell & 0xffffU, not_earlier = peers & (0 - bit);
      group_.barrier();
      if (&at != &cells.back()) ir::when(not_earlier == bit, [&] { shared_atomic_add(at + table_at(), 0 - peers); });
      ranks.push_back((cell >> 16) - ir::popcount(not_earlier, scalar::uint32));
    }
    return ranks;
  }

  /// Turns the cells into the places in the sorted tile where they begin, and gives the tile's count.
  value scan_table() {
    const ir::variable own_count(b.word(0));
    for_own_digits([&](value digit) {
      for (u32 s = 0; s < strips(); ++s)
        own_count.set(own_count.get() + (shared_load(digit, table_at() + s * digit_count) >> 16));
    });
    const scanned counts = scan(own_count.get());
    const ir::variable place(counts.before[0]);
    for_own_digits([&](value digit) {
      const value offset = shared_load(digit, next_at()) - place.get();
      value at = place.get();
      for (u32 s = 0; s < strips(); ++s) {
        const value count = shared_load(digit, table_at() + s * digit_count) >> 16;
        shared_store(digit, std::exchange(at, at + count), table_at() + s * digit_count);
      }
      shared_store(digit, offset, offsets_at());
      shared_store(digit, offset + at, next_at());
      place.set(at);
    });
    group_.barrier();
    return counts.total[0];
  }

  const sort_spec& own_;
  const u32 lanes_;
  const radix_arguments<value> a_;
  const ir::buffer scratch_;
  workgroup group_;
  const value lane_;
};

}  // namespace wavefold::detail::kernels
