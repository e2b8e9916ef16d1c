// Reduces by key on the host device, for an operator that only adds or takes maxima. Keys and states are computed a row
// of lanes at a time, and go into a table by a plain loop. `host.hpp` is the check's oracle, and serves other
// operators.
#pragma once

#include "wavefold/algorithms/by_key/host.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/vector_plan.hpp"
#include "wavefold/ir/approximation.hpp"

WAVEFOLD_BEGIN_HOT
namespace wavefold::detail::host {

/// A total for each cell and each field of a built-in operator's state. Floats are added as doubles, and doubles carry
/// their rounding errors, so a long run of either keeps a sum's error bound.
class builtin_table {
 public:
  builtin_table(const vector_states& op, ir::builtin kind, std::size_t cells) : op_(op), kind_(kind), cells_(cells) {
    for (const vector_states::state_field& field : op.fields)
      totals_.emplace_back(cells * (field.type == ir::type::float64 ? 2 : 1));
  }

  void add(std::size_t field, const std::byte* row, std::span<const u32> cells) {
    u64* const totals = totals_[field].data();
    const auto for_each = [=]<class T>(T, const auto& update) {
      const std::size_t count = cells.size();
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < count; ++lane) update(totals[cells[lane]], lane_of<T>(row, lane));
    };
    const ir::type type = op_.fields[field].type;
    if (type == ir::type::float32)
      return for_each(float{}, [](u64& total, float x) { total = ir::bits_of(ir::double_from(total) + x); });
    if (type == ir::type::float64) return for_each(double{}, [this](u64& total, double x) { add_double(total, x); });
    by_lane_size(lane_bytes(type), [&](auto word) {
      kind_ == ir::builtin::add ? for_each(word, [](u64& total, u64 x) { total += x; })
                                : for_each(word, [](u64& total, u64 x) { total = std::max(total, x); });
    });
  }

  void merge(const builtin_table& later) {
    for (std::size_t field = 0; field < totals_.size(); ++field) {
      const ir::type type = op_.fields[field].type;
      for (std::size_t i = 0; i < totals_[field].size(); ++i) {
        u64& total = totals_[field][i];
        const u64 more = later.totals_[field][i];
        if (type == ir::type::float64 && i < cells_) {
          add_double(total, ir::double_from(more));
        } else if (is_float(type)) {
          total = ir::bits_of(ir::double_from(total) + ir::double_from(more));
        } else {
          total = kind_ == ir::builtin::add ? total + more : std::max(total, more);
        }
      }
    }
  }

  u64 state_of(std::size_t cell, std::size_t field) const {
    const ir::type type = op_.fields[field].type;
    const u64 bits = totals_[field][cell];
    if (type == ir::type::float32) return ir::bits_of(static_cast<float>(ir::double_from(bits)));
    // The error of a sum that is not finite is NaN.
    if (type != ir::type::float64 || (~bits & ir::infinity_bits(type)) == 0) return bits;
    return ir::bits_of(ir::double_from(bits) + ir::double_from(totals_[field][cells_ + cell]));
  }

 private:
  /// Knuth's two-sum. The error lies `cells_` further on. Volatile, so that no compiler's flags cancel it.
  void add_double(u64& total, double x) const {
    const double before = ir::double_from(total);
    const volatile double sum = before + x, taken = sum - before, rest = sum - taken;
    const volatile double of_total = before - rest, of_term = x - taken;
    u64& error = (&total)[cells_];
    error = ir::bits_of(ir::double_from(error) + (of_total + of_term));
    total = ir::bits_of(double{sum});
  }

  const vector_states& op_;
  ir::builtin kind_;
  std::size_t cells_;
  std::vector<std::vector<u64>> totals_;
};

class vector_keyed_plan final : public plan_base {
 public:
  vector_keyed_plan(kernel_family family, const input& in, const request& work)
      : plan_base(family),
        op_(work.op),
        plain_(family, op_, {}),
        fields_(*op_),
        code_(trace(in, work.layout.keys)),
        finish_(trace_channels(*op_)) {}

