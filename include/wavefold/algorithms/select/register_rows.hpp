// Selects from rows of up to 32 elements in one launch. Each invocation holds whole rows' keys in registers.
#pragma once

#include "wavefold/algorithms/select/results_kernel.hpp"
#include "wavefold/kernels/sorting_network.hpp"
#include "wavefold/schedule/cutting.hpp"

namespace wavefold::detail {
namespace kernels {

template <class Word>
struct register_rows_arguments {
  sharing<Word> tiles;
  Word wanted;                     ///< The picks, or the quantiles of this launch.
  std::array<Word, 2> rank_steps;  ///< Of each output.
  std::array<Word, rank_rule::most_brackets> fraction_low, fraction_high;
};

class register_rows_kernel : context {
 public:
  explicit register_rows_kernel(const register_rows_spec& what)
      : context(what, what.op->results.size()),
        own_(what),
        order_(what.ranks),
        a_(declare_arguments<register_rows_arguments>()),
        lanes_(what.tuning.workgroup_size),
        lane_(lane_of(*this)) {}

  generated_kernel generate() {
    // Where all elements count, every row has the same places, which are then worked out once.
    for (u32 i = 0; i < order_.brackets && !order_.picks; ++i) place_of(i, b.word(own_.length));
    const share mine = share_of(a_.tiles, group_id(), ir::divide_up(g.outputs, own_.tile_rows()));
    ir::loop(mine.first, mine.end, mine.step, [&](value tile) {
      const value first = tile * own_.tile_rows();
      std::vector<keyed_row> rows;
      for (u32 i = 0; i < own_.loads; ++i)
        rows.push_back(own_.through_shared ? exchange(first) : read(first + i * lanes_ + lane_));
      for (u32 i = 0; i < own_.loads; ++i) {
        const value row = first + i * lanes_ + lane_;
        ir::when(row < g.outputs, [&] { order_.picks ? pick(rows[i], row) : find_quantiles(rows[i], row); });
      }
    });
    return finish(0, own_.shared_words());
  }

 private:
  /// An element that does not count has the greatest key.
  struct keyed_row {
    values keys, counts;

    void add(const values& element) {
      keys.push_back(element[0]);
      counts.push_back(element[1]);
    }
  };

  /// An element's key, and whether it counts. A row past the end is the last again.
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
    return {select(element.valid, order_.key_for(element.parts[0]), ~u64{0}), element.valid};
  }

  keyed_row read(value row) {
    keyed_row out;
    for (u32 j = 0; j < own_.length; ++j) out.add(element_at(row, b.word(j)));
    return out;
  }

  /// Neighbouring lanes load neighbouring elements, and each then takes its row from shared memory.
  keyed_row exchange(value first_row) {
    std::vector<values> loaded;
    for (u32 j = 0; j < own_.length; ++j)
      loaded.push_back(element_at(first_row + (lane_ + j * lanes_) / own_.length, (lane_ + j * lanes_) % own_.length));
    const u32 plane = lanes_ * own_.pitch();
    for (u32 j = 0; j < own_.length; ++j) {
      const value index = lane_ + j * lanes_, slot = index + index / own_.length * (own_.pitch() - own_.length);
      const values words = ir::to_words(loaded[j]);
      for (u32 word = 0; word < own_.element_words(); ++word) ir::shared_store(slot, words[word], word * plane);
    }
    workgroup_barrier(*this);
    keyed_row out;
    for (u32 j = 0; j < own_.length; ++j) {
      values words(order_.key_words() + 1, b.word(1));
      for (u32 word = 0; word < own_.element_words(); ++word)
        words[word] = ir::shared_load(lane_ * own_.pitch(), word * plane + j);
      out.add(ir::from_words(loaded[0], words));
    }
    workgroup_barrier(*this);
    return out;
  }

  void write(std::size_t sink, value row, value rank, const values& words) {
    store_element(sinks[sink], sink_address(sink, kept_coordinates(row)) + rank * a_.rank_steps[sink], words,
                  bytes_of(spec.op->results[sink]));
  }

  /// Each round takes the best of the elements that are left, at four instructions an element.
  void pick(const keyed_row& from, value row) {
    value counted = b.word(0);
    for (u32 j = 0; j < own_.length; ++j) counted = counted | as_word(from.counts[j]) << j;
    const ir::variable left(counted);
    ir::loop(b.word(0), a_.wanted, 1, [&](value rank) {
      const value candidates = left.get();
      value best = ~order_.zero_key(b), position = b.word(~0U);
      for (u32 j = own_.length; j-- > 0;) {
        const value leads = (candidates & 1U << j) != 0 && from.keys[j] <= best;
        best = select(leads, from.keys[j], best);
        position = select(leads, j, position);
      }
      left.set(candidates & ~(b.word(1) << (position & 31)));
      write(0, row, rank, picked_words(order_, best));
      write(1, row, rank, {position, shift_signed(position, 31)});
    });
  }

  value fraction(u32 which) const { return join(a_.fraction_low[which], a_.fraction_high[which]); }
  quantile_place place_of(u32 which, value count) const { return {fraction(which), zero_extend(count)}; }

