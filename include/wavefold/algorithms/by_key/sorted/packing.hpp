// Moves an input through temporaries without knowing its components' types: each part goes as its bits, and so does the
// guard.
#pragma once

#include "wavefold/algorithms/step_list.hpp"

namespace wavefold::detail {

class packed_input {
 public:
  explicit packed_input(const input& in) : is_guarded_(is_guarded(in)) {
    composer map({&in, 1});
    if (is_guarded_) map.parts.push_back(*map.take_guard());
    for (ir::value& part : map.parts) {
      const ir::values words = ir::to_words({&part, 1});
      held_.push_back(part.type());
      types.push_back(words.size() == 1 ? scalar::uint32 : scalar::uint64);
      part = words.size() == 1 ? words[0] : join(words[0], words[1]);
    }
    bits = map.with(map.parts);
  }

  /// The input again, from an array for each component of `bits`.
  input unpacked(std::span<const array> columns) const {
    input all{bits.device, bits.extents, {}, nullptr};
    for (const array& column : columns) all.operands.push_back(stored(column));
    composer map({&all, 1});
    for (std::size_t i = 0; i < held_.size(); ++i)
      map.parts[i] = ir::from_words(held_[i], ir::to_words({&map.parts[i], 1}));
    if (is_guarded_) map.require(map.parts.back());
    return map.with({map.parts.begin(), map.parts.end() - (is_guarded_ ? 1 : 0)});
  }

  input bits;
  std::vector<scalar> types;  ///< Of the components of `bits`.

 private:
  bool is_guarded_;
  std::vector<ir::type> held_;
};

/// The same elements from the records of one temporary, whose fields can share a binding.
inline input in_one_buffer(step_list& steps, const input& in) {
  const packed_input packed(in);
  const u64 record_bytes = 8 * std::bit_ceil(packed.types.size());
  const array records = steps.temporary(scalar::uint8, size_of(in.extents) * record_bytes);
  std::vector<array> fields;
  for (std::size_t i = 0; i < packed.types.size(); ++i) {
    const u64 bytes = bytes_of(packed.types[i]);
    layout where{8 * i / bytes, in.extents, row_major(in.extents)};
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis)
      where.steps[axis] *= static_cast<i64>(record_bytes / bytes);
    composer field({&packed.bits, 1});
    steps.assign(fields.emplace_back(array{records.data, packed.types[i], where}),
                 without_unused_operands(field.with({field.parts[i]})));
  }
  return packed.unpacked(fields);
}

/// Adds a step whose input reads a sort's temporaries beside the caller's buffers. A device with few bindings may be
/// unable to bind them all, and they may be too large for the binder to copy together.
inline void add_within_bindings(step_list& steps, const task& what, const call& c) {
  if (steps.excess_bindings(what, c) == 0 || size_of(c.in.extents) == 0) return steps.add(what, c);
  steps.add(what, {in_one_buffer(steps, c.in), c.groups, c.outputs, c.unfinished});
}

}  // namespace wavefold::detail
