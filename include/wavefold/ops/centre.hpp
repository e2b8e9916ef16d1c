// The running mean that deviations are measured from. It has more digits than the inputs, or close inputs would lose as
// many digits of their variance as they share.
#pragma once

#include <bit>
#include <memory>
#include <span>

#include "wavefold/ops/precision.hpp"

namespace wavefold::detail {

/// How many items of a batch are valid.
struct batch_count {
  batch_count(const batch& items, scalar real)
      : whole(count_of(items)),
        divisor(ir::cast(items.size() == 1 ? whole.owner->word(1) : greater(whole, 1), scalar::uint32, real)),
        reciprocal(1 / divisor),
        divides_exactly(items.size() == 1 || std::has_single_bit(whole.known().value_or(0))) {}

  ir::value whole, divisor, reciprocal;
  bool divides_exactly;
};

/// One component's mean, as some fields of a state. Deviations count in a unit that keeps their squares in range.
class centre : immovable {
 public:
  using fields = std::span<const ir::value>;

  struct lifted {
    ir::values state;
    ir::values deviations;  ///< From a number near the mean. Those of items that are not valid are 0.
    ir::value sum;          ///< Of the deviations.
  };

  struct merged {
    ir::values state;
    ir::value gap;  ///< The second mean less the first, in the new unit.
    /// Each side's unit in the new one. They are absent where the unit is fixed.
    ir::value a_unit = {}, b_unit = {};
  };

  centre(scalar from, scalar real) : from_(from), real_(real) {}
  virtual ~centre() = default;

  virtual ir::values identity(ir::builder& b) const = 0;
  virtual lifted lift(const batch& items, std::size_t part, const batch_count& count) const = 0;
  /// The new mean is that of the side with more elements, plus `share` of the gap. A step of at most half the gap
  /// cannot cancel the mean that it starts from, so an outlier costs no digits wherever it lies.
  virtual merged merge(fields a, fields b, ir::value b_leads, ir::value share) const = 0;
  /// The unit's power of two, as a signed int32.
  virtual ir::value power(fields state) const = 0;

 protected:
  const scalar from_, real_;
};

/// The state is the mean's head and tail, and then the unit's biased exponent if the inputs need a unit.
class float_centre final : public centre {
  enum { head, tail, exponent };

 public:
  using centre::centre;

  ir::values identity(ir::builder& b) const override {
    ir::values state(2, b.real(type(), 0));
    if (has_unit()) state.push_back(b.word(1));
    return state;
  }

  lifted lift(const batch& items, std::size_t part, const batch_count& count) const override {
    ir::values numbers;
    for (const item& i : items) numbers.push_back(select(i.valid, ir::cast(i.parts[part], from_, real_), 0));
    lifted out{identity(*count.whole.owner), {}, {}};
    ir::value scale;
    if (has_unit()) {
      out.state[exponent] = exponent_above(numbers);
      scale = with_exponent(2 * bias() - out.state[exponent], type());
    }
    const ir::value sum =
        has_unit() ? sum_of_products(numbers, ir::values(numbers.size(), scale)) : sum_pairwise(numbers);
    const ir::value guess = sum * count.reciprocal;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const ir::value deviation = has_unit() ? fma(numbers[i], scale, guess * -1.0) : numbers[i] - guess;
      out.deviations.push_back(select(items[i].valid, deviation, 0));
    }
    out.sum = sum_pairwise(out.deviations);
    out.state[head] = guess;
    out.state[tail] = out.sum * count.reciprocal;
    if (count.divides_exactly) return out;
    // Equal inputs must leave a tail of exactly 0, so the head is corrected before anything is divided for the tail.
    out.state[head] = rounded({guess, out.state[tail]});
    out.state[tail] = (out.sum - (out.state[head] - guess) * count.divisor) * count.reciprocal;
    return out;
  }

  merged merge(fields a, fields b, ir::value b_leads, ir::value share) const override {
    merged out{identity(*share.owner), {}};
    twofold first{a[head], a[tail]};
    twofold second{b[head], b[tail]};
    if (has_unit()) {
      const ir::value larger = out.state[exponent] = greater(a[exponent], b[exponent]);
      const auto unit = [&](fields side) {
        return with_exponent(greater(side[exponent] + bias(), larger) - larger, type());
      };
      first = times_exactly(first, out.a_unit = unit(a));
      second = times_exactly(second, out.b_unit = unit(b));
    }
    out.gap = (second.head - first.head) + (second.tail - first.tail);
    const ir::value start = select(b_leads, second.head, first.head);
    const ir::value step = fma(out.gap, share, select(b_leads, second.tail, first.tail));
    // An infinite mean has no gap to move along; a plain sum keeps its sign, or gives NaN for both signs.
    out.state[head] = select(is_finite(out.gap), start + step, first.head + second.head);
    out.state[tail] = step - (out.state[head] - start);
    return out;
  }

