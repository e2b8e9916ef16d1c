// Count, mean and variance in one pass, by merging deviations (Chan, Golub and LeVeque's pairwise update).
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// The mean is kept as a pivot, which is one of the inputs, plus an offset. A mean in one float would be rounded to the
/// inputs' own precision, and close inputs would lose as many digits of their variance as they share.
class moments_reducer final : public reducer {
  enum { count, pivot, offset, squares };

 public:
  moments_reducer(scalar from, scalar to) : from_(from), real_(to) {
    describe("moments", {scalar::uint64, to, to}, from, to);
  }

  ir::values identity(ir::builder& b) const override {
    const ir::value zero = b.real(ir::type_of(real_), 0);
    return {b.constant(ir::type::int64, 0), zero, zero, zero};
  }

  ir::values lift(const batch& items) const override {
    const auto x = [&](const item& i) { return ir::cast(i.parts[0], from_, real_); };
    ir::value first = x(items.back());
    for (auto i = items.rbegin(); i != items.rend(); ++i) first = select(i->valid, x(*i), first);
    first = select(is_finite(first), first, 0);
    const ir::value n = count_of(items);
    const ir::value mean = sum_of(items, [&](const item& i) { return x(i) - first; }) *
                           (1 / ir::cast(greater(n, 1), scalar::uint32, real_));
    const auto squared_deviation = [&](const item& i) { return (x(i) - first - mean) * (x(i) - first - mean); };
    return {zero_extend(n), first, mean, sum_of(items, squared_deviation)};
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::value a_count = ir::cast(a[count], scalar::uint64, real_);
    const ir::value b_count = ir::cast(b[count], scalar::uint64, real_);
    const ir::value share = b_count / greater(a_count + b_count, 1);
    const ir::value gap = (b[pivot] - a[pivot]) + (b[offset] - a[offset]);
    // An infinite mean has no gap to move along; a plain sum keeps its sign, or gives NaN for both signs.
    const ir::value mean = select(is_finite(gap), a[offset] + gap * share, a[offset] + b[offset]);
    const ir::values merged{a[count] + b[count], a[pivot], mean,
                            a[squares] + b[squares] + gap * gap * (a_count * share)};
    return select(b[count] == 0, a, select(a[count] == 0, b, merged));
  }

  ir::values finish(const ir::values& state) const override {
    const ir::value mean = state[pivot] + state[offset];
    return {state[count], replace_if(state[count] == 0, ir::nan_bits(mean.type()), mean), state[squares]};
  }

 private:
  scalar from_, real_;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_moments(scalar_list from, scalar_list to) {
  return make_reducer<moments_reducer>(from[0], to.back());
}

}  // namespace wavefold::detail
