// A segment's bound as a kernel sees it. It works on words, because NVIDIA's Vulkan driver 580 miscompiles a 64-bit
// clamp in large kernels.
#pragma once

#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/ir/word_pair.hpp"

namespace wavefold::detail::kernels {

/// A negative one counts as 0.
inline ir::word_pair load_bound(ir::buffer offsets, ir::value at, scalar type) {
  ir::values words = load_run(offsets, at, bytes_of(type) / 4);
  const ir::value negative = is_signed_integer(type) ? ir::is_negative(words.back()) : at.owner->truth(false);
  words.resize(2, at.owner->word(0));
  return {select(negative, 0, words[0]), select(negative, 0, words[1])};
}

/// As an index, up to `length`, into the elements from `origin` on.
inline ir::value clamp_bound(const ir::word_pair& bound, const ir::word_pair& origin, ir::value length) {
  const ir::word_pair index = bound - origin;
  return select(bound < origin, 0, select(index.high != 0, length, ir::lesser(index.low, length)));
}

}  // namespace wavefold::detail::kernels
