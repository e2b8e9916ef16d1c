// Fetches the input a tile at a time: `loads` vectors for each lane of a team, with neighbouring lanes on neighbouring
// vectors, and no branch between the loads, so that all are in flight together.
//
// An unaligned head and a ragged tail are peeled into edge tiles, which load the same aligned vectors and mask the
// elements that lie outside. So a view at any offset keeps its wide loads, and interior tiles test nothing.
#pragma once

#include <bit>
#include <vector>

#include "wavefold/data/items.hpp"
#include "wavefold/kernels/blocks.hpp"

namespace wavefold::detail::kernels {

/// The invocations that share an output, as one of them sees it.
struct team {
  value lane;
  value lane_bits;

  /// The index of this lane's `load`-th vector in a tile.
  value vector(value tile, u32 loads, u32 load) const {
    return ((tile * loads) << lane_bits) + lane + (lane.owner->word(load) << lane_bits);
  }
  value tiles_for(value vectors, u32 loads) const {
    return ir::divide_up((vectors + (lane.owner->word(1) << lane_bits) - 1) >> lane_bits, loads);
  }
};

inline values load_words(ir::buffer from, value first, u32 count, const ir::value_or_literal& step = 1) {
  values words;
  for (u32 word = 0; word < count; ++word) words.push_back(from.load(first + first.owner->word(word) * step));
  return words;
}

inline values load_state(ir::buffer from, value first_word, const reducer& op, const ir::value_or_literal& step = 1) {
  const values model = op.identity(*first_word.owner);
  return ir::from_words(model, load_words(from, first_word, static_cast<u32>(ir::to_words(model).size()), step));
}

/// The parts of one element of an operand. A gathered one needs those of the operands before it.
inline values load_element(const context& k, std::size_t operand, value address, const values& earlier = {}) {
  if (k.spec.reads_states) return load_state(k.operands[operand], address, *k.spec.op);
  const operand_spec& o = k.spec.operands[operand];
  const addressing<value>& place = k.g.operands[operand];
  if (o.shift) address = address + shift_of(*o.shift, earlier);
  return o.kind->load({k.operands[operand], place.base_low, place.base_high, address}, o.type);
}

/// The words of `width` neighbouring elements from any address on, out of the aligned vectors that hold them.
inline values load_shifted(ir::buffer from, value address, u32 width, u32 bytes) {
  const u32 count = width * bytes / 4;
  const value moved = address % width * bytes;
  values words = load_run(from, address / width, count);
  for (const value word : load_run(from, ir::divide_up(address, width), count)) words.push_back(word);
  for (u32 by = count / 2; by != 0 && 4 * by >= bytes; by /= 2) {
    for (u32 i = 0; i + by < words.size(); ++i) words[i] = select((moved & 4 * by) != 0, words[i + by], words[i]);
  }
  for (u32 by = 2; by >= bytes; by /= 2) {
    for (u32 i = 0; i <= count; ++i) {
      const value above = i < count ? words[i + 1] << (32 - 8 * by) : address.owner->word(0);
      words[i] = select((moved & by) != 0, words[i] >> 8 * by | above, words[i]);
    }
  }
  words.resize(count);
  return words;
}

/// The parts of one of the elements that some words hold.
inline values element_in(std::span<const value> words, scalar type, u32 index) {
  const u32 bytes = bytes_of(type);
  if (bytes < 4) return {ir::unpack(words[index * bytes / 4], type, index % (4 / bytes))};
  return ir::decode(words.subspan(index * bytes / 4), type);
}

/// Appends an operand's parts to each of the elements of a vector. `address(element)` locates one of them, and `run()`
/// the whole vector of a wide operand, counted in vectors.
template <std::invocable<u32> Address, std::invocable Run>
void load_vector(const context& k, std::size_t operand, std::span<values> elements, const Address& address,
                 const Run& run) {
  const auto& [kind, type, mode, field, shift, shares_back] = k.spec.operands[operand];
  const u32 bytes = bytes_of(type);
  const auto width = static_cast<u32>(elements.size());
  values words;
  values parts;
  if (mode == load_mode::wide) {
    value which = run();
    if (shift) which = which + shift_signed(shift_of(*shift, elements[0]), static_cast<u32>(std::countr_zero(width)));
    words = load_run(k.operands[operand], which, width * field.spacing * bytes / 4);
  }
  for (u32 j = 0; j < width; ++j) {
    if (mode == load_mode::wide) {
      parts = element_in(words, type, j * field.spacing + field.index);
    } else if (j == 0 || (mode != load_mode::repeated && kind->varies)) {
      parts = load_element(k, operand, address(j), elements[j]);
    }
    elements[j].insert(elements[j].end(), parts.begin(), parts.end());
  }
}

/// The elements of one output: each operand's address at its start.
class source {
 public:
  source(context& k, const values& kept) : k_(k) {
    for (std::size_t i = 0; i < k.spec.operands.size(); ++i) {
      starts_.push_back(step_along(k.g.operands[i].first, kept, k.g.operands[i].kept_steps));
    }
  }

