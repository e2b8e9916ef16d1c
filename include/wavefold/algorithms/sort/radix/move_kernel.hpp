// Moves the elements of a radix pass: each tile is ranked, staged in shared memory digit by digit, and written.
//
// On an H100, writing part of a 32-byte sector takes as long as writing several whole ones. So a tile writes only whole
// sectors, and the lanes hold each digit's last few elements until a later tile completes theirs. That halves the time.
#pragma once

#include "wavefold/algorithms/sort/radix/context.hpp"
#include "wavefold/ir/bits.hpp"
#include "wavefold/kernels/team_scan.hpp"

namespace wavefold::detail::kernels {

class radix_move_kernel : radix_context {
 public:
  explicit radix_move_kernel(const radix_spec& what)
      : radix_context(what, what.results.size()),
        mine_(*this),
        sector_(what.sector),
        skew_(sink_address(0, kept_coordinates(mine_.row)) % what.sector) {
    for (const scalar type : what.results) {
      std::vector<ir::variables>& held = leftovers_.emplace_back();
      while (held.size() < what.leftover_words() / lanes)
        held.emplace_back(values((bytes_of(type) + 3) / 4, b.word(0)));
    }
  }

  generated_kernel generate() {
    ir::when(mine_.begin < mine_.end, [&] {
      const value is_one_digit = find_starts();
      if (lanes == 1) return move_in_turn();
      ir::loop(mine_.begin, select(is_one_digit, mine_.end, 0), own.tile, [&](value first) { copy_tile(first); });
      ir::loop(mine_.begin, select(is_one_digit, 0, mine_.end), own.tile, [&](value first) { move_tile(first); });
      write_leftovers();
    });
    return finish(group.pinned_subgroup_size(), own.shared_words())
        .in_role("move")
        .within_registers(lanes > digit_count ? most_sort_registers : 0);
  }

 private:
  // A target is a position plus the skew, so that sectors begin at its multiples.
  u32 flag_at() const { return own.digits_at(); }
  u32 next_targets_at() const { return flag_at() + 1; }
  /// From a staged word to its target.
  u32 offsets_at() const { return next_targets_at() + digit_count; }
  u32 first_targets_at() const { return offsets_at() + digit_count; }
  /// Where the elements left over from earlier tiles are staged, and in the upper half how many they are.
  u32 earlier_at() const { return first_targets_at() + digit_count; }

  value leftover_place(value digit) const { return own.due_words() + digit * sector_; }

  /// Each lane has neighbouring digits, or none.
  template <std::invocable<value> Visit>
  void for_own_digits(const Visit& visit) {
    const u32 each = digit_count / lanes;
    if (each > 1) return ir::loop(lane * each, (lane + 1) * each, 1, visit);
    ir::when(each == 1 ? b.truth(true) : lane < digit_count, [&] { visit(lane); });
  }

  scanned scan(value count) {
    const value lane_bits = b.word(static_cast<u32>(std::countr_zero(lanes)));
    return team_scan(group, spec.tuning, spec.device, *spec.op, lane_bits)({count});
  }

  /// Sets where this run's first element of each digit goes. It gives whether the whole row has one digit.
  value find_starts() {
    const value is_batched = a.batches != 0, batch = mine_.index / runs_in_a_batch,
                within = mine_.index % runs_in_a_batch;
    ir::when(lane == 0, [&] { shared_store(b.word(flag_at()), b.word(0)); });
    group.barrier();
    const ir::variable before(b.word(0));
    for_own_digits([&](value digit) {
      const values of_runs =
          sums_of(counts_of(mine_.row, mine_.index - within) + digit, select(is_batched, within, a.runs), within);
      const values of_batches = sums_of(counts_of(mine_.row, a.runs) + digit, a.batches, batch);
      const value total = select(is_batched, of_batches[0], of_runs[0]);
      shared_store(digit, before.get() + of_batches[1] + of_runs[1], next_targets_at());
      before.set(before.get() + total);
      ir::when(total == g.length, [&] { shared_store(b.word(flag_at()), b.word(1)); });
    });
    const value start = scan(before.get()).before[0] + skew_;
    for_own_digits([&](value digit) {
      const value target = shared_load(digit, next_targets_at()) + start;
      shared_store(digit, target, next_targets_at());
      if (sector_ > 1) shared_store(digit, target, first_targets_at());
    });
    group.barrier();
    return shared_load(b.word(flag_at())) != 0;
  }

