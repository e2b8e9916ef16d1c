// Wavefold as a contender, called through its public interface alone.
#pragma once

#include <limits>
#include <span>
#include <tuple>

#include "compare/row.hpp"

namespace wavefold::bench {

template <class T>
view<T> on_device(const device& dev, const operand& input, u64 count) {
  dataset& data = *input.data;
  const auto upload = [&] { return buffer<T>(dev, std::span(data.host<T>(), data.count())); };
  return data.copy(dev.info().id, upload).slice(input.first, count);
}

template <class... T>
std::vector<field> fields_of(const T&... values) {
  return {to_field(std::vector{values})...};
}

template <class T>
std::vector<field> fields_of(const arg_result<T>& found) {
  return fields_of(found.value, found.index);
}

template <class... T>
std::vector<field> fields_of(const std::tuple<T...>& values) {
  return std::apply([](auto... value) { return fields_of(value...); }, values);
}

template <class T>
std::vector<field> fields_of(const moments_result<T>& found) {
  return fields_of(found.count, found.mean, found.squared_deviations);
}

template <class T, std::size_t N>
std::vector<field> fields_of(const std::array<std::array<T, N>, N>& matrix) {
  std::vector<field> fields;
  for (std::size_t i = 0; i < N * N; ++i) fields.push_back(to_field(std::vector{matrix[i / N][i % N]}));
  return fields;
}

/// Queued calls go through a plan, into `outputs` elements of each of `Fields`. A call to the host is a plain `reduce`.
template <class... Fields, class Input, class Operator, class... Along>
planned enter(const device& dev, const options& chosen, u64 outputs, Input input, Operator op, Along... along) {
  const auto ready = std::make_shared<decltype(plan(input, op, along..., chosen))>(input, op, along..., chosen);
  const auto out = std::make_shared<std::tuple<view<Fields>...>>(buffer<Fields>(dev, outputs)...);
  const auto last = std::make_shared<event>();
  contender entry;
  entry.enqueue = [=] {
    if constexpr (sizeof...(Fields) == 1) {
      *last = ready->enqueue(input, std::get<0>(*out));
    } else {
      *last = ready->enqueue(input, *out);
    }
  };
  entry.wait = [=] { last->wait(); };
  entry.poison = [=] {
    std::apply([&](auto&... to) { (to.write(std::vector(outputs, std::numeric_limits<Fields>::max())), ...); }, *out);
  };
  entry.read = [=] { return std::apply([](auto&... from) { return std::vector{to_field(from.read())...}; }, *out); };
  if constexpr (sizeof...(Along) == 0) entry.to_host = [=] { return fields_of(reduce(input, op, chosen)); };
  return {entry, ready->report()};
}

/// Reduces `count` elements of `x` to one result.
template <class T, class... Fields, class Operator>
entry_maker whole(const operand& x, u64 count, Operator op) {
  return [=](const device& dev, const options& chosen) {
    return enter<Fields...>(dev, chosen, 1, on_device<T>(dev, x, count), op);
  };
}

/// The same for an operator of two inputs.
template <class T, class Operator>
entry_maker whole_pair(const operand& x, const operand& y, u64 count, Operator op) {
  return [=](const device& dev, const options& chosen) {
    return enter<T>(dev, chosen, 1, zip(on_device<T>(dev, x, count), on_device<T>(dev, y, count)), op);
  };
}

}  // namespace wavefold::bench
