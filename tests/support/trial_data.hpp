// Random elements for a trial, laid out in a buffer with poison wherever the view does not reach.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/trial_hostile.hpp"

namespace wavefold::test {

/// Where each element of a view lies, in row-major order.
inline std::vector<std::uint64_t> places_of(const placement& at) {
  std::vector<std::uint64_t> places{at.first};
  for (std::size_t axis = 0; axis < at.extents.rank(); ++axis) {
    const std::uint64_t extent = at.extents[axis];
    const auto step = static_cast<std::uint64_t>(at.apart[axis]);
    std::vector<std::uint64_t> finer(places.size() * extent);
    std::uint64_t* next = finer.data();
    for (const std::uint64_t place : places) {
      for (std::uint64_t i = 0; i < extent; ++i) *next++ = place + i * step;
    }
    places.swap(finer);
  }
  return places;
}

/// A view in a buffer that has room to spare on both sides.
struct laid_out {
  placement at;
  std::uint64_t room = 0;

  laid_out(const shape& extents, const layout_style& style, dice& random)
      : at{style.alignment * random.below(20), extents, {}} {
    for (std::size_t axis = 0; axis < extents.rank(); ++axis) at.apart.push_back(0);
    std::uint64_t pitch = 1;
    for (std::size_t i = extents.rank(); i-- > 0;) {
      const std::size_t axis = style.order[i];
      if (style.spread[axis] == 0) continue;
      at.apart[axis] = style.spread[axis] * static_cast<std::int64_t>(pitch);
      pitch *= static_cast<std::uint64_t>(std::abs(style.spread[axis]));
      if (style.spread[axis] < 0 && extents[axis] != 0) at.first += (extents[axis] - 1) * pitch;
      pitch = pitch * extents[axis] + style.padding[axis] * style.alignment;
    }
    room = std::max(pitch, at.first) + style.alignment * 20 + random.below(3);
  }
};

/// Draws values that suit an operator, in one of several moods for each case.
class value_source {
 public:
  /// Hostile numbers start a new distribution after each `run`. With a run of 0 all are tame.
  value_source(const subject& tested, std::uint64_t size, std::uint64_t run, dice& random)
      : type_(*tested.input),
        op_(tested.operations.front()),
        random_(random),
        mood_(random.below(6)),
        rarity_(random.one_in(run == 0 ? 3 : 12) ? 1 + random.below(size + 1) : 0),
        constant_(static_cast<long double>(random.below(3))),
        run_(op_ == operation::product && type_.integer() ? 0 : run) {}

  wide next() {
    if (rarity_ != 0 && random_.one_in(rarity_)) return {special()};
    if (run_ != 0) {
      if (drawn_ % run_ == 0) hostile_ = hostile_source(type_, op_, random_).run(run_);
      return hostile_[drawn_++ % run_];
    }
    return {ordinary(), type_.kind == format::complex ? ordinary() : 0};
  }

 private:
  long double unit() { return static_cast<long double>(static_cast<std::int64_t>(random_.bits())) * 0x1p-63L; }

  long double ordinary() {
    if (op_ == operation::product && type_.integer()) return static_cast<long double>(random_.bits() | 1);
    if (op_ == operation::product) return (random_.one_in(2) ? 1 : -1) * (random_.one_in(500) ? 1.5L + unit() : 1);
    if (mood_ == 0) return constant_;
    if (mood_ <= 2) return static_cast<long double>(random_.below(8)) - 3;
    if (type_.integer()) return static_cast<long double>(random_.bits() >> (mood_ == 3 ? random_.below(64) : 0));
    if (mood_ == 3) return std::ldexp(unit(), static_cast<int>(random_.below(type_.digits == 11 ? 15 : 30)));
    return mood_ == 4 ? unit() : 1000 + unit();
  }

  long double special() {
    if (type_.integer()) return random_.among({type_.lowest(), type_.highest(), 0.0L, 9.0L});
    const bool keeps_subnormals = (op_ >= operation::min && op_ <= operation::count_nonzero) ||
                                  op_ == operation::exact_sum || op_ == operation::exact_dot;
    const long double sign = random_.one_in(2) ? 1 : -1;
    const long double tiny = keeps_subnormals && type_.kind == format::real ? type_.least_positive() : 0;
    return std::copysign(random_.among({0.0L, tiny, 9.0L, type_.highest(), std::nanl("")}), sign);
  }

  const format& type_;
  operation op_;
  dice& random_;
  std::uint64_t mood_, rarity_;
  long double constant_;
  std::uint64_t run_, drawn_ = 0;
  wides hostile_;
};

/// An input on the device, and its elements as broadcast to the whole shape.
struct operand {
  std::any held;
  placement at;
  wides values;

  operand() = default;
  operand(const device& on, const subject& tested, const shape& extents, const layout_style& style, bool hostile,
          dice& random) {
    const element_type& type = *tested.input;
    shape own = extents;
    for (std::size_t axis = 0; axis < own.rank(); ++axis) {
      if ((style.stretched_axes >> axis & 1) != 0) own[axis] = 1;
    }
    const laid_out where(own, style, random);
    placement whole = at = where.at;
    whole.extents = extents;
    for (std::size_t axis = 0; axis < own.rank(); ++axis) {
      if (own[axis] == 1) whole.apart[axis] = 0;
    }

    // All ones are a NaN. For integers, any byte is as good a poison as another.
    std::vector<std::byte> bytes(where.room * type.bytes, std::byte(type.integer() ? random.bits() | 1 : 0xff));
    const std::vector<std::uint64_t> places = places_of(whole);
    const bool by_rows = hostile && extents.rank() > 1 && random.one_in(2);
    const std::uint64_t run = !hostile ? 0 : by_rows ? extents[extents.rank() - 1] : places.size();
    value_source source(tested, places.size(), run, random);
    for (const std::uint64_t place : places) type.store(source.next(), bytes.data() + place * type.bytes);
    values.resize(places.size());
    wide* next = values.data();
    for (const std::uint64_t place : places) *next++ = type.load(bytes.data() + place * type.bytes);
    held = type.place(type.upload(on, bytes), at);
  }
};

}  // namespace wavefold::test
