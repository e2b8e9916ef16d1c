// Minima and maxima, with and without their index, and the tests that are maxima of truth.
//
// All of them take the unsigned maximum of a key. The identity has key 0, the best value the largest key and NaN one
// larger still. So no driver's view of NaN, signed zeros or subnormals matters, and one built-in serves them all.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class extremum_reducer : public reducer {
 public:
  extremum_reducer(scalar type, bool greatest) : type_(type), greatest_(greatest) {
    describe(greatest ? "max" : "min", {type}, type);
    builtin = ir::builtin::unsigned_max;
  }

  ir::values identity(ir::builder& b) const override {
    return {b.constant(bytes_of(type_) == 8 ? ir::type::int64 : ir::type::int32, 0)};
  }
  ir::values lift(const batch& items) const override {
    return {fold_items(items, ir::greater, 0, [&](const item& i) { return key_of(i.parts[0]); })};
  }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {greater(a[0], b[0])}; }

  ir::values finish(const ir::values& state) const override {
    const ir::value rank = greatest_ ? state[0] + worst() : worst() - state[0];
    if (!is_floating(type_)) return {type_ == scalar::boolean ? rank != 0 : rank};
    return {replace_if(state[0] >= nan_key(), ir::nan_bits(ir::type_of(type_)), from_ordered_bits(rank))};
  }

  /// Counted from the identity. NaNs of either sign lie beyond an infinity, so they wrap to the top.
  ir::value key_of(ir::value x) const {
    const ir::value rank = is_floating(type_) ? ordered_bits(x) : type_ == scalar::boolean ? as_word(x) : x;
    return greatest_ ? rank - worst() : worst() - rank;
  }

  /// The least key of a NaN.
  u64 nan_key() const { return 2 * ir::infinity_bits(ir::type_of(type_)) + 2; }

 protected:
  const scalar type_;

 private:
  u64 worst() const {
    if (!is_floating(type_)) return greatest_ ? ir::lowest_of(type_) : ir::highest_of(type_);
    const u64 ordered_infinity = ir::sign_bit(ir::type_of(type_)) | ir::infinity_bits(ir::type_of(type_));
    return greatest_ ? ~ordered_infinity : ordered_infinity;
  }

  bool greatest_;
};

/// Of two keys, each with an index.
inline ir::values better_or_earlier(const ir::values& a, const ir::values& b) {
  return select(b[0] > a[0] || (b[0] == a[0] && b[1] < a[1]), b, a);
}

/// The state is a key and the lowest index that has it.
class arg_extremum_reducer final : public extremum_reducer {
 public:
  arg_extremum_reducer(scalar type, bool greatest) : extremum_reducer(type, greatest) {
    describe(greatest ? "argmax" : "argmin", {type, scalar::uint64}, type);
    builtin = ir::builtin::none;
    indexed = true;
  }

  ir::values identity(ir::builder& b) const override {
    return {extremum_reducer::identity(b)[0], b.constant(ir::type::int64, no_index)};
  }

  ir::values lift(const batch& items) const override {
    ir::value best = extremum_reducer::lift(items)[0];
    if (is_floating(type_)) best = lesser(best, nan_key());  // All NaNs tie.
    ir::value position = best.owner->word(~0U);
    for (auto i = items.rbegin(); i != items.rend(); ++i) {
      position = select(i->valid && key_of(i->parts[0]) >= best, i->position, position);
    }
    return {best, sign_extend(position)};
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override { return better_or_earlier(a, b); }
  ir::values advance(const ir::values& state, ir::value count) const override {
    return {state[0], select(state[1] == no_index, state[1], state[1] + count)};
  }
  ir::values finish(const ir::values& state) const override { return {extremum_reducer::finish(state)[0], state[1]}; }
};

class minmax_reducer final : public reducer {
 public:
  explicit minmax_reducer(scalar type) : least_(type, false), greatest_(type, true) {
    describe("minmax", {type, type}, type);
    builtin = ir::builtin::unsigned_max;
  }

  ir::values identity(ir::builder& b) const override { return {least_.identity(b)[0], greatest_.identity(b)[0]}; }
  ir::values lift(const batch& items) const override { return {least_.lift(items)[0], greatest_.lift(items)[0]}; }
  ir::values combine(const ir::values& a, const ir::values& b) const override {
    return {greater(a[0], b[0]), greater(a[1], b[1])};
  }
  ir::values finish(const ir::values& state) const override {
    return {least_.finish({state[0]})[0], greatest_.finish({state[1]})[0]};
  }

 private:
  extremum_reducer least_, greatest_;
};

/// `any` is the greatest truth, and `all` the least.
inline reducer_ptr extreme_truth(bool greatest) {
  const auto truth = [](const ir::values& parts) { return ir::values{is_nonzero(parts[0])}; };
  return make_reducer<mapped_reducer>("truth", make_reducer<extremum_reducer>(scalar::boolean, greatest), truth);
}

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_min(scalar_list from, scalar_list /*to*/) {
  return make_reducer<extremum_reducer>(from[0], false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_max(scalar_list from, scalar_list /*to*/) {
  return make_reducer<extremum_reducer>(from[0], true);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_minmax(scalar_list from, scalar_list /*to*/) {
  return make_reducer<minmax_reducer>(from[0]);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_argmin(scalar_list from, scalar_list /*to*/) {
  return make_reducer<arg_extremum_reducer>(from[0], false);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_argmax(scalar_list from, scalar_list /*to*/) {
  return make_reducer<arg_extremum_reducer>(from[0], true);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_any(scalar_list /*from*/, scalar_list /*to*/) { return extreme_truth(true); }
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_all(scalar_list /*from*/, scalar_list /*to*/) { return extreme_truth(false); }

}  // namespace wavefold::detail
