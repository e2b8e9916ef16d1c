// The decisions between the passes over long rows, made on the device so that nothing returns to the host. Each search
// has a workgroup.
#pragma once

#include "wavefold/algorithms/select/long_row.hpp"

namespace wavefold::detail::kernels {

class control_kernel : select_context {
 public:
  explicit control_kernel(const select_spec& what)
      : select_context(what), search_(group_id() % what.searches()), slot_(group_id() / what.searches()) {}

  generated_kernel generate() {
    if (own.segmented) only_if(is_step(select_step::assign), [&] { assign(); });
    const value is_live = slot_ < long_row::count(*this);
    only_if(is_live && is_step(select_step::bracket), [&] { bracket(long_row(*this, slot_)); });
    ir::when(is_live && is_step(select_step::locate), [&] { locate(long_row(*this, slot_)); });
    only_if(is_live && is_step(select_step::narrow), [&] { narrow(long_row(*this, slot_)); });
    return finished();
  }

 private:
  /// One workgroup gives the segments their tasks, in proportion to their lengths.
  void assign() {
    const digit_search counter(*this, 1);
    const value slots = long_row::count(*this);
    const ir::variable tasks(b.word(0));
    ir::loop(b.word(0), slots, own.lanes(), [&](value first) {
      const value slot = first + lane, at = a.slots_at + lesser(slot, slots - 1) * a.slot_words;
      const value parts = select(slot < slots, low((load_count(at + slot_layout::length) - 1) >> a.part_bits) + 1, 0);
      const scanned sums = counter.scan(parts);
      ir::when(slot < slots, [&] {
        store_words(scratch, at + slot_layout::first_task, {tasks.get() + sums.before[0], parts});
      });
      tasks.set(tasks.get() + sums.total[0]);
    });
    ir::when(lane == 0, [&] { scratch.store(b.word(tasks_word), tasks.get()); });
  }

  static value real(value count) { return unary(ir::opcode::to_float, ir::type::float32, count); }
  value is_upper() { return order.picks ? b.truth(true) : (search_ & 1) != 0; }

  /// The bound's index among the `valid` samples, which may be out of range. Rounding here cannot change the answer.
  value sampled_place(const long_row& r, value valid) {
    const value part = order.picks ? real(a.wanted) / (real(r.length.high) * 0x1p32 + real(r.length.low))
                                   : from_bits(among(a.fraction_float, search_ / 2));
    const value expected = part * real(order.picks ? r.samples() : valid);
    const value variance = order.picks ? expected : expected * (1.0 - part);
    const value reach =
        unary(ir::opcode::sqrt, ir::type::float32, variance + 0x1p-20) * bracket_deviations + bracket_slack;
    return select(is_upper(), expected + reach, expected - reach);
  }

  void bracket(const long_row& r) {
    const digit_search in_sample(*this, own.entry_words());
    const value samples = r.samples();
    const auto for_each_sample = [&](const entry_user& use) {
      r.for_each_listed(r.sample_at(), samples, own.entry_words(), b.word(0), samples, [&](const entry& e) {
        use({e.words, e.valid && e.words[own.key_words()] != ~0U});
      });
    };
    const auto rank_of = [&](value all) {
      const value place = greater(lesser(sampled_place(r, all), real(all)), 0.0);
      return lesser(unary(ir::opcode::to_integer, ir::type::int32, place), all - 1);
    };
    // A quantile's bracket is thousands of samples wide, so a slightly looser bound costs less than another pass.
    const value few = order.picks ? b.word(narrow_bucket) : greater(samples / 8192, narrow_bucket);
    const auto is_narrow = [&](const digit_search::bucket& found) { return found.count <= few; };
    const digit_search::outcome found = in_sample.run(for_each_sample, rank_of, is_narrow);

    ir::when(lane == 0, [&] {
      const value place = sampled_place(r, found.total);
      const value is_open = found.total == 0 || select(is_upper(), place >= real(found.total), place < 0.0);
      const values widest(own.entry_words(), select(is_upper(), b.word(~0U), 0));
      store_words(scratch, r.search_at(search_) + slot_layout::prefix,
                  select(is_open, widest, select(is_upper(), found.shared.last(), found.shared.words)));
    });
    ir::loop(lane + slot_layout::counted, select(search_ == 0, b.word(slot_layout::searches), 0), own.lanes(),
             [&](value word) { scratch.store(r.at + word, b.word(0)); });
  }

  /// Finds whether the rank lies in the list, and starts the search there, or otherwise in the row.
  void locate(const long_row& r) {
    ir::loop(lane, own.bins(), own.lanes(), [&](value bin) { r.clear_bin(search_, bin); });
    ir::when(lane == 0, [&] {
      const value total = load_count(r.at + slot_layout::counted), at = r.bracket_at(search_ / 2);
      const value rank = order.picks ? last_pick(r, total) : quantile_neighbour(r, total);
      const value in_list = rank - load_count(at + slot_layout::before);
      const value is_listed = scratch.load(at + slot_layout::overflowed) == 0 &&
                              in_list < zero_extend(scratch.load(at + slot_layout::listed));
      const value state = r.search_at(search_);
      store_words(scratch, state + slot_layout::prefix, values(slot_layout::rank, b.word(0)));
      store_count(state + slot_layout::rank, select(is_listed, in_list, rank));
      scratch.store(state + slot_layout::reads_list, as_word(is_listed));
      scratch.store(state + slot_layout::is_done,
                    as_word(total == 0 || scratch.load(r.at + slot_layout::has_nan) != 0));
    });
  }

  value last_pick(const long_row& r, value total) {
    const value picks = lesser(total, zero_extend(a.wanted));
    scratch.store(head_at(r.row), low(picks));
    return picks - 1;
  }

  /// Returns the rank to seek. The record's key starts as a NaN's, and stays so if the row has a NaN.
  value quantile_neighbour(const long_row& r, value total) {
    record_key(r, order.nan_key(b));
    ir::when(!is_upper() && search_ / 2 < a.wanted,
             [&] { store_count(record_at(r.row, search_ / 2) + 2 * own.key_words(), total); });
    return lesser(quantile_place(fraction(search_ / 2), total).rank + zero_extend(search_ & 1), total - 1);
  }

  void record_key(const long_row& r, value key) {
    ir::when(search_ / 2 < a.wanted, [&] {
      store_words(scratch, record_at(r.row, search_ / 2) + (search_ & 1) * own.key_words(), ir::to_words(values{key}));
    });
  }

  void narrow(const long_row& r) {
    const digit_search digits(*this, own.ranked_words());
    const value state = r.search_at(search_);
    only_if(r.is_searching(search_), [&] {
      const prefix known = r.load_prefix(search_);
      const value rank = load_count(state + slot_layout::rank);
      const digit_search::bucket found = digits.narrow(
          known, ir::type::int64, [&](value bin) { return load_count(r.bin_at(search_, bin)); },
          [&](value /*total*/) { return rank; });
      digits.for_own_bins([&](value bin) { r.clear_bin(search_, bin); });
      group.barrier(true);
      ir::when(lane == 0, [&] {
        r.store_prefix(search_, found.shared);
        store_count(state + slot_layout::rank, found.rank);
        const value ends_bucket = order.picks ? digit_search::ends_with_its_rank(found) : b.truth(false);
        scratch.store(state + slot_layout::is_done, as_word(found.shared.is_whole() || ends_bucket));
        if (!order.picks) record_key(r, key_in(found.shared.words, own.key_words()));
      });
    });
  }

  const value search_, slot_;
};

}  // namespace wavefold::detail::kernels
