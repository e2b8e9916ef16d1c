// Means, from sums that neither overflow nor lose an integer's digits.
#pragma once

#include "wavefold/ops/precision.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// Each part is summed twice: scaled up, so that no partial sum is subnormal, and scaled down, for when that overflows.
/// The state is those sums, each with its rounding error, and then the count. A driver's built-in addition merges such
/// states too; it only leaves the few roundings of its own tree uncorrected.
class float_mean_reducer final : public reducer {
 public:
  float_mean_reducer(scalar from, scalar to)
      : from_(from), real_(working_type(from, to)), sums_per_part_(spans_range_of(from, real_) ? 2 : 1) {
    describe("mean", {to}, from, to);
    builtin = ir::builtin::add;
    is_compensated = true;
  }

  ir::values identity(ir::builder& b) const override {
    ir::values state(2 * sums_per_part_ * ir::parts_of(from_), b.real(ir::type_of(real_), 0));
    state.push_back(b.constant(ir::type::int64, 0));
    return state;
  }

  ir::values lift(const batch& items) const override {
    ir::builder& b = *items[0].valid.owner;
    ir::values state = identity(b);
    for (u32 part = 0; part < ir::parts_of(from_); ++part) {
      ir::values numbers;
      for (const item& i : items) numbers.push_back(select(i.valid, ir::cast(i.parts[part], part_of(from_), real_), 0));
      const auto sum_times = [&](double scale) {
        return sum_of_products(numbers, ir::values(numbers.size(), b.real(ir::type_of(real_), scale)));
      };
      if (sums_per_part_ == 1) {
        state[2 * part] = sum_pairwise(numbers);
      } else {
        state[4 * part] = sum_times(static_cast<double>(u64{1} << raised_by()));
        state[4 * part + 2] = sum_times(0x1p-64);
      }
    }
    state.back() = zero_extend(count_of(items));
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::values state;
    for (std::size_t at = 0; at + 1 < a.size(); at += 2) {
      const twofold sum = plus({a[at], a[at + 1]}, {b[at], b[at + 1]});
      state.insert(state.end(), {sum.head, sum.tail});
    }
    state.push_back(a.back() + b.back());
    return state;
  }

  ir::values finish(const ir::values& state) const override {
    const ir::value count = ir::cast(state.back(), scalar::uint64, real_);
    ir::values parts;
    for (std::size_t at = 0; at + 1 < state.size(); at += 2 * sums_per_part_) {
      const ir::value mean =
          sums_per_part_ == 1 ? rounded({state[at], state[at + 1]}) / count : from_scaled(&state[at], count);
      parts.push_back(ir::cast(nan_if(state.back() == 0, mean), real_, part_of(results[0])));
    }
    return parts;
  }

 private:
  u32 raised_by() const { return ir::fraction_bits(ir::type_of(real_)) + 1; }

  ir::value from_scaled(const ir::value* sums, ir::value count) const {
    const ir::value raised = sums[0] + sums[1];
    const ir::value fits = is_finite(raised);
    return times_power_of_two_saturating(select(fits, raised, rounded({sums[2], sums[3]})) / count,
                                         select(fits, count.owner->word(0 - raised_by()), 64));
  }

  scalar from_, real_;
  std::size_t sums_per_part_;
};

/// The state is the exact sum of each 16-bit digit, and then the count. No carry is needed below 2^47 elements.
class integer_mean_reducer final : public sum_reducer {
 public:
  integer_mean_reducer(scalar from, scalar to)
      : sum_reducer(from, to), from_(from), digits_(std::max(bytes_of(from) / 2, 1U)) {
    describe("mean", {to}, from, to);
  }

  ir::values identity(ir::builder& b) const override { return ir::values(digits_ + 1, b.constant(ir::type::int64, 0)); }

  ir::values lift(const batch& items) const override {
    ir::values state;
    for (u32 place = 0; place < digits_; ++place)
      state.push_back(sign_extend(sum_of(items, [&](const item& i) { return digit_of(i, place); })));
    state.push_back(zero_extend(count_of(items)));
    return state;
  }

  ir::values finish(const ir::values& state) const override {
    // The sum is upper 2^64 + lower, both signed, and upper is 0 whenever the sum fits 64 bits.
    ir::value lower = state[0];
    ir::value upper = shift_signed(lower, 63);
    for (u32 place = 1; place < digits_; ++place) {
      const ir::value term = state[place] << 16 * place;
      lower = lower + term;
      upper = upper + shift_signed(state[place], 64 - 16 * place) + zero_extend(as_word(lower < term));
    }
    const auto real = [&](ir::value whole) { return ir::cast(whole, scalar::int64, results[0]); };
    const ir::value sum = digits_ == 1 ? real(lower) : real(upper + (lower >> 63)) * 0x1p64 + real(lower);
    return {nan_if(state.back() == 0, sum / real(state.back()))};
  }

 private:
  /// The top digit of a signed integer has its sign.
  ir::value digit_of(const item& i, u32 place) const {
    const ir::value word = to_words(std::span(i.parts).first(1))[place / 2];
    if (digits_ == 1) return word;
    if (place % 2 == 0) return word & 0xffff;
    return place + 1 == digits_ && is_signed_integer(from_) ? shift_signed(word, 16) : word >> 16;
  }

  scalar from_;
  u32 digits_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_mean(scalar_list from, scalar_list to) {
  if (is_floating(from[0])) return make_reducer<float_mean_reducer>(from[0], to[0]);
  return make_reducer<integer_mean_reducer>(from[0], to[0]);
}

}  // namespace wavefold::detail