 protected:
  /// The parts of the `width` elements of a vector, from every operand.
  template <std::invocable<std::size_t, u32> Address, std::invocable<std::size_t> Run>
  std::vector<values> fetch(const Address& address, const Run& run) const {
    std::vector<values> elements(k_.spec.width);
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      load_vector(
          k_, i, elements, [&](u32 j) { return address(i, j); }, [&] { return run(i); });
    }
    return elements;
  }

  /// The elements in memory that a wide operand's vector covers, and the record at which the operand starts.
  u32 vector_span(std::size_t operand) const { return k_.spec.width * k_.spec.operands[operand].field.spacing; }
  value first_record(std::size_t operand) const { return starts_[operand] / k_.spec.operands[operand].field.spacing; }

  /// Applies the user's function. It comes after all of a tile's loads.
  void apply_map(batch& items) const {
    for (item& i : items) i = through_map(k_.spec.map.get(), std::move(i));
  }

  /// An index along the reduced axes from which no element counts, so that `first_n` reads only what it needs.
  value counted_length() const {
    value length = k_.g.length;
    for (std::size_t i = 0; i < starts_.size() && !k_.spec.blocked; ++i) {
      const operand_spec& entry = k_.spec.operands[i];
      if (entry.kind != &entry_operand || entry.type != scalar::uint32 || entry.shift) continue;
      const value limit =
          limit_as(load_element(k_, i + 1, starts_[i + 1])[0], k_.spec.operands[i + 1].type, entry.type);
      const value left = limit - ir::lesser(limit, load_element(k_, i, starts_[i])[0]);
      const addressing<value>& place = k_.g.operands[i];
      const u32 last = k_.spec.reduced_rank - 1;
      value inner = k_.b.word(1), all_steps = place.kept_steps[0] | place.reduced_steps[last];
      for (u32 axis = 0; axis < last; ++axis) {
        inner = inner * k_.g.reduced_extents[axis];
        all_steps = all_steps | place.reduced_steps[axis];
      }
      const value stops = !ir::is_negative(all_steps) && (left == 0 || place.reduced_steps[last] != 0);
      length = select(stops, ir::lesser(length, ir::lesser(left, k_.g.reduced_extents[last]) * inner), length);
    }
    return length;
  }

  values reduced_coordinates(value index) const {
    return coordinates_of(index, k_.g.reduced_extents, k_.spec.reduced_rank);
  }
  /// An operand that never varies has one address, so that a driver's compiler loads it once.
  value address_at(std::size_t operand, const values& reduced) const {
    if (!k_.spec.operands[operand].kind->varies) return starts_[operand];
    return step_along(starts_[operand], reduced, k_.g.operands[operand].reduced_steps);
  }
  value position_of(value index, const values& reduced) const {
    return k_.spec.dense_positions ? index : step_along(k_.b.word(0), reduced, k_.g.positions.reduced_steps);
  }

  /// Appends the items of a vector that lies within one row, and whose first is the launch's element `index`.
  void read_vector(const blocks::place& place, value index, batch& items) const {
    const auto address = [&](std::size_t i, u32 j) {
      return address_at(i, place.coordinates) + j * k_.g.operands[i].reduced_steps[0];
    };
    std::vector<values> elements = fetch(address, [&](std::size_t i) { return address(i, 0) / vector_span(i); });
    const value step = k_.spec.dense_positions ? k_.b.word(1) : k_.g.positions.reduced_steps[0];
    for (u32 j = 0; j < k_.spec.width; ++j)
      items.push_back({std::move(elements[j]), place.is_inside, position_of(index, place.coordinates) + j * step});
  }

