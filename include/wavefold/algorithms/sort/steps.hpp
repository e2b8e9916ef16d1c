// The steps of a sort of any layout and size. What the kernels cannot take as it lies goes through temporaries, in
// batches of rows. A row that no binding holds is sorted in blocks, which a bitonic network then merges.
#pragma once

#include "wavefold/algorithms/relayout.hpp"
#include "wavefold/algorithms/sort/passes.hpp"
#include "wavefold/data/overlap.hpp"
#include "wavefold/data/slicing.hpp"

namespace wavefold::detail {

class row_sorter {
 public:
  /// The rows lie along one axis, or along all of them. Segments divide one row that `takes_segments`.
  row_sorter(step_list& steps, const options& options, u32 axes, std::optional<array> offsets = {})
      : steps_(steps), options_(options), rows_{axes}, offsets_(std::move(offsets)) {}

  static bool takes_segments(const sort_records& records, const array& offsets) {
    return records.in.extents.rank() == 1 && records.in.extents[0] <= longest_row(records) &&
           merges_segments(records, offsets);
  }

  void add(const sort_records& records) {
    if (const std::optional<sort_records> flat = as_one_axis(records))
      return row_sorter(steps_, options_, 1).add(*flat);
    const u64 length = rows_.length_in(records.in.extents), most = longest_row(records);
    if (length <= most && (steps_.is_host() || is_direct(records)))
      return sort_passes(steps_, options_, rows_.reduced_axes, offsets_).add(records);
    const u64 rows = size_of(records.in.extents) / length;
    if (rows == 1 || size_of(records.in.extents) <= most) return add_through_temporaries(records, length > most);
    std::size_t axis = 0;
    while (rows_.reduces(axis) || records.in.extents[axis] == 1) ++axis;
    const u64 entries = records.in.extents[axis],
              each = std::max<u64>(most / (size_of(records.in.extents) / entries), 1);
    for (u64 first = 0; first < entries; first += each)
      add(part_of(records, axis, first, std::min(each, entries - first)));
  }

 private:
  /// Below this many elements the cache hides a bad layout.
  static constexpr u64 least_to_transpose = 1 << 16;

  /// One row in several axes, if every operand and output steps evenly through them.
  std::optional<sort_records> as_one_axis(sort_records records) const {
    const u64 size = size_of(records.in.extents);
    if (records.in.extents.rank() < 2 || rows_.length_in(records.in.extents) != size) return {};
    bool is_even = true;
    const auto flatten = [&](layout& where) {
      const std::optional<layout> flat = try_to_reshape(where, size);
      is_even = is_even && flat;
      where = flat.value_or(where);
    };
    for (operand& o : records.in.operands) flatten(o.where);
    for (sort_column& c : records.columns) {
      if (c.output) flatten(c.output->where);
    }
    records.in.extents = size;
    return is_even ? std::optional(std::move(records)) : std::nullopt;
  }

  /// The most elements of one binding and one launch. On a driver that cuts long loops, a workgroup's run is bounded
  /// too.
  static u64 longest_row(const sort_records& records) {
    const device_capabilities& device = records.in.device->capabilities();
    u64 widest = 4;
    for (const sort_column& c : records.columns)
      widest = std::max<u64>({widest, bytes_of(c.type), c.output ? bytes_of(c.output->type) : 0});
    if (records.in.device->info().backend == "host") return u64{1} << 31;
    const u64 bytes = round_down(std::min({device.max_binding_bytes, device.max_allocation_bytes, u64{1} << 31}),
                                 backend::binding_alignment);
    // A pass may read four columns. With few bindings they are copied into one, which must hold them all.
    if (kernels::most_bindings(device) < 6) widest *= 4;
    return std::min({bytes / widest, device.max_work, device.cuts_long_loops ? u64{1} << 23 : ~u64{0}});
  }

  static bool is_bound(const input& in, const array& a) {
    if (!a.data) return a.where.span().last - a.where.span().first < u64{1} << 30;
    const byte_range bytes = byte_range::of(a.where.span(), bytes_of(a.type));
    return bytes.fits(a.data->part_bytes, in.device->capabilities().max_binding_bytes);
  }

  bool is_direct(const sort_records& records) const {
    const input& in = records.in;
    const auto is_readable = [&](const operand& o) {
      return !lies_across(o.where) && (o.kind->is_image() || is_bound(in, reachable(o)));
    };
    const auto is_writable = [&](const sort_column& c) {
      return !c.output || (!lies_across(c.output->where) && is_bound(in, *c.output));
    };
    // The bucket sort saves more than a copy costs.
    if (!sort_passes::is_plain(in) &&
        sort_passes(steps_, options_, rows_.reduced_axes, offsets_).suits_buckets(records))
      return false;
    // The temporaries between passes are row-major.
    return !rounds(in) && !lies_across(layout::dense(in.extents)) && std::ranges::all_of(in.operands, is_readable) &&
           std::ranges::all_of(records.columns, is_writable) && size_of(in.extents) <= longest_row(records);
  }

