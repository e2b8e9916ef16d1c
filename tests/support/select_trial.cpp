#include "support/select_trial.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "support/trial_scene.hpp"

namespace wavefold::test {
namespace {

/// Any bits, a few values, a slope, or a constant; and among floats, at times, zeros, infinities and NaN.
template <class T>
auto hostile_elements(dice& random, bool with_nan) {
  using limits = std::numeric_limits<T>;
  return [&random, mood = random.below(5), rarity = random.among({2U, 50U, ~0U}), with_nan, place = 0]() mutable {
    T x{};
    const std::uint64_t bits = random.bits();
    if (mood <= 1) std::memcpy(&x, &bits, sizeof x);
    if (mood == 2) x = static_cast<T>(static_cast<int>(bits % 4) - 1);
    const int step = place++ / 3;
    if (mood == 3) x = static_cast<T>(step - 500);
    if (random.one_in(rarity)) {
      x = random.among(
          {T{0}, limits::lowest(), limits::max(), limits::denorm_min(), limits::infinity(), limits::quiet_NaN()});
      if constexpr (std::floating_point<T>) x = random.one_in(2) ? x : -x;
    }
    return with_nan || !std::isnan(x) ? x : T{1};
  };
}

/// Bytes are tried under a mask.
template <class T>
bool is_counted(T x) {
  if constexpr (sizeof(T) == 1) return (x & 3) != 3;
  return true;
}
template <class T>
auto counted_of(const view<T>& x) {
  if constexpr (sizeof(T) == 1) {
    return where(x, map([](auto v) { return (v & 3) != 3; }, x));
  } else {
    return x;
  }
}

/// NaN comes first either way, and -0 is below +0.
template <class T>
bool ranks_before(T a, T b, bool greatest) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
  if (greatest) std::swap(a, b);
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

template <class T>
using indexed = std::pair<T, std::uint64_t>;

/// At times its segments give way to keys, some of which are out of range, and some of which no entry has.
struct ranked_scene : scene {
  ranked_scene(std::uint64_t kind, std::uint64_t seed, std::uint64_t most) : scene(kind, seed, most) {
    // Segments or keys of eight axes would give nine, so they become axis 0.
    if (by == grouped_by::segments && extents.rank() == max_rank) {
      by = grouped_by::axes;
      draw_bounds();
    }
    group_count = bounds.size() - 1;
    if (by != grouped_by::segments) return;
    if (style.one_in(2)) {
      draw_keys();
    } else if (random.one_in(3)) {
      // Some segments then go back, so that they overlap.
      for (int swaps = 0; swaps < 3; ++swaps) std::swap(bounds[random.below(bounds.size())], bounds.back());
    }
  }

  void draw_keys() {
    by = grouped_by::keys;
    group_count = static_cast<std::size_t>(random.below(2 + std::min(length, uint64_t{2} << random.below(11))));
    members.resize(group_count);
    for (uint64_t i = 0; i < length; ++i) {
      const uint64_t drawn = random.below(1 + random.below(group_count + 4));
      labels.push_back(random.one_in(50) ? static_cast<std::int32_t>(random.bits())
                                         : static_cast<std::int32_t>(drawn) - 1);
      if (labels.back() >= 0 && std::cmp_less(labels.back(), group_count))
        members[static_cast<std::size_t>(labels.back())].push_back(i);
    }
  }

  auto with_any_grouping(const device& dev, const auto& use) const {
    return by == grouped_by::keys ? use(keys{buffer(dev, labels), group_count}) : with_grouping(dev, use);
  }

  /// Gives `use` each of a group's entries, and its index in a result.
  void for_each_member(std::size_t group, const std::function<void(uint64_t, uint64_t)>& use) const {
    if (by == grouped_by::keys) {
      for (const uint64_t i : members[group]) use(i, i);
    } else {
      for (uint64_t i = bound(group); i < bound(group + 1); ++i) use(i, i - bound(group));
    }
  }

