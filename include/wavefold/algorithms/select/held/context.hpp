// What the kernels for held rows share: their arguments, and how they read an element and write a result.
#pragma once

#include "wavefold/algorithms/select/results_kernel.hpp"

namespace wavefold::detail::kernels {

template <class Word>
struct held_rows_arguments {
  sharing<Word> tiles;
  Word wanted;                     ///< The picks, or the quantiles of this launch.
  std::array<Word, 2> rank_steps;  ///< Of each output.
  std::array<Word, rank_rule::most_brackets> fraction_low, fraction_high;
};

class held_rows_context : public context {
 protected:
  explicit held_rows_context(const held_rows_spec& what)
      : context(what, what.op->results.size()),
        own(what),
        order(what.ranks),
        a(declare_arguments<held_rows_arguments>()) {}

  /// `take` gets the first row of each of this workgroup's tiles.
  template <std::invocable<value> Take>
  void for_each_tile(value length, const Take& take) {
    // Where all elements count, every row has the same places, which are then worked out once.
    for (u32 i = 0; i < order.brackets && !order.picks; ++i) place_of(i, length);
    const share mine = share_of(a.tiles, group_id(), ir::divide_up(g.outputs, own.tile_rows()));
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) { take(tile * own.tile_rows()); });
  }

  /// An element's key, and whether it counts. One that does not has the greatest key. A row past the end is the last.
  values element_at(value row, value position) {
    const values kept = kept_coordinates(ir::lesser(row, g.outputs - 1));
    const values reduced = coordinates_of(position, g.reduced_extents, spec.reduced_rank);
    values parts;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const addressing<value>& place = g.operands[i];
      const value address = step_along(step_along(place.first, kept, place.kept_steps), reduced, place.reduced_steps);
      for (const value part : load_element(*this, i, address, parts)) parts.push_back(part);
    }
    const item element = through_map(spec.map.get(), {parts, b.truth(true), position});
    return {select(element.valid, order.key_for(element.parts[0]), ~u64{0}), element.valid};
  }

  /// A missing pick has a key and a position of all ones.
  void write_pick(value row, value rank, value key, value position) {
    write(0, row, rank, picked_words(order, key));
    write(1, row, rank, {position, shift_signed(position, 31)});
  }

  quantile_place place_of(u32 which, value count) const { return {fraction(which), zero_extend(count)}; }

  /// `lower` is the key at the quantile's rank, or a NaN's if the row has one. `upper()` gives that of the next rank.
  template <std::invocable Upper>
  void write_quantile(value row, u32 which, value count, value lower, const Upper& upper) {
    const quantile_place place = place_of(which, count);
    const value x = order.element_for(lower);
    const auto write_bits = [&](value bits) { write(0, row, b.word(which), ir::to_words(values{bits})); };
    const auto between = [&] {
      const value next = upper();
      const auto in_full = [&] { write_bits(quantile_bits(order, lower, next, fraction(which), zero_extend(count))); };
      if (!order.keeps_elements() || order.method != interpolation::linear) return in_full();
      const quick_quantile quick =
          (order.in_doubles ? halfway : in_fixed_point)(x, order.element_for(next), place.part);
      ir::when(quick.holds, [&] { write_bits(quick.bits); });
      ir::when(!quick.holds, in_full);
    };
    if (!order.keeps_elements()) return between();
    ir::when(
        place.part.digits == 0, [&] { write_bits(replace_if(is_nan(x) || count == 0, ir::nan_bits(x.type()), x)); },
        between);
  }

  const held_rows_spec& own;
  const ranker order;
  const held_rows_arguments<value> a;

 private:
  value fraction(u32 which) const { return join(a.fraction_low[which], a.fraction_high[which]); }

  void write(std::size_t sink, value row, value rank, const values& words) {
    store_element(sinks[sink], sink_address(sink, kept_coordinates(row)) + rank * a.rank_steps[sink], words,
                  bytes_of(spec.op->results[sink]));
  }
};

}  // namespace wavefold::detail::kernels
