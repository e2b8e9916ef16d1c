#include "support/choice_trial.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "support/trial_scene.hpp"

namespace wavefold::test {
namespace {

using std::int64_t;
using std::uint64_t;
using element = std::optional<int>;  ///< Empty if it does not count.

/// A lazy input of the scene's shape, and its elements in row-major order.
class chain {
 public:
  chain(const device& on, scene& drawn) : dev(on), s(drawn), in(drawn_source()) {
    for (uint64_t links = s.style.among({1U, 1U, 2U, 3U}); links > 0; --links) {
      constexpr std::array choices{&chain::mask, &chain::limit, &chain::gather_by<std::int16_t>,
                                   &chain::gather_by<int64_t>};
      (this->*choices[s.style.below(choices.size())])();
    }
  }

  uint64_t entries() const { return s.extents[0]; }
  uint64_t entry_size() const { return s.size / std::max<uint64_t>(entries(), 1); }

  /// One for each entry of axis 0, some of them outside 0..count-1.
  template <class I>
  std::vector<I> indices(uint64_t count) const {
    std::vector<I> out(entries());
    for (I& i : out) i = static_cast<I>(s.random.one_in(20) ? s.random.bits() : s.random.below(count + 2) - 1);
    return out;
  }

  /// Gives `visit` the result that each element belongs to, its index there, and its place in the input.
  void for_each_reduced(const std::function<void(uint64_t result, uint64_t index, uint64_t at)>& visit) const {
    for (uint64_t result = 0; result < results(); ++result) {
      const uint64_t segment = result / (s.outer * s.inner), row = result % (s.outer * s.inner);
      for (uint64_t i = s.bound(segment); i < s.bound(segment + 1); ++i)
        visit(result, i - s.bound(segment), (row / s.inner * s.length + i) * s.inner + row % s.inner);
    }
  }
  uint64_t results() const { return (s.bounds.size() - 1) * s.outer * s.inner; }

  const device& dev;
  scene& s;
  std::vector<element> x;
  lazy<int> in;

 private:
  lazy<int> drawn_source() {
    std::vector<int> values;
    const view<int> stored = s.draw(dev, values);
    x.assign(values.begin(), values.end());
    return zip(stored);
  }

  void mask() {
    std::vector<std::uint8_t> chosen;
    in = where(in, s.draw(dev, chosen));
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = chosen[i] != 0 ? x[i] : element();
  }

  void limit() {
    const auto count = static_cast<int64_t>(s.random.below(entries() + 5)) - 2;
    in = first_n(in, buffer<int64_t>(dev, {count}));
    for (uint64_t i = static_cast<uint64_t>(std::max<int64_t>(count, 0)) * entry_size(); i < x.size(); ++i)
      x[i].reset();
  }

