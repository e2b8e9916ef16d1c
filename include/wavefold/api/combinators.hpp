// Operators that are made of other operators, or of a user's lambda.
#pragma once

#include <initializer_list>
#include <tuple>

#include "wavefold/api/operators.hpp"
#include "wavefold/api/trace.hpp"

namespace wavefold {
namespace detail {

/// Each member sees one of `components` in turn, or the whole element if none are given.
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_fused(std::initializer_list<reducer_ptr> members, scalar_list components);
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_nan_skipping(const reducer_ptr& inner);
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_then(const reducer_ptr& inner, const any_lambda& after);
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_with_fewer_fields(const reducer_ptr& inner, std::span<const bool> is_kept);
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_mapped(const reducer_ptr& inner, const any_lambda& before);
/// `identity` has a constant for each field of the state.
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_custom(scalar_list from, std::span<const any_term> identity,
                                              const any_lambda& combine);

template <class... R>
bound<std::tuple<R...>> fuse_bound(scalar_list components, const bound<R>&... members) {
  return {make_fused({members.op...}, components)};
}

/// Binds an operator to the components of an input.
template <reduction_operator Op, class... T>
auto bind_to(const Op& op, type_list<T...>) {
  if constexpr (Op::components == 1 && sizeof...(T) > 1) {
    return fuse_bound(scalars<T...>, op.template bind<T>()...);
  } else {
    static_assert(Op::components == any_components || Op::components == sizeof...(T),
                  "wavefold: this operator takes another number of inputs; join them with wf::zip, or return a tuple "
                  "from wf::map");
    return op.template bind<T...>();
  }
}

/// The reducer whose result has only the fields that go into buffers.
template <class Result>
reducer_ptr with_stored_fields(const bound<Result>& whole) {
  if constexpr (std::same_as<fields_t<Result>, stored_fields_t<Result>>) {
    return whole.op;
  } else {
    return make_with_fewer_fields(whole.op, is_field_stored<Result>);
  }
}

template <class... Ops>
struct fuse_operator : operator_of<any_components> {
  std::tuple<Ops...> members;

  template <class... T>
  auto bind() const {
    return std::apply([](const Ops&... each) { return fuse_bound({}, bind_to(each, type_list<T...>{})...); }, members);
  }
};

template <class Op>
struct skip_nan_operator : operator_of<Op::components> {
  Op inner;

  template <class... T>
  auto bind() const {
    auto out = inner.template bind<T...>();
    out.op = make_nan_skipping(out.op);
    return out;
  }
};

template <class Op, class Lambda>
struct then_operator : operator_of<any_components> {
  Op inner;
  Lambda after;

  template <class... T>
  auto bind() const {
    const auto first = bind_to(inner, type_list<T...>{});
    using given = typename decltype(first)::result;
    const auto whole = [this](const traced_t<given>& result) {
      if constexpr (std::invocable<const Lambda&, decltype(result)>)
        return after(result);
      else
        return std::apply(after, result);
    };
    return bound<plain_t<traced_result_t<decltype(whole), given>>>{make_then(first.op, without_types<given>(whole))};
  }
};

template <class Lambda, class Op>
struct mapped_operator : operator_of<any_components> {
  Lambda before;
  Op inner;

  template <class... T>
  auto bind() const {
    static_assert(std::invocable<const Lambda&, traced_t<T>&...>,
                  "wavefold: the lambda of op::mapped must take one `auto` parameter for each component of the input");
    auto out = bind_to(inner, fields_t<traced_result_t<Lambda, T...>>{});
    out.op = make_mapped(out.op, without_types<T...>(before));
    return out;
  }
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
    static_assert(scalars_of(fields_t<traced_result_t<Lambda, State, State>>{}).size() == sizeof...(Field),
                  "wavefold: the lambda must return as many numbers as the identity has");
    std::array<any_term, sizeof...(Field)> identity;
    put_terms(neutral, identity.data());
    return {make_custom(scalars<T...>, identity, without_types<State, State>(merge))};
  }
};

template <class Struct, class Lambda>
struct custom_operator<Struct, Lambda, type_list<>> : operator_of<any_components> {
  Struct neutral;
  Lambda merge;

  template <class... T>
  bound<Struct> bind() const {
    refuse_struct<Struct>();
    return {};
  }
};

}  // namespace detail

namespace op {

/// Gives a tuple of the operators' results.
template <reduction_operator First, reduction_operator... Rest>
constexpr detail::fuse_operator<First, Rest...> fuse(const First& first, const Rest&... rest) {
  return {{}, {first, rest...}};
}

/// Ignores the elements that hold a NaN.
template <reduction_operator Op>
constexpr detail::skip_nan_operator<Op> skip_nan(const Op& inner) {
  return {{}, inner};
}

/// The lambda takes the result with traced fields; a tuple may also be taken as one argument for each member.
template <reduction_operator Op, class Lambda>
constexpr detail::then_operator<Op, Lambda> then(const Op& inner, const Lambda& after) {
  detail::require_no_capture<Lambda>();
  return {{}, inner, after};
}

/// The lambda takes the components of each element, and the operator sees what it returns.
template <class Lambda, reduction_operator Op>
constexpr detail::mapped_operator<Lambda, Op> mapped(const Lambda& before, const Op& inner) {
  detail::require_no_capture<Lambda>();
  return {{}, before, inner};
}

/// The state has the identity's type: a number, or a tuple or array with one for each component of the input.
template <class State, class Lambda>
constexpr detail::custom_operator<State, Lambda> custom(const State& identity, const Lambda& combine) {
  detail::require_no_capture<Lambda>();
  return {{}, identity, combine};
}

}  // namespace op
}  // namespace wavefold
