// Moves elements between host memory and rows of lanes. Each part of an element, real or imaginary, is a channel.
#pragma once

#include <algorithm>
#include <vector>

#include "wavefold/host/elements.hpp"
#include "wavefold/host/run_finder.hpp"
#include "wavefold/host/vector_program.hpp"

namespace wavefold::detail::host {

/// The type of a stored part's row. A narrow part is in the low bits of a word.
constexpr ir::type row_type(scalar element) {
  return bytes_of(part_of(element)) == 8 ? ir::type_of(element) : ir::type::int32;
}

/// The operands' parts for a batch of elements, from a parameter for each of their channels in turn, element by
/// element. The row of an iota or a number holds places, in 32 bits for a number of up to that size.
inline std::vector<ir::values> channel_parts(ir::builder& b, std::span<const operand> operands, u32 depth) {
  std::vector<ir::values> out(depth);
  std::vector<ir::values> decoded(operands.size());
  for (ir::values& parts : out) {
    for (std::size_t i = 0; i < decoded.size(); ++i) {
      const operand& o = operands[i];
      ir::values rows(o.kind->is_stored ? ir::parts_of(o.type) : 1);
      const bool is_word = !o.kind->is_stored && !o.kind->varies && bytes_of(o.type) <= 4;
      for (ir::value& row : rows) {
        row = is_word ? zero_extend(b.parameter(ir::type::int32))
                      : b.parameter(o.kind->is_stored ? row_type(o.type) : ir::type::int64);
        if (o.moved.shift) row = gathered_parameter(row, shift_of(*o.moved.shift, parts));
      }
      if (o.kind->varies || decoded[i].empty()) decoded[i] = o.kind->decode(to_words(rows), o.type);
      parts.insert(parts.end(), decoded[i].begin(), decoded[i].end());
    }
  }
  return out;
}

/// The same after the input's map, at positions from 0 on.
inline batch channel_items(ir::builder& b, const input& in, u32 depth) {
  batch out;
  for (ir::values& parts : channel_parts(b, in.operands, depth)) {
    const item loaded{std::move(parts), b.truth(true), b.word(static_cast<u32>(out.size()))};
    out.push_back(through_map(in.map ? in.map->whole().get() : nullptr, loaded));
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

class channel {
 public:
  /// Null `data` stands for an iota or a number.
  channel(const storage* data, scalar type, u32 part)
      : data_(data),
        element_bytes_(bytes_of(type)),
        bytes_(data != nullptr ? bytes_of(part_of(type)) : 8),
        offset_(part * bytes_) {}

  std::size_t row_bytes() const { return bytes_ == 8 ? 8 : 4; }

  /// A row of `lanes` lanes, with `count` elements from `first` on, `base` places further. It lies in place, or else is
  /// copied to `room`. In both forms, a gather has a row of `shifts` that move each lane's place.
  WAVEFOLD_FLATTEN const std::byte* read(const run_finder& runs, u64 base, u64 first, std::size_t count,
                                         std::size_t lanes, const std::byte* shifts, std::byte* room) const {
    if (count == lanes && shifts == nullptr) {
      const run_finder::run r = runs.at(first, count);
      if (const std::byte* row = r.count == count ? as_row(base + r.place, r.step, count) : nullptr) return row;
    }
    if (shifts == nullptr && is_in_one_part()) {
      by_size([&, origin = locator_of()]<class Stored, class Lane>(Stored, Lane) {
        runs.for_each(first, count, [&](run_finder::run r, std::size_t done) {
          move_run<Stored, Lane>(origin(base + r.place), bytes_apart(r), room + done * sizeof(Lane), sizeof(Lane),
                                 r.count);
        });
      });
      return padded(room, count, lanes);
    }
    runs.for_each(first, count, [&](run_finder::run r, std::size_t done) {
      const auto place = [start = base + r.place, step = r.step](std::size_t i) { return start + i * step; };
      std::byte* const to = room + done * row_bytes();
      if (shifts == nullptr) return gather(r.count, to, place);
      if (r.step == 0 && is_in_one_part()) return gather_around(locator_of()(place(0)), shifts + 4 * done, r.count, to);
      gather(r.count, to, [=](std::size_t i) { return place(i) + shift_at(shifts, done + i); });
    });
    return padded(room, count, lanes);
  }

  /// The row of the elements `further` past each of `places`. A lane that is not `wanted` takes the first one that is.
  WAVEFOLD_FLATTEN const std::byte* read(std::span<const u64> places, u64 further, const std::byte* wanted,
                                         const std::byte* shifts, std::byte* room) const {
    if (wanted == nullptr && shifts == nullptr && is_in_one_part()) {
      by_size([=, first = locator_of()(0), apart = u64{element_bytes_}]<class Stored, class Lane>(Stored, Lane) {
        const std::size_t count = places.size();
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; ++i)
          move<Stored, Lane>(first + (places[i] + further) * apart, room + i * sizeof(Lane));
      });
      return padded(room, places.size(), places.size());
    }
    const auto is_wanted = [wanted](std::size_t i) {
      return wanted == nullptr || read_lane(wanted, i, ir::type::int32) != 0;
    };
    std::size_t safe = 0;
    while (!is_wanted(safe)) ++safe;
    gather(places.size(), room, [=](std::size_t i) {
      return places[is_wanted(i) ? i : safe] + further + (shifts != nullptr ? shift_at(shifts, i) : 0);
    });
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

  /// With a row of `wanted`, it leaves out the lanes that are 0 there.
  WAVEFOLD_FLATTEN void write(const run_finder& runs, u64 first, std::size_t count, const std::byte* row,
                              const std::byte* wanted = nullptr) const {
    if (wanted != nullptr && all_true(wanted, count)) wanted = nullptr;
    by_size([&, locate = locator_of()]<class Stored, class Lane>(Stored, Lane) {
      runs.for_each(first, count, [&](run_finder::run r, std::size_t done) {
        const std::byte* const from = row + done * sizeof(Lane);
        if (wanted == nullptr && is_in_one_part())
          return move_run<Lane, Stored>(from, sizeof(Lane), locate(r.place), bytes_apart(r), r.count);
        for (std::size_t i = 0; i < r.count; ++i) {
          if (wanted == nullptr || lane_of<u32>(wanted, done + i) != 0)
            move<Lane, Stored>(from + i * sizeof(Lane), locate(r.place + i * r.step));
        }
      });
    });
  }

  /// Writes each lane that is `wanted` to its own place.
  WAVEFOLD_FLATTEN void write(std::span<const u64> places, const std::byte* row, const std::byte* wanted) const {
    by_size([=, locate = locator_of()]<class Stored, class Lane>(Stored, Lane) {
      for (std::size_t i = 0; i < places.size(); ++i) {
        if (lane_of<u32>(wanted, i) != 0) move<Lane, Stored>(row + i * sizeof(Lane), locate(places[i]));
      }
    });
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
  bool is_in_one_part() const { return data_ != nullptr && data_->parts.size() == 1; }
  std::ptrdiff_t bytes_apart(const run_finder::run& r) const {
    return static_cast<std::ptrdiff_t>(r.step * element_bytes_);
  }
  static u64 shift_at(const std::byte* shifts, std::size_t lane) {
    return static_cast<u64>(lane_of<i32>(shifts, lane));
  }

  template <class From, class To>
  static void move(const std::byte* from, std::byte* to) {
    From item;
    std::memcpy(&item, from, sizeof item);
    const auto converted = static_cast<To>(item);
    std::memcpy(to, &converted, sizeof converted);
  }

  /// Neighbours are moved in whole vectors.
  template <class From, class To>
  static void move_run(const std::byte* from, std::ptrdiff_t from_step, std::byte* to, std::ptrdiff_t to_step,
                       std::size_t count) {
    constexpr std::size_t block = 16;
    if (count >= block && from_step == sizeof(From) && to_step == sizeof(To)) {
      if constexpr (std::same_as<From, To>) return void(std::memmove(to, from, count * sizeof(To)));
      for (; count >= block; count -= block, from += block * sizeof(From), to += block * sizeof(To)) {
        std::array<From, block> given;
        std::array<To, block> converted;
        std::memcpy(given.data(), from, sizeof given);
        for (std::size_t i = 0; i < block; ++i) converted[i] = static_cast<To>(given[i]);
        std::memcpy(to, converted.data(), sizeof converted);
      }
    }
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i)
      move<From, To>(from + i * from_step, to + i * to_step);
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

  /// The usual gather, of numbers from one allocation.
  void gather_around(const std::byte* origin, const std::byte* shifts, std::size_t count, std::byte* to) const {
    by_size([=, apart = static_cast<std::ptrdiff_t>(element_bytes_)]<class Stored, class Lane>(Stored, Lane) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i)
        move<Stored, Lane>(origin + lane_of<i32>(shifts, i) * apart, to + i * sizeof(Lane));
    });
  }

  static bool all_true(const std::byte* truths, std::size_t count) {
    u64 pairs = count % 2 != 0 && lane_of<u32>(truths, count - 1) == 0 ? 0 : ~u64{0};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count / 2; ++i) pairs &= lane_of<u64>(truths, i);
    return (pairs & pairs >> 32 & 1) != 0;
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
  bool varies, is_gathered;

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
                       o.kind->varies || o.kind->is_stored,
                       o.moved.shift != nullptr});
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
    if (!channels[i].varies)
      fill_row(f.room(first + i), lanes, code.parameter_type(first + i), channels[i].kept.at(0, 1).place);
  }
  return f;
}

