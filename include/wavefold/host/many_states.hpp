// Merges and finishes any number of states on the host, a block at a time. Each is a run of words.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "wavefold/host/elements.hpp"

namespace wavefold::detail::host {

/// An output of states has the results' shape, and each of its elements is the first word of one.
inline void store_state(const u32* state, std::size_t words, const array& output, u64 index) {
  for (std::size_t w = 0; w < words; ++w)
    std::memcpy(address_of(*output.data, 4 * (output.where.place_of(index) + w)), state + w, 4);
}

class many_states {
 public:
  struct pair {
    u32* earlier;  ///< It takes the result.
    const u32* later;
  };

  explicit many_states(const reducer& op, const rewrite& change = {})
      : identity_(identity_words(op)), merge_(trace_combine(op, true), change), finish_(trace_finish(op), change) {}

  std::size_t words() const { return identity_.size(); }
  const u32* identity() const { return identity_.data(); }

  /// The positions of the later states count from `origin`.
  void merge(std::span<const pair> pairs, u64 origin = 0) const {
    const std::size_t lanes = std::min(block, pairs.size());
    frame f(merge_, lanes);
    std::fill_n(f.parameter(2 * words()), lanes, origin);
    for (std::size_t first = 0; first < pairs.size(); first += lanes) {
      const std::span<const pair> some = pairs.subspan(first, std::min(lanes, pairs.size() - first));
      for (std::size_t w = 0; w < words(); ++w) {
        for (std::size_t lane = 0; lane < some.size(); ++lane) {
          f.parameter(w)[lane] = some[lane].earlier[w];
          f.parameter(words() + w)[lane] = some[lane].later[w];
        }
      }
      f.run();
      for (std::size_t w = 0; w < words(); ++w) {
        for (std::size_t lane = 0; lane < some.size(); ++lane)
          some[lane].earlier[w] = static_cast<u32>(f.result(w)[lane]);
      }
    }
  }

  /// Sets every element of the outputs, which are on the host. It asks for their states in order.
  void finish(const std::function<const u32*(u64)>& state, std::span<const array> outputs) const {
    const u64 count = outputs[0].where.size();
    const auto lanes = static_cast<std::size_t>(std::min<u64>(block, count));
    frame f(finish_, lanes);
    for (u64 first = 0; first < count; first += lanes) {
      const auto some = static_cast<std::size_t>(std::min<u64>(lanes, count - first));
      for (std::size_t lane = 0; lane < some; ++lane) {
        const u32* from = state(first + lane);
        for (std::size_t w = 0; w < words(); ++w) f.parameter(w)[lane] = from[w];
      }
      f.run();
      store_results(f, outputs, first, some);
    }
  }

  /// The same for a call, which may want the states themselves.
  void deliver(const std::function<const u32*(u64)>& state, const call& c) const {
    if (!c.unfinished) return finish(state, c.outputs);
    for (u64 i = 0; i < c.outputs[0].where.size(); ++i) store_state(state(i), words(), c.outputs[0], i);
  }

 private:
  static constexpr std::size_t block = 256;

  std::vector<u32> identity_;
  program merge_, finish_;
};

}  // namespace wavefold::detail::host
