// Hides the types of a user's lambda, so that the engine can run it once on traced numbers.
#pragma once

#include <tuple>
#include <type_traits>

#include "wavefold/api/records.hpp"

namespace wavefold::detail {

/// Whatever a lambda captured would be frozen into the kernel as a constant.
template <class Lambda>
constexpr void require_no_capture() {
  static_assert(std::is_empty_v<Lambda>, "wavefold: a lambda cannot capture; pass the value as an argument of wf::map");
}

/// A record's traced form, made of the next terms.
template <class R>
traced_t<R> take_terms(const any_term*& next) {
  traced_t<R> out;
  for_each_field(out, [&]<class T>(traced<T>& part) { part = internals::make<traced<T>>(*next++); });
  return out;
}

/// As `for_each_field`, but a plain complex number is visited in its two parts.
template <class R, class Visit>
void for_each_part(const R& record, const Visit& visit) {
  for_each_field(record, [&]<field F>(const F& each) {
    if constexpr (complex_float<F>) {
      visit(each.real());
      visit(each.imag());
    } else {
      visit(each);
    }
  });
}

template <class R>
void put_terms(const R& record, any_term* next) {
  for_each_part(record, [&]<term T>(const T& part) { *next++ = term_of(part); });
}

/// As `std::invocable`, which would put 20 lines of its own into every error in a lambda.
template <class Lambda, class... R>
concept traceable = requires(const Lambda& lambda, traced_t<R>&... arguments) {
  lambda(arguments...);
};

/// What a lambda returns for the traced forms of the records `R...`.
template <class Lambda, class... R>
using traced_result_t = std::remove_cvref_t<std::invoke_result_t<const Lambda&, traced_t<R>&...>>;

template <class... R, class Lambda>
any_lambda without_types(const Lambda& lambda) {
  const auto call = [](const void* target, const any_term* from, any_term* to) {
    std::tuple<traced_t<R>...> arguments{take_terms<R>(from)...};  // Braces take the terms in order.
    put_terms(std::apply(*static_cast<const Lambda*>(target), arguments), to);
  };
  return {scalars_of((type_list<>{} + ... + fields_t<R>{})), scalars_of(fields_t<traced_result_t<Lambda, R...>>{}),
          &lambda, call};
}

}  // namespace wavefold::detail
