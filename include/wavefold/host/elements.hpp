// Finds a call's elements in host memory: which of them each result takes, and where they lie.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "wavefold/data/items.hpp"
#include "wavefold/data/operand_kinds.hpp"
#include "wavefold/data/storage.hpp"
#include "wavefold/host/device.hpp"
#include "wavefold/host/lane_states.hpp"
#include "wavefold/ir/expression.hpp"

namespace wavefold::detail::host {

/// No element lies across two parts, because their size is a multiple of every element's.
inline std::byte* address_of(const storage& data, u64 byte) {
  if (byte < data.part_bytes) return memory::data(*data.parts[0]) + byte;
  return memory::data(*data.parts[byte / data.part_bytes]) + byte % data.part_bytes;
}

inline std::byte* element_of(const array& a, u64 index) {
  return address_of(*a.data, a.where.place_of(index) * bytes_of(a.type));
}

/// One of the offsets of segments, clamped to 0..length.
inline u64 bound_at(const array& offsets, u64 index, u64 length) {
  const u32 bytes = bytes_of(offsets.type);
  u64 bits = 0;
  std::memcpy(&bits, element_of(offsets, index), bytes);
  return is_signed_integer(offsets.type) && bits >> (8 * bytes - 1) != 0 ? 0 : std::min(bits, length);
}

/// A lane's field from a frame's results at `row`, which it moves past them.
inline result_field field_of(const frame& f, std::size_t& row, std::size_t lane, scalar type) {
  result_field field{};
  for (u32 word = 0; word < words_of(type); ++word) field[word] = static_cast<u32>(f.result(row++)[lane]);
  return field;
}

/// Copies a frame's results, which are the words of each output in turn, to `count` elements `step` apart from `first`
/// on. With a row of `chosen`, it leaves out the lanes that are 0 there.
inline void store_results(const frame& f, std::span<const array> outputs, u64 first, std::size_t count,
                          const u64* chosen = nullptr, u64 step = 1) {
  for (std::size_t lane = 0; lane < count; ++lane) {
    if (chosen != nullptr && chosen[lane] == 0) continue;
    std::size_t row = 0;
    for (const array& output : outputs)
      std::memcpy(element_of(output, first + lane * step), field_of(f, row, lane, output.type).data(),
                  bytes_of(output.type));
  }
}

/// Positions `begin` to `end` of the elements that go into one result.
struct range {
  u64 kept = 0;    ///< Counts row-major over the axes that are not reduced.
  u64 origin = 0;  ///< Where position 0 is, counted over the axes that are.
  u64 begin = 0;
  u64 end = 0;

