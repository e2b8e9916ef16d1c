// The operator suite: richer operators and narrower types, each over the same number of bytes as the flat sum.
#include "compare/library.hpp"
#include "compare/reference.hpp"

namespace wavefold::bench {
namespace {

/// The answer `finish(sum of term(element))`.
template <class Term, class Finish>
auto finished_sum(const operand& x, u64 count, Term term, Finish finish) {
  return [=] {
    const float* at = on_host<float>(x);
    return answer{{{finish(parallel_sum(count, [&](u64 i) { return term(at[i]); }))}}};
  };
}

auto extremes_and_sum(const operand& x, u64 count) {
  return [=] {
    const auto [low, high] = std::ranges::minmax(std::span(on_host<float>(x), count));
    return answer{{{low}, 0}, {{high}, 0}, sum_reference<float>(x, count)().front()};
  };
}

/// The mean product of two inputs' deviations, in two passes.
double covariance_of(const float* a, const float* b, u64 count) {
  const auto mean_of = [=](const auto& term) { return parallel_sum(count, term) / static_cast<double>(count); };
  const double a_mean = mean_of([=](u64 i) { return a[i]; });
  const double b_mean = mean_of([=](u64 i) { return b[i]; });
  return mean_of([=](u64 i) { return (a[i] - a_mean) * (b[i] - b_mean); });
}

auto stddev_reference(const operand& x, u64 count) {
  return [=] { return answer{{{std::sqrt(covariance_of(on_host<float>(x), on_host<float>(x), count))}}}; };
}

row covariance_row(const workload& shared, const operand& y) {
  const u64 count = shared.count / 2;
  const operand x{shared.floats};
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto both = [](auto c) { return std::tuple{c.covariance(), c.correlation()}; };
    return enter<float, float>(dev, chosen, 1, zip(on_device<float>(dev, x, count), on_device<float>(dev, y, count)),
                               op::then(op::covariance, both));
  };
  const auto reference = [=] {
    const float* a = on_host<float>(x);
    const float* b = on_host<float>(y);
    const double shared_part = covariance_of(a, b, count);
    return answer{{{shared_part}},
                  {{shared_part / std::sqrt(covariance_of(a, a, count) * covariance_of(b, b, count))}}};
  };
  return {"covariance", shared.count * sizeof(float), ours, reference, {}, {shared.share_of_flat_sum(0.93)}};
}

row distance_row(const workload& shared) {
  const u64 count = shared.count / 2;
  const operand x{shared.floats};
  const operand y{shared.floats, count};
  const auto ours = [=](const device& dev, const options& chosen) {
    const auto gap = [](auto a, auto b, auto k) { return k * wavefold::abs(a - b); };
    return enter<float>(dev, chosen, 1,
                        map(gap, on_device<float>(dev, x, count), on_device<float>(dev, y, count), 0.5F), op::sum);
  };
  const auto reference = [=] {
    const auto gap = [a = on_host<float>(x), b = on_host<float>(y)](u64 i) { return std::fabs(a[i] - b[i]) / 2; };
    return answer{{{parallel_sum(count, gap)}}};
  };
  return {"map", shared.count * sizeof(float), ours, reference, {}, {shared.share_of_flat_sum(0.93)}};
}

}  // namespace

std::vector<row> operator_suite(const workload& shared) {
  const u64 count = shared.count;
  const u64 bytes = count * sizeof(float);
  const operand x{shared.floats};
  const operand halves{uniform<half>(bytes / 2, 4)};
  const operand small_integers{make_dataset<std::int8_t>(bytes, [](u64 i) { return std::int8_t(random_bits(5, i)); })};
  // Near enough to 1 for their product to be a normal number, and correlated with x.
  const operand factors{make_dataset<float>(
      count, [](u64 i) { return static_cast<float>(1 + (random_unit(1, i) + random_unit(6, i) - 1) / 1024); })};
  const std::vector near_flat_sum{shared.share_of_flat_sum(0.93)};
  return {
      {.name = "argmax",
       .bytes = bytes,
       .ours = whole<float, float, u64>(x, count, op::argmax),
       .reference = argmax_reference(x, 1, count),
       .jobs = {{task::argmax, count, x}},
       .targets = {level_with("CUB")},
       .peer_tolerance = 0},
      {.name = "norm2",
       .bytes = bytes,
       .ours = whole<float, float>(x, count, op::norm2),
       .reference = finished_sum(
           x, count, [](double a) { return a * a; }, [](double s) { return std::sqrt(s); }),
       .jobs = {{task::norm2, count, x}},
       .targets = {{1.3, "cuBLAS"}}},
      {.name = "mean",
       .bytes = bytes,
       .ours = whole<float, float>(x, count, op::mean),
       .reference = finished_sum(
           x, count, [](double a) { return a; }, [count](double s) { return s / static_cast<double>(count); }),
       .targets = near_flat_sum},
      {.name = "product",
       .bytes = bytes,
       .ours = whole<float, float>(factors, count, op::product),
       .reference = finished_sum(
           factors, count, [](double a) { return std::log(a); }, [](double s) { return std::exp(s); }),
       .targets = near_flat_sum},
      {.name = "stddev",
       .bytes = bytes,
       .ours = whole<float, float>(x, count, op::stddev),
       .reference = stddev_reference(x, count),
       .targets = near_flat_sum},
      covariance_row(shared, factors),
      {.name = "moments",
       .bytes = bytes,
       .ours = whole<float, u64, float, float>(x, count, op::moments),
       .reference = moments_reference(x, 1, count),
       .targets = near_flat_sum},
      {.name = "logsumexp",
       .bytes = bytes,
       .ours = whole<float, float>(x, count, op::logsumexp),
       .reference = finished_sum(
           x, count, [](double a) { return std::exp(a); }, [](double s) { return std::log(s); }),
       .targets = near_flat_sum},
      {.name = "min_max_sum",
       .bytes = bytes,
       .ours = whole<float, float, float, float>(x, count, op::fuse(op::min, op::max, op::sum)),
       .reference = extremes_and_sum(x, count),
       .targets = near_flat_sum},
      distance_row(shared),
      {.name = "sum/half",
       .bytes = bytes,
       .ours = whole<half, float>(halves, bytes / 2, op::sum),
       .reference = sum_reference<half>(halves, bytes / 2),
       .targets = near_flat_sum},
      {.name = "sum/int8",
       .bytes = bytes,
       .ours = whole<std::int8_t, std::int64_t>(small_integers, bytes, op::sum),
       .reference = sum_reference<std::int8_t>(small_integers, bytes, 0),
       .targets = near_flat_sum},
  };
}

}  // namespace wavefold::bench
