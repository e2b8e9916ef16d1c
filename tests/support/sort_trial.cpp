#include "support/sort_trial.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <variant>

#include "support/trial_data.hpp"

namespace wavefold::test {
namespace {

using std::uint64_t;

template <class T>
T from_low_bits(uint64_t bits) {
  T out;
  std::memcpy(static_cast<void*>(&out), &bits, sizeof out);
  return out;
}

/// Any bits; few values; sorted; reversed; equal; only low or high bits varying; one outlier; NaNs and zeros; a narrow
/// range; a bell.
template <class T>
std::vector<T> awkward_keys(uint64_t count, dice& random) {
  const uint64_t mood = random.below(11), base = random.bits(), top = uint64_t{1} << (8 * sizeof(T) - 1);
  std::vector<T> out;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t any = random.bits();
    const std::array choices{any,
                             base * (any % 5),
                             i,
                             count - i,
                             base,
                             base ^ any % 16,
                             any % 16 * (top / 8),
                             any % count == 0 ? base : any % 1000,
                             (any & top) | (any % 3 == 0 ? 0 : top - 1 - any % 7),
                             base + any % count,
                             any};
    const auto bell = static_cast<float>(any % 65536 + any / 65536 % 65536) + static_cast<float>(any >> 40) * 0x1p-24F;
    out.push_back(mood == 10 && sizeof(T) >= 4 ? static_cast<T>(bell - 65536) : from_low_bits<T>(choices[mood]));
  }
  return out;
}

template <class T>
bool comes_before(T a, T b) {
  if constexpr (std::integral<T>) {
    return a < b;
  } else {
    const auto x = static_cast<double>(a), y = static_cast<double>(b);
    return !std::isnan(x) && (std::isnan(y) || x < y || (x == y && std::signbit(x) && !std::signbit(y)));
  }
}

template <class T>
bool has_bits_of(const view<T>& got, const std::vector<T>& wanted) {
  return std::ranges::equal(std::as_bytes(std::span<const T>(got.read())), std::as_bytes(std::span(wanted)));
}

template <class T>
class sort_case {
 public:
  sort_case(const device& dev, const options& chosen, uint64_t kind, uint64_t number, uint64_t most_elements)
      : dev_(dev), options_(chosen), shared_(kind, 2), random_(number, 1) {
    const uint64_t rank = shared_.one_in(12) ? 4 + shared_.below(5) : shared_.among({1U, 1U, 2U, 2U, 3U});
    grouping_ = shared_.among({grouped_by::whole, grouped_by::axes, grouped_by::axes, grouped_by::segments});
    axis_ = grouping_ == grouped_by::axes ? shared_.below(rank) : 0;
    while (extents_.rank() < rank) extents_.push_back(1);
    for (uint64_t turn = 0, left = most_elements; turn < rank; ++turn) {
      const uint64_t shift = shared_.below(std::bit_width(left)) / (turn == 0 ? shared_.among({1U, 4U}) : 1);
      const uint64_t typical =
          rank > 3 && turn != 0 ? 2 : std::max<uint64_t>(left >> (shift + (rank > 3 ? rank : 0)), 1);
      extents_[(axis_ + turn) % rank] = random_.one_in(100) ? 0 : typical - random_.below(typical / 3 + 1);
      left = std::max<uint64_t>(left / typical, 1);
    }
    const laid_out from(extents_, shared_.one_in(2) ? layout_style{} : layout_style::draw(shared_, rank), random_);
    const std::vector<T> data = awkward_keys<T>(from.room, random_);
    for (const uint64_t place : places_of(from.at)) keys_.push_back(data[place]);
    x_ = buffer(dev, data).strided(from.at.first, extents_, from.at.apart);
    order_ = shared_.one_in(2) ? ascending : descending;
    counts_.assign(keys_.size(), true);
  }

  std::string run() {
    const lazy<T> counted = choose_elements();
    const uint64_t call = shared_.below(5);
    const auto all_calls = [&](const auto&... by) {
      if (call == 0) return has_bits_of(sort(counted, by..., order_, options_), in_order(keys_, T{}));
      if (call == 1) return has_bits_of(argsort(counted, by..., order_, options_), indices(no_index));
      if (call == 2)
        return has_bits_of(plan(counted, op::argsort_as<int>(order_), by..., options_).run(counted),
                           indices(0x7fffffff));
      return by_two_keys(counted, by...);
    };
    const bool is_right = call == 4                        ? search(counted)
                          : grouping_ == grouped_by::whole ? all_calls()
                          : grouping_ == grouped_by::axes  ? all_calls(axes{axis_})
                                                           : all_calls(draw_segments());
    return is_right ? ""
                    : detail::text("call ", call, " on ", extents_, " of ", sizeof(T), " bytes, grouping ",
                                   static_cast<int>(grouping_), ", axis ", axis_, " is wrong");
  }

 private:
  lazy<T> choose_elements() {
    const uint64_t how = shared_.below(5), size = keys_.size(), limit = random_.below(extents_[0] + 2);
    for (uint64_t i = 0; i < size; ++i)
      counts_[i] = how == 0 ? i % 3 != 1 : how != 1 || i / (size / extents_[0]) < limit;
    if (how == 0) return where(x_, map([](auto i) { return i % 3 != 1; }, iota<unsigned>(dev_, extents_)));
    return how == 1 ? first_n(x_, buffer<uint64_t>(dev_, std::vector{limit})) : zip(x_);
  }

