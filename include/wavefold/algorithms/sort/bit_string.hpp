// An unsigned number of any width, held in words with the least significant first.
#pragma once

#include "wavefold/ir/arithmetic.hpp"

namespace wavefold::detail {

struct bit_string {
  /// Puts the low `count` bits of some words above those that it has.
  void append(std::span<const ir::value> more, u32 count) {
    for (const ir::value next : more) {
      const u32 taken = std::min(count, 32U), at = bits % 32;
      if (taken == 0) break;
      const ir::value word = next & ~0U >> (32 - taken);
      if (at != 0) words.back() = words.back() | word << at;
      if (at == 0 || at + taken > 32) words.push_back(word >> (32 - at) % 32);
      bits += taken;
      count -= taken;
    }
  }
  void append(ir::value word, u32 count) { append({&word, 1}, count); }

  /// `count` bits from bit `first` on.
  ir::values slice(u32 first, u32 count) const {
    ir::values shifted;
    for (std::size_t i = first / 32; i < words.size(); ++i) {
      const bool straddles = first % 32 != 0 && i + 1 < words.size();
      shifted.push_back(straddles ? words[i] >> first % 32 | words[i + 1] << (32 - first % 32)
                                  : words[i] >> first % 32);
    }
    bit_string out;
    out.append(shifted, count);
    return out.words;
  }

  ir::values words = {};
  u32 bits = 0;
};

}  // namespace wavefold::detail
