// The interface through which kernels, the host and the check all read an operand, and the kinds that implement it.
#pragma once

#include <span>

#include "wavefold/api/input.hpp"
#include "wavefold/ir/numbers.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::detail {

/// One element of an operand as a kernel finds it: its place is `base` plus `address`, and `memory` begins at `base`.
struct element_address {
  ir::buffer memory;
  ir::value base_low, base_high;
  ir::value address;
};

class operand_kind {
 public:
  operand_kind(const operand_kind&) = delete;
  operand_kind& operator=(const operand_kind&) = delete;

  /// The parts of an element, in a kernel.
  virtual ir::values load(const element_address& at, scalar type) const = 0;
  /// The same on the host, from the words of a stored element or else the two words of its place.
  virtual ir::values decode(std::span<const ir::value> words, scalar type) const { return ir::decode(words, type); }

  const char key;        ///< Tells the kinds apart in a plan's key.
  const bool is_stored;  ///< Its elements lie in memory, which is bound to the kernel and can be loaded as vectors.
  const bool varies;     ///< Its elements differ.

 protected:
  constexpr operand_kind(char letter, bool stored, bool differs) : key(letter), is_stored(stored), varies(differs) {}
  ~operand_kind() = default;
};

/// The `run`-th aligned run of so many words, by the widest loads there are.
inline ir::values load_run(ir::buffer from, ir::value run, u32 words) {
  const u32 each = words < 4 ? words : 4;
  ir::values out;
  for (u32 piece = 0; piece < words / each; ++piece) {
    for (const ir::value word : from.load(run * (words / each) + piece, each)) out.push_back(word);
  }
  return out;
}

/// The words of one stored element. A narrow one is in the low bits of a word.
inline ir::values load_words(ir::buffer from, ir::value address, scalar type) {
  const u32 bytes = bytes_of(type);
  return bytes < 4 ? ir::values{from.load_narrow(address, bytes)} : load_run(from, address, bytes / 4);
}

class buffer_kind final : public operand_kind {
 public:
  constexpr buffer_kind() : operand_kind('b', true, true) {}

  ir::values load(const element_address& at, scalar type) const override {
    return ir::decode(load_words(at.memory, at.address, type), type);
  }
};

/// An element is its own place.
class iota_kind final : public operand_kind {
 public:
  constexpr iota_kind() : operand_kind('i', false, true) {}

  ir::values load(const element_address& at, scalar type) const override {
    if (ir::type_of(type) == ir::type::int32) return {ir::cast(at.base_low + at.address, scalar::uint32, type)};
    return {ir::cast(join(at.base_low, at.base_high) + zero_extend(at.address), scalar::uint64, type)};
  }
  ir::values decode(std::span<const ir::value> words, scalar type) const override {
    return {ir::cast(join(words[0], words[1]), scalar::uint64, type)};
  }
};

/// Its steps are 0, and its one place is the number's bits.
class number_kind final : public operand_kind {
 public:
  constexpr number_kind() : operand_kind('n', false, false) {}

  ir::values load(const element_address& at, scalar type) const override {
    return ir::decode(ir::values{at.base_low, at.base_high}, type);
  }
};

inline constexpr buffer_kind buffer_operand;
inline constexpr iota_kind iota_operand;
inline constexpr number_kind number_operand;

inline operand stored(array elements) { return {std::move(elements), &buffer_operand}; }

}  // namespace wavefold::detail