  void run(const call& c) const override {
    const u64 size = size_of(c.in.extents), cells = c.outputs[0].where.size();
    if (cells == 0) return;
    // A table has a further key, for the elements that have none. As a word, a negative key lies beyond it.
    is_builtin() && (cells + cells / c.groups.keys->count) >> 31 == 0 ? tally(c, size, static_cast<std::size_t>(cells))
                                                                      : plain_.run(c);
  }

 private:
  static constexpr u64 most_tables = 16;
  enum parameter : std::size_t { key_count, lowest_edge, bins_in_a_unit };
  /// With bins, the states' fields are followed by the element's `bin_finder::codes`.
  enum result : std::size_t { key, first_field };

  /// The codes that a bin holds.
  struct interval {
    u64 first, size;
  };

  bool is_builtin() const {
    return op_->builtin != ir::builtin::none && std::ranges::all_of(fields_.fields, [](const auto& field) {
             return field.type != ir::type::boolean && field.identity == 0;
           });
  }

  /// An element that has no key gets the number of keys. The key of a bin is a guess, as if the bins were even.
  vector_program trace(const input& in, const key_rule& rule) const {
    const auto rows_of = [&](item element, const ir::values& given) {
      const ir::value x = element.parts[0], none = given[key_count];
      ir::value counts = std::exchange(element.valid, x.owner->truth(true)), found;
      ir::values codes;
      if (rule.has_bins()) {
        codes = bin_finder::traced_codes(rule, x, rule.type);
        counts = counts && codes[2] != 0;
        const ir::value place = (ir::cast(x, rule.type, scalar::float32) - given[lowest_edge]) * given[bins_in_a_unit];
        found = whole_to_word(place - 0.5);
        found = select(found < none, found, 0);
      } else {
        found = ir::cast(x, rule.type, scalar::uint32);
        counts = counts &&
                 (bytes_of(rule.type) == 8 ? ir::cast(x, rule.type, scalar::uint64) < zero_extend(none) : found < none);
      }
      ir::values rows{select(counts, found, none)};
      for (const ir::value field : is_builtin() ? op_->lift({element}) : ir::values{}) rows.push_back(field);
      rows.insert(rows.end(), codes.begin(), codes.end());
      return rows;
    };
    return trace_rows(in, {ir::type::int32, ir::type::float32, ir::type::float32}, rows_of, passed_through::borrowed);
  }

  /// Bins past the elements' range have no edges, and hold nothing. Last comes one for the elements that do not count.
  static std::vector<interval> intervals_of(const bin_finder& finder, u64 bins) {
    std::vector<interval> out(finder.edges.empty() ? 0 : static_cast<std::size_t>(bins + 1));
    for (std::size_t i = 1; i < finder.edges.size(); ++i) {
      const u64 first = finder.edges[i - 1].ceiling;
      out[i - 1] = {first, std::max(finder.edges[i].ceiling, first) - first};
    }
    if (!out.empty()) out.back() = {0, ~u64{0}};
    return out;
  }

