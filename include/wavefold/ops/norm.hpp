// Norms. Squares are summed at a power-of-two scale, which is exact, so that they neither overflow nor underflow.
#pragma once

#include "wavefold/ops/extremum.hpp"

namespace wavefold::detail {

/// The state is a biased exponent, and the sum of the squares of the numbers divided by that power of two.
class norm2_reducer final : public reducer {
 public:
  norm2_reducer(scalar from, scalar to) : from_(part_of(from)), real_(ir::type_of(to)) {
    describe("norm2", {to}, from, to);
  }

  ir::values identity(ir::builder& b) const override { return {b.word(1), b.real(real_, 0)}; }

  ir::values lift(const batch& items) const override {
    ir::values numbers;
    ir::values sizes;
    for (const item& i : items) {
      for (const ir::value part : i.parts) {
        const ir::value x = numbers.emplace_back(select(i.valid, ir::cast(part, from_, results[0]), 0));
        sizes.push_back(ir::to_words({&x, 1}).back() & 0x7fffffffU);
      }
    }
    // Clamped so that the scale is a normal number. Infinities and NaNs land on the top, where nothing rescales them.
    const ir::value largest = fold_halves(sizes, ir::greater) >> ir::fraction_bits(real_) % 32;
    const ir::value exponent = lesser(greater(largest, 1), 2 * bias() - 1);
    const ir::value scale = with_exponent(2 * bias() - exponent, real_);
    for (ir::value& x : numbers) x = (x * scale) * (x * scale);
    return {exponent, fold_halves(numbers, [](ir::value a, ir::value b) { return a + b; })};
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::value exponent = greater(a[0], b[0]);
    const auto rescaled = [&](const ir::values& state) {
      return state[1] * with_exponent(bias() - lesser(2 * (exponent - state[0]), bias()), real_);
    };
    return {exponent, rescaled(a) + rescaled(b)};
  }

  ir::values finish(const ir::values& state) const override {
    return {sqrt(state[1]) * with_exponent(state[0], real_)};
  }

 private:
  u32 bias() const { return ir::exponent_bias(real_); }

  scalar from_;
  ir::type real_;
};

/// Applies a reducer of `to` to the absolute value of each number. That of a complex one is the norm of its parts.
inline reducer_ptr of_magnitudes(reducer_ptr inner, scalar from, scalar to) {
  const auto magnitude_of = [=](const ir::values& parts) {
    if (!is_complex(from)) return ir::values{absolute(ir::cast(parts[0], from, to))};
    const norm2_reducer norm(from, to);
    return norm.finish(norm.lift({{parts, parts[0].owner->truth(true), {}}}));
  };
  return make_reducer<mapped_reducer>(text("abs", static_cast<char>(from)), std::move(inner), magnitude_of);
}

/// The maximum of numbers that are not negative, which is 0 if there are none.
class largest_magnitude_reducer final : public extremum_reducer {
 public:
  explicit largest_magnitude_reducer(scalar type) : extremum_reducer(type, true) { describe("norm_inf", {type}, type); }

  ir::values lift(const batch& items) const override {
    return {fold_items(items, ir::greater, 0, [](const item& i) { return magnitude_bits(i.parts[0]); })};
  }
  ir::values finish(const ir::values& state) const override { return {from_bits(state[0])}; }
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_norm1(scalar_list from, scalar_list to) {
  return of_magnitudes(make_sum(to, to), from[0], to[0]);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_norm2(scalar_list from, scalar_list to) {
  return make_reducer<norm2_reducer>(from[0], to[0]);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_norm_inf(scalar_list from, scalar_list to) {
  return of_magnitudes(make_reducer<largest_magnitude_reducer>(to[0]), from[0], to[0]);
}

}  // namespace wavefold::detail
