// The everyday suite: plain calls on the shapes of real programs, beside their plans. bench/pytorch.py has them too.
#include "compare/axes.hpp"
#include "support/exact_reference.hpp"

namespace wavefold::bench {
namespace {

constexpr const char* its_plan = "its plan";

/// Gives the row the plain call that reduces `input_on(device)`, and that call's plan as an alternative.
template <class InputOn, class Operator>
void enter_with_plan(row& work, InputOn input_on, Operator op, const axes& along) {
  work.ours = [=](const device& dev, const options& chosen) {
    const auto input = input_on(dev);
    return planned{enter_plain([=] { return reduce(input, op, along, chosen); }),
                   plan(input, op, along, chosen).report()};
  };
  const auto planned_call = [=](const device& dev, const options& chosen) {
    const auto input = input_on(dev);
    const plan ready(input, op, along, chosen);
    return planned{enter_sampled(ready.run(input), [=](const auto& outputs) { ready.enqueue(input, outputs); }),
                   ready.report()};
  };
  work.alternatives = {{its_plan, planned_call}};
}

/// A row with no targets yet, for the leading elements of `data`.
template <class T, class Operator>
row axes_row(const std::string& name, const operand& data, const reduced_array& array, Operator op,
             answer (*right)(const reduced_array&, const T*)) {
  row work{.name = name, .bytes = bytes_moved<T, Operator>(array), .ours = {}, .reference = [=] {
             return right(array, on_host<T>(data));
           }};
  enter_with_plan(
      work, [=](const device& dev) { return array.on<T>(dev, data); }, op, array.along());
  return work;
}

template <class T>
answer exact_sums_of(const reduced_array& array, const T* at) {
  const auto sum_of = [&](u64 r) {
    exact_total total;
    array.for_each(at, r, [&](double v) { total.add(v); });
    return total.rounded<T>();
  };
  return {{tabulate_sample(array.results(), sum_of), 0}};
}

/// The largest square of floats that the workload has room for. Element (r, c) of its transpose is at c * side + r.
struct square {
  square(const workload& shared, std::shared_ptr<dataset> floats)
      : data{std::move(floats)}, side(u64{1} << (shared.size / 2)) {}

  u64 count() const { return side * side; }
  view<float> dense(const device& dev) const { return on_device<float>(dev, data, count()).reshape({side, side}); }
  view<float> transposed(const device& dev) const {
    return on_device<float>(dev, data, count()).strided(0, {side, side}, {1, side});
  }

