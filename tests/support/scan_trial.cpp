#include "support/scan_trial.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "support/trial_data.hpp"

namespace wavefold::test {
namespace {

using std::uint32_t;
using std::uint64_t;
using numbers = std::vector<uint64_t>;
using answer = std::array<uint64_t, 2>;

// Each subject is an operator, and the loop that it must agree with.
struct summing {
  using element = std::int32_t;
  static constexpr auto op = op::sum;
  static auto input(const auto& x) { return x; }

  void add(element x, uint64_t /*index*/) { state[0] += static_cast<uint64_t>(x); }
  answer state{};
};

struct finding_peak {
  using element = std::uint8_t;
  static constexpr auto op = op::argmax;
  static auto input(const auto& x) {
    return where(x, map([](auto v) { return v % 4 != 3; }, x));
  }

  void add(element x, uint64_t index) {
    if (x % 4 != 3 && (state[1] == no_index || x > state[0])) state = {x, index};
  }
  answer state{0, no_index};
};

/// Each element is the map y -> (2 x + 3) y + (x >> 3), modulo 2^32.
struct composing {
  using element = uint32_t;
  static constexpr auto op = op::ordered(std::tuple{1U, 0U}, [](auto f, auto g) {
    return std::tuple{std::get<0>(g) * std::get<0>(f), std::get<0>(g) * std::get<1>(f) + std::get<1>(g)};
  });
  static auto input(const auto& x) {
    return map([](auto v) { return std::tuple{v * 2U + 3U, v >> 3U}; }, x);
  }

  void add(element x, uint64_t /*index*/) {
    const uint32_t factor = x * 2 + 3;
    state = {static_cast<uint32_t>(factor * state[0]), static_cast<uint32_t>(factor * state[1] + (x >> 3))};
  }
  answer state{1, 0};
};

template <class T>
std::tuple<buffer<T>> as_tuple(const buffer<T>& one) {
  return one;
}
template <class... T>
std::tuple<T...> as_tuple(const std::tuple<T...>& several) {
  return several;
}

/// Empty if each field's elements are the answers'.
template <class Fields>
std::string compare_fields(const Fields& fields, const std::vector<answer>& wanted) {
  std::string fault;
  std::size_t field = 0;
  const auto compare_one = [&](const auto& view) {
    const auto got = view.read();
    if (got.size() != wanted.size()) fault = detail::text(got.size(), " results for ", wanted.size());
    for (std::size_t i = 0; i < got.size() && fault.empty(); ++i) {
      const auto bits = static_cast<uint64_t>(got[i]);
      if (bits != wanted[i][field])
        fault = detail::text("field ", field, " of result ", i, " is ", bits, " for ", wanted[i][field]);
    }
    ++field;
  };
  std::apply([&](const auto&... each) { (compare_one(each), ...); }, fields);
  return fault;
}

/// The shape, grouping and layouts of a case.
struct scene {
  scene(uint64_t kind, uint64_t seed, uint64_t most) : style(kind, 1), random(seed, 2) {
    const uint64_t rank = style.among({1U, 1U, 2U, 2U, 3U, 4U});
    by = style.among({grouped_by::whole, grouped_by::axes, grouped_by::axes, grouped_by::segments});
    axis = by == grouped_by::axes ? style.below(rank) : 0;
    planned = style.one_in(3);
    read = style.one_in(2) ? layout_style{.alignment = 16} : layout_style::draw(style, rank);
    written = style.one_in(2) ? read : layout_style::draw(style, rank);
    for (auto& spread : written.spread) spread += spread == 0 ? 1 : 0;
    numbers sizes;
    for (uint64_t left = random.one_in(4) ? 1 + random.below(most) : most; sizes.size() < rank;) {
      const uint64_t limit = sizes.size() + 1 == rank ? left : std::min(left, uint64_t{2} << random.below(9));
      sizes.push_back(random.one_in(60) ? 0 : 1 + random.below(limit));
      if (random.one_in(2) && sizes.back() > 16) sizes.back() &= ~uint64_t{15};
      left /= std::max<uint64_t>(sizes.back(), 1);
    }
    std::swap(sizes.back(), sizes[random.below(rank)]);
    extents = shape(sizes);
    size = std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies<>());
    length = by == grouped_by::whole ? size : sizes[axis];
    for (std::size_t later = axis + 1; later < rank && by != grouped_by::whole; ++later) inner *= sizes[later];
    for (std::size_t earlier = 0; earlier < axis; ++earlier) outer *= sizes[earlier];
    draw_bounds();
  }

