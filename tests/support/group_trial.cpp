#include "support/group_trial.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "support/trial_data.hpp"

namespace wavefold::test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

uint64_t draw_size(uint64_t most, dice& shared, dice& random) {
  const uint64_t typical = std::max<uint64_t>(most >> shared.below(std::bit_width(most)) / 2, 1);
  return random.one_in(40) ? 0 : typical - random.below(typical / 3 + 1);
}

/// Uniform, skewed, rising, or all the same. Some are out of range, and of those some only in their high bits.
std::vector<int64_t> draw_labels(uint64_t length, uint64_t count, dice& random) {
  const uint64_t mood = random.below(4);
  std::vector<int64_t> out;
  for (uint64_t i = 0; i < length; ++i) {
    const uint64_t any = random.below(count + 2);
    const std::array choices{any, any >> random.below(16), i * (count + 2) / length, count};
    out.push_back(static_cast<int64_t>(choices[mood] - 1 + (random.one_in(50) ? uint64_t{1} << 32 : 0)));
  }
  return out;
}

/// Entries of small integers with labels, in a drawn layout and perhaps under a mask.
struct labelled_entries {
  labelled_entries(const device& dev, uint64_t kind, uint64_t number, uint64_t most_elements)
      : shared(kind, 2), random(number, 1) {
    columns = shared.among({1U, 1U, 3U, 40U});
    const uint64_t length = draw_size(std::max<uint64_t>(most_elements / columns, 1), shared, random);
    count = shared.among({5U, 200U, 30000U}) / (columns == 40 ? 5 : 1);
    count -= random.below(count / 3 + 1);
    const shape extents = columns == 1 ? shape{length} : shape{length, columns};
    const laid_out from(extents, shared.one_in(2) ? layout_style{} : layout_style::draw(shared, extents.rank()),
                        random);
    std::vector<int32_t> data(from.room);
    for (int32_t& each : data) each = static_cast<int32_t>(random.below(41)) - 20;
    for (const uint64_t place : places_of(from.at)) values.push_back(data[place]);
    x = buffer(dev, data).strided(from.at.first, extents, from.at.apart);

    is_masked = shared.one_in(2);
    while (counts.size() < values.size()) counts.push_back(is_masked && random.one_in(3) ? 0 : 1);
    mask = buffer(dev, counts).reshape(extents);
    const std::vector<int64_t> drawn = draw_labels(length, count, random);
    labels = buffer(dev, drawn);
    for (uint64_t i = 0; i < values.size(); ++i) {
      const auto label = static_cast<uint64_t>(drawn[i / columns]);
      if (label < count) members[label * columns + i % columns].push_back(i);
    }
  }

  /// Gives `use` the input, masked or not.
  std::string verdict(std::string_view call, const auto& use) const {
    const bool is_right = is_masked ? use(where(x, mask)) : use(map([](auto v) { return v; }, x));
    return is_right ? "" : detail::text(call, " of ", x.shape(), " by ", count, " keys is wrong");
  }

  dice shared, random;
  uint64_t columns, count;
  bool is_masked;
  std::vector<int32_t> values;
  std::vector<std::uint8_t> counts;
  std::map<uint64_t, std::vector<uint64_t>> members;  ///< The elements of each result, in order.
  view<int32_t> x;
  view<std::uint8_t> mask;
  view<int64_t> labels;
};

/// `step(total, element)` gives a plain loop's next total. `field` picks the result's buffer to compare.
template <class T>
std::string by_key(labelled_entries& e, const options& how, const auto& op, const auto& field, T identity,
                   const auto& step) {
  const keys by{e.labels, e.count};
  std::vector<T> totals(e.count * e.columns, identity), inclusive(e.values.size(), identity), exclusive = inclusive;
  for (const auto& [cell, elements] : e.members) {
    for (const uint64_t i : elements) {
      exclusive[i] = totals[cell];
      if (e.counts[i] != 0) totals[cell] = step(totals[cell], i);
      inclusive[i] = totals[cell];
    }
  }
  switch (e.shared.below(4)) {
    case 0:
      return e.verdict("inclusive_scan",
                       [&](const auto& in) { return field(inclusive_scan(in, op, by, how)).read() == inclusive; });
    case 1:
      return e.verdict("exclusive_scan",
                       [&](const auto& in) { return field(exclusive_scan(in, op, by, how)).read() == exclusive; });
    default:
      return e.verdict("reduce", [&](const auto& in) { return field(reduce(in, op, by, how)).read() == totals; });
  }
}

/// Zeros of both signs are one key, and so are all NaNs, which come last.
std::pair<bool, double> order_of(float x) { return {std::isnan(x), std::isnan(x) ? 0.0 : x}; }

}  // namespace

