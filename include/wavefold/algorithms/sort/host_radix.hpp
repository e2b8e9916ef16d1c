// The host device's stable sort by one word. A long run is split by its highest digits, until the parts fit the cache
// and can go to several threads. Each part is then sorted from its lowest digit on.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "wavefold/core/attributes.hpp"
#include "wavefold/core/thread_group.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

/// One word of an element's key, above its position in the row.
using sort_entry = u64;

inline u32 word_of(sort_entry e) { return static_cast<u32>(e >> 32); }
inline u64 position_of(sort_entry e) { return e & 0xffffffffU; }

class radix_sorter {
 public:
  using entries = std::span<sort_entry>;

  /// `spare` is as long as `data`. The words differ only in their lowest `bits`.
  static void sort(entries data, entries spare, u32 bits = 32) {
    if (bits == 0) return;
    if (data.size() <= most_to_insert) return sort_by_insertion(data);
    if (data.size() <= most_in_cache) return sort_from_lowest(data, spare, bits);
    const u32 rest = bits - narrow_digit;
    std::array<u32, 1 << narrow_digit> ends;
    if (!distribute(data, spare, rest, ends)) return sort(data, spare, rest);
    thread_group(hardware_threads()).for_each(ends.size(), data.size(), [&](u64 bucket) {
      const u32 first = bucket == 0 ? 0 : ends[static_cast<std::size_t>(bucket - 1)];
      const entries part = spare.subspan(first, ends[static_cast<std::size_t>(bucket)] - first);
      sort(part, data.subspan(first, part.size()), rest);
      std::ranges::copy(part, data.subspan(first).begin());
    });
  }

 private:
  static constexpr u32 narrow_digit = 8, wide_digit = 12;
  static constexpr std::size_t most_to_insert = 80, least_for_wide_digits = 2048, most_in_cache = 1 << 16;

  static void sort_by_insertion(entries data) {
    for (std::size_t next = 1; next < data.size(); ++next) {
      const sort_entry moved = data[next];
      std::size_t at = next;
      for (; at != 0 && word_of(moved) < word_of(data[at - 1]); --at) data[at] = data[at - 1];
      data[at] = moved;
    }
  }

  static void sort_from_lowest(entries data, entries spare, u32 bits) {
    const u64 passes = divide_up(bits, data.size() < least_for_wide_digits ? narrow_digit : wide_digit);
    const auto width = static_cast<u32>(divide_up(bits, passes));
    std::array<u32, 1 << wide_digit> ends;
    entries from = data;
    for (u32 shift = 0; shift < bits; shift += width) {
      if (distribute(from, spare, shift, std::span(ends).first(std::size_t{1} << width))) std::swap(from, spare);
    }
    if (from.data() != data.data()) std::ranges::copy(from, data.begin());
  }

  /// By a digit with as many values as there are `ends`. False if all have the same, and so stay where they are.
  static bool distribute(entries from, entries to, u32 shift, std::span<u32> ends) {
    const auto bucket_of = [shift, mask = ends.size() - 1](sort_entry e) { return word_of(e) >> shift & mask; };
    std::ranges::fill(ends, 0);
    for (const sort_entry e : from) ++ends[bucket_of(e)];
    if (ends[bucket_of(from[0])] == from.size()) return false;
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    for (const sort_entry e : from) to[ends[bucket_of(e)]++] = e;
    return true;
  }
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
