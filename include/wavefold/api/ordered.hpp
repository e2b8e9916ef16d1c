// The operators that need not commute. Elements reach them in the input's row-major order.
#pragma once

#include "wavefold/api/combinators.hpp"

namespace wavefold {
namespace detail {

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_ordered(const reducer_ptr& inner);
WAVEFOLD_ENGINE_ENTRY reducer_maker make_first, make_last;

template <class Op>
struct ordered_operator : operator_of<Op::components> {
  Op inner;

  template <class... T>
  auto bind() const {
    auto out = inner.template bind<T...>();
    out.op = make_ordered(out.op);
    return out;
  }
};

}  // namespace detail

namespace op {

/// As `custom`, but `combine(earlier, later)` need only be associative.
template <class State, class Lambda>
constexpr auto ordered(const State& identity, const Lambda& combine) {
  return detail::ordered_operator<decltype(custom(identity, combine))>{{}, custom(identity, combine)};
}

/// The first and the last element that counts, or 0 if none does.
inline constexpr detail::built_in<detail::make_first, std::common_type_t> first{};
inline constexpr detail::built_in<detail::make_last, std::common_type_t> last{};

}  // namespace op
}  // namespace wavefold
