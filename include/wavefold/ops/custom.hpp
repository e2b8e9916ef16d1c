// A user's own operator: an identity, and an associative, commutative lambda.
#pragma once

#include <charconv>

#include "wavefold/ir/tracer.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

class custom_reducer final : public reducer {
 public:
  custom_reducer(scalar_list from, scalar_list fields, ir::function neutral, ir::function merge)
      : from_(from.begin(), from.end()), identity_(std::move(neutral)), combine_(std::move(merge)) {
    describe("custom", {fields.begin(), fields.end()});
    has_user_code = true;
    ir::add_to_key(key, identity_);
    ir::add_to_key(key, combine_);
    for (std::size_t i = 0; i < from_.size(); ++i)
      key += text(static_cast<char>(from_[i]), static_cast<char>(results[i]));
  }

  ir::values identity(ir::builder& b) const override { return b.call(identity_, {}); }

  ir::values lift(const batch& items) const override {
    batch states = items;
    for (item& i : states) {
      for (std::size_t part = 0; part < from_.size(); ++part)
        i.parts[part] = ir::cast(i.parts[part], from_[part], results[part]);
    }
    return combine_items(*this, states);
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::values both = a;
    both.insert(both.end(), b.begin(), b.end());
    return a[0].owner->call(combine_, both);
  }

 private:
  std::vector<scalar> from_;
  ir::function identity_, combine_;
};

/// A constant, in the fewest digits that tell it from its neighbours.
inline std::string spelled(ir::value constant, scalar type) {
  const u64 bits = constant.known().value();
  if (!is_floating(type)) return is_signed_integer(type) ? text(ir::signed_from(bits, constant.type())) : text(bits);
  if (is_nan(constant).known() != u64{0}) return "NaN";
  char digits[32];
  return {digits, type == scalar::float64 ? std::to_chars(digits, std::end(digits), ir::double_from(bits)).ptr
                                          : std::to_chars(digits, std::end(digits), ir::float_from(bits)).ptr};
}

inline std::string spelled(const ir::values& state, scalar_list types) {
  std::string out;
  for (std::size_t i = 0; i < state.size(); ++i) out += text(i == 0 ? "" : ", ", spelled(state[i], types[i]));
  return state.size() == 1 ? out : text('{', out, '}');
}

/// Idle lanes combine identities, as often as the device and its settings happen to ask. Nothing more is tried, since
/// an operator need be lawful only on the user's own data.
inline void require_lawful_identity(const reducer& op) {
  const trap_guard no_traps;
  ir::builder b;
  const ir::values identity = op.identity(b);
  const ir::values twice = op.combine(identity, identity);
  for (std::size_t i = 0; i < identity.size(); ++i) {
    const ir::value x = identity[i], y = twice[i];
    // Zeros of either sign are alike, and so are NaNs.
    const auto alike = [&] { return (!is_nonzero(x) && !is_nonzero(y)) || (is_nan(x) && is_nan(y)); };
    if (x.known() == y.known() || (is_float(x.type()) && alike().known() != u64{0})) continue;
    const std::string given = spelled(identity, op.results);
    fail(errc::invalid_argument, "the identity of a custom operator must combine with itself to give itself, but ",
         "combine(", given, ", ", given, ") is ", spelled(twice, op.results),
         "; apply a starting value to the result instead, and use a finite identity where infinities would cancel");
  }
}

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_custom(scalar_list from, std::span<const any_term> identity,
                                              const any_lambda& combine) {
  ir::builder b;
  ir::values neutral;
  for (const any_term& field : identity) neutral.push_back(b.constant(ir::type_of(field.type), field.content));
  const scalar_list fields = combine.parameters.first(identity.size());
  reducer_ptr op = make_reducer<custom_reducer>(from, fields, b.finish(neutral), ir::trace(combine, fields));
  require_lawful_identity(*op);
  return op;
}

}  // namespace wavefold::detail