  /// Each bit of the index halves the keys. An index past the end gives any of them.
  static value key_at(values keys, value index) {
    for (u32 bit = 1; keys.size() > 1; bit *= 2) {
      values kept;
      for (std::size_t i = 0; i < keys.size(); i += 2)
        kept.push_back(select((index & bit) != 0, keys[std::min(i + 1, keys.size() - 1)], keys[i]));
      keys = kept;
    }
    return keys[0];
  }

  void find_quantiles(keyed_row from, value row) {
    value count = b.word(0);
    for (const value counts : from.counts) count = count + as_word(counts);
    sort_by_network(from.keys);
    for (u32 i = 0; i < order_.brackets; ++i) {
      const quantile_place place = place_of(i, count);
      const value lower = select(order_.is_nan_key(from.keys[0]), from.keys[0], key_at(from.keys, low(place.rank)));
      const auto as_it_is = [&] {
        const value x = order_.element_for(lower);
        write(0, row, b.word(i), ir::to_words(values{replace_if(is_nan(x) || count == 0, ir::nan_bits(x.type()), x)}));
      };
      const auto between = [&] {
        const value upper = key_at(from.keys, low(place.rank) + 1);
        const auto in_full = [&] {
          write(0, row, b.word(i), quantile_words(order_, lower, upper, fraction(i), zero_extend(count)));
        };
        if (!order_.keeps_elements() || order_.in_doubles || order_.method != interpolation::linear) return in_full();
        const fixed_point_interpolation quick(order_.element_for(lower), order_.element_for(upper), place.part);
        ir::when(quick.holds, [&] { write(0, row, b.word(i), {quick.bits}); });
        ir::when(!quick.holds, in_full);
      };
      ir::when(b.word(i) < a_.wanted,
               [&] { order_.keeps_elements() ? ir::when(place.part.digits == 0, as_it_is, between) : between(); });
    }
  }

  const register_rows_spec& own_;
  const ranker order_;
  const register_rows_arguments<value> a_;
  const u32 lanes_;
  const value lane_;
};

}  // namespace kernels

/// It appends nothing and gives false unless the kernel serves the space, and every row lies in one binding.
inline bool schedule_register_rows(const register_rows_spec& spec, const built_kernel& built, iteration_space whole,
                                   const launch_target& target) {
  if (!suits_registers(whole) || whole.length() != spec.length || whole.kept_rank() > spec.kept_rank ||
      whole.reduced_rank > spec.reduced_rank)
    return false;
  const ranking& ranks = *whole.ranks;
  const launch_policy& policy = target.policy;
  kernels::register_rows_arguments<u32> a{};
  const std::span sinks = std::span(whole.accesses).subspan(whole.first_sink());
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    a.rank_steps[i] = static_cast<u32>(sinks[i].record);
    sinks[i].record *= static_cast<i64>(ranks.count - 1);
  }
  const u64 tiles_each = max_iterations / ((ranks.count + 1) * spec.loads);
  const u64 most_rows = std::min(policy.max_work / spec.length, policy.max_groups * tiles_each * spec.tile_rows());
  std::vector<iteration_space> pieces;
  const std::function<bool(const iteration_space&)> add = [&](const iteration_space& rows) {
    std::optional<axis_cut> cut;
    if (misfit(rows, policy.max_binding_bytes) != nullptr || rows.outputs() > most_rows) {
      if (rows.outputs() == 1 || pieces.size() > 64 * max_parts) return false;
      cut = cut_evenly(rows, parts_needed{1, 2}, policy);
    }
    if (!cut) pieces.push_back(rows);
    return !cut || (add(cut->part(rows, 0)) && add(cut->part(rows, 1)));
  };
  if (!add(whole)) return false;

  const u64 together = spec.ranks.picks ? ranks.count : spec.ranks.brackets;
  for (const iteration_space& piece : pieces) {
    const u64 tiles = divide_up(piece.outputs(), spec.tile_rows());
    const u64 busy = policy.compute_units * divide_up(spec.resident_lanes, spec.tuning.workgroup_size);
    const u64 groups = std::max(std::min({tiles, busy, policy.max_groups}), divide_up(tiles, tiles_each));
    a.tiles = policy.share(tiles, groups);
    for (u64 first = 0; first < ranks.count; first += together) {
      a.wanted = static_cast<u32>(std::min(together, ranks.count - first));
      for (u32 i = 0; i < a.wanted && !spec.ranks.picks; ++i) {
        const u64 bits = std::bit_cast<u64>(ranks.fractions[static_cast<std::size_t>(first) + i]);
        a.fraction_low[i] = static_cast<u32>(bits);
        a.fraction_high[i] = static_cast<u32>(bits >> 32);
      }
      std::vector<strided_access> places(piece.sinks().begin(), piece.sinks().end());
      for (strided_access& sink : places) {
        const i64 step = sink.record / static_cast<i64>(std::max<u64>(ranks.count - 1, 1));
        sink.first += first * static_cast<u64>(step);
        sink.record = step * (a.wanted - 1);
      }
      launch_writer(built, piece, places, target).launch(groups, a);
    }
  }
  return true;
}

}  // namespace wavefold::detail
