// Reads order statistics off rows whose keys have been sorted.
#pragma once

#include "wavefold/algorithms/select/spec.hpp"
#include "wavefold/algorithms/sort/algorithm.hpp"

namespace wavefold::detail {

/// The narrowest of the two types that holds every number up to `greatest`.
constexpr scalar word_type_for(u64 greatest) { return greatest >> 32 == 0 ? scalar::uint32 : scalar::uint64; }

/// A ranker's keys as a sort holds them, without the low bits that are always 0.
class short_keys {
 public:
  explicit short_keys(const rank_rule& rule) : order(rule) {}

  scalar type() const {
    const u32 bits = order.key_bits();
    return bits == 8 ? scalar::uint8 : bits == 16 ? scalar::uint16 : bits <= 32 ? scalar::uint32 : scalar::uint64;
  }
  ir::value of(ir::value element) const { return order.key_for(element) >> order.spare_bits(); }
  ir::value whole(ir::value key) const { return key << order.spare_bits(); }

  const ranker order;
};

/// Temporaries for the keys of all the rows, one row after another, and for picks their positions.
class sorted_rows {
 public:
  /// The outputs have the rows in row-major order. `axis` is that of the ranks, if they have one.
  sorted_rows(step_list& steps, const options& options, const ranking& ranks, std::span<const array> outputs,
              std::size_t axis, u64 entries, u64 longest_row)
      : key(ranks.rule),
        position_type(word_type_for(longest_row)),
        steps_(steps),
        options_(options),
        ranks_(ranks),
        outputs_(outputs),
        axis_(axis),
        entries_(std::max<u64>(entries, 1)),
        keys_(steps.temporary(key.type(), entries_ + 1)),
        positions_(ranks.rule.picks ? steps.temporary(position_type, entries_) : array{}) {}

  /// Sorts along the axes. The records' last columns are to be the key and, for picks, the position. The key counts
  /// only if it is `compared`.
  void sort(sort_records records, u32 axes, bool compared) const {
    if (size_of(records.in.extents) == 0) return;
    std::array<u64, max_rank> nesting{};
    for (std::size_t axis = 0; axis < max_rank; ++axis) nesting[axis] = axes >> axis & 1;
    const layout where = dense_in_order(records.in.extents, nesting);
    records.columns.push_back({key.type(), compared ? key.order.key_bits() : 0, false,
                               array{keys_.data, key.type(), where}, false, is_floating(ranks_.rule.type)});
    if (ranks_.rule.picks)
      records.columns.push_back({position_type, 0, false, array{positions_.data, position_type, where}});
    records.in = without_unused_operands(std::move(records.in));
    records.in.along = nullptr;
    row_sorter(steps_, options_, axes).add(records);
  }

  /// That of the outputs, with one element for each row.
  shape row_shape() const {
    shape out = outputs_[0].where.extents;
    if (ranks_.has_axis) out[axis_] = 1;
    return out;
  }

  /// `bounds` has that shape, and two uint64 components: where a row begins, and how many of its elements count.
  void read_off(const input& bounds) const { ranks_.rule.picks ? read_picks(bounds) : read_quantiles(bounds); }

  /// For rows that are together but not in order: selects from the segments between the offsets, with `kernels`.
  void search(const task& kernels, const array& offsets, const input& bounds) const {
    const std::array stored_keys{input_of(keys_)};
    composer element(stored_keys);
    const input in = element.with({key.order.element_for(key.whole(element.parts[0]))});
    const grouping groups{.reduced_axes = 1, .offsets = offsets, .ranks = std::make_shared<const ranking>(ranks_)};
    std::array<u64, max_rank> nesting{};
    if (ranks_.has_axis) nesting[axis_] = 1;
    std::vector<array> found;
    std::vector<input> fields;
    for (const array& output : outputs_) {
      found.push_back(steps_.temporary(output.type, groups.result_shape(in.extents)));
      fields.push_back(input_of({found.back().data, output.type, dense_in_order(output.where.extents, nesting)}));
    }
    steps_.add(kernels, {in, groups, found});
    if (!ranks_.rule.picks) return steps_.assign(outputs_[0], fields[0]);
    fields[1] = gathered(input_of(positions_), places(bounds, fields[1]), scalar::uint64);
    composer map(fields);
    const ir::value is_found = *map.take_guard();
    write(outputs_, map.with({map.parts[0], index(is_found, map.parts[1])}));
  }

  const short_keys key;
  const scalar position_type;

 private:
  /// The q that one launch's arguments carry.
  static constexpr std::size_t fractions_in_a_launch = 25;

