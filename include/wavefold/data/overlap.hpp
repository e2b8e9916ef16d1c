// Whether views share elements, with each other or with themselves. Both questions ask whether a sum of steps, each
// taken a bounded number of times, can have a given value. A search answers that exactly.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>

#include "wavefold/data/storage.hpp"

namespace wavefold::detail {

/// The sums of step[i] * count[i] for all counts from 0 to most[i].
class bounded_sums {
 public:
  void add(u64 step, u64 most) {
    if (step == 0 || most == 0) return;
    std::size_t at = 0;
    while (at < size_ && terms_[at].step > step) ++at;
    if (at == size_ || terms_[at].step != step) {
      for (std::size_t later = size_++; later > at; --later) terms_[later] = terms_[later - 1];
      terms_[at] = {step, 0};
    }
    terms_[at].most += most;
  }

  /// It also gives true if `max_trials` do not settle it, which takes several long axes with unrelated steps.
  bool may_reach(u64 sum) const {
    u64 trials = 0;
    return may_reach(sum, 0, trials);
  }

 private:
  static constexpr u64 max_trials = 1 << 20;

  struct term {
    u64 step, most;
  };

  u64 greatest_from(std::size_t first) const {
    u64 sum = 0;
    for (std::size_t i = first; i < size_; ++i) sum += terms_[i].step * terms_[i].most;
    return sum;
  }

  /// With the terms from `first` on.
  bool may_reach(u64 sum, std::size_t first, u64& trials) const {
    if (sum == 0 || ++trials > max_trials) return true;
    if (sum > greatest_from(first)) return false;
    // The larger steps add a multiple of their common divisor, so the smaller ones must supply the remainder.
    for (u64 divisor = 0, next = first; next < size_; ++next) {
      divisor = std::gcd(divisor, terms_[next].step);
      if (sum % divisor > greatest_from(next + 1)) return false;
    }
    const auto [step, most] = terms_[first];
    const u64 least = divide_up(sum - std::min(sum, greatest_from(first + 1)), step);
    for (u64 count = least; count <= std::min(most, sum / step); ++count) {
      if (may_reach(sum - count * step, first + 1, trials)) return true;
    }
    return false;
  }

  std::array<term, 2 * max_rank + 1> terms_{};  ///< The largest step first.
  std::size_t size_ = 0;
};

/// Where two buffers begin, in bytes, in the API's memory that they share.
struct common_origin {
  u64 first, second;
};

/// An application may wrap one part of a buffer that has several, or a sub-buffer beside its parent.
inline std::optional<common_origin> common_origin_of(const storage& a, const storage& b) {
  if (&a == &b) return common_origin{0, 0};
  if (a.parts.size() > 1 && b.parts.size() > 1) return std::nullopt;
  for (std::size_t i = 0; i < a.parts.size(); ++i) {
    for (std::size_t j = 0; j < b.parts.size(); ++j) {
      if (a.parts[i]->origin == b.parts[j]->origin)
        return common_origin{a.parts[i]->origin_offset + j * b.part_bytes,
                             b.parts[j]->origin_offset + i * a.part_bytes};
    }
  }
  return std::nullopt;
}

inline bool may_overlap(const array& a, const array& b) {
  const std::optional<common_origin> origin = a.data && b.data ? common_origin_of(*a.data, *b.data) : std::nullopt;
  if (!origin || a.where.size() == 0 || b.where.size() == 0) return false;
  // They overlap if steps up from a's first byte can meet steps down from b's last.
  const u64 first = origin->first + a.where.span().first * bytes_of(a.type);
  const u64 last = origin->second + (b.where.span().last + 1) * bytes_of(b.type) - 1;
  bounded_sums distances;
  for (const array* view : {&a, &b}) {
    distances.add(1, bytes_of(view->type) - 1);
    for (std::size_t axis = 0; axis < view->where.extents.rank(); ++axis)
      distances.add(magnitude(view->where.steps[axis]) * bytes_of(view->type), view->where.extents[axis] - 1);
  }
  return first <= last && distances.may_reach(last - first);
}

/// All that an operand may read. Of a gathered one that is its whole span.
inline array reachable(const operand& o) {
  if (!o.moved.shift || o.where.size() == 0) return o;
  const u64 first = o.where.span().first - o.moved.below;
  return {o.data, o.type, {first, o.where.span().last + o.moved.above + 1 - first, 1}};
}

/// Two elements lie together if some steps forwards along one axis are undone by steps either way along later ones.
inline bool may_repeat(const layout& where) {
  if (where.size() == 0) return false;
  bounded_sums later_moves;  // Counted from the furthest that they can go backwards, which is `later_span`.
  u64 later_span = 0;
  for (std::size_t axis = where.extents.rank(); axis-- > 0;) {
    const u64 step = magnitude(where.steps[axis]), most = where.extents[axis] - 1;
    if (most != 0 && step <= later_span) {
      bounded_sums moves = later_moves;
      moves.add(step, most - 1);
      if (moves.may_reach(later_span - step)) return true;
    }
    later_moves.add(step, 2 * most);
    later_span += step * most;
  }
  return false;
}

/// Whether each element of one view lies exactly where that element of the other does. They have one shape.
inline bool coincide(const array& a, const array& b) {
  const std::optional<common_origin> origin = common_origin_of(*a.data, *b.data);
  const u64 size = bytes_of(a.type);
  bool same = origin && size == bytes_of(b.type) &&
              origin->first + a.where.offset * size == origin->second + b.where.offset * size;
  for (std::size_t axis = 0; axis < a.where.extents.rank(); ++axis) {
    same = same && (a.where.extents[axis] == 1 || a.where.steps[axis] == b.where.steps[axis]);
  }
  return same;
}

}  // namespace wavefold::detail