  template <class I>
  void gather_by() {
    const std::vector<I> from = indices<I>(entries());
    in = gather(in, buffer(dev, from));
    std::vector<element> picked(x.size());
    for (uint64_t i = 0; i < x.size(); ++i) {
      const auto entry = static_cast<uint64_t>(from[i / entry_size()]);
      if (entry < entries()) picked[i] = x[entry * entry_size() + i % entry_size()];
    }
    x = picked;
  }
};

template <class T>
std::string difference(const char* what, const std::vector<T>& got, const std::vector<T>& wanted) {
  if (got.size() != wanted.size()) return detail::text(what, " has ", got.size(), " results for ", wanted.size());
  const auto [found, right] = std::ranges::mismatch(got, wanted);
  if (found == got.end()) return {};
  return detail::text("result ", found - got.begin(), " of ", what, " is ", *found, " for ", *right);
}

std::string reduced(const chain& c, const options& how) {
  std::vector<int64_t> sums(c.results());
  std::vector<uint64_t> places(c.results(), no_index);
  std::vector<element> peaks(c.results());
  c.for_each_reduced([&](uint64_t result, uint64_t index, uint64_t at) {
    sums[result] += c.x[at].value_or(0);
    if (c.x[at] > peaks[result]) std::tie(peaks[result], places[result]) = std::pair(c.x[at], index);
  });
  constexpr auto both = op::fuse(op::sum, op::then(op::argmax, [](auto peak) { return peak.index; }));
  return c.s.with_grouping(c.dev, [&](const auto&... by) {
    const auto [total, place] = c.s.planned ? plan(c.in, both, by..., how).run(c.in) : reduce(c.in, both, by..., how);
    if constexpr (sizeof...(by) == 0) {
      return difference("sum", {total}, sums) + difference("argmax", {place}, places);
    } else {
      return difference("sum", total.read(), sums) + difference("argmax", place.read(), places);
    }
  });
}

std::string summed_by_key(const chain& c, const options& how) {
  const uint64_t count = 1 + c.s.random.below(40);
  const std::vector<int> labels = c.indices<int>(count);
  std::vector<int64_t> sums(count * c.entry_size());
  for (uint64_t i = 0; i < c.x.size(); ++i) {
    const auto key = static_cast<uint64_t>(labels[i / c.entry_size()]);
    if (key < count) sums[key * c.entry_size() + i % c.entry_size()] += c.x[i].value_or(0);
  }
  const keys by{buffer(c.dev, labels), count};
  const auto got = (c.s.planned ? plan(c.in, op::sum, by, how).run(c.in) : sum(c.in, by, how)).read();
  if (c.x.empty()) sums.resize(got.size());
  return difference("the sum by key", got, sums);
}

std::string scanned(const chain& c, const options& how) {
  std::vector<int64_t> sums(c.results()), wanted(c.x.size());
  c.for_each_reduced(
      [&](uint64_t result, uint64_t /*index*/, uint64_t at) { wanted[at] = sums[result] += c.x[at].value_or(0); });
  return c.s.with_grouping(c.dev, [&](const auto&... by) {
    return difference("the scan", inclusive_scan(c.in, op::sum, by..., how).read(), wanted);
  });
}

std::string stored(const chain& c, const options& how) {
  const laid_out to(c.s.extents, c.s.written, c.s.random);
  const view<int> out = buffer(c.dev, std::vector<int>(to.room, -7)).strided(to.at.first, c.s.extents, to.at.apart);
  assign(out, c.in, how);
  std::vector<int> wanted;
  for (const element& e : c.x) wanted.push_back(e.value_or(-7));
  return difference("assign", out.read(), wanted);
}

std::string compacted(const chain& c, const options& how) {
  std::vector<int> wanted;
  for (const element& e : c.x) {
    if (e) wanted.push_back(*e);
  }
  return difference("compact", compact(c.in, how).read(), wanted);
}

std::string picked(const chain& c, const options& how) {
  std::vector<uint64_t> order(c.x.size());
  std::iota(order.begin(), order.end(), uint64_t{0});
  std::erase_if(order, [&](uint64_t i) { return !c.x[i]; });
  std::ranges::stable_sort(order, [&](uint64_t a, uint64_t b) { return c.x[a] > c.x[b]; });
  order.resize(1 + c.s.random.below(20), no_index);
  return difference("top_k", std::get<1>(top_k(c.in, order.size(), how)).read(), order);
}

/// The documented refusal, on a device whose limits this chain could pass.
bool is_past_limits(const device& dev, const error& refusal, uint64_t most_elements) {
  const detail::device_capabilities& limits = detail::internals::of(dev)->capabilities();
  const std::string_view cause = refusal.what();
  const bool must_copy = cause.find("large buffers") != std::string_view::npos && limits.max_buffers < 16;
  return must_copy && std::min(limits.max_binding_bytes, limits.max_allocation_bytes) < 1024 * most_elements;
}

}  // namespace

std::string choice_trial(const device& dev, const options& how, uint64_t kind, uint64_t seed, uint64_t most_elements) {
  scene s(kind, seed, most_elements);
  constexpr std::array uses{reduced, summed_by_key, scanned, stored, compacted, picked, reduced, reduced};
  try {
    return s.describe(uses[kind % uses.size()](chain(dev, s), how));
  } catch (const error& refusal) {
    if (!is_past_limits(dev, refusal, most_elements)) throw;
    return {};
  }
}

}  // namespace wavefold::test
