// A user's own operator: an identity, and an associative, commutative lambda.
#pragma once

#include "wavefold/ops/reducer.hpp"
#include "wavefold/ops/trace.hpp"

namespace wavefold {
namespace detail {

class custom_reducer final : public reducer {
 public:
  custom_reducer(std::vector<scalar> from, std::vector<scalar> fields, ir::function neutral, ir::function merge)
      : from_(std::move(from)), identity_(std::move(neutral)), combine_(std::move(merge)) {
    describe("custom", std::move(fields));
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

template <class State, class T>
inline constexpr bool holds = sizeof(State) >= sizeof(T) &&
                              (real_float<State> || !real_float<T>)&&(std::same_as<T, bool> ||
                                                                      !std::same_as<State, bool>);

template <class State, class Lambda, class Fields = fields_t<State>>
struct custom_operator;

template <class State, class Lambda, number... Field>
struct custom_operator<State, Lambda, type_list<Field...>> : operator_of<sizeof...(Field)> {
  State neutral;
  Lambda merge;

  template <number... T>
  bound<State> bind() const {
    static_assert((holds<Field, T> && ...),
                  "wavefold: the identity is narrower than the input; write it in the input's type, such as 0.0f or "
                  "std::int64_t{0}");
    ir::builder constants;
    ir::builder b;
    const auto left = traced_parameters<State>(b);
    const auto right = traced_parameters<State>(b);
    const auto merged = merge(left, right);
    const std::vector<scalar> fields{scalar_of<Field>...};
    return {make_reducer<custom_reducer>(
        std::vector{scalar_of<T>...}, fields, constants.finish(parts_of_record(constants, neutral)),
        b.finish(as_state(b, merged, fields_t<std::remove_const_t<decltype(merged)>>{})))};
  }

 private:
  template <class Merged, class... Given>
  static ir::values as_state(ir::builder& b, const Merged& merged, type_list<Given...>) {
    static_assert(sizeof...(Given) == sizeof...(Field),
                  "wavefold: the lambda must return as many numbers as the identity has");
    const ir::values parts = parts_of_record(b, merged);
    std::size_t next = 0;
    return {ir::cast(parts[next++], scalar_of<Given>, scalar_of<Field>)...};
  }
};

}  // namespace detail

namespace op {

/// The state has the identity's type: a number, or a tuple or array with one for each component of the input.
template <class State, class Lambda>
constexpr detail::custom_operator<State, Lambda> custom(const State& identity, const Lambda& combine) {
  detail::require_no_capture<Lambda>();
  return {{}, identity, combine};
}

}  // namespace op
}  // namespace wavefold
