// The cases that rewrite rows with `map_along`. Each is a plain `assign` into outputs of the input's type.
#include "compare/case_data.hpp"
#include "support/arguments.hpp"

namespace wavefold::bench {
namespace {

constexpr float epsilon = 1e-5F;

/// 16-bit floats are computed in `float`.
constexpr auto widened = [](auto v) { return v * 1.0F; };

constexpr auto two_step_softmax = [](auto v) {
  const auto e = exp(v - across(v, op::max));
  return e / across(e, op::sum);
};

constexpr auto layer_norm = [](auto v, auto gain, auto bias) {
  const auto row = across(v, op::moments);
  return (v - row.mean) * rsqrt(row.variance() + epsilon) * gain + bias;
};

constexpr auto two_step_layer_norm = [](auto v, auto gain, auto bias, auto length) {
  const auto centred = v - across(v, op::sum) / length;
  return centred * rsqrt(across(centred * centred, op::sum) / length + epsilon) * gain + bias;
};

constexpr auto rms_norm = [](auto v, auto gain) {
  return v * rsqrt(across(widened(v) * v, op::mean) + epsilon) * gain;
};

constexpr auto add_rms_norm = [](auto v, auto residual, auto gain) {
  const auto total = widened(v) + residual;
  return std::tuple{total, rms_norm(total, gain)};
};

/// It finds the row's moments again, and does not read saved ones.
constexpr auto layer_norm_gradient = [](auto v, auto upstream, auto gain) {
  const auto row = across(v, op::moments);
  const auto scale = rsqrt(row.variance() + epsilon);
  const auto normal = (v - row.mean) * scale;
  const auto g = widened(upstream) * gain;
  return (g - across(g, op::mean) - normal * across(g * normal, op::mean)) * scale;
};

constexpr auto cross_entropy = [](auto v, auto column, auto label) {
  return across(v, op::logsumexp) - across(select(column == label, widened(v), 0), op::sum);
};

template <class T>
void spoil(const view<T>& output) {
  assign(output, map([](auto /*index*/) { return -7.0F; }, iota<std::uint32_t>(output.device(), output.shape())));
}

template <class T>
class row_caller {
 public:
  row_caller(random_case drawn, const device& dev, const options& chosen)
      : case_(std::move(drawn)), dev_(dev), options_(chosen), data_(case_, dev) {}

  random_call call() {
    if (case_.grouping == "segments") {
      const segments by{data_.counted(data_.offsets())};
      return assigning(output(), [=](const lazy<T>& in) { return softmax(in, by); });
    }
    const std::string& job = case_.job;
    const axes by(case_.axes);
    if (job == "softmax") return assigning(output(), [=](const lazy<T>& in) { return softmax(in, by); });
    if (job == "log_softmax") return assigning(output(), [=](const lazy<T>& in) { return log_softmax(in, by); });
    if (job == "two_step_softmax") return mapping(output(), two_step_softmax);
    if (job == "layer_norm") return mapping(output(), layer_norm, weights(6), weights(7));
    if (job == "two_step_layer_norm")
      return mapping(output(), two_step_layer_norm, weights(6), weights(7), static_cast<float>(length()));
    if (job == "rms_norm") return mapping(output(), rms_norm, weights(6));
    if (job == "add_rms_norm") return mapping(std::tuple{output(), output()}, add_rms_norm, second(), weights(6));
    if (job == "layer_norm_gradient") return mapping(output(), layer_norm_gradient, second(), weights(6));
    const u64 rows = case_.extents[0];
    const auto label = [](auto bits, auto classes) { return bits % classes; };
    const buffer labels = evaluate(map(label, data_.bits({rows, 1}, 3), static_cast<std::uint32_t>(length())));
    return mapping(buffer<T>(dev_, rows).reshape({rows, 1}), cross_entropy, iota<std::uint32_t>(dev_, length()),
                   labels);
  }

 private:
  u64 length() const { return case_.extents[static_cast<std::size_t>(case_.axes[0])]; }
  view<T> output() const { return buffer<T>(dev_, data_.x().size()).reshape(data_.x().shape()); }
  view<T> second() { return data_.counted(data_.values(data_.x().shape(), 8)); }

