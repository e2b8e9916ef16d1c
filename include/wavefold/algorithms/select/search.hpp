// Radix select: finds the entry of a given rank a digit at a time. Each pass builds a histogram of the next digit of
// the entries that begin with the prefix found so far, and takes the bin that holds the rank.
#pragma once

#include "wavefold/algorithms/select/context.hpp"
#include "wavefold/kernels/team_scan.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail::kernels {

/// The first `depth` bits of the entry that is sought. The remaining bits of `words` are 0.
struct prefix {
  values words;
  value depth;

  value mask(std::size_t word) const {
    return select(depth >= 32 * (word + 1), ~0U,
                  select(depth <= 32 * word, 0, ~(depth.owner->word(~0U) >> (depth & 31))));
  }
  /// The greatest entry that begins with this prefix.
  values last() const {
    values out;
    for (std::size_t word = 0; word < words.size(); ++word) out.push_back(words[word] | ~mask(word));
    return out;
  }
  /// Not `>=` as in `mask`: Intel's CPU compiler crashes if a loop with barriers shares its test with later code.
  value is_whole() const { return depth == 32 * words.size(); }
};

class digit_search {
 public:
  /// The entries that begin with a prefix. Counts are int32 or int64.
  struct bucket {
    prefix shared;
    value rank;  ///< The rank of the sought entry within the bucket.
    value count;
  };
  struct outcome : bucket {
    value total;  ///< The number of valid entries.
  };
  /// Returns the rank to seek among `total` entries. The rank is below `total`, unless `total` is 0.
  using rank_chooser = std::function<value(value total)>;

  /// Whether the sought entry is last in its bucket. The whole bucket is then picked, so the search may stop.
  static value ends_with_its_rank(const bucket& found) { return found.rank + 1 == found.count; }

  /// Entries are ranked by their first `words` words.
  digit_search(select_context& k, u32 words)
      : k_(k), words_(words), broadcast_at_(2 * k.own.lanes()), bins_(broadcast_at_ + 8) {
    k.group.reserve_shared(bins_ + k.own.bins());
  }

  /// Builds in shared memory the histogram of the digit after the prefix.
  void count(const prefix& known, const entry_loop& for_each_entry) const {
    ir::loop(k_.lane, k_.own.bins(), k_.own.lanes(), [&](value bin) { shared_store(bin, k_.b.word(0), bins_); });
    k_.group.barrier();
    values masks;
    for (u32 word = 0; word < words_; ++word) masks.push_back(known.mask(word));
    for_each_entry([&](const entry& e) {
      value matches = e.valid, current = e.words[0];
      for (u32 word = 0; word < words_; ++word) {
        matches = matches && (e.words[word] & masks[word]) == known.words[word];
        current = select(known.depth >= 32 * word, e.words[word], current);
      }
      const value digit = current << (known.depth & 31) >> (32 - k_.own.digit_bits);
      ir::when(matches, [&] { shared_fetch_add(k_, digit + bins_, k_.b.word(1)); });
    });
    k_.group.barrier();
  }
  value counted(value bin) const { return shared_load(bin, bins_); }

  template <std::invocable<value> Use>
  void for_own_bins(const Use& use) const {
    const u32 each = k_.own.bins() / k_.own.lanes();
    ir::loop(k_.lane * each, (k_.lane + 1) * each, 1, use);
  }

  /// Extends the prefix by the bin that holds the rank, in every lane. With no entries, the bucket's count is 0.
  bucket narrow(const prefix& known, ir::type counts, const std::function<value(value bin)>& count_in,
                const rank_chooser& rank_of) const {
    const ir::variable own(k_.b.constant(counts, 0));
    for_own_bins([&](value bin) { own.set(own.get() + count_in(bin)); });
    const scanned sums = scan(own.get());
    const ir::variable left(rank_of(sums.total[0]) - sums.before[0]);
    ir::when(left.get() < own.get(), [&] {
      for_own_bins([&](value bin) {
        const value rank = left.get(), here = count_in(bin);
        ir::when(rank < here, [&] { post({bin, rank, here}); });
        left.set(rank - here);  // Wraps round after the rank's bin, so no later bin is taken.
      });
    });
    const values nothing{k_.lane, sums.total[0], sums.total[0]};
    ir::when(sums.total[0] == 0 && k_.lane == 0, [&] { post(nothing); });
    const values found = collect(nothing);
    return {{with_digit(known, found[0]), depth_after(known)}, found[1], found[2]};
  }