  void move_in_turn() {
    ir::loop(mine_.begin, mine_.end, 1, [&](value position) {
      const sorted_row::record r = mine_.at(position);
      ir::when(r.counts,
               [&] { mine_.elements.write(shared_fetch_add(*this, next_targets_at() + digit_of(r), b.word(1)), r); });
    });
  }

  /// Lanes past the run's end copy its last element again.
  void copy_tile(value first) {
    const value own_first = first + lane;
    const auto position = [&](u32 i) { return ir::lesser(own_first + i * lanes, mine_.end - 1); };
    std::vector<sorted_row::record> records;
    for (u32 i = 0; i < spec.loads; ++i) records.push_back(mine_.elements.at(position(i)));
    for (u32 i = 0; i < spec.loads; ++i) mine_.elements.write(position(i), records[i]);
  }

  /// An element is loaded once for its digit, and again for each output, which saves a third of the registers.
  void move_tile(value first) {
    const u32 strip = own.strip();
    const value own_first = first + (lane / strip * spec.loads * strip + lane % strip);
    const auto record = [&](u32 i) { return mine_.at(own_first + i * strip); };
    values cells;
    for (u32 i = 0; i < spec.loads; ++i) {
      const sorted_row::record r = record(i);
      cells.push_back(select(r.counts, lane / strip * digit_count + digit_of(r), own.spare()));
    }
    for (u32 at = 0; at < own.table_words(); at += lanes) shared_store(lane, b.word(0), own.table_at() + at);
    group.barrier();
    values places = rank_in_strips(cells);
    const value due = scan_table();
    for (u32 i = 0; i < spec.loads; ++i) places[i] = staged_place(cells[i], places[i]);
    for (std::size_t output = 0; output < sinks.size(); ++output) {
      std::vector<values> elements;
      for (u32 i = 0; i < spec.loads; ++i) elements.push_back(record(i).outputs[output]);
      stage_and_write(output, elements, places, due);
    }
    group.barrier();
  }

  /// How many earlier elements of its strip have each element's digit. A cell's upper half counts them. In each round,
  /// its lower half shows which lanes have just added one; the highest of those takes their bits out again.
  values rank_in_strips(const values& cells) {
    const value bit = b.word(1) << lane % own.strip();
    values ranks;
    for (const value& at : cells) {
      shared_atomic_add(at + own.table_at(), bit + 0x10000);
      group.barrier_within(own.strip());
      const value cell = shared_load(at, own.table_at()), peers = cell & 0xffffU, not_earlier = peers & (0 - bit);
      &at != &cells.back() ? group.barrier_within(own.strip()) : group.barrier();
      if (&at != &cells.back())
        ir::when(not_earlier == bit, [&] { shared_atomic_add(at + own.table_at(), 0 - peers); });
      ranks.push_back((cell >> 16) - ir::popcount(not_earlier, scalar::uint32));
    }
    return ranks;
  }

