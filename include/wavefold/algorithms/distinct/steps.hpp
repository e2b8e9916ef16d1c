// Finds distinct keys as steps: sort the keys with their indices, number the runs by a scan, and store each run's
// number at its entries' indices and its first key at that number.
#pragma once

#include "wavefold/algorithms/by_key/algorithm.hpp"
#include "wavefold/algorithms/permuting_store.hpp"
#include "wavefold/algorithms/scan/algorithm.hpp"
#include "wavefold/algorithms/sort/algorithm.hpp"

namespace wavefold::detail {

/// The call's outputs are the keys' components, the labels and the count.
class distinct_steps {
 public:
  distinct_steps(step_list& steps, const task& what, const call& c)
      : steps_(steps),
        options_(what.options),
        c_(c),
        types_(std::span(what.op->results).first(c.outputs.size() - 2)),
        length_(c.in.extents[0]) {}

  void add() {
    array labels = c_.outputs[types_.size()];
    if (labels.where.size() < length_) {
      fail(errc::shape_mismatch, "the output for the labels has the shape ", labels.where.extents, ", and the input ",
           c_.in.extents, " needs one for each entry");
    }
    if (length_ == 0) return fill(c_.outputs.back(), 0);
    labels.where.extents[0] = length_;
    sort();
    number_runs();
    for (std::size_t i = 0; i < types_.size(); ++i) {
      const input firsts = masked(input_of(sorted_[i]), run_bounds(numbers_, neighbour::before));
      add_indexed_store(steps_, options_, c_.outputs[i], numbers_,
                        is_guarded(c_.in) ? masked(firsts, counted()) : firsts);
    }
    if (is_guarded(c_.in)) fill(labels, no_label);
    const input numbers = input_of(numbers_);
    composer narrow({&numbers, 1});
    add_permuting_store(steps_, options_, labels, order_,
                        narrow.with({ir::cast(ir::lesser(narrow.parts[0], no_label), numbers_.type, scalar::uint32)}));
    store_count();
  }

 private:
  static constexpr u32 no_label = ~0U;

  /// The sort already takes all NaNs for one key, but not the two zeros.
  static ir::value with_one_zero(ir::value x) { return is_float(x.type()) ? select(is_nonzero(x), x, 0) : x; }

  void fill(array output, u64 bits) const {
    steps_.assign(output, fit_assignment(number_input(output.type, bits), {&output.type, 1}, {&output, 1}));
  }

  /// A float is sorted with one zero, and its own bits go along as a value.
  void sort() {
    order_ = steps_.temporary(index_type_for(length_), length_);
    const std::array members{c_.in, iota_input(c_.in.device, order_.type, length_)};
    composer map(members);
    sort_records records;
    ir::values parts;
    for (std::size_t i = 0; i < types_.size(); ++i) {
      sorted_.push_back(padded_temporary(steps_, c_.outputs[i].type, length_));
      records.columns.push_back({types_[i], key_bits_of(types_[i])});
      parts.push_back(with_one_zero(map.parts[i]));
      if (is_floating(types_[i])) {
        records.columns.push_back({types_[i]});
        parts.push_back(map.parts[i]);
      }
      records.columns.back().output = sorted_.back();
    }
    records.columns.push_back({order_.type, 0, false, order_, true});
    parts.push_back(map.parts.back());
    records.in = map.with(parts);
    records.in.along = nullptr;
    row_sorter(steps_, options_, 1).add(records);
  }

  /// Whether each sorted entry counts. The sort puts the others last, with the greatest index.
  input counted() const {
    const input order = input_of(order_);
    composer map({&order, 1});
    return map.with({map.parts[0] != ir::highest_of(order_.type)});
  }

  /// A run's number is how many entries up to it differ from the one before.
  void number_runs() {
    numbers_ = padded_temporary(steps_, order_.type, length_);
    std::vector members{iota_input(c_.in.device, order_.type, length_)};
    for (const array& column : sorted_)
      members.insert(members.end(), {input_of(column), neighbours_in(column, neighbour::before)});
    if (is_guarded(c_.in)) members.push_back(counted());
    composer map(members);
    ir::value differs = map.b.truth(false);
    for (std::size_t i = 0; i < sorted_.size(); ++i) {
      const auto key = [&](std::size_t part) { return sort_key(with_one_zero(map.parts[part]), sorted_[i].type); };
      differs = differs || key(2 * i + 1) != key(2 * i + 2);
    }
    differs = differs && map.parts[0] != 0;
    if (is_guarded(c_.in)) differs = differs && map.parts.back();
    add_within_bindings(steps_, {plain_scan(), make_sum(scalars<u32>, {&numbers_.type, 1}), options_},
                        {map.with({as_word(differs)}), {.yields = yield::inclusive}, {&numbers_, 1}});
  }

  void store_count() const {
    const std::array members{sliced(counted(), 0, 1, 1), sliced(input_of(numbers_), length_ - 1, 1, 1)};
    composer map(members);
    const ir::value count = select(map.parts[0], ir::cast(map.parts[1], numbers_.type, scalar::uint64) + 1, 0);
    steps_.assign(c_.outputs.back(), reshaped(map.with({count}), {}));
  }

  step_list& steps_;
  const options& options_;
  const call& c_;
  scalar_list types_;
  u64 length_;
  std::vector<array> sorted_;  ///< The keys' components.
  array order_, numbers_;
};

inline void add_distinct_steps(step_list& steps, const task& what, const call& c) {
  distinct_steps(steps, what, c).add();
}

}  // namespace wavefold::detail
