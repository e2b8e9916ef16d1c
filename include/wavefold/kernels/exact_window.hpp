// An invocation's window on an exact sum, in shared memory. A term touches only the few words that it overlaps, which
// takes memory that can be indexed.
#pragma once

#include "wavefold/kernels/workgroup.hpp"
#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail::kernels {

/// Signed 64-bit limbs that lie only 32 bits apart, so that adding to one carries nothing into the next.
class exact_window {
 public:
  static constexpr u32 limbs = 8;
  /// A term adds less than 2^55 to a limb.
  static constexpr u32 capacity = 256;

  /// The places at which a term fits.
  static u32 places(const exact_form& form) { return limbs - (form.term_words() - 2); }
  static bool spans_everything(const exact_form& form) { return form.highest_place() < places(form); }

  exact_window(workgroup& group, u32 first_word)
      : b_(*group.index().owner), lane_(group.index()), pitch_(2 * group.size()), first_(2 * lane_ + first_word) {
    group.reserve_shared(first_word + limbs * pitch_);
    ir::loop(b_.word(0), limbs, 1, [&](value limb) { store(address_of(limb), zero()); });
  }

  void add(const values& words, value limb) const {
    for (u32 i = 0; i + 1 < words.size(); ++i) {
      const value piece = i + 2 < words.size() ? zero_extend(words[i]) : join(words[i], words[i + 1]);
      store(address_of(limb), load(address_of(limb), i * pitch_) + piece, i * pitch_);
    }
  }

  /// Leaves each limb below 2^32, and gives what is carried out of the last. It costs far less than draining them.
  value carry() const {
    value carried = zero();
    for (u32 further = 0; further < limbs * pitch_; further += pitch_) {
      const value sum = load(first_, further) + carried;
      store(first_, zero_extend(low(sum)), further);
      carried = sign_extend(high(sum));
    }
    return carried;
  }

  /// Empties the window into the words of a two's-complement number.
  values take(u32 length) const {
    values words;
    value carried = b_.word(0);
    for (u32 further = 0; further < limbs * pitch_; further += pitch_) {
      const value sum = load(first_, further) + sign_extend(carried);
      store(first_, zero(), further);
      words.push_back(low(sum));
      carried = high(sum);
    }
    words.push_back(carried);
    words.resize(length, fixed_point::sign_of(words));
    return words;
  }

  /// Empties it by giving `use` each limb that is not 0, and its sum.
  template <std::invocable<value, value> Use>
  void drain(const Use& use) const {
    ir::loop(b_.word(0), limbs, 1, [&](value turn) {
      const value limb = (turn + lane_) % limbs;  // Neighbours start apart, so that fewer atomics collide.
      const value sum = load(address_of(limb));
      ir::when(sum != 0, [&] {
        use(limb, sum);
        store(address_of(limb), zero());
      });
    });
  }

 private:
  /// Each limb has a row with a pair of words for every invocation, which compilers make one 64-bit access.
  value address_of(value limb) const { return first_ + limb * pitch_; }
  value zero() const { return b_.constant(ir::type::int64, 0); }
  static value load(value at, u32 further = 0) { return join(shared_load(at, further), shared_load(at, further + 1)); }
  static void store(value at, value sum, u32 further = 0) {
    shared_store(at, low(sum), further);
    shared_store(at, high(sum), further + 1);
  }

  ir::builder& b_;
  value lane_;
  u32 pitch_;
  value first_;
};

}  // namespace wavefold::detail::kernels
