// The exponentials of float32 as arithmetic, which vector instructions can do. They are within 1.5 ulp.
#pragma once

#include <algorithm>
#include <numbers>

#include "wavefold/ir/approximation.hpp"
#include "wavefold/ir/rewrite.hpp"

namespace wavefold::detail::host {

inline bool is_float_exponential(const ir::instruction& i) {
  return (i.op == ir::opcode::exp || i.op == ir::opcode::exp2) && i.result == ir::type::float32;
}

inline ir::value exponential_by_series(const ir::instruction& i, ir::value x) {
  constexpr double beyond_range = 160, rounder = 0x1.8p23;
  // Taylor's series is good to 2^-27 within half a binade.
  static constexpr std::array series{1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040};
  const bool is_binary = i.op == ir::opcode::exp2, is_normal = i.immediate == ir::has_normal_result;
  if (!is_normal)
    x = select(is_nan(x), x, with_sign_of(from_bits(lesser(magnitude_bits(x), ir::bits_of(float{beyond_range}))), x));
  const ir::value shifted = is_binary ? x + rounder : fma(x, std::numbers::log2e, rounder);
  const ir::value whole = shifted - rounder, power = to_bits(shifted) - ir::bits_of(float{rounder});
  const ir::value rest = is_binary ? (x - whole) * std::numbers::ln2
                                   : fma(whole, negate(ln2_tail_for(x)), fma(whole, negate(ln2_head_for(x)), x));
  // In two factors, so that each is normal and only the last product rounds.
  const ir::value half = shift_signed(power, 1);
  return horner(rest, series) * power_of_two(half, x.type()) * power_of_two(power - half, x.type());
}

inline ir::function with_exponentials_by_series(const ir::function& f) {
  if (std::ranges::none_of(f.code, is_float_exponential)) return f;
  return rewritten(
      f, [](ir::builder& b, const ir::instruction& i, std::array<ir::value, 3> x, const ir::values& /*copy*/) {
        return is_float_exponential(i) ? exponential_by_series(i, x[0]) : emit_like(b, i, i.result, x[0], x[1], x[2]);
      });
}

}  // namespace wavefold::detail::host
