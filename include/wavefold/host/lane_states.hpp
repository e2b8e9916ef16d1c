// An operator's states on many lanes, as the plain interpreter takes and gives them, and the functions on them.
#pragma once

#include "wavefold/host/interpreter.hpp"
#include "wavefold/host/state.hpp"

namespace wavefold::detail::host {

inline ir::values word_parameters(ir::builder& b, std::size_t count) {
  ir::values words;
  while (words.size() < count) words.push_back(b.parameter(ir::type::int32));
  return words;
}

inline std::vector<u32> identity_words(const reducer& op) {
  ir::builder b;
  return known_words(to_words(op.identity(b)));
}

inline ir::values state_parameters(ir::builder& b, const reducer& op) {
  return from_words(op.identity(b), word_parameters(b, state_words(op)));
}

/// It takes two states and, if it `advances`, the int64 that the second one's positions count from.
inline ir::function trace_combine(const reducer& op, bool advances = false) {
  ir::builder b;
  const ir::values first = state_parameters(b, op), second = state_parameters(b, op);
  return b.finish(to_words(op.combine(first, advances ? op.advance(second, b.parameter(ir::type::int64)) : second)));
}

inline ir::function trace_finish(const reducer& op) {
  ir::builder b;
  return b.finish(finished_words(op, state_parameters(b, op)));
}

/// A row for each word, and a column for each state.
struct lane_states {
  lane_states(std::span<const u32> identity, std::size_t lanes) {
    for (const u32 word : identity) rows.emplace_back(lanes, word);
  }

  void copy(std::size_t at, const lane_states& from, std::size_t first, std::size_t count = 1) {
    for (std::size_t word = 0; word < rows.size(); ++word) std::copy_n(&from.rows[word][first], count, &rows[word][at]);
  }

  /// Sets a frame's parameters from `parameter` on to the `count` states from `first` on.
  void give(frame& f, std::size_t parameter, std::size_t first, std::size_t count) const {
    for (const std::vector<u64>& row : rows) std::copy_n(&row[first], count, f.parameter(parameter++));
  }
  /// Sets those states to a frame's results from `result` on.
  void take(const frame& f, std::size_t result, std::size_t first, std::size_t count) {
    for (std::vector<u64>& row : rows) std::copy_n(f.result(result++), count, &row[first]);
  }

  /// Runs a frame of `trace_combine` on `count` pairs of states, and puts the results from `to` on.
  void combine(frame& f, std::size_t earlier, std::size_t later, std::size_t to, std::size_t count) {
    give(f, 0, earlier, count);
    give(f, rows.size(), later, count);
    f.run();
    take(f, 0, to, count);
  }

  std::vector<u32> words_at(std::size_t lane) const {
    std::vector<u32> words;
    for (const std::vector<u64>& row : rows) words.push_back(static_cast<u32>(row[lane]));
    return words;
  }

  std::vector<std::vector<u64>> rows;
};

}  // namespace wavefold::detail::host
