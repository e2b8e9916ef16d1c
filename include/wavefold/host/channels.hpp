// Moves elements between host memory and rows of lanes. Each part of an element, real or imaginary, is a channel.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/host/elements.hpp"
#include "wavefold/host/vector_program.hpp"

namespace wavefold::detail::host {

/// Whether the vector plans can read the input. Any other is left to the plain ones.
inline bool has_channels(const input& in) {
  for (const operand& o : in.operands) {
    if (o.kind != &buffer_operand && o.kind != &iota_operand && o.kind != &number_operand) return false;
    if (o.moved.shift) return false;
  }
  return !in.map || !in.map->last_step().is_guarded;
}

/// The type of a stored part's row. A narrow part is in the low bits of a word.
constexpr ir::type row_type(scalar element) {
  return bytes_of(part_of(element)) == 8 ? ir::type_of(element) : ir::type::int32;
}

/// The parts of a batch of elements of the input, from a parameter for each of its channels in turn, element by
/// element. The row of an iota or a number holds places.
inline std::vector<ir::values> channel_elements(ir::builder& b, const input& in, u32 depth) {
  std::vector<ir::values> out(depth);
  std::vector<ir::values> decoded(in.operands.size());
  for (ir::values& parts : out) {
    for (std::size_t i = 0; i < decoded.size(); ++i) {
      const operand& o = in.operands[i];
      ir::values rows(o.kind->is_stored ? ir::parts_of(o.type) : 1);
      for (ir::value& row : rows) row = b.parameter(o.kind->is_stored ? row_type(o.type) : ir::type::int64);
      if (o.kind->varies || decoded[i].empty()) decoded[i] = o.kind->decode(to_words(rows), o.type);
      parts.insert(parts.end(), decoded[i].begin(), decoded[i].end());
    }
    if (in.map) parts = b.call(*in.map->whole(), parts);
  }
  return out;
}

/// The rows of the outputs' channels, from the words that are stored for each output in turn.
inline ir::values channel_rows(std::span<const ir::value> words, scalar_list types) {
  ir::values rows;
  for (const scalar type : types) {
    for (u32 part = 0; part < ir::parts_of(type); ++part) {
      rows.push_back(from_words(row_type(type), words));
      words = words.subspan(ir::words_of(row_type(type)));
    }
  }
  return rows;
}

/// A layout that is walked in row-major order, in evenly stepped runs.
class run_finder {
 public:
  struct run {
    u64 place;
    u64 step;
    std::size_t count;
  };

  explicit run_finder(const layout& where) {
    merged_.offset = where.offset;
    for (std::size_t axis = 0; axis < where.extents.rank(); ++axis) {
      const u64 extent = where.extents[axis];
      if (extent == 1) continue;
      if (step_ == static_cast<u64>(where.steps[axis]) * extent || length_ == 1) {
        length_ *= extent;
      } else {
        merged_.extents.push_back(length_);
        merged_.steps.push_back(static_cast<i64>(step_));
        length_ = extent;
      }
      step_ = static_cast<u64>(where.steps[axis]);
    }
  }

  /// The longest run, of up to `most` elements, that begins with element `index`.
  run at(u64 index, std::size_t most) const {
    if (merged_.extents.rank() == 0) return {merged_.offset + index * step_, step_, most};
    const u64 within = index % length_;
    return {merged_.place_of(index / length_) + within * step_, step_,
            static_cast<std::size_t>(std::min<u64>(most, length_ - within))};
  }
  u64 step() const { return step_; }
  u64 length() const { return length_; }

 private:
  layout merged_;  ///< Of the runs' first elements.
  u64 length_ = 1;
  u64 step_ = 0;
};

class channel {
 public:
  /// Null `data` stands for an iota or a number.
  channel(const storage* data, scalar type, u32 part)
      : data_(data),
        element_bytes_(bytes_of(type)),
        bytes_(data != nullptr ? bytes_of(part_of(type)) : 8),
        offset_(part * bytes_) {}

  /// A row of `lanes` lanes, with `count` elements from `first` on, `base` places further. It lies in place, or else is
  /// copied to `room`.
  const std::byte* read(const run_finder& runs, u64 base, u64 first, std::size_t count, std::size_t lanes,
                        std::byte* room) const {
    for (std::size_t done = 0; done < count;) {
      const run_finder::run r = runs.at(first + done, count - done);
      if (const std::byte* row = r.count == lanes ? as_row(base + r.place, r.step, count) : nullptr) return row;
      gather(r.count, room + done * row_bytes(),
             [start = base + r.place, step = r.step](std::size_t i) { return start + i * step; });
      done += r.count;
    }
    return padded(room, count, lanes);
  }

  /// The row of the elements `shift` past each of `places`. A lane that is not `wanted` takes the first one that is.
  const std::byte* read(std::span<const u64> places, u64 shift, const std::byte* wanted, std::byte* room) const {
    const auto is_wanted = [wanted](std::size_t i) {
      return wanted == nullptr || read_lane(wanted, i, ir::type::int32) != 0;
    };
    std::size_t safe = 0;
    while (!is_wanted(safe)) ++safe;
    gather(places.size(), room, [=](std::size_t i) { return places[is_wanted(i) ? i : safe] + shift; });
    return padded(room, places.size(), places.size());
  }

