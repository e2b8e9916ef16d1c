// Merge-sorts the picks, and writes the outputs from the rows' records, with an invocation for each record.
#pragma once

#include "wavefold/algorithms/select/context.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/kernels/store.hpp"

namespace wavefold::detail::kernels {

/// The sorted runs that one launch merges.
inline constexpr u32 merged_runs = 16;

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
    const value items = g.outputs * g.length;
    if (order.picks) for_each_task(*this, select(is_step(select_step::merge), items, 0), [&](value i) { merge(i); });
    for_each_task(*this, select(is_step(select_step::deliver), items, 0), [&](value i) { deliver(i); });
    return finish(0, 0);
  }

 private:
  values record(value row, value index) const { return load_words(scratch, record_at(row, index), own.record_words()); }

  /// A multiway merge: an entry's place is the sum of its ranks in the runs. The binary searches run interleaved.
  void merge(value task) {
    const value row = task / a.wanted, index = task - row * a.wanted, count = scratch.load(head_at(row));
    ir::when(index < count, [&] {
      const values mine = record(row, index);
      const value first = index & ~(a.run * merged_runs - 1);
      const ir::variables earlier(values(merged_runs, b.word(0)));
      const ir::variable step(a.run);
      ir::loop_while(
          b, [&] { return step.get() != 0; },
          [&] {
            values found = earlier.get();
            for (u32 run = 0; run < merged_runs; ++run) {
              const value tried = found[run] + step.get(), other = first + run * a.run + tried - 1;
              const value is_before = precedes(record(row, lesser(other, count - 1)), mine);
              found[run] = select(tried <= a.run && other < count && is_before, tried, found[run]);
            }
            earlier.set(found);
            step.set(step.get() / 2);
          });
      value place = first;
      for (const value before : earlier.get()) place = place + before;
      store_words(scratch, record_at(row, place) - a.records_at + a.merged_at, mine);
    });
  }

  /// The launch's reduced axis is that of the ranks, and its positions count rows.
  void deliver(value task) {
    const value output = task / g.length, along = task - output * g.length, index = a.first_record + along;
    const values kept = kept_coordinates(output);
    const value row = step_along(g.positions.base_low + g.positions.first, kept, g.positions.kept_steps);
    const std::vector<values> fields = order.picks ? pick(row, index) : std::vector<values>{quantile(row, index)};
    for (std::size_t sink = 0; sink < fields.size(); ++sink) {
      store_element(sinks[sink], sink_address(sink, kept) + along * g.sinks[sink].reduced_steps[0], fields[sink],
                    bytes_of(spec.op->results[sink]));
    }
  }

  std::vector<values> pick(value row, value index) {
    const value is_found = index < scratch.load(head_at(row)), ones = b.word(~0U);
    const values words = select(is_found, record(row, lesser(index, a.wanted - 1)), values(own.entry_words(), ones));
    if (own.in_chunks) ir::when(index + 1 == a.wanted, [&] { store_words(scratch, head_at(row) + 1, words); });
    const value upper = own.position_words == 2 ? words[own.key_words()] : select(is_found, 0, ones);
    return {picked_words(order, key_in(words, own.key_words())), {words.back(), upper}};
  }

  values quantile(value row, value index) {
    const value key = order.zero_key(b);
    const values found = ir::from_words({key, key, b.constant(ir::type::int64, 0)}, record(row, index));
    return quantile_words(order, found[0], found[1], fraction(index), found[2]);
  }
};

}  // namespace wavefold::detail::kernels