  operand data;
  u64 side;
};

/// As `enter_with_plan`, for one result on the host.
template <class InputOn, class Operator>
row whole_row(const std::string& name, u64 bytes, InputOn input_on, Operator op, std::function<answer()> reference) {
  const auto plain = [=](const device& dev, const options& chosen) {
    const auto input = input_on(dev);
    return planned{enter_waiting([=] { return reduce(input, op, chosen); }), plan(input, op, chosen).report()};
  };
  const auto planned_call = [=](const device& dev, const options& chosen) {
    const auto input = input_on(dev);
    const plan ready(input, op, chosen);
    return planned{enter_waiting([=] { return ready.run(input); }), ready.report()};
  };
  return {
      .name = name, .bytes = bytes, .ours = plain, .reference = reference, .alternatives = {{its_plan, planned_call}}};
}

row transposed_argmax(const square& m) {
  const auto reference = [m] {
    const float* at = on_host<float>(m.data);
    const auto places = tabulate(m.side, [&](u64 c) {
      const float* column = at + c * m.side;
      return static_cast<double>(std::max_element(column, column + m.side) - column);
    });
    std::pair<double, double> best{-HUGE_VAL, 0};  // The index is negated, so that a tie goes to the lowest.
    for (u64 c = 0; c < m.side; ++c) {
      const auto r = static_cast<u64>(places[c]);
      best = std::max(best, {at[c * m.side + r], -static_cast<double>(r * m.side + c)});
    }
    return answer{{{best.first}, 0}, {{-best.second}, 0}};
  };
  return whole_row(
      "argmax/transposed", m.count() * sizeof(float), [m](const device& dev) { return m.transposed(dev); }, op::argmax,
      reference);
}

row transposed_dot(const square& m, const square& other) {
  const auto reference = [=] {
    // In strips of 16 rows, so that the transposed side uses whole cache lines.
    const auto product = [a = on_host<float>(m.data), b = on_host<float>(other.data), side = m.side,
                          bits = std::countr_zero(m.side)](u64 i) {
      const u64 c = i / 16 & (side - 1);
      const u64 r = (i / 16 >> bits) * 16 + i % 16;
      return double{a[c * side + r]} * b[r * side + c];
    };
    return answer{{{parallel_sum(m.count(), product)}}};
  };
  const auto both = [=](const device& dev) { return zip(m.transposed(dev), other.dense(dev)); };
  return whole_row("dot/transposed", 2 * m.count() * sizeof(float), both, op::dot, reference);
}

row squared_distances(const workload& shared) {
  constexpr u64 k = 32;
  constexpr u64 width = 16;
  const u64 n = shared.count / 256;
  const operand points{shared.floats};
  const operand centres{uniform<float>(k * width, 13)};
  const auto reference = [=] {
    const auto distance = [p = on_host<float>(points), c = on_host<float>(centres)](u64 i) {
      return serial_sum(0, width,
                        [&](u64 j) { return std::pow(double{p[i / k * width + j]} - c[i % k * width + j], 2); });
    };
    return answer{{tabulate_sample(n * k, distance)}};
  };
  const auto squares = [=](const device& dev) {
    return map([](auto p, auto c) { return (p - c) * (p - c); },
               on_device<float>(dev, points, n * width).reshape({n, 1, width}),
               on_device<float>(dev, centres, k * width).reshape({1, k, width}));
  };
  row work{"distances/32", (n * width + k * width + n * k) * sizeof(float), {}, reference};
  enter_with_plan(work, squares, op::sum, axes{2});
  return work;
}

}  // namespace

std::vector<row> everyday_suite(const workload& shared) {
  const operand floats{shared.floats};
  const auto of_floats = [&](const std::vector<u64>& extents, const std::vector<int>& reduced) {
    return reduced_array(fitted(shared, extents, sizeof(float)), reduced);
  };
  const reduced_array half_rows(fitted(shared, {262144, 768}, sizeof(half)), {1});
  const reduced_array pixels(fitted(shared, {u64{1} << 28, 3}, 1), {0});
  const operand halves{uniform<half>(half_rows.count(), 14)};
  const operand bytes{random_bytes(pixels.count(), 15)};

  std::vector<row> rows;
  const auto add = [&](row work, std::vector<target> targets) {
    work.targets = std::move(targets);
    work.targets.push_back({.least = 1 / 1.05, .library = its_plan, .spare_seconds = 2e-6});
    work.scratch_limit += shared.count * sizeof(float) / 50;
    rows.push_back(std::move(work));
  };
  const target pytorch{1, "PyTorch"};
  const std::vector large{pytorch, shared.share_of_flat_sum(0.8)};
  add(axes_row<float>("sum/256x256", floats, of_floats({256, 256}, {1}), op::sum, sums_of), {pytorch});
  add(axes_row<float>("argmax/logits", floats, of_floats({64, 151936}, {1}), op::argmax, argmaxes_of), {pytorch});
  add(axes_row<float>("sum/middle_axis", floats, of_floats({65536, 7, 333}, {1}), op::sum, sums_of), large);
  add(axes_row<float>("argmax/classes", floats, of_floats({32, 21, 512, 512}, {1}), op::argmax, argmaxes_of), large);
  add(axes_row<half>("moments/half_rows", halves, half_rows, op::moments, moments_of), large);
  const std::vector<u64> maps{1024, 2048, 7, 7};
  add(axes_row<float>("mean/pooling", floats, of_floats(maps, {2, 3}), op::mean, means_of), large);
  add(axes_row<float>("moments/batch_norm", floats, of_floats(maps, {0, 2, 3}), op::moments, moments_of), large);
  add(axes_row<std::uint8_t>("mean/rgb", bytes, pixels, op::mean, means_of), large);
  const square matrix(shared, shared.floats);
  add(transposed_argmax(matrix), large);
  add(transposed_dot(matrix, square(shared, uniform<float>(shared.count, 2))),
      {pytorch, shared.share_of_flat_sum(0.6)});
  add(squared_distances(shared), {{1.5, "PyTorch"}});
  for (const auto& [name, axis] : {std::pair{"exact_sum/rows", 1}, std::pair{"exact_sum/columns", 0}}) {
    add(axes_row<float>(name, floats, of_floats({shared.count / 1024, 1024}, {axis}), op::exact_sum, exact_sums_of),
        {shared.share_of_flat_sum(0.7)});
  }
  return rows;
}

}  // namespace wavefold::bench
