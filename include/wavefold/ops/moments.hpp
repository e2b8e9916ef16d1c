// Variances and covariances in one pass, by merging deviations (Chan, Golub and LeVeque's pairwise update).
#pragma once

#include <array>

#include "wavefold/ops/centre.hpp"
#include "wavefold/ops/fuse.hpp"
#include "wavefold/ops/mean.hpp"

namespace wavefold::detail {

/// The state is the count, a centre for each of one or two components, and the summed product of the deviations of each
/// pair of components: xx, and then xy and yy.
class deviation_reducer : public reducer {
 public:
  ir::values identity(ir::builder& b) const override {
    ir::values state{b.constant(ir::type::int64, 0)};
    for (std::size_t x = 0; x < components_; ++x) extend(state, centres_[x]->identity(b));
    state.resize(state.size() + pairs() * fields_per_sum_, b.real(ir::type_of(real_), 0));
    return state;
  }

  ir::values lift(const batch& items) const override {
    const batch_count count(items, real_);
    ir::values state{zero_extend(count.whole)};
    std::array<centre::lifted, 2> about;
    for (std::size_t x = 0; x < components_; ++x) extend(state, (about[x] = centres_[x]->lift(items, x, count)).state);
    for (std::size_t pair = 0; pair < pairs(); ++pair) {
      const centre::lifted &x = about[pair / 2], &y = about[(pair + 1) / 2];
      append(state, with_no_tail(about_the_means(x, y, count)));
    }
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    const ir::value a_count = count_in(a);
    const ir::value b_count = count_in(b);
    const ir::value b_leads = a_count < b_count;
    const ir::value share = select(b_leads, a_count * -1.0, b_count) / greater(a_count + b_count, 1);
    const ir::value weight = select(b_leads, b_count * -1.0, a_count) * share;

    ir::values state{a[0] + b[0]};
    std::array<centre::merged, 2> moved;
    for (std::size_t x = 0; x < components_; ++x)
      extend(state, (moved[x] = centres_[x]->merge(centre_in(a, x), centre_in(b, x), b_leads, share)).state);
    for (std::size_t pair = 0; pair < pairs(); ++pair) {
      const centre::merged &x = moved[pair / 2], &y = moved[(pair + 1) / 2];
      const twofold first = in_units(sum_in(a, pair), x.a_unit, y.a_unit);
      const twofold second = in_units(sum_in(b, pair), x.b_unit, y.b_unit);
      const ir::value between = x.gap * weight;
      append(state, fields_per_sum_ == 1 ? with_no_tail(first.head + fma(between, y.gap, second.head))
                                         : plus(plus(first, second), with_no_tail(between * y.gap)));
    }
    return state;
  }

  ir::values from_spread(const spread& s) const override {
    const bool has_unit = starts_[1] - starts_[0] == 3;
    const ir::value unit =
        has_unit ? s.head.owner->real(ir::type::float32, 1) : with_exponent(s.exponent, ir::type::float32);
    ir::values state{s.count, s.head * unit, s.tail * unit};
    if (has_unit) state.push_back(s.exponent);
    append(state, with_no_tail(s.squared_deviations * unit * unit));
    return state;
  }

 protected:
  /// If `compensated`, the sums carry their rounding errors.
  deviation_reducer(scalar_list from, scalar to, bool compensated)
      : real_(working_type(from.back(), working_type(from.front(), to))),
        components_(from.size()),
        fields_per_sum_(compensated ? 2 : 1) {
    combines_slowly = true;
    follows_from_spread = components_ == 1 && is_floating(from[0]) && real_ == scalar::float32;
    ir::builder b;
    for (std::size_t x = 0; x < components_; ++x) {
      centres_[x] = centre_for(from[x], real_);
      starts_[x + 1] = starts_[x] + centres_[x]->identity(b).size();
    }
  }

  ir::value count_in(const ir::values& state) const { return ir::cast(state[0], scalar::uint64, real_); }
  centre::fields centre_in(const ir::values& state, std::size_t x) const {
    return std::span(state).subspan(starts_[x]);
  }
  ir::value power_in(const ir::values& state, std::size_t x) const { return centres_[x]->power(centre_in(state, x)); }
  twofold sum_in(const ir::values& state, std::size_t pair) const {
    const std::size_t at = starts_[components_] + pair * fields_per_sum_;
    return fields_per_sum_ == 1 ? with_no_tail(state[at]) : twofold{state[at], state[at + 1]};
  }
  /// The root is taken before the unit is put back, so only the result has to be in range. It is 0 for no items.
  ir::value deviation_in(const ir::values& state) const {
    const ir::value variance = sum_in(state, 0).head / greater(count_in(state), 1);
    return times_power_of_two_saturating(sqrt(variance), power_in(state, 0));
  }

  const scalar real_;

 private:
  std::size_t pairs() const { return 2 * components_ - 1; }
  static void extend(ir::values& to, const ir::values& more) { to.insert(to.end(), more.begin(), more.end()); }
  void append(ir::values& state, const twofold& sum) const {
    state.push_back(sum.head);
    if (fields_per_sum_ == 2) state.push_back(sum.tail);
  }

  /// The summed product of a batch's deviations, corrected for their being from guesses. Where the correction cancels
  /// much, the deviations have few digits and nothing is rounded before the difference.
  static ir::value about_the_means(const centre::lifted& x, const centre::lifted& y, const batch_count& count) {
    const ir::value products = sum_of_products(x.deviations, y.deviations);
    if (count.divides_exactly) return fma(x.sum * negate(count.reciprocal), y.sum, products);
    return select(x.sum == 0, products, (products * count.divisor - x.sum * y.sum) * count.reciprocal);
  }

