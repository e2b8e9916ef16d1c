// A workgroup's exact sum in shared memory, to which any invocation may add at any time.
#pragma once

#include "wavefold/algorithms/reduce/family.hpp"
#include "wavefold/kernels/invocations.hpp"
#include "wavefold/ops/exact_form.hpp"

namespace wavefold::detail::kernels {

/// Beside each word of the sum is a signed count of the carries into it. Counting a carry instead of passing it on
/// bounds an addition's work, even when the sum changes sign. A launch makes far fewer than 2^31 additions a workgroup.
class exact_total {
 public:
  /// The sum, the carries, and a count for each infinity. They come first in shared memory.
  static u32 shared_words(const exact_form& form) { return 2 * form.total_words() + 2; }

  exact_total(reduction_context& k, const exact_form& form) : k_(k), length_(form.total_words()) {
    ir::loop(k.group.index(), shared_words(form), k.group.size(), [&](value at) { shared_store(at, k.b.word(0)); });
    k.group.barrier();
  }

  /// Adds a two's-complement number at word `place`. The sum must have a word above the number's last.
  void add(const values& words, value place) const {
    value carry = k_.b.word(0);
    for (std::size_t i = 0; i < words.size(); ++i) {
      const value digit = words[i] + carry;
      carry = as_word(digit < carry || shared_fetch_add(k_, place + i, digit) + digit < digit);
    }
    shared_fetch_add(k_, place + (length_ + words.size()), carry + fixed_point::sign_of(words));
  }

  void raise(value flags) const {
    for (u32 bit = 0; bit < 2; ++bit) shared_fetch_add(k_, k_.b.word(2 * length_ + bit), flags >> bit & 1);
  }

  /// Propagates the carries and writes the workgroup's state. A loop, since unrolled code would reserve registers.
  void deliver() const {
    k_.group.barrier();
    ir::when(k_.group.index() == 0, [&] {
      const value first = k_.g.sinks[0].first + k_.group_id() * (length_ + 1);
      const ir::variable carry(k_.b.word(0));
      ir::loop(k_.b.word(0), length_, 1, [&](value i) {
        const value sum = zero_extend(shared_load(i)) + sign_extend(shared_load(i + length_) + carry.get());
        k_.sinks[0].store(first + i, low(sum));
        carry.set(high(sum));
      });
      const auto flag = [&](u32 bit) { return as_word(shared_load(k_.b.word(2 * length_ + bit)) != 0) << bit; };
      k_.sinks[0].store(first + length_, flag(0) | flag(1));
    });
  }

 private:
  reduction_context& k_;
  u32 length_;
};

}  // namespace wavefold::detail::kernels