  segments draw_segments() {
    bounds_.resize(1 + random_.below(std::min<uint64_t>(extents_[0], 500) + 2));
    for (int& bound : bounds_) bound = static_cast<int>(random_.below(extents_[0] + 5)) - 2;
    std::ranges::sort(bounds_);
    return segments(buffer(dev_, bounds_));
  }

  /// For each place, the element that belongs there and its index.
  std::vector<std::pair<uint64_t, uint64_t>> sources() const {
    const uint64_t size = keys_.size(), length = grouping_ == grouped_by::whole ? size : extents_[axis_];
    uint64_t step = 1;
    for (std::size_t axis = axis_ + 1; axis < extents_.rank() && grouping_ != grouped_by::whole; ++axis)
      step *= extents_[axis];
    const auto precedes = [&](uint64_t a, uint64_t b) {
      if (!counts_[a] || !counts_[b]) return counts_[a] && !counts_[b];
      if (order_ == descending) std::swap(a, b);
      return !first_keys_.empty() && first_keys_[a] != first_keys_[b] ? first_keys_[a] < first_keys_[b]
                                                                      : comes_before(keys_[a], keys_[b]);
    };
    std::vector<uint64_t> cuts{0, length};
    if (grouping_ == grouped_by::segments) cuts.clear();
    for (const int bound : bounds_) cuts.push_back(std::min(static_cast<uint64_t>(std::max(bound, 0)), length));
    std::vector<std::pair<uint64_t, uint64_t>> out(size);
    for (uint64_t row = 0; size != 0 && row < size / length; ++row) {
      const uint64_t first = row / step * step * length + row % step;
      std::vector<std::pair<uint64_t, uint64_t>> members;
      for (uint64_t i = 0; i < length; ++i) members.emplace_back(first + i * step, i);
      for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
        const std::span segment = std::span(members).subspan(cuts[i], cuts[i + 1] - cuts[i]);
        for (auto& member : segment) member.second -= cuts[i];
        std::ranges::stable_sort(segment, precedes, &std::pair<uint64_t, uint64_t>::first);
      }
      for (uint64_t i = 0; i < length; ++i) out[first + i * step] = members[i];
    }
    return out;
  }

  template <class Value>
  std::vector<Value> in_order(const std::vector<Value>& values, Value absent) const {
    std::vector<Value> out;
    for (const auto& [element, index] : sources()) out.push_back(counts_[element] ? values[element] : absent);
    return out;
  }
  template <class Index>
  std::vector<Index> indices(Index absent) const {
    std::vector<Index> out;
    for (const auto& [element, index] : sources()) out.push_back(counts_[element] ? static_cast<Index>(index) : absent);
    return out;
  }

  bool by_two_keys(const lazy<T>& counted, const auto&... by) {
    first_keys_ = awkward_keys<std::int8_t>(keys_.size(), random_);
    const std::vector<float> values = awkward_keys<float>(keys_.size(), random_);
    const auto [firsts, seconds, carried] = sort_by(zip(buffer(dev_, first_keys_).reshape(extents_), counted),
                                                    buffer(dev_, values).reshape(extents_), by..., order_, options_);
    return has_bits_of(firsts, in_order(first_keys_, std::int8_t{})) && has_bits_of(seconds, in_order(keys_, T{})) &&
           has_bits_of(carried, in_order(values, 0.0F));
  }

  bool search(const lazy<T>& queries) {
    std::vector<T> table = awkward_keys<T>(random_.below(3000), random_);
    table.insert(table.end(), keys_.begin(), keys_.begin() + std::min<std::ptrdiff_t>(std::ssize(keys_), 50));
    std::ranges::sort(table, comes_before<T>);
    const side which = order_ == ascending ? side::left : side::right;
    std::vector<uint64_t> wanted;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const auto [left, right] = std::equal_range(table.begin(), table.end(), keys_[i], comes_before<T>);
      wanted.push_back(counts_[i] ? static_cast<uint64_t>((which == side::left ? left : right) - table.begin()) : 0);
    }
    return has_bits_of(search_sorted(buffer(dev_, table), queries, which, options_), wanted);
  }

  device dev_;
  options options_;
  dice shared_, random_;
  grouped_by grouping_;
  std::size_t axis_;
  shape extents_;
  sort_order order_;
  view<T> x_;
  std::vector<T> keys_;
  std::vector<std::int8_t> first_keys_;  ///< Empty unless they count before the others.
  std::vector<bool> counts_;
  std::vector<int> bounds_;
};

}  // namespace

std::string sort_trial(const device& dev, const options& chosen, uint64_t kind, uint64_t number,
                       uint64_t most_elements) {
  switch (dice(kind, 1).below(6)) {
    case 0: return sort_case<half>(dev, chosen, kind, number, most_elements).run();
    case 1: return sort_case<std::uint8_t>(dev, chosen, kind, number, most_elements).run();
    case 2: return sort_case<std::int64_t>(dev, chosen, kind, number, most_elements).run();
    default: return sort_case<float>(dev, chosen, kind, number, most_elements).run();
  }
}

}  // namespace wavefold::test