  /// One for each place in a row.
  view<T> weights(std::uint32_t stream) const {
    std::vector<u64> extents(case_.extents.size() - static_cast<std::size_t>(case_.axes[0]), 1);
    extents[0] = length();
    return data_.values(extents, stream);
  }

  static std::vector<view<T>> listed(const view<T>& one) { return {one}; }
  static std::vector<view<T>> listed(const std::tuple<view<T>, view<T>>& two) {
    return {std::get<0>(two), std::get<1>(two)};
  }

  /// `rewritten` takes the input, and gives a lazy one.
  template <class Outputs, class Rewritten>
  random_call assigning(const Outputs& outputs, Rewritten rewritten) {
    const std::vector<view<T>> each = listed(outputs);
    const auto run = [=, fields = std::vector<any_field>(each.begin(), each.end()), in = data_.input(),
                      how = options_] {
      assign(outputs, rewritten(in()), how);
      return fields;
    };
    const auto reset = [each] { std::ranges::for_each(each, spoil<T>); };
    return {.run = run, .input_bytes = data_.input_bytes(), .reset = reset, .allocates_results = false};
  }

  template <class Outputs, class Lambda, class... Operands>
  random_call mapping(const Outputs& outputs, Lambda lambda, const Operands&... operands) {
    return assigning(outputs,
                     [=, by = axes(case_.axes)](const lazy<T>& in) { return map_along(lambda, by, in, operands...); });
  }

  const random_case case_;
  const device dev_;
  const options options_;
  case_data<T> data_;
};

/// What follows the product q = A p in a step of conjugate gradients, captured once and replayed.
random_call conjugate_gradient(const random_case& c, const device& dev, const options& chosen) {
  const case_data<float> data(c, dev);
  const u64 n = c.extents[0];
  const view<float>& q = data.x();
  const buffer<float> x(dev, n), r(dev, n), p(dev, n), rr(dev, 1), last_rr(dev, 1), alpha(dev, 1);
  const auto reset = [=] {
    assign(std::tuple{x, r, p}, zip(data.values(n, 6), data.values(n, 7), data.values(n, 8)));
    assign(rr, dot(r, r, axes{0}));
  };
  reset();

  const auto step_length = [](auto direction, auto product, auto norm) {
    return std::tuple{norm / across(direction * product, op::sum), norm};
  };
  const auto advance = [](auto solution, auto residual, auto direction, auto product, auto length) {
    const auto next = residual - length * product;
    return std::tuple{solution + length * direction, next, across(next * next, op::sum)};
  };
  const auto turn = [](auto residual, auto direction, auto norm, auto last_norm) {
    return residual + norm / last_norm * direction;
  };
  const sequence step = capture(dev, [&] {
    assign(std::tuple{alpha, last_rr}, map_along(step_length, axes{0}, p, q, rr), chosen);
    assign(std::tuple{x, r, rr}, map_along(advance, axes{0}, x, r, p, q, alpha), chosen);
    assign(p, map(turn, r, p, rr, last_rr), chosen);
  });
  const auto run = [step, fields = std::vector<any_field>{x, r, p, rr}] {
    step.enqueue();
    return fields;
  };
  return {.run = run, .input_bytes = (2 + 4 + 2) * n * sizeof(float), .reset = reset, .allocates_results = false};
}

}  // namespace

bool is_row_function(const std::string& job) {
  constexpr const char* jobs =
      "softmax log_softmax two_step_softmax layer_norm two_step_layer_norm rms_norm add_rms_norm layer_norm_gradient "
      "cross_entropy conjugate_gradient";
  return std::ranges::count(split(jobs, ' '), job) != 0;
}

random_call call_row_function(const random_case& drawn, const device& dev, const options& chosen) {
  if (drawn.job == "conjugate_gradient") return conjugate_gradient(drawn, dev, chosen);
  if (drawn.type == "float16") return row_caller<half>(drawn, dev, chosen).call();
  if (drawn.type == "bfloat16") return row_caller<bfloat16>(drawn, dev, chosen).call();
  if (drawn.type == "float64") return row_caller<double>(drawn, dev, chosen).call();
  return row_caller<float>(drawn, dev, chosen).call();
}

}  // namespace wavefold::bench
