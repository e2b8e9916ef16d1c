// Wavefold as a contender whose outputs are large, so that only their `sampled_windows` are checked.
#pragma once

#include "compare/library.hpp"

namespace wavefold::bench {

template <class T, class Visit>
void for_each_output(const view<T>& output, const Visit& visit) {
  visit(output);
}

template <class... Views, class Visit>
void for_each_output(const std::tuple<Views...>& outputs, const Visit& visit) {
  std::apply([&](const auto&... each) { (for_each_output(each, visit), ...); }, outputs);
}

template <class T>
field read_sample(const view<T>& output) {
  std::vector<T> values;
  for (const window& w : sampled_windows(output.size())) {
    values.resize(values.size() + w.count);
    output.read(std::span(values).last(w.count), w.first);
  }
  return to_field(std::move(values));
}

/// Sets the sampled elements to `value_at` their places.
template <class T, class Function>
void write_sample(const view<T>& output, const Function& value_at) {
  for (const window& w : sampled_windows(output.size())) {
    std::vector<T> values(w.count);
    for (u64 i = 0; i < w.count; ++i) values[i] = value_at(w.first + i);
    output.write(values, w.first);
  }
}

/// `call(outputs)` writes into a view or a tuple of them, or replaces them with the new buffers of a plain call.
/// Since a plain call gives no event, the wait is a read of one element.
template <class Outputs, class Call>
contender enter_sampled(Outputs outputs, Call call) {
  const auto kept = std::make_shared<Outputs>(std::move(outputs));
  contender entry;
  entry.enqueue = [=] { call(*kept); };
  entry.wait = [=] {
    bool waited = false;
    for_each_output(*kept, [&]<class T>(const view<T>& output) {
      std::array<T, 1> first{};
      if (!std::exchange(waited, true)) output.read(first);
    });
  };
  entry.poison = [=] {
    for_each_output(*kept, []<class T>(const view<T>& output) { write_sample(output, [](u64) { return T(-7); }); });
  };
  entry.read = [=] {
    std::vector<field> fields;
    for_each_output(*kept, [&](const auto& output) { fields.push_back(read_sample(output)); });
    return fields;
  };
  return entry;
}

/// `call()` is a plain call that gives new buffers. The last ones are dropped first, as a loop's local would be.
template <class Call>
contender enter_plain(Call call) {
  return enter_sampled(decltype(call()){}, [call](auto& outputs) {
    outputs = {};
    outputs = call();
  });
}

/// `call()` waits, and gives a result on the host.
template <class Call>
contender enter_waiting(Call call) {
  const auto kept = std::make_shared<decltype(call())>();
  contender entry;
  entry.enqueue = [=] { *kept = call(); };
  entry.wait = [] {};
  entry.poison = [=] { *kept = {}; };
  entry.read = [=] { return fields_of(*kept); };
  return entry;
}

}  // namespace wavefold::bench
