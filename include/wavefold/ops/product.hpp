// Products. Those of floats keep their exponent apart and carry their rounding errors, so that neither the order nor
// the number of the factors costs range or digits.
#pragma once

#include <array>

#include "wavefold/ops/precision.hpp"

namespace wavefold::detail {

class integer_product_reducer final : public reducer {
 public:
  integer_product_reducer(scalar from, scalar to) : from_(from) { describe("product", {to}, from, to); }

  ir::values identity(ir::builder& b) const override { return {b.constant(ir::type::int64, 1)}; }
  ir::values lift(const batch& items) const override {
    return {
        fold_items(items, ir::operator*, 1, [&](const item& i) { return ir::cast(i.parts[0], from_, results[0]); })};
  }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {a[0] * b[0]}; }

 private:
  scalar from_;
};

/// The state is the head and tail of each part, scaled to near 1, and then the power of two that they count in. Zeros,
/// infinities and NaNs stay in the heads, where plain arithmetic does the right thing with them.
class float_product_reducer final : public reducer {
 public:
  float_product_reducer(scalar from, scalar to) : from_(from), real_(ir::type_of(to)), parts_(ir::parts_of(to)) {
    describe("product", {to}, from, to);
  }

  ir::values identity(ir::builder& b) const override {
    ir::values state(2 * parts_, b.real(real_, 0));
    state[0] = b.real(real_, 1);
    state.push_back(b.constant(ir::type::int64, 0));
    return state;
  }

  ir::values lift(const batch& items) const override {
    factor total = product_of_run(items, 0);
    for (std::size_t first = run_length; first < items.size(); first += run_length)
      total = near_one(multiplied(total, product_of_run(items, first)));
    return state_of(total, sign_extend(total.power));
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const factor product = near_one(multiplied(factor_of(a), factor_of(b)));
    return state_of(product, a.back() + b.back() + sign_extend(product.power));
  }

  ir::values finish(const ir::values& state) const override {
    constexpr u32 beyond_range = 4096;
    const ir::value is_near = state.back() + beyond_range < 2 * beyond_range;
    const ir::value far = select(is_negative(state.back()), state[0].owner->word(0 - beyond_range), beyond_range);
    ir::values parts;
    for (u32 part = 0; part < parts_; ++part)
      parts.push_back(times_power_of_two(state[2 * part], select(is_near, low(state.back()), far)));
    return parts;
  }

 private:
  /// Near 1, a subnormal float is still as small as 2^-23. A run of 8 that starts at 2^90 keeps its head and its tail
  /// normal whatever the factors are.
  static constexpr std::size_t run_length = 8;
  static constexpr u32 run_start = 90;

  /// The parts times 2^power, where the power is a signed int32.
  struct factor {
    std::array<twofold, 2> parts;
    ir::value power;
  };

  factor product_of_run(const batch& items, std::size_t first) const {
    ir::builder& b = *items[0].valid.owner;
    const std::size_t end = std::min(first + run_length, items.size());
    factor run;
    for (std::size_t at = first; at < end; ++at) {
      factor next{{}, b.word(0)};
      for (u32 part = 0; part < parts_; ++part) {
        const ir::value x = ir::cast(items[at].parts[part], part_of(from_), part_of(results[0]));
        next.parts[part] = with_no_tail(select(items[at].valid, x, part == 0 ? 1 : 0));
      }
      next = near_one(next);
      run = at == first ? rescaled(next, b.word(ir::exponent_bias(real_) + run_start)) : multiplied(run, next);
    }
    return near_one(run);
  }

  /// Multiplies the parts by the float with that biased exponent, and keeps the value.
  factor rescaled(factor x, ir::value exponent) const { return rescaled(x, with_exponent(exponent, real_), exponent); }
  factor rescaled(factor x, ir::value scale, ir::value exponent) const {
    for (u32 part = 0; part < parts_; ++part) x.parts[part] = times_exactly(x.parts[part], scale);
    x.power = x.power + ir::exponent_bias(real_) - exponent;
    return x;
  }

  /// Brings the larger part into [1/2, 8). The scale's exponent is the complement of the number's with its last two
  /// bits set to 01, which takes one instruction and is that of a normal float for any number at all.
  factor near_one(const factor& x) const {
    const auto top_word = [&](u32 part) { return ir::to_words({&x.parts[part].head, 1}).back(); };
    const ir::value top = parts_ == 1 ? top_word(0) : greater(top_word(0) & 0x7fffffffU, top_word(1) & 0x7fffffffU);
    const u32 place = ir::fraction_bits(real_) % 32;
    const ir::value bits = (~top & (2 * ir::exponent_bias(real_) - 2) << place) | 1U << place;
    return rescaled(x, real_ == ir::type::float32 ? from_bits(bits) : join(top.owner->word(0), bits, real_),
                    bits >> place);
  }

  factor multiplied(const factor& a, const factor& b) const {
    const twofold real = times(a.parts[0], b.parts[0]);
    if (parts_ == 1) return {{real}, a.power + b.power};
    const twofold lost = times_exactly(times(a.parts[1], b.parts[1]), a.power.owner->real(real_, -1));
    return {{plus(real, lost), plus(times(a.parts[0], b.parts[1]), times(a.parts[1], b.parts[0]))}, a.power + b.power};
  }

  /// Without the state's power, which needs 64 bits.
  factor factor_of(const ir::values& state) const {
    factor x{{}, state[0].owner->word(0)};
    for (u32 part = 0; part < parts_; ++part) x.parts[part] = {state[2 * part], state[2 * part + 1]};
    return x;
  }

  /// Moves into each head what it can hold of its tail, which keeps the product of two tails negligible.
  ir::values state_of(const factor& x, ir::value power) const {
    ir::values state;
    for (u32 part = 0; part < parts_; ++part) {
      const auto [head, tail] = x.parts[part];
      // The tail of an infinity is NaN, and a zero tail would take the sign from a zero head.
      const ir::value sum = select(tail < 0 || tail > 0, head + tail, head);
      state.insert(state.end(), {sum, tail - (sum - head)});
    }
    state.push_back(power);
    return state;
  }

  scalar from_;
  ir::type real_;
  u32 parts_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_product(scalar_list from, scalar_list to) {
  if (is_floating(from[0])) return make_reducer<float_product_reducer>(from[0], to[0]);
  return make_reducer<integer_product_reducer>(from[0], to[0]);
}

}  // namespace wavefold::detail