  /// The elements themselves, if they lie as a row would.
  std::byte* as_row(u64 place, u64 step, std::size_t count) const {
    const bool fits = data_ != nullptr && step == 1 && element_bytes_ == row_bytes() && bytes_ == element_bytes_ &&
                      count % lane_multiple == 0;
    if (!fits || (data_->parts.size() > 1 && data_->within_part(place * bytes_, count * bytes_) < count * bytes_)) {
      return nullptr;
    }
    return address_of(*data_, place * bytes_);
  }

  void write(const run_finder& runs, u64 first, std::size_t count, const std::byte* row) const {
    for (std::size_t done = 0; done < count;) {
      const run_finder::run r = runs.at(first + done, count - done);
      const std::byte* from = row + done * row_bytes();
      if (std::byte* to = as_row(r.place, r.step, r.count)) {
        std::memcpy(to, from, r.count * bytes_);
      } else {
        by_size([&]<class Stored, class Lane>(Stored, Lane) {
          const locator locate = locator_of();
          for (std::size_t i = 0; i < r.count; ++i)
            move<Lane, Stored>(from + i * sizeof(Lane), locate(r.place + i * r.step));
        });
      }
      done += r.count;
    }
  }

 private:
  /// A copy of all that an address depends on, which a loop can keep in registers while it stores bytes.
  struct locator {
    const storage* data;
    std::byte* only_part;
    u64 element_bytes, offset;

    std::byte* operator()(u64 place) const {
      const u64 byte = place * element_bytes + offset;
      return only_part != nullptr ? only_part + byte : address_of(*data, byte);
    }
  };

  locator locator_of() const {
    return {data_, data_->parts.size() == 1 ? address_of(*data_, 0) : nullptr, element_bytes_, offset_};
  }
  std::size_t row_bytes() const { return bytes_ == 8 ? 8 : 4; }

  template <class From, class To>
  static void move(const std::byte* from, std::byte* to) {
    From item;
    std::memcpy(&item, from, sizeof item);
    const auto converted = static_cast<To>(item);
    std::memcpy(to, &converted, sizeof converted);
  }

  /// Calls `use` with an integer of a stored part's size, and one of a lane's.
  template <class Use>
  void by_size(const Use& use) const {
    switch (bytes_) {
      case 1: return use(std::uint8_t{}, u32{});
      case 2: return use(std::uint16_t{}, u32{});
      case 4: return use(u32{}, u32{});
      default: return use(u64{}, u64{});
    }
  }

  template <std::invocable<std::size_t> Place>
  void gather(std::size_t count, std::byte* to, const Place& place_of) const {
    if (data_ == nullptr) {
      for (std::size_t i = 0; i < count; ++i) write_lane(to, i, ir::type::int64, place_of(i));
      return;
    }
    by_size([&]<class Stored, class Lane>(Stored, Lane) {
      const locator locate = locator_of();
      const Place place = place_of;
      std::byte* const row = to;
      for (std::size_t i = 0, end = count; i < end; ++i) move<Stored, Lane>(locate(place(i)), row + i * sizeof(Lane));
    });
  }

  const std::byte* padded(std::byte* row, std::size_t count, std::size_t lanes) const {
    std::memset(row + count * row_bytes(), 0, (round_up(lanes, lane_multiple) - count) * row_bytes());
    return row;
  }

  const storage* data_;
  u32 element_bytes_, bytes_, offset_;
};

/// A channel of the input, with its axes dealt to the results and to the elements of one result.
struct input_channel : channel {
  run_finder kept, reduced;
  bool varies;

  static std::vector<input_channel> all_of(const input& in, const grouping& groups) {
    std::vector<input_channel> out;
    for (const operand& o : in.operands) {
      layout kept{o.where.offset, {}, {}}, reduced;
      for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
        layout& side = groups.reduces(axis) ? reduced : kept;
        side.extents.push_back(in.extents[axis]);
        side.steps.push_back(o.kind->varies ? o.where.steps[axis] : 0);
      }
      for (u32 part = 0; part < (o.kind->is_stored ? ir::parts_of(o.type) : 1); ++part) {
        out.push_back({{o.kind->is_stored ? o.data.get() : nullptr, o.type, part},
                       run_finder(kept),
                       run_finder(reduced),
                       o.kind->varies});
      }
    }
    return out;
  }
};

/// A frame in which the input's channels are parameters, from `first` on. The rows of numbers are filled once.
inline vector_frame frame_over(const std::vector<input_channel>& channels, const vector_program& code,
                               std::size_t first, std::size_t lanes) {
  vector_frame f(code, lanes);
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (!channels[i].varies) fill_row(f.room(first + i), lanes, ir::type::int64, channels[i].kept.at(0, 1).place);
  }
  return f;
}

/// Copies a frame's results, which are `channel_rows`, to the outputs.
class output_channels {
 public:
  explicit output_channels(std::span<const array> outputs) {
    for (const array& output : outputs) {
      for (u32 part = 0; part < ir::parts_of(output.type); ++part) {
        all_.push_back({{output.data.get(), output.type, part}, run_finder(output.where)});
      }
    }
  }

  void write(const vector_frame& from, u64 first, std::size_t count) const {
    for (std::size_t i = 0; i < all_.size(); ++i) all_[i].write(all_[i].runs, first, count, from.result(i));
  }

 private:
  struct output_channel : channel {
    run_finder runs;
  };

  std::vector<output_channel> all_;
};

}  // namespace wavefold::detail::host