  void correct_guesses(const element_rows& rows, const bin_finder& finder, std::span<const interval> bins,
                       std::span<u32> found) const {
    const std::size_t first_code = first_field + fields_.fields.size();
    const std::byte *const floors = rows.result(first_code), *const ceilings = rows.result(first_code + 1);
    const std::size_t count = found.size();
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < count; ++lane) {
      const u64 code = lane_of<u64>(floors, lane);
      const interval& guessed = bins[found[lane]];
      if (code - guessed.first >= guessed.size && &guessed != &bins.back()) [[unlikely]]
        found[lane] = static_cast<u32>(finder.key_of({code, lane_of<u64>(ceilings, lane), 1}));
    }
  }

  /// Gives `use` each row of the program and its elements' keys, which are `keys.count` for those that have none.
  template <std::invocable<const element_rows&, u64, std::span<u32>> Use>
  void for_each_row(const std::vector<input_channel>& channels, const keying& keys, const bin_finder& finder, u64 first,
                    u64 end, const Use& use) const {
    element_rows rows(code_, channels);
    const std::vector<interval> bins = intervals_of(finder, keys.count);
    fill_row(rows.room(key_count), most_lanes, ir::type::int32, keys.count);
    fill_row(rows.room(lowest_edge), most_lanes, ir::type::float32, ir::bits_of(finder.lowest));
    fill_row(rows.room(bins_in_a_unit), most_lanes, ir::type::float32,
             ir::bits_of((static_cast<float>(finder.edges.size()) - 1) / (finder.highest - finder.lowest)));
    std::array<u32, most_lanes> found{};
    rows.for_each_row(first, end, [&](u64 position, std::size_t count) {
      std::memcpy(found.data(), rows.result(key), 4 * count);
      if (keys.rule.has_bins()) correct_guesses(rows, finder, bins, std::span(found).first(count));
      use(rows, position, std::span(found).first(count));
    });
  }

  /// The number of tables depends on the sizes alone, so threads never change a result.
  void tally(const call& c, u64 size, std::size_t cells) const {
    const keying& keys = *c.groups.keys;
    const std::vector<input_channel> channels = input_channel::all_of(c.in, {});
    const bin_finder finder(keys);
    const auto columns = static_cast<std::size_t>(cells / keys.count);
    const u64 parts = std::bit_floor(
        std::clamp<u64>(size / std::max<u64>(2 * thread_group::elements_per_thread, u64{8} * cells), 1, most_tables));
    std::vector<builtin_table> tables(static_cast<std::size_t>(parts), {fields_, op_->builtin, cells + columns});
    const u64 each = round_up(divide_up(size, parts), most_lanes);
    thread_group(hardware_threads()).for_each(parts, size, [&](u64 part) {
      const auto add = [&](const element_rows& rows, u64 position, std::span<u32> places) {
        for (std::size_t lane = 0, column = position % columns; lane < places.size() && columns > 1; ++lane)
          places[lane] =
              static_cast<u32>(places[lane] * columns + std::exchange(column, column + 1 == columns ? 0 : column + 1));
        for (std::size_t field = 0; field < fields_.fields.size(); ++field)
          tables[static_cast<std::size_t>(part)].add(field, rows.result(first_field + field), places);
      };
      for_each_row(channels, keys, finder, part * each, std::min(size, (part + 1) * each), add);
    });
    for (std::size_t part = 1; part < tables.size(); ++part) tables[0].merge(tables[part]);
    c.unfinished ? store_states(tables[0], cells, c.outputs[0]) : finish(tables[0], cells, c.outputs);
  }

  void store_states(const builtin_table& table, std::size_t cells, const array& output) const {
    std::vector<u32> words;
    for (std::size_t cell = 0; cell < cells; ++cell, words.clear()) {
      for (std::size_t field = 0; field < fields_.fields.size(); ++field) {
        for (u32 word = 0; word < ir::words_of(fields_.fields[field].type); ++word)
          words.push_back(static_cast<u32>(table.state_of(cell, field) >> 32 * word));
      }
      store_state(words.data(), words.size(), output, cell);
    }
  }

  void finish(const builtin_table& table, std::size_t cells, std::span<const array> to) const {
    const output_channels outputs(to);
    vector_frame results(finish_, most_lanes);
    for (std::size_t first = 0; first < cells; first += most_lanes) {
      const std::size_t count = std::min(most_lanes, cells - first);
      for (std::size_t field = 0; field < fields_.fields.size(); ++field) {
        for (std::size_t lane = 0; lane < count; ++lane)
          write_lane(results.room(field), lane, fields_.fields[field].type, table.state_of(first + lane, field));
      }
      results.run(count);
      outputs.write(results, first, count);
    }
  }

  reducer_ptr op_;
  keyed_plan plain_;
  vector_states fields_;
  vector_program code_, finish_;
};

}  // namespace wavefold::detail::host
WAVEFOLD_END_HOT
