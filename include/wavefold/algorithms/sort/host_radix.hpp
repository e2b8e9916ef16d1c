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

  /// `spare` is as long as `data`. The words differ only in their lowest `digits`.
  static void sort(entries data, entries spare, u32 digits = 32 / digit_bits) {
    if (digits == 0) return;
    if (data.size() <= most_to_insert) return sort_by_insertion(data);
    if (data.size() <= most_in_cache) return sort_from_lowest(data, spare, digits);
    bucket_ends ends;
    if (!distribute(data, spare, digits - 1, ends)) return sort(data, spare, digits - 1);
    thread_group(hardware_threads()).for_each(ends.size(), data.size(), [&](u64 bucket) {
      const u32 first = bucket == 0 ? 0 : ends[static_cast<std::size_t>(bucket - 1)];
      const entries part = spare.subspan(first, ends[static_cast<std::size_t>(bucket)] - first);
      sort(part, data.subspan(first, part.size()), digits - 1);
      std::ranges::copy(part, data.subspan(first).begin());
    });
  }

 private:
  static constexpr u32 digit_bits = 8;
  static constexpr std::size_t most_to_insert = 80, most_in_cache = 1 << 16;
  using bucket_ends = std::array<u32, 1 << digit_bits>;

  static void sort_by_insertion(entries data) {
    for (std::size_t next = 1; next < data.size(); ++next) {
      const sort_entry moved = data[next];
      std::size_t at = next;
      for (; at != 0 && word_of(moved) < word_of(data[at - 1]); --at) data[at] = data[at - 1];
      data[at] = moved;
    }
  }

  static void sort_from_lowest(entries data, entries spare, u32 digits) {
    entries from = data;
    bucket_ends ends;
    for (u32 digit = 0; digit < digits; ++digit) {
      if (distribute(from, spare, digit, ends)) std::swap(from, spare);
    }
    if (from.data() != data.data()) std::ranges::copy(from, data.begin());
  }

  /// False if all have the same digit, and so stay where they are.
  static bool distribute(entries from, entries to, u32 digit, bucket_ends& ends) {
    const auto bucket_of = [shift = digit * digit_bits](sort_entry e) {
      return (word_of(e) >> shift) % (1U << digit_bits);
    };
    ends = {};
    for (const sort_entry e : from) ++ends[bucket_of(e)];
    if (ends[bucket_of(from[0])] == from.size()) return false;
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    for (const sort_entry e : from) to[ends[bucket_of(e)]++] = e;
    return true;
  }
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