  context& k_;
  values starts_;
};

/// `length` elements of one output from `begin` on, with vectors along them.
class row_source : source {
 public:
  row_source(context& k, const team& lanes, const values& kept, value begin, value length, bool may_skew = true)
      : source(k, kept), team_(lanes), begin_(begin), length_(length), skew_(k.b.word(0)) {
    // The access pattern makes all wide operands agree on the skew, and allows none over several axes.
    for (std::size_t i = 0; i < starts_.size() && may_skew && k.spec.reduced_rank == 1; ++i) {
      if (k.spec.operands[i].mode == load_mode::wide) skew_ = (first_record(i) + begin) % k.spec.width;
    }
    vectors_ = select(length == 0, 0, ir::divide_up(skew_ + length, k.spec.width));
    if (k.spec.blocked)
      vectors_ = blocks::vector_count(length, k.g.reduced_extents[0], k.g.reduced_extents[1], k.spec.width);
  }

  /// The same row, where tiles 2 t and 2 t + 1 are the halves of tile t.
  row_source in_half_tiles() const {
    row_source out = *this;
    out.loads_ /= 2;
    return out;
  }

  value tiles() const { return team_.tiles_for(vectors_, loads_); }

  /// Those of a whole row that hold any element that counts.
  value counted_tiles() const {
    const value length = counted_length();
    if (length.id == k_.g.length.id) return tiles();
    return team_.tiles_for(ir::lesser(vectors_, ir::divide_up(skew_ + length, k_.spec.width)), loads_);
  }

  value is_interior(value tile) const {
    // Lanes that are teams by themselves would take both branches, one after the other.
    const bool is_alone = team_.lane_bits.known() == 0 && k_.spec.tuning.workgroup_size > 1;
    if (k_.spec.blocked || is_alone) return k_.b.truth(false);
    return (tile != 0 || skew_ == 0) && ((tile + 1) * loads_ * k_.spec.width << team_.lane_bits) <= skew_ + length_;
  }

  std::vector<batch> read(value tile, bool edge) const {
    batch items;
    for (u32 load = 0; load < loads_; ++load) {
      const value wanted = team_.vector(tile, loads_, load);
      const value vector = edge ? ir::lesser(wanted, vectors_ - 1) : wanted;
      k_.spec.reduced_rank == 1 ? read_along_one_axis(wanted, vector, edge, items)
                                : read_whole_vector(vector, edge ? wanted < vectors_ : k_.b.truth(true), items);
    }
    apply_map(items);
    return {items};
  }

 private:
  void read_along_one_axis(value wanted, value vector, bool edge, batch& items) const {
    const u32 width = k_.spec.width;
    const auto address = [&](std::size_t i, u32 j) {
      const value index = vector * width - skew_ + j;
      return address_at(i, {begin_ + (edge ? ir::lesser(index, length_ - 1) : index)});
    };
    std::vector<values> elements =
        fetch(address, [&](std::size_t i) { return (first_record(i) + begin_) / width + vector; });
    for (u32 j = 0; j < width; ++j) {
      const value index = wanted * width - skew_ + j;
      items.push_back({std::move(elements[j]), edge ? index < length_ : k_.b.truth(true),
                       position_of(begin_ + index, {begin_ + index})});
    }
  }

  /// Over several axes, every row is whole vectors.
  void read_whole_vector(value vector, value is_wanted, batch& items) const {
    const value first = vector * k_.spec.width;
    const blocks::place place =
        k_.spec.blocked ? blocks::place_of(k_, vector) : blocks::place{reduced_coordinates(first), k_.b.truth(true)};
    read_vector({place.coordinates, is_wanted && place.is_inside}, first, items);
  }

  team team_;
  value begin_, length_, skew_, vectors_;
  u32 loads_ = k_.spec.loads;
};

}  // namespace wavefold::detail::kernels
