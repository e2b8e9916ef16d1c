// Fetches the input a tile at a time: `loads` vectors for each lane of a team, with neighbouring lanes on neighbouring
// vectors, and no branch between the loads, so that all are in flight together.
//
// An unaligned head and a ragged tail are peeled into edge tiles, which load the same aligned vectors and mask the
// elements that lie outside. So a view at any offset keeps its wide loads, and interior tiles test nothing.
#pragma once

#include <vector>

#include "wavefold/kernels/context.hpp"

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

/// The `run`-th aligned run of so many words, by the widest loads there are.
inline values load_run(ir::buffer from, value run, u32 words) {
  const u32 each = std::min(words, 4U);
  values out;
  for (u32 piece = 0; piece < words / each; ++piece) {
    for (const value word : from.load(run * (words / each) + piece, each)) out.push_back(word);
  }
  return out;
}

inline values load_element(ir::buffer from, value index, scalar type) {
  const u32 bytes = bytes_of(type);
  return ir::decode(bytes < 4 ? values{from.load_narrow(index, bytes)} : load_run(from, index, bytes / 4), type);
}

inline values load_state(ir::buffer from, value first_word, const reducer& op) {
  const values model = op.identity(*first_word.owner);
  values words = ir::to_words(model);
  for (std::size_t word = 0; word < words.size(); ++word) words[word] = from.load(first_word + word);
  return ir::from_words(model, words);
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
  /// The parts of the `width` elements of a vector. `address(operand, element)` locates one, and `run(operand)` the
  /// whole vector of a wide operand.
  template <class Address, class Run>
  std::vector<values> fetch(const Address& address, const Run& run) const {
    std::vector<values> elements(k_.spec.width);
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      const operand_spec& operand = k_.spec.operands[i];
      const u32 bytes = bytes_of(operand.type);
      values words;
      values parts;
      if (operand.mode == load_mode::wide) words = load_run(k_.operands[i], run(i), vector_span(i) * bytes / 4);
      for (u32 j = 0; j < k_.spec.width; ++j) {
        const u32 at = j * operand.field.spacing + operand.field.index;
        if (operand.mode != load_mode::wide) {
          if (j == 0 || operand.mode == load_mode::gathered) parts = fetch_one(i, address(i, j));
        } else if (bytes < 4) {
          parts = {ir::unpack(words[at * bytes / 4], operand.type, at % (4 / bytes))};
        } else {
          parts = ir::decode(std::span(words).subspan(at * bytes / 4), operand.type);
        }
        elements[j].insert(elements[j].end(), parts.begin(), parts.end());
      }
    }
    return elements;
  }

  /// The elements in memory that a wide operand's vector covers, and the record at which the operand starts.
  u32 vector_span(std::size_t operand) const { return k_.spec.width * k_.spec.operands[operand].field.spacing; }
  value first_record(std::size_t operand) const { return starts_[operand] / k_.spec.operands[operand].field.spacing; }

  /// Applies the user's function. It comes after all of a tile's loads.
  void apply_map(batch& items) const {
    if (!k_.spec.map) return;
    for (item& i : items) i.parts = k_.b.call(*k_.spec.map, i.parts);
  }

  values reduced_coordinates(value index) const {
    return coordinates_of(index, k_.g.reduced_extents, k_.spec.reduced_rank);
  }
  value address_at(std::size_t operand, const values& reduced) const {
    return step_along(starts_[operand], reduced, k_.g.operands[operand].reduced_steps);
  }
  value position_of(value index) const {
    return k_.spec.dense_positions ? index
                                   : step_along(k_.b.word(0), reduced_coordinates(index), k_.g.positions.reduced_steps);
  }

  context& k_;
  values starts_;

 private:
  values fetch_one(std::size_t i, value address) const {
    const auto [kind, type, mode, field] = k_.spec.operands[i];
    const addressing<value>& place = k_.g.operands[i];
    if (k_.spec.reads_states) return load_state(k_.operands[i], address, k_.op);
    if (kind == operand_kind::buffer) return load_element(k_.operands[i], address, type);
    if (kind == operand_kind::number) return ir::decode(values{place.base_low, place.base_high}, type);
    if (ir::type_of(type) == ir::type::int32) return {ir::cast(place.base_low + address, scalar::uint32, type)};
    return {ir::cast(join(place.base_low, place.base_high) + zero_extend(address), scalar::uint64, type)};
  }
};