  /// A whole search by one workgroup. It stops at the first bucket that `is_enough`.
  outcome run(const entry_loop& for_each_entry, const rank_chooser& rank_of,
              const std::function<value(const bucket&)>& is_enough) const {
    const value zero = k_.b.word(0);
    const ir::variable total(zero);
    const ir::variables words(values(words_, zero));
    const ir::variable depth(zero), rank(zero), size(zero), goes_on(k_.b.truth(true));
    ir::loop_while(
        k_.b, [&] { return goes_on.get(); },
        [&] {
          const prefix known{words.get(), depth.get()};
          count(known, for_each_entry);
          const bucket found = narrow(
              known, ir::type::int32, [&](value bin) { return counted(bin); },
              [&](value all) {
                ir::when(known.depth == 0, [&] {
                  total.set(all);
                  rank.set(rank_of(all));
                });
                return rank.get();
              });
          words.set(found.shared.words);
          depth.set(found.shared.depth);
          rank.set(found.rank);
          size.set(found.count);
          goes_on.set(found.count != 0 && !found.shared.is_whole() && !is_enough(found));
        });
    return {{{words.get(), depth.get()}, rank.get(), size.get()}, total.get()};
  }

  /// A workgroup prefix sum. Few drivers scan an int64, so it is split into two words whose sums cannot overflow.
  scanned scan(value own) const {
    const bool is_wide = own.type() == ir::type::int64;
    const word_sums adding(is_wide ? 2 : 1);
    const team_scan team(k_.group, k_.own.tuning, k_.own.device, adding,
                         k_.b.word(static_cast<u32>(std::countr_zero(k_.own.lanes()))));
    if (!is_wide) return team({own});
    const scanned halves = team({low(own) & ((1U << low_bits) - 1), low(own >> low_bits)});
    const auto joined = [](const values& sums) { return zero_extend(sums[0]) + (zero_extend(sums[1]) << low_bits); };
    return {{joined(halves.before)}, {joined(halves.total)}};
  }

  /// A broadcast through shared memory: one lane calls `post`, and all call `collect` with values of the same types.
  void post(const values& message) const {
    const values words = ir::to_words(message);
    for (u32 word = 0; word < words.size(); ++word) shared_store(k_.b.word(broadcast_at_ + word), words[word]);
  }
  values collect(const values& model) const {
    k_.group.barrier();
    values words = ir::to_words(model);
    for (u32 word = 0; word < words.size(); ++word) words[word] = shared_load(k_.b.word(broadcast_at_ + word));
    k_.group.barrier();
    return ir::from_words(model, words);
  }
  value broadcast_at() const { return k_.b.word(broadcast_at_); }

 private:
  static constexpr u32 low_bits = 20;

  struct word_sums final : sum_reducer {
    explicit word_sums(u32 words) : sum_reducer(scalar::uint32, scalar::uint32), count(words) {}
    values identity(ir::builder& b) const override { return values(count, b.word(0)); }

    u32 count;
  };

  values with_digit(prefix known, value digit) const {
    const value placed = digit << (32 - k_.own.digit_bits) >> (known.depth & 31);
    for (u32 word = 0; word < words_; ++word)
      known.words[word] = known.words[word] | select((known.depth >> 5) == word, placed, 0);
    return known.words;
  }

  /// No digit crosses a word boundary, and the zero bits between a key and a position are skipped.
  value depth_after(const prefix& known) const {
    const value depth = lesser(known.depth + k_.own.digit_bits, (known.depth | 31) + 1);
    const value position = words_ > k_.own.key_words() ? 32 * words_ - k_.a.position_bits : k_.b.word(32 * words_);
    return select(depth >= k_.order.key_bits(), greater(depth, position), depth);
  }

  select_context& k_;
  const u32 words_;
  const u32 broadcast_at_, bins_;  ///< Offsets in shared memory, after the words that scans and reductions use.
};

}  // namespace wavefold::detail::kernels
