#include "support/scan_trial.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "support/trial_scene.hpp"

namespace wavefold::test {
namespace {

using std::uint32_t;
using std::uint64_t;
using numbers = std::vector<uint64_t>;
using scan_answer = std::array<uint64_t, 2>;

// Each subject is an operator, and the loop that it must agree with.
struct summing {
  using element = std::int32_t;
  static constexpr auto op = op::sum;
  static auto input(const auto& x) { return x; }

  void add(element x, uint64_t /*index*/) { state[0] += static_cast<uint64_t>(x); }
  scan_answer state{};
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
  scan_answer state{0, no_index};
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
  scan_answer state{1, 0};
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
std::string compare_fields(const Fields& fields, const std::vector<scan_answer>& wanted) {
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

template <class Subject>
std::string scan_by(const device& dev, const options& how, scene& s) {
  std::vector<typename Subject::element> x;
  const auto in = Subject::input(s.draw(dev, x));
  const bool exclusive = s.random.one_in(2);
  std::vector<scan_answer> wanted(s.size, Subject{}.state);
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
  std::vector<scan_answer> wanted;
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
      return scan_answer{std::get<0>(got), std::get<1>(got)} == wanted[0] ? "" : "the composed map is wrong";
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
  std::vector<scan_answer> kept;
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
  std::vector<scan_answer> keys, bounds;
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