/// `length` elements of one output from `begin` on, with vectors along them.
class row_source : source {
 public:
  row_source(context& k, const team& lanes, const values& kept, value begin, value length)
      : source(k, kept), team_(lanes), begin_(begin), length_(length), skew_(k.b.word(0)) {
    // The planner makes all wide operands agree on the skew, and allows none in short rows or over several axes.
    const bool may_skew = k.spec.reduced_rank == 1 && k.spec.family != kernel_family::short_rows;
    for (std::size_t i = 0; i < starts_.size() && may_skew; ++i) {
      if (k.spec.operands[i].mode == load_mode::wide) skew_ = (first_record(i) + begin) % k.spec.width;
    }
    vectors_ = select(length == 0, 0, ir::divide_up(skew_ + length, k.spec.width));
  }

  value tiles() const { return team_.tiles_for(vectors_, k_.spec.loads); }

  value is_interior(value tile) const {
    return (tile != 0 || skew_ == 0) &&
           ((tile + 1) * k_.spec.loads * k_.spec.width << team_.lane_bits) <= skew_ + length_;
  }

  std::vector<batch> read(value tile, bool edge) const {
    const u32 width = k_.spec.width;
    const bool one_axis = k_.spec.reduced_rank == 1;
    batch items;
    for (u32 load = 0; load < k_.spec.loads; ++load) {
      const value wanted = team_.vector(tile, k_.spec.loads, load);
      const value vector = edge ? ir::lesser(wanted, vectors_ - 1) : wanted;
      const auto address = [&](std::size_t i, u32 j) {
        if (!one_axis)
          return address_at(i, reduced_coordinates(vector * width)) + j * k_.g.operands[i].reduced_steps[0];
        const value index = vector * width - skew_ + j;
        return address_at(i, {begin_ + (edge ? ir::lesser(index, length_ - 1) : index)});
      };
      const auto run = [&](std::size_t i) {
        return one_axis ? (first_record(i) + begin_) / width + vector : address(i, 0) / vector_span(i);
      };
      std::vector<values> elements = fetch(address, run);
      for (u32 j = 0; j < width; ++j) {
        const value index = wanted * width - skew_ + j;
        items.push_back(
            {std::move(elements[j]), edge ? index < length_ : k_.b.truth(true), position_of(begin_ + index)});
      }
    }
    apply_map(items);
    return {items};
  }

 private:
  team team_;
  value begin_, length_, skew_, vectors_;
};

/// All the elements of `width` neighbouring outputs, with vectors across them: a batch for each output.
class column_source : source {
 public:
  column_source(context& k, const team& lanes, const values& kept) : source(k, kept), team_(lanes) {}

  value tiles() const { return team_.tiles_for(k_.g.length, k_.spec.loads); }
  value is_interior(value tile) const { return ((tile + 1) * k_.spec.loads << team_.lane_bits) <= k_.g.length; }

  std::vector<batch> read(value tile, bool edge) const {
    std::vector<batch> columns(k_.spec.width);
    for (u32 load = 0; load < k_.spec.loads; ++load) {
      const value row = team_.vector(tile, k_.spec.loads, load);
      const values reduced = reduced_coordinates(edge ? ir::lesser(row, k_.g.length - 1) : row);
      const auto address = [&](std::size_t i, u32 j) {
        return address_at(i, reduced) + j * k_.g.operands[i].kept_steps[0];
      };
      std::vector<values> elements = fetch(address, [&](std::size_t i) { return address(i, 0) / vector_span(i); });
      for (u32 j = 0; j < k_.spec.width; ++j) {
        columns[j].push_back({std::move(elements[j]), edge ? row < k_.g.length : k_.b.truth(true), position_of(row)});
      }
    }
    for (batch& items : columns) apply_map(items);
    return columns;
  }

 private:
  team team_;
};

}  // namespace wavefold::detail::kernels
