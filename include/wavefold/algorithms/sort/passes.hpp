// The steps that sort rows whose operands and outputs each fit a binding: on the chip, by merging, in
// buckets, or by a pass for each digit.
#pragma once

#include "wavefold/algorithms/reduce/algorithm.hpp"
#include "wavefold/algorithms/sort/buckets/family.hpp"
#include "wavefold/algorithms/sort/merge/family.hpp"
#include "wavefold/algorithms/sort/radix/family.hpp"
#include "wavefold/algorithms/sort/records.hpp"
#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/choosing.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

/// Each element's position among those that go together along the axes.
inline input positions_along(const input& like, const grouping& rows, scalar type) {
  input out = iota_input(like.device, type, like.extents);
  i64 step = 1;
  for (std::size_t axis = like.extents.rank(); axis-- > 0;) {
    out.operands[0].where.steps[axis] = rows.reduces(axis) ? step : 0;
    step *= rows.reduces(axis) ? static_cast<i64>(like.extents[axis]) : 1;
  }
  return out;
}

class sort_passes {
 public:
  sort_passes(step_list& steps, const options& options, u32 axes, const std::optional<array>& offsets)
      : steps_(steps), options_(options), rows_{.reduced_axes = axes, .offsets = offsets, .yields = yield::mapped} {}

  void add(sort_records records) {
    const u64 on_chip = longest_row_on_chip(ordered_bits_of(records), records.in.device->capabilities());
    if (steps_.is_host() || (!rows_.offsets && rows_.length_in(records.in.extents) <= on_chip))
      return sort_by_whole_keys(algorithm_of<short_sort_family>(), records, {});
    if (rows_.offsets || suits_merging(records)) return merge(records);
    if (is_guarded(records.in)) {
      const array counts = count(records.in);
      add_passes(records, counts);
      return fill_tails(records, counts);
    }
    const std::optional<array> declined =
        suits_buckets(records) && is_plain(records.in) ? sort_in_buckets(records) : std::nullopt;
    if (declined) records.in = limited(records.in, *declined);
    add_passes(std::move(records), declined);
  }

  static bool is_plain(const input& in) { return !in.map && in.extents.rank() == 1; }

  /// Whether the bucket sort is worth trying, once the input `is_plain`. It needs a GPU's workgroups, so a
  /// CPU gets it only from settings that a caller gives.
  bool suits_buckets(const sort_records& records) const {
    constexpr u64 least_key_bytes = 16 << 20;
    const sort_column& key = records.columns[0];
    const u64 size = size_of(records.in.extents);
    if (steps_.is_host() || rows_.offsets) return false;
    if (records.in.device->info().kind == device_kind::cpu && !options_.settings) return false;
    const auto is_value = [](const sort_column& c) { return c.key_bits == 0; };
    return !is_guarded(records.in) && rows_.length_in(records.in.extents) == size && key.key_bits >= 32 &&
           key.key_bits == key_bits_of(key.type) && size * bytes_of(key.type) >= least_key_bytes &&
           std::ranges::all_of(std::span(records.columns).subspan(1), is_value);
  }

 private:
  struct placed_column {
    std::size_t index;
    array to;
  };
  struct sorter {
    const algorithm& kernels;
    u32 key_bits;
    std::optional<array> workspace = {};
  };

  /// Each radix pass takes two or three launches, which a merge of this many elements outlasts.
  bool suits_merging(const sort_records& records) const {
    constexpr u64 elements_for_each_unit = 128, least_passes = 3;
    const u64 passes = divide_up(records.key_bits(), digit_bits), size = size_of(records.in.extents);
    return passes >= least_passes && can_merge(records, 0) &&
           size <= passes * elements_for_each_unit * records.in.device->capabilities().compute_units;
  }

  void merge(const sort_records& records) {
    const u64 size = size_of(records.in.extents);
    sort_by_whole_keys(algorithm_of<merge_family>(), records,
                       steps_.temporary(scalar::uint32, merge_workspace_words(size, size, ordered_bits_of(records))));
  }

