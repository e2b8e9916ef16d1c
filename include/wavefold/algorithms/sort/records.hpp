// The records that a sort moves, and the bits of the key that it makes of them.
#pragma once

#include "wavefold/algorithms/sort/bit_string.hpp"
#include "wavefold/data/compose.hpp"
#include "wavefold/data/dependence.hpp"
#include "wavefold/kernels/encode.hpp"
#include "wavefold/ops/sort_key.hpp"

namespace wavefold::detail {

/// One of a record's components.
struct sort_column {
  scalar type;
  u32 key_bits = 0;  ///< Those that can differ, counted from the least significant. A value has none.
  bool descending = false;
  std::optional<array> output = {};  ///< If it is wanted. An index may be wanted in a wider type.
  bool is_index = false;
  bool holds_floats = false;  ///< Its integers are the ordered bits of floats, whose values are the more evenly spread.
};

/// The first key column counts most.
struct sort_records {
  input in;
  std::vector<sort_column> columns;

  u32 key_bits() const {
    u32 bits = 0;
    for (const sort_column& c : columns) bits += c.key_bits;
    return bits;
  }

  std::size_t first_part_of(std::size_t column) const {
    std::size_t parts = 0;
    for (const sort_column& c : std::span(columns).first(column)) parts += ir::parts_of(c.type);
    return parts;
  }
  ir::values parts_of(const ir::values& all, std::size_t column) const {
    const auto first = all.begin() + static_cast<std::ptrdiff_t>(first_part_of(column));
    return {first, first + ir::parts_of(columns[column].type)};
  }

  ir::values output_parts(const ir::values& all, std::size_t column, scalar type) const {
    const ir::values parts = parts_of(all, column);
    return type == columns[column].type ? parts : ir::values{ir::cast(parts[0], columns[column].type, type)};
  }

  bit_string key_of(const ir::values& parts) const {
    bit_string key;
    for (std::size_t i = columns.size(); i-- > 0;) {
      if (columns[i].key_bits == 0) continue;
      ir::values words = words_of_key(parts[first_part_of(i)], columns[i].type);
      for (ir::value& word : words) word = columns[i].descending ? ~word : word;
      key.append(words, columns[i].key_bits);
    }
    return key;
  }

 private:
  static ir::values words_of_key(ir::value x, scalar type) {
    if (!is_floating(type) || bytes_of(type) != 2) return ir::to_words(ir::values{sort_key(x, type)});
    const ir::value bits = stored_words({&x, 1}, {&type, 1})[0][0];
    return {select(is_nan(x), 0xffffU, ir::ordered_bits(from_bits(bits << 16)) >> 16)};
  }
};

constexpr u32 key_bits_of(scalar type) { return type == scalar::boolean ? 1 : 8 * bytes_of(type); }

/// What a sort gives for a record that does not count: 0, or the greatest index.
inline ir::value absent_part(ir::builder& b, scalar type, bool is_index) {
  return b.constant(ir::type_of(type), is_index ? ir::highest_of(type) : 0);
}

/// Whether an input rounds. Two kernels could then disagree on a key, so it is first assigned to a temporary.
inline bool rounds(const input& in) {
  using enum ir::opcode;
  const auto is_inexact = [](const ir::instruction& i) {
    const bool moves_bits =
        i.op <= parameter || i.op == select || i.op == bitcast || i.op == join || i.op == widen_half;
    return is_float(i.result) && !moves_bits;
  };
  return (in.map && std::ranges::any_of(in.map->whole()->code, is_inexact));
}

}  // namespace wavefold::detail
