// Puts a call's entries in the order of their keys, by a stable sort. A few words of each entry are carried through
// the sort, which costs less than a random gather. Larger entries stay where they are, and are read by index.
#pragma once

#include "wavefold/algorithms/by_key/sorted/runs.hpp"
#include "wavefold/algorithms/packing.hpp"
#include "wavefold/algorithms/sort/algorithm.hpp"
#include "wavefold/data/keys.hpp"

namespace wavefold::detail {

/// The narrower unsigned type that holds `greatest` and has a value to spare.
constexpr scalar index_type_for(u64 greatest) { return greatest < ~u32{0} ? scalar::uint32 : scalar::uint64; }

class sorted_entries {
 public:
  /// The call's input has its key as its first component.
  sorted_entries(step_list& steps, const options& options, const call& c, bool wants_order)
      : values(without_key(c.in)), steps_(steps), options_(options), key_count_(c.groups.keys->count) {
    const u64 length = c.in.extents[0];
    const bool is_carried = values.extents.rank() == 1 && carried_words() <= most_carried_words;
    const bool is_gathered = !is_carried && values.operands.size() <= most_gathered_operands;
    labels = padded_temporary(steps, index_type_for(key_count_), length);
    if (wants_order || is_gathered) order = steps.temporary(index_type_for(length), length);
    if (length == 0) return;

    const sort_records unsorted = label_records(*c.groups.keys);
    sort_records records = unsorted;
    records.columns[0].output = labels;
    if (order.data) {
      records.in = zipped({records.in, iota_input(c.in.device, order.type, length)});
      records.columns.push_back({order.type, 0, false, order});
    }
    is_carried ? sort_with_values(records) : sort(records);
    if (is_gathered) values = gathered(values, input_of(order), order.type);
    // A gather would need too many operands, so each column is sorted on its own.
    if (!is_carried && !is_gathered) sort_with_values({as_column(unsorted.in, values), unsorted.columns});
  }

  /// The values, each with its entry's index as a last part if the operator is `indexed`.
  input items_for(const reducer& op) const {
    return op.indexed ? zipped({values, as_column(input_of(order), values)}) : values;
  }

  array labels;  ///< Each entry's key, or the number of keys if it has none. It is padded for `run_bounds`.
  array order;   ///< Where each entry was, if that was wanted.
  input values;  ///< Without the keys.

 private:
  /// A gather doubles the operands, and the steps that read it add up to 12.
  static constexpr std::size_t most_gathered_operands = (max_operands - 14) / 2;
  static constexpr std::size_t most_carried_words = 3;

  static input without_key(const input& in) {
    composer map({&in, 1});
    input out = without_unused_operands(map.with({map.parts.begin() + 1, map.parts.end()}));
    out.along = nullptr;
    return out;
  }

  std::size_t carried_words() const {
    const ir::function& map = values.map->last_step();
    std::size_t words = 0;
    for (const ir::id result : map.results) words += ir::words_of(map.code[result].result);
    return words;
  }

  sort_records label_records(const keying& keys) const {
    const scalar given = keys.rule.type, type = labels.type, wide = bytes_of(given) == 8 ? scalar::uint64 : type;
    // A negative key wraps to one above the greatest of its type.
    const u64 end = is_signed_integer(given) ? std::min(key_count_, ir::highest_of(given) + 1) : key_count_;
    const std::array members{steps_.computed(*keys.source, options_), number_input(wide, end),
                             number_input(type, key_count_)};
    composer map(members);
    const ir::value key = ir::cast(map.parts[0], given, wide);
    const ir::value counts = map.take_guard().value_or(map.b.truth(true)) && key < map.parts[1];
    input in = map.with({select(counts, ir::cast(key, wide, type), map.parts[2])});
    in.along = nullptr;
    return {std::move(in), {{type, std::max(static_cast<u32>(std::bit_width(key_count_)), 1U)}}};
  }

  void sort(const sort_records& records) const { row_sorter(steps_, options_, 1).add(records); }

  void sort_with_values(sort_records records) {
    const packed_input packed(values);
    std::vector<array> moved;
    while (moved.size() < packed.word_count) {
      moved.push_back(steps_.temporary(scalar::uint32, values.extents));
      records.columns.push_back({scalar::uint32, 0, false, moved.back()});
    }
    records.in = zipped({records.in, packed.words});
    sort(records);
    values = packed.unpacked(moved);
  }

  step_list& steps_;
  const options& options_;
  u64 key_count_;
};

}  // namespace wavefold::detail
