// Sums, and the counts that are sums.
#pragma once

#include "wavefold/ops/reducer.hpp"

namespace wavefold::detail {

/// What a scalar is added and multiplied in: itself, or 32 bits if it is narrower.
constexpr scalar computed_as(scalar s) {
  return bytes_of(s) >= 4 ? s : is_floating(s) ? scalar::float32 : scalar::int32;
}

class sum_reducer : public reducer {
 public:
  sum_reducer(scalar from, scalar to) : from_(from), to_(to) {
    describe("sum", {to}, from, to);
    builtin = ir::builtin::add;
  }

  ir::values identity(ir::builder& b) const override {
    return ir::values(ir::parts_of(to_), b.constant(ir::type_of(to_), 0));
  }

  ir::values lift(const batch& items) const override {
    // A batch of narrow integers cannot overflow 32 bits, so it is widened once.
    const bool narrow = bytes_of(from_) < 4 && !is_floating(from_) && !is_floating(to_);
    const scalar total = part_of(computed_as(to_));
    const scalar term = narrow ? scalar::int32 : total;
    ir::values state = identity(*items[0].valid.owner);
    for (u32 part = 0; part < ir::parts_of(from_); ++part) {
      const auto converted = [&](const item& i) { return ir::cast(i.parts[part], part_of(from_), term); };
      state[part] = ir::cast(sum_of(items, converted), term, total);
    }
    return state;
  }

  ir::values combine(const ir::values& a, const ir::values& b) const override {
    ir::values out;
    for (std::size_t part = 0; part < a.size(); ++part) out.push_back(a[part] + b[part]);
    return out;
  }

  ir::values finish(const ir::values& state) const override {
    return is_complex(to_) ? state : ir::values{ir::cast(state[0], computed_as(to_), to_)};
  }

 private:
  scalar from_, to_;
};

class count_reducer final : public sum_reducer {
 public:
  explicit count_reducer(scalar from) : sum_reducer(scalar::boolean, scalar::uint64) {
    describe("count", results, from);
    gives_count = true;
  }

  ir::values lift(const batch& items) const override {
    const auto counts = [](const item& i) {
      const ir::value real = is_nonzero(i.parts[0]);
      return as_word(i.parts.size() == 1 ? real : real || is_nonzero(i.parts[1]));
    };
    return {zero_extend(sum_of(items, counts))};
  }
};

class element_count_reducer final : public sum_reducer {
 public:
  element_count_reducer() : sum_reducer(scalar::boolean, scalar::uint64) {
    describe("size", results);
    gives_count = true;
  }

  ir::values lift(const batch& items) const override { return {zero_extend(count_of(items))}; }
};

WAVEFOLD_ENGINE_ENTRY reducer_ptr make_sum(scalar_list from, scalar_list to) {
  return make_reducer<sum_reducer>(from[0], to[0]);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_count(scalar_list from, scalar_list /*to*/) {
  return make_reducer<count_reducer>(from[0]);
}
WAVEFOLD_ENGINE_ENTRY reducer_ptr make_element_count(scalar_list /*from*/, scalar_list /*to*/) {
  return make_reducer<element_count_reducer>();
}

}  // namespace wavefold::detail