  /// Gives the count that is left for the radix passes, unless the records or the device's bindings do not suit.
  std::optional<array> sort_in_buckets(const sort_records& records) {
    const u64 length = size_of(records.in.extents);
    input in{records.in.device, length, {}, nullptr};
    ordering order{{}, 1, records.columns[0].descending, records.columns[0].output.has_value()};
    order.spreads_floats = records.columns[0].holds_floats || is_floating(records.columns[0].type);
    std::vector<array> outputs;
    for (std::size_t i = 0; i < records.columns.size(); ++i) {
      const sort_column& c = records.columns[i];
      const operand& o = records.in.operands[i];
      const bool is_position = o.kind == &iota_operand && o.where.offset == 0 && o.where.steps[0] == 1 && i != 0 &&
                               c.output && bytes_of(c.type) >= 4 && !is_floating(c.type) &&
                               &c == &records.columns.back();
      if (!is_position && (o.kind != &buffer_operand || (c.output && c.output->type != c.type))) return {};
      if (i != 0 && !c.output) continue;
      if (c.output) outputs.push_back(*c.output);
      if (is_position) order.index_type = c.output->type;
      if (!is_position) order.types.push_back(c.type), in.operands.push_back(o);
    }
    const device_capabilities& device = in.device->capabilities();
    const u32 words = record_words(order);
    const byte_range largest{0, 4 * words * bucket_room(length)};
    if (words > most_record_words ||
        !largest.fits(round_down(device.max_allocation_bytes, backend::binding_alignment), device.max_binding_bytes) ||
        in.operands.size() + outputs.size() + bucket_sort_extras >= kernels::most_bindings(device))
      return {};
    for (const u64 size : {words * region_room(length), words * bucket_room(length), u64{1}})
      outputs.push_back(steps_.temporary(scalar::uint32, size));
    steps_.add({algorithm_of<bucket_family>(), nullptr, options_},
               {in, {.yields = yield::mapped, .order = std::make_shared<const ordering>(std::move(order))}, outputs});
    return outputs.back();
  }

  /// With `counts`, only that many records of each row are left after the first pass.
  void add_passes(sort_records records, const std::optional<array>& counts) {
    const auto passes = static_cast<u32>(divide_up(records.key_bits(), digit_bits));
    std::vector<std::array<array, 2>> sides(records.columns.size());
    for (u32 pass = 0; pass < passes; ++pass) {
      const u32 left = passes - 1 - pass;
      std::vector<placed_column> moved;
      for (std::size_t i = 0; i < records.columns.size(); ++i) {
        const sort_column& c = records.columns[i];
        if (left == 0 ? c.output.has_value() : is_needed(records, i, (pass + 1) * digit_bits))
          moved.push_back({i, left == 0 ? *c.output : side(c, sides[i], left % 2, records.in.extents)});
      }
      add_pass(records, pass * digit_bits, moved);
      if (left != 0) records.in = next_input(records, moved, counts);
    }
  }

  /// Whether a column is wanted, or has bits of the key from `first_bit` on.
  static bool is_needed(const sort_records& records, std::size_t column, u32 first_bit) {
    u32 end = 0;
    for (const sort_column& c : std::span(records.columns).subspan(column)) end += c.key_bits;
    return records.columns[column].output || (records.columns[column].key_bits != 0 && end > first_bit);
  }

  /// Passes write a column to two places in turn, of which its output can be the first.
  array side(const sort_column& c, std::array<array, 2>& both, u32 which, const shape& extents) {
    if (which == 0 && c.output && c.output->type == c.type) return *c.output;
    if (!both[which].data) both[which] = steps_.temporary(c.type, extents);
    return both[which];
  }

  /// `input_for` makes the input that moves some columns. If bindings are short, they are moved in several steps.
  void add_step(const sorter& with, std::span<const placed_column> moved,
                const std::function<input(std::span<const placed_column>)>& input_for) {
    const input in = without_unused_operands(input_for(moved));
    std::vector<array> outputs;
    for (const placed_column& c : moved) outputs.push_back(c.to);
    if (with.workspace) outputs.push_back(*with.workspace);
    const task what{with.kernels, nullptr, options_};
    grouping rows = rows_;
    rows.order = std::make_shared<const ordering>(ordering{.types = {}, .key_bits = with.key_bits});
    if (moved.size() == 1 || steps_.excess_bindings(what, {in, rows, outputs}) == 0)
      return steps_.add(what, {in, rows, outputs});
    add_step(with, moved.first(moved.size() / 2), input_for);
    add_step(with, moved.subspan(moved.size() / 2), input_for);
  }

