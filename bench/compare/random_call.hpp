// A random case's data and its plain call, for one type of element.
#pragma once

#include <numeric>

#include "compare/random_case.hpp"

namespace wavefold::bench {

template <class T>
class random_caller {
 public:
  random_caller(random_case drawn, const device& dev, const options& chosen)
      : case_(std::move(drawn)), dev_(dev), options_(chosen), x_(laid_out()) {}

  random_call call() {
    std::function<std::vector<any_field>()> run;
    if (case_.job == "read" || case_.job == "write") {
      run = transfer();
    } else if (case_.job == "runs") {
      x_ = evaluate(map([](auto label) { return cast<T>(label); }, labels()));
      run = [x = x_, how = options_] { return fields_of(runs(x, how)); };
    } else {
      run = case_.grouping == "whole" ? on_whole() : case_.grouping == "axes" ? along_axes() : in_groups();
    }
    return {run, x_.size() * sizeof(T) + other_bytes_};
  }

 private:
  using u32 = std::uint32_t;
  using fields = std::vector<any_field>;
  using runner = std::function<fields()>;
  static constexpr bool is_real = !std::integral<T>;

  template <class U>
  static fields fields_of(const buffer<U>& one) {
    return {view<U>(one)};
  }
  template <number U>
  static fields fields_of(U one) {
    return {static_cast<double>(one)};
  }
  static fields fields_of(const arg_result<T>& found) { return fields_of(std::tuple(found.value, found.index)); }
  static fields fields_of(const minmax_result<T>& found) { return fields_of(std::tuple(found.min, found.max)); }
  template <class A, class B>
  static fields fields_of(const std::tuple<A, B>& two) {
    return {fields_of(std::get<0>(two))[0], fields_of(std::get<1>(two))[0]};
  }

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
    return values(first + room, 0).strided(first, case_.extents, steps(apart));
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

  buffer<std::int64_t> offsets() const {
    std::vector<std::int64_t> ends{0};
    for (u32 i = 0; i < case_.groups; ++i) {
      const u32 drawn = hashed(i, 5U);
      ends.push_back(ends.back() + (case_.spread == "even"     ? 1
                                    : case_.spread == "ragged" ? 1 + drawn % 64
                                                               : 65536 / (1 + drawn % 65536)));
    }
    const std::int64_t total = ends.back();
    for (std::int64_t& end : ends) end = end * static_cast<std::int64_t>(case_.extents[0]) / total;
    return {dev_, ends};
  }

  /// Each call builds its lazy input anew, as a user's would.
  std::function<lazy<T>()> input() {
    const view<T> x = x_;
    if (case_.input == "where")
      return [x, m = counted(evaluate(map([](auto b) { return b >> 31 != 0; }, bits(x.shape(), 2))))] {
        return where(x, m);
      };
    if (case_.input == "gather") {
      const auto index = [](auto b, auto n) { return cast<std::int32_t>(b % n); };
      const u64 n = case_.extents[0];
      return [x, i = counted(evaluate(map(index, bits(n, 2), static_cast<u32>(n))))] { return gather(x, i); };
    }
    if constexpr (is_real) {
      if (case_.input == "affine")
        return [x, w = values(case_.extents.back(), 1)] {
          return map([](auto v, auto k) { return cast<T>(v * k + 1); }, x, w);
        };
      if (case_.input == "gap")
        return [x, y = counted(values(x.shape(), 1))] {
          return map([](auto a, auto b) { return cast<T>(abs(a - b)); }, x, y);
        };
      if (case_.input == "gelu")
        return [x] { return map([](auto v) { return cast<T>(0.5F * v * (1 + erf(v * 0.70710678F))); }, x); };
    }
    return [x] { return zip(x); };
  }

  /// `call` takes the input and the options.
  template <class Call>
  runner calling(Call call) {
    return [call, in = input(), how = options_] { return fields_of(call(in(), how)); };
  }