  u64 size() const { return end - begin; }
};

/// An iota or a number is fetched as its place.
inline u32 fetched_words(const operand& o) { return o.kind->is_stored ? o.kind->channels * words_of(o.type) : 2; }

/// The operands' parts for `depth` elements, from parameters for what `elements::fetch` gives.
inline std::vector<ir::values> fetched_parts(ir::builder& b, std::span<const operand> operands, u32 depth) {
  std::vector<ir::values> out(depth);
  for (const operand& o : operands) {
    for (ir::values& parts : out) {
      for (const ir::value part : o.kind->decode(word_parameters(b, fetched_words(o)), o.type)) parts.push_back(part);
    }
  }
  return out;
}

/// The same after the input's map, at positions from 0 on.
inline batch fetched_items(ir::builder& b, const input& in, u32 depth) {
  batch out;
  for (ir::values& parts : fetched_parts(b, in.operands, depth)) {
    const item loaded{std::move(parts), b.truth(true), b.word(static_cast<u32>(out.size()))};
    out.push_back(through_map(in.map ? in.map->whole().get() : nullptr, loaded));
  }
  return out;
}

class elements {
 public:
  elements(const input& in, const grouping& groups) : offsets_(groups.offsets) {
    for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
      (groups.reduces(axis) ? reduced_count_ : kept_count_) *= in.extents[axis];
    }
    for (const operand& o : in.operands) {
      source s{&o, {o.where.offset, {}, {}}, {}, {}, {}};
      for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
        layout& side = groups.reduces(axis) ? s.reduced : s.kept;
        side.extents.push_back(in.extents[axis]);
        side.steps.push_back(o.kind->varies ? o.where.steps[axis] : 0);
      }
      s.step = s.reduced.even_step();
      if (o.moved.shift) {
        ir::builder b;
        const ir::value shift = shift_of(*o.moved.shift, fetched_parts(b, {in.operands.data(), &o}, 1)[0]);
        s.shift.emplace(b.finish({&shift, 1}));
      }
      sources_.push_back(std::move(s));
    }
  }

  u64 size() const { return kept_count_ * reduced_count_; }
  u64 reduced_count() const { return reduced_count_; }
  u64 result_count() const { return kept_count_ * (offsets_ ? offsets_->where.extents[0] - 1 : 1); }

  range range_of(u64 result) const {
    if (!offsets_) return {result, 0, 0, reduced_count_};
    const u64 first = bound(result / kept_count_);
    return {result % kept_count_, first, 0, std::max(first, bound(result / kept_count_ + 1)) - first};
  }

  /// Fills one lane's column with the range's elements: `depth` places for each operand in turn, a row for each word.
  void fetch(const range& r, u32 depth, u64* column, std::size_t lanes) const {
    const u64* const top = column;
    for (const source& s : sources_) {
      const std::vector<i32> shifts =
          s.shift && r.size() != 0 ? shifts_of(s, r, depth, top, lanes) : std::vector<i32>();
      const u32 words = fetched_words(*s.from);
      const u32 bytes = s.from->kind->channels * bytes_of(s.from->type);
      const u64 base = s.kept.place_of(r.kept);
      u64* out = column;
      for (u64 index = r.origin + r.begin; index < r.origin + r.end; ++index) {
        u64 place = base + (s.step ? index * static_cast<u64>(*s.step) : s.reduced.place_of(index));
        if (s.shift) place += static_cast<u64>(shifts[static_cast<std::size_t>(index - r.origin - r.begin)]);
        if (!s.from->kind->is_stored) {
          out[0] = place & 0xffffffffU;
          out[lanes] = place >> 32;
        } else {
          const std::byte* element = address_of(*s.from->data, place * bytes);
          for (u32 word = 0; word < words; ++word) out[word * lanes] = word_at(element + 4 * word, bytes);
        }
        out += words * lanes;
      }
      column += depth * words * lanes;
    }
  }

 private:
  struct source {
    const operand* from;
    layout kept, reduced;
    std::optional<i64> step;       ///< Of `reduced`, if it has just one. That saves a division for each axis.
    std::optional<program> shift;  ///< Of a gathered one.
  };

  /// From what has been fetched of the operands before it.
  std::vector<i32> shifts_of(const source& s, const range& r, u32 depth, const u64* column, std::size_t lanes) const {
    const auto count = static_cast<std::size_t>(r.size());
    frame f(*s.shift, count);
    u64* row = f.parameter(0);
    for (const source* earlier = sources_.data(); earlier != &s; ++earlier) {
      const std::size_t words = fetched_words(*earlier->from);
      for (std::size_t i = 0; i < words * count; ++i) *row++ = column[(i % count * words + i / count) * lanes];
      column += depth * words * lanes;
    }
    f.run();
    return {f.result(0), f.result(0) + count};
  }

  template <class T>
  static T read(const std::byte* from) {
    T out;
    std::memcpy(&out, from, sizeof out);
    return out;
  }

  static u32 word_at(const std::byte* from, u32 bytes) {
    return bytes >= 4 ? read<u32>(from) : bytes == 2 ? read<std::uint16_t>(from) : read<std::uint8_t>(from);
  }

  u64 bound(u64 index) const { return bound_at(*offsets_, index, reduced_count_); }

  std::optional<array> offsets_;
  std::vector<source> sources_;
  u64 kept_count_ = 1;
  u64 reduced_count_ = 1;
};

}  // namespace wavefold::detail::host
