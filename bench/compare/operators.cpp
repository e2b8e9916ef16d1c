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
