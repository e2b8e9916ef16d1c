// log(sum(exp(x))) in one pass, as the largest number plus log1p of the others' exponentials relative to its own.
#pragma once

#include "wavefold/ir/transcendental.hpp"
#include "wavefold/ops/precision.hpp"

namespace wavefold::detail {

/// The state is the largest number, and the head and tail of the sum of exp(x - origin) over the others. The largest is
/// left out because its term would round the small ones away. The origin is the whole number nearest to it, so sorted
/// input rescales the sum, and rounds it, only when the earlier terms shrink by e or more. A NaN shows in the sum.
class logsumexp_reducer final : public reducer {
  enum { top, head, tail };

 public:
  logsumexp_reducer(scalar from, scalar to) : from_(from), real_(ir::type_of(to)) {
    describe("logsumexp", {to}, from, to);
  }

  ir::values identity(ir::builder& b) const override {
    return {b.constant(real_, minus_infinity()), b.real(real_, 0), b.real(real_, 0)};
  }

  /// The device's own exponential loses digits in proportion to its argument. Taken from the runner-up, the terms that
  /// lose many are too small to matter, and one careful exponential moves their sum to the origin.
  ir::values lift(const batch& items) const override {
    ir::values state = identity(*items[0].valid.owner);
    ir::values losers;
    const auto [first, second] = knock_out(items, losers);
    state[top] = first;
    if (!losers.empty()) {
      const ir::value runner_up = lesser(second, largest_finite());
      for (ir::value& x : losers) x = exponential(ir::opcode::exp2, (x - runner_up) * std::numbers::log2e);
      // Only a second +inf passes this bound, and it must not turn into NaN when multiplied by 0.
      const ir::value sum = lesser(sum_pairwise(losers), items.size());
      state[head] = sum * raised_exponential(lesser(runner_up, first) - origin_of(first));
    }
    state[head] = nan_if(is_nan(first), state[head]);
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::values high = select(b[top] < a[top], a, b);
    const ir::values low = select(b[top] < a[top], b, a);
    const ir::value origin = origin_of(high[top]);
    const ir::value factor = raised_exponential(origin_of(low[top]) - origin);
    const twofold moved{low[head] * lowering * factor, low[tail] * lowering * factor};
    const twofold sum =
        plus(plus({high[head], high[tail]}, moved), with_no_tail(raised_exponential(low[top] - origin)));
    return {high[top], sum.head, sum.tail};
  }

  /// Of the lanes that tie for the largest number, all but one add its term.
  ir::values combine_team(const ir::values& own, const team_exchange& team) const override {
    const ir::value largest = team.greatest(own[top]), origin = origin_of(largest), is_lower = own[top] < largest;
    const ir::value moved = (own[head] + own[tail]) * lowering * raised_exponential(origin_of(own[top]) - origin);
    const ir::value term = select(is_lower, raised_exponential(own[top] - origin), 0);
    const ir::values sums = team.sums({moved + term, select(is_lower, 0, largest.owner->real(real_, 1))});
    const twofold sum = plus(with_no_tail(sums[0]), with_no_tail((sums[1] - 1) * raised_exponential(largest - origin)));
    return {largest, sum.head, sum.tail};
  }

  ir::values finish(const ir::values& state) const override {
    const ir::value largest = state[top];
    const ir::value others =
        (state[head] + state[tail]) * (raised_exponential(origin_of(largest) - largest) * lowering);
    // Here log1p changes nothing, and a device might flush a term that the result can show.
    const ir::value is_tiny = is_within(largest, lowering) && is_within(others, 1);
    const ir::value tiny = times_power_of_two(fma(largest, 1 / lowering, others), largest.owner->word(0 - raised_by));
    return {select(is_tiny, tiny, largest + ir::log1p(others * lowering))};
  }

 private:
  /// Terms are held times 2 to this power, so that many which would each be subnormal still add up.
  static constexpr u32 raised_by = 64;
  static constexpr double lowering = 0x1p-64;

  struct leaders {
    ir::value first, second;  ///< The second is never -inf or NaN.
  };

  /// Every number but the largest loses exactly once.
  leaders knock_out(const batch& items, ir::values& losers) const {
    const ir::value lowest = items[0].valid.owner->real(real_, -largest_finite());
    std::vector<leaders> entrants;
    for (const item& i : items)
      entrants.push_back({replace_if(!i.valid, minus_infinity(), ir::cast(i.parts[0], from_, results[0])), lowest});
    return fold_pairwise(std::move(entrants), [&](const leaders& a, const leaders& b) {
      const ir::value b_wins = a.first < b.first;
      const ir::value winner = select(b_wins, b.first, a.first);
      // By bits, since a driver may turn a pair of selects into a minimum and a maximum, which both drop a NaN.
      losers.push_back(from_bits(to_bits(a.first) ^ to_bits(b.first) ^ to_bits(winner)));
      return leaders{winner, greater(select(b_wins, b.second, a.second), losers.back())};
    });
  }

  double largest_finite() const { return real_ == ir::type::float32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023; }
  u64 minus_infinity() const { return ir::sign_bit(real_) | ir::infinity_bits(real_); }
  static ir::value origin_of(ir::value largest) { return floor(largest + 0.5); }

  /// 2^raised_by e^gap, for a gap of at most 1, and 0 for a NaN, which two equal infinities give. The gap is reduced
  /// here because Vulkan's own exponential may lose 2 ulp for each unit of its argument.
  ir::value raised_exponential(ir::value gap) const {
    const double exponent_of_one = ir::exponent_bias(real_) + raised_by;
    const ir::value bounded = greater(-exponent_of_one * std::numbers::ln2, gap);
    // Adding this rounds to a whole number, and leaves the power's biased exponent in the last digits.
    const ir::value rounder = constant_for(gap, 0x1.8p23, 0x1.8p52) + exponent_of_one;
    const ir::value shifted = fma(bounded, std::numbers::log2e, rounder);
    const ir::value whole = shifted - rounder;
    const ir::value rest = fma(whole, negate(ln2_head_for(gap)), bounded);
    const ir::value fraction = fma(rest, std::numbers::log2e, whole * (ln2_tail_for(gap) * -std::numbers::log2e));
    return normal_exp2(fraction) * with_exponent(ir::to_words({&shifted, 1})[0], real_);
  }

  scalar from_;
  ir::type real_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_logsumexp(scalar_list from, scalar_list to) {
  return make_reducer<logsumexp_reducer>(from[0], to[0]);
}

}  // namespace wavefold::detail