  /// A record that does not count has a further bit above its key. An index counts from where the kernel says that its
  /// segment begins.
  void sort_by_whole_keys(const algorithm& kernels, const sort_records& records,
                          const std::optional<array>& workspace) {
    std::vector<placed_column> wanted;
    for (std::size_t i = 0; i < records.columns.size(); ++i) {
      if (records.columns[i].output) wanted.push_back({i, *records.columns[i].output});
    }
    std::vector members{records.in};
    if (rows_.offsets) members.push_back({nullptr, {}, {{{nullptr, scalar::uint32, {}}, &supplied_operand}}, nullptr});
    add_step({kernels, ordered_bits_of(records), workspace}, wanted, [&](std::span<const placed_column> moved) {
      composer map(members);
      const std::optional<ir::value> counts = map.take_guard();
      bit_string key = records.key_of(map.parts);
      if (counts) key.append(as_word(!*counts), 1);
      ir::values results = key.words;
      for (const placed_column& c : moved) {
        const bool is_index = records.columns[c.index].is_index;
        for (ir::value part : records.output_parts(map.parts, c.index, c.to.type)) {
          if (is_index && rows_.offsets) part = part - ir::cast(map.parts.back(), scalar::uint32, c.to.type);
          results.push_back(counts ? select(*counts, part, absent_part(map.b, c.to.type, is_index)) : part);
        }
      }
      return map.with(results);
    });
  }

  /// The digit's place in its word is a number, so the passes over one word share their kernels.
  void add_pass(const sort_records& records, u32 first_bit, std::span<const placed_column> all) {
    std::array members{records.in, number_input(scalar::uint32, first_bit % 32)};
    bool is_stored = false;
    const auto digit_in = [&](const composer& map) {
      return is_stored ? map.parts.back() : records.key_of(map.parts).words[first_bit / 32] >> (map.parts.back() & 31);
    };
    // A pass also binds a column, its output and the scratch. If the key leaves no room, its digits are stored first.
    const u32 most = kernels::most_bindings(records.in.device->capabilities());
    if (kernels::binding_count(records.in.operands) + 2 > most) {
      composer map(members);
      const input digits = without_unused_operands(map.with({digit_in(map)}));
      is_stored = kernels::binding_count(digits.operands) + 3 > most;
      if (is_stored) members[1] = input_of(steps_.temporary(scalar::uint32, digits.extents));
      if (is_stored) steps_.assign(members[1].operands[0], digits);
    }
    add_step({algorithm_of<radix_family>(), digit_bits}, all, [&](std::span<const placed_column> moved) {
      composer map(members);
      ir::values results{digit_in(map)};
      for (const placed_column& c : moved) {
        for (const ir::value part : records.output_parts(map.parts, c.index, c.to.type)) results.push_back(part);
      }
      return map.with(results);
    });
  }

  /// A column that is no longer needed reads as 0.
  input next_input(const sort_records& records, std::span<const placed_column> moved,
                   const std::optional<array>& counts) const {
    input in{records.in.device, records.in.extents, {}, nullptr, &input_binder()};
    for (const sort_column& c : records.columns)
      in.operands.push_back({{nullptr, c.type, stretch({}, in.extents)}, &unused_operand});
    for (const placed_column& c : moved) in.operands[c.index] = stored(c.to);
    if (!counts) return in;
    if (counts->where.size() == 1 && in.extents[0] == size_of(in.extents)) return limited(in, *counts);
    const std::array members{in, positions_along(in, rows_, scalar::uint32), input_of(*counts)};
    composer map(members);
    const auto position = map.parts.end() - 2;
    map.require(position[0] < position[1]);
    return map.with({map.parts.begin(), position});
  }

  /// The records of each row that count. The first pass drops the others.
  array count(const input& in) {
    composer map({&in, 1});
    const grouping rows{rows_.reduced_axes, {}, true};
    array counts = steps_.temporary(scalar::uint32, rows.result_shape(in.extents));
    steps_.add({axis_reduction(), op::sum_as<u32>.bind<u32>().op, options_},
               {without_unused_operands(map.with({map.b.word(1)})), rows, {&counts, 1}});
    return counts;
  }

  void fill_tails(const sort_records& records, const array& counts) {
    const std::array members{positions_along(records.in, rows_, scalar::uint32), input_of(counts)};
    for (const sort_column& c : records.columns) {
      if (!c.output) continue;
      composer map(members);
      map.require(map.parts[0] >= map.parts[1]);
      steps_.assign(*c.output,
                    map.with(ir::values(ir::parts_of(c.output->type), absent_part(map.b, c.output->type, c.is_index))));
    }
  }

  step_list& steps_;
  const options& options_;
  const grouping rows_;
};

}  // namespace wavefold::detail
