// The interface through which kernels, the host and the check all read an operand, and the kinds that implement it.
#pragma once

#include <bit>
#include <span>
#include <utility>

#include "wavefold/api/input.hpp"
#include "wavefold/backend/device.hpp"
#include "wavefold/ir/numbers.hpp"
#include "wavefold/ir/statements.hpp"

namespace wavefold::detail {

/// One element of an operand as a kernel finds it: its place is `base` plus `address`, and `memory` begins at `base`.
struct element_address {
  ir::buffer memory;
  ir::value base_low, base_high;
  ir::value address;
};

class operand_kind : immovable {
 public:
  /// The parts of an element, in a kernel.
  virtual ir::values load(const element_address& at, scalar type) const = 0;
  /// The same on the host, from the words of a stored element or else the two words of its place.
  virtual ir::values decode(std::span<const ir::value> words, scalar type) const { return ir::decode(words, type); }

  /// How a stored one is bound, where a buffer would be bound so.
  virtual ir::access binding(scalar /*type*/, ir::access of_buffer) const { return of_buffer; }

  bool is_image() const { return channels > 1; }
  u32 parts(scalar type) const { return channels * ir::parts_of(type); }

  const char key;        ///< Tells the kinds apart in a plan's key.
  const bool is_stored;  ///< Its elements lie in memory, which is bound to the kernel.
  const bool varies;     ///< Its elements differ.
  const u32 sample;      ///< If not 0, what a number of this kind is in a check.
  const u32 channels;    ///< The numbers of the operand's type in one element.

 protected:
  constexpr operand_kind(char letter, bool stored, bool differs, u32 checked = 0, u32 numbers = 1)
      : key(letter), is_stored(stored), varies(differs), sample(checked), channels(numbers) {}
  ~operand_kind() = default;
};

/// The `run`-th aligned run of `words` words, by the widest loads there are.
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
  constexpr buffer_kind(char letter, bool differs) : operand_kind(letter, true, differs) {}

  ir::values load(const element_address& at, scalar type) const override {
    return ir::decode(load_words(at.memory, at.address, type), type);
  }
};

/// An element is its own place.
class iota_kind final : public operand_kind {
 public:
  constexpr explicit iota_kind(char letter) : operand_kind(letter, false, true) {}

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
  constexpr explicit number_kind(char letter, u32 checked = 0) : operand_kind(letter, false, false, checked) {}

  ir::values load(const element_address& at, scalar type) const override {
    return ir::decode(ir::values{at.base_low, at.base_high}, type);
  }
};

/// It holds a parameter's place in a map, and its elements are 0.
class placeholder_kind final : public operand_kind {
 public:
  constexpr explicit placeholder_kind(char letter) : operand_kind(letter, false, false) {}

  ir::values load(const element_address& at, scalar type) const override { return decode({&at.address, 1}, type); }
  ir::values decode(std::span<const ir::value> words, scalar type) const override {
    return ir::values(ir::parts_of(type), words[0].owner->constant(ir::type_of(type), 0));
  }
};

/// Its places count texels row by row, so it is sliced, reshaped and gathered from as a buffer is. Its addresses are
/// whole places, which leaves the two words of the base for what divides one into a row and a column.
class image_kind final : public operand_kind {
 public:
  constexpr image_kind() : operand_kind('t', true, true, 0, backend::texel_channels) {}

  /// The reciprocal is exact below this.
  static constexpr u64 most_texels = u64{1} << 31;

  /// The pitch's reciprocal, rounded up to 32 bits; and the pitch above 5 bits of that reciprocal's exponent.
  static std::pair<u32, u32> base_for(u32 pitch) {
    const auto exponent = static_cast<u32>(31 - std::countl_zero(pitch - 1));
    return {static_cast<u32>(divide_up(u64{1} << (32 + exponent), pitch)), pitch << 5 | exponent};
  }

  ir::values load(const element_address& at, scalar type) const override {
    const ir::value row = multiply_high(at.address, at.base_low) >> (at.base_high & 31);
    return decode(at.memory.fetch(at.address - row * (at.base_high >> 5), row), type);
  }
  ir::values decode(std::span<const ir::value> words, scalar type) const override {
    ir::values out;
    for (u32 channel = 0; channel < channels; ++channel) out.push_back(ir::decode(words.subspan(channel), type)[0]);
    return out;
  }
  ir::access binding(scalar type, ir::access /*of_buffer*/) const override {
    if (is_floating(type)) return ir::access::float_image;
    return is_signed_integer(type) ? ir::access::signed_image : ir::access::unsigned_image;
  }
};

inline constexpr buffer_kind buffer_operand{'b', true};
inline constexpr image_kind image_operand;
inline constexpr iota_kind iota_operand{'i'};
inline constexpr number_kind number_operand{'n'};

inline constexpr placeholder_kind unused_operand{'u'};
/// The kernel works this one out itself: it is the result of an `across`, the index that a search tries, or where
/// a sorted element's segment begins.
inline constexpr placeholder_kind supplied_operand{'a'};

/// A gather's count of entries, and an operand's step from one to the next. That of a check suits any vector.
inline constexpr number_kind entries_operand{'e', 5}, entry_step_operand{'s', 64};

/// These come as a pair, and an element counts only if its entry is below the limit. Kernels may stop there.
inline constexpr iota_kind entry_operand{'p'};
inline constexpr buffer_kind limit_operand{'l', false};
/// An entry after the elements past its limit were made to count, so that nothing may stop there.
inline constexpr iota_kind filled_entry_operand{'f'};

inline bool is_entry(const operand_kind* kind) { return kind == &entry_operand || kind == &filled_entry_operand; }

/// A limit in the type of the entries, `to`, which is unsigned. A negative one is 0.
inline ir::value limit_as(ir::value limit, scalar from, scalar to) {
  if (is_signed_integer(from)) limit = select(ir::is_negative(limit), 0, limit);
  if (bytes_of(from) > bytes_of(to)) return select(high(limit) != 0, ~0U, low(limit));
  return ir::cast(limit, from, to);
}

/// The distance that a gathered operand is moved, given the parts of the operands before it.
inline ir::value shift_of(const ir::function& shift, std::span<const ir::value> earlier) {
  return earlier[0].owner->call(shift, earlier.last(shift.parameters.size()))[0];
}

inline bool is_far(const operand& o) {
  return o.moved.shift && o.moved.shift->code[o.moved.shift->results[0]].result == ir::type::int64;
}

inline operand stored(array elements) { return {std::move(elements), &buffer_operand}; }

}  // namespace wavefold::detail