  /// They may begin below 0 or late, and end early or past the input.
  void draw_bounds() {
    bounds = {0, static_cast<std::int64_t>(length)};
    if (by != grouped_by::segments) return;
    bounds = {random.one_in(2) ? 0 : static_cast<std::int64_t>(random.below(9)) - 3};
    const uint64_t scale = 1 + random.below(13), end = length - std::min(length, random.below(3));
    while (bounds.back() < static_cast<std::int64_t>(end))
      bounds.push_back(bounds.back() + static_cast<std::int64_t>(random.below(uint64_t{2} << random.below(scale))));
    if (random.one_in(3) && bounds.size() > 1) bounds.pop_back();
  }

  uint64_t bound(std::size_t i) const {
    return std::min(static_cast<uint64_t>(std::max<std::int64_t>(bounds[i], 0)), length);
  }

  /// A view with random elements, which `values` gets in row-major order.
  template <class T>
  view<T> draw(const device& dev, std::vector<T>& values) {
    const laid_out where(extents, read, random);
    const uint64_t range = random.among({2U, 250U, ~0U});
    std::vector<T> all(where.room);
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = i != 0 && range == 250 && !random.one_in(40) ? all[i - 1] : static_cast<T>(random.below(range));
    for (const uint64_t place : places_of(where.at)) values.push_back(all[place]);
    return buffer(dev, all).strided(where.at.first, extents, where.at.apart);
  }

  /// Gives `use` the axes or segments, or nothing.
  auto with_grouping(const device& dev, const auto& use) const {
    if (by == grouped_by::whole) return use();
    return by == grouped_by::axes ? use(axes{axis}) : use(segments{buffer(dev, bounds)});
  }

  std::string describe(const std::string& fault) const {
    if (fault.empty()) return {};
    return detail::text("shape ", extents, ", grouping ", static_cast<int>(by), ", axis ", axis, ", planned ", planned,
                        ": ", fault);
  }