  static twofold in_units(const twofold& sum, ir::value x_unit, ir::value y_unit) {
    if (x_unit.owner == nullptr) return y_unit.owner == nullptr ? sum : times_exactly(sum, y_unit);
    return times_exactly(sum, y_unit.owner == nullptr ? x_unit : x_unit * y_unit);
  }

  std::size_t components_, fields_per_sum_;
  std::array<centre_ptr, 2> centres_;
  std::array<std::size_t, 3> starts_{1};
};

class float_moments_reducer final : public deviation_reducer {
 public:
  float_moments_reducer(scalar_list from, scalar to) : deviation_reducer(from, to, false), from_(from[0]) {
    describe("moments", {scalar::uint64, to, to, to}, from_, to);
  }

  ir::values combine_team(const ir::values& own, const team_exchange& team) const override {
    const ir::value total = team.sums({low(own[0])})[0], count = ir::cast(low(own[0]), scalar::uint32, real_);
    const auto [fields, gap, unit] =
        float_centre(from_, real_)
            .pool(centre_in(own, 0), count, ir::cast(greater(total, 1), scalar::uint32, real_), team);
    ir::values state{zero_extend(total)};
    state.insert(state.end(), fields.begin(), fields.end());
    state.push_back(team.sums({fma(gap * count, gap, sum_in(own, 0).head * unit * unit)})[0]);
    return state;
  }

  ir::values finish(const ir::values& state) const override {
    const float_centre about(from_, real_);
    const centre::fields fields = centre_in(state, 0);
    const ir::value squares = about.unscaled(about.unscaled(sum_in(state, 0).head, fields), fields);
    return {state[0], ir::cast(nan_if(state[0] == 0, about.mean(fields)), real_, results[1]),
            ir::cast(deviation_in(state), real_, results[2]), ir::cast(squares, real_, results[3])};
  }

 private:
  scalar from_;
};

/// The count, the standard deviation and the sum of squared deviations.
class squared_deviations_reducer final : public deviation_reducer {
 public:
  squared_deviations_reducer(scalar_list from, scalar to) : deviation_reducer(from, to, false) {
    describe("squared_deviations", {scalar::uint64, to, to}, from[0], to);
  }

  ir::values finish(const ir::values& state) const override {
    return {state[0], deviation_in(state), times_power_of_two(sum_in(state, 0).head, 2 * power_in(state, 0))};
  }
};

/// A mean of integers comes from their exact sum, which a centre does not have.
class integer_moments_reducer final : public adapter {
 public:
  integer_moments_reducer(scalar_list from, scalar to)
      : adapter("moments",
                make_fused({make_reducer<squared_deviations_reducer>(from, to), make_mean(from, {&to, 1})}, {})) {}

  ir::values finish(const ir::values& state) const override {
    const ir::values fields = inner->finish(state);
    return {fields[0], fields[3], fields[1], fields[2]};
  }
};

/// The variance, or its root. Both are taken before the unit is put back, so only the result itself has to be in range.
class variance_reducer final : public deviation_reducer {
 public:
  variance_reducer(scalar_list from, scalar to, u32 ddof, bool root)
      : deviation_reducer(from, to, true), ddof_(ddof), root_(root) {
    describe(root ? "stddev" : "variance", {to}, from[0], to, ddof);
  }

  ir::values finish(const ir::values& state) const override {
    const ir::value divisor = ir::cast(state[0] - ddof_, scalar::uint64, real_);
    const ir::value variance = nan_if(state[0] <= ddof_, rounded(sum_in(state, 0)) / divisor);
    const ir::value power = power_in(state, 0);
    if (!root_) return {times_power_of_two(variance, 2 * power)};
    return {ddof_ == 0 ? times_power_of_two_saturating(sqrt(variance), power)
                       : times_power_of_two(sqrt(variance), power)};
  }

 private:
  u32 ddof_;
  bool root_;
};

class covariance_reducer final : public deviation_reducer {
  enum { xx, xy, yy };

 public:
  covariance_reducer(scalar_list from, scalar to) : deviation_reducer(from, to, true) {
    describe("covariance", {scalar::uint64, to, to}, from[0], from[1], to);
  }

  ir::values finish(const ir::values& state) const override {
    const ir::value spread = sqrt(rounded(sum_in(state, xx))) * sqrt(rounded(sum_in(state, yy)));
    // A constant's squares cancel exactly, but its products with another input's deviations need not.
    const ir::value products = select(is_nonzero(spread), rounded(sum_in(state, xy)), 0);
    const ir::value mean = times_power_of_two(products / count_in(state), power_in(state, 0) + power_in(state, 1));
    // Rounding could take it just past 1.
    const ir::value correlation = greater(lesser(products / spread, 1), -1);
    return {state[0], nan_if(state[0] == 0, mean), nan_if(!is_nonzero(spread) || !is_finite(spread), correlation)};
  }
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_moments(scalar_list from, scalar_list to) {
  if (is_floating(from[0])) return make_reducer<float_moments_reducer>(from, to.back());
  return make_reducer<integer_moments_reducer>(from, to.back());
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_variance(scalar_list from, scalar_list to) {
  return make_reducer<variance_reducer>(from, to[0], 0U, false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_stddev(scalar_list from, scalar_list to) {
  return make_reducer<variance_reducer>(from, to[0], 0U, true);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_sample_variance(scalar_list from, scalar_list to) {
  return make_reducer<variance_reducer>(from, to[0], 1U, false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_sample_stddev(scalar_list from, scalar_list to) {
  return make_reducer<variance_reducer>(from, to[0], 1U, true);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_covariance(scalar_list from, scalar_list to) {
  return make_reducer<covariance_reducer>(from, to.back());
}

}  // namespace wavefold::detail