/// Runs a frame whose parameters from `first` on are the channels of `items` items. `read` takes an item, a channel,
/// any shifts and the room for a row.
template <std::invocable<std::size_t, std::size_t, const std::byte*, std::byte*> Read>
void run_over(const std::vector<input_channel>& channels, vector_frame& f, std::size_t first, std::size_t items,
              std::size_t lanes, const Read& read) {
  for (std::size_t item = 0, parameter = first; item < items; ++item) {
    for (std::size_t i = 0; i < channels.size(); ++i, ++parameter) {
      if (channels[i].varies && !channels[i].is_gathered)
        f.stream(parameter, read(item, i, nullptr, f.room(parameter)));
    }
  }
  f.run(lanes, [&](std::size_t parameter, const std::byte* shifts, std::byte* room) {
    read((parameter - first) / channels.size(), (parameter - first) % channels.size(), shifts, room);
  });
}

/// Copies a frame's results, which are `channel_rows`, to the outputs.
class output_channels {
 public:
  explicit output_channels(std::span<const array> outputs) {
    for (const array& output : outputs) {
      for (u32 part = 0; part < ir::parts_of(output.type); ++part) {
        all.push_back({{output.data.get(), output.type, part}, run_finder(output.where), output.where.size()});
      }
    }
  }

  /// The frame's next run fetches the memory that follows, so that its stores need not wait.
  void write(vector_frame& from, u64 first, std::size_t count, const std::byte* wanted = nullptr) const {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const output_channel& to = all[i];
      to.write(to.runs, first, count, from.result(i), wanted);
      const run_finder::run r = to.runs.at(first, count);
      if (const std::byte* row = r.count == count ? to.as_row(r.place, r.step, count) : nullptr)
        from.expect(reinterpret_cast<std::uintptr_t>(row) + 2 * count * to.row_bytes(), to.row_bytes());
    }
  }

  struct output_channel : channel {
    run_finder runs;
    u64 size;
  };
  std::vector<output_channel> all;
};

}  // namespace wavefold::detail::host
