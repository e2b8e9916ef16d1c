// Moves elements between host memory and rows of lanes. Each part of an element, real or imaginary, is a channel.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "wavefold/host/elements.hpp"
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

  std::size_t row_bytes() const { return bytes_ == 8 ? 8 : 4; }

  /// A row of `lanes` lanes, with `count` elements from `first` on, `base` places further. It lies in place, or else is
  /// copied to `room`. In both forms, a gather has a row of `shifts` that move each lane's place.
  const std::byte* read(const run_finder& runs, u64 base, u64 first, std::size_t count, std::size_t lanes,
                        const std::byte* shifts, std::byte* room) const {
    for (std::size_t done = 0; done < count;) {
      const run_finder::run r = runs.at(first + done, count - done);
      const auto place = [start = base + r.place, step = r.step](std::size_t i) { return start + i * step; };
      if (shifts != nullptr && r.step == 0 && data_ != nullptr && data_->parts.size() == 1) {
        gather_around(locator_of()(base + r.place), shifts + 4 * done, r.count, room + done * row_bytes());
      } else if (shifts != nullptr) {
        gather(r.count, room + done * row_bytes(),
               [=](std::size_t i) { return place(i) + shift_at(shifts, done + i); });
      } else if (const std::byte* row = r.count == lanes ? as_row(base + r.place, r.step, count) : nullptr) {
        return row;
      } else {
        gather(r.count, room + done * row_bytes(), place);
      }
      done += r.count;
    }
    return padded(room, count, lanes);
  }

  /// The row of the elements `further` past each of `places`. A lane that is not `wanted` takes the first one that is.
  const std::byte* read(std::span<const u64> places, u64 further, const std::byte* wanted, const std::byte* shifts,
                        std::byte* room) const {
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
  void write(const run_finder& runs, u64 first, std::size_t count, const std::byte* row,
             const std::byte* wanted = nullptr) const {
    if (wanted != nullptr && all_true(wanted, count)) wanted = nullptr;
    for (std::size_t done = 0; done < count;) {
      const run_finder::run r = runs.at(first + done, count - done);
      const std::byte* from = row + done * row_bytes();
      if (std::byte* to = wanted == nullptr ? as_row(r.place, r.step, round_up(r.count, lane_multiple)) : nullptr) {
        std::memcpy(to, from, r.count * bytes_);
      } else {
        by_size([&]<class Stored, class Lane>(Stored, Lane) {
          const locator locate = locator_of();
          const std::byte* const counts = wanted != nullptr ? wanted + 4 * done : nullptr;
          for (std::size_t i = 0; i < r.count; ++i) {
            if (counts == nullptr || lane_of<u32>(counts, i) != 0)
              move<Lane, Stored>(from + i * sizeof(Lane), locate(r.place + i * r.step));
          }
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
  bool varies;
  /// Of a gathered one. It takes the channels of the operands before its own.
  std::shared_ptr<const vector_program> shift;

  static std::vector<input_channel> all_of(const input& in, const grouping& groups) {
    std::vector<input_channel> out;
    for (const operand& o : in.operands) {
      layout kept{o.where.offset, {}, {}}, reduced;
      for (std::size_t axis = 0; axis < in.extents.rank(); ++axis) {
        layout& side = groups.reduces(axis) ? reduced : kept;
        side.extents.push_back(in.extents[axis]);
        side.steps.push_back(o.kind->varies ? o.where.steps[axis] : 0);
      }
      std::shared_ptr<const vector_program> shift;
      if (o.moved.shift) {
        ir::builder b;
        const ir::value distance = shift_of(*o.moved.shift, channel_parts(b, {in.operands.data(), &o}, 1)[0]);
        shift = std::make_shared<vector_program>(b.finish({&distance, 1}));
      }
      for (u32 part = 0; part < (o.kind->is_stored ? ir::parts_of(o.type) : 1); ++part) {
        out.push_back({{o.kind->is_stored ? o.data.get() : nullptr, o.type, part},
                       run_finder(kept),
                       run_finder(reduced),
                       o.kind->varies || o.kind->is_stored,
                       shift});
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

/// One thread's way to give a frame the rows of an input's channels.
class channel_binder {
 public:
  channel_binder(const std::vector<input_channel>& channels, std::size_t lanes)
      : channels_(channels), lanes_(lanes), shifts_(channels.size()) {}

  /// Binds the parameters from `first` on to `read(channel, shifts, room)`. Those of numbers begin at `numbers`.
  template <std::invocable<std::size_t, const std::byte*, std::byte*> Read>
  void bind(vector_frame& f, std::size_t first, std::size_t numbers, std::size_t lanes, const Read& read) {
    for (std::size_t i = 0; i < channels_.size(); ++i) {
      if (!channels_[i].varies) continue;
      std::optional<vector_frame>& shift = shifts_[i];
      if (channels_[i].shift) {
        if (!shift) shift.emplace(*channels_[i].shift, lanes_);
        for (std::size_t earlier = 0; earlier < channels_[i].shift->parameter_count(); ++earlier)
          shift->bind(earlier, f.row((channels_[earlier].varies ? first : numbers) + earlier));
        shift->run(lanes);
      }
      f.stream(first + i, read(i, shift ? shift->result(0) : nullptr, f.room(first + i)));
    }
  }

 private:
  const std::vector<input_channel>& channels_;
  std::size_t lanes_;
  std::vector<std::optional<vector_frame>> shifts_;
};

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