  template <class Operator, class... By>
  runner reducing(Operator op, const By&... by) {
    return calling([=](const lazy<T>& in, const options& how) { return reduce(in, op, by..., how); });
  }
  template <class Operator, class... By>
  runner scanning(Operator op, const By&... by) {
    return calling([=](const lazy<T>& in, const options& how) { return inclusive_scan(in, op, by..., how); });
  }

  /// The jobs that every grouping has, or else nothing.
  template <class... By>
  runner totals(const By&... by) {
    if (case_.job == "sum") return reducing(op::sum, by...);
    if (case_.job == "max") return reducing(op::max, by...);
    if constexpr (is_real) {
      if (case_.job == "mean") return reducing(op::mean, by...);
    }
    return {};
  }

  /// Those that segments have too.
  template <class... By>
  runner ordered(const By&... by) {
    if (case_.job == "cumsum") return scanning(op::sum, by...);
    if (case_.job == "median" || case_.job == "quantile") {
      const double q = case_.job == "median" ? 0.5 : 0.9;
      return calling([=](const lazy<T>& in, const options& how) { return quantile(in, q, by..., how); });
    }
    return totals(by...);
  }

  /// Those of a whole input and of axes.
  template <class... By>
  runner regular(const By&... by) {
    const std::string& job = case_.job;
    if (job == "argmax") return reducing(op::argmax, by...);
    if (job == "minmax") return reducing(op::minmax, by...);
    if (job == "count_nonzero") return reducing(op::count_nonzero, by...);
    if (job == "cummax") return scanning(op::max, by...);
    if (job == "top_k")
      return calling([=, k = case_.parameter](const lazy<T>& in, const options& how) {
        return std::get<0>(top_k(in, k, by..., how));
      });
    if constexpr (is_real) {
      if (job == "variance") return reducing(op::variance, by...);
      if (job == "norm2") return reducing(op::norm2, by...);
      if (job == "logsumexp") return reducing(op::logsumexp, by...);
      if (job == "exact_sum") return reducing(op::exact_sum, by...);
      if (job == "logcumsumexp") return scanning(op::logsumexp, by...);
      if (job == "dot")
        return calling([=, y = counted(values(x_.shape(), 1))](const lazy<T>& in, const options& how) {
          return dot(in, y, by..., how);
        });
    }
    return ordered(by...);
  }

  runner on_whole() {
    if (case_.job == "evaluate")
      return calling([](const lazy<T>& in, const options& how) { return evaluate(in, how); });
    if (case_.job == "compact") return calling([](const lazy<T>& in, const options& how) { return compact(in, how); });
    if (case_.job != "histogram") return regular();
    const u64 count = case_.parameter, end = is_real ? 1 : sizeof(T) == 1 ? 256 : 1 << 20;
    return calling([=](const lazy<T>& in, const options& how) { return histogram(in, bins{count, 0, end}, how); });
  }

  runner along_axes() {
    if constexpr (std::same_as<T, float>) {
      if (case_.job == "gaussians") return gaussians();
    }
    return regular(wavefold::axes(case_.axes));
  }

  /// For each element, a sum over all of them.
  runner gaussians() const {
    const auto kernel = [](auto a, auto b) { return exp(-8 * (a - b) * (a - b)); };
    return [kernel, x = x_, along = wavefold::axes(case_.axes), how = options_] {
      return fields_of(sum(map(kernel, x.reshape({x.size(), 1}), x), along, how));
    };
  }

  runner in_groups() {
    return case_.grouping == "keys" ? totals(keys{counted(labels()), case_.groups})
                                    : ordered(segments{counted(offsets())});
  }

  /// Both give the last element that they copied.
  runner transfer() const {
    const auto there = std::make_shared<std::vector<T>>(x_.read());
    return [there, x = x_, writes = case_.job == "write"] {
      writes ? x.write(*there) : x.read(*there);
      if (writes) x.device().wait();
      return fields_of(there->back());
    };
  }

  const random_case case_;
  const device dev_;
  const options options_;
  view<T> x_;
  u64 other_bytes_ = 0;
};

}  // namespace wavefold::bench
