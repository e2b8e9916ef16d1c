// Writes the outputs from the rows' records, with an invocation for each record.
#pragma once

#include "wavefold/algorithms/select/context.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

/// The words of a pick's value. The key of all ones gives the operator's identity.
inline values picked_words(const ranker& order, value key) {
  const value element = order.element_for(key);
  const scalar type = order.type;
  return stored_words({&element, 1}, {&type, 1})[0];
}

/// The words of a result, from int64 parameters: a pick's key and position, or a quantile's two keys, fraction and
/// count.
inline values result_words(ir::builder& b, const ranker& order) {
  values given(order.picks ? 2 : 4);
  for (value& each : given) each = b.parameter(ir::type::int64);
  const auto key = [&](std::size_t i) { return order.key_words() == 1 ? low(given[i]) : given[i]; };
  if (!order.picks) return quantile_words(order, key(0), key(1), given[2], given[3]);
  values words = picked_words(order, key(0));
  words.insert(words.end(), {low(given[1]), high(given[1])});
  return words;
}

class results_kernel : select_context {
 public:
  explicit results_kernel(const select_spec& what) : select_context(what, what.op->results.size()) {}

  generated_kernel generate() {
    for_each_task(*this, g.outputs * a.records, [&](value task) { deliver(task); });
    return finish(0, 0);
  }

 private:
  values record(value row, value index) const { return load_words(scratch, record_at(row, index), own.record_words()); }

  /// The launch's reduced axis is that of the ranks, and its positions count rows.
  void deliver(value task) {
    const value output = task / a.records, index = a.first_record + (task - output * a.records);
    const values kept = kept_coordinates(output);
    const value row = step_along(g.positions.base_low + g.positions.first, kept, g.positions.kept_steps);
    const auto write = [&](std::size_t sink, value along, const values& words) {
      store_element(sinks[sink], sink_address(sink, kept) + along * g.sinks[sink].reduced_steps[0], words,
                    bytes_of(spec.op->results[sink]));
    };
    if (!order.picks) return write(0, index - a.first_rank, quantile(row, index));
    const value count = scratch.load(head_at(row)), is_found = index < count, ones = b.word(~0U);
    const values words = select(is_found, record(row, lesser(index, a.wanted - 1)), values(own.entry_words(), ones));
    const value is_unsorted = is_found && a.sorts != 0;
    const value along =
        select(is_unsorted, picks_before(words, row, select(is_unsorted, count, 0)), index) - a.first_rank;
    ir::when(along < g.length, [&] {
      write(0, along, picked_words(order, key_in(words, own.key_words())));
      write(1, along, {words.back(), own.position_words == 2 ? words[own.key_words()] : select(is_found, 0, ones)});
    });
  }

  /// How many of the row's first `count` records come before an entry. Neighbouring lanes load the same records.
  value picks_before(const values& mine, value row, value count) {
    constexpr u32 in_flight = 8;
    const ir::variable before(b.word(0));
    ir::loop(b.word(0), count, in_flight, [&](value first) {
      value sum = before.get();
      for (u32 i = 0; i < in_flight; ++i) {
        const value is_before = precedes(record(row, lesser(first + i, count - 1)), mine);
        sum = sum + as_word(first + i < count && is_before);
      }
      before.set(sum);
    });
    return before.get();
  }

  values quantile(value row, value index) {
    const value key = order.zero_key(b);
    const values found = ir::from_words({key, key, b.constant(ir::type::int64, 0)}, record(row, index));
    return quantile_words(order, found[0], found[1], fraction(index), found[2]);
  }
};

}  // namespace wavefold::detail::kernels
