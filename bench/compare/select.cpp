// The select suite: top-k, medians and quantiles as plain calls, beside the flat sum, CUB and PyTorch.
#include "peers/cuda/select.hpp"

#include <numbers>
#include <numeric>

#include "compare/reference.hpp"
#include "compare/sampled.hpp"

namespace wavefold::bench {
namespace {

/// The places of the k greatest, by a stable sort.
std::vector<u64> best_places(const float* x, u64 count, u64 k) {
  std::vector<u64> best;
  const auto is_better = [&](u64 a, u64 b) { return x[a] > x[b] || (x[a] == x[b] && a < b); };
  const auto prune = [&] {
    std::ranges::sort(best, is_better);
    best.resize(std::min<u64>(best.size(), k));
  };
  float least = -std::numeric_limits<float>::infinity();
  for (u64 i = 0; i < count; ++i) {
    if (x[i] > least) best.push_back(i);
    if (best.size() < 2 * k) continue;
    prune();
    least = x[best.back()];
  }
  prune();
  return best;
}

double quantile_among(std::vector<float>& x, double q) {
  const double place = q * static_cast<double>(x.size() - 1);
  const auto lower = x.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(x.begin(), lower, x.end());
  return std::lerp(double{*lower}, double{*std::min_element(lower + 1, x.end())}, place - std::floor(place));
}

/// The plan is made only to report its scratch.
template <class Recipe, class Call>
entry_maker by_plain_call(const operand& x, const shape& extents, Recipe what, Call call) {
  return [=](const device& dev, const options& chosen) {
    const view<float> all = on_device<float>(dev, x, extents[0] * extents[1]).reshape(extents);
    return planned{enter_plain([=] { return call(all, chosen); }), plan(all, what, axes{1}, chosen).report()};
  };
}

row row_picks(const std::string& name, const operand& x, u64 height, u64 width, u64 k, std::vector<target> targets) {
  const auto call = [=](const view<float>& all, const options& chosen) { return top_k(all, k, axes{1}, chosen); };
  const auto reference = [=] {
    answer out{{{}, 0}, {{}, 0}};
    std::vector<u64> best;
    u64 known = height;
    for (const u64 place : sampled_places(height * k)) {
      const float* first = on_host<float>(x) + place / k * width;
      if (std::exchange(known, place / k) != place / k) best = best_places(first, width, k);
      out[0].values.push_back(first[best[place % k]]);
      out[1].values.push_back(static_cast<double>(best[place % k]));
    }
    return out;
  };
  return {name, 4 * height * width, by_plain_call(x, {height, width}, op::top_k(k), call), reference,
          {},   std::move(targets)};
}

/// CUB breaks ties as it likes, so here the indices are judged by the elements that they name.
row picks_beside_cub(row picks, const operand& x, u64 count, u64 k) {
  picks.targets.push_back({2.5, "CUB"});
  picks.reference = [exact = picks.reference] { return answer(2, exact()[0]); };
  picks.ours = [x, make = picks.ours](const device& dev, const options& chosen) {
    planned ours = make(dev, chosen);
    ours.entry.read = [x, read = ours.entry.read] {
      const std::vector<field> found = read();
      const auto named = [&](u64 i) { return double{on_host<float>(x)[static_cast<u64>(found[1].at(i))]}; };
      return std::vector{found[0], to_field(tabulate(found[1].count, named))};
    };
    return ours;
  };
  if constexpr (with_cuda) picks.cuda_peers = [=] { return cub_top_k(x, count, k); };
  return picks;
}

row row_quantiles(const std::string& name, const operand& x, u64 height, u64 width, const std::vector<double>& q,
                  const target& wanted) {
  const auto call = [=](const view<float>& all, const options& chosen) { return quantiles(all, q, axes{1}, chosen); };
  const auto reference = [=] {
    const auto found = [&](u64 place) {
      const float* first = on_host<float>(x) + place / q.size() * width;
      std::vector<float> copy(first, first + width);
      return quantile_among(copy, q[place % q.size()]);
    };
    return answer{{tabulate_sample(height * q.size(), found), 0x1p-23}};
  };
  return {name, 4 * height * width, by_plain_call(x, {height, width}, op::quantiles(q), call), reference, {}, {wanted}};
}

template <class Element>
void add_distribution(std::vector<row>& rows, const workload& shared, const std::string& name, bool is_usual,
                      Element element) {
  const u64 count = shared.count;
  const operand x{make_dataset<float>(count, [=](u64 i) { return static_cast<float>(element(i)); })};
  const auto share = [&](double usual) { return shared.share_of_flat_sum(is_usual ? usual : 0.2); };
  for (const u64 k : {8U, 1024U}) {
    const row picks = row_picks("top_k/" + std::to_string(k) + '/' + name, x, 1, count, k, {share(0.75)});
    rows.push_back(is_usual ? picks_beside_cub(picks, x, count, k) : picks);
  }
  rows.push_back(row_quantiles("median/" + name, x, 1, count, {0.5}, share(0.6)));
  rows.push_back(row_quantiles("quantiles/" + name, x, 1, count, {0.01, 0.5, 0.99}, share(0.5)));
}

}  // namespace

std::vector<row> select_suite(const workload& shared) {
  const u64 count = shared.count;
  std::vector<row> rows;
  add_distribution(rows, shared, "uniform", true, [](u64 i) { return random_unit(41, i); });
  add_distribution(rows, shared, "normal", true, [](u64 i) {
    return std::sqrt(-2 * std::log1p(-random_unit(42, i))) * std::cos(2 * std::numbers::pi * random_unit(43, i));
  });
  add_distribution(rows, shared, "rising", false, [](u64 i) { return i; });
  add_distribution(rows, shared, "falling", false, [=](u64 i) { return count - i; });
  add_distribution(rows, shared, "constant", false, [](u64 /*i*/) { return 3; });
  add_distribution(rows, shared, "four_values", false, [](u64 i) { return 1 + random_bits(44, i) % 4; });
  add_distribution(rows, shared, "periodic", false, [](u64 i) { return 1 + i % 4096; });

  const operand x{shared.floats};
  rows.push_back(row_picks("top_k/rows_256", x, count / 256, 256, 8, {shared.share_of_flat_sum(0.5)}));
  rows.push_back(row_picks("top_k/logits", x, 64, std::min<u64>(151936, count / 64), 50, {{3, "PyTorch"}}));
  rows.push_back(row_picks("top_k/2048", x, 1, std::min<u64>(200000, count), 2048, {{1.5, "PyTorch"}}));
  rows.push_back(row_quantiles("median/rows_1024", x, count / 1024, 1024, {0.5}, {10, "PyTorch"}));
  for (row& r : rows) r.scratch_limit = r.bytes / 100 * 3 + (u64{16} << 20);
  return rows;
}

}  // namespace wavefold::bench
