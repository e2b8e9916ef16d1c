// A random case's plain call, for one type of element.
#pragma once

#include "compare/case_data.hpp"

namespace wavefold::bench {

template <class T>
class random_caller {
 public:
  random_caller(random_case drawn, const device& dev, const options& chosen)
      : case_(std::move(drawn)), options_(chosen), data_(case_, dev) {}

  random_call call() {
    std::function<std::vector<any_field>()> run;
    if (case_.job == "read" || case_.job == "write") {
      run = transfer();
    } else if (case_.job == "runs") {
      const view<T> keys = evaluate(map([](auto label) { return cast<T>(label); }, data_.labels()));
      run = [x = keys, how = options_] { return fields_of(runs(x, how)); };
    } else {
      run = case_.grouping == "whole" ? on_whole() : case_.grouping == "axes" ? along_axes() : in_groups();
    }
    return {run, data_.input_bytes()};
  }

 private:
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

  /// `call` takes the input and the options.
  template <class Call>
  runner calling(Call call) {
    return [call, in = data_.input(), how = options_] { return fields_of(call(in(), how)); };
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
      return calling(
          [=, k = case_.parameter](const lazy<T>& in, const options& how) { return top_k(in, k, by..., how); });
    if constexpr (is_real) {
      if (job == "variance") return reducing(op::variance, by...);
      if (job == "norm2") return reducing(op::norm2, by...);
      if (job == "logsumexp") return reducing(op::logsumexp, by...);
      if (job == "exact_sum") return reducing(op::exact_sum, by...);
      if (job == "logcumsumexp") return scanning(op::logsumexp, by...);
      if (job == "dot")
        return calling([=, y = data_.counted(data_.values(data_.x().shape(), 1))](
                           const lazy<T>& in, const options& how) { return dot(in, y, by..., how); });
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
    return [kernel, x = data_.x(), along = wavefold::axes(case_.axes), how = options_] {
      return fields_of(sum(map(kernel, x.reshape({x.size(), 1}), x), along, how));
    };
  }

  runner in_groups() {
    return case_.grouping == "keys" ? totals(keys{data_.counted(data_.labels()), case_.groups})
                                    : ordered(segments{data_.counted(data_.offsets())});
  }

  /// Both give the last element that they copied.
  runner transfer() const {
    const auto there = std::make_shared<std::vector<T>>(data_.x().read());
    return [there, x = data_.x(), writes = case_.job == "write"] {
      writes ? x.write(*there) : x.read(*there);
      if (writes) x.device().wait();
      return fields_of(there->back());
    };
  }

  const random_case case_;
  const options options_;
  case_data<T> data_;
};

}  // namespace wavefold::bench