  /// Whether neighbours in a row are far apart, though some elements are not.
  bool lies_across(const layout& where) const {
    const std::size_t along = rows_.last_reduced(where.extents);
    if (where.size() < least_to_transpose || magnitude(where.steps[along]) <= 4) return false;
    for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
      if (where.extents[axis] > 1 && magnitude(where.steps[axis]) - 1 < magnitude(where.steps[along]) - 1) return true;
    }
    return false;
  }

  static sort_records part_of(sort_records records, std::size_t axis, u64 first, u64 count) {
    const auto narrow = [&](layout& where) { where = sliced(where, first, count, 1, static_cast<i64>(axis)); };
    records.in.extents[axis] = count;
    for (operand& o : records.in.operands) narrow(o.where);
    for (sort_column& c : records.columns) {
      if (c.output) narrow(c.output->where);
    }
    return records;
  }

  /// Rows one after another, as {rows, length} and in the input's shape.
  std::pair<layout, layout> rows_in_turn(const input& in) const {
    const u64 length = rows_.length_in(in.extents), rows = size_of(in.extents) / length;
    std::array<u64, max_rank> nesting{};
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) nesting[axis] = rows_.reduces(axis) ? 1 : 0;
    return {layout::dense(rows == 1 ? shape{length} : shape{rows, length}), dense_in_order(in.extents, nesting)};
  }

  std::pair<array, array> temporary_like(const input& in, scalar type) {
    const auto [flat, shaped] = rows_in_turn(in);
    const array memory = steps_.temporary(type, flat.extents);
    return {memory, {memory.data, type, shaped}};
  }

  /// The layout as {rows, length}, if the array can stand in for such a temporary. Positions may repeat in each row.
  std::optional<layout> in_place_of_temporary(const input& in, const array& given) const {
    auto [flat, shaped] = rows_in_turn(in);
    const bool repeats = !given.data && flat.extents.rank() == 2;
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
      const i64 step = repeats && !rows_.reduces(axis) ? 0 : shaped.steps[axis];
      if (in.extents[axis] != 1 && given.where.steps[axis] != step) return {};
    }
    flat.offset = given.where.offset;
    if (repeats) flat.steps[0] = 0;
    return is_bound(in, given) ? std::optional(flat) : std::nullopt;
  }

  /// The operand that a column merely repeats, if the sort can read that in place of a copy.
  std::optional<operand> operand_for(const sort_records& given, std::size_t column) const {
    const input& in = given.in;
    std::size_t part = given.first_part_of(column);
    if (in.map) {
      const ir::function& map = *in.map->whole();
      if (map.code[map.results[part]].op != ir::opcode::parameter) return {};
      part = static_cast<std::size_t>(map.code[map.results[part]].immediate);
    }
    auto o = in.operands.begin();
    for (; part >= o->kind->parts(o->type); ++o) part -= o->kind->parts(o->type);
    const auto is_overwritten = [&](const sort_column& c) { return c.output && may_overlap(*c.output, *o); };
    if ((o->kind != &buffer_operand && o->kind != &iota_operand) || o->moved.shift || ir::parts_of(o->type) != 1 ||
        o->type != given.columns[column].type || std::ranges::any_of(given.columns, is_overwritten))
      return {};
    const std::optional<layout> flat = in_place_of_temporary(in, *o);
    return flat ? std::optional(operand{{o->data, o->type, *flat}, o->kind}) : std::nullopt;
  }

  /// One column, in which every record counts. An index may be widened.
  static input column_of(const sort_records& given, std::size_t column, scalar type) {
    composer map({&given.in, 1});
    const std::optional<ir::value> counts = map.take_guard();
    ir::values parts = given.output_parts(map.parts, column, type);
    for (ir::value& part : parts)
      part = counts ? select(*counts, part, absent_part(map.b, type, given.columns[column].is_index)) : part;
    return map.with(parts);
  }

  /// Whether records with equal keys may differ in this column. NaNs are one key.
  static bool shows_ties(const sort_column& c) { return c.key_bits == 0 || is_floating(c.type); }

  /// In blocks, a record that does not count is ordered by a column of its own, and the position breaks any tie that
  /// could show.
  void add_through_temporaries(const sort_records& given, bool in_blocks) {
    sort_records copy{{given.in.device, rows_in_turn(given.in).first.extents, {}, nullptr, &input_binder()}, {}};
    const auto add_column = [&](sort_column c, const input& from) {
      const auto [flat, shaped] = temporary_like(given.in, c.type);
      steps_.assign(shaped, without_unused_operands(from));
      copy.in.operands.push_back(stored(flat));
      copy.columns.push_back(std::move(c));
      return shaped;
    };
    if (is_guarded(given.in)) {
      composer map({&given.in, 1});
      add_column({scalar::boolean, 1}, map.with({!*map.take_guard()}));
    }
    std::vector<std::pair<array, array>> deliveries;
    for (std::size_t i = 0; i < given.columns.size(); ++i) {
      const auto& [own_type, key_bits, descending, output, is_index, holds_floats] = given.columns[i];
      sort_column c{own_type, key_bits, descending, {}, is_index, holds_floats};
      if (in_blocks && output && c.is_index) c.type = output->type;
      const std::optional<operand> uncopied = in_blocks ? std::nullopt : operand_for(given, i);
      if (uncopied) copy.in.operands.push_back(*uncopied), copy.columns.push_back(c);
      array sorted = uncopied ? array{} : add_column(c, column_of(given, i, c.type));
      if (!output) continue;
      const std::optional<layout> direct = in_blocks ? std::nullopt : in_place_of_temporary(given.in, *output);
      if (direct) copy.columns.back().output = array{output->data, output->type, *direct};
      if (!direct && !in_blocks)
        std::tie(copy.columns.back().output.emplace(), sorted) = temporary_like(given.in, output->type);
      if (!direct) deliveries.emplace_back(*output, array{sorted.data, output->type, sorted.where});
    }
    if (in_blocks && std::ranges::any_of(given.columns, shows_ties)) {
      const u64 length = size_of(given.in.extents);
      const scalar type = length >> 32 == 0 ? scalar::uint32 : scalar::uint64;
      const std::array positions{positions_along(given.in, rows_, type)};
      composer map(positions);
      add_column({type, static_cast<u32>(std::bit_width(length - 1))}, map.with(map.parts));
    }
    if (in_blocks) {
      merge_blocks(copy);
    } else {
      if (is_guarded(given.in)) copy = guarded_by_first_column(copy);
      sort_passes(steps_, options_, 1U << (copy.in.extents.rank() - 1), offsets_).add(copy);
    }
    for (const auto& [to, from] : deliveries) steps_.assign(to, input_of(from));
  }

  /// The passes then drop the records that do not count, and need no bit for them.
  static sort_records guarded_by_first_column(sort_records records) {
    composer map({&records.in, 1});
    map.require(!map.parts[0]);
    records.in = map.with({map.parts.begin() + 1, map.parts.end()});
    records.columns.erase(records.columns.begin());
    return records;
  }

  /// Sorts one row in place. It is not stable. The network's stages that reach between blocks are assignments, and a
  /// sort of each block stands for all those within it.
  void merge_blocks(const sort_records& all) {
    const u64 length = all.in.extents[0], block = std::bit_floor(longest_row(all));
    const auto sort_blocks = [&] {
      for (u64 first = 0; first < length; first += block) {
        sort_records part = part_of(all, 0, first, std::min(block, length - first));
        for (std::size_t i = 0; i < part.columns.size(); ++i) part.columns[i].output = part.in.operands[i];
        row_sorter(steps_, options_, 1).add_through_temporaries(part, false);
      }
    };
    sort_blocks();
    for (u64 half = block; half < length; half *= 2) {
      for (u64 apart = half; apart >= block; apart /= 2) {
        for (u64 middle = apart; middle < length; middle += 2 * apart) {
          for (u64 upper = middle; upper < std::min(middle + apart, length); upper += block) {
            const u64 count = std::min(block, length - upper);
            exchange(all,
                     apart == half ? sliced(all.in, 2 * middle - upper - 1, count, -1)
                                   : sliced(all.in, upper - apart, count, 1),
                     sliced(all.in, upper, count, 1));
          }
        }
      }
      sort_blocks();
    }
  }

  /// Puts in order each record of one part of the row, and the one at its place in a later part.
  void exchange(const sort_records& all, const input& earlier, const input& later) {
    const array swaps = steps_.temporary(scalar::int8, later.extents);
    // The key is compared a column at a time, from the least significant, so that few bindings suffice. The last column
    // is part of the key, and sets every flag.
    for (std::size_t i = all.columns.size(); i-- > 0;) {
      if (all.columns[i].key_bits == 0) continue;
      const std::array pair{input_of(earlier.operands[i]), input_of(later.operands[i])};
      composer map(pair);
      const sort_records one{{}, {all.columns[i]}};
      const ir::values lower = one.key_of({map.parts[0]}).words, higher = one.key_of({map.parts[1]}).words;
      const ir::value falls = kernels::is_less(higher, lower);
      if (i + 1 != all.columns.size()) map.require(falls || kernels::is_less(lower, higher));
      steps_.assign(swaps, map.with({as_word(falls)}));
    }
    for (std::size_t i = 0; i < all.columns.size(); ++i) {
      const array &lower = earlier.operands[i], &higher = later.operands[i],
                  held = steps_.temporary(lower.type, later.extents);
      steps_.assign(held, input_of(lower));
      steps_.assign(lower, masked(input_of(higher), input_of(swaps)));
      steps_.assign(higher, masked(input_of(held), input_of(swaps)));
    }
  }

  step_list& steps_;
  const options& options_;
  const grouping rows_;
  const std::optional<array> offsets_;
};

}  // namespace wavefold::detail
