// A case's data, made on the device from hashes of indices, as bench/pytorch_case.py makes it.
#pragma once

#include "compare/key_distributions.hpp"

namespace wavefold::bench {

template <class T>
class case_data {
 public:
  using u32 = std::uint32_t;
  static constexpr bool is_real = !std::integral<T>;

  case_data(random_case drawn, const device& dev) : case_(std::move(drawn)), dev_(dev), x_(laid_out()) {}

  /// The main operand, in the case's layout.
  const view<T>& x() const { return x_; }
  /// Of `x` and of every operand that was `counted`.
  u64 input_bytes() const { return x_.size() * sizeof(T) + other_bytes_; }

  lazy<u32> bits(const shape& extents, u32 stream) const { return map(hashed, iota<u32>(dev_, extents), stream); }

  /// Reals are uniform in 0..1, and integers have up to 20 bits.
  buffer<T> values(const shape& extents, u32 stream) const {
    const auto of_bits = [](auto word) {
      if constexpr (is_real) {
        return cast<T>(cast<float>(word >> 8) * 0x1p-24F);
      } else {
        return cast<T>(word >> (sizeof(T) == 1 ? 24 : 12));
      }
    };
    return evaluate(map(of_bits, bits(extents, stream)));
  }

  template <class U>
  buffer<U> counted(buffer<U> read) {
    other_bytes_ += read.size() * sizeof(U);
    return read;
  }

  view<T> laid_out() const {
    const std::size_t rank = case_.extents.size();
    std::vector<std::int64_t> apart(rank);
    u64 room = case_.layout == "stepped" ? 2 : 1;
    for (std::size_t i = 0; i < rank; ++i) {
      const std::size_t axis = case_.layout == "transposed" ? i : rank - 1 - i;
      apart[axis] = static_cast<std::int64_t>(room);
      room *= case_.extents[axis] + (case_.layout == "pitched" && i == 0 ? 3 : 0);
    }
    const u64 first = case_.layout == "offset" ? 1 : 0;
    return main_values(first + room).strided(first, case_.extents, steps(apart));
  }

  buffer<std::int32_t> labels() const {
    const u64 n = case_.extents[0];
    const auto k = static_cast<u32>(case_.groups);
    if (case_.spread == "sorted") {
      const auto in_order = [](auto i, auto groups, auto all) { return cast<std::int32_t>(i * groups / all); };
      return evaluate(map(in_order, iota<u64>(dev_, n), case_.groups, n));
    }
    const auto drawn = [](auto a, auto b, auto groups, auto shifts) {
      return cast<std::int32_t>(a % groups >> b % shifts);
    };
    return evaluate(map(drawn, bits(n, 3), bits(n, 4), k, case_.spread == "zipf" ? u32{std::bit_width(k)} : 1U));
  }

  buffer<std::int64_t> offsets() const { return {dev_, offsets_of(case_)}; }

  /// Each call builds its lazy input anew, as a user's would.
  std::function<lazy<T>()> input() {
    if (case_.input == "where")
      return [x = x_, m = counted(evaluate(map([](auto b) { return b >> 31 != 0; }, bits(x_.shape(), 2))))] {
        return where(x, m);
      };
    if (case_.input == "gather") {
      const auto index = [](auto b, auto n) { return cast<std::int32_t>(b % n); };
      const u64 n = case_.extents[0];
      return [x = x_, i = counted(evaluate(map(index, bits(n, 2), static_cast<u32>(n))))] { return gather(x, i); };
    }
    if constexpr (is_real) {
      if (case_.input == "affine")
        return [x = x_, w = values(case_.extents.back(), 1)] {
          return map([](auto v, auto k) { return cast<T>(v * k + 1); }, x, w);
        };
      if (case_.input == "gap")
        return [x = x_, y = counted(values(x_.shape(), 1))] {
          return map([](auto a, auto b) { return cast<T>(abs(a - b)); }, x, y);
        };
      if (case_.input == "gelu")
        return [x = x_] { return map([](auto v) { return cast<T>(0.5F * v * (1 + erf(v * 0.70710678F))); }, x); };
    }
    return [x = x_] { return zip(x); };
  }

 private:
  buffer<T> main_values(u64 count) const {
    if constexpr (sizeof(T) >= 4) {
      if (is_key_distribution(case_.input)) {
        const key_recipe r = recipe_for(case_.input, count);
        return evaluate(map(key_at<T>, iota<u32>(dev_, count), r.mask, r.shifts, r.slope, r.outlier));
      }
    }
    return values(count, 0);
  }

  random_case case_;
  device dev_;
  u64 other_bytes_ = 0;
  view<T> x_;
};

}  // namespace wavefold::bench
