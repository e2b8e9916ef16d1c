// Merges and finishes single states on the host. Traced on constants, an operator folds to its answer.
#pragma once

#include <cstring>
#include <span>

#include "wavefold/api/call.hpp"
#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail::host {

constexpr u32 words_of(scalar type) { return (bytes_of(type) + 3) / 4; }

/// The words of all the fields, one after another.
inline ir::values joined_words(const std::vector<ir::values>& fields) {
  ir::values words;
  for (const ir::values& field : fields) words.insert(words.end(), field.begin(), field.end());
  return words;
}

inline ir::values finished_words(const reducer& op, const ir::values& state) {
  return joined_words(finished_fields(op, state));
}

inline std::vector<u32> known_words(const ir::values& words) {
  std::vector<u32> out;
  for (const ir::value word : words) out.push_back(static_cast<u32>(word.known().value()));
  return out;
}

inline ir::values as_constants(ir::builder& b, const reducer& op, const partial_state& state) {
  const ir::values model = op.identity(b);
  if (const std::size_t expected = to_words(model).size(); state.words.size() != expected) {
    fail(errc::invalid_argument, "a partial state has ", state.words.size(), " words where this operator's has ",
         expected, ": use the operator and the types that made it");
  }
  ir::values words;
  for (const u32 word : state.words) words.push_back(b.word(word));
  return from_words(model, words);
}

/// The elements of `later` count after those of `earlier`.
inline partial_state merge(const reducer& op, const partial_state& earlier, const partial_state& later) {
  const trap_guard masked;
  ir::builder b;
  const ir::values first = as_constants(b, op, earlier);
  const ir::values second = op.advance(as_constants(b, op, later), b.constant(ir::type::int64, earlier.count));
  return {known_words(to_words(op.combine(first, second))), earlier.count + later.count};
}

inline void finish(const reducer& op, const partial_state& state, std::span<result_field> out) {
  const trap_guard masked;
  ir::builder b;
  auto next = out.begin();
  for (const ir::values& field : finished_fields(op, as_constants(b, op, state)))
    std::ranges::copy(known_words(field), (*next++ = {}).begin());
}

/// What `plan_engine::fetch` gives for a state.
inline void deliver(const reducer& op, const std::vector<u32>& words, bool unfinished, std::span<std::byte> out) {
  std::vector<result_field> fields(op.results.size());
  if (!unfinished) finish(op, {words}, fields);
  std::memcpy(out.data(), unfinished ? static_cast<const void*>(words.data()) : fields.data(), out.size());
}

}  // namespace wavefold::detail::host
