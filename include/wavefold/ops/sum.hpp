// Sums and products, and the counts and means that are sums.
#pragma once

#include "wavefold/ops/reducer.hpp"
#include "wavefold/ops/result_types.hpp"

namespace wavefold {
namespace detail {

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

class product_reducer final : public reducer {
 public:
  product_reducer(scalar from, scalar to) : from_(from) { describe("product", {to}, from, to); }

  ir::values identity(ir::builder& b) const override { return {ir::cast(b.word(1), scalar::int32, results[0])}; }
  ir::values lift(const batch& items) const override {
    return {
        fold_items(items, ir::operator*, 1, [&](const item& i) { return ir::cast(i.parts[0], from_, results[0]); })};
  }
  ir::values combine(const ir::values& a, const ir::values& b) const override { return {a[0] * b[0]}; }

 private:
  scalar from_;
};

class count_reducer final : public sum_reducer {
 public:
  explicit count_reducer(scalar from) : sum_reducer(scalar::boolean, scalar::uint64) {
    describe("count", results, from);
  }

  ir::values lift(const batch& items) const override {
    return {zero_extend(sum_of(items, [](const item& i) { return as_word(is_nonzero(i.parts[0])); }))};
  }
};

/// The state is a sum and a count.
class mean_reducer final : public sum_reducer {
 public:
  mean_reducer(scalar from, scalar to) : sum_reducer(from, to) { describe("mean", results, from, to); }

  ir::values identity(ir::builder& b) const override {
    return {sum_reducer::identity(b)[0], b.constant(ir::type::int64, 0)};
  }
  ir::values lift(const batch& items) const override {
    return {sum_reducer::lift(items)[0], zero_extend(count_of(items))};
  }
  ir::values finish(const ir::values& state) const override {
    const ir::value mean = state[0] / ir::cast(state[1], scalar::uint64, results[0]);
    return {unless(state[1] == 0, ir::nan_bits(mean.type()), mean)};
  }
};

/// `Accumulator` is void for the usual one.
template <class Accumulator>
struct sum_operator : operator_of<1> {
  template <class T>
  auto bind() const {
    using result = std::conditional_t<std::is_void_v<Accumulator>, sum_type<T>, Accumulator>;
    static_assert(complex_float<result> || !complex_float<T>, "wavefold: a complex sum needs a complex accumulator");
    return bound<result>{make_reducer<sum_reducer>(scalar_of<T>, scalar_of<result>)};
  }
};

struct product_operator : operator_of<1> {
  template <number T>
  bound<sum_type<T>> bind() const {
    return {make_reducer<product_reducer>(scalar_of<T>, scalar_of<sum_type<T>>)};
  }
};

struct count_operator : operator_of<1> {
  template <number T>
  bound<std::uint64_t> bind() const {
    return {make_reducer<count_reducer>(scalar_of<T>)};
  }
};

/// An operator from any real number to `real_type`, by a reducer made from those two types.
template <class Reducer>
struct real_operator : operator_of<1> {
  template <number T>
  bound<real_type<T>> bind() const {
    return {make_reducer<Reducer>(scalar_of<T>, scalar_of<real_type<T>>)};
  }
};

}  // namespace detail

namespace op {

inline constexpr detail::sum_operator<void> sum{};
template <element Accumulator>
inline constexpr detail::sum_operator<Accumulator> sum_as{};
inline constexpr detail::product_operator product{};
inline constexpr detail::count_operator count_nonzero{};
inline constexpr detail::real_operator<detail::mean_reducer> mean{};

}  // namespace op
}  // namespace wavefold
