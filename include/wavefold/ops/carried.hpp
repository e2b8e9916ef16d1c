// Makes a scan by any operator go on from the state of earlier elements.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The first element brings that state in. After its own parts, an item has whether it counts, whether it is the first,
/// and then the int64s of `carry`, unless those are given as constants.
class carried_reducer final : public adapter {
 public:
  /// The carry is the number of earlier elements, and then their state's words in pairs.
  carried_reducer(reducer_ptr wrapped, std::span<const u64> carry, bool is_constant)
      : adapter("carried", std::move(wrapped)), given_(is_constant ? 0 : carry.size()) {
    if (is_constant) constants_.assign(carry.begin(), carry.end());
    for (const u64 bits : constants_) key += text(' ', bits);
    gives_count = false;
  }

  ir::values lift(const batch& items) const override {
    ir::builder& b = *items[0].valid.owner;
    const std::size_t own = items[0].parts.size() - given_ - 2;
    ir::values carry(items[0].parts.end() - static_cast<std::ptrdiff_t>(given_), items[0].parts.end());
    for (const u64 bits : constants_) carry.push_back(b.constant(ir::type::int64, bits));

    ir::value has_first = b.truth(false), first_position = b.word(0);
    batch plain = items;
    for (item& i : plain) {
      const ir::value is_first = i.valid && i.parts[own + 1];
      has_first = has_first || is_first;
      first_position = select(is_first, i.position, first_position);
      i.valid = i.valid && i.parts[own];
      i.parts.resize(own);
    }
    // A kernel moves the first position to 0 later, and the carried indices with it.
    const ir::values neutral = identity(b);
    const ir::values earlier =
        advance(ir::from_words(neutral, ir::to_words(std::span(carry).subspan(1))), zero_extend(first_position));
    return combine(select(has_first, earlier, neutral), advance(inner->lift(plain), carry[0]));
  }

 private:
  std::size_t given_;
  std::vector<u64> constants_;
};

}  // namespace wavefold::detail
