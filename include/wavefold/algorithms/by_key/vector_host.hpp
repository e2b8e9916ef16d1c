// Reduces by key on the host device, for an operator that only adds or takes maxima. Keys and states are computed a row
// of lanes at a time, and go into a table by a plain loop. `host.hpp` is the check's oracle, and serves other
// operators.
#pragma once

#include "wavefold/algorithms/by_key/host.hpp"
#include "wavefold/algorithms/family.hpp"
#include "wavefold/host/element_rows.hpp"
#include "wavefold/host/vector_plan.hpp"
#include "wavefold/ir/approximation.hpp"

namespace wavefold::detail::host {

/// A total for each cell and each field of a built-in operator's state. Floats are added as doubles, and doubles carry
/// their rounding errors, so a long run of either keeps a sum's error bound.
class builtin_table {
 public:
  builtin_table(const vector_states& op, ir::builtin kind, std::size_t cells) : op_(op), kind_(kind), cells_(cells) {
    for (const vector_states::state_field& field : op.fields)
      totals_.emplace_back(cells * (field.type == ir::type::float64 ? 2 : 1));
  }

  void add(std::size_t field, const std::byte* row, std::span<const std::size_t> cells) {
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

  void words_of_state(std::size_t cell, u32* to) const {
    for (std::size_t field = 0; field < totals_.size(); ++field) {
      const ir::type type = op_.fields[field].type;
      u64 bits = totals_[field][cell];
      if (type == ir::type::float32) bits = ir::bits_of(static_cast<float>(ir::double_from(bits)));
      // The error of a sum that is not finite is NaN.
      if (type == ir::type::float64 && (~bits & ir::infinity_bits(type)) != 0)
        bits = ir::bits_of(ir::double_from(bits) + ir::double_from(totals_[field][cells_ + cell]));
      for (u32 word = 0; word < ir::words_of(type); ++word) *to++ = static_cast<u32>(bits >> 32 * word);
    }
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
        states_(*op_),
        code_(trace(in, work.layout.keys)) {}

  void run(const call& c) const override {
    const u64 size = size_of(c.in.extents), cells = c.outputs[0].where.size();
    if (cells == 0) return;
    is_builtin() ? tally(c, size, static_cast<std::size_t>(cells)) : plain_.run(c);
  }

 private:
  static constexpr u64 most_tables = 16;
  enum result : std::size_t { floor, ceiling, has_floor, counts, guess, first_field };

  bool is_builtin() const {
    return op_->builtin != ir::builtin::none && std::ranges::all_of(fields_.fields, [](const auto& field) {
             return field.type != ir::type::boolean && field.identity == 0;
           });
  }

  /// It takes the lowest edge and the bins in a unit, from which it guesses the bin as if they were even.
  vector_program trace(const input& in, const key_rule& rule) const {
    return trace_rows(in, {ir::type::float32, ir::type::float32}, [&](item element, const ir::values& given) {
      ir::values rows = bin_finder::traced_codes(rule, element.parts[0], rule.type);
      rows.push_back(std::exchange(element.valid, element.valid.owner->truth(true)));
      rows.push_back(
          rule.has_bins()
              ? whole_to_word((ir::cast(element.parts[0], rule.type, scalar::float32) - given[0]) * given[1] - 0.5)
              : rows.back());
      for (const ir::value field : is_builtin() ? op_->lift({element}) : ir::values{}) rows.push_back(field);
      return rows;
    });
  }

  static std::size_t key_or_none(u64 key, const std::byte* valid, std::size_t lane, u64 none) {
    return static_cast<std::size_t>(std::min(key | ~static_cast<u64>(lane_of<i32>(valid, lane)), none));
  }

  static void find_keys(const element_rows& rows, u64 none, std::span<std::size_t> found) {
    const std::byte *const keys = rows.result(floor), *const valid = rows.result(counts);
    const std::size_t count = found.size();
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < count; ++lane)
      found[lane] = key_or_none(lane_of<u64>(keys, lane), valid, lane, none);
  }

  static void find_bins(const element_rows& rows, const bin_finder& finder, u64 none, std::span<std::size_t> found) {
    const std::byte *const floors = rows.result(floor), *const valid = rows.result(counts);
    const std::byte *const guesses = rows.result(guess), *const signs = rows.result(has_floor);
    const std::span edges(finder.edges);
    for (std::size_t lane = 0; lane < found.size(); ++lane) {
      const u64 code = lane_of<u64>(floors, lane), bin = lane_of<u32>(guesses, lane), sign = lane_of<u64>(signs, lane);
      const bool is_right =
          bin + 1 < edges.size() && sign != 0 && code >= edges[bin].ceiling && code < edges[bin + 1].ceiling;
      found[lane] = key_or_none(is_right ? bin : finder.key_of({code, lane_of<u64>(rows.result(ceiling), lane), sign}),
                                valid, lane, none);
    }
  }

  /// Gives `use` each row of the program and its elements' keys, which are `keys.count` for those that have none.
  template <std::invocable<const element_rows&, u64, std::span<std::size_t>> Use>
  void for_each_row(const std::vector<input_channel>& channels, const keying& keys, const bin_finder& finder, u64 first,
                    u64 end, const Use& use) const {
    element_rows rows(code_, channels);
    const std::size_t bins = std::max<std::size_t>(finder.edges.size(), 1) - 1;
    fill_row(rows.room(0), most_lanes, ir::type::float32, ir::bits_of(finder.lowest));
    fill_row(rows.room(1), most_lanes, ir::type::float32,
             ir::bits_of(static_cast<float>(bins) / (finder.highest - finder.lowest)));
    std::array<std::size_t, most_lanes> found{};
    rows.for_each_row(first, end, [&](u64 position, std::size_t count) {
      bins != 0 ? find_bins(rows, finder, keys.count, std::span(found).first(count))
                : find_keys(rows, keys.count, std::span(found).first(count));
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
      const auto add = [&](const element_rows& rows, u64 position, std::span<std::size_t> places) {
        for (std::size_t lane = 0, column = position % columns; lane < places.size() && columns > 1; ++lane)
          places[lane] = places[lane] * columns + std::exchange(column, column + 1 == columns ? 0 : column + 1);
        for (std::size_t field = 0; field < fields_.fields.size(); ++field)
          tables[static_cast<std::size_t>(part)].add(field, rows.result(first_field + field), places);
      };
      for_each_row(channels, keys, finder, part * each, std::min(size, (part + 1) * each), add);
    });
    for (std::size_t part = 1; part < tables.size(); ++part) tables[0].merge(tables[part]);
    std::vector<u32> words(states_.words());
    states_.deliver(
        [&](u64 cell) { return tables[0].words_of_state(static_cast<std::size_t>(cell), words.data()), words.data(); },
        c);
  }

  reducer_ptr op_;
  keyed_plan plain_;
  vector_states fields_;
  many_states states_;
  vector_program code_;
};

}  // namespace wavefold::detail::host
