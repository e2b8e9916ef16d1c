// What the kernels of the bucket sort share: records, the scale of keys, and declining.
#pragma once

#include "wavefold/algorithms/sort/buckets/spec.hpp"
#include "wavefold/ir/bits.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/kernels/team_scan.hpp"
#include "wavefold/ops/extremum.hpp"

namespace wavefold::detail::kernels {

/// Spreads the keys between two over 0..2^31, and never puts a greater key before a lesser. Floats are spread by their
/// values, in which common distributions are smooth.
class key_scale {
 public:
  key_scale(value least, value greatest, bool of_floats) : least_(least), greatest_(greatest), of_floats_(of_floats) {
    if (of_floats) {
      const value width = from_ordered_bits(greatest) - from_ordered_bits(least);
      factor_ = 0x1.fffcp30 / width;
      is_usable_ = is_finite(width) && is_finite(factor_) && least < greatest;
    } else {
      shift_ =
          ir::countl_zero((greatest - least) | 1, least.type() == ir::type::int64 ? scalar::uint64 : scalar::uint32);
      spent_bits_ = ir::lesser(32 * ir::words_of(least.type()) - 1 - shift_, 31);
      factor_ =
          0x80000000U / (((top_word(greatest) | least.owner->word(0x7fffffffU) >> spent_bits_) >> 16 | 0x8000U) + 1)
          << 16;
    }
  }

  value operator()(value key) const {
    return within(ir::lesser(ir::greater(key, least_), greatest_), least_.owner->word(0));
  }

  /// For a key between the two. Equal integers are spread by a `fraction` of 32 bits.
  value within(value key, value fraction) const {
    if (!of_floats_) return multiply_high(top_word(key) | (fraction >> 1 >> spent_bits_), factor_);
    const value scaled = (from_ordered_bits(key) - from_ordered_bits(least_)) * factor_;
    return select(is_usable_, ir::lesser(ir::unary(ir::opcode::to_integer, ir::type::int32, scaled), 0x7fffffffU), 0);
  }

  /// Whether no two different keys can fall into one of that many equal parts.
  value tells_apart(u32 parts) const { return of_floats_ ? least_ == greatest_ : greatest_ - least_ < parts / 2; }

 private:
  value top_word(value key) const { return ir::to_words(values{(key - least_) << shift_}).back(); }

  value least_, greatest_, factor_, shift_, is_usable_;
  value spent_bits_;  ///< One less than the bits of the top word that keys take.
  bool of_floats_;
};

class bucket_context : public context {
 protected:
  explicit bucket_context(const bucket_spec& what)
      : context(what, what.results.size() + bucket_sort_extras),
        own(what),
        lanes(what.lanes()),
        a(declare_arguments<bucket_arguments>()),
        scratch(bind(ir::access::write)),
        group(b, what.tuning, what.device, *what.op),
        lane(group.index()),
        bounds_(what.key_words() == 2 ? scalar::uint64 : scalar::uint32),
        bounds_group_(b, what.tuning, what.device, bounds_) {}

  enum class extra : std::size_t { regions, buckets, declined_length };

  ir::buffer memory_of(extra which) const { return sinks[own.results.size() + static_cast<std::size_t>(which)]; }
  value start_of(extra which) const { return g.sinks[own.results.size() + static_cast<std::size_t>(which)].first; }

  /// A kernel's own words of shared memory follow those of the collectives.
  u32 own_shared() const { return own.collective_words(); }
  generated_kernel finish_as(std::string_view role, u32 shared_words) const {
    return finish(group.pinned_subgroup_size(), own_shared() + shared_words)
        .in_role(role)
        .within_registers(most_sort_registers);
  }

  value key_in(const values& record) const { return own.key_words() == 2 ? join(record[0], record[1]) : record[0]; }

  values record_at(value position) const {
    values words;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const scalar type = spec.operands[i].type;
      const values parts = load_element(*this, i, g.operands[i].first + position * g.operands[i].reduced_steps[0]);
      const value key = i == 0 ? sort_key(parts[0], type) : value{};
      const values more =
          i == 0 ? ir::to_words(values{own.order->descending ? ~key : key}) : stored_words(parts, {&type, 1})[0];
      words.insert(words.end(), more.begin(), more.end());
      if (i == 0 && own.has_position()) words.push_back(position);
    }
    return words;
  }

  /// Records of three words are not aligned for a vector.
  values record_in(extra room, value index) const {
    const u32 words = own.words();
    return words == 3 ? load_words(memory_of(room), start_of(room) + 3 * index, 3)
                      : load_run(memory_of(room), start_of(room) / words + index, words);
  }
  void store_record(extra room, value index, const values& record) const {
    record.size() == 3 ? store_words(memory_of(room), start_of(room) + 3 * index, record)
                       : store_run(memory_of(room), start_of(room) / record.size() + index, record);
  }

  /// The least and the greatest of all lanes' keys, in every lane.
  values bounds_of(const values& keys) {
    batch items;
    for (const value key : keys) items.push_back({{key}, b.truth(true), b.word(0)});
    return bounds_.finish(bounds_group_.all_reduce_teams({bounds_.lift(items)}, lanes, 1)[0]);
  }

  key_scale scale_between(const values& bounds) const { return {bounds[0], bounds[1], own.order->spreads_floats}; }
  key_scale sampled_scale() {
    const values words = load_words(scratch, b.word(bucket_scratch::range), 2 * own.key_words());
    return scale_between({key_in(words), key_in({words.begin() + own.key_words(), words.end()})});
  }

  /// Where a count lies if each lane scans several. One word in 33 is padding, against conflicts between banks.
  static value spaced(value index, u32 each) { return each > 2 ? index + index / 32 : index; }

  /// Replaces counts in shared memory by the sums of those before them, and gives the sum of all. Each lane takes
  /// neighbouring counts, and `visit` is given the index, the count and the new word of each.
  template <std::invocable<value, value, value> Visit>
  value scan_shared(u32 at, u32 count, const Visit& visit) {
    const u32 each = std::max(count / lanes, 1U);
    const value first = lane * each, is_mine = count >= lanes ? b.truth(true) : lane < count;
    values counts;
    for (u32 i = 0; i < each; ++i)
      counts.push_back(select(is_mine, shared_load(spaced(first % count, each), at + i), 0));
    const value lane_bits = b.word(static_cast<u32>(std::countr_zero(lanes)));
    const scanned sums = team_scan(group, spec.tuning, spec.device, *spec.op,
                                   lane_bits)({fold_halves(counts, [](value x, value y) { return x + y; })});
    ir::when(is_mine, [&] {
      value before = sums.before[0];
      for (u32 i = 0; i < each; ++i) {
        shared_store(spaced(first, each), before, at + i);
        visit(first + i, counts[i], std::exchange(before, before + counts[i]));
      }
    });
    group.barrier();
    return sums.total[0];
  }

  void clear_shared(u32 at, u32 count) {
    ir::loop(lane, count, lanes, [&](value i) { shared_store(i, b.word(0), at); });
  }

  void decline() { memory_of(extra::declined_length).atomic_max(start_of(extra::declined_length), g.length); }

  const bucket_spec& own;
  const u32 lanes;
  const bucket_arguments<value> a;
  const ir::buffer scratch;
  workgroup group;
  const value lane;

 private:
  const minmax_reducer bounds_;
  workgroup bounds_group_;
};

}  // namespace wavefold::detail::kernels
