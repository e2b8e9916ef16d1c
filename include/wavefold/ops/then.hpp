// Applies a user's lambda to an operator's result, on the device.
#pragma once

#include "wavefold/ops/fuse.hpp"
#include "wavefold/ops/trace.hpp"

namespace wavefold {
namespace detail {

class then_reducer final : public adapter {
 public:
  then_reducer(reducer_ptr wrapped, ir::function after, std::vector<scalar> fields)
      : adapter("then", std::move(wrapped)), after_(std::move(after)) {
    results = std::move(fields);
    has_user_code = true;
    ir::add_to_key(key, after_);
    for (const scalar type : results) ir::add_to_key(key, type);
  }

  ir::values finish(const ir::values& state) const override {
    return state[0].owner->call(after_, inner->finish(state));
  }
  const exact_form* exact() const override { return inner->exact(); }

 private:
  ir::function after_;
};

template <class Op, class Lambda>
struct then_operator : operator_of<any_components> {
  Op inner;
  Lambda after;

  template <class... T>
  auto bind() const {
    const auto first = bind_to(inner, type_list<T...>{});
    ir::builder b;
    const auto given = traced_parameters<typename decltype(first)::result>(b);
    const auto result = [&] {
      if constexpr (std::invocable<const Lambda&, decltype(given)>)
        return after(given);
      else
        return std::apply(after, given);
    }();
    using R = std::remove_const_t<decltype(result)>;
    return bound<plain_t<R>>{
        make_reducer<then_reducer>(first.op, b.finish(parts_of_record(b, result)), scalars_of(fields_t<R>{}))};
  }
};

}  // namespace detail

namespace op {

/// The lambda takes the result with traced fields; a tuple may also be taken as one argument for each member.
template <reduction_operator Op, class Lambda>
constexpr detail::then_operator<Op, Lambda> then(const Op& inner, const Lambda& after) {
  detail::require_no_capture<Lambda>();
  return {{}, inner, after};
}

}  // namespace op
}  // namespace wavefold