std::string keyed_trial(const device& dev, const options& how, uint64_t kind, uint64_t number, uint64_t most_elements) {
  labelled_entries e(dev, kind, number, most_elements);
  if (kind % 3 == 0)
    return by_key(e, how, op::sum, std::identity(), int64_t{0},
                  [&](int64_t total, uint64_t i) { return total + e.values[i]; });
  if (kind % 3 == 1)
    return by_key(e, how, op::last, std::identity(), int32_t{0}, [&](int32_t, uint64_t i) { return e.values[i]; });
  // `last` leaves the pair no atomic form.
  const auto index = [](const auto& fields) { return std::get<1>(fields); };
  return by_key(e, how, op::fuse(op::argmax, op::last), index, no_index, [&](uint64_t best, uint64_t i) {
    return best == no_index || e.values[i] > e.values[best * e.columns + i % e.columns] ? i / e.columns : best;
  });
}

std::string scatter_trial(const device& dev, const options& how, uint64_t kind, uint64_t number,
                          uint64_t most_elements) {
  labelled_entries e(dev, kind, number, most_elements);
  layout_style style = e.shared.one_in(2) ? layout_style{} : layout_style::draw(e.shared, e.x.shape().rank());
  for (int64_t& spread : style.spread) spread = spread == 0 ? 1 : spread;
  const laid_out to(e.columns == 1 ? shape{e.count} : shape{e.count, e.columns}, style, e.random);
  std::vector<float> wanted(to.room);
  for (float& old : wanted) old = static_cast<float>(e.random.below(9)) - 4;
  const buffer all(dev, wanted);
  const view<float> table = all.strided(to.at.first, to.at.extents, to.at.apart);
  const std::vector<uint64_t> places = places_of(to.at);
  const uint64_t call = kind % 4;
  for (const auto& [cell, elements] : e.members) {
    float total = call == 3 ? 1 : wanted[places[cell]];
    for (const uint64_t i : elements) {
      if (e.counts[i] == 0) continue;
      const auto value = static_cast<float>(e.values[i]);
      wanted[places[cell]] = total = std::array{value, total + value, std::max(total, value), total + 1}[call];
    }
  }
  return e.verdict("scatter", [&](const auto& rows) {
    if (call == 0) scatter(table, e.labels, rows, how);
    if (call == 1) scatter(table, e.labels, rows, op::sum, how);
    if (call == 2) scatter(table, e.labels, rows, op::max, how);
    if (call == 3) scatter(table, e.labels, rows, op::count, how);
    return all.read() == wanted;
  });
}

std::string distinct_trial(const device& dev, const options& how, uint64_t kind, uint64_t number,
                           uint64_t most_elements) {
  dice shared(kind, 2), random(number, 1);
  const uint64_t length = kind < 2 ? most_elements : draw_size(most_elements, shared, random);
  const uint64_t kinds = random.among({1U, 7U, 7U, 100000U});
  const bool is_masked = kind % 2 == 1;
  std::vector<int64_t> ids;
  std::vector<float> reals;
  std::vector<std::uint8_t> counts;
  std::map<std::pair<int64_t, std::pair<bool, double>>, std::vector<uint64_t>> members;
  for (uint64_t i = 0; i < length; ++i) {
    ids.push_back(static_cast<int64_t>(random.below(kinds) * 0x9e3779b97f4a7c15));
    reals.push_back(std::bit_cast<float>(
        random.among({0U, 0x80000000U, 1U, 0x7fc00000U, 0xffc00001U, 0xff800000U, 0x7f800000U, 0xbf800000U})));
    counts.push_back(is_masked && random.one_in(3) ? 0 : 1);
    if (counts[i] != 0) members[{ids[i], order_of(reals[i])}].push_back(i);
  }
  std::vector<int64_t> wanted_ids;
  std::vector<uint32_t> wanted_bits, wanted_labels(length, ~0U);
  for (const auto& [key, entries] : members) {
    for (const uint64_t i : entries) wanted_labels[i] = static_cast<uint32_t>(wanted_ids.size());
    wanted_ids.push_back(key.first);
    wanted_bits.push_back(std::bit_cast<uint32_t>(reals[entries[0]]));
  }
  const auto both = zip(buffer(dev, ids), buffer(dev, reals));
  const auto keys = is_masked ? where(both, buffer(dev, counts)) : both;
  auto [found_ids, found_reals, labels] = distinct(keys, how);
  if (kind % 4 >= 2 || kind == 1) {  // With a dictionary, which a plain call makes only for millions of entries.
    const auto found = detail::find_distinct(detail::describe(keys), detail::scalars<int64_t, float>, how, 0);
    found_ids = detail::internals::make<buffer<int64_t>>(found[0]);
    found_reals = detail::internals::make<buffer<float>>(found[1]);
    labels = detail::internals::make<buffer<uint32_t>>(found[2]);
  }
  const bool is_right = found_ids.read() == wanted_ids && found_reals.as<uint32_t>().read() == wanted_bits &&
                        labels.read() == wanted_labels;
  return is_right ? "" : detail::text("distinct of ", length, " entries with ", members.size(), " keys is wrong");
}

}  // namespace wavefold::test
