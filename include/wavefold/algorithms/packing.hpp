// Moves an input through temporaries without knowing its components' types: its parts and its guard go as 32-bit words.
#pragma once

#include "wavefold/algorithms/step_list.hpp"
#include "wavefold/data/compose.hpp"

namespace wavefold::detail {

class packed_input {
 public:
  explicit packed_input(const input& in) : is_guarded_(is_guarded(in)) {
    composer map({&in, 1});
    if (const std::optional<ir::value> counts = map.take_guard()) map.parts.push_back(*counts);
    for (const ir::value part : map.parts) types_.push_back(part.type());
    const ir::values all = ir::to_words(map.parts);
    word_count = all.size();
    words = map.with(all);
  }

  /// The input again, from an array for each word.
  input unpacked(std::span<const array> columns) const {
    input all{words.device, words.extents, {}, nullptr};
    for (const array& column : columns) all.operands.push_back(stored(column));
    composer map({&all, 1});
    ir::values parts;
    for (std::span<const ir::value> rest = map.parts; const ir::type type : types_) {
      parts.push_back(ir::from_words(type, rest));
      rest = rest.subspan(ir::words_of(type));
    }
    if (is_guarded_) map.require(parts.back());
    return map.with({parts.begin(), parts.end() - (is_guarded_ ? 1 : 0)});
  }

  input words;
  std::size_t word_count = 0;

 private:
  bool is_guarded_;
  std::vector<ir::type> types_;
};

/// Records of `words` words in the given shape, as the array of their first words. They are a power of two apart, so
/// that none lies across two allocations.
inline array temporary_records(step_list& steps, const shape& extents, std::size_t words) {
  const u64 pitch = std::bit_ceil(words);
  array out{steps.temporary(scalar::uint32, size_of(extents) * pitch).data, scalar::uint32, layout::dense(extents)};
  for (std::size_t axis = 0; axis < extents.rank(); ++axis) out.where.steps[axis] *= static_cast<i64>(pitch);
  return out;
}

/// The same elements from the records of one temporary, whose words share a binding.
inline input in_one_buffer(step_list& steps, const input& in) {
  const packed_input packed(in);
  std::vector<array> columns(packed.word_count, temporary_records(steps, in.extents, packed.word_count));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].where.offset = i;
    composer word({&packed.words, 1});
    steps.assign(columns[i], without_unused_operands(word.with({word.parts[i]})));
  }
  return packed.unpacked(columns);
}

/// Adds a step whose input reads a sort's temporaries beside the caller's buffers. A device with few bindings may be
/// unable to bind them all, and they may be too large for the binder to copy together.
inline void add_within_bindings(step_list& steps, const task& what, const call& c) {
  if (steps.excess_bindings(what, c) == 0 || size_of(c.in.extents) == 0) return steps.add(what, c);
  steps.add(what, {in_one_buffer(steps, c.in), c.groups, c.outputs, c.unfinished});
}

}  // namespace wavefold::detail