  /// If bindings are short, each output takes a step.
  void write(std::span<const array> to, const input& from) const {
    const task what{assignment(), nullptr, options_};
    const grouping each = grouping::elementwise();
    if (steps_.excess_bindings(what, {from, each, to}) == 0) return steps_.add(what, {from, each, to});
    for (std::size_t i = 0; i < to.size(); ++i) {
      composer map({&from, 1});
      steps_.add(what, {without_unused_operands(map.with({map.parts[i]})), each, to.subspan(i, 1)});
    }
  }

  shape rank_shape() const {
    shape out = row_shape();
    for (std::size_t axis = 0; axis < out.rank(); ++axis)
      out[axis] = axis == axis_ && ranks_.has_axis ? ranks_.count : 1;
    return out;
  }

  /// The place of each rank in the temporaries. One past its row's end does not count.
  static input places(const input& bounds, const input& ranks) {
    const std::array members{bounds, ranks};
    composer map(members);
    map.require(map.parts[2] < map.parts[1]);
    return map.with({map.parts[0] + map.parts[2]});
  }

  ir::value index(ir::value is_found, ir::value position) const {
    return select(is_found, ir::cast(position, position_type, scalar::uint64), no_index);
  }

  input keys_from(u64 first) const { return sliced(input_of(keys_), first, entries_, 1); }

  void read_picks(const input& bounds) const {
    const input at = places(bounds, iota_input(bounds.device, scalar::uint64, rank_shape()));
    const std::array picks{gathered(zipped({keys_from(0), input_of(positions_)}), at, scalar::uint64)};
    composer map(picks);
    const ir::value is_found = *map.take_guard();
    const ir::value element = key.order.element_for(select(is_found, key.whole(map.parts[0]), ~u64{0}));
    write(outputs_, map.with({ir::cast(element, key.order.type, outputs_[0].type), index(is_found, map.parts[1])}));
  }

  /// The bits of each q. They travel as launch arguments, since a copy from the host could not be captured.
  input fractions(const std::shared_ptr<device_engine>& device) const {
    const std::vector<double>& all = ranks_.fractions;
    const auto number = [&](std::size_t i) {
      return number_input(scalar::uint64, std::bit_cast<u64>(all[std::min(i, all.size() - 1)]));
    };
    if (all.size() == 1) return number(0);
    const array table = steps_.temporary(scalar::uint64, all.size());
    for (std::size_t first = 0; first < all.size(); first += fractions_in_a_launch) {
      const u64 count = std::min(fractions_in_a_launch, all.size() - first);
      std::vector members{iota_input(device, scalar::uint32, count)};
      for (std::size_t i = 0; i < fractions_in_a_launch; ++i) members.push_back(number(first + i));
      const auto choose = [](composer& map) {
        ir::value bits = map.parts[1];
        for (u32 i = 1; i < fractions_in_a_launch; ++i) bits = select(map.parts[0] == i, map.parts[1 + i], bits);
        return ir::values{bits};
      };
      steps_.assign({table.data, table.type, sliced(table.where, first, count, 1)},
                    composed(members, memo("fractions"), choose));
    }
    return input_of({table.data, table.type, layout::dense(rank_shape())});
  }

  void read_quantiles(const input& bounds) const {
    const std::array asked{bounds, fractions(bounds.device)};
    composer begin({&bounds, 1});
    const input at = composed(asked, memo("places"), [](composer& place) {
      return ir::values{place.parts[0] + quantile_place(place.parts[2], place.parts[1]).rank};
    });
    const std::array members{asked[0], asked[1], gathered(zipped({keys_from(0), keys_from(1)}), at, scalar::uint64),
                             gathered(keys_from(0), begin.with({begin.parts[0]}), scalar::uint64)};
    const auto interpolate = [&](composer& map, ir::value /*counts*/) {
      const ir::value count = map.parts[1], fraction = map.parts[2], least = key.whole(map.parts[5]);
      const ir::value lower = select(key.order.is_nan_key(least), least, key.whole(map.parts[3]));
      return ir::values{quantile_bits(key.order, lower, key.whole(map.parts[4]), fraction, count)};
    };
    memo known("quantiles");
    known.add(std::string_view(best_key_reducer(ranks_.rule).key));
    // Written as integers, so that no driver can flush a subnormal.
    const array bits{outputs_[0].data, key.order.in_doubles ? scalar::uint64 : scalar::uint32, outputs_[0].where};
    write({&bits, 1}, composed_with_guard(members, std::move(known), interpolate));
  }

  step_list& steps_;
  const options& options_;
  const ranking& ranks_;
  const std::span<const array> outputs_;
  const std::size_t axis_;
  const u64 entries_;
  const array keys_;  ///< With one to spare, so that every key has a successor.
  const array positions_;
};

}  // namespace wavefold::detail