  struct pooled {
    ir::values state;
    ir::value gap, unit;  ///< This lane's mean less the team's, and its unit, both in the team's unit.
  };

  /// The mean of a team, in which this lane has `count` of `total` items. A first guess is corrected by the gaps to it.
  pooled pool(fields own, ir::value count, ir::value total, const team_exchange& team) const {
    pooled out{identity(*count.owner), {}, count.owner->real(type(), 1)};
    if (has_unit()) {
      const ir::value largest = out.state[exponent] = team.greatest(own[exponent]);
      out.unit = with_exponent(greater(own[exponent] + bias(), largest) - largest, type());
    }
    const twofold mean = times_exactly({own[head], own[tail]}, out.unit);
    const ir::value share = 1 / total, guess = team.sums({mean.head * count})[0] * share;
    const ir::value sum = team.sums({(mean.head - guess + mean.tail) * count})[0];
    // As in `lift`, equal inputs must leave a tail of exactly 0.
    out.state[head] = rounded({guess, sum * share});
    out.state[tail] = (sum - (out.state[head] - guess) * total) * share;
    out.gap = mean.head - out.state[head] + (mean.tail - out.state[tail]);
    return out;
  }

  ir::value power(fields state) const override {
    return has_unit() ? state[exponent] - bias() : state[head].owner->word(0);
  }

  /// Brings a number of units back to a plain number.
  ir::value unscaled(ir::value units, fields state) const {
    return has_unit() ? units * with_exponent(state[exponent], type()) : units;
  }
  ir::value mean(fields state) const { return unscaled(rounded({state[head], state[tail]}), state); }

 private:
  ir::type type() const { return ir::type_of(real_); }
  u32 bias() const { return ir::exponent_bias(type()); }
  bool has_unit() const { return spans_range_of(from_, real_); }

  /// That of the sum of the sizes, since GPUs add twice as fast as they compare. It is clamped so that the scale is a
  /// normal number. Infinities and NaNs land on the top, where nothing rescales them.
  ir::value exponent_above(ir::values numbers) const {
    for (ir::value& x : numbers) x = absolute(x);
    return lesser(greater(exponent_of(sum_pairwise(std::move(numbers))), 1), 2 * bias() - 1);
  }
};

/// For integers with more digits than the working type. The state is the integer nearest to the mean, counted from the
/// type's lowest, and the rest of the mean. Integers are subtracted before they are rounded.
class integer_centre final : public centre {
  enum { pivot, offset };

 public:
  using centre::centre;

  ir::values identity(ir::builder& b) const override {
    return {b.constant(ir::type_of(from_), 0), b.real(ir::type_of(real_), 0)};
  }

  lifted lift(const batch& items, std::size_t part, const batch_count& count) const override {
    const auto key = [&](const item& i) { return i.parts[part] - ir::lowest_of(from_); };
    const ir::value least = fold_items(items, ir::lesser, ~u64{0}, key);
    const auto height = [&](const item& i) { return to_real(key(i) - least); };
    const ir::value guess = sum_of(items, height) * count.reciprocal;
    lifted out{{least, guess}, {}, {}};
    for (const item& i : items) out.deviations.push_back(select(i.valid, (height(i) - guess) * scale, 0));
    out.sum = sum_pairwise(out.deviations);
    return out;
  }

  merged merge(fields a, fields b, ir::value b_leads, ir::value share) const override {
    const ir::value apart = to_real(greater(a[pivot], b[pivot]) - lesser(a[pivot], b[pivot]));
    const ir::value gap = select(b[pivot] < a[pivot], negate(apart), apart) + (b[offset] - a[offset]);
    const ir::value step = select(b_leads, b[offset], a[offset]) + gap * share;
    const ir::value whole = floor(step + 0.5);
    const ir::value size = unary(ir::opcode::to_integer, a[pivot].type(), absolute(whole));
    return {{select(b_leads, b[pivot], a[pivot]) + select(is_negative(whole), 0 - size, size), step - whole},
            gap * scale};
  }

  ir::value power(fields state) const override { return state[pivot].owner->word(unit_power); }

 private:
  /// In this unit a float holds the sum of the squares of any 64-bit deviations.
  static constexpr u32 unit_power = 40;
  static constexpr double scale = 1.0 / (u64{1} << unit_power);

  ir::value to_real(ir::value whole) const { return unary(ir::opcode::to_float, ir::type_of(real_), whole); }
};

using centre_ptr = std::unique_ptr<const centre>;

inline centre_ptr centre_for(scalar from, scalar real) {
  if (is_floating(from) || bytes_of(from) < bytes_of(real)) return centre_ptr(new float_centre(from, real));
  return centre_ptr(new integer_centre(from, real));
}

}  // namespace wavefold::detail
