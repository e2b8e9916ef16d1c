// Runs a user's lambda once on traced numbers, which leaves its `ir` behind.
#pragma once

#include <span>
#include <type_traits>

#include "wavefold/ops/records.hpp"

namespace wavefold::detail {

/// Whatever a lambda captured would be frozen into the kernel as a constant.
template <class Lambda>
constexpr void require_no_capture() {
  static_assert(std::is_empty_v<Lambda>, "wavefold: a lambda cannot capture; pass the value as an argument of wf::map");
}

/// A record's traced form, made of the first of `parts`, which are used up.
template <class R>
traced_t<R> take_traced(std::span<const ir::value>& parts) {
  traced_t<R> out;
  for_each_field(out, [&](auto& part) {
    part.recorded = parts.front();
    parts = parts.subspan(1);
  });
  return out;
}

/// The same made of new parameters.
template <class R>
traced_t<R> traced_parameters(ir::builder& b) {
  traced_t<R> out;
  for_each_field(out, [&]<class T>(traced<T>& part) { part.recorded = b.parameter(ir::type_of(scalar_of<T>)); });
  return out;
}

template <class R>
ir::values parts_of_record(ir::builder& b, const R& record) {
  ir::values parts;
  for_each_field(record, [&]<term T>(const T& part) { parts.push_back(value_as<untraced_t<T>>(b, part)); });
  return parts;
}

}  // namespace wavefold::detail