  dice style, random;
  grouped_by by;
  std::size_t axis;
  bool planned;
  layout_style read, written;
  shape extents;
  uint64_t size, length, inner = 1, outer = 1;
  std::vector<std::int64_t> bounds;
};

template <class Subject>
std::string scan_by(const device& dev, const options& how, scene& s) {
  std::vector<typename Subject::element> x;
  const auto in = Subject::input(s.draw(dev, x));
  const bool exclusive = s.random.one_in(2);
  std::vector<answer> wanted(s.size, Subject{}.state);
  for (uint64_t row = 0; row < s.outer * s.inner; ++row) {
    for (std::size_t segment = 0; segment + 1 < s.bounds.size(); ++segment) {
      Subject running;
      for (uint64_t i = s.bound(segment); i < s.bound(segment + 1); ++i) {
        const uint64_t at = (row / s.inner * s.length + i) * s.inner + row % s.inner;
        wanted[at] = running.state;
        running.add(x[at], i - s.bound(segment));
        if (!exclusive) wanted[at] = running.state;
      }
    }
  }
  return s.with_grouping(dev, [&](const auto&... by) {
    if (!s.planned) {
      return compare_fields(as_tuple(exclusive ? exclusive_scan(in, Subject::op, by..., how)
                                               : inclusive_scan(in, Subject::op, by..., how)),
                            wanted);
    }
    const laid_out to(s.extents, s.written, s.random);
    const auto placed = [&]<class... T>(const std::tuple<buffer<T>...>& /*types*/) {
      return std::tuple{buffer<T>(dev, to.room).strided(to.at.first, s.extents, to.at.apart)...};
    };
    const auto outputs = placed(as_tuple(buffers_t<decltype(in), decltype(Subject::op)>{}));
    plan(in, exclusive ? op::exclusive(Subject::op) : op::inclusive(Subject::op), by..., how).enqueue(in, outputs);
    return compare_fields(outputs, wanted);
  });
}

std::string compose_all(const device& dev, const options& how, scene& s) {
  std::vector<uint32_t> x;
  const auto in = composing::input(s.draw(dev, x));
  // A reduction needs both bounds of a segment in one allocation.
  const uint64_t most_bounds = detail::internals::of(dev)->capabilities().max_allocation_bytes / 256 * 32;
  if (s.bounds.size() > most_bounds)
    s.bounds.erase(s.bounds.begin() + 1, s.bounds.end() - static_cast<std::ptrdiff_t>(most_bounds - 1));
  std::vector<answer> wanted;
  for (std::size_t segment = 0; segment + 1 < s.bounds.size(); ++segment) {
    for (uint64_t row = 0; row < s.outer * s.inner; ++row) {
      composing running;
      for (uint64_t i = s.bound(segment); i < s.bound(segment + 1); ++i)
        running.add(x[(row / s.inner * s.length + i) * s.inner + row % s.inner], i);
      wanted.push_back(running.state);
    }
  }
  return s.with_grouping(dev, [&](const auto&... by) -> std::string {
    const auto got = s.planned ? plan(in, composing::op, by..., how).run(in) : reduce(in, composing::op, by..., how);
    if constexpr (sizeof...(by) == 0) {
      return answer{std::get<0>(got), std::get<1>(got)} == wanted[0] ? "" : "the composed map is wrong";
    } else {
      return compare_fields(got, wanted);
    }
  });
}

std::string keep_odd(const device& dev, const options& how, scene& s) {
  std::vector<std::uint16_t> x;
  std::vector<uint32_t> mask;
  const auto all = s.draw(dev, x);
  const auto in = where(all, map([](auto m) { return m % 2U; }, s.draw(dev, mask)));
  std::vector<answer> kept;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (mask[i] % 2 == 1) kept.push_back({x[i]});
  }
  if (!s.planned) return compare_fields(std::tuple{compact(in, how)}, kept);
  const uint64_t found = kept.size();
  kept.resize(s.random.below(2 * found + 2));
  const buffer<std::uint16_t> out(dev, kept.size());
  const buffer<uint64_t> count(dev, 1);
  plan(in, op::compact, how).enqueue(in, std::tuple{out, count});
  return compare_fields(std::tuple{out}, kept) + compare_fields(std::tuple{count}, {{found}});
}

template <class T>
std::string find_runs(const device& dev, const options& how, scene& s) {
  std::vector<T> x;
  const auto in = s.draw(dev, x);
  std::vector<answer> keys, bounds;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i != 0 && x[i] == x[i - 1]) continue;
    keys.push_back({x[i]});
    bounds.push_back({i});
  }
  bounds.push_back({x.size()});
  if (!s.planned) {
    const auto [unique, offsets] = runs(in, how);
    return compare_fields(std::tuple{unique}, keys) + compare_fields(std::tuple{offsets}, bounds);
  }
  // The outputs may be too short or too long, and are padded with zeros.
  const uint64_t found = keys.size();
  keys.resize(s.random.below(2 * found + 2));
  bounds.resize(s.random.below(2 * found + 3));
  const view<T> unique = buffer<T>(dev, 2 * keys.size()).slice(0, keys.size(), 2);
  const buffer<uint64_t> offsets(dev, bounds.size()), count(dev, 1);
  plan(in, op::runs, how).enqueue(in, std::tuple{unique, offsets, count});
  return compare_fields(std::tuple{unique}, keys) + compare_fields(std::tuple{offsets}, bounds) +
         compare_fields(std::tuple{count}, {{found}});
}

}  // namespace

std::string scan_trial(const device& dev, const options& how, uint64_t kind, uint64_t seed, uint64_t most_elements) {
  scene s(kind, seed, most_elements);
  return s.describe(std::array{scan_by<summing>, scan_by<finding_peak>, scan_by<composing>}[kind % 3](dev, how, s));
}

std::string ordered_reduction_trial(const device& dev, const options& how, uint64_t kind, uint64_t seed,
                                    uint64_t most_elements) {
  scene s(kind, seed, most_elements);
  return s.describe(compose_all(dev, how, s));
}

std::string compaction_trial(const device& dev, const options& how, uint64_t kind, uint64_t seed,
                             uint64_t most_elements) {
  scene s(kind, seed, most_elements);
  return s.describe(std::array{find_runs<uint32_t>, keep_odd, find_runs<std::uint8_t>}[kind % 3](dev, how, s));
}

}  // namespace wavefold::test