  /// Turns each cell into the place where its elements are staged, below the place where its digit's whole sectors end.
  /// It gives the number of elements in all of those.
  value scan_table() {
    const ir::variable own_due(b.word(0));
    for_own_digits([&](value digit) {
      value count = shared_load(digit, next_targets_at()) % sector_;
      for (u32 at = 0; at < own.table_words(); at += digit_count)
        count = count + (shared_load(digit, own.table_at() + at) >> 16);
      shared_store(digit, count / sector_ * sector_, offsets_at());
      own_due.set(own_due.get() + count / sector_ * sector_);
    });
    const scanned all_due = scan(own_due.get());
    const ir::variable next_place(all_due.before[0]);
    for_own_digits([&](value digit) {
      const value place = next_place.get(), end = place + shared_load(digit, offsets_at());
      const value next = shared_load(digit, next_targets_at()), earlier = next % sector_,
                  offset = next - earlier - place;
      value cell = end << 16 | (place + earlier);
      for (u32 at = 0; at < own.table_words(); at += digit_count) {
        const value count = shared_load(digit, own.table_at() + at) >> 16;
        shared_store(digit, std::exchange(cell, cell + count), own.table_at() + at);
      }
      shared_store(digit, offset, offsets_at());
      shared_store(digit, offset + (cell & 0xffffU), next_targets_at());
      next_place.set(end);
      if (sector_ == 1) return;
      shared_store(digit, earlier << 16 | select(place < end, place, leftover_place(digit)), earlier_at());
      // The start of the run's first sector is an earlier run's, so that target is not aligned.
      ir::when(place < end && earlier != 0, [&] {
        shared_store(place / sector_, ir::greater(next - earlier, shared_load(digit, first_targets_at())),
                     own.targets_at());
      });
    });
    group.barrier();
    return all_due.total[0];
  }

  /// An element that begins a sector also notes the sector's target.
  value staged_place(value at, value rank) {
    const value cell = shared_load(at, own.table_at()), digit = at % digit_count, place = (cell & 0xffffU) + rank;
    const value counts = at != own.spare(), is_due = sector_ == 1 ? counts : counts && place < cell >> 16;
    ir::when(is_due && place % sector_ == 0,
             [&] { shared_store(place / sector_, place + shared_load(digit, offsets_at()), own.targets_at()); });
    return select(is_due, place, select(counts, leftover_place(digit) + place % sector_, own.spare()));
  }

  /// The elements pass through shared memory a word at a time.
  void stage_and_write(std::size_t output, const std::vector<values>& elements, const values& places, value due) {
    const std::size_t words = elements[0].size();
    std::vector<values> staged(divide_up(own.due_words(), lanes)), left = current(leftovers_[output]);
    const auto staged_word = [&](u32 i) { return shared_load(lane, own.table_at() + i * lanes); };
    for (std::size_t word = 0; word < words; ++word) {
      group.barrier();
      for (u32 i = 0; i < left.size(); ++i) {
        const value earlier = shared_load(lane / sector_, earlier_at() + i * lanes / sector_);
        ir::when(lane % sector_ < earlier >> 16,
                 [&] { shared_store((earlier & 0xffffU) + lane % sector_, left[i][word], own.table_at()); });
      }
      for (u32 i = 0; i < spec.loads; ++i) shared_store(places[i], elements[i][word], own.table_at());
      group.barrier();
      for (u32 i = 0; i < left.size(); ++i)
        left[i][word] = shared_load(lane, own.table_at() + own.due_words() + i * lanes);
      for (u32 i = 0; i < staged.size() && word + 1 < words; ++i) staged[i].push_back(staged_word(i));
    }
    for (u32 i = 0; i < left.size(); ++i) leftovers_[output][i].set(left[i]);
    for (u32 i = 0; i < staged.size(); ++i) {
      ir::when(is_below(lane, i * lanes, due), [&] {
        const value first = shared_load(lane / sector_, own.targets_at() + i * lanes / sector_);
        const value target = first / sector_ * sector_ + lane % sector_;
        staged[i].push_back(staged_word(i));
        ir::when(sector_ == 1 ? b.truth(true) : first <= target,
                 [&] { mine_.elements.write(output, target - skew_, staged[i]); });
      });
    }
  }

  void write_leftovers() {
    for (u32 i = 0; i < own.leftover_words() / lanes; ++i) {
      const value digit = (i * lanes + lane) / sector_, next = shared_load(digit, next_targets_at());
      const value target = next / sector_ * sector_ + lane % sector_;
      ir::when(shared_load(digit, first_targets_at()) <= target && target < next, [&] {
        for (std::size_t output = 0; output < sinks.size(); ++output)
          mine_.elements.write(output, target - skew_, leftovers_[output][i].get());
      });
    }
  }

  const run mine_;
  const u32 sector_;
  const value skew_;
  std::vector<std::vector<ir::variables>> leftovers_;  ///< For each output, this lane's share of all digits' elements.
};

}  // namespace wavefold::detail::kernels
