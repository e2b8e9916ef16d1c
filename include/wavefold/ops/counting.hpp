// The operators whose scans say where things go: sums of counts, and the counts of kept elements and of runs.
#pragma once

#include "wavefold/api/scans.hpp"
#include "wavefold/ops/sum.hpp"

namespace wavefold::detail {

/// Counts the elements that are kept, in the first word of its state: an element is kept if it raises that count. The
/// results are the components and then `counts` 64-bit numbers.
class counter : public reducer {
 public:
  counter(std::string_view name, scalar_list components, std::size_t counts) {
    describe(name, {components.begin(), components.end()});
    for (const scalar type : components) ir::add_to_key(key, type);
    results.resize(results.size() + counts, scalar::uint64);
    builtin = ir::builtin::add;
  }

  ir::values identity(ir::builder& b) const override { return {b.word(0)}; }
  ir::values lift(const batch& items) const override { return {count_of(items)}; }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {a[0] + b[0]}; }
};

/// The state is the number of runs, the first key and the last. Zeros of both signs are one key, and so are all NaNs.
class run_counter final : public counter {
 public:
  explicit run_counter(scalar_list components) : counter("runs", components, 2) {
    builtin = ir::builtin::none;
    ordered = true;
    for (const scalar part : ir::parts_of(components)) key_words_ += ir::words_of(ir::type_of(part));
  }

  ir::values identity(ir::builder& b) const override { return ir::values(1 + 2 * key_words_, b.word(0)); }

  ir::values lift(const batch& items) const override {
    std::vector<ir::values> states;
    for (const item& i : items) {
      ir::values parts = i.parts;
      for (ir::value& x : parts) {
        if (is_float(x.type())) x = select(is_nan(x), ir::nan_bits(x.type()), select(is_nonzero(x), to_bits(x), 0));
      }
      const ir::values words = ir::to_words(parts);
      ir::values& state = states.emplace_back(1, as_word(i.valid));
      for (int copies = 0; copies < 2; ++copies) state.insert(state.end(), words.begin(), words.end());
    }
    return fold_pairwise(std::move(states), [&](const ir::values& a, const ir::values& b) { return combine(a, b); });
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::value continues = a[0] != 0 && b[0] != 0;
    ir::values out = a;
    for (std::size_t first = 1, last = 1 + key_words_; last < out.size(); ++first, ++last) {
      continues = continues && a[last] == b[first];
      out[first] = select(a[0] != 0, a[first], b[first]);
      out[last] = select(b[0] != 0, b[last], a[last]);
    }
    out[0] = a[0] + b[0] - as_word(continues);
    return out;
  }

 private:
  std::size_t key_words_ = 0;
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_count_sum(scalar_list from, scalar_list to) {
  if (!is_signed_integer(from[0])) return make_sum(from, to);
  return make_reducer<mapped_reducer>("positive", make_sum(from, to), [](const ir::values& parts) {
    return ir::values{select(is_negative(parts[0]), 0, parts[0])};
  });
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_kept_counter(scalar_list components) {
  return make_reducer<counter>("kept", components, std::size_t{1});
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_run_counter(scalar_list components) {
  return make_reducer<run_counter>(components);
}

}  // namespace wavefold::detail