  std::size_t group_count;
  std::vector<std::int32_t> labels;
  std::vector<std::vector<uint64_t>> members;
};

/// Has `judge` compare the results of each row with its sorted elements. It is told each rank, and where that lies.
template <class T, class Judge>
std::string judge_rows(const ranked_scene& s, const std::vector<T>& x, std::uint64_t count, bool greatest,
                       const Judge& judge) {
  for (std::size_t segment = 0; segment < s.group_count; ++segment) {
    for (std::uint64_t row = 0; row < s.outer * s.inner; ++row) {
      const std::uint64_t outer = row / s.inner, inner = row % s.inner;
      std::vector<indexed<T>> sorted;
      s.for_each_member(segment, [&](std::uint64_t i, std::uint64_t index) {
        const T each = x[static_cast<std::size_t>((outer * s.length + i) * s.inner + inner)];
        if (is_counted(each)) sorted.emplace_back(each, index);
      });
      std::ranges::stable_sort(
          sorted, [&](T a, T b) { return ranks_before(a, b, greatest); }, &indexed<T>::first);
      for (std::uint64_t i = 0; i < count; ++i) {
        const auto place = static_cast<std::size_t>(((segment + outer) * count + i) * s.inner + inner);
        const std::string fault = judge(sorted, static_cast<std::size_t>(i), place);
        if (!fault.empty())
          return detail::text("rank ", i, " of ", count, ", segment ", segment, ", row ", row, ": ", fault);
      }
    }
  }
  return {};
}

template <class T>
std::string try_picks(const device& dev, const options& how, ranked_scene& s) {
  std::vector<T> x;
  const auto in = counted_of(s.draw(dev, x, hostile_elements<T>(s.random, true)));
  const bool greatest = s.style.one_in(2);
  const std::uint64_t rows = std::max<std::uint64_t>(s.outer * s.inner * s.group_count, 1);
  const std::uint64_t most = s.random.one_in(3) ? std::min(s.length, 2 * s.size / rows) + 3 : 9;
  const std::uint64_t k = s.random.below(most + 1);
  const picked_t<view<T>> found = s.with_any_grouping(dev, [&](const auto&... by) {
    if (s.planned) return plan(in, greatest ? op::top_k(k) : op::bottom_k(k), by..., how).run(in);
    return greatest ? top_k(in, k, by..., how) : bottom_k(in, k, by..., how);
  });
  const std::vector<T> values = std::get<0>(found).read();
  const std::vector<std::uint64_t> indices = std::get<1>(found).read();
  using limits = std::numeric_limits<T>;
  const T beyond = limits::has_infinity ? limits::infinity() : limits::max();
  const indexed<T> none{!greatest              ? beyond
                        : limits::has_infinity ? static_cast<T>(-beyond)
                                               : limits::lowest(),
                        no_index};
  return judge_rows(s, x, k, greatest, [&](const std::vector<indexed<T>>& sorted, std::size_t rank, std::size_t place) {
    const auto [value, index] = rank < sorted.size() ? sorted[rank] : none;
    const T got = values.at(place);
    if (indices.at(place) != index) return detail::text("the index ", indices[place], " for ", index);
    const bool is_same = !ranks_before(got, value, false) && !ranks_before(value, got, false);
    return is_same ? std::string() : detail::text("the value ", std::to_string(got), " for ", std::to_string(value));
  });
}

/// As NumPy defines it, but for its NaN beside an infinity.
template <class T>
std::pair<long double, long double> interpolated(const std::vector<indexed<T>>& sorted, double q,
                                                 interpolation method) {
  if (sorted.empty() || std::isnan(sorted[0].first)) return {std::nanl(""), 0};
  const double exact = q * static_cast<double>(sorted.size() - 1), below = std::floor(exact), above = std::ceil(exact);
  const double place =
      std::array{exact, below, above, std::nearbyint(exact), (below + above) / 2}[static_cast<std::size_t>(method)];
  const double part = place - std::floor(place);
  const auto a = static_cast<long double>(sorted[static_cast<std::size_t>(place)].first);
  if (part == 0) return {a, 0};
  const auto b = static_cast<long double>(sorted[static_cast<std::size_t>(place) + 1].first);
  if (std::isinf(a) || std::isinf(b)) return {a + b, 0};
  const long double lower = a * (1 - static_cast<long double>(part)), upper = b * part;
  return {lower + upper, (std::abs(lower) + std::abs(upper)) * 8 * std::numeric_limits<long double>::epsilon()};
}

template <class T, class Result = void>
std::string try_quantiles(const device& dev, const options& how, ranked_scene& s) {
  std::vector<T> x;
  const auto in = counted_of(s.draw(dev, x, hostile_elements<T>(s.random, s.random.one_in(6))));
  std::vector<double> q(s.style.among({1U, 1U, 3U, 6U, 31U}));
  const auto method = static_cast<interpolation>(s.style.one_in(2) ? 0 : s.style.below(5));
  for (double& each : q)
    each = s.random.among({0.0, 0.5, 1.0, 0.1, 1e-30, static_cast<double>(s.random.bits()) * 0x1p-64});
  const auto got = s.with_any_grouping(dev, [&](const auto&... by) {
    if (s.planned) return plan(in, op::quantiles_as<Result>(q, method), by..., how).run(in).read();
    if constexpr (sizeof...(by) == 0) {
      return quantiles<Result>(in, q, method, how);
    } else {
      return (q.size() == 1 ? quantile<Result>(in, q[0], by..., method, how)
                            : quantiles<Result>(in, q, by..., method, how))
          .read();
    }
  });
  using result = typename decltype(got)::value_type;
  return judge_rows(
      s, x, q.size(), false, [&](const std::vector<indexed<T>>& sorted, std::size_t which, std::size_t place) {
        const auto [wanted, doubt] = interpolated(sorted, q[which], method);
        const result found = got.at(place);
        const bool is_right = std::isnan(wanted) ? std::isnan(found)
                                                 : static_cast<result>(wanted - doubt) <= found &&
                                                       found <= static_cast<result>(wanted + doubt);
        return is_right ? std::string() : detail::text(std::to_string(found), " for ", std::to_string(wanted));
      });
}

/// A device without doubles gets floats twice as often.
std::size_t element_kind(const device& dev, std::uint64_t kind) {
  return kind % 4 == 3 && !detail::internals::of(dev)->capabilities().float64 ? 0 : static_cast<std::size_t>(kind % 4);
}

}  // namespace

std::string picking_trial(const device& dev, const options& how, std::uint64_t kind, std::uint64_t seed,
                          std::uint64_t most_elements) {
  ranked_scene s(kind, seed, most_elements);
  constexpr std::array tries{try_picks<float>, try_picks<std::int8_t>, try_picks<std::uint64_t>, try_picks<double>};
  return s.describe(tries[element_kind(dev, kind)](dev, how, s));
}

std::string quantile_trial(const device& dev, const options& how, std::uint64_t kind, std::uint64_t seed,
                           std::uint64_t most_elements) {
  ranked_scene s(kind, seed, most_elements);
  constexpr std::array tries{try_quantiles<float>,  try_quantiles<std::uint8_t>,         try_quantiles<std::int64_t>,
                             try_quantiles<double>, try_quantiles<std::int64_t, double>, try_quantiles<double, float>};
  const std::size_t element = element_kind(dev, kind);
  return s.describe(tries[element + (element >= 2 && s.style.one_in(2) ? 2 : 0)](dev, how, s));
}

}  // namespace wavefold::test
